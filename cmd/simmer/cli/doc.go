package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"simmer/internal/diag"
	"simmer/internal/settings"
	"simmer/internal/terminal"
	"simmer/runner"
	"simmer/runner/facts"
	"simmer/tools/doc"
)

type docOptions struct {
	Format  string `flag:"format" is:"flag-only" choices:"markdown html json" default:"markdown" help:"what -o writes"`
	Output  string `flag:"output,o" is:"flag-only folder" help:"write the whole reference to {DIR}"`
	BuiltIn bool   `flag:"builtin" is:"flag-only" help:"leave out the repo's cookbooks"`
}

func docCommand() command {
	return command{
		use:   "doc [NAME]",
		group: groupUnderstand,
		short: "Explain a resource, function, fact or command, or write the whole reference",
		long: "Prints what is documented under a name, or without one lists every name. " +
			"A property, action, extra or flag follows its owner and a dot. In a repo, what its cookbooks declare is included.\n\n" +
			"With -o it writes the whole reference to a folder, where it replaces only files that it wrote before. " +
			"The HTML is a site with search that needs no server.",
		example:  "simmer doc template\nsimmer doc file.mode\nsimmer doc resources\nsimmer doc --format html -o site",
		most:     2, // the name of a subcommand has two words
		takes:    fetching + compiling,
		options:  docOptions{},
		reads:    readsAnyRepo,
		run:      runDoc,
		complete: completeDoc,
	}
}

func runDoc(c *call) error {
	o, job := optionsOf[docOptions](c), c.job()
	if o.BuiltIn {
		job = nil
	}
	switch {
	case o.Output == "" && c.values.Source("format") == settings.Typed:
		return errors.New("--format needs a folder to write to: add -o DIR")
	case o.Output == "":
		return showDoc(c, job)
	case len(c.args) > 0:
		return errors.New("-o writes the whole reference: leave out either it or the name")
	}
	return writeDoc(c, job, o)
}

func showDoc(c *call, job *runner.Job) error {
	ref, err := doc.Of(c.cmd.Context(), job, nil, documentedCommands())
	if err != nil && job != nil {
		faults := diag.From(err)
		first := faults[max(slices.IndexFunc(faults, func(d *diag.Diagnostic) bool { return !d.Warning }), 0)]
		leftOut := diag.New(diag.Pos{}, "cookbooks left out", "The repo does not load, so only what is built in is shown.")
		c.console.Diagnostics(diag.List{first.AsWarning(), leftOut.AsWarning()})
		return showDoc(c, nil)
	}
	if err != nil {
		return err
	}
	screen := doc.Screen{Width: terminal.Width(c.stdout), Colors: c.console.Colors}
	if len(c.args) == 0 {
		if c.console.JSON {
			return c.console.Document(ref)
		}
		return screen.Index(c.console.Out, ref)
	}
	answer, err := ref.Find(strings.Join(c.args, " "))
	switch {
	case err != nil:
		return err
	case c.console.JSON:
		return c.console.Document(answer)
	}
	return screen.Answer(c.console.Out, answer)
}

// writeDoc does not fall back as showDoc does, lest half a reference be published.
func writeDoc(c *call, job *runner.Job, o docOptions) error {
	ref, err := doc.Of(c.cmd.Context(), job, nil, documentedCommands())
	if err != nil {
		return err
	}
	paths, err := ref.Write(o.Format, o.Output)
	if err != nil {
		return err
	}
	text := fmt.Sprintf("Wrote %s to %s.", terminal.Count(len(paths), "file"), terminal.Safe(o.Output))
	return c.done(map[string][]string{"files": paths}, text)
}

func completeDoc(c *call, typed string) []string {
	// A press of the tab key must not run a repo's ENC, or the programs in its facts.d.
	ctx, job := c.cmd.Context(), c.job()
	job.ENC = ""
	if optionsOf[docOptions](c).BuiltIn {
		job = nil
	}
	ref, err := doc.Of(ctx, job, facts.New(ctx, facts.Options{}), documentedCommands())
	if err != nil {
		ref, err = doc.Of(ctx, nil, nil, documentedCommands())
	}
	if err != nil {
		return nil
	}
	return ref.Complete(typed)
}

// documentedCommands returns a whole tree, since the running one holds only what was called.
// Its root also lists the settings that most commands take, so that each has one place to link to.
func documentedCommands() *cobra.Command {
	top := rootCommand()
	top.takes = fetching + compiling + "identity"
	root := top.build(&call{}, sharedSettings())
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
