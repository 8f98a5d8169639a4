package compile

import (
	"cmp"
	"maps"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/runner/content"
	"simmer/runner/interp"
	"simmer/runner/load"
)

// A collector holds the lists of contribute and collected.
type collector struct {
	star  *interp.Interpreter
	errs  *interp.Reporter
	store *content.Store
	frame *frame
	tree  *resourceTree

	effects    *effects
	attributes *load.Contributions

	lists    map[string]*collectedList
	deriving bool // a property's derived function is running
}

func (co *collector) builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: "contribute(list, value, key = None, level = \"default\")",
		Doc: "Adds a value to a named list, for `collected`. Under one `key` a value counts once, however many recipes contribute it, " +
			"and two different values are an error.\n\n" +
			"With a list of keys in place of the name, it merges the value into that attribute, at a `level` of `default`, `force_default`, `normal` (the node file's), `override` or `force_override`: dicts merge, lists join, " +
			"and two recipes that give one key different values are an error, unless the later gives `replace(value)`. Templates and `derived` see all of it. " +
			"It is an error if another recipe has read the attribute before.",
		Example: `contribute("firewall.rules", {"port": 443, "from": "any"}, key = "https")`,
		Where:   interp.InRecipe | interp.InExpansion, Call: co.contribute,
	}, {
		Usage: "collected(list)",
		Doc: "Stands for all that is contributed to a list, in written order, by recipes before or after this one. " +
			"It fits in properties and templates, and joins other lists with `+`. Code cannot look inside it. " +
			"A custom resource that is given it is expanded after the last recipe, and so gets the list itself.",
		Example: `template("/etc/example.conf", source = "example.conf.j2", variables = {"port": 80, "rules": collected("firewall.rules")})`,
		Where:   interp.Anywhere, Call: co.collected,
	}}
}

// A collectedList is one list of contributions.
type collectedList struct {
	items       []contribution
	collectedAt diag.Pos // where collected first named it
	readAt      diag.Pos // what it was first handed to, after which it cannot grow
	final       value.Value
}

type contribution struct {
	value    value.Value
	key      string
	keyed    bool
	pos      diag.Pos
	scope    *scope
	sequence int
}

// position orders contributions as written. One that is made in an expansion
// stands where its resource does, however late that was expanded.
func (c contribution) position() []int {
	position := []int{c.sequence}
	for s := c.scope; s.owner != nil; s = s.owner.scope {
		position = append(position, s.owner.sequence)
	}
	slices.Reverse(position)
	return position
}

func (co *collector) list(name string) *collectedList {
	if co.lists[name] == nil {
		co.lists[name] = &collectedList{}
	}
	return co.lists[name]
}

func (co *collector) contribute(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var to, given, key starlark.Value
	level := "default"
	if err := eval.Unpack("contribute", args, kwargs, "list", &to, "value", &given, "key??", &key, "level?", &level); err != nil {
		return nil, err
	}
	name, isName := starlark.AsString(to)
	if !isName {
		co.errs.ReportAt(co.star.Caller(), "", co.contributeAttribute(to, given, key, level))
		return starlark.None, nil
	}
	if !co.effects.allow(co.star.Caller(), "contribute to %q", name) {
		return starlark.None, nil
	}
	co.tree.sequence++
	item := contribution{pos: co.star.Caller(), scope: co.frame.scope, sequence: co.tree.sequence, keyed: key != nil}
	var err error
	if item.value, err = eval.ToValue(given, item.pos); err == nil && item.keyed {
		var v value.Value
		v, err = eval.ToValue(key, item.pos)
		item.key = string(v.AppendJSON(nil))
	}
	p := co.list(name)
	if err == nil && p.readAt.File != "" && co.frame.scope.canRun() {
		err = diag.New(item.pos, "contribution comes too late", "The list %q has been handed to a resource already.", name).
			WithHint("Contribute from a recipe, or from a resource that is not itself given collected(...).").WithNote(p.readAt, "this one got it")
	}
	co.errs.ReportAt(item.pos, "", err)
	if err == nil {
		p.items = append(p.items, item)
	}
	return starlark.None, nil
}

