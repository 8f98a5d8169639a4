// Package classify is the stage that works out what a node is: its environment, tags, constants,
// run list and cookbooks. It reads the node's file, the ENC's output and site.star.
package classify

import (
	"maps"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/cookbook"
	"simmer/runner/hiera"
	"simmer/runner/interp"
	"simmer/runner/node"
	"simmer/runner/repo"
)

// An ENC is what an external node classifier printed.
type ENC struct {
	Output []byte
	Stderr string
}

// Said returns what a program printed on standard error, to end a diagnostic's detail.
func Said(stderr string) string {
	if stderr = strings.TrimSpace(strings.ToValidUTF8(stderr, "")); stderr == "" {
		return ""
	}
	return " It said:\n" + stderr
}

// Input names a node, and says what stands in for the repo's word on it.
type Input struct {
	Node        string
	Environment string      // overrides the node's own
	NodeFile    value.Value // in place of the node's file in the repo
	RunList     *string     // in place of the node's own
	ENC         *ENC        // nil if there is no external classifier
}

// A Node is a node as classified.
type Node struct {
	File        *node.File
	Environment *node.Environment
	Constants   *value.Map
	Tags        []Tag // by name
	Expansion   *node.Expansion
	Cookbooks   *cookbook.Set
	// Attributes holds those of its file, environment and roles.
	Attributes *node.Attributes
}

// A Classifier classifies one node. Its builtins go on answering in the later stages.
type Classifier struct {
	Parameters *Parameters
	Hiera      *Hiera

	in   Input
	star *interp.Interpreter
	errs *interp.Reporter
	repo *repo.Repo
	site *site
	enc  *node.Classification
	node Node
}

// New returns a Classifier of the node that in names.
func New(star *interp.Interpreter, in Input, facts func(path ...string) (value.Value, error)) *Classifier {
	given := &Parameters{errs: star.Errors, byRecipe: map[string]*Supplied{}}
	st := &site{
		star: star, errs: star.Errors, given: given, constants: &value.Map{}, tags: map[string]Tag{},
		implications: map[string][]Tag{}, answeredNo: map[string]diag.Pos{}, checked: map[string]bool{},
	}
	data := &Hiera{star: star, scope: hiera.Scope{Node: in.Node, Facts: facts}}
	return &Classifier{Parameters: given, Hiera: data, in: in, star: star, errs: star.Errors, repo: star.Files.Repo, site: st}
}

// Builtins returns those of site.star, and lookup.
func (cl *Classifier) Builtins() []interp.Builtin {
	return append(cl.site.builtins(), cl.Hiera.builtins()...)
}

// Names returns the names of the node and its environment, which are known before any code runs.
func (cl *Classifier) Names() (name, environment string) { return cl.in.Node, cl.node.Environment.Name }

// Classify runs the whole stage. It returns nil if there is not enough to go on with.
func (cl *Classifier) Classify() *Node {
	if !cl.Identify() {
		return nil
	}
	return cl.Resolve(cl.runList())
}

// Identify reads the node's file, then the ENC's output, then site.star. It reports
// whether there is enough to go on with.
func (cl *Classifier) Identify() bool {
	var err error
	if cl.node.File, err = cl.nodeFile(); err != nil {
		cl.errs.Report(err)
		return false
	}
	if cl.enc = cl.readENC(); cl.enc == nil {
		return false
	}
	for _, tag := range cl.node.File.Tags {
		cl.site.setTag(Tag{Name: tag.Str(), Pos: tag.Origin})
	}
	flag := value.String(cl.in.Environment).At(diag.Pos{File: "--environment"})
	name := node.EnvironmentName(flag, cl.enc.Environment, cl.node.File.Environment)
	// Puppet's environments have no file of this kind, and its ENCs name one all the same.
	env, faults := node.ReadEnvironment(cl.repo, name, name.Origin.File != node.ENCFile)
	cl.errs.Faults.Add(faults)
	cl.node.Environment, cl.node.Constants = env, cl.site.constants
	cl.Hiera.scope.Environment, cl.Hiera.scope.Constants = env.Name, cl.site.constants

	site, err := cl.repo.First(interp.SiteFile, "")
	failed := err != nil
	cl.errs.Report(err)
	if site != "" {
		_, failed = cl.star.Exec(interp.SiteFile)
	}
	cl.Hiera.data = nil // it may have been read before the last constant was set
	for _, name := range slices.Sorted(maps.Keys(cl.site.tags)) {
		cl.node.Tags = append(cl.node.Tags, cl.site.tags[name])
	}
	return !failed
}

