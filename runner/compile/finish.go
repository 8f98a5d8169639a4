package compile

import (
	"cmp"
	"errors"
	"slices"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/resources"
	"simmer/runner/content"
	"simmer/runner/interp"
	"simmer/runner/load"
)

// A finisher completes and checks the resources, once all are declared and in order.
type finisher struct {
	star      *interp.Interpreter
	errs      *interp.Reporter
	types     *load.Types
	providers *load.Providers
	store     *content.Store
	frame     *frame
	tree      *resourceTree
}

// fillSources gives each resource the content that its source names.
func (fn *finisher) fillSources() {
	defer fn.star.Enter(interp.InTemplate)()
	for _, r := range fn.tree.all {
		keeps := func(action string) bool { return !slices.Contains(r.typ.Removes, action) }
		if r.typ.Source == nil && fn.providers.Declaration(r.provider) == nil || fn.star.Machine.Stopped() || !r.inspects() || r.NeverActs() {
			continue
		}
		if needs := r.needs(); len(needs) == 0 || slices.ContainsFunc(needs, keeps) {
			fn.frame.recipe = r.recipe
			fn.frame.inScope(r.scope, func() { fn.fillSource(r) })
			fn.frame.recipe = nil
		}
	}
}

func (fn *finisher) fillSource(r *resource) {
	rule, props := r.typ.Source, r.Props.Map()
	succeeded := func(argument string, err error) bool {
		for _, d := range diag.From(err) {
			if d.Pos.File != "" && d.Pos != r.pos && len(d.Notes) < 8 {
				d.WithNote(r.pos, "for %s", r.ID)
			}
		}
		fn.errs.ReportAt(r.pos, argument, err)
		r.faulty = r.faulty || err != nil
		return err == nil
	}
	if rule != nil && !props.Get(rule.From).IsNull() {
		if content, err := fn.store.Of(r.ID, props, rule, fn.sourcePlace(r)); succeeded(rule.From, err) {
			props.Set(rule.Into, content.At(r.pos))
		}
	}
	if fn.providers.Declaration(r.provider) == nil {
		if rule != nil && props.Get(rule.Variables).HasDeferred() { // the content names the parts that are used
			props.Set(rule.Variables, props.Get(rule.Variables).WithoutStructuredSecrets())
		}
		return
	}
	// A provider that runs at the resource's turn has no repo to render from.
	rendered := &value.Map{}
	for key, v := range props.All() {
		for _, name := range v.Strings() {
			if !fn.store.IsBound(name) {
				continue
			}
			if text, err := fn.renderFor(r, name); succeeded(key, err) {
				rendered.Set(name, text)
				r.Rendered = rendered.Value()
			}
		}
	}
}

// sourcePlace returns the code whose cookbook r's source is found from. A part that names
// a cookbook may rely on the dependencies of the code that declared a resource around it, or of its recipe.
func (fn *finisher) sourcePlace(r *resource) diag.Pos {
	own, book := cmp.Or(r.sourceAt, r.pos), r.Props.Map().Get("cookbook").Str()
	if book == "" {
		return own
	}
	places := []diag.Pos{own}
	for s := r.scope; s.owner != nil; s = s.owner.scope {
		places = append(places, s.owner.pos)
	}
	for _, pos := range append(places, diag.Pos{File: r.recipe.file}) {
		if _, err := fn.star.Use(book, pos); err == nil {
			return pos
		}
	}
	return own
}

func (fn *finisher) renderFor(r *resource, name string) (value.Value, error) {
	variables := &value.Map{}
	variables.Set("name", value.String(r.Name))
	for _, prop := range fn.types.PropNames(r.typ) {
		variables.Set(prop, r.Props.Map().Get(prop))
	}
	for key, v := range r.Props.Map().Get("variables").Map().All() {
		variables.Set(key, v)
	}
	return fn.store.Render(name, variables, r.pos)
}

// describeCustom gives each resource of a cookbook's type what plan.Step.Claims and
// plan.Step.Shows need, since the plan does not carry the type itself.
func (fn *finisher) describeCustom() {
	for _, r := range fn.tree.all {
		if fn.providers.Declaration(r.provider) != nil && r.inspects() && fn.providers.AsksWhatIsSet(r.provider) {
			r.Defaulted = r.defaulted()
		}
		if r.typ.Pos.File == "" || !r.scope.live() {
			continue
		}
		r.Extends = base(r.typ)
		if resources.Find(r.typ.Name) != nil && r.Extends == "" {
			r.Manages = interp.EmptyMap() // so that it is not taken for its built-in namesake
		}
		i := slices.IndexFunc(r.typ.Props, func(p resources.Prop) bool { return p.FromName })
		if i >= 0 && r.Props.Map().Get(r.typ.Props[i].Name).Str() != r.Name {
			r.Subject = r.typ.Props[i].Name
		}
		if r.Sensitive || r.Hides != nil {
			r.Shown = shownProps(r)
		}
		fn.frame.inScope(r.scope, func() { fn.callManages(r) })
	}
}

// base returns the name of t's nearest built-in ancestor, or else of its oldest one.
func base(t *resources.Type) (name string) {
	for t.Pos.File != "" && t.Parent != nil {
		t = t.Parent
		name = t.Name
	}
	return name
}

func shownProps(r *resource) (names []string) {
	for _, p := range r.typ.Props {
		if p.Shown() && !r.Props.Map().Get(p.Name).IsNull() {
			names = append(names, p.Name)
		}
	}
	return names
}

// callManages asks the nearest of r's type and its ancestors that has a manages function.
func (fn *finisher) callManages(r *resource) {
	manages, owner := fn.types.Manages(r.typ)
	if manages == nil || r.NeverActs() && waits(r.given.Value()) {
		return
	}
	result, err := fn.star.Callback(manages, r.view(r.Actions[0], fn.types))
	var listing value.Value
	if err == nil {
		listing, err = eval.ToValue(result, r.pos)
	}
	if err == nil {
		err = resources.CheckListing(listing)
	}
	if m, ok := errors.AsType[*resources.Mismatch](err); ok {
		err = diag.New(eval.Position(manages), "invalid manages", "The manages function of %s %s.", owner, m.Problem).
			WithHint(m.Hint).WithNote(r.pos, "it was asked about %s", r.ID)
	}
	if err != nil {
		fn.errs.Report(err)
		return
	}
	r.Manages, r.Absent = listing, r.removing()
}
