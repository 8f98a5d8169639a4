package converge

import (
	"slices"

	"simmer/runner/plan"
)

// A stepIndex finds the steps of a plan. It is built on first use, since most runs need none.
type stepIndex struct {
	plan   *plan.Plan
	steps  map[string]*plan.Step     // by key
	wholes map[*plan.Step]*plan.Step // of each part
}

func (x *stepIndex) build() {
	if x.steps != nil {
		return
	}
	x.steps, x.wholes = make(map[string]*plan.Step, len(x.plan.Steps)), map[*plan.Step]*plan.Step{}
	for s := range x.plan.All() {
		x.steps[s.Key] = s
		for _, parts := range s.Parts {
			for _, part := range parts {
				x.wholes[part] = s
			}
		}
	}
}

// find returns the step with a key, or nil.
func (x *stepIndex) find(key string) *plan.Step {
	x.build()
	return x.steps[key]
}

// wholeOf returns the step that s is a part of, or nil.
func (x *stepIndex) wholeOf(s *plan.Step) *plan.Step {
	x.build()
	return x.wholes[s]
}

// around returns the throttles of the wholes that s is a part of.
func (x *stepIndex) around(s *plan.Step) []string {
	whole := x.wholeOf(s)
	if whole == nil {
		return nil
	}
	for action, parts := range whole.Parts {
		if slices.Contains(parts, s) {
			return inside(x.around(whole), whole, action)
		}
	}
	return nil
}
