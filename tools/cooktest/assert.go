package cooktest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/manual"
)

// An assertion is one function of "assert". check gets its arguments, in the order
// of params, and returns what is wrong, or "".
type assertion struct {
	name, params, doc, example string
	check                      func(s *suite, t *starlark.Thread, args []starlark.Value) (string, error)
}

func assertions() []assertion {
	return []assertion{
		{"eq", "got, want", "Requires two values to be equal. Texts of several lines are shown as a diff.", `assert.eq(motd.mode, "0644")`, equal},
		{"ne", "got, other", "Requires two values to differ.", `assert.ne(motd.content, "")`, differ},
		{"true", "condition", "Requires a value to be true.", `assert.true(plan.has("file[/etc/motd]"))`, truth(true)},
		{"false", "condition", "Requires a value to be false.", `assert.false(plan.has("package[telnetd]"))`, truth(false)},
		{"contains", "whole, part", "Requires text, a list or a dict to hold something.", `assert.contains(motd.content, "Welcome")`, membership(true)},
		{"lacks", "whole, part", "Requires text, a list or a dict not to hold something.", `assert.lacks(motd.content, "debug")`, membership(false)},
		{"matches", "text, pattern", "Requires a regular expression to match somewhere in a text. `^` and `$` match at each line.", `assert.matches(motd.content, r"^Welcome\b")`, matches},
		{"before", "first, then", "Requires one resource to run before another, which may be given by its id.", `assert.before(motd, "service[ssh]")`, before},
		{"notifies", "source, action, target, timing?", "Requires a resource to notify another, which may be given by its id. Unless it is given, any timing will do.", `assert.notifies(motd, "reload", "service[ssh]")`, notifies},
		{"fails", "function, pattern", "Requires a function to fail, as when it compiles with a bad parameter, with an error that a regular expression matches.", `assert.fails(lambda: compile(params = {"colour": 1}), "unknown parameter")`, fails},
	}
}

// Manual documents what a test can call.
func Manual() []manual.Entry {
	const opening = "def test_motd():\n    plan = compile(facts = {\"os\": {\"family\": \"Debian\"}})\n    motd = plan.resource(\"file[/etc/motd]\")\n    "
	entries := []manual.Entry{{
		Name:  "compile",
		Usage: `compile(run_list = COOKBOOK, facts = {}, attributes = {}, params = {}, constants = {}, tags = [], node = "test.example.com", environment = None, site = False, nodes = None)`,
		Doc: "In a test, compiles a run list for a made-up node, and returns the plan. `facts` is laid over those of a small Debian 12, and `attributes` stands for the node file. " +
			"`params` are for the first recipe, or under keys such as `\"ntp::server\"` for any. The repo's `site.star` and `hiera.yaml` count only if `site` is set. " +
			"`nodes` is what `search` finds in place of the repo's saved nodes: by name, a dict of any of `environment`, `tags`, `roles`, `recipes`, `facts` and `exports`.\n\n" +
			"The plan has `resource(id)`, `has(id)`, `resources`, `ids`, `recipes`, `params`, `attributes`, `tags`, `warnings`, `exports`, and by name `throttles` and `health_checks`. " +
			"A resource has each property that is set, with a template's rendered text as `content`, and `id`, `type`, `name`, `action`, `provider`, `properties`, `extra`, " +
			"`only_if`, `not_if`, `notifies`, `throttles`, `sensitive` and `parts`. Deferred text reads as `<secret NAME>` or `<deferred COMMAND>`.",
		Example: opening + `assert.eq(motd.action, ["create"])`, In: "tests/default.star",
	}, trialManual()}
	for _, a := range assertions() {
		entries = append(entries, manual.Entry{
			Name: "assert." + a.name, Usage: "assert." + a.name + "(" + strings.ReplaceAll(a.params, "?", " = None") + ", message = \"\")",
			Doc: a.doc, Example: opening + a.example, In: "tests/default.star",
		})
	}
	return entries
}

func (s *suite) assertions() starlark.Value {
	all := assertions()
	var names []string
	for _, a := range all {
		names = append(names, a.name)
	}
	return &eval.Record{Kind: "assert", Names: names, Lookup: func(name string) (starlark.Value, error) {
		a := all[slices.Index(names, name)]
		return eval.Builtin("assert."+name, func(t *starlark.Thread, name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			params := strings.Split(a.params, ", ")
			values, message := make([]starlark.Value, len(params)), ""
			var pairs []any
			for i, param := range params {
				pairs = append(pairs, param, &values[i])
			}
			if err := eval.Unpack(name, args, kwargs, append(pairs, "message?", &message)...); err != nil {
				return nil, err
			}
			problem, err := a.check(s, t, values)
			if problem != "" && err == nil {
				err = diag.New(diag.Pos{}, "assertion failed", "%s", strings.TrimSpace(message+"\n"+problem))
			}
			return starlark.None, err
		}), nil
	}}
}

