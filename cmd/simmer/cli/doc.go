package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"simmer/internal/diag"
	"simmer/internal/settings"
	"simmer/internal/terminal"
	"simmer/runner/compile"
	"simmer/runner/cookbook"
	"simmer/runner/facts"
	"simmer/tools/doc"
)

type docOptions struct {
	format, output string
	builtin        bool
}

func (a *app) docCommand() *cobra.Command {
	var o docOptions
	cmd := &cobra.Command{
		Use:     "doc [NAME]",
		GroupID: groupUnderstand,
		Short:   "Explain a resource, function, fact or command, or write the whole reference",
		Long: "Prints what is documented under a name, or without one lists every name. " +
			"A property, action, extra or flag follows its owner and a dot. In a repo, what its cookbooks declare is included.\n\n" +
			"With -o it writes the whole reference to a folder, where it replaces only files that it wrote before. " +
			"The HTML is a site with search that needs no server.",
		Example: "simmer doc template\nsimmer doc file.mode\nsimmer doc resources\nsimmer doc --format html -o site",
		Args:    arguments(0, 2), // the name of a subcommand has two words
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case o.output == "" && cmd.Flags().Changed("format"):
				return errors.New("--format needs a folder to write to: add -o DIR")
			case o.output == "":
				return a.showDoc(cmd.Context(), o, args)
			case len(args) > 0:
				return errors.New("-o writes the whole reference: leave out either it or the name")
			}
			return a.writeDoc(cmd.Context(), o)
		},
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return a.completeDoc(cmd, o, typed), cobra.ShellCompDirectiveNoFileComp
		},
	}
	flags := cmd.Flags()
	o.format = doc.Formats()[0]
	flags.Var(settings.Choice{Value: &o.format, Words: doc.Formats()}, "format", "what -o writes")
	flags.StringVarP(&o.output, "output", "o", "", "write the whole reference to `DIR`")
	flags.BoolVar(&o.builtin, "builtin", false, "leave out the repo's cookbooks")
	settings.Mark(flags, settings.FlagOnly, "format", "output", "builtin")
	// These fail only for an unknown flag.
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(doc.Formats(), cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.MarkFlagDirname("output")
	return cmd
}

func (a *app) showDoc(ctx context.Context, o docOptions, args []string) error {
	ref, err := a.reference(ctx, o, nil)
	if err != nil && !o.builtin {
		faults := diag.From(err)
		first := faults[max(slices.IndexFunc(faults, func(d *diag.Diagnostic) bool { return !d.Warning }), 0)]
		a.console.Diagnostics(diag.List{first.AsWarning(),
			diag.New(diag.Pos{}, "cookbooks left out", "The repo does not load, so only what is built in is shown.").AsWarning()})
		ref, err = a.reference(ctx, docOptions{builtin: true}, nil)
	}
	if err != nil {
		return err
	}
	screen := doc.Screen{Width: terminal.Width(a.stdout), Colors: a.console.Colors}
	if len(args) == 0 {
		if a.console.JSON {
			return a.console.Document(ref)
		}
		return screen.Index(a.console.Out, ref)
	}
	answer, err := ref.Find(strings.Join(args, " "))
	switch {
	case err != nil:
		return err
	case a.console.JSON:
		return a.console.Document(answer)
	}
	return screen.Answer(a.console.Out, answer)
}

// writeDoc does not fall back as showDoc does, lest half a reference be published.
func (a *app) writeDoc(ctx context.Context, o docOptions) error {
	ref, err := a.reference(ctx, o, nil)
	if err != nil {
		return err
	}
	paths, err := ref.Write(o.format, o.output)
	switch {
	case err != nil:
		return err
	case a.console.JSON:
		return a.console.Document(map[string][]string{"files": paths})
	case !a.console.Quiet:
		fmt.Fprintf(a.console.Out, "Wrote %s to %s.\n", terminal.Count(len(paths), "file"), terminal.Safe(o.output))
	}
	return nil
}

func (a *app) completeDoc(cmd *cobra.Command, o docOptions, typed string) []string {
	_ = a.configure(cmd) // a completion has no way to show an error
	// A press of the tab key must not run a repo's ENC, or the programs in its facts.d.
	a.job.ENC = ""
	ref, err := a.reference(cmd.Context(), o, facts.New(cmd.Context(), facts.Options{}))
	if err != nil {
		if ref, err = a.reference(cmd.Context(), docOptions{builtin: true}, nil); err != nil {
			return nil
		}
	}
	return ref.Complete(typed)
}

// reference documents simmer and the repo. given, unless it is nil, replaces the node's facts.
func (a *app) reference(ctx context.Context, o docOptions, given compile.Facts) (*doc.Reference, error) {
	catalog, err := a.catalog(ctx, o, given)
	if err != nil {
		return nil, err
	}
	return doc.New(catalog, documentedCommands()), nil
}

// documentedCommands returns a fresh tree, since cobra adds to the running one
// what depends on how it was called.
func documentedCommands() *cobra.Command {
	root := new(app).rootCommand()
	root.InitDefaultHelpFlag()
	root.InitDefaultVersionFlag()
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Long = "Prints a script that has a shell complete commands, flags, recipes, nodes and the names that `simmer doc` knows."
		completion.Example = "simmer completion bash > /etc/bash_completion.d/simmer"
		for _, shell := range completion.Commands() {
			shell.Long = "Prints the script for " + shell.Name() + ". Its `--help` says where to put it."
		}
	}
	return root
}

func (a *app) catalog(ctx context.Context, o docOptions, given compile.Facts) (*compile.Catalog, error) {
	if o.builtin || lacksCookbooks(a.job.Repo) {
		return doc.BuiltIn(ctx)
	}
	in, err := a.job.Input(ctx)
	if err != nil {
		return nil, err
	}
	in.Print = nil
	if given != nil {
		in.Facts = given
	}
	return compile.Describe(ctx, in)
}

// lacksCookbooks reports whether dir is there and is no repo. One that is missing is a mistake.
func lacksCookbooks(dir string) bool {
	_, dirErr := os.Stat(dir)
	_, err := os.Lstat(filepath.Join(dir, cookbook.Root))
	return dirErr == nil && errors.Is(err, os.ErrNotExist)
}
