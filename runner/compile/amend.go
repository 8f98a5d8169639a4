package compile

import (
	"maps"
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/runner/interp"
)

// An amender changes resources that are declared elsewhere.
type amender struct {
	star     *interp.Interpreter
	errs     *interp.Reporter
	frame    *frame
	tree     *resourceTree
	declarer *declarer
	resolver *resolver
	effects  *effects

	pending []amendment // for resources that are not declared yet
}

type amendment struct {
	ref   value.Value
	given *value.Map
	callSite
}

func (am *amender) builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: "amend(resource, property = value, ..., optional = False)",
		Doc: "Changes a resource that another recipe declares, in its place in the order. The resource is named as for `before`, " +
			"and may be declared later. Each property replaces the old one, and `None` unsets it; `notifies`, `subscribes` and `throttle` add to theirs. " +
			"Of two amendments the later wins. A new `source` is found in the cookbook that amends, unless the resource has a `cookbook`.\n\n" +
			"It returns the handle, or `None` if the resource is not declared yet. So `amend(id)` reads the present properties.",
		Example: "file(\"/etc/motd\", content = \"Welcome.\\n\")\namend(\"file[/etc/motd]\", mode = \"0600\")",
		Where:   interp.InRecipe | interp.InExpansion, Call: am.amend,
	}}
}

func (am *amender) amend(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var target starlark.Value
	if err := eval.Unpack("amend", args, nil, "resource", &target); err != nil {
		return nil, err
	}
	pos := am.star.Caller()
	a := amendment{am.star.Argument(pos, "", target), am.star.Keywords(pos, kwargs), callSite{pos: pos, scope: am.frame.scope}}
	a.optional = a.given.Get("optional").Bool()
	a.given.Delete("optional")
	if _, renames := a.given.Lookup("name"); renames {
		return nil, interp.InvalidCall("Amend the property that the name stands for, such as path.", "amend cannot change a resource's name.")
	}
	namesRecipe := slices.ContainsFunc(a.ref.Items(), func(item value.Value) bool {
		_, is := recipeIn(item.Str())
		return is
	})
	if namesRecipe {
		return nil, interp.InvalidCall(`Name each as "type[name]".`, "amend changes resources, not recipes.")
	}
	own := a.ref.Kind() != value.ListKind && am.isOwn(a)
	if a.given.Len() > 0 && !own && !am.effects.allow(pos, "amend %s", a.ref.Brief()) {
		return starlark.None, nil
	}
	if !am.resolver.resolves(a.ref, a.callSite) {
		am.pending = append(am.pending, a)
		return starlark.None, nil
	}
	if amended := am.apply(a); len(amended) == 1 && a.ref.Kind() != value.ListKind {
		return amended[0], nil
	}
	return starlark.None, nil
}

// isOwn reports whether an expansion amends one of its own parts.
func (am *amender) isOwn(a amendment) bool {
	r, isHandle := a.ref.Opaque().(*resource)
	return isHandle && r.scope == a.scope || a.scope.own(a.ref.Str()) != nil
}

// resolve applies the amendments whose resources have been declared since. Unless it must
// insist, it keeps the others. It reports whether it has applied any.
func (am *amender) resolve(insist bool) (progressed bool) {
	pending := am.pending
	am.pending = nil
	for _, a := range pending {
		switch {
		case !a.scope.live():
		case insist || am.resolver.resolves(a.ref, a.callSite):
			am.frame.inScope(a.scope, func() { am.apply(a) })
			progressed = true
		default:
			am.pending = append(am.pending, a)
		}
	}
	return progressed
}

// catchUp applies the waiting amendments of a resource that has just been declared, so that a later one comes after them.
// If it is a part that has been declared afresh, it first gets those that it had.
func (am *amender) catchUp(r *resource) {
	if dropped := am.tree.dropped[r.Key]; dropped != nil {
		delete(am.tree.dropped, r.Key)
		dropped.successor = r
		am.repeat(dropped.amendments, r)
	}
	if slices.ContainsFunc(am.pending, func(a amendment) bool { return a.ref.Str() == r.ID }) {
		am.resolve(false)
	}
}

// repeat gives r the amendments of the part whose place it takes.
func (am *amender) repeat(amendments []amendment, r *resource) {
	for _, a := range amendments {
		if !a.scope.live() {
			continue
		}
		a.ref, a.given = value.Opaque(r), a.given.Clone()
		dropAdditive(r, a.given) // they have been noted, and lead to r
		am.frame.inScope(a.scope, func() { am.apply(a) })
	}
}

func (am *amender) apply(a amendment) []*resource {
	targets := am.resolver.resolve(a.ref, a.callSite).singles
	for _, r := range targets {
		switch {
		case a.given.Len() == 0:
		case r.given == nil || a.scope.owner == r || a.scope.owner != nil && r.holds(a.scope.owner):
			am.errs.ReportAt(a.pos, "", diag.New(a.pos, "invalid call", "%s cannot be amended from here.", r.ID).
				WithHint("Amend the resource that the recipe has declared, from outside its own expansion."))
		default:
			r.amendments = append(r.amendments, a)
			am.declarer.redeclare(r, a.given.Clone(), a.pos)
		}
	}
	return targets
}

// redeclare checks r's properties again with changes laid over them, and expands it afresh.
func (dc *declarer) redeclare(r *resource, changes *value.Map, pos diag.Pos) {
	before, declared := dc.errs.Mistakes, r.pos
	r.amendedAt = append(r.amendedAt, pos)
	changes, err := r.typ.Unalias(changes)
	dc.errs.ReportAt(pos, "user", err)
	dc.coverage.take(r, changes)
	given := r.given.Clone()
	dropAdditive(r, given)
	for key, v := range changes.All() {
		if key == "extra" {
			v = mergeExtra(given.Get(key), v)
		}
		given.Set(key, v)
		if v.IsNull() {
			given.Delete(key)
		}
		if source := r.typ.Source; source != nil && (key == source.From || key == "cookbook") {
			r.sourceAt = pos
		}
	}
	dc.tree.dropParts(r)
	dc.waiting = slices.DeleteFunc(dc.waiting, func(other *resource) bool { return other == r })
	r.waiting, r.OnlyIf, r.NotIf = nil, nil, nil
	r.pos = pos // mistakes are the amendment's
	dc.configure(r, given)
	r.pos = declared
	r.faulty = r.faulty || dc.errs.Mistakes > before
	for _, action := range r.needs() {
		dc.expander.expand(r, action)
	}
}

// dropAdditive takes out of given the common properties that take effect when they are read, and so only once.
func dropAdditive(r *resource, given *value.Map) {
	for _, key := range []string{"notifies", "subscribes", "throttle"} {
		if r.typ.Props.Find(key) == nil {
			given.Delete(key)
		}
	}
}

// dropParts takes all of r's parts out of the plan, and frees their keys.
func (rt *resourceTree) dropParts(r *resource) {
	if rt.dropped == nil {
		rt.dropped = map[string]*resource{}
	}
	for _, action := range slices.Sorted(maps.Keys(r.parts)) {
		for _, part := range r.parts[action].all() {
			rt.dropParts(part)
			delete(rt.keys, part.scope.prefix+part.ID)
			rt.dropped[part.Key] = part
		}
	}
	r.parts, r.Super = nil, nil
	r.generation++
}
