package compile

import (
	"maps"
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/resources"
	"simmer/runner/interp"
	"simmer/runner/plan"
)

// owners holds the calls of owns until their ends are known, and then gives parts their wholes.
type owners struct {
	errs      *interp.Reporter
	frame     *frame
	tree      *resourceTree
	expander  *expander
	resolver  *resolver
	relations *relations

	pending      []ownership
	sharedGuards int // see share
}

func (ow *owners) builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: "owns(whole, part, ..., optional = False)",
		Doc: "Says that the parts exist for the whole, which comes first. Each is named as for `before`, and a part has one whole.\n\n" +
			"When the whole is declared with a removing action, its parts are removed before it, last first, under its guards, and notify nobody. " +
			"A part that has no removing action is skipped.\n\n" +
			"A part that has left the plan is reported as an orphan. `--prune` removes it, if simmer created it and nobody has changed it since.",
		Example: "pkg = package(\"ntp\")\nowns(pkg, file(\"/etc/ntp.conf\", content = \"server pool.ntp.org\\n\"))",
		Where:   interp.InRecipe | interp.InExpansion, Call: ow.owns,
	}}
}

// An ownership is a call of owns.
type ownership struct {
	refs []value.Value
	callSite

	// These are set once it is resolved.
	owner *resource // nil if the whole is a recipe
	label string
}

func (ow *owners) owns(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	refs, at, err := ow.resolver.references("owns", args, kwargs)
	if err == nil && refs[0].Kind() == value.ListKind {
		err = interp.InvalidCall("Call it once for each.", "owns takes one whole, not a list.")
	}
	ow.errs.ReportAt(at.pos, "", err)
	if err == nil {
		ow.pending = append(ow.pending, ownership{refs: refs, callSite: at})
	}
	return starlark.None, nil
}

// resolve gives parts their wholes, and has those of a removed whole removed.
// Unless it must insist, it leaves for later what names a resource that is not there yet.
func (ow *owners) resolve(insist bool) {
	type resolved struct {
		*ownership
		whole group
		parts []*resource
	}
	var all []resolved
	pending := ow.pending
	ow.pending = nil
	for i := range pending {
		o := &pending[i]
		if !o.scope.live() {
			continue
		}
		if !insist && slices.ContainsFunc(o.refs, func(ref value.Value) bool { return !ow.resolver.resolves(ref, o.callSite) }) {
			ow.pending = append(ow.pending, *o)
			continue
		}
		ow.frame.inScope(o.scope, func() {
			if whole, parts := ow.adopt(o); len(parts) > 0 {
				all = append(all, resolved{o, whole, parts})
			}
		})
	}
	for _, o := range all {
		if o.owner != nil && o.owner.removing() && slices.ContainsFunc(o.parts, func(r *resource) bool { return !r.removed }) {
			ow.removeParts(o.owner, nil)
		}
	}
	for _, o := range all {
		if kept := slices.DeleteFunc(o.parts, func(r *resource) bool { return r.removed }); len(kept) > 0 {
			ow.relateOwned(o.whole, kept, o.pos)
		}
	}
}

func (ow *owners) adopt(o *ownership) (whole group, parts []*resource) {
	named := ow.resolver.resolve(o.refs[0], o.callSite)
	whole, owned := contrast(named, ow.resolver.resolve(value.List(o.refs[1:]...), o.callSite))
	switch {
	case named.empty():
		return whole, nil
	case len(named.recipes) > 0:
		o.label = plan.RecipeKey(named.recipes[0].name)
	default:
		o.owner, o.label = named.singles[0], named.singles[0].ID
	}
	for _, part := range owned.flatten() {
		switch earlier := part.whole; {
		case part == o.owner:
			ow.errs.ReportAt(o.pos, "", diag.New(o.pos, "circular order", "%s -> %[1]s.", part.ID).WithHint("A resource cannot own itself."))
		case earlier == nil:
			part.whole, parts = o, append(parts, part)
			if o.owner != nil {
				o.owner.owned = append(o.owner.owned, part)
			}
		case earlier.owner != o.owner || earlier.label != o.label:
			ow.errs.ReportAt(o.pos, "", diag.New(o.pos, "part has two wholes",
				"%s is owned by %s already, so %s cannot own it.", part.ID, earlier.label, o.label).
				WithHint("Removing either would take it from the other. Use before(...) for what is shared.").
				WithNote(earlier.pos, "it is owned here"))
		}
	}
	return whole, parts
}

