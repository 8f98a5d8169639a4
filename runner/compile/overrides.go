package compile

import (
	"slices"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/providers/host"
	"simmer/resources"
	"simmer/resources/claim"
	"simmer/runner/interp"
	"simmer/runner/plan"
)

// An arbiter finds the resources that set one thing differently, and has the later win.
type arbiter struct {
	errs  *interp.Reporter
	order []*resource // all that the main order takes, parts too
}

// compared bounds the earlier claims that one is compared with, since all pairs would be quadratic.
const compared = 64

// arbitrate gives each step the overrides of those after it.
func arbitrate(errs *interp.Reporter, root *scope, count int) {
	ar := &arbiter{errs: errs, order: make([]*resource, 0, count)}
	ar.lineUp(root)
	claimants := make(map[claim.ID][]claimant, len(ar.order))
	edits := map[claim.ID][]claimant{} // of any part of a file
	all := make([]claimant, 0, len(ar.order))
	for at, r := range ar.order {
		for i, claimed := range r.Claims() {
			id, later := claimed.ID(), claimant{r, claimed, at, i == 0}
			if claimed.Known() && (i == 0 || !claimed.Thing.HasPath()) {
				all = append(all, later)
			}
			if !claimed.Decides() && claimed.Sets == nil || !claimed.Known() {
				continue
			}
			ar.compare(claimants[id], later)
			claimants[id] = append(claimants[id], later)
			if claimed.Role == claim.Edits && claimed.Part != "" {
				id.Part = ""
				ar.compare(claimants[id], later)
				edits[id] = append(edits[id], later)
			} else if len(edits) > 0 {
				ar.compare(edits[id], later)
			}
		}
	}
	ar.arbitrateMemberships()
	ar.arbitrateRemovals(all)
	ar.gather()
}

func (ar *arbiter) lineUp(s *scope) {
	for _, r := range s.all() {
		if r.lastAction() == resources.Nothing || r.NeverActs() {
			continue
		}
		// A part that stands for its whole, by ctx.super(), would only repeat the whole's claims.
		if s.owner == nil || s.owner.ID != r.ID {
			ar.order = append(ar.order, r)
		}
		for _, action := range r.Actions {
			ar.lineUp(r.parts[action])
		}
	}
}

func (ar *arbiter) compare(earlier []claimant, later claimant) {
	for _, first := range slices.Backward(earlier[max(0, len(earlier)-compared):]) {
		known := slices.ContainsFunc(first.resource.Overrides, func(o plan.Override) bool {
			return o.By == later.resource.Key && o.Item == nil
		})
		if c := conflictOf(first, later); c.How != "" && !known {
			ar.settle(first, later, c)
		}
	}
}

// settle records a conflict in the earlier step, and tells of it.
func (ar *arbiter) settle(first, later claimant, c conflict) {
	a, b := first.resource, later.resource
	if c.unsure {
		if a.certain() && b.certain() {
			ar.report(a, b, diag.New(b.pos, "resources contradict each other", "%s and the earlier %s %s.", b.ID, a.ID, c.How).
				WithHint("If they are one thing, each run will change it twice: keep one. If not, give them different names.").AsWarning())
		}
		return
	}
	between := ar.order[first.at+1 : later.at]
	c.By, c.Temporary = b.Key, c.presence || !c.edit && c.Item == nil && a.recipe == b.recipe
	c.Used = slices.ContainsFunc(between, func(r *resource) bool { return r.mayUse() && !a.holds(r) && !r.holds(b) })
	if c.Temporary && (c.Used || c.presence && a.notifiesAtOnce()) && !a.certain() {
		return // its guard says when the steps in between need it
	}
	if why := ar.obstacle(first, later, c, between); why != "" && b.certain() {
		ar.report(a, b, diag.New(b.pos, "resources undo each other", "%s and the earlier %s %s, and %s.", b.ID, a.ID, c.How, why).
			WithHint("Every run would do both. Give the earlier one a guard that says when it is needed, or keep only one."))
		return
	}
	c.narrow(first, later)
	a.Overrides = append(a.Overrides, c.Override)
	if !c.presence && !c.edit && c.Item == nil && a.certain() {
		b.inheritNotifications(a)
	}
	if !c.presence {
		b.inheritVerify(first, later)
	}
	if a.certain() && b.certain() {
		ar.report(a, b, diag.New(b.pos, "resources contradict each other", "%s and the earlier %s %s.", b.ID, a.ID, c.How).
			WithHint(c.outcome()).AsWarning())
	}
}

func (ar *arbiter) report(earlier, later *resource, d *diag.Diagnostic) {
	if !later.warned || !d.Warning {
		later.warned = true
		ar.errs.ReportAt(later.pos, "", d.WithNote(earlier.pos, "the earlier one"))
	}
}

