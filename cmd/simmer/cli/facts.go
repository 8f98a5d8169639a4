package cli

func factsCommand() command {
	return command{
		use:   "facts [NAME...]",
		group: groupUnderstand,
		short: "Print what is known of this machine",
		long: "Prints all facts, or those with the given dotted names, as cookbooks see them. " +
			"What --json prints of all facts can be given to --facts on another machine. " +
			"It has the answers to the node's reads of the machine too, for which its plan is compiled.",
		example: "simmer facts os.family\nsimmer facts --json > web1.json",
		most:    many,
		takes:   fetching + "facts",
		reads:   readsAnyRepo,
		run: func(c *call) error {
			selected, err := c.job().SelectFacts(c.cmd.Context(), c.args, c.console.JSON)
			if err != nil {
				return err
			}
			return c.console.Value(selected)
		},
	}
}
