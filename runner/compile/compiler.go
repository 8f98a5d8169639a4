package compile

import (
	"slices"
	"sync"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/runner/classify"
	"simmer/runner/content"
	"simmer/runner/interp"
	"simmer/runner/load"
	"simmer/runner/nodedata"
	"simmer/runner/plan"
	"simmer/runner/repo"
)

// A compiler holds the parts of one compile, and takes them through the stages.
// No part knows it: each holds just the others that it uses.
type compiler struct {
	in        Input
	star      *interp.Interpreter
	errs      *interp.Reporter
	hindsight *hindsight

	// What code can read.
	facts    *nodedata.Facts
	inputs   *nodedata.Inputs
	secrets  *nodedata.Secrets
	searches *nodedata.Searches
	store    *content.Store

	// The stages before recipes run.
	classifier *classify.Classifier
	loader     *load.Loader

	// What recipes declare.
	frame     frame
	tree      resourceTree
	recipes   recipeRunner
	binder    binder
	declarer  declarer
	expander  expander
	defaults  defaults
	collector collector
	resolver  resolver
	notifier  notifier
	relations relations
	owners    owners
	coverage  coverage
	amender   amender
	effects   effects
	throttles throttles
	checks    checks
	exporter  exporter
	finisher  finisher
	porter    porter
	outsider  outsider
	postponer postponer

	// The results so far.
	node     *classify.Node
	derived  []diag.Pos
	printed  []Printed
	printing sync.Mutex // code that has overrun a limit may still be running
	plan     *plan.Plan
}

func newCompiler(in Input, learned *hindsight) *compiler {
	star := interp.New(repo.New(in.Repo))
	c := &compiler{in: in, hindsight: learned, star: star, errs: star.Errors, frame: frame{scope: &scope{}}}
	c.plan = &plan.Plan{
		Format: plan.Format, Node: in.Node, Partial: in.RunList != nil, Variant: in.variant(),
		RunList: []string{}, Roles: []string{}, Tags: []string{}, Cookbooks: []plan.Cookbook{}, Recipes: []plan.Recipe{},
	}
	var answers *nodedata.SearchCache
	if in.Parsed != nil {
		star.Files.Shared, answers = &in.Parsed.files, &in.Parsed.searches
	}
	c.facts = nodedata.NewFacts(c.errs, in.Facts)
	c.inputs = nodedata.NewInputs(star, in.Inputs, in.CacheDir)
	c.secrets = nodedata.NewSecrets(star, in.SecretBags, in.OtherSecrets)
	c.searches = nodedata.NewSearches(star, in.Peers, answers)
	c.store = content.New(star, c.facts.At)
	c.classifier = classify.New(star, classify.Input{
		Node: in.Node, Environment: in.Environment, NodeFile: in.NodeFile, RunList: in.RunList, ENC: in.ENC,
	}, c.facts.At)
	c.classifier.Hiera.AddSecret = c.secrets.Add
	c.loader = load.New(star, load.Input{
		Facts: c.facts, Content: c.store, Providers: in.Providers, Names: c.classifier.Names, Declarer: &c.declarer,
	})
	c.connect(in)

	star.Errors.Annotate = func(d *diag.Diagnostic) {
		c.frame.scope.trace(d)
		c.postponer.trace(d)
	}
	star.Machine.Thread.Print = c.print
	star.Globals.Facts = c.facts.At
	star.Globals.Builtins = slices.Concat(
		c.facts.Builtins(), nodedata.NewMachine(star, c.facts).Builtins(), c.amender.builtins(), c.porter.builtins(), c.outsider.builtins(),
		c.inputs.Builtins(), c.secrets.Builtins(), c.searches.Builtins(),
		c.classifier.Builtins(), c.recipes.builtins(), c.binder.builtins(), c.defaults.builtins(),
		c.notifier.builtins(), c.relations.builtins(), c.owners.builtins(), c.collector.builtins(),
		c.throttles.builtins(), c.checks.builtins(), c.exporter.builtins(), c.loader.Builtins(), c.store.Builtins(),
		c.postponer.builtins(), valueBuiltins(star),
	)
	return c
}

