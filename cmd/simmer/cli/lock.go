package cli

import (
	"strings"

	"simmer/tools/lockfile"
)

func lockCommand() command {
	return command{
		use:   "lock [COOKBOOK...]",
		group: groupWrite,
		short: "Pin the cookbooks that simmer.yaml fetches",
		long: "Chooses a version of each cookbook under \"cookbooks\" in simmer.yaml, and of all that they depend on, and writes their commits and hashes to simmer.lock. " +
			"What is pinned stays while it meets the constraints, unless it is named here or --update is given.",
		example: "simmer lock\nsimmer lock --update ntp",
		most:    many,
		takes:   "repo state-dir fetch",
		options: lockfile.Options{},
		reads:   readsFolder,
		run: func(c *call) error {
			ctx, stop := c.untilInterrupted()
			defer stop()
			lock, changes, err := lockfile.Write(ctx, c.runner, c.args, optionsOf[lockfile.Options](c))
			if err != nil {
				return err
			}
			return c.done(lock, strings.Join(changes, "\n"))
		},
	}
}