func (cl *Classifier) nodeFile() (*node.File, error) {
	if !cl.in.NodeFile.IsNull() {
		return node.Read(cl.in.NodeFile)
	}
	return node.Find(cl.repo, cl.in.Node)
}

func (cl *Classifier) readENC() *node.Classification {
	if cl.in.ENC == nil {
		return &node.Classification{}
	}
	cl.star.Files.ENCOutput = cl.in.ENC.Output
	enc, faults := node.ReadENC(cl.in.ENC.Output)
	cl.errs.Faults.Add(faults)
	if faults.HasErrors() {
		faults[0].Detail += Said(cl.in.ENC.Stderr)
		return nil
	}
	cl.site.constants = enc.Parameters.Clone()
	for _, class := range enc.Classes {
		given := cl.Parameters.Of(class.String())
		for name, v := range class.Parameters.All() {
			given.ENC.Set(name, v)
		}
	}
	return enc
}

// Resolve expands the run list of a node that has been identified, and finds its cookbooks.
func (cl *Classifier) Resolve(runList []node.Item) *Node {
	var faults diag.List
	cl.node.Expansion, faults = node.Expand(cl.repo, runList, cl.node.Environment.Name)
	cl.errs.Faults.Add(faults)
	needs, faults := cl.node.Expansion.Cookbooks()
	cl.errs.Faults.Add(faults)
	cl.node.Cookbooks, faults = cookbook.Resolve(cl.repo, needs)
	cl.errs.Faults.Add(faults)
	for _, limit := range cl.node.Environment.Constraints {
		if book := cl.node.Cookbooks.Find(limit.Name); book != nil {
			if d := book.Check(limit.Constraints[0]); d != nil {
				cl.errs.Faults.Add(d.WithNote(diag.Pos{}, "needed by: %s", book.Path()))
			}
		}
	}
	cl.node.Attributes = node.NewAttributes(cl.node.File, cl.node.Environment, cl.node.Expansion.Applied)
	cl.errs.LoadingCutShort = cl.errs.Faults.HasErrors()
	return &cl.node
}

// runList returns the flag's, or else the node file's, then site.star's, then the ENC's.
func (cl *Classifier) runList() []node.Item {
	if cl.in.RunList != nil {
		items, err := node.ParseRunList(*cl.in.RunList)
		cl.errs.Report(err)
		if err == nil && len(items) == 0 {
			cl.errs.Report(diag.New(diag.Pos{}, "empty run list", "--run-list names nothing to run.").
				WithHint("Leave it out to run the node's own.").AsWarning())
		}
		return items
	}
	items := slices.Concat(cl.node.File.RunList, cl.site.runs)
	for _, class := range cl.enc.Classes {
		items = append(items, class.Item)
	}
	if len(items) > 0 {
		return items
	}
	empty := func(file, hint string) {
		cl.errs.Report(diag.New(diag.Pos{File: file}, "empty run list", "Node %s has nothing to run.", cl.in.Node).WithHint(hint).AsWarning())
	}
	switch site, _ := cl.repo.First(interp.SiteFile, ""); {
	case cl.in.ENC != nil:
		empty(node.ENCFile, "Give it classes.")
	case site != "":
		empty(site, "Add recipes with run(...).")
	case cl.node.File.Path != "":
		empty(cl.node.File.Path, `List its recipes and roles under "run_list".`)
	default:
		d := diag.New(diag.Pos{}, "no run list", "Nothing says what node %s should run.", cl.in.Node)
		if len(cookbook.Names(cl.repo)) == 0 {
			d.Hint = `The repo has no cookbooks either. Point --repo at one that has, or start one with "simmer init DIR".`
		}
		cl.errs.Report(d.WithHint(diag.Suggest(cl.in.Node, node.Names(cl.repo))).
			WithHint("Add nodes/" + cl.in.Node + ".json, nodes/default.json or site.star, or pass --run-list, -j or --enc."))
	}
	return nil
}
