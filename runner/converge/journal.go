package converge

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/resources"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// TakeBack marks a run as an undo or a restore.
type TakeBack struct {
	// State is the open state directory from which the plan was made. The run closes it.
	State *state.Dir
	Run   int // the one that an undo takes back; zero for a restore
}

// journalHeader returns what a later undo needs to know of the run.
func (r *run) journalHeader() state.RunHeader {
	if r.opts.TakeBack != nil {
		return state.RunHeader{Node: r.plan.Node, Plan: notifiable(r.plan), TakesBack: true, Undoes: r.opts.TakeBack.Run}
	}
	whole := r.plan.Whole()
	return state.RunHeader{Node: whole.Node, Plan: notifiable(whole), Managers: r.managers(whole.Steps, nil)}
}

// endJournal completes the run's journal. What is left over does no harm, so a
// failure is only a warning.
func (r *run) endJournal() {
	r.result.Run = r.state.RunID()
	if err := r.state.EndRun(r.result.OK(), !r.result.anyChange()); err != nil {
		r.report.warn(err.Error())
	}
}

// cause describes the turn to the journal.
func (t *turn) cause() *state.Cause {
	c := &state.Cause{Resource: t.record.Resource, Source: t.record.Source}
	for u := t; u != nil; u = u.whole {
		c.Actions = append(c.Actions, state.Action{Key: u.of.Key, Action: u.record.Action})
		c.Notifies = append(c.Notifies, u.of.Notifies...)
	}
	return c
}

// recordCommands tells the journal what the turn has done that no undo can take back.
func (t *turn) recordCommands() {
	if !t.record.changed {
		return
	}
	for _, c := range t.record.Changes {
		if c.Op != "run" && c.Op != "contact" && c.Op != "reboot" {
			continue
		}
		if err := t.run.state.RanCommand(c.Summary); err != nil {
			t.run.report.warn("cannot record " + t.record.Resource + " for simmer undo: " + err.Error())
			return
		}
	}
}

// notifiable returns as little of p as can answer its notifications, or nil if it has none.
func notifiable(p *plan.Plan) *plan.Plan {
	targets := map[string][]string{} // the actions, by key
	for s := range p.All() {
		for _, n := range s.Notifies {
			if !slices.Contains(targets[n.Target], n.Action) {
				targets[n.Target] = append(targets[n.Target], n.Action)
			}
		}
	}
	if len(targets) == 0 {
		return nil
	}
	kept := &plan.Plan{Format: p.Format, Node: p.Node, Environment: p.Environment, Throttles: p.Throttles}
	kept.Steps = keepTargets(p.Steps, targets, false)
	for _, s := range kept.Steps {
		s.Actions = []string{resources.Nothing}
	}
	if p.Throttles != nil {
		kept.HealthChecks = p.HealthChecks // they stand in for a throttle's until
	}
	for s := range kept.All() {
		provides := func(script providers.Script) bool { return script.Name == s.Provider }
		if p.Scripts != nil && slices.ContainsFunc(p.Scripts.Providers, provides) {
			kept.Scripts, kept.Constants, kept.Tags, kept.Facts = p.Scripts, p.Constants, p.Tags, p.Facts
			break
		}
	}
	keepSensitive(kept, p)
	return kept
}

// keepSensitive gives kept those masks and secrets of p that it mentions. The others
// would only leave copies of sensitive values in the journal.
func keepSensitive(kept, p *plan.Plan) {
	if len(p.Masks)+len(p.Secrets) == 0 {
		return
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(kept) // the journal reports what cannot be encoded
	kept.Masks = plan.Mentioned(p.Masks, encoded.String())
	for _, secret := range p.Secrets {
		if bytes.Contains(encoded.Bytes(), value.AppendQuoted(nil, secret.Name)) {
			kept.Secrets = append(kept.Secrets, secret)
		}
	}
}

// keepTargets returns copies of the steps that are targets or hold one. If they are
// the parts of a target's action, all are kept.
func keepTargets(steps []*plan.Step, targets map[string][]string, all bool) (kept []*plan.Step) {
	for _, s := range steps {
		// An action that needs a cookbook's file stays owed until the next converge.
		actions := slices.DeleteFunc(slices.Clone(targets[s.Key]), func(action string) bool { return needsBlob(s, action) })
		if all {
			actions = append(actions, s.Actions...)
		}
		step := *s
		step.Owner, step.Parts = "", nil
		for _, action := range slices.Sorted(maps.Keys(s.Parts)) {
			runs := slices.Contains(actions, action)
			if parts := keepTargets(s.Parts[action], targets, runs); runs || parts != nil {
				if step.Parts == nil {
					step.Parts = map[string][]*plan.Step{}
				}
				step.Parts[action] = parts
			}
		}
		if len(actions) == 0 { // it only says which guards, throttles and masks its parts are under
			step.Props, step.Extra, step.Received, step.Rendered = value.Value{}, value.Value{}, value.Value{}, value.Value{}

		}
		if len(actions) > 0 || step.Parts != nil {
			kept = append(kept, &step)
		}
	}
	return kept
}

func needsBlob(s *plan.Step, action string) bool {
	parts, expanded := s.Parts[action]
	for _, part := range parts {
		if slices.ContainsFunc(part.Actions, func(action string) bool { return needsBlob(part, action) }) {
			return true
		}
	}
	provided := action != resources.Nothing && (!expanded || slices.Contains(s.Super, action))
	return provided && value.List(s.Props, s.Received, s.Rendered).Holds(value.BlobKind)
}
