package compile

import (
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/cookbook"
	"simmer/runner/node"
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

// An identity is what is known of a node before any cookbook.
type identity struct {
	file        *node.File
	enc         *node.Classification
	environment *node.Environment
}

// identify reads the node's file, then the ENC's output, then site.star. It reports
// whether there is enough to go on with.
func (c *compiler) identify() bool {
	var err error
	if c.file, err = c.nodeFile(); err != nil {
		c.report(err)
		return false
	}
	if c.enc = c.readENC(); c.enc == nil {
		return false
	}
	for _, tag := range c.file.Tags {
		c.setTag(Tag{Name: tag.Str(), Pos: tag.Origin})
	}
	flag := value.String(c.in.Environment).At(diag.Pos{File: "--environment"})
	name := node.EnvironmentName(flag, c.enc.Environment, c.file.Environment)
	// Puppet's environments have no file of this kind, and its ENCs name one all the same.
	env, faults := node.ReadEnvironment(c.repo, name, name.Origin.File != node.ENCFile)
	c.faults.Add(faults)
	c.environment, c.plan.Environment = env, env.Name

	site, err := c.repo.First(siteFile, "")
	failed := err != nil
	c.report(err)
	if site != "" {
		_, failed = c.exec(siteFile)
	}
	c.plan.Constants, c.hiera = c.site.constants.Value(), nil
	return !failed
}

func (c *compiler) nodeFile() (*node.File, error) {
	if !c.in.NodeFile.IsNull() {
		return node.Read(c.in.NodeFile)
	}
	return node.Find(c.repo, c.in.Node)
}

func (c *compiler) readENC() *node.Classification {
	if c.in.ENC == nil {
		return &node.Classification{}
	}
	enc, faults := node.ReadENC(c.in.ENC.Output)
	c.faults.Add(faults)
	if faults.HasErrors() {
		faults[0].Detail += Said(c.in.ENC.Stderr)
		return nil
	}
	c.site.constants = enc.Parameters.Clone()
	for _, class := range enc.Classes {
		given := c.given(class.String())
		for name, v := range class.Parameters.All() {
			given.enc.Set(name, v)
		}
	}
	return enc
}

// classify works out the node's environment, run list and cookbooks. It reports
// whether there is enough to go on with.
func (c *compiler) classify(runList func() []node.Item) bool {
	if !c.identify() {
		return false
	}
	var faults diag.List
	c.expansion, faults = node.Expand(c.repo, runList(), c.environment.Name)
	c.faults.Add(faults)
	needs, faults := c.expansion.Cookbooks()
	c.faults.Add(faults)
	c.books, faults = cookbook.Resolve(c.repo, needs)
	c.faults.Add(faults)
	for _, limit := range c.environment.Constraints {
		if book := c.books.Find(limit.Name); book != nil {
			if d := book.Check(limit.Constraints[0]); d != nil {
				c.faults.Add(d.WithNote(diag.Pos{}, "needed by: %s", book.Path()))
			}
		}
	}
	c.attributes = &attributes{c: c, merged: node.NewAttributes(c.file, c.environment, c.expansion.Applied)}
	c.loadingCutShort = c.faults.HasErrors()
	return true
}

// runList returns the flag's, or else the node file's, then site.star's, then the ENC's.
func (c *compiler) runList() []node.Item {
	if c.in.RunList != nil {
		items, err := node.ParseRunList(*c.in.RunList)
		c.report(err)
		if err == nil && len(items) == 0 {
			c.report(diag.New(diag.Pos{}, "empty run list", "--run-list names nothing to run.").WithHint("Leave it out to run the node's own.").AsWarning())
		}
		return items
	}
	items := slices.Concat(c.file.RunList, c.site.runs)
	for _, class := range c.enc.Classes {
		items = append(items, class.Item)
	}
	if len(items) > 0 {
		return items
	}
	empty := func(file, hint string) {
		c.report(diag.New(diag.Pos{File: file}, "empty run list", "Node %s has nothing to run.", c.in.Node).WithHint(hint).AsWarning())
	}
	switch site, _ := c.repo.First(siteFile, ""); {
	case c.in.ENC != nil:
		empty(node.ENCFile, "Give it classes.")
	case site != "":
		empty(site, "Add recipes with run(...).")
	case c.file.Path != "":
		empty(c.file.Path, `List its recipes and roles under "run_list".`)
	default:
		d := diag.New(diag.Pos{}, "no run list", "Nothing says what node %s should run.", c.in.Node)
		if len(cookbook.Names(c.repo)) == 0 {
			d.Hint = `The repo has no cookbooks either. Point --repo at one that has, or start one with "simmer init DIR".`
		}
		c.report(d.WithHint(diag.Suggest(c.in.Node, node.Names(c.repo))).
			WithHint("Add nodes/" + c.in.Node + ".json, nodes/default.json or site.star, or pass --run-list, -j or --enc."))
	}
	return nil
}
