// Package compile turns a repo into one node's plan. It is a function of an
// fs.FS and its Input: it changes nothing, keeps no global state, records all it
// reads, and reports every mistake that it can find in one pass.
package compile

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/resources"
	"simmer/runner/cookbook"
	"simmer/runner/hiera"
	"simmer/runner/node"
	"simmer/runner/peers"
	"simmer/runner/plan"
	"simmer/runner/repo"
)

// Input is all that a plan depends on.
type Input struct {
	Repo      fs.FS
	Facts     Facts
	Providers []*providers.Provider // fresh values of the built-in ones

	Node        string
	Environment string      // overrides the node's own
	NodeFile    value.Value // from -j, in place of the node's file in the repo
	RunList     *string     // from --run-list, in place of the node's own
	ENC         *ENC        // nil if there is no classifier
	CacheDir    string
	SecretBags  []string // the data bags whose strings must be encrypted
	// OtherSecrets says that a secret which the repo lacks is in another store.
	OtherSecrets bool
	// Inputs holds what input(name) gives. It may be nil.
	Inputs *value.Map
	// Peers answers search. If it is nil, the repo's saved nodes do.
	Peers peers.Snapshot

	// Parsed, which may be nil, lets compiles of one repo share what they parse.
	Parsed *Parsed
	// Explain asks for the Result's Account.
	Explain bool

	// Print receives what cookbooks print. It may be nil.
	Print func(pos diag.Pos, text string)
}

// Fingerprint stands for whatever else of in can change a plan, beside its repo, facts,
// names, node file, run list and ENC. A cache is keyed on it.
func (in Input) Fingerprint() value.Value {
	return value.List(value.Bool(in.Explain), in.Inputs.Value(), value.Bool(in.OtherSecrets), value.Strings(in.SecretBags...), value.Bool(in.Peers != nil))
}

// variant names the flags that stand in for what the repo says the node runs.
func (in Input) variant() string {
	var flags []string
	if in.RunList != nil {
		flags = append(flags, "--run-list "+*in.RunList)
	}
	if !in.NodeFile.IsNull() {
		flags = append(flags, "-j "+path.Base(in.NodeFile.Origin.File))
	}
	return strings.Join(flags, " ")
}

// Printed is one thing that a cookbook printed.
type Printed struct {
	Pos  diag.Pos
	Text string
}

// Facts gives a node's top-level facts, gathering each when it is first asked for.
type Facts interface {
	Get(name string) (value.Value, bool, error)
	Names() ([]string, error)
}

// A Result is a plan, with what is known about how it came to be.
type Result struct {
	Plan     *plan.Plan
	Warnings diag.List
	Printed  []Printed
	// Reads returns all that was asked of the repo, with a hash of each answer.
	Reads func() []repo.Read
	// ReadAllFacts says that the plan depends on which facts there are.
	ReadAllFacts bool
	Account      *Account // nil unless Input.Explain is set
}

// Compile compiles a plan. Its error is a diag.List, which holds the warnings too.
func Compile(ctx context.Context, in Input) (*Result, error) {
	c := newCompiler(in)
	if err := c.watch(ctx, c.compile); err != nil {
		return nil, err
	}
	result := &Result{Plan: c.plan, Warnings: c.faults, Printed: c.printed, Reads: c.repo.Reads, ReadAllFacts: c.facts.readAll}
	if in.Explain {
		result.Account = c.account()
	}
	return result, nil
}

// A compiler holds the state of one compile.
type compiler struct {
	in      Input
	repo    *repo.Repo
	machine *eval.Machine
	plan    *plan.Plan
	printed []Printed
	reporter

	// What the node is.
	facts *factTree
	identity
	site       classification
	hiera      *hiera.Hiera
	supplied   map[string]*supplied // by recipe
	expansion  *node.Expansion
	attributes *attributes
	bags       *node.DataBags

	// What cookbooks have loaded and declared.
	books    *cookbook.Set
	place    place // the kind of code that is running
	builtins []builtin
	globals  map[string]starlark.Value
	modules  map[string]*module
	loading  []*module
	parsing  map[string]parsing
	sources  sources
	declarations

	// What recipes have declared.
	frame
	recipes      map[string]*recipe
	recipeOrder  []*recipe
	recipesEnded bool
	wholeRepo    bool // every cookbook is loaded
	describing   bool // recipes run only as far as their params
	root         *scope
	resources    []*resource          // in written order, parts too
	inner        map[string]*resource // the parts among the first indexed of them, by id
	indexed      int
	waiting      []*resource
	keys         map[string]int
	tick         int // counts declarations and contributions
	notices      []notice
	orderings    []ordering
	ownerships   []ownership
	sharedGuards int // see share
	relations    []*relation
	pools        map[string]*pool
	sitePresets  []preset
	secrets      map[string]namedSecret
	masks        masks

	// What concerns other nodes.
	throttles    []*declaredThrottle
	throttlings  []throttling
	healthChecks []declaredCheck
	exports      []export
	searches     searches
}

