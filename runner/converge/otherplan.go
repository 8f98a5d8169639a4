package converge

import (
	"slices"

	"simmer/resources/claim"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// An otherPlan is one that may still run on this machine.
type otherPlan struct {
	id       string // of its origin
	name     string // in words
	usual    bool   // it is the node's own, and the run is a variant of it
	damage   error  // if set, nothing else is known of it
	claims   []claim.Claim
	things   map[claim.ID]bool              // with hashed parts
	steps    map[string]string              // see state.Managed
	notifies map[string][]plan.Notification // by step key; only of one that has just been compiled
	told     bool                           // the run has said that it spares something of this plan
}

func newOtherPlan(id, name string, usual bool, m state.Managed) *otherPlan {
	other := &otherPlan{id: id, name: name, usual: usual, things: map[claim.ID]bool{}, steps: m.Steps}
	for _, stored := range m.Claims {
		c := stored.Claim()
		other.claims = append(other.claims, c)
		other.things[c.ID()] = other.things[c.ID()] || !c.Absent && (c.Role != claim.Uses || !c.Thing.HasPath())
	}
	return other
}

// hasStep reports whether the plan may own or notify the step with a key.
func (p *otherPlan) hasStep(key string) bool { return p.damage != nil || p.steps[key] != "" }

// manages reports whether the plan has s, or another step about the same thing.
func (p *otherPlan) manages(s *plan.Step) bool {
	return p.hasStep(s.Key) || slices.ContainsFunc(subjects(s), func(c claim.Claim) bool {
		return p.things[state.Stored(c).Claim().ID()]
	})
}

// spare tells, once for each plan, that something is left alone for that plan's sake.
func (c *claimIndex) spare(what string, other *otherPlan) {
	if other.told || other.usual && other.damage == nil {
		return
	}
	other.told = true
	why := other.name + " manages it"
	if other.damage != nil {
		why = "it is not known what another plan manages: " + other.damage.Error()
	}
	c.report.warn(what + " is left alone, since " + why + "; if that plan is no longer used, converge once with --take-over")
}
