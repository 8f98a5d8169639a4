package converge

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"simmer/resources/claim"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// ownership keeps the state directory's record of owned parts up to date.
type ownership struct {
	state   *state.Dir
	plan    *plan.Plan
	stored  *state.Owned
	byKey   map[string]*state.Part
	current string // the key in stored.Plans of this run's plan, once a part needs it
}

func loadOwnership(dir *state.Dir, p *plan.Plan) (*ownership, error) {
	stored, err := dir.Owned()
	if err != nil {
		return nil, err
	}
	o := &ownership{state: dir, plan: p, stored: stored, byKey: make(map[string]*state.Part, len(stored.Parts))}
	for _, part := range stored.Parts {
		o.byKey[part.Step.Key] = part
	}
	return o, nil
}

// note records an owned step whose turn has come. made says that it has just made what it
// stands for, and outerThrottles are those of its wholes.
func (o *ownership) note(s *plan.Step, made bool, outerThrottles []string) {
	part := o.byKey[s.Key]
	if part != nil && !sameSubjects(part.Step, s) {
		o.supersede(part)
		part = nil
	}
	if part == nil {
		part = &state.Part{}
		o.byKey[s.Key], o.stored.Parts = part, append(o.stored.Parts, part)
	}
	part.Step = o.forRemoval(s, s.Removal)
	part.Made = part.Made || made
	// Its wholes will have left the plan with it, and their throttles must still hold.
	for _, name := range outerThrottles {
		part.Step.Throttles = append(slices.Clip(part.Step.Throttles), plan.Inside{Throttle: name})
	}
	part.Plan = o.currentPlan()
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
func (o *ownership) forRemoval(s *plan.Step, actions []string) *plan.Step {
	kept := *s
	kept.Notifies, kept.Parts = nil, nil
	if s.Owner != "" {
		kept.OnlyIf, kept.NotIf = nil, nil
	}
	if needless := o.needlessProps(s, actions); needless != nil {
		props := s.Props.Map().Clone()
		for _, name := range needless {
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
				kept.Parts[action][i] = o.forRemoval(part, part.Actions)
			}
		}
	}
	return &kept
}

// needlessProps names the large properties of s that its removal does without.
func (o *ownership) needlessProps(s *plan.Step, actions []string) []string {
	writesContent := (s.Provider == "file" || s.Provider == "remote_directory") && !o.plan.Scripted(s)
	if writesContent && slices.Equal(actions, []string{"delete"}) {
		return []string{"content", "variables", "files"}
	}
	return nil
}

// currentPlan keeps what the cookbooks' providers, the masks and the throttles need of
// this run's plan, and returns its key.
func (o *ownership) currentPlan() string {
	p := o.plan
	if o.current != "" || p.Scripts == nil && p.Masks == nil && p.Secrets == nil && p.Throttles == nil {
		return o.current
	}
	kept := &plan.Plan{
		Format: p.Format, Node: p.Node, Environment: p.Environment,
		Masks: p.Masks, Scripts: p.Scripts, Secrets: p.Secrets, Throttles: p.Throttles,
	}
	if p.Scripts != nil && len(p.Scripts.Files) > 0 {
		kept.Constants, kept.Tags, kept.Facts = p.Constants, p.Tags, p.Facts
	}
	data, _ := json.Marshal(kept) // SaveOwned reports what cannot be encoded
	o.current = fmt.Sprintf("%.8x", sha256.Sum256(data))
	if o.stored.Plans == nil {
		o.stored.Plans = map[string]*plan.Plan{}
	}
	o.stored.Plans[o.current] = kept
	return o.current
}

func (o *ownership) save() error {
	o.stored.Parts = slices.DeleteFunc(o.stored.Parts, func(part *state.Part) bool { return o.byKey[part.Step.Key] != part })
	used := map[string]bool{}
	for _, part := range o.stored.Parts {
		used[part.Plan] = true
	}
	maps.DeleteFunc(o.stored.Plans, func(key string, _ *plan.Plan) bool { return !used[key] })
	return o.state.SaveOwned(o.stored)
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
	owned   map[claim.ID]bool // those of managed that are one resource's alone
	used    map[claim.ID]bool
}

func subjectsOf(p *plan.Plan) planSubjects {
	all := planSubjects{ids: map[string]bool{}, managed: map[claim.ID]bool{}, owned: map[claim.ID]bool{}, used: map[claim.ID]bool{}}
	for s := range p.All() {
		all.ids[s.ID] = true
		for _, c := range s.Claims() {
			switch {
			case !c.Known():
			case c.Role != claim.Uses:
				all.managed[c.ID()] = true
				if c.Role == claim.Owns {
					all.owned[c.ID()] = true
				}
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
