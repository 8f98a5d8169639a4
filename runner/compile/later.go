package compile

import (
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/runner/cookbook"
	"simmer/runner/interp"
)

// A postponer serves the libraries that gather what recipes ask of them, and declare resources only once they know it all.
type postponer struct {
	star  *interp.Interpreter
	errs  *interp.Reporter
	frame *frame
	tree  *resourceTree

	queue []func()
	ended bool
	// reached is the latest of the places that have been used, and placed gives that for each resource declared since.
	reached *place
	placed  map[*resource]*place
}

func (pp *postponer) builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: "after_recipes(function)",
		Doc: "Calls a function once the last recipe of the run list has ended, and before anything `derived` or `collected` is known. " +
			"It may do all that a recipe may. With `here`, it lets a library gather what recipes ask of it, and declare resources when it knows them all.",
		Example: `after_recipes(lambda: log("%d recipes have run." % len(begun_recipes())))`,
		Where:   interp.InRecipe, Call: pp.afterRecipes,
	}, {
		Usage: "here()",
		Doc: "The place from which this cookbook's code was called: the nearest line of another cookbook, its recipe, and its point in the order. " +
			"`place.source` is the file and line.\n\n" +
			"Within `after_recipes`, `place.call(function, argument, ...)` calls a function as if it were there. " +
			"The resources that this cookbook then declares have that line and recipe. They stand at that point, " +
			"but never ahead of those from an earlier `call`. A mistake ends only that call, and its report names the place.",
		Example: "place = here()\nafter_recipes(lambda: place.call(log, \"This stands before the file.\"))\nfile(\"/etc/motd\")",
		Where:   interp.InRecipe, Call: pp.here,
	}}
}

// A place is what here returns.
type place struct {
	interp.StandIn
	postponer *postponer

	pos     diag.Pos
	library string // the cookbook that asked for it
	recipe  *recipe
	labels  []string
	outer   *place // the one in whose call it was made
	// index counts the resources that stand before it, and sequence is the tree's at the time.
	index, sequence int
}

func (pp *postponer) here(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	return pp.newPlace(), eval.Unpack("here", args, kwargs)
}

func (pp *postponer) newPlace() *place {
	p := &place{
		StandIn: interp.NewStandIn("here()", "Use its source, or its call."), postponer: pp,
		pos: pp.star.Caller(), recipe: pp.frame.recipe, labels: pp.frame.labels, outer: pp.frame.place,
		index: len(pp.tree.root.resources), sequence: pp.tree.sequence,
	}
	p.library, _ = cookbook.Split(p.pos.File)
	if pp.ended {
		p.index, p.sequence = pp.reached.index, pp.reached.sequence
	}
	p.pos = p.outer.stands(pp.star.CallerOutside())

	return p
}

func (pp *postponer) afterRecipes(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var fn starlark.Callable
	if err := eval.Unpack("after_recipes", args, kwargs, "function", &fn); err != nil {
		return nil, err
	}
	at := frame{recipe: pp.frame.recipe, scope: pp.tree.root}
	pp.queue = append(pp.queue, func() { pp.callIn(at, fn, nil) })
	return starlark.None, nil
}

// callIn calls fn in another frame. It reports a mistake, and then returns eval.Broken.
func (pp *postponer) callIn(at frame, fn starlark.Value, args starlark.Tuple) starlark.Value {
	outer, declared := *pp.frame, len(pp.tree.root.resources)
	*pp.frame = at
	defer func() { *pp.frame = outer }()
	result, err := pp.star.Machine.Call(fn, args...)
	for _, r := range pp.tree.root.resources[declared:] {
		if at.place != nil && pp.placed[r] == nil {
			pp.placed[r] = pp.reached
		}
	}
	if err != nil {
		pp.errs.Report(err)
		pp.errs.RecipesCutShort = true
		return eval.Broken
	}
	return result
}

// finish calls the functions that have waited for the last recipe, and moves their resources to their places.
func (pp *postponer) finish() {
	if pp.queue == nil {
		return
	}
	defer pp.star.Enter(interp.InRecipe)()
	pp.ended, pp.reached, pp.placed = true, &place{}, map[*resource]*place{}
	for i := 0; i < len(pp.queue) && !pp.star.Machine.Stopped(); i++ {
		pp.queue[i]()
	}
	rank := func(r *resource) int {
		if p := pp.placed[r]; p != nil {
			return 2 * p.index
		}
		return 2*r.index + 1
	}
	all := pp.tree.root.resources
	slices.SortStableFunc(all, func(a, b *resource) int { return rank(a) - rank(b) })
	for _, r := range all {
		r.recipe.own = nil
	}
	for i, r := range all {
		r.index, r.recipe.own = i, append(r.recipe.own, r)
		if p := pp.placed[r]; p != nil {
			r.sequence = p.sequence
		}
	}
	pp.tree.root.last = nil
}

// AttrNames implements starlark.HasAttrs.
func (p *place) AttrNames() []string { return []string{"call", "source"} }

// Attr implements starlark.HasAttrs.
func (p *place) Attr(name string) (starlark.Value, error) {
	switch name {
	case "source":
		return starlark.String(source(p.pos)), nil
	case "call":
		return eval.Builtin("place.call", p.call), nil
	}
	return nil, nil
}

func (p *place) call(_ *starlark.Thread, name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	pp := p.postponer
	var fn starlark.Callable
	if err := eval.Unpack(name, args[:min(len(args), 1)], kwargs, "function", &fn); err != nil {
		return nil, err
	}
	if !pp.ended || pp.star.Place != interp.InRecipe {
		return nil, diag.New(diag.Pos{}, "not allowed here", "%s serves only after the last recipe.", name).
			WithHint("Call it from a function that after_recipes was given.")
	}
	if p.index > pp.reached.index || p.index == pp.reached.index && p.sequence > pp.reached.sequence {
		pp.reached = p
	}
	return pp.callIn(frame{recipe: p.recipe, scope: pp.tree.root, labels: p.labels, place: p}, fn, args[1:]), nil
}

// stands returns the line that a declaration at pos counts as having. p may be nil.
func (p *place) stands(pos diag.Pos) diag.Pos {
	if p == nil {
		return pos
	}
	if book, _ := cookbook.Split(pos.File); book != p.library {
		return pos
	}
	return p.pos
}

// trace notes in d the places that have led to it. If it arose in a cookbook that acts for its callers, it moves to the nearest of those.
func (pp *postponer) trace(d *diag.Diagnostic) {
	const most = 4
	p := pp.frame.place
	actsForCallers := func(pos diag.Pos) bool {
		return pp.star.Cookbooks != nil && pp.star.Cookbooks.Of(pos.File) != nil && pp.star.Cookbooks.Of(pos.File).UsesAny
	}
	callers := slices.DeleteFunc(slices.Clone(d.Notes), func(n diag.Note) bool { return actsForCallers(n.Pos) })
	found := diag.Note{Pos: d.Pos, Text: "it was found here"}
	switch {
	case !actsForCallers(d.Pos):
		d.Notes = callers
	case len(callers) > 0:
		d.Pos, d.Notes = callers[0].Pos, slices.Concat(callers[1:], []diag.Note{found})
	case p != nil:
		d.Pos, d.Notes = p.pos, []diag.Note{found}
	}
	for noted := 0; p != nil && noted < most; p = p.outer {
		if p.pos.File != d.Pos.File || p.pos.Line != d.Pos.Line {
			d.WithNote(p.pos, "it was asked for here")
			noted++
		}
	}
}
