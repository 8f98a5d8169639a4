package plan

import (
	"slices"

	"simmer/internal/value"
	"simmer/runner/facts"
)

// A Fact is one leaf that the compile read.
type Fact struct {
	Path   []string    `json:"path"`
	Value  value.Value `json:"value"`
	Absent bool        `json:"absent,omitempty"`
	// Branch says that the compile saw only that it is a dict, and not what it holds.
	Branch bool `json:"branch,omitempty"`
	// FromRepo says that a cookbook's facts.d gave it.
	FromRepo bool `json:"from_repo,omitempty"`
	// Source is the line that first asked, for a read of the machine. Private says that its answer is sensitive.
	Source  string `json:"source,omitempty"`
	Private bool   `json:"private,omitempty"`
}

// RecordedFacts returns the facts that the compile read, as one tree.
func (p *Plan) RecordedFacts() *value.Map {
	tree := (&value.Map{}).Value()
	for _, fact := range p.Facts {
		if fact.Absent {
			continue
		}
		leaf := fact.Value
		for _, key := range slices.Backward(fact.Path) {
			branch := &value.Map{}
			branch.Set(key, leaf)
			leaf = branch.Value()
		}
		tree = value.Merge(tree, leaf, value.Higher)
	}
	return tree.Map()
}

// A StaleFact is one that the machine no longer has as the compile read it.
type StaleFact struct {
	Fact
	Now value.Value // null if it is absent
	Err error       // why it could not be read
}

// StaleFacts checks the recorded facts against those that get gives by their
// top-level name. volatile, unless it is nil, picks out leaves that do not count.
func (p *Plan) StaleFacts(get func(name string) (value.Value, bool, error), volatile func(path []string) bool) (stale []StaleFact) {
	for _, fact := range p.Facts {
		if len(fact.Path) == 0 || volatile != nil && volatile(fact.Path) {
			continue
		}
		now, found, err := get(fact.Path[0])
		if found {
			now, found = now.Dig(fact.Path[1:]...)
		}
		switch {
		case err != nil || found == fact.Absent:
		case fact.Absent, fact.Branch && now.Kind() == value.MapKind:
			continue
		// The order of a dict's keys counts, since a loop over it shows that.
		case !fact.Branch && string(facts.Without(now, fact.Path, volatile).AppendExact(nil)) == string(facts.Without(fact.Value, fact.Path, volatile).AppendExact(nil)):
			continue
		}
		stale = append(stale, StaleFact{fact, now, err})
	}
	return stale
}