func (co *collector) contributeAttribute(to, given, key starlark.Value, level string) error {
	pos := co.star.Caller()
	keys, isList := to.(starlark.Indexable)
	if !isList || keys.Len() == 0 || key != nil {
		return interp.InvalidCall(`Write contribute("name", value, key = k), or contribute(["attribute", "key"], value).`,
			"contribute takes the name of a list, or the keys of an attribute.")
	}
	path := make([]value.Entry, keys.Len())
	for i := range path {
		var err error
		if path[i], err = eval.Key(keys.Index(i)); err != nil {
			return err
		}
	}
	v, err := eval.ToDraft(given, pos)
	whole, replaces := v.Opaque().(*replacement)
	if replaces {
		v = whole.with
	}
	if err == nil {
		err = interp.Misplaced(v)
	}
	if err != nil || !co.effects.allow(pos, "contribute to %s", to) {
		return err
	}
	return co.attributes.Add(level, path, v, replaces)
}

// derive computes a property, or returns eval.Broken after a mistake.
func (co *collector) derive(d *load.Derived, pos diag.Pos) value.Value {
	defer co.star.Enter(interp.InDerived)()
	outer := co.deriving
	co.deriving = true
	result, err := co.star.CallLater(d.Closure)
	co.deriving = outer
	if err != nil {
		co.errs.Mistakes++ // even if it is only an echo
		co.errs.Report(err)
		return value.Opaque(eval.Broken)
	}
	return co.star.Argument(pos, "", result)
}

// counted returns the contributions of what can run, as written.
func (p *collectedList) counted() []contribution {
	items := slices.DeleteFunc(slices.Clone(p.items), func(item contribution) bool { return !item.scope.live() || !item.scope.canRun() })
	slices.SortStableFunc(items, func(a, b contribution) int { return slices.Compare(a.position(), b.position()) })
	return items
}

// gather returns a whole list, for what is declared at pos.
func (co *collector) gather(name string, pos diag.Pos) value.Value {
	p := co.list(name)
	if p.readAt.File != "" {
		return p.final
	}
	p.readAt = pos
	var values []value.Value
	byKey := map[string]contribution{}
	for _, item := range p.counted() {
		switch first, taken := byKey[item.key]; {
		case !taken:
			values = append(values, item.value)
			if item.keyed {
				byKey[item.key] = item
			}
		case !first.value.Equal(item.value):
			d := diag.New(item.pos, "contributions conflict", "The key %s of %q is %s here, and was %s.",
				item.key, name, item.value.Brief(), first.value.Brief()).
				WithHint("Make them agree, or use two keys.").WithNote(first.pos, "it was first contributed here")
			first.scope.trace(d)
			co.frame.inScope(item.scope, func() { co.errs.ReportAt(item.pos, "", d) })
		}
	}
	p.final = value.List(values...)
	return p.final
}

// checkUncollected finds the conflicts in lists that nothing collects, and warns of a
// name that looks like a typo of another.
func (co *collector) checkUncollected() {
	names := slices.Sorted(maps.Keys(co.lists))
	wanted := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return co.lists[name].collectedAt.File == "" })
	for _, name := range names {
		p := co.lists[name]
		if len(p.items) == 0 || p.collectedAt.File != "" {
			continue
		}
		co.gather(name, p.items[0].pos)
		if near := diag.Nearest(name, wanted); near != "" {
			co.errs.ReportAt(p.items[0].pos, "", diag.New(p.items[0].pos, "list is never collected", "Nothing collects %q.", name).
				WithHint(diag.Suggest(name, wanted)).WithNote(co.lists[near].collectedAt, "%q is collected here", near).AsWarning())
		}
	}
}

