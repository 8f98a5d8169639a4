package cli

import (
	"simmer/tools/explain"
)

func explainCommand() command {
	return command{
		use:   "explain THING [OTHER]",
		group: groupUnderstand,
		short: "Say why a thing is in the plan, or why it comes before another",
		long: "Compiles the node's plan, and says why a thing is in it, why at that place, and where its values come from, each with its file and line. " +
			"A thing is a resource, recipe, cookbook, role, attribute, parameter, constant, tag, collected list or absolute path. " +
			"A bare name shows all that it names, and these pick one: TYPE[NAME], recipe[x], cookbook[x], role[x], attribute[a.b], parameter[x::y], const.x, tag[x], collected[x].\n\n" +
			"Given two resources, recipes or cookbooks, it says why the first comes before the second, or that it does not. " +
			"--verbose adds built-in defaults, and the places that were searched in vain.",
		example: "simmer explain 'service[ntp]'\nsimmer explain /etc/ntp.conf\nsimmer explain ntp::server --node db1\nsimmer explain 'recipe[ntp]' 'recipe[web]'",
		least:   1, most: 2,
		takes: fetching + compiling + "fleet",
		reads: readsRepo,
		run:   runExplain,
	}
}

func runExplain(c *call) error {
	compiled, err := c.compile(true)
	if err != nil {
		return err
	}
	c.console.Diagnostics(compiled.Warnings)
	files, err := c.job().Files()
	if err != nil {
		return err
	}
	var answers []*explain.Answer
	e := explain.New(compiled, files)
	if len(c.args) == 1 {
		answers, err = e.Thing(c.args[0])
	} else {
		answers, err = e.Order(c.args[0], c.args[1])
	}
	if err != nil {
		return err
	}
	if c.console.JSON {
		return c.console.Document(map[string]any{"node": compiled.Plan.Node, "answers": answers})
	}
	return explain.Write(c.console.Out, answers, explain.Style{Colors: c.console.Colors, Verbose: c.console.Verbose})
}
