// Package chef compares a node's plan with a recording of what Chef would run there. Each side is first
// made a list of steps, so the comparison knows neither where a recording came from nor what a plan is.
package chef

import (
	"slices"

	"simmer/internal/value"
	"simmer/resources"
)

// A Step is one action of one resource.
type Step struct {
	Type   string `json:"type"`
	Name   string `json:"name"`
	Action string `json:"action"`
	Source string `json:"source"` // "cookbook/recipes/name.rb:line"
	// Notified says that it runs only when notified, and so has no place in the order.
	Notified  bool `json:"notified"`
	Sensitive bool `json:"sensitive"`

	// Props and Defaults are maps. A value in them may be a digest or unknown; see values.go.
	Props    value.Value `json:"properties"`
	Defaults value.Value `json:"defaults"`

	Guards   []Guard        `json:"guards"`
	Notifies []Notification `json:"notifies"` // subscriptions among them

	// Parts is what a custom resource is made of. It is nil for any other.
	Parts []Step `json:"parts"`
	// Unknown says why the parts are not all that a custom resource does, if they are not.
	Unknown string `json:"unknown"`
}

// A Guard is a command, a path that must exist, or else code. A constant counts as code.
type Guard struct {
	Kind    string      `json:"kind"` // "only_if" or "not_if"
	Command value.Value `json:"command"`
	Exists  value.Value `json:"exists"`
	// Result is what the code gave, or nil if that is not known.
	Result *bool `json:"result"`
	// ReadsMachine says that the code may give something else on another day.
	ReadsMachine bool `json:"reads_machine"`
}

// A Notification asks an action of another resource.
type Notification struct {
	Action string `json:"action"`
	Target string `json:"target"` // "type[name]"
	Timing string `json:"timing"`
}

func (s *Step) id() string { return resources.ID(s.Type, s.Name) }

func (g Guard) isCode() bool { return g.Command.IsNull() && g.Exists.IsNull() }

func (g Guard) skips() bool { return g.Result != nil && *g.Result == (g.Kind == "not_if") }

// skipped reports whether a guard is known to stop s as the machine is now.
func (s *Step) skipped() bool { return slices.ContainsFunc(s.Guards, Guard.skips) }

// neverRuns reports whether a guard stops s whatever is on the machine.
func (s *Step) neverRuns() bool {
	return slices.ContainsFunc(s.Guards, func(g Guard) bool { return g.skips() && !g.ReadsMachine })
}

// walk visits each step before its parts.
func walk(steps []Step, visit func(*Step)) {
	for i := range steps {
		visit(&steps[i])
		walk(steps[i].Parts, visit)
	}
}
