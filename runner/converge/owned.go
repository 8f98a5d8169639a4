package converge

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"simmer/providers"
	"simmer/providers/command"
	"simmer/resources"
	"simmer/resources/claim"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// ownership keeps the state directory's record of owned parts up to date.
type ownership struct {
	*state.Owned
	byKey   map[string]*state.Part
	current string // the key in Plans of this run's plan, once a part needs it
}

func (r *run) loadOwned() (err error) {
	if r.owned.Owned, err = r.state.Owned(); err != nil {
		return err
	}
	r.owned.byKey = make(map[string]*state.Part, len(r.owned.Parts))
	for _, part := range r.owned.Parts {
		r.owned.byKey[part.Step.Key] = part
	}
	return nil
}

// noteAbsence finds out, before the turn's first change, whether the owned parts that
// it is or is inside are there already. One is not if removing it would do nothing.
func (t *turn) noteAbsence(ctx context.Context) {
	for u := t; u != nil && !t.dry; u = u.whole {
		if u.of.Owner != "" && !u.probed && !slices.Contains(u.of.Removal, u.record.Action) {
			changes, judged, err := t.foresee(ctx, u.of, u.of.Removal)
			u.probed, u.wasAbsent = true, judged && err == nil && len(changes) == 0
		}
	}
}

// foresee returns what a step's actions would propose now. It reports whether that
// tells anything, which a command or a message that always runs does not.
func (r *run) foresee(ctx context.Context, s *plan.Step, actions []string) (changes []providers.Change, judged bool, err error) {
	for _, action := range actions {
		t := r.newTurn(s, action, nil)
		t.silent = true
		parts, expanded := s.Parts[action]
		if action == resources.Nothing || !expanded && (s.Provider == "log" || command.Runs(r.providers.Find(s.Provider))) {
			continue
		}
		for _, part := range parts {
			more, told, partErr := r.foresee(ctx, part, part.Actions)
			changes, judged = append(changes, more...), judged || told
			if err == nil {
				err = partErr
			}
		}
		if expanded && !slices.Contains(s.Super, action) {
			continue
		}
		proposals, err := t.inspect(ctx)
		if err != nil {
			return changes, true, err
		}
		for _, p := range proposals {
			if !p.Parts && p.Doubt == "" && !p.Change.Incidental {
				changes = append(changes, p.Change)
			}
		}
		judged = true
	}
	return changes, judged, err
}

// recordPart notes an owned step whose turn has come.
func (t *turn) recordPart() {
	if t.of.Owner == "" || t.dry {
		return
	}
	o := &t.owned
	part := o.byKey[t.of.Key]
	if part != nil && !sameSubjects(part.Step, t.of) {
		o.supersede(part)
		part = nil
	}
	if part == nil {
		part = &state.Part{}
		o.byKey[t.of.Key], o.Parts = part, append(o.Parts, part)
	}
	part.Step, part.Made = forRemoval(t.of, t.of.Removal), part.Made || t.wasAbsent && t.record.changed
	// Its wholes will have left the plan with it, and their throttles must still hold.
	for _, name := range t.outerThrottles() {
		part.Step.Throttles = append(slices.Clip(part.Step.Throttles), plan.Inside{Throttle: name})
	}
	part.Plan = t.currentPlan()
}

// supersede makes an orphan of a part whose step now stands for something else, such as another path.
func (o *ownership) supersede(part *state.Part) {
	earlier := *part.Step
	for n := 1; o.byKey[earlier.Key] != nil; n++ {
		earlier.Key = fmt.Sprintf("%s (earlier %d)", part.Step.Key, n)
	}
	part.Step, part.Superseded, o.byKey[earlier.Key] = &earlier, true, part
}

