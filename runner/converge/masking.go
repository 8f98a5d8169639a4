package converge

import (
	"slices"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources/claim"
	"simmer/runner/plan"
)

// privateMode is that of a new file which holds a secret.
const privateMode = 0o600

// hide adds to what is masked from here on.
func (r *run) hide(values ...value.Value) {
	before := len(r.hidden)
	for _, v := range values {
		if !v.IsNull() && !slices.ContainsFunc(r.hidden, v.Equal) {
			r.hidden = append(r.hidden, v)
		}
	}
	if len(r.hidden) > before {
		r.masks = plan.NewMasker(r.hidden)
	}
}

// ownMasks returns the run's masks. For a sensitive step of a cookbook's provider, which may
// put any property in a summary or an error, they hide the step's properties too.
func (t *turn) ownMasks() plan.Masker {
	whole := t
	for !whole.of.Sensitive && whole.whole != nil {
		whole = whole.whole
	}
	if !whole.of.Sensitive || !t.plan.Scripted(t.of) {
		return t.masks
	}
	hidden := append(slices.Clip(t.hidden), t.of.Received)
	for name, v := range t.of.Props.Map().All() {
		if !t.of.Shows(name) && v.Str() != t.of.Name {
			hidden = append(hidden, v)
		}
	}
	return plan.NewMasker(hidden)
}

func usesSecret(s *plan.Step) (uses bool) {
	s.Secrets(func(string) { uses = true })
	return uses
}

// holdsSecret reports whether what a step writes is for its owner alone.
func (r *run) holdsSecret(s *plan.Step, content host.Content) bool {
	// A step that names no secret has the text of one only by chance.
	masks := r.planMasks
	if s.Hides != nil || len(r.secrets) > 0 && usesSecret(s) {
		masks = r.masks
	}
	return content.Secret || s.Private || slices.Contains(r.plan.SecretBlobs, content.Hash) || masks.Finds(content.Text)
}

// protect returns a change that makes a new file with privateMode in place of the usual
// mode, if the file holds a secret and the recipe gave none. It reports whether it did that.
func (r *run) protect(s *plan.Step, c providers.Change) (providers.Change, bool) {
	write, writes := c.Op.(host.Write)
	if !writes || write.Meta.Mode != nil && !c.UsualMode || !r.holdsSecret(s, write.Content) {
		return c, false
	}
	if have, err := r.machine.Stat(write.Path); err == nil && have.Kind == host.Regular {
		return c, false
	}
	mode := uint32(privateMode)
	if write.Meta.Mode != nil {
		mode |= *write.Meta.Mode & 0o100
	}
	write.Meta.Mode = &mode
	c.Op = write
	return c, true
}

// markSecretFiles remembers which files are meant to hold something sensitive, even
// if they already do, so that no later diff shows what is removed from them.
func (r *run) markSecretFiles() error {
	var paths []string
	for s := range r.plan.All() {
		holds := s.Sensitive || s.Hides != nil || s.Private || len(r.plan.Secrets) > 0 && usesSecret(s)
		if !holds && (len(r.plan.Masks) == 0 || !r.planMasks.FindsIn(s.Props)) {
			continue
		}
		for _, c := range s.Claims() {
			if c.Fixed() && c.Decides() && (c.Thing == claim.File || c.Thing == claim.Link) {
				paths = append(paths, r.names(c.Name)...)
			}
		}
	}
	if len(paths) == 0 {
		return nil
	}
	return r.state.MarkSecret(paths...)
}

// markSecretWrite does so for a file that only its provider knew of.
func (t *turn) markSecretWrite(op host.Op) error {
	write, writes := op.(host.Write)
	if writes && (t.sensitive || write.Content.Secret || t.masks.Hide(write.Content.Text) != write.Content.Text) {
		return t.state.MarkSecret(t.names(write.Path)...)
	}
	return nil
}

// names returns path as it is written, and with the links among its folders followed.
func (r *run) names(path string) []string {
	folder, name := host.Split(path)
	if found, _, err := r.machine.Follow(folder); err == nil {
		return []string{path, host.Join(found, name)}
	}
	return []string{path}
}

func (r *run) heldSecret(path string) bool {
	return slices.ContainsFunc(r.names(path), r.state.HeldSecret)
}
