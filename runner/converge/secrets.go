package converge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources/claim"
	"simmer/runner/plan"
)

// Secrets opens the secrets that a plan names, but for the generated ones.
type Secrets interface {
	Open(ctx context.Context, s plan.Secret) (string, error)
}

// decrypt opens the plan's secrets, so that a missing key stops the run before it
// has changed anything. It reports all that cannot be opened.
func (r *run) decrypt(ctx context.Context, secrets []plan.Secret) error {
	var errs []error
	for _, s := range secrets {
		if _, opened := r.secrets[s.Name]; opened || s.Length > 0 {
			continue
		}
		if r.Secrets == nil {
			return fmt.Errorf("cannot open secret %s: there are no keys", s.Name)
		}
		text, err := r.Secrets.Open(ctx, s)
		if errs = append(errs, err); err == nil {
			r.secrets[s.Name] = text
			r.hide(value.String(text))
		}
	}
	return errors.Join(errs...)
}

// generate makes or recalls the generated secrets.
func (r *run) generate(secrets []plan.Secret) error {
	for _, s := range secrets {
		if name, ok := strings.CutPrefix(s.Name, plan.GeneratedPrefix); ok && s.Length > 0 {
			text, err := r.state.Generated(name, s.Length)
			if err != nil {
				return err
			}
			r.secrets[s.Name] = text
			r.hide(value.String(text))
		}
	}
	return nil
}

// needed returns those of secrets that a step or its parts use.
func needed(secrets []plan.Secret, s *plan.Step) []plan.Secret {
	used := map[string]bool{}
	for step := range (&plan.Plan{Steps: []*plan.Step{s}}).All() {
		step.Secrets(func(name string) { used[name] = true })
	}
	return slices.DeleteFunc(slices.Clone(secrets), func(s plan.Secret) bool { return !used[s.Name] })
}

func (r *run) secret(name string) (string, error) {
	text, opened := r.secrets[name]
	if !opened {
		return "", fmt.Errorf("cannot find secret %s in the plan", name)
	}
	return text, nil
}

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

// markSecretFiles remembers which files are meant to hold something sensitive, even
// if they already do, so that no later diff shows what is removed from them.
func (r *run) markSecretFiles() error {
	var paths []string
	for s := range r.plan.All() {
		holds := s.Sensitive || s.Hides != nil
		if len(r.plan.Secrets) > 0 {
			s.Secrets(func(string) { holds = true })
		}
		if len(r.plan.Masks) > 0 && !holds {
			content := s.Props.Map().Get("content").Str()
			holds = r.masks.Hide(content) != content
		}
		if !holds {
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
	if write, ok := op.(host.Write); ok && (t.sensitive || write.Content.Secret || t.masks.Hide(write.Content.Text) != write.Content.Text) {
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

// ownMasks returns the run's masks. For a sensitive step of a cookbook's provider, which may
// put any property in a summary or an error, they hide the step's properties too.
func (t *turn) ownMasks() plan.Masker {
	scripts := t.plan.Scripts
	whole := t
	for !whole.of.Sensitive && whole.whole != nil {
		whole = whole.whole
	}
	if !whole.of.Sensitive || scripts == nil || !slices.ContainsFunc(scripts.Providers, func(p providers.Script) bool { return p.Name == t.of.Provider }) {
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

// hideOld returns a unified diff without the text of its removed lines. If the new content
// may keep parts of the old, as an edit's does, those are hidden too.
func hideOld(diff string, edited bool) string {
	var b strings.Builder
	inHunk, removed := false, map[string]bool{}
	for line := range strings.Lines(diff) {
		mark, text := line[0], line[1:]
		if inHunk = inHunk || mark == '@'; inHunk && (mark == '-' || edited && (mark == ' ' || mark == '+' && removed[text])) {
			removed[text], line = true, string(mark)+plan.Hidden+"\n"
		}
		b.WriteString(line)
	}
	return b.String()
}
