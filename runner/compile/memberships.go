package compile

import (
	"fmt"
	"slices"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/resources"
	"simmer/runner/plan"
)

// A membershipClaimant is a resource with what it says of one user, or of all others, in one group.
type membershipClaimant struct {
	claimant
	resources.Membership
}

// arbitrateMemberships has the later win where a user and a group, or two of either,
// disagree on who is a member.
func (ar *arbiter) arbitrateMemberships() {
	byUser, byGroup := map[string][]membershipClaimant{}, map[string][]membershipClaimant{}
	for at, r := range ar.order {
		if r.typ.Memberships == nil || r.removes(r.lastAction()) {
			continue
		}
		said := r.typ.Memberships(resources.Declared{Name: r.Name, Actions: r.Actions, Props: r.Props.Map()})
		for _, m := range said {
			later := membershipClaimant{claimant{resource: r, at: at}, m}
			earlier := slices.Concat(byUser[m.User], byGroup[m.Group])
			for _, first := range earlier {
				ar.compareMemberships(first, later)
			}
		}
		for _, m := range said {
			entry := membershipClaimant{claimant{resource: r, at: at}, m}
			if m.User != "" {
				byUser[m.User] = append(byUser[m.User], entry)
			}
			if m.Group != "" {
				byGroup[m.Group] = append(byGroup[m.Group], entry)
			}
		}
	}
}

func (ar *arbiter) compareMemberships(first, later membershipClaimant) {
	in, out := first, later
	if later.Member {
		in, out = later, first
	}
	if !in.Member || !out.Excludes(in.Membership) {
		return
	}
	a := first.resource
	item := &plan.Item{Index: first.Index, Of: []string{first.List}}
	if first.Others != nil {
		item.Index, item.Added = -1, in.User
		if first.Group == "" {
			item.Added = in.Group
		}
	}
	known := slices.ContainsFunc(a.Overrides, func(o plan.Override) bool {
		same := o.Item != nil && o.Item.Index == item.Index && o.Item.Added == item.Added && o.Item.Of[0] == first.List
		return o.By == later.resource.Key && (same || slices.Contains(o.Props, first.List))
	})
	switch {
	case known || a.Props.Map().Get(first.List).Kind() != value.ListKind:
	case out.Doubts:
		if in.resource.certain() && out.resource.certain() {
			fault := diag.New(out.resource.pos, "unclear list of members", "%s does not list %s, whom %s makes a member.",
				out.resource.ID, in.User, in.resource.ID)
			ar.errs.ReportAt(out.resource.pos, "members", fault.WithNote(in.resource.pos, "it is made a member here").
				WithHint("Set append = True to keep the group's other members, or append = False to take them out."))
		}
	default:
		how := fmt.Sprintf("differ on whether %s is in group %s", in.User, in.Group)
		ar.settle(first.claimant, later.claimant, conflict{Override: plan.Override{How: how, Item: item}})
	}
}
