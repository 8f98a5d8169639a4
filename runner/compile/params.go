package compile

import (
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/resources"
	"simmer/runner/classify"
	"simmer/runner/interp"
	"simmer/runner/load"
	"simmer/runner/plan"
)

// A binder gives recipes' parameters their values.
type binder struct {
	star    *interp.Interpreter
	errs    *interp.Reporter
	props   *load.Props
	given   *classify.Parameters
	hiera   *classify.Hiera
	frame   *frame
	recipes *recipeRunner

	explain bool // see Binding.Offers
	hasENC  bool

	hindsight  *hindsight
	inheriting bool // the values being checked are an heir's
}

func (bd *binder) builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: "params(props, inherits = None, bind = {})",
		Doc: "Declares the recipe's parameters, once, and returns their values as fields. Each is bound by the first of these that has it: " +
			"an explicit value from `include_recipe` or `run`, the ENC, Hiera (`ntp::server`, or `ntp::client::server` for recipe `ntp::client`), and its default.\n\n" +
			"`inherits` names a parent recipe, which runs first. `bind` fixes some of its parameters, as explicit values, and this recipe exposes the rest. " +
			"An inherited parameter is looked up under this recipe's name and then the parent's. Declaring it again gives it a new default.",
		Example: "p = params({\"server\": prop(\"string\", default = \"uk.pool.ntp.org\", doc = \"Where time comes from.\")})\nfile(\"/etc/ntp.conf\", content = \"server %s\\n\" % p.server)",
		Where:   interp.InRecipe, Call: bd.params,
	}}
}

// parameters are those of one recipe.
type parameters struct {
	pos      diag.Pos
	own      resources.Schema
	fixes    *value.Map // its bind
	parent   *recipe
	inherits bool // its parent is running

	// These are complete once done is set.
	done     bool
	schema   resources.Schema // own, and those of the parent that it exposes
	values   *value.Map       // of those, and of all that are fixed
	readable []string
	bindings map[string]*Binding
}

func (bd *binder) params(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var props, bind *starlark.Dict
	var inherits string
	if err := eval.Unpack("params", args, kwargs, "props??", &props, "inherits??", &inherits, "bind??", &bind); err != nil {
		return nil, err
	}
	r, pos, before := bd.frame.recipe, bd.star.Caller(), bd.errs.Mistakes
	switch {
	case r.params != nil:
		return nil, interp.InvalidCall("Declare them all in one call.",
			"Recipe %s has declared its parameters already.", r.name).WithNote(r.params.pos, "it did so here")
	case bind != nil && bind.Len() > 0 && inherits == "":
		return nil, interp.InvalidCall(`Add inherits = "RECIPE".`, "bind fixes the parameters of a parent, and there is none.")
	}
	p := &parameters{pos: pos, own: bd.props.Schema(pos, "props", props), fixes: &value.Map{}, values: &value.Map{}, bindings: map[string]*Binding{}}
	r.params, p.schema = p, p.own
	if bind != nil {
		p.fixes = bd.star.Argument(pos, "bind", bind).Map()
	}
	if inherits != "" && !bd.inherit(r, inherits) {
		bd.errs.RecipesCutShort = true
		return nil, eval.ErrReported
	}
	if bd.recipes.describing {
		p.done = true
		return nil, eval.ErrReported // the rest of the recipe tells nothing more
	}
	bd.bindAll(r)
	p.done = true
	if bd.errs.Mistakes > before {
		bd.errs.RecipesCutShort = true
		return eval.Broken, nil
	}
	return eval.RecordOf("the parameters of "+r.name, p.readable, p.values), nil
}

// inherit runs r's parent, and takes over the parameters that r does not fix.
func (bd *binder) inherit(r *recipe, name string) bool {
	p := r.params
	book, it, ok := bd.recipes.findRecipe(name, p.pos)
	if !ok {
		return false
	}
	earlier := bd.recipes.byName[it.String()]
	if earlier != nil && (earlier.params == nil && earlier.running || earlier.params != nil && !earlier.params.done) {
		bd.errs.ReportAt(p.pos, "inherits", unboundParent(r, earlier))
		return false
	}
	bd.inheriting = true
	bd.supply(it.String(), p.fixes)
	bd.inheriting = false
	p.inherits = true
	p.parent = bd.recipes.include(book, it, r)
	p.inherits = false
	if p.parent == nil || p.parent.failed {
		return false
	}
	above := p.parent.params
	if above == nil {
		return true
	}
	p.schema = above.schema.Without(p.fixes.Keys()...).With(p.own...)
	p.values, p.readable = above.values.Clone(), slices.Clone(above.readable)
	bd.inheriting = true
	defer func() { bd.inheriting = false }()
	for i := range above.schema {
		if prop := &above.schema[i]; earlier != nil && !p.fixed(prop.Name) && !bd.recipes.describing {
			bd.checkAgrees(p.parent, prop, bd.offers(r, prop.Name))
		}
	}
	return true
}

