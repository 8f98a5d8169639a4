package converge

import (
	"fmt"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources/claim"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// privateMode is that of a new file which holds a secret.
const privateMode = 0o600

// masking holds a run's secrets, and all else that its output must not show.
type masking struct {
	source   Secrets              // may be nil
	tell     func(...value.Value) // likewise
	secrets  map[string]string    // those that are open, by name
	earlier  map[*plan.Plan]bool  // the plans of orphans whose masks it has
	current  plan.Masker          // of all that is sensitive so far
	compiled plan.Masker          // of the values that were known while compiling
}

func newMasking(known []value.Value, source Secrets) *masking {
	masker := plan.NewMasker(known)
	return &masking{source: source, secrets: map[string]string{}, earlier: map[*plan.Plan]bool{}, current: masker, compiled: masker}
}

// Hide returns text as people may see it.
func (m *masking) Hide(text string) string { return m.current.Hide(text) }

// add adds to what is masked from here on.
func (m *masking) add(values ...value.Value) {
	m.current = m.current.With(values...)
	if m.tell != nil {
		m.tell(values...)
	}
}

// addPlan adds the masks of an earlier plan, which many orphans may share.
func (m *masking) addPlan(p *plan.Plan) {
	if !m.earlier[p] {
		m.earlier[p] = true
		m.add(p.Masks...)
	}
}

// secretFiles keeps the files that hold a secret private, and out of later diffs.
type secretFiles struct {
	plan   *plan.Plan
	masks  *masking
	view   *host.View
	marked *state.SecretPaths

	last     *plan.Step // that usesSecret was asked about
	lastUses bool
}

// usesSecret reports whether s names a secret. It is asked for each file of a step, which may have thousands.
func (f *secretFiles) usesSecret(s *plan.Step) bool {
	if s != f.last {
		f.last, f.lastUses = s, false
		s.Secrets(func(string) { f.lastUses = true })
	}
	return f.lastUses
}

// holdsSecret reports whether what a step writes is for its owner alone.
func (f *secretFiles) holdsSecret(s *plan.Step, content host.Content) bool {
	// A step that names no secret has the text of one only by chance.
	masks := f.masks.compiled
	if s.Hides != nil || len(f.masks.secrets) > 0 && f.usesSecret(s) {
		masks = f.masks.current
	}
	return content.Secret || s.Private || slices.Contains(f.plan.SecretBlobs, content.Hash) || masks.Finds(content.Text)
}

// protect returns a change that makes a new file with privateMode in place of the usual
// mode, if the file holds a secret and the recipe gave none. It reports whether it did that.
func (f *secretFiles) protect(s *plan.Step, c providers.Change) (providers.Change, bool) {
	write, writes := c.Op.(host.Write)
	if !writes || write.Meta.Mode != nil && !c.UsualMode || !f.holdsSecret(s, write.Content) {
		return c, false
	}
	if have, err := f.view.Stat(write.Path); err == nil && have.Kind == host.Regular {
		return c, false
	}
	mode := uint32(privateMode)
	if write.Meta.Mode != nil {
		mode |= *write.Meta.Mode & 0o100
		c.To = strings.Replace(c.To, fmt.Sprintf("mode %04o", *write.Meta.Mode), fmt.Sprintf("mode %04o", mode), 1)
	}
	write.Meta.Mode = &mode
	c.Op = write
	return c, true
}

// markPlanned remembers which files are meant to hold something sensitive, even
// if they already do, so that no later diff shows what is removed from them.
func (f *secretFiles) markPlanned() error {
	var paths []string
	for s := range f.plan.All() {
		holds := s.Sensitive || s.Hides != nil || s.Private || len(f.plan.Secrets) > 0 && f.usesSecret(s)
		if !holds && (len(f.plan.Masks) == 0 || !f.masks.compiled.FindsIn(s.Props)) {
			continue
		}
		for _, c := range s.Claims() {
			if c.Fixed() && c.Decides() && (c.Thing == claim.File || c.Thing == claim.Link) {
				paths = append(paths, f.names(c.Name)...)
			}
		}
	}
	if len(paths) == 0 {
		return nil
	}
	return f.marked.Mark(paths...)
}

// markWrite does so for a file that only its provider knew of.
func (f *secretFiles) markWrite(op host.Op, sensitive bool) error {
	write, writes := op.(host.Write)
	if writes && (sensitive || write.Content.Secret || f.masks.Hide(write.Content.Text) != write.Content.Text) {
		return f.marked.Mark(f.names(write.Path)...)
	}
	return nil
}

// names returns path as it is written, and with the links among its folders followed.
func (f *secretFiles) names(path string) []string {
	folder, name := host.Split(path)
	if found, _, err := f.view.Follow(folder); err == nil {
		return []string{path, host.Join(found, name)}
	}
	return []string{path}
}

func (f *secretFiles) heldSecret(path string) bool {
	return slices.ContainsFunc(f.names(path), f.marked.Has)
}
