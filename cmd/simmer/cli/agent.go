package cli

import (
	"fmt"
	"os"

	"simmer/agent"
	"simmer/internal/buildinfo"
	"simmer/internal/settings"
	"simmer/runner/cookbook"
	"simmer/runner/report"
)

func agentCommand() command {
	return command{
		use:   "agent",
		group: groupOperate,
		short: "Keep this machine converged: fetch, run on a schedule, and repair drift",
		long: "Runs once at the start and then on a schedule, and between runs watches what the plan manages. " +
			"If the source is down or a new revision does not compile, it goes on with the last good one.\n\n" +
			"SIGHUP rereads the settings, and keeps the old ones if the new are bad. SIGTERM ends the step at hand, records the run and exits. " +
			"With --json, its log is JSON lines.",
		example: "simmer agent --repo https://git.example.com/site.git\nsimmer agent --schedule 'TZ=Europe/Berlin 30 2 * * *' --splay 20m --drift report",
		takes:   converging + "agent",
		run:     runAgent,
	}
}

func runAgent(c *call) error {
	return agent.Main(func() (agent.Config, error) {
		values, err := c.machineSettings()
		if err != nil {
			return agent.Config{}, err
		}
		// A service starts in /, which must not be taken for a repo and copied.
		if _, err := os.Stat(cookbook.Root); err != nil && values.Source("repo") == settings.Default {
			path := settings.Get[configFile](values).Path
			return agent.Config{}, fmt.Errorf("the agent has no repo; set repo in %s, or name one with --repo", path)
		}
		return agent.Configure(values, buildinfo.Version(), agent.NewLog(c.stderr, settings.Get[report.Options](values)))
	}, c.withheld.environ())
}