func (p *parameters) fixed(name string) bool {
	_, fixed := p.fixes.Lookup(name)
	return fixed
}

func unboundParent(r, parent *recipe) error {
	var circle []diag.Note
	for heir := r; heir != nil && heir.params != nil; heir = heir.heir {
		circle = slices.Insert(circle, 0, diag.Note{Pos: heir.params.pos, Text: heir.name})
		if heir == parent {
			return interp.InheritanceCycle(circle)
		}
	}
	return diag.New(diag.Pos{}, "parent has not declared its parameters", "%s has included this recipe before its own params(...).", parent.name).
		WithHint("Move params(...) to the top of " + parent.file + ".")
}

// bindAll gives each of r's parameters its value.
func (bd *binder) bindAll(r *recipe) {
	p := r.params
	d := bd.errs.Draft("recipe "+r.name, "parameter", p.pos, nil)
	d.Name = r.name
	var inherited *parameters
	if p.parent != nil {
		inherited = p.parent.params
	}
	for i := range p.schema {
		prop := &p.schema[i]
		if inherited != nil && inherited.schema.Find(prop.Name) != nil && !p.fixed(prop.Name) {
			b := *inherited.bindings[prop.Name]
			p.bindings[prop.Name] = &b
			d.Props.Set(prop.Name, b.Value)
			if own := p.own.Find(prop.Name); own != nil && !b.Value.IsNull() { // the parent has coerced it
				again := *own
				again.Coerce = nil
				bd.accept(d, &again, b.Value)
			}
			continue
		}
		p.bindings[prop.Name] = bd.bind(r, d, prop)
	}
	bd.props.Complete(d, p.schema)
	for _, prop := range p.schema {
		b := p.bindings[prop.Name]
		b.Value, b.Sensitive = d.Props.Get(prop.Name), b.Sensitive || prop.Sensitive
		p.values.Set(prop.Name, b.Value)
		if !slices.Contains(p.readable, prop.Name) {
			p.readable = append(p.readable, prop.Name)
		}
	}
	bd.checkGiven(r)
}

// checkGiven reports the values that r was given and has no parameter for.
func (bd *binder) checkGiven(r *recipe) {
	given := bd.given.Of(r.name)
	for _, values := range []*value.Map{given.Explicit, given.ENC} {
		for name, v := range values.All() {
			bd.checkKnown(r, name, v.Origin)
		}
	}
}

func (bd *binder) checkKnown(r *recipe, name string, pos diag.Pos) *resources.Prop {
	var schema resources.Schema
	if r.params != nil {
		schema = r.params.schema
	}
	if prop := schema.Find(name); prop != nil {
		return prop
	}
	d := diag.New(pos, "unknown parameter", "Recipe %s has no parameter %q.", r.name, name)
	for above := r; above != nil && above.params != nil; above = above.params.parent {
		if above.params.fixed(name) {
			d.WithHint("It is fixed by bind.").WithNote(above.params.pos, "%s fixes it here", above.name)
		}
	}
	bd.errs.ReportAt(pos, name, d.WithHint(diag.Choices(name, schema.Names())).WithHint("It declares none: see params(...)."))
	return nil
}

// shownParams returns r's parameters for the plan, which has no use for sensitive ones.
func (r *recipe) shownParams() value.Value {
	if r.params == nil {
		return interp.EmptyMap()
	}
	shown := value.NewMap(len(r.params.schema))
	for _, name := range r.params.schema.Names() {
		if b := r.params.bindings[name]; b.Sensitive && !b.Value.IsNull() {
			shown.Set(name, value.String(plan.Hidden))
		} else if !b.Value.IsNull() {
			shown.Set(name, b.Value)
		}
	}
	return shown.Value()
}