func unless(holds bool, format string, args ...any) string {
	if holds {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

// shown returns a value for a message, with text of several lines as it is.
func shown(v starlark.Value) string {
	if text, _ := starlark.AsString(v); strings.Contains(text, "\n") {
		return "this text:\n" + strings.TrimSuffix(text, "\n")
	}
	return v.String()
}

func equal(_ *suite, t *starlark.Thread, args []starlark.Value) (string, error) {
	same, err := eval.Equal(t, args[0], args[1])
	got, _ := starlark.AsString(args[0])
	want, _ := starlark.AsString(args[1])
	if !same && strings.Contains(got, "\n") && strings.Contains(want, "\n") {
		return udiff.Unified("want", "got", want, got), err
	}
	return unless(same, "It is %s, not %s.", args[0], args[1]), err
}

func differ(_ *suite, t *starlark.Thread, args []starlark.Value) (string, error) {
	same, err := eval.Equal(t, args[0], args[1])
	return unless(!same, "Both are %s.", args[0]), err
}

func truth(want bool) func(*suite, *starlark.Thread, []starlark.Value) (string, error) {
	return func(_ *suite, _ *starlark.Thread, args []starlark.Value) (string, error) {
		return unless(bool(args[0].Truth()) == want, "It is %s.", args[0]), nil
	}
}

func membership(want bool) func(*suite, *starlark.Thread, []starlark.Value) (string, error) {
	return func(_ *suite, t *starlark.Thread, args []starlark.Value) (string, error) {
		holds, err := eval.In(t, args[1], args[0])
		return unless(holds == want, "%s is %sin %s", args[1], unless(holds, "not "), shown(args[0])), err
	}
}

func search(pattern starlark.Value, text string) (bool, error) {
	expression, ok := starlark.AsString(pattern)
	if !ok {
		return false, fmt.Errorf("a pattern is a string, not a %s", pattern.Type())
	}
	return regexp.MatchString("(?m)"+expression, text)
}

func matches(_ *suite, _ *starlark.Thread, args []starlark.Value) (string, error) {
	text, isText := starlark.AsString(args[0])
	found, err := search(args[1], text)
	return unless(found && isText, "%s does not match %s", args[1], shown(args[0])), err
}

// pair returns two resources of one plan, of which the second may be given by its id.
func pair(first, second starlark.Value) (a, b *resource, err error) {
	a, _ = first.(*resource)
	b, _ = second.(*resource)
	if id, isID := starlark.AsString(second); isID && a != nil {
		step, err := a.of.find(id)
		if err != nil {
			return nil, nil, err
		}
		b = a.of.resource(step)
	}
	if a == nil || b == nil || a.of != b.of {
		return nil, nil, diag.New(diag.Pos{}, "invalid call", "It takes two resources of one plan.").
			WithHint(`Get the first with plan.resource("type[name]").`)
	}
	return a, b, nil
}

func before(_ *suite, _ *starlark.Thread, args []starlark.Value) (string, error) {
	a, b, err := pair(args[0], args[1])
	if err != nil {
		return "", err
	}
	return unless(slices.Index(a.of.steps, a.step) < slices.Index(a.of.steps, b.step), "%s does not run before %s.", a, b), nil
}

func notifies(_ *suite, _ *starlark.Thread, args []starlark.Value) (string, error) {
	a, b, err := pair(args[0], args[2])
	if err != nil {
		return "", err
	}
	for _, n := range a.step.Notifies {
		if n.Target == b.step.Key && args[1] == starlark.String(n.Action) && (args[3] == nil || args[3] == starlark.None || args[3] == starlark.String(n.Timing)) {
			return "", nil
		}
	}
	return fmt.Sprintf("The notifications of %s are %s.", a, a.of.notifications(a.step)), nil
}

func fails(s *suite, t *starlark.Thread, args []starlark.Value) (string, error) {
	if _, callable := args[0].(starlark.Callable); !callable {
		return "", diag.New(diag.Pos{}, "invalid call", "assert.fails takes a function, not a %s.", args[0].Type()).
			WithHint("Write lambda: before the call.")
	}
	s.compileErrors = nil
	_, err := eval.Of(t).Call(args[0])
	if err == nil {
		return "It did not fail.", nil
	}
	faults := diag.From(err)
	if s.compileErrors != nil {
		faults = s.compileErrors
	}
	// Not the excerpts, in which a pattern might find the very line that it was copied from.
	var text string
	for _, d := range faults {
		text += d.Summary + ": " + d.Detail + " " + d.Hint + "\n"
	}
	found, err := search(args[1], text)
	return unless(found, "It failed in another way:\n%s", text), err
}