// removing reports whether r is declared only to be taken away.
func (r *resource) removing() bool {
	return r.removed || r.typ.OnlyRemoves(r.Actions)
}

// remover returns the whole whose removal takes r away, or else r.
func (r *resource) remover() *resource {
	for r.removed {
		r = r.whole.owner
	}
	return r
}

// removal returns the actions that take r away, or nil if it has none that it can take.
func (r *resource) removal() []string {
	actions := r.typ.RemovalActions()
	lacks := func(action string) bool {
		return r.provider.Owner(action) == nil || slices.ContainsFunc(r.typ.Props, func(p resources.Prop) bool {
			return slices.Contains(p.RequiredFor, action) && r.Props.Map().Get(p.Name).IsNull()
		})
	}
	if slices.ContainsFunc(actions, lacks) {
		return nil
	}
	return actions
}

// removeParts has the parts of whole removed before it, last first, and returns what
// is then removed first of all. above holds the wholes that it is itself a part of.
func (ow *owners) removeParts(whole *resource, above []*resource) (first *resource) {
	above, first = append(above, whole), whole
	for _, part := range slices.SortedFunc(slices.Values(whole.owned), func(a, b *resource) int { return a.sequence - b.sequence }) {
		if !part.removed {
			ow.relations.relate("owns", group{singles: []*resource{part}}, group{singles: []*resource{first}}, part.whole.pos)
		}
		if slices.Contains(above, part) { // the relations are enough to have the circle reported
			continue
		}
		if !part.removed {
			ow.removeWith(whole, part)
		}
		first = ow.removeParts(part, above)
	}
	return first
}

// removeWith turns part into its own removal.
func (ow *owners) removeWith(whole, part *resource) {
	if !part.removing() {
		part.Actions = part.removal()
	}
	if len(part.Actions) == 0 {
		part.Actions = []string{resources.Nothing}
	}
	part.removed, part.notified, part.Notifies, part.immediates = true, nil, nil, nil
	whole.OnlyIf, whole.NotIf = ow.share(whole.OnlyIf), ow.share(whole.NotIf)
	part.OnlyIf, part.NotIf = slices.Concat(whole.OnlyIf, part.OnlyIf), slices.Concat(whole.NotIf, part.NotIf)
	gone := func(action string) bool { return !slices.Contains(part.Actions, action) }
	maps.DeleteFunc(part.parts, func(action string, _ *scope) bool { return gone(action) })
	part.Super = slices.DeleteFunc(part.Super, gone)
	for _, action := range part.Actions {
		ow.expander.expand(part, action)
	}
}

// shareBefore gives the parts of each removed whole its before notifications, which must
// run while all of them are still there.
func (ow *owners) shareBefore() {
	count := 0
	for _, part := range ow.tree.all {
		whole := part.remover()
		for i := 0; whole != part && i < len(whole.Notifies); i++ {
			n := &whole.Notifies[i]
			if n.Timing != plan.Before {
				continue
			}
			if n.Once == 0 {
				count++
				n.Once = count
			}
			part.Notifies = append(part.Notifies, *n)
		}
	}
}

// share returns guards, each with a number under which it is checked once.
func (ow *owners) share(guards []plan.Guard) []plan.Guard {
	guards = slices.Clone(guards)
	for i := range guards {
		if guards[i].Once == 0 {
			ow.sharedGuards++
			guards[i].Once = ow.sharedGuards
		}
	}
	return guards
}

// relateOwned puts a whole before its parts, and gives each what it takes to be
// pruned once it has left the plan.
func (ow *owners) relateOwned(whole group, parts []*resource, pos diag.Pos) {
	if len(whole.recipes) == 0 && len(whole.singles) > 0 {
		ow.relations.relate("owns", whole, group{singles: parts}, pos)
	} else {
		tops := make([]*resource, len(parts))
		for i, part := range parts {
			tops[i] = part.top()
		}
		ow.relations.add(&relation{"owns", whole, group{singles: tops}, ow.tree.root, pos})
	}
	for _, part := range parts {
		if part.Removal = part.removal(); part.Removal == nil || part.removing() {
			part.Removal = nil
			continue
		}
		part.Owner = part.whole.label
		for _, action := range part.Removal {
			ow.expander.expand(part, action)
		}
	}
}
