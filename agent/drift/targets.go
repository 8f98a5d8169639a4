package drift

import (
	"slices"

	"simmer/resources"
	"simmer/runner/plan"
)

// A target is a step that manages paths, and has no parts that could be run alone.
type target struct {
	step  *plan.Step
	key   string // as records show it
	paths []string
	// plain says that it never finds work in what it has just written, so that a look
	// at its own writes is harmless.
	plain  bool
	purges bool // what appears in its folder concerns it too
}

// targetsOf returns the plan's targets, in order.
func targetsOf(p *plan.Plan) (targets []*target) {
	masker, users := plan.NewMasker(p.Masks), map[string]int{}
	var visit func(steps []*plan.Step)
	visit = func(steps []*plan.Step) {
		for _, s := range steps {
			var paths []string
			for _, action := range s.Actions {
				if parts, expanded := s.Parts[action]; expanded && s.Super == nil {
					visit(parts)
				} else if action != resources.Nothing {
					paths = append(paths, pathsOf(s, action)...)
				}
			}
			if slices.Sort(paths); len(paths) == 0 {
				continue
			}
			t := &target{step: s, key: masker.Hide(s.Key), paths: slices.Compact(paths), purges: s.Props.Map().Get("purge").Bool()}
			for _, path := range t.paths {
				users[path]++
			}
			targets = append(targets, t)
		}
	}
	visit(p.Steps)
	for _, t := range targets {
		s := t.step
		t.plain = slices.Contains([]string{"file", "template", "cookbook_file", "directory", "link"}, s.Type) &&
			len(s.Actions) == 1 && s.Actions[0] != "touch" && s.Received.IsNull() && !s.Props.HasDeferred() &&
			!slices.ContainsFunc(t.paths, func(path string) bool { return users[path] > 1 })
	}
	return targets
}

func pathsOf(s *plan.Step, action string) []string {
	if s.Type == "http_request" || s.Type == "wait_for" { // they only read theirs
		return nil
	}
	paths, trees := resources.Claims(s.Type, s.Props.Map())
	for _, part := range s.Parts[action] {
		for _, action := range part.Actions {
			paths = append(paths, pathsOf(part, action)...)
		}
	}
	return append(paths, trees...)
}

// narrow returns a copy of p in which only the chosen steps, and the wholes around them,
// take their actions. The rest stay, for notifications to find.
func narrow(p *plan.Plan, chosen map[*plan.Step]bool) *plan.Plan {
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
			if chosen[s] {
				any = true
				continue
			}
			c.Actions = nothing
			parts, actions := map[string][]*plan.Step{}, []string(nil)
			for _, action := range s.Actions {
				if some, found := cut(s.Parts[action]); found {
					// A notification must find all of an action's parts.
					if actions = append(actions, action); !notified[plan.Notification{Target: s.Key, Action: action}] {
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
	narrowed := *p
	narrowed.Partial = true
	narrowed.Steps, _ = cut(p.Steps)
	return &narrowed
}
