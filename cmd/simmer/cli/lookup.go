package cli

import (
	"github.com/spf13/cobra"

	"simmer/internal/settings"
	"simmer/internal/value"
	"simmer/runner/compile"
	"simmer/runner/hiera"
	"simmer/runner/report"
)

func (a *app) lookupCommand() *cobra.Command {
	var strategy, knockout string
	var sorted, pairwise bool
	var show report.LookupOptions
	cmd := &cobra.Command{
		Use:     "lookup KEY",
		GroupID: groupUnderstand,
		Short:   "Print the value that Hiera has for a key",
		Long: "Classifies the node, and looks a key up as its recipes would. It needs no run list. Dots go on into the value. " +
			"With --json it prints the bare value.",
		Example: "simmer lookup ntp::servers --merge unique\nsimmer lookup db.hosts.0 --node db1 --explain",
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			merge, err := hiera.ParseMerge(mergeOf(strategy, knockout, sorted, pairwise))
			if err != nil {
				return err
			}
			in, err := a.job.Input(cmd.Context())
			if err != nil {
				return err
			}
			found, err := compile.Lookup(cmd.Context(), in, args[0], merge)
			if err != nil {
				return err
			}
			a.console.Diagnostics(found.Warnings)
			if found.Missing != nil {
				return found.Missing
			}
			return a.console.Lookup(found.Answer, show)
		},
	}
	flags := cmd.Flags()
	flags.Var(settings.Choice{Value: &strategy, Words: []string{"first", "unique", "hash", "deep"}}, "merge", "how to merge the levels, in place of lookup_options")
	flags.StringVar(&knockout, "knock-out-prefix", "", "with a deep merge, the `PREFIX` that removes a lower value")
	flags.BoolVar(&sorted, "sort-merged-arrays", false, "with a deep merge, sort the merged lists")
	flags.BoolVar(&pairwise, "merge-hash-arrays", false, "with a deep merge, merge lists of dicts item by item")
	flags.BoolVar(&show.Explain, "explain", false, "also list every file that was searched, and what it holds")
	flags.BoolVar(&show.Sensitive, "show-sensitive", false, "print a value that lookup_options make sensitive")
	settings.Mark(flags, settings.FlagOnly, "merge", "knock-out-prefix", "sort-merged-arrays", "merge-hash-arrays", "explain", "show-sensitive")
	return cmd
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
