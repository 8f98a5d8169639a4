package converge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// Secrets opens the secrets that a plan names, but for the generated ones.
type Secrets interface {
	Open(ctx context.Context, s plan.Secret) (string, error)
}

// decrypt opens the plan's secrets, so that a missing key stops the run before it
// has changed anything. It reports all that cannot be opened.
func (m *masking) decrypt(ctx context.Context, secrets []plan.Secret) error {
	var errs []error
	for _, s := range secrets {
		if _, opened := m.secrets[s.Name]; opened || s.Length > 0 {
			continue
		}
		if m.source == nil {
			return fmt.Errorf("cannot open secret %s: there are no keys", s.Name)
		}
		text, err := m.source.Open(ctx, s)
		errs = append(errs, err)
		if err == nil {
			m.secrets[s.Name] = text
			m.add(value.String(text))
		}
	}
	return errors.Join(errs...)
}

// generate makes or recalls the generated secrets.
func (m *masking) generate(store *state.Generated, secrets []plan.Secret) error {
	var wanted []state.Wanted
	for _, s := range secrets {
		if name, ok := strings.CutPrefix(s.Name, plan.GeneratedPrefix); ok && s.Length > 0 {
			wanted = append(wanted, state.Wanted{Name: name, Length: s.Length})
		}
	}
	texts, err := store.Secrets(wanted...)
	if err != nil {
		return err
	}
	for i, text := range texts {
		m.secrets[plan.GeneratedPrefix+wanted[i].Name] = text
	}
	m.add(value.Strings(texts...))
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

func (m *masking) secret(name string) (string, error) {
	text, opened := m.secrets[name]
	if !opened {
		return "", fmt.Errorf("cannot find secret %s in the plan", name)
	}
	return text, nil
}
