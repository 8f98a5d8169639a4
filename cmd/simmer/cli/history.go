package cli

import (
	"path/filepath"

	"simmer/runner/history"
)

type historyOptions struct {
	Run   int `flag:"run" is:"flag-only" help:"show the changes of the run with this {NUMBER}"`
	Limit int `flag:"limit" is:"flag-only" default:"20" help:"show at most this {NUMBER} of runs; 0 shows all"`
}

func historyCommand() command {
	return command{
		use:   "history [PATH]",
		group: groupOperate,
		short: "List past runs, or say when and why a file changed",
		long: "Lists the agent's runs, and each converge or apply that changed or failed something, newest first. " +
			"With --run it shows one run's changes and diffs, and with a PATH those made to that file, or under that folder. It needs no agent.",
		example: "simmer history\nsimmer history --run 12\nsimmer history /etc/nginx/nginx.conf",
		most:    1,
		takes:   "state-dir",
		options: historyOptions{},
		state:   readsState,
		run: func(c *call) (err error) {
			o := optionsOf[historyOptions](c)
			q := history.Query{ID: o.Run, Limit: o.Limit}
			if len(c.args) > 0 {
				q.Path, err = filepath.Abs(c.args[0])
			}
			if err != nil {
				return err
			}
			return history.Store{StateDir: c.stateDir()}.Print(c.console, q)
		},
	}
}
