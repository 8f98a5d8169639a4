package watch

import (
	"maps"
	"slices"
	"strings"

	"simmer/runner/plan"
)

// A change is one difference between two plans. It names properties and shows no values:
// the run that follows has the diffs, and knows what to mask in them.
type change struct {
	mark byte // '+', '-' or '~'
	text string
}

// compare says how two plans with different ids differ.
func compare(old, now *plan.Plan) (changes []change) {
	masker := plan.NewMasker(slices.Concat(old.Masks, now.Masks))
	add := func(mark byte, text string) { changes = append(changes, change{mark, masker.Hide(text)}) }
	places := make(map[string]int, len(old.Steps))
	for i, s := range old.Steps {
		places[s.Key] = i
	}
	var order []int
	for _, s := range now.Steps {
		i, known := places[s.Key]
		if !known {
			add('+', s.ID)
			continue
		}
		delete(places, s.Key)
		order = append(order, i)
		if digest(old.Steps[i]) != digest(s) {
			add('~', s.ID+": "+strings.Join(differences(old.Steps[i], s), ", "))
		}
	}
	for _, s := range old.Steps {
		if _, gone := places[s.Key]; gone {
			add('-', s.ID+", which stays on the machine as it is")
		}
	}
	if !slices.IsSorted(order) {
		add('~', "the order of resources")
	}
	was := map[string]plan.Entry{}
	for _, e := range old.Coordination() {
		was[e.ID] = e
	}
	for _, e := range now.Coordination() {
		if before, known := was[e.ID]; !known {
			add('+', e.ID)
		} else if !before.Settings.Value().Equal(e.Settings.Value()) {
			add('~', e.ID)
		}
		delete(was, e.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(was)) {
		add('-', id)
	}
	if changes == nil {
		add('~', "a provider's code, or a secret")
	}
	return changes
}

func digest(s *plan.Step) string {
	alone := plan.Plan{Steps: []*plan.Step{s}}
	alone.Seal()
	return alone.ID
}

func differences(old, now *plan.Step) (names []string) {
	for _, s := range []*plan.Step{now, old} {
		for name := range s.Props.Map().All() {
			if !old.Props.Map().Get(name).Equal(now.Props.Map().Get(name)) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	for _, aspect := range []struct {
		name string
		of   func(*plan.Step) *plan.Step
	}{
		{"action", func(s *plan.Step) *plan.Step { return &plan.Step{Actions: s.Actions} }},
		{"provider", func(s *plan.Step) *plan.Step { return &plan.Step{Provider: s.Provider} }},
		{"extra", func(s *plan.Step) *plan.Step { return &plan.Step{Extra: s.Extra} }},
		{"guards", func(s *plan.Step) *plan.Step { return &plan.Step{OnlyIf: s.OnlyIf, NotIf: s.NotIf} }},
		{"notifications", func(s *plan.Step) *plan.Step { return &plan.Step{Notifies: s.Notifies} }},
		{"throttles", func(s *plan.Step) *plan.Step { return &plan.Step{Throttles: s.Throttles} }},
		{"parts", func(s *plan.Step) *plan.Step { return &plan.Step{Parts: s.Parts} }},
	} {
		if digest(aspect.of(old)) != digest(aspect.of(now)) {
			names = append(names, aspect.name)
		}
	}
	if names == nil {
		return []string{"how it is run"}
	}
	return names
}
