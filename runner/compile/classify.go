package compile

import (
	"slices"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/cookbook"
	"simmer/runner/node"
)

// classify works out the node's environment, run list and cookbooks. It reports
// whether there is enough to go on with. runList, unless it is nil, gives the run list.
func (c *compiler) classify(runList func() []node.Item) bool {
	file, err := c.nodeFile()
	if err != nil {
		c.report(err)
		return false
	}
	for _, tag := range file.Tags {
		if !slices.Contains(c.tags, tag.Str()) {
			c.tags = append(c.tags, tag.Str())
		}
	}
	flag := value.String(c.in.Environment).At(diag.Pos{File: "--environment"})
	env, faults := node.ReadEnvironment(c.repo, node.EnvironmentName(flag, file.Environment), true)
	c.faults.Add(faults)
	c.plan.Environment = env.Name

	if runList == nil {
		runList = func() []node.Item { return c.runList(file) }
	}
	c.expansion, faults = node.Expand(c.repo, runList(), env.Name)
	c.faults.Add(faults)
	needs, faults := c.expansion.Cookbooks()
	c.faults.Add(faults)
	c.books, faults = cookbook.Resolve(c.repo, needs)
	c.faults.Add(faults)
	for _, limit := range env.Constraints {
		if book := c.books.Find(limit.Name); book != nil {
			if d := book.Check(limit.Constraints[0]); d != nil {
				c.faults.Add(d.WithNote(diag.Pos{}, "needed by: %s", book.Path()))
			}
		}
	}
	c.attributes = &attributes{c: c, merged: node.NewAttributes(file, env, c.expansion.Applied)}
	c.loadingCutShort = c.faults.HasErrors()
	return true
}

func (c *compiler) nodeFile() (*node.File, error) {
	if !c.in.NodeFile.IsNull() {
		return node.Read(c.in.NodeFile)
	}
	return node.Find(c.repo, c.in.Node)
}

func (c *compiler) runList(file *node.File) []node.Item {
	if c.in.RunList != nil {
		items, err := node.ParseRunList(*c.in.RunList)
		c.report(err)
		return items
	}
	if len(file.RunList) > 0 {
		return file.RunList
	}
	if file.Path != "" {
		c.report(diag.New(diag.Pos{File: file.Path}, "empty run list", "Node %s has nothing to run.", c.in.Node).
			WithHint(`List its recipes and roles under "run_list".`).AsWarning())
		return nil
	}
	d := diag.New(diag.Pos{}, "no run list", "Nothing says what node %s should run.", c.in.Node)
	if len(cookbook.Names(c.repo)) == 0 {
		d.Hint = `The repo has no cookbooks either. Point --repo at one that has, or start one with "simmer init DIR".`
	}
	c.report(d.WithHint(diag.Suggest(c.in.Node, node.Names(c.repo))).
		WithHint("Add nodes/" + c.in.Node + ".json or nodes/default.json, or pass --run-list or -j."))
	return nil
}
