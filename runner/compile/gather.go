package compile

import (
	"maps"
	"slices"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/resources"
)

// gather gives each resource that carries out others, as a firewall does its rules, the list of them.
func (ar *arbiter) gather() {
	for _, r := range ar.order {
		t := r.Builtin()
		if t != nil && t.Gathers.Type != "" && r.inspects() {
			ar.gatherFor(r, t.Gathers)
		}
	}
}

func (ar *arbiter) gatherFor(whole *resource, g resources.Gathering) {
	byName := map[string]resources.Gathered{} // the later wins
	for _, r := range ar.order {
		if t := r.Builtin(); t == nil || t.Name != g.Type || !r.inspects() {
			continue
		}
		switch {
		case !r.certain() && !sharesGuards(r, whole):
			ar.errs.Report(diag.New(r.pos, "guard cannot be kept", "%s has a guard, but %s loads all its rules at once.", r.ID, whole.ID).
				WithHint("Declare it under an if, which is decided while compiling."))
		case len(r.Notifies) > 0:
			ar.errs.Report(diag.New(r.pos, "notification would never be sent", "It is %s that changes, and not %s.", whole.ID, r.ID).
				WithHint("Notify from " + whole.ID + "."))
		}
		r.GatheredBy = whole.top().Key
		whole.Sensitive = whole.Sensitive || r.Sensitive
		byName[r.Name] = resources.Gathered{Name: r.Name, Props: r.Props.Map(), Removed: r.removes(r.lastAction())}
	}
	var items []value.Value
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		items = append(items, byName[name].Value())
	}
	whole.Props.Map().Set(g.Into, value.List(items...).At(whole.pos))
}

// sharesGuards reports whether every guard that can skip r skips other too.
func sharesGuards(r, other *resource) bool {
	for ; r != nil && !r.holds(other); r = r.scope.owner {
		if !r.Unguarded() {
			return false
		}
	}
	return true
}

// moveToEnd puts the resources whose types ask for it after all the others.
func (s *scope) moveToEnd() {
	isLast := func(r *resource) bool { return r.typ.Last }
	if !slices.ContainsFunc(s.resources, isLast) {
		return
	}
	last := slices.DeleteFunc(slices.Clone(s.resources), func(r *resource) bool { return !isLast(r) })
	s.resources = append(slices.DeleteFunc(s.resources, isLast), last...)
	for i, r := range s.resources {
		r.index = i
	}
}
