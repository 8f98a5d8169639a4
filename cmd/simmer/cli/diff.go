package cli

import (
	"simmer/tools/plandiff"
)

type diffOptions struct {
	Format   string `flag:"format" is:"flag-only" choices:"text json markdown" default:"text" help:"how to print the changes"`
	AllNodes bool   `flag:"all-nodes" is:"flag-only" help:"compare every node of the repo"`
	Detailed bool   `flag:"detailed-exitcodes" help:"exit with 2 if anything changes"`
}

func diffCommand() command {
	return command{
		use:   "diff A B",
		group: groupUnderstand,
		short: "Show what changes between two plans, folders or git revisions",
		long: "Lists the resources that are added, removed, changed and moved, with diffs of their content and the notifications that would follow. " +
			"A and B are each a plan file, a repo's folder, or a git revision of --repo. It reads no machine's state.\n\n" +
			"With --all-nodes it compiles every node that has a file in nodes/ or saved facts in facts/, and groups those with the same change.",
		example: "simmer diff HEAD . --node web1\nsimmer diff origin/main HEAD --all-nodes --format markdown\nsimmer diff old.plan new.plan",
		least:   2, most: 2,
		takes:   compiling + "repo signers fetch",
		options: diffOptions{},
		reads:   readsRepoSettings,
		run:     runDiff,
	}
}

func runDiff(c *call) error {
	o := optionsOf[diffOptions](c)
	changes, err := plandiff.Run(c.cmd.Context(), c.runner, [2]string(c.args), o.AllNodes, c.console.Warnings)
	switch {
	case err != nil:
	case o.Format == "json" || c.console.JSON:
		err = c.console.Document(changes)
	case o.Format == "markdown":
		changes.Markdown(c.console.Out)
	default:
		changes.Text(c.console.Out, c.console.Colors)
	}
	switch {
	case err != nil:
		return err
	case changes.Failed():
		return exitStatus(1)
	case o.Detailed && len(changes.Groups) > 0:
		return exitStatus(2)
	}
	return nil
}