func (c *conflict) outcome() string {
	switch {
	case c.edit:
		return "The earlier one counts the file as right with this edit in it. To say it once, put the edit in its content."
	case c.Temporary && c.Used:
		return "The earlier one acts only in a run in which a command between them does. To say when, give it a guard."
	}
	return "This one wins, and the earlier leaves that part alone. Keep one, or give them guards."
}

// narrow fits the override to what the earlier resource is.
func (c *conflict) narrow(first, later claimant) {
	r := first.resource
	if item := first.item(); item >= 0 && c.Item == nil {
		c.Item = &plan.Item{Index: item, Of: append([]string{first.claim.From}, r.typ.PerName...)}
		c.Props, c.Replaced, c.Opposed = nil, nil, nil
	}
	// A run compares what a removal, an edit or one file of several would come to, since the later step
	// may not undo all of it. A resource that is made of parts leaves the rest to them.
	replaced := first.claim.Absent && kindOf(first.claim) == kindOf(later.claim)
	edits := first.claim.Part != "" && !c.whole && first.claim.ID() == later.claim.ID()
	oneOfSeveral := !first.subject && first.claim.Role == claim.Expects
	if first.claim.Thing.HasPath() && (replaced || edits || oneOfSeveral) || !r.inspects() {
		c.Props, c.Replaced, c.Opposed = nil, nil, nil
	}
}

// obstacle says why the first cannot be left out of a run that has nothing else to do, or returns "".
func (ar *arbiter) obstacle(first, later claimant, c conflict, between []*resource) string {
	a, name := first.resource, first.claim.Name
	if c.presence && a.notifiesAtOnce() {
		return "the earlier one notifies at once"
	}
	if !first.claim.Thing.HasPath() || c.edit || !a.certain() {
		return ""
	}
	for _, r := range between {
		if c.presence && r.AsksOf(name) {
			return "a guard of " + r.ID + " between them asks about it"
		}
		reads := func(c claim.Claim) bool {
			through := first.claim.Thing == claim.Link && c.Name != name && host.Within(c.Name, name)
			return through || c.Name == name && !c.Decides() && c.From != "creates"
		}
		if !first.claim.Absent && r.certain() && r.SettledBy() == "" && !r.Custom() && slices.ContainsFunc(r.Claims(), reads) {
			return r.ID + " between them reads it in every run"
		}
	}
	if c.presence && first.claim.Absent && first.claim.Recursive {
		for _, r := range ar.order[later.at:] {
			fills := func(c claim.Claim) bool {
				return c.Fixed() && c.Role != claim.Uses && !c.Absent && host.Within(c.Name, name) && (c.Name != name || c.Thing == claim.Tree)
			}
			if r.certain() && slices.ContainsFunc(r.Claims(), fills) {
				return r.ID + " fills the folder again"
			}
		}
	}
	return ""
}

// certain reports whether r acts in every run that reaches it.
func (r *resource) certain() bool {
	return r.Unguarded() && (r.scope.owner == nil || r.scope.owner.certain())
}

// mayUse reports whether r may run a command, or otherwise depend on more than its own file.
func (r *resource) mayUse() bool {
	claims := r.Claims()
	return !r.Unguarded() || r.inspects() && (len(claims) == 0 || !claims[0].Thing.HasPath() || !claims[0].Decides())
}

func (r *resource) notifiesAtOnce() bool { return len(r.immediates) > 0 }

// inheritVerify has r's changes to a file meet the verify commands of an earlier resource for that file.
func (r *resource) inheritVerify(first, later claimant) {
	commands := first.resource.Props.Map().Get(first.claim.Verify)
	if !commands.IsNull() && later.claim.Verify != "" && r.typ.Props.Find(later.claim.Verify) != nil {
		all := value.Union(commands.Items(), r.Props.Map().Get(later.claim.Verify).Items())
		r.Props.Map().Set(later.claim.Verify, value.List(all...).At(commands.Origin))
	}
}

// inheritNotifications has r send those of a resource whose work it has taken over. Immediate
// ones are delayed, since their targets were not written for r's place in the order.
func (r *resource) inheritNotifications(earlier *resource) {
	for _, n := range earlier.Notifies {
		sent := slices.ContainsFunc(r.Notifies, func(own plan.Notification) bool { return own.Target == n.Target && own.Action == n.Action })
		if n.Timing != plan.Before && !sent && n.Target != r.Key {
			if n.Timing == plan.Immediately {
				n.Timing = plan.Delayed
			}
			r.Notifies = append(r.Notifies, n)
		}
	}
}
