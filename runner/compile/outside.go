package compile

import (
	"cmp"

	"go.starlark.net/starlark"

	"simmer/internal/eval"
	"simmer/runner/interp"
)

// An outsider serves the code of an expansion that reaches beyond its own parts.
type outsider struct {
	star    *interp.Interpreter
	frame   *frame
	tree    *resourceTree
	effects *effects
	recipes *recipeRunner

	state *starlark.Dict
	// after gives, for a resource that in_main_order has declared, the one that it follows. nil stands for the end.
	after map[*resource]*resource
}

func (ou *outsider) builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: "current_recipe()",
		Doc: "The recipe that is running, as `cookbook::recipe`. In an `expand` function or a template it is the one that declared the outermost resource. " +
			"A part may take its `source` from any cookbook that the code around it depends on.",
		Example: `log("This is " + current_recipe())`,
		Where:   interp.InRecipe | interp.InExpansion | interp.InTemplate | interp.InCallback, Call: ou.currentRecipe,
	}, {
		Usage:   "begun_recipes()",
		Doc:     "The recipes that have begun so far, included ones too, in that order. `node.recipes` has only the run list.",
		Example: `file("/etc/tls-wanted", only_if = derived(lambda: "web::tls" in begun_recipes()))`,
		Where:   interp.Anywhere, Call: ou.begunRecipes,
	}, {
		Usage: "in_main_order(function, last = False)",
		Doc: "Calls a function whose resources are no parts: they stand after the outermost resource that is being expanded, or with `last` " +
			"at the end of the plan. It stands for Chef's `with_run_context :root` and `delayed_action`. In an action that may not run, " +
			"such as one that is only notified, they stay parts. It returns what the function does.",
		Example: `in_main_order(lambda: log("All is done."), last = True)`,
		Where:   interp.InRecipe | interp.InExpansion, Call: ou.inMainOrder,
	}, {
		Usage: "run_state()",
		Doc: "A dict that all the code of one compile shares, as Chef's `node.run_state`. " +
			"Do not keep it in a global, which would freeze it when the file ends. Prefer `contribute`, which knows each value's origin.",
		Example: `run_state()["started"] = True`,
		Where:   interp.Anywhere, Call: ou.runState,
	}}
}

func (ou *outsider) currentRecipe(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	return starlark.String(ou.frame.recipe.label()), eval.Unpack("current_recipe", args, kwargs)
}

func (ou *outsider) begunRecipes(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var names []starlark.Value
	for _, r := range ou.recipes.ordered {
		names = append(names, starlark.String(r.name))
	}
	return starlark.NewList(names), eval.Unpack("begun_recipes", args, kwargs)
}

func (ou *outsider) runState(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if ou.state == nil {
		ou.state = starlark.NewDict(0)
	}
	ou.star.NoteDataRead("run_state")
	state := ou.state

	if ou.star.Place == interp.InExpansion && !ou.effects.allow(ou.star.Caller(), "use run_state") {
		state = starlark.NewDict(0)
	}
	return state, eval.Unpack("run_state", args, kwargs)
}

func (ou *outsider) inMainOrder(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var fn starlark.Callable
	var last bool
	if err := eval.Unpack("in_main_order", args, kwargs, "function", &fn, "last?", &last); err != nil {
		return nil, err
	}
	if !ou.frame.scope.alwaysRuns() || !ou.effects.allow(ou.star.Caller(), "declare resources in the main order") {
		return ou.star.Machine.CallWith(fn)
	}
	owner, declared := ou.frame.scope.owner, len(ou.tree.root.resources)
	var result starlark.Value
	var err error
	from := ou.frame.from
	ou.frame.from = cmp.Or(owner, from)
	ou.frame.inScope(ou.tree.root, func() { result, err = ou.star.Machine.CallWith(fn) })
	ou.frame.from = from
	for _, r := range ou.tree.root.resources[declared:] {
		switch _, placed := ou.after[r]; {
		case placed:
		case last:
			ou.after[r] = nil
		case owner != nil:
			ou.after[r] = owner.top()
		}
	}
	return result, err
}

// arrange moves what in_main_order has declared to its place.
func (ou *outsider) arrange() {
	if len(ou.after) == 0 {
		return
	}
	inMainOrder := make(map[*resource]bool, len(ou.tree.root.resources))
	for _, r := range ou.tree.root.resources {
		inMainOrder[r] = true
	}
	followers := map[*resource][]*resource{}
	var written, ordered []*resource
	for _, r := range ou.tree.root.resources {
		leader, moves := ou.after[r]
		if moves && (leader == nil || inMainOrder[leader]) {
			followers[leader] = append(followers[leader], r)
		} else {
			written = append(written, r)
		}
	}
	var add func(all []*resource)
	add = func(all []*resource) {
		for _, r := range all {
			r.index, ordered = len(ordered), append(ordered, r)
			add(followers[r])
		}
	}
	add(append(written, followers[nil]...))
	ou.tree.root.resources = ordered
}
