package compile

import (
	"fmt"
	"slices"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/providers/host"
	"simmer/resources/claim"
	"simmer/runner/plan"
)

// arbitrateRemovals settles each claim against a later removal of what it lies in or needs:
// a folder with all that it holds, a user or a group.
func (ar *arbiter) arbitrateRemovals(all []claimant) {
	removals := map[claim.ID]claimant{} // the last of each
	for _, c := range all {
		isAccount := c.claim.Thing == claim.User || c.claim.Thing == claim.Group
		if c.claim.Absent && c.claim.Role == claim.Owns && (c.claim.Recursive || isAccount) {
			removals[c.claim.ID()] = c
		}
	}
	for i := 0; len(removals) > 0 && i < len(all); i++ {
		first := all[i]
		after := func(id claim.ID) (claimant, bool) {
			later, found := removals[id]
			return later, found && later.at > first.at && !first.resource.holds(later.resource)
		}
		switch {
		case first.claim.Absent || !first.resource.inspects():
		case first.claim.Role == claim.Uses && !first.claim.Thing.HasPath():
			if later, found := after(first.claim.ID()); found {
				ar.settleAccount(first, later)
			}
		case first.claim.Fixed() && first.subject && (first.claim.Decides() || first.claim.Thing == claim.Tree):
			for folder := first.claim.Name; folder != "/"; {
				folder, _ = host.Split(folder)
				if later, found := after(claim.ID{Thing: claim.Path, Name: folder}); found {
					how := "differ on whether anything is in " + folder
					ar.settle(first, later, conflict{Override: plan.Override{How: how, Opposed: first.resource.finalActions()}, presence: true})
					break
				}
			}
		}
	}
}

// settleAccount settles a resource that names an account against that account's later removal.
func (ar *arbiter) settleAccount(first, later claimant) {
	a, b := first.resource, later.resource
	c := conflict{Override: plan.Override{How: fmt.Sprintf("differ on whether there is a %s %s", first.claim.Thing, first.claim.Name)}}
	subject, names := a.Claims()[0], a.Props.Map().Get(first.claim.From)
	switch {
	case names.Kind() == value.ListKind:
		index := slices.IndexFunc(names.List(), func(name value.Value) bool { return name.String() == first.claim.Name })
		c.Item = &plan.Item{Index: index, Of: []string{first.claim.From}}
		if a.typ.Memberships == nil || first.claim.From != "excluded_members" {
			ar.settle(claimant{resource: a, at: first.at}, later, c)
		}
	case !subject.Decides():
	case subject.Home == first.claim.Name || !subject.Thing.HasPath() && subject.Part == first.claim.Name: // it goes with the account
		c.Opposed, c.presence = a.finalActions(), true
		ar.settle(claimant{resource: a, at: first.at, subject: true}, later, c)
	case a.certain() && b.certain():
		fault := diag.New(b.pos, "resources undo each other", "%s removes what the earlier %s needs as its %q.", b.ID, a.ID, first.claim.From)
		ar.report(a, b, fault.WithHint("The next run would fail. Name another there, or keep the account."))
	}
}
