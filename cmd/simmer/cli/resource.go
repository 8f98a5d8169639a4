package cli

import (
	"simmer/runner"
	"simmer/tools/oneoff"
)

type resourceOptions struct {
	ExitCodes exitCodes
	Pause     forceOption
}

func resourceCommand() command {
	return command{
		use:   "resource TYPE NAME [PROPERTY=VALUE...]",
		group: groupRun,
		short: "Print one thing as a recipe's line, or converge that one resource",
		long: "With no properties, it prints the line that would keep a file, directory, link, package, service, user, group or sysctl as it now is. " +
			"The content of a file that others cannot read is left out.\n\n" +
			"With properties, it converges one resource of any built-in type, as a run that \"simmer undo\" can take back. " +
			"Like a change by hand, it leaves nothing managed, so the node's next run may change or purge the thing. " +
			"Give action=NAME to set nothing else. A list or a dict is written as JSON.",
		example: "simmer resource user deploy\nsimmer resource file /etc/motd content=Welcome mode=0644 --dry-run\nsimmer resource service nginx action=restart",
		least:   2, most: many,
		takes:   "signers state-dir node change", // what root types is no policy, so signers do not judge it
		options: resourceOptions{},
		run:     runResource,
	}
}

func runResource(c *call) error {
	r, err := oneoff.Parse(c.args[0], c.args[1], c.args[2:])
	if err != nil {
		return err
	}
	if len(c.args) == 2 {
		if r, err = oneoff.Describe(c.cmd.Context(), r); err != nil {
			return err
		}
		return c.done(map[string]any{"type": r.Type, "name": r.Name, "properties": r.Props.Value().Plain()}, r.Line())
	}
	soft, hard, release := c.interrupts()
	defer release()
	o, request := optionsOf[resourceOptions](c), c.request("resource")
	if request.Admit, err = c.heedPauses(soft, nil, o.Pause.passes(c)); err != nil {
		return err
	}
	p, warnings, err := oneoff.Compile(soft, c.runner.Settings().Job, r)
	if err != nil {
		return err
	}
	c.console.Diagnostics(warnings)
	sent := runner.Sent{Plan: p, Origin: runner.Origin{Repo: "simmer resource", Transient: true}}
	result, err := c.converge(soft, hard, c.runner.PrepareSent(request, sent))
	if err != nil {
		return err
	}
	return exitStatus(result.ExitCode(o.ExitCodes.Detailed))
}
