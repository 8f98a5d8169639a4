package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"simmer/runner/cookbook"
	"simmer/runner/node"
	"simmer/runner/repo"
)

// addCompletions has the shell complete flags from what the repo holds. Cobra
// supplies the completion command itself.
func (a *app) addCompletions(root *cobra.Command) {
	fromRepo := func(names func(r *repo.Repo) []string) cobra.CompletionFunc {
		return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			_ = a.configure(cmd) // a completion has no way to show an error
			earlier := typed[:strings.LastIndexByte(typed, ',')+1]
			var words []string
			for _, name := range names(repo.New(os.DirFS(a.job.Repo))) {
				words = append(words, earlier+name)
			}
			return words, cobra.ShellCompDirectiveNoFileComp
		}
	}
	folders := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	for flag, complete := range map[string]cobra.CompletionFunc{
		"repo":        folders,
		"state-dir":   folders,
		"color":       cobra.FixedCompletions([]string{"auto", "always", "never"}, cobra.ShellCompDirectiveNoFileComp),
		"node":        fromRepo(node.Names),
		"environment": fromRepo(func(r *repo.Repo) []string { return r.Stems("environments", ".json", ".yaml", ".yml", ".rb") }),
		"run-list":    fromRepo(runListEntries),
	} {
		_ = root.RegisterFlagCompletionFunc(flag, complete) // it fails only for an unknown flag
	}
}

func runListEntries(r *repo.Repo) (entries []string) {
	for _, book := range cookbook.Names(r) {
		for _, recipe := range r.Stems(cookbook.Root+"/"+book+"/recipes", ".star", ".yml", ".yaml") {
			entries = append(entries, strings.TrimSuffix(book+"::"+recipe, "::default"))
		}
	}
	for _, role := range r.Stems("roles", ".json", ".yaml", ".yml", ".rb") {
		entries = append(entries, "role["+role+"]")
	}
	return entries
}
