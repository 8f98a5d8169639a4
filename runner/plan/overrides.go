package plan

import (
	"slices"
	"strings"
)

// An Override says that a later step sets differently something that this one sets, and
// what this one therefore leaves alone. What becomes of a file's content is not listed:
// a run drops each write that the later steps would only undo.
type Override struct {
	By  string `json:"by"`  // the later step's key
	How string `json:"how"` // completes "the later and the earlier ..."

	// Once the thing is there, Props count as unset and the Replaced actions are not taken.
	Props    []string `json:"properties,omitempty"`
	Replaced []string `json:"replaced,omitempty"`
	// While the later step has nothing to do, the Opposed actions are not taken, and Item applies.
	Opposed []string `json:"opposed,omitempty"`
	Item    *Item    `json:"item,omitempty"`

	// Used says that a step between the two may depend on what this one does.
	Used bool `json:"used,omitempty"`
	// Temporary says that this one may be meant for the steps in between. It is then taken
	// after all, before one of those runs a command.
	Temporary bool `json:"temporary,omitempty"`
}

// An Item is an entry of a step's list that is left out, or one that is Added to a whole list.
type Item struct {
	Index int      `json:"index"`
	Added string   `json:"added,omitempty"`
	Of    []string `json:"of"` // the properties that may have an entry for each, the names first
}

// NeverActs reports whether a guard that was known while compiling skips s.
func (s *Step) NeverActs() bool {
	fixedAt := func(answer bool) func(Guard) bool {
		return func(g Guard) bool { return g.Fixed != nil && *g.Fixed == answer }
	}
	return slices.ContainsFunc(s.OnlyIf, fixedAt(false)) || slices.ContainsFunc(s.NotIf, fixedAt(true))
}

// Unguarded reports whether all of a step's guards were known, while compiling, to let it act.
func (s *Step) Unguarded() bool {
	asked := func(g Guard) bool { return g.Fixed == nil }
	return !s.NeverActs() && !slices.ContainsFunc(s.OnlyIf, asked) && !slices.ContainsFunc(s.NotIf, asked)
}

// AsksOf reports whether one of the step's guards names a path.
func (s *Step) AsksOf(path string) bool {
	partsWords := func(r rune) bool { return strings.ContainsRune(" \t\n\"'<>|&;()=", r) }
	return slices.ContainsFunc(slices.Concat(s.OnlyIf, s.NotIf), func(g Guard) bool {
		return g.Exists.Str() == path || slices.Contains(strings.FieldsFunc(g.Command.Str(), partsWords), path)
	})
}

// AsksOfItself reports whether one of the step's guards names the path that the step manages.
func (s *Step) AsksOfItself() bool {
	if s.Unguarded() {
		return false
	}
	claims := s.Claims()
	return len(claims) > 0 && claims[0].Fixed() && s.AsksOf(claims[0].Name)
}
