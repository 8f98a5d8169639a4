package explain

import (
	"strings"

	"simmer/internal/terminal"
	"simmer/internal/value"
	"simmer/runner/cookbook"
	"simmer/runner/facts"
	"simmer/runner/plan"
)

// findMachineReads tells what the compile asked of a path, or under the name "machine" of any.
func (e *Explainer) findMachineReads(name string) []*Answer {
	a := &Answer{Kind: kindMachine, Name: name}
	for _, fact := range e.plan.Facts {
		call := strings.Join(fact.Path, ".")
		if _, path, isRead := facts.ParseReadName(call); !isRead || name != kindMachine && name != path && name != call {
			continue
		}
		if fact.Private {
			fact.Value = value.String(plan.Hidden)
		}
		a.Values = append(a.Values, Line{Source: cookbook.Root + "/" + fact.Source, Text: call}.with(fact.Value))
	}
	if a.Values == nil {
		return nil
	}
	a.Summary = "The plan depends on " + terminal.Count(len(a.Values), "read") + " of the machine"
	return []*Answer{a}
}
