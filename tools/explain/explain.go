// Package explain answers why a plan is as it is: why a thing is in it, why at that
// place, and where a value came from.
package explain

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/runner/compile"
	"simmer/runner/cookbook"
	"simmer/runner/plan"
	"simmer/runner/repo"
)

// The kinds of Answer. Most are also the prefix that asks for that kind alone.
const (
	kindResource  = "resource"
	kindRecipe    = "recipe"
	kindCookbook  = "cookbook"
	kindRole      = "role"
	kindAttribute = "attribute"
	kindParameter = "parameter"
	kindConstant  = "const"
	kindTag       = "tag"
	kindList      = "collected"
	kindPath      = "path"
	kindOrder     = "order"
	kindMachine   = "machine"
)

// An Explainer answers questions about one compile.
type Explainer struct {
	plan    *plan.Plan
	account *compile.Account
	repo    *repo.Repo
	masker  plan.Masker

	resources []*resource // in run order, each before its parts
	byKey     map[string]*resource
	recipes   map[string]*compile.RecipeAccount
	own       map[string][]*resource // what each recipe declares in the main order, in run order
}

// New returns an Explainer of result, which must have an Account, and was compiled from fsys.
func New(result *compile.Result, fsys fs.FS) *Explainer {
	e := &Explainer{
		plan: result.Plan, account: result.Account, repo: repo.New(fsys), masker: plan.NewMasker(result.Plan.Masks),
		byKey: map[string]*resource{}, recipes: map[string]*compile.RecipeAccount{}, own: map[string][]*resource{},
	}
	e.index(e.plan.Steps, e.plan.Redacted().Steps, nil)
	for _, r := range e.account.Recipes {
		e.recipes[r.Name] = r
	}
	return e
}

// A finder answers for all things of one kind that go by a name.
type finder struct {
	kind string
	find func(name string) []*Answer
}

func (e *Explainer) finders() []finder {
	return []finder{
		{kindRecipe, e.findRecipe}, {kindCookbook, e.findCookbook}, {kindRole, e.findRole}, {kindPath, e.findPath}, {kindResource, e.findResources},
		{kindParameter, e.findParameters}, {kindAttribute, e.findAttribute}, {kindConstant, e.findConstant}, {kindTag, e.findTag}, {kindList, e.findList},
		{kindMachine, e.findMachineReads},
	}
}

// split returns the kind that a question's prefix picks, or "", and the name.
func (e *Explainer) split(question string) (kind, name string) {
	if name, ok := strings.CutPrefix(question, kindConstant+"."); ok {
		return kindConstant, name
	}
	// A cookbook's own type may have the name of a kind.
	if prefix, rest, _ := strings.Cut(question, "["); strings.HasSuffix(rest, "]") && len(e.named(question)) == 0 &&
		slices.ContainsFunc(e.finders(), func(f finder) bool { return f.kind == prefix }) {
		return prefix, strings.TrimSuffix(rest, "]")
	}
	return "", question
}

// Thing explains all that goes by a name. Its error is a diagnostic.
func (e *Explainer) Thing(question string) ([]*Answer, error) {
	kind, name := e.split(question)
	var answers []*Answer
	for _, f := range e.finders() {
		if kind == "" || kind == f.kind {
			answers = append(answers, f.find(name)...)
		}
	}
	if len(answers) == 0 {
		answers = e.unused(kind, name)
	}
	if len(answers) == 0 {
		return nil, e.unknown(question, kind)
	}
	// A path brings the resources that manage it, which may also have it as their name.
	seen := map[[2]string]bool{}
	return e.redact(slices.DeleteFunc(answers, func(a *Answer) bool {
		id := [2]string{a.Kind, a.Name}
		repeat := seen[id]
		seen[id] = true
		return repeat
	})), nil
}

func (e *Explainer) redact(answers []*Answer) []*Answer {
	for _, a := range answers {
		a.redact(e.masker)
	}
	return answers
}

func (e *Explainer) unknown(question, kind string) error {
	var names []string
	add := func(k, prefixed string, bare ...string) {
		if kind == "" {
			names = append(names, bare...)
		}
		if kind == "" || kind == k {
			names = append(names, prefixed)
		}
	}
	bracketed := func(k string, all ...string) {
		for _, name := range all {
			add(k, k+"["+name+"]", name)
		}
	}
	for _, r := range e.resources {
		add(kindResource, r.Step.ID, r.Step.Name, r.Step.Key)
		paths, trees := r.claims()
		bracketed(kindPath, append(paths, trees...)...)
	}
	for _, book := range cookbook.Names(e.repo) {
		bracketed(kindCookbook, book)
		for _, stem := range e.repo.Stems(cookbook.RecipeDir(book), cookbook.RecipeSuffixes()...) {
			bracketed(kindRecipe, cookbook.ShortRecipe(book+"::"+stem))
		}
	}
	for _, r := range e.account.Recipes {
		for _, b := range r.Params {
			bracketed(kindParameter, cookbook.ShortRecipe(r.Name)+"::"+b.Name)
		}
	}
	for _, name := range e.plan.Constants.Map().Keys() {
		add(kindConstant, kindConstant+"."+name, name)
	}
	walk(e.plan.Attributes, nil, func(path []string, _ bool) {
		bracketed(kindAttribute, dotted(path))
		if kind == "" {
			names = append(names, "node"+subscripts(path))
		}
	})
	bracketed(kindRole, e.plan.Roles...)
	bracketed(kindTag, e.plan.Tags...)
	bracketed(kindList, slices.Collect(maps.Keys(e.account.Lists))...)

	d := diag.New(diag.Pos{}, "nothing to explain", "Nothing on node %s is named %q.", e.plan.Node, e.masker.Hide(question))
	hint := diag.Suggest(question, names)
	_, rest, _ := strings.Cut(question, "[")
	if hint == "" && kind == "" { // the right name with the wrong type
		if same := e.named(strings.TrimSuffix(rest, "]")); len(same) > 0 {
			hint = "Did you mean " + same[0].Step.ID + "?"
		}
	}
	slices.Sort(names)
	if hint == "" && kind != "" {
		hint = diag.Choices(question, slices.Compact(names))
	}
	if hint == "" && strings.Contains(question, "::") {
		hint = `For a Hiera key that is not a parameter, run "simmer lookup --explain".`
	}
	return d.WithHint(e.masker.Hide(hint)).WithHint(`"simmer compile" lists its resources, and "simmer explain --help" what else can be named.`)
}
