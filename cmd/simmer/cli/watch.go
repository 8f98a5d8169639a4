package cli

import (
	"errors"

	"simmer/agent"
	"simmer/agent/watch"
)

func watchCommand() command {
	return command{
		use:   "watch",
		group: groupRun,
		short: "Converge each time a file of the repo is saved",
		long: "Converges, and then on each save compiles again, says what changed in the plan, and converges that. " +
			"A mistake is printed, and waits for the next save. Editors' swap files are ignored, and a git checkout counts as one save.",
		example: "simmer watch --repo demo\nsimmer watch --dry-run --only web",
		takes:   compiling + changing + "fetch select converge by-hand watch-limit",
		options: forceOption{},
		reads:   readsFolder,
		run:     runWatch,
	}
}

func runWatch(c *call) error {
	if c.console.JSON {
		return errors.New(`watch has no end, and so no one JSON document; use "simmer converge --json"`)
	}
	soft, hard, release := c.interrupts()
	defer release()
	single, err := c.joinFleet()
	if err != nil {
		return err
	}
	admit, err := c.heedPauses(soft, single, optionsOf[forceOption](c).passes(c))
	if err != nil {
		return err
	}
	limit := optionsOf[agent.Settings](c).WatchLimit
	return watch.Run(soft, hard, watch.Options{Runner: c.runner, Limit: limit, Console: c.console, Admit: admit})
}
