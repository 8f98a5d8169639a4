package cli

func factsCommand() command {
	return command{
		use:   "facts [NAME...]",
		group: groupUnderstand,
		short: "Print what is known of this machine",
		long: "Prints all facts, or those with the given dotted names, as cookbooks see them. " +
			"What --json prints of all facts can be given to --facts on another machine.",
		example: "simmer facts os.family\nsimmer facts --json > web1.json",
		most:    many,
		takes:   fetching + "facts",
		reads:   readsAnyRepo,
		run: func(c *call) error {
			known, err := c.job().Facts(c.cmd.Context())
			if err != nil {
				return err
			}
			selected, err := known.Select(c.args...)
			if err != nil {
				return err
			}
			return c.console.Value(selected)
		},
	}
}
