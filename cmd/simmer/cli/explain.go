package cli

import (
	"context"

	"github.com/spf13/cobra"

	"simmer/runner/compile"
	"simmer/tools/explain"
)

func (a *app) explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "explain THING [OTHER]",
		GroupID: groupUnderstand,
		Short:   "Say why a thing is in the plan, or why it comes before another",
		Long: "Compiles the node's plan, and says why a thing is in it, why at that place, and where its values come from, each with its file and line. " +
			"A thing is a resource, recipe, cookbook, role, attribute, parameter, constant, tag, collected list or absolute path. " +
			"A bare name shows all that it names, and these pick one: TYPE[NAME], recipe[x], cookbook[x], role[x], attribute[a.b], parameter[x::y], const.x, tag[x], collected[x].\n\n" +
			"Given two resources, recipes or cookbooks, it says why the first comes before the second, or that it does not. " +
			"--verbose adds built-in defaults, and the places that were searched in vain.",
		Example: "simmer explain 'service[ntp]'\nsimmer explain /etc/ntp.conf\nsimmer explain ntp::server --node db1\nsimmer explain 'recipe[ntp]' 'recipe[web]'",
		Args:    arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			in, compiled, err := a.compileWithAccount(cmd.Context())
			if err != nil {
				return err
			}
			var answers []*explain.Answer
			e := explain.New(compiled, in.Repo)
			if len(args) == 1 {
				answers, err = e.Thing(args[0])
			} else {
				answers, err = e.Order(args[0], args[1])
			}
			if err != nil {
				return err
			}
			if a.console.JSON {
				return a.console.Document(map[string]any{"node": compiled.Plan.Node, "answers": answers})
			}
			return explain.Write(a.console.Out, answers, explain.Style{Colors: a.console.Colors, Verbose: a.console.Verbose})
		},
	}
	cmd.Flags().AddFlagSet(a.fleetFlags())
	return cmd
}

// compileWithAccount compiles the node's whole plan, and shows the warnings.
func (a *app) compileWithAccount(ctx context.Context) (compile.Input, *compile.Result, error) {
	if _, err := a.brief(ctx, nil); err != nil {
		return compile.Input{}, nil, err
	}
	defer a.warnOfFleet()
	in, err := a.job.Input(ctx)
	if err != nil {
		return in, nil, err
	}
	in.Explain = true
	compiled, err := compile.Compile(ctx, in)
	if err == nil {
		a.console.Diagnostics(compiled.Warnings)
	}
	return in, compiled, err
}
