package cache

import (
	"slices"

	"simmer/internal/value"
	"simmer/runner/plan"
)

// mayHoldSecret reports whether a step has a URL with a password, or is sensitive, unless it only deletes a file and says no more
// than its path. Then it is the old content that is secret, and the plan does not have that.
// Puppet's module apt declares such a step on every node.
func mayHoldSecret(s *plan.Step) bool {
	if !s.Sensitive {
		return plan.Masker{}.FindsIn(s.Props) || plan.Masker{}.FindsIn(s.Extra)
	}
	onlyDeletes := s.Type == "file" && slices.Equal(s.Actions, []string{"delete"})
	if !onlyDeletes || len(s.OnlyIf)+len(s.NotIf)+len(s.Parts) > 0 || s.Extra.Map().Len() > 0 {
		return true
	}
	for name, v := range s.Props.Map().All() {
		if name != "path" && name != "backup" && v.Kind() != value.BoolKind {
			return true
		}
	}
	return false
}