// connect gives each part that serves recipes the others that it uses.
func (c *compiler) connect(in Input) {
	star, errs := c.star, c.errs
	types, providers, props := c.loader.Types, c.loader.Providers, c.loader.Props
	c.tree = resourceTree{
		star: star, frame: &c.frame,
		explain: in.Explain, root: c.frame.scope, partsByID: map[string]*resource{}, keys: map[string]int{},
	}
	c.recipes = recipeRunner{
		star: star, errs: errs, types: types, frame: &c.frame, tree: &c.tree, binder: &c.binder, declarer: &c.declarer,
		effects: &c.effects, byName: map[string]*recipe{},
	}
	c.binder = binder{
		star: star, errs: errs, props: props, given: c.classifier.Parameters, hiera: c.classifier.Hiera,
		frame: &c.frame, recipes: &c.recipes, explain: in.Explain, hasENC: in.ENC != nil, hindsight: c.hindsight,
	}
	c.declarer = declarer{
		star: star, errs: errs, types: types, providers: providers, props: props, frame: &c.frame, tree: &c.tree,
		expander: &c.expander, defaults: &c.defaults, collector: &c.collector, notifier: &c.notifier,
		throttles: &c.throttles, coverage: &c.coverage, amender: &c.amender, recipes: &c.recipes, porter: &c.porter,
	}
	c.porter = porter{star: star, errs: errs, skips: in.SkipUnported}
	c.outsider = outsider{
		star: star, frame: &c.frame, tree: &c.tree, effects: &c.effects, recipes: &c.recipes,
		after: map[*resource]*resource{},
	}
	c.postponer = postponer{star: star, errs: errs, frame: &c.frame, tree: &c.tree}
	c.effects = effects{errs: errs, frame: &c.frame, hindsight: c.hindsight}
	c.amender = amender{
		star: star, errs: errs, frame: &c.frame, tree: &c.tree, declarer: &c.declarer, resolver: &c.resolver, effects: &c.effects,
	}
	c.loader.Contributions().Reader = func() any { return c.frame.recipe }
	c.coverage = coverage{errs: errs, frame: &c.frame, resolver: &c.resolver, relations: &c.relations}
	c.expander = expander{star: star, errs: errs, types: types, providers: providers, frame: &c.frame, tree: &c.tree}
	c.defaults = defaults{
		star: star, errs: errs, types: types, providers: providers, props: props, frame: &c.frame,
		declarer: &c.declarer,
	}
	c.collector = collector{
		star: star, errs: errs, store: c.store, frame: &c.frame, tree: &c.tree, lists: map[string]*collectedList{},
		effects: &c.effects, attributes: c.loader.Contributions(),
	}
	c.resolver = resolver{star: star, errs: errs, types: types, frame: &c.frame, tree: &c.tree, recipes: &c.recipes}
	c.notifier = notifier{
		star: star, errs: errs, frame: &c.frame, declarer: &c.declarer, expander: &c.expander, resolver: &c.resolver,
		throttles: &c.throttles,
	}
	c.relations = relations{
		star: star, errs: errs, frame: &c.frame, tree: &c.tree, recipes: &c.recipes, resolver: &c.resolver,
	}
	c.owners = owners{
		errs: errs, frame: &c.frame, tree: &c.tree, expander: &c.expander, resolver: &c.resolver,
		relations: &c.relations,
	}
	c.throttles = throttles{star: star, errs: errs, frame: &c.frame, resolver: &c.resolver, checks: &c.checks}
	c.checks = checks{star: star, errs: errs, props: props, frame: &c.frame}
	c.exporter = exporter{star: star, errs: errs, frame: &c.frame, collector: &c.collector}
	c.finisher = finisher{
		star: star, errs: errs, types: types, providers: providers, store: c.store, frame: &c.frame, tree: &c.tree,
	}
}

func (c *compiler) print(_ *starlark.Thread, text string) {
	c.printing.Lock()
	defer c.printing.Unlock()
	c.printed = append(c.printed, Printed{c.star.Caller(), c.star.Masks.Masker().Hide(text)})
}

// showPrinted passes on what cookbooks have printed, once it is known that no other pass follows.
func (c *compiler) showPrinted() {
	c.printing.Lock()
	defer c.printing.Unlock()
	for i := 0; c.in.Print != nil && i < len(c.printed); i++ {
		c.in.Print(c.printed[i].Pos, c.printed[i].Text)
	}
}
