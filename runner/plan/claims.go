package plan

import (
	"cmp"
	"slices"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/resources"
	"simmer/resources/claim"
)

// Builtin returns the built-in type that the step's is or extends, or nil.
func (s *Step) Builtin() *resources.Type {
	if s.Extends == "" && !s.Manages.IsNull() {
		return nil // it may be a cookbook's type that has a built-in one's name
	}
	return resources.Find(cmp.Or(s.Extends, s.Type))
}

// Custom reports whether a cookbook declared the step's type.
func (s *Step) Custom() bool { return s.Extends != "" || s.Builtin() == nil }

// Claims returns what the step manages, its subject first, with claim.Any in place of
// deferred text. Its parts have claims of their own.
func (s *Step) Claims() []claim.Claim { return s.ResolvedClaims(nil) }

// ResolvedClaims is Claims with resolve to make deferred text plain.
func (s *Step) ResolvedClaims(resolve func(value.Value) (string, bool)) []claim.Claim {
	declared := resources.Declared{Name: s.Name, Actions: s.Actions, Props: s.Props.Map(), Resolve: resolve}
	if !s.Custom() {
		return s.Builtin().Claims(declared)
	}
	var inherited []claim.Claim
	if t := s.Builtin(); t != nil {
		inherited = t.Claims(declared)
	}
	names := value.String(s.Name)
	if s.Subject != "" {
		names = s.Props.Map().Get(s.Subject)
	}
	inferred := resources.Inferred(cmp.Or(s.Extends, s.Type), names, declared)
	return slices.Concat(resources.Listed(s.Manages, s.Absent, declared), inherited, inferred)
}

// Shows reports whether a property of the step may be shown even if the step is sensitive.
func (s *Step) Shows(name string) bool {
	if slices.Contains(s.Shown, name) {
		return true
	}
	t := s.Builtin()
	if t == nil || slices.Contains(s.Hides, name) {
		return false
	}
	p := t.Props.Find(name)
	return p != nil && p.Shown()
}

// Scripted reports whether a step's provider is a cookbook's, which may touch paths that
// the step's claims do not tell.
func (p *Plan) Scripted(s *Step) bool {
	return p.Scripts != nil && slices.ContainsFunc(p.Scripts.Providers, func(script providers.Script) bool { return script.Name == s.Provider })
}

// AlwaysActs reports whether the step's built-in type says that an action acts each time it is taken.
func (s *Step) AlwaysActs(action string) bool {
	t := s.Builtin()
	return t != nil && slices.Contains(t.Always, action) && s.SettledBy() == ""
}

// SettledBy returns the name of the property that gives a command a state to reach, if the step sets it.
func (s *Step) SettledBy() string {
	t := s.Builtin()
	if t == nil || s.Props.Map().Get(t.SettledBy).IsNull() {
		return ""
	}
	return t.SettledBy
}

// Covers reports whether the step checks the files of others, which name it in CheckedBy.
func (s *Step) Covers() bool {
	t := s.Builtin()
	return t != nil && t.Covers != ""
}

// RemovalActions returns the actions by which the step's built-in type takes a resource away.
func (s *Step) RemovalActions() []string {
	if t := s.Builtin(); t != nil {
		return t.RemovalActions()
	}
	return nil
}

// MayAddAccounts reports whether the step's commands may make users or groups that it does not declare.
func (s *Step) MayAddAccounts() bool {
	t := s.Builtin()
	return t == nil || t.AddsAccounts
}
