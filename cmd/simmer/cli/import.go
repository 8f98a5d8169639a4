package cli

func importCommand() command {
	return command{
		use:     "import",
		group:   groupWrite,
		short:   "Bring cookbooks over from Chef, and check that they mean the same",
		long:    "These commands move a repo from Chef to simmer, and compare a node's plan with what Chef would run there.",
		example: "simmer import chef chef-repo site\nsimmer import script > record.rb\nsimmer import verify web1.json --node web1",
		subs:    importCommands(),
	}
}

func importCommands() []command {
	return []command{
		importChefCommand(),
		importScriptCommand(),
		importVerifyCommand(),
	}
}