// A collection is what collected(...) returns, perhaps joined with other lists.
type collection struct {
	interp.StandIn
	star   *interp.Interpreter
	pieces []value.Value // lists, and the names of those to gather
}

func (co *collector) collected(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var name string
	if err := eval.Unpack("collected", args, kwargs, "list", &name); err != nil {
		return nil, err
	}
	pos := co.star.Caller()
	pos.File = cmp.Or(pos.File, co.store.Rendering)
	if p := co.list(name); p.collectedAt.File == "" {
		p.collectedAt = pos
	}
	if co.star.Place == interp.InTemplate || co.deriving {
		return eval.FromValue(co.gather(name, pos)), nil
	}
	return &collection{interp.NewStandIn("collected(...)",
		"Pass it as a property, or to a template, which can loop over it."), co.star, []value.Value{value.String(name)}}, nil
}

// Misuse implements eval.Unknown.
func (l *collection) Misuse(what string) error {
	return diag.New(diag.Pos{}, "collected list is not known yet",
		"It is complete only after the last recipe, so it cannot %s here.", what).WithHint(l.Use)
}

// Truth reports "if collected(...)", which would otherwise always hold.
func (l *collection) Truth() starlark.Bool {
	l.star.Errors.Report(l.Misuse("be tested"))
	return false
}

// Iterate implements starlark.Iterable, to explain that it cannot be done.
func (l *collection) Iterate() starlark.Iterator {
	l.star.Errors.Report(l.Misuse("be looped over"))
	return starlark.Tuple{}.Iterate()
}

// Binary implements starlark.HasBinary.
func (l *collection) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	v, err := eval.ToDraft(other, l.star.Caller())
	if _, collects := v.Opaque().(*collection); err != nil || op != syntax.PLUS || v.Kind() != value.ListKind && !collects {
		return nil, l.Misuse("be used with " + op.String())
	}
	if side == starlark.Left {
		return eval.FromValue(joinLists(value.Opaque(l), v)), nil
	}
	return eval.FromValue(joinLists(v, value.Opaque(l))), nil
}

// joinLists joins lists and collections. The result is a list if all are.
func joinLists(lists ...value.Value) value.Value {
	var joined collection
	var items []value.Value
	for _, list := range lists {
		if l, ok := list.Opaque().(*collection); ok {
			joined = collection{l.StandIn, l.star, slices.Concat(joined.pieces, l.pieces)}
		} else {
			joined.pieces, items = append(joined.pieces, list), append(items, list.List()...)
		}
	}
	if joined.star == nil {
		return value.List(items...).At(lists[len(lists)-1].Origin)
	}
	return value.Opaque(&joined).At(lists[len(lists)-1].Origin)
}

// waits reports whether v holds something that is collected or derived, and so is known only after the last recipe.
func waits(v value.Value) (found bool) {
	if v.Holds(value.OpaqueKind) {
		_, _ = v.Rewrite(func(leaf value.Value) (value.Value, error) {
			switch leaf.Opaque().(type) {
			case *collection, *load.Derived:
				found = true
			}
			return leaf, nil
		})
	}
	return found
}

// fill returns v with each collection made the list that it stands for, and each derived value computed.
func (co *collector) fill(v value.Value, pos diag.Pos) value.Value {
	filled, _ := v.Rewrite(func(leaf value.Value) (value.Value, error) {
		if d, ok := leaf.Opaque().(*load.Derived); ok {
			return co.fill(co.derive(d, pos), pos), nil
		}
		l, ok := leaf.Opaque().(*collection)
		if !ok {
			return leaf, nil
		}
		var items []value.Value
		for _, piece := range l.pieces {
			if piece.Kind() == value.StringKind {
				piece = co.gather(piece.Str(), pos)
			}
			items = append(items, co.fill(piece, pos).List()...)
		}
		return value.List(items...), nil
	})
	return filled
}
