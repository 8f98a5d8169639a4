package cooktest

import (
	"context"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/manual"
	"simmer/internal/value"
	"simmer/tools/trial"
)

// A Trier makes a trial, for the function of that name. Its error holds what the trial has printed.
type Trier func(context.Context, trial.Request) (*trial.Outcome, error)

func trialManual() manual.Entry {
	return manual.Entry{
		Name:  "trial",
		Usage: `trial(run_list = COOKBOOK, attributes = {}, check = None, network = False)`,
		Doc: "In a test, does what `simmer try` does: it converges a run list twice in a throw-away overlay of this machine, or of the `--root` of `simmer test`. " +
			"The test fails if a run does, if the second changes anything, or if the shell command `check` fails inside.\n\n" +
			"The result has the paths that were `added`, `changed` and `removed`, and what was `skipped` since it needs a running machine.",
		Example: "def test_converges():\n    done = trial(check = \"grep -q Welcome /etc/motd\")\n    assert.eq(done.removed, [])",
		In:      "tests/default.star",
	}
}

func (s *suite) trial(thread *starlark.Thread, name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var runList starlark.Value = starlark.String(s.book)
	var request trial.Request
	attributes := starlark.NewDict(0)
	err := eval.Unpack(name, args, kwargs, "run_list??", &runList, "attributes??", &attributes, "check??", &request.Check, "network?", &request.Network)
	if err != nil {
		return nil, err
	}
	given, err := eval.ToValue(starlark.Tuple{runList, attributes}, eval.Of(thread).Caller())
	if err != nil {
		return nil, err
	}
	request.RunList, request.Attributes = strings.Join(given.List()[0].Strings(), ","), given.List()[1]
	outcome, err := s.try(s.ctx, request)
	if err != nil {
		return nil, diag.New(diag.Pos{}, "trial failed", "%v", err)
	}
	lists := map[string][]string{}
	for _, c := range outcome.Changes {
		lists[c.Change] = append(lists[c.Change], c.Path)
	}
	for _, f := range outcome.First.Forgone {
		lists["skipped"] = append(lists["skipped"], f.Summary)
	}
	names, fields := []string{"added", "changed", "removed", "skipped"}, &value.Map{}
	for _, name := range names {
		fields.Set(name, value.Strings(lists[name]...))
	}
	return eval.RecordOf("trial", names, fields), nil
}