// forRemoval returns a copy of s that holds no more than pruning needs. Nothing that
// is pruned notifies anybody, and the guards of making it do not apply.
func forRemoval(s *plan.Step, actions []string) *plan.Step {
	kept := *s
	kept.Notifies, kept.Parts = nil, nil
	if s.Owner != "" {
		kept.OnlyIf, kept.NotIf = nil, nil
	}
	if (s.Provider == "file" || s.Provider == "remote_directory") && slices.Equal(actions, []string{"delete"}) {
		props := s.Props.Map().Clone()
		for _, name := range []string{"content", "variables", "files"} {
			props.Delete(name)
		}
		kept.Props = props.Value()
	}
	for _, action := range actions {
		if parts, expanded := s.Parts[action]; expanded {
			if kept.Parts == nil {
				kept.Parts = map[string][]*plan.Step{}
			}
			kept.Parts[action] = make([]*plan.Step, len(parts))
			for i, part := range parts {
				kept.Parts[action][i] = forRemoval(part, part.Actions)
			}
		}
	}
	return &kept
}

// currentPlan keeps what the cookbooks' providers, the masks and the throttles need of
// this run's plan, and returns its key.
func (r *run) currentPlan() string {
	p, o := r.plan, &r.owned
	if o.current != "" || p.Scripts == nil && p.Masks == nil && p.Secrets == nil && p.Throttles == nil {
		return o.current
	}
	kept := &plan.Plan{Format: p.Format, Node: p.Node, Environment: p.Environment, Masks: p.Masks, Scripts: p.Scripts, Secrets: p.Secrets, Throttles: p.Throttles}
	if p.Scripts != nil && len(p.Scripts.Files) > 0 {
		kept.Constants, kept.Tags, kept.Facts = p.Constants, p.Tags, p.Facts
	}
	data, _ := json.Marshal(kept) // SaveOwned reports what cannot be encoded
	o.current = fmt.Sprintf("%.8x", sha256.Sum256(data))
	if o.Plans == nil {
		o.Plans = map[string]*plan.Plan{}
	}
	o.Plans[o.current] = kept
	return o.current
}

func (r *run) saveOwned() error {
	o := &r.owned
	o.Parts = slices.DeleteFunc(o.Parts, func(part *state.Part) bool { return o.byKey[part.Step.Key] != part })
	used := map[string]bool{}
	for _, part := range o.Parts {
		used[part.Plan] = true
	}
	maps.DeleteFunc(o.Plans, func(key string, _ *plan.Plan) bool { return !used[key] })
	return r.state.SaveOwned(o.Owned)
}

// subjects returns the things that a step is about, such as each package of its list.
func subjects(s *plan.Step) (subjects []claim.Claim) {
	claims := s.Claims()
	for _, c := range claims {
		if c.Role != claim.Uses && c.Thing == claims[0].Thing && c.From == claims[0].From {
			subjects = append(subjects, c)
		}
	}
	return subjects
}

func sameSubjects(a, b *plan.Step) bool {
	return slices.EqualFunc(subjects(a), subjects(b), func(x, y claim.Claim) bool { return x.ID() == y.ID() })
}

// planSubjects is what a plan has, for telling an orphan from a part that has only been renamed.
type planSubjects struct {
	ids     map[string]bool
	managed map[claim.ID]bool
	used    map[claim.ID]bool
}

func subjectsOf(p *plan.Plan) planSubjects {
	all := planSubjects{ids: map[string]bool{}, managed: map[claim.ID]bool{}, used: map[claim.ID]bool{}}
	for s := range p.All() {
		all.ids[s.ID] = true
		for _, c := range s.Claims() {
			switch {
			case !c.Known():
			case c.Role != claim.Uses:
				all.managed[c.ID()] = true
			case !c.Thing.HasPath(): // a path is judged when it is about to be removed
				all.used[c.ID()] = true
			}
		}
	}
	return all
}

func (p planSubjects) manages(part *state.Part) bool {
	return !part.Superseded && p.ids[part.Step.ID] ||
		slices.ContainsFunc(subjects(part.Step), func(c claim.Claim) bool { return p.managed[c.ID()] })
}

func (p planSubjects) uses(part *state.Part) bool {
	return slices.ContainsFunc(subjects(part.Step), func(c claim.Claim) bool { return p.used[c.ID()] })
}