// declarations are the types, providers and definitions that a node knows.
type declarations struct {
	types       map[string]*resources.Type
	definitions map[string]*definition
	common      resources.Schema
	providers   *providers.Registry

	declaredTypes     map[*resources.Type]*declaredType
	declaredProviders map[string]*declaredProvider
	unlinkedTypes     []*declaredType
	unlinkedProviders []*declaredProvider
	linked            bool // the segments have loaded, so a new declaration is linked at once

	chosen  map[*resources.Type]*providers.Provider
	namesOf map[*resources.Type][]string
	usesOf  map[starlark.Value][]eval.Use
}

func newCompiler(in Input) *compiler {
	c := &compiler{
		in: in, repo: repo.New(in.Repo), machine: eval.New(),
		plan: &plan.Plan{
			Format: plan.Format, Node: in.Node, Partial: in.RunList != nil, Variant: in.variant(), Contents: plan.Contents{},
			RunList: []string{}, Roles: []string{}, Tags: []string{}, Loaded: []string{}, Constants: emptyMap(),
			Cookbooks: []plan.Cookbook{}, Recipes: []plan.Recipe{}, Facts: []plan.Fact{},
		},
		builtins: builtins(), globals: map[string]starlark.Value{}, modules: map[string]*module{},
		declarations: declarations{
			types: map[string]*resources.Type{}, definitions: map[string]*definition{}, common: resources.Common(),
			providers:     providers.NewRegistry(in.Providers...),
			declaredTypes: map[*resources.Type]*declaredType{}, declaredProviders: map[string]*declaredProvider{},
			chosen: map[*resources.Type]*providers.Provider{}, namesOf: map[*resources.Type][]string{}, usesOf: map[starlark.Value][]eval.Use{},
		},
		sources: newSources(), recipes: map[string]*recipe{}, root: &scope{}, inner: map[string]*resource{},
		keys: map[string]int{}, pools: map[string]*pool{}, secrets: map[string]namedSecret{},
	}
	c.scope, c.supplied, c.parsing = c.root, map[string]*supplied{}, map[string]parsing{}
	c.site = classification{
		constants: &value.Map{}, tags: map[string]Tag{}, implications: map[string][]Tag{}, denied: map[string]diag.Pos{}, doubted: map[string]bool{},
	}
	c.facts = &factTree{c: c, seen: map[string]bool{}}
	c.bags = node.NewDataBags(c.repo)
	for _, t := range resources.Builtin() {
		c.types[t.Name] = t
	}
	c.machine.Thread.Load = c.load
	c.machine.Thread.Print = func(_ *starlark.Thread, text string) {
		printed := Printed{c.machine.Caller(), c.masks.current().Hide(text)}
		c.printed = append(c.printed, printed)
		if in.Print != nil {
			in.Print(printed.Pos, printed.Text)
		}
	}
	return c
}

func emptyMap() value.Value { return (*value.Map)(nil).Value() }

// watch runs work under the machine's limits, and returns its mistakes.
func (c *compiler) watch(ctx context.Context, work func()) error {
	if err := c.machine.Watch(ctx, work); err != nil {
		return diag.From(err)
	}
	if err := c.machine.Charge(0); err != nil && !c.faults.HasErrors() {
		c.report(err)
	}
	c.conclude()
	return c.faults.Err()
}

func (c *compiler) compile() {
	if !c.classify(c.runList) {
		return
	}
	defer c.prefetch()()
	c.loadCookbooks()
	for _, it := range c.expansion.Recipes {
		if book := c.books.Find(it.Cookbook); book != nil {
			c.include(book, it, nil)
		}
	}
	if c.machine.Stopped() {
		return
	}
	c.settle()
	c.arrange()
	c.fillSources()
	c.settleThrottles()
	c.settleHealthChecks()
	c.settleExports()
	c.checkPools()
	if !c.faults.HasErrors() {
		c.describeCustom()
		c.checkDeletes()
	}
	if !c.faults.HasErrors() {
		c.checkNoticeCycles()
		c.warnOfConflicts()
		c.assemble()
	}
}

// assemble completes the plan.
func (c *compiler) assemble() {
	p := c.plan
	for _, it := range c.expansion.Recipes {
		p.RunList = append(p.RunList, it.String())
	}
	for _, role := range c.expansion.Roles {
		p.Roles = append(p.Roles, role.Entry.Role)
	}
	p.Tags = append(p.Tags, slices.Sorted(maps.Keys(c.site.tags))...)
	for _, book := range c.books.Ordered {
		p.Cookbooks = append(p.Cookbooks, plan.Cookbook{Name: book.Name, Version: book.Version.String()})
	}
	p.Attributes, _ = c.attributes.merged.Get(nil, true)
	for _, r := range c.recipeOrder {
		p.Recipes = append(p.Recipes, plan.Recipe{Name: r.name, Params: r.shownParams(), Within: r.parent.label(), IncludedBy: r.includers()})
	}
	p.Steps, p.Scripts = c.root.steps(), c.scripts()
	for _, relation := range c.relations {
		if relation.scope == c.root {
			p.Relations = append(p.Relations, relation.plan())
		}
	}
	p.Secrets = c.usedSecrets()
	c.facts.recordBranches()
	p.Seal()
}
