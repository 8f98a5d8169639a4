package drift

import (
	"simmer/resources"
	"simmer/runner/plan"
)

// narrow returns a copy of p in which the chosen steps take the actions that are given for them, and
// the wholes around them take theirs. The rest stay, for notifications to find.
func narrow(p *plan.Plan, chosen map[*plan.Step][]string) *plan.Plan {
	notified := map[plan.Notification]bool{}
	for s := range p.All() {
		for _, n := range s.Notifies {
			notified[plan.Notification{Target: n.Target, Action: n.Action}] = true
		}
	}
	nothing := []string{resources.Nothing}
	var cut func(steps []*plan.Step) ([]*plan.Step, bool)
	cut = func(steps []*plan.Step) (kept []*plan.Step, any bool) {
		copies := make([]plan.Step, len(steps))
		for i, s := range steps {
			c := &copies[i]
			*c, kept = *s, append(kept, c)
			if actions := chosen[s]; actions != nil {
				c.Actions, any = actions, true
				continue
			}
			c.Actions = nothing
			parts, actions := map[string][]*plan.Step{}, []string(nil)
			for _, action := range s.Actions {
				if some, found := cut(s.Parts[action]); found {
					// A notification must find all of an action's parts.
					actions = append(actions, action)
					if !notified[plan.Notification{Target: s.Key, Action: action}] {
						parts[action] = some
					}
				}
			}
			if actions == nil {
				continue
			}
			for action, all := range s.Parts {
				if parts[action] == nil {
					parts[action] = all
				}
			}
			c.Actions, c.Parts, any = actions, parts, true
		}
		return kept, any
	}
	steps, _ := cut(p.Steps)
	return p.Part(p.WithChecks(steps))
}
