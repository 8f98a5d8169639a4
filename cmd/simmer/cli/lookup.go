package cli

import (
	"simmer/internal/value"
	"simmer/runner/compile"
	"simmer/runner/hiera"
	"simmer/runner/report"
)

type lookupOptions struct {
	Strategy  string `flag:"merge" is:"flag-only" choices:"first unique hash deep" help:"how to merge the levels, in place of lookup_options"`
	Knockout  string `flag:"knock-out-prefix" is:"flag-only" help:"with a deep merge, the {PREFIX} that removes a lower value"`
	Sorted    bool   `flag:"sort-merged-arrays" is:"flag-only" help:"with a deep merge, sort the merged lists"`
	Pairwise  bool   `flag:"merge-hash-arrays" is:"flag-only" help:"with a deep merge, merge lists of dicts item by item"`
	Explain   bool   `flag:"explain" is:"flag-only" help:"also list every file that was searched, and what it holds"`
	Sensitive bool   `flag:"show-sensitive" is:"flag-only" help:"print a value that lookup_options make sensitive"`
}

func lookupCommand() command {
	return command{
		use:   "lookup KEY",
		group: groupUnderstand,
		short: "Print the value that Hiera has for a key",
		long: "Classifies the node, and looks a key up as its recipes would. It needs no run list. Dots go on into the value. " +
			"With --json it prints the bare value.",
		example: "simmer lookup ntp::servers --merge unique\nsimmer lookup db.hosts.0 --node db1 --explain",
		least:   1, most: 1,
		takes:   fetching + compiling,
		options: lookupOptions{},
		reads:   readsRepo,
		run:     runLookup,
	}
}

func runLookup(c *call) error {
	o, ctx := optionsOf[lookupOptions](c), c.cmd.Context()
	merge, err := hiera.ParseMerge(mergeOf(o.Strategy, o.Knockout, o.Sorted, o.Pairwise))
	if err != nil {
		return err
	}
	in, err := c.job().Input(ctx)
	if err != nil {
		return err
	}
	found, err := compile.Lookup(ctx, in, c.args[0], merge)
	if err != nil {
		return err
	}
	c.console.Diagnostics(found.Warnings)
	if found.Missing != nil {
		return found.Missing
	}
	return c.console.Lookup(found.Answer, report.LookupOptions{Explain: o.Explain, Sensitive: o.Sensitive})
}

// mergeOf writes the flags as lookup_options would.
func mergeOf(strategy, knockout string, sorted, pairwise bool) value.Value {
	merge := &value.Map{}
	if strategy != "" {
		merge.Set("strategy", value.String(strategy))
	}
	if knockout != "" {
		merge.Set("knockout_prefix", value.String(knockout))
	}
	if sorted {
		merge.Set("sort_merged_arrays", value.Bool(true))
	}
	if pairwise {
		merge.Set("merge_hash_arrays", value.Bool(true))
	}
	if merge.Len() == 0 {
		return value.Value{}
	}
	return merge.Value()
}
