// Package compile turns a repo into one node's plan. It is a function of an
// fs.FS and its Input: it changes nothing, keeps no global state, records all it
// reads, and reports every mistake that it can find in one pass.
//
// It has the packages classify and load do their stages, runs the recipes, resolves
// what they say of each other's resources, and has the package order sort those.
package compile

import (
	"context"
	"io/fs"
	"path"
	"strings"
	"sync"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/runner/classify"
	"simmer/runner/cookbook"
	"simmer/runner/nodedata"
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
	// NodeFileWarnings are those from reading NodeFile.
	NodeFileWarnings []diag.Diagnostic
	// OtherSecrets says that a secret which the repo lacks is in another store.
	OtherSecrets bool
	// Inputs holds what input(name) gives. It may be nil.
	Inputs *value.Map
	// Peers answers search. If it is nil, the repo's saved nodes do.
	Peers peers.Snapshot

	// Parsed, which may be nil, lets compiles of one repo share what they parse.
	Parsed *Parsed
	// SkipUnported leaves out what depends on unported code, in place of failing.
	SkipUnported bool
	// Explain asks for the Result's Account.
	Explain bool

	// Print receives what cookbooks print. It may be nil.
	Print func(pos diag.Pos, text string)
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

// An ENC is what an external node classifier printed.
type ENC = classify.ENC

// Facts gives a node's top-level facts.
type Facts = nodedata.FactSource

// Parsed holds the parsed files of one repo that does not change. It is safe for
// concurrent use. The files of saved nodes count among the Reads of only the compile
// that first needs them.
type Parsed struct {
	files    sync.Map
	searches nodedata.SearchCache
}

// Printed is one thing that a cookbook printed.
type Printed struct {
	Pos  diag.Pos
	Text string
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
	c, err := compileWithHindsight(ctx, in)
	c.showPrinted()
	if err != nil {
		return nil, err
	}
	result := &Result{Plan: c.plan, Warnings: c.errs.Faults, Printed: c.printed, Reads: c.star.Files.Repo.Reads, ReadAllFacts: c.facts.ReadAll}
	if in.Explain {
		result.Account = c.account()
	}
	return result, nil
}

func (c *compiler) compile() {
	for _, warning := range c.in.NodeFileWarnings {
		c.star.Files.Repo.Parser.Warnings.Add(&warning)
	}
	defer func() { c.star.Files.Repo.Parser.Warnings.Add(c.in.Facts.Warnings()) }()
	c.node = c.classifier.Classify()
	if c.node == nil {
		return
	}
	if c.in.Parsed == nil {
		defer c.star.Files.Prefetch(c.recipes.starlarkFiles(c.node))()
	}
	c.refuseRuby()
	c.load()
	for _, it := range c.node.Expansion.Recipes {
		if book := c.node.Cookbooks.Find(it.Cookbook); book != nil {
			c.recipes.include(book, it, nil)
		}
	}
	c.postponer.finish()
	if c.star.Machine.Stopped() {
		return
	}
	c.resolvePending()
	c.outsider.arrange()
	c.tree.root.moveToEnd()
	c.effects.check()
	c.coverage.resolve()
	c.relations.arrange()
	c.finisher.fillSources()
	c.plan.Throttles = c.throttles.resolve()
	c.plan.HealthChecks = c.checks.resolve()
	c.plan.Exports = c.exporter.resolve()
	c.collector.checkUncollected()
	c.porter.leaveOut(&c.tree)
	if !c.errs.Faults.HasErrors() {
		c.owners.shareBefore()
		c.finisher.describeCustom()
		c.finisher.checkDeletes()
		c.coverage.shareChecks(c.tree.all)
	}
	if !c.errs.Faults.HasErrors() {
		c.notifier.checkCycles(c.tree.all)
		arbitrate(c.errs, c.tree.root, len(c.tree.all))
	}
	if !c.errs.Faults.HasErrors() {
		c.assemble()
	}
}

// refuseRuby reports the files that Chef would load for this node, and simmer cannot.
func (c *compiler) refuseRuby() {
	for _, book := range c.node.Cookbooks.Ordered {
		for _, file := range book.RubyFiles(c.star.Files.Repo, cookbook.LoadedSegments()...) {
			c.errs.Report(cookbook.StillRuby(file))
			c.errs.LoadingCutShort = true
		}
	}
}

func (c *compiler) load() {
	for _, it := range c.node.Expansion.Recipes {
		c.plan.RunList = append(c.plan.RunList, it.String())
	}
	for _, role := range c.node.Expansion.Roles {
		c.plan.Roles = append(c.plan.Roles, role.Entry.Role)
	}
	c.loader.SetRunList(c.plan.Roles, c.plan.RunList)
	c.derived = c.loader.Load(c.node.Cookbooks, c.node.Attributes)
	c.defaults.checkSite()
}

// resolvePending does what had to wait for the last recipe. Resolving a notification may
// expand its target, which declares more resources, notifications and contributions.
func (c *compiler) resolvePending() {
	c.recipes.ended = true
	insist := false // set once a round has changed nothing, so what is still unknown is a mistake
	for c.hasPending() && !c.star.Machine.Stopped() {
		declared := len(c.tree.all)
		amended := c.amender.resolve(insist)
		c.owners.resolve(insist)
		c.declarer.addTypeNotifications()
		early, progressed := c.notifier.resolvePending(insist)
		if len(c.notifier.pending) == 0 {
			progressed = progressed || len(c.declarer.waiting) > 0
			c.declarer.resumeWaiting()
		}
		c.notifier.pending = append(early, c.notifier.pending...)
		insist = !amended && !progressed && len(c.tree.all) == declared && len(c.declarer.waiting) == 0
		if insist && c.notifier.needsTargets() && c.expander.expandSkipped() {
			insist = false
		}
	}
	c.tree.dropRemoved()
}

func (c *compiler) hasPending() bool {
	return len(c.notifier.pending)+len(c.declarer.waiting)+len(c.declarer.notifying)+len(c.owners.pending)+len(c.amender.pending) > 0
}

// assemble completes the plan.
func (c *compiler) assemble() {
	p := c.plan
	p.Environment, p.Constants, p.Loaded = c.node.Environment.Name, c.node.Constants.Value(), c.loader.Loaded()
	for _, tag := range c.node.Tags {
		p.Tags = append(p.Tags, tag.Name)
	}
	for _, book := range c.node.Cookbooks.Ordered {
		p.Cookbooks = append(p.Cookbooks, plan.Cookbook{Name: book.Name, Version: book.Version.String()})
	}
	p.Attributes, _ = c.node.Attributes.Get(nil, true)
	for _, r := range c.recipes.ordered {
		p.Recipes = append(p.Recipes, plan.Recipe{Name: r.name, Params: r.shownParams(), Within: r.parent.label(), IncludedBy: r.includers()})
	}
	p.Steps, p.Scripts = c.tree.root.steps(), c.loader.Providers.Scripts(c.tree.providers)
	for _, relation := range c.relations.all {
		if relation.scope == c.tree.root {
			p.Relations = append(p.Relations, relation.plan())
		}
	}
	p.Contents, p.SecretBlobs = c.store.Contents, c.store.SecretBlobs
	p.Facts, p.Searches = c.facts.Recorded(), c.searches.Made
	p.Inputs, p.CacheDir = c.inputs.Read, c.inputs.CacheDir
	p.Secrets, p.Masks = c.secrets.UsedBy(p), c.star.Masks.Values
	p.Seal()
}
