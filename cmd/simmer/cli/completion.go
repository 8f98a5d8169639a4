package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"simmer/internal/settings"
	"simmer/runner/cookbook"
	"simmer/runner/node"
	"simmer/runner/repo"
)

// completeFlag has the shell complete a flag, from what the repo holds if need be. Cobra
// supplies the completion command itself. start reads the command's settings into c.
func completeFlag(built *cobra.Command, s *settings.Setting, c *call, start func([]string) error) {
	fromRepo := func(names func(r *repo.Repo) []string) cobra.CompletionFunc {
		return func(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			_ = start(args) // a completion has no way to show an error
			earlier := typed[:strings.LastIndexByte(typed, ',')+1]
			var words []string
			for _, name := range names(repo.New(os.DirFS(c.job().Repo))) {
				words = append(words, earlier+name)
			}
			return words, cobra.ShellCompDirectiveNoFileComp
		}
	}
	var complete cobra.CompletionFunc
	switch {
	case len(s.Choices()) > 0:
		complete = cobra.FixedCompletions(s.Choices(), cobra.ShellCompDirectiveNoFileComp)
	case s.Is(settings.Folder):
		complete = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case s.Name == "node":
		complete = fromRepo(node.Names)
	case s.Name == "environment":
		complete = fromRepo(func(r *repo.Repo) []string { return r.Stems("environments", ".json", ".yaml", ".yml", ".rb") })
	case s.Name == "run-list":
		complete = fromRepo(runListEntries)
	default:
		return
	}
	_ = built.RegisterFlagCompletionFunc(s.Name, complete) // it fails only for an unknown flag
}

func completeArgument(words func(*call, string) []string, c *call, start func([]string) error) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		_ = start(args) // a completion has no way to show an error
		return words(c, typed), cobra.ShellCompDirectiveNoFileComp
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
