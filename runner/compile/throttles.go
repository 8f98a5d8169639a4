package compile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/resources"
	"simmer/runner/interp"
	"simmer/runner/plan"
)

// throttles holds the throttles that are declared, and what is put inside them.
type throttles struct {
	star     *interp.Interpreter
	errs     *interp.Reporter
	frame    *frame
	resolver *resolver
	checks   *checks

	declared []*declaredThrottle
	uses     []throttleUse
}

// maxThrottleName bounds a throttle's name. It is listed in docs/reference/limits.md.
const maxThrottleName = 128

func (th *throttles) builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: `throttle(name, resource, ..., max = 1, until = [], timeout = "1m", wait = "30s", optional = False)`,
		Doc: "Lets at most `max` nodes of a fleet change what is inside it at once, and returns a handle. " +
			"Inside are the resources given here, named as for `before`, those whose `throttle` property names it, and the actions that `notify` names it for.\n\n" +
			"A node takes a slot just before its first such change, and waits up to `wait` for one. Without a slot a delayed notification stays owed, and anything else stops the run. " +
			"The slot is freed at the end of the run, once `until` passes: a command, `exists(path)` or a list of them, tried for up to `timeout`. " +
			"The node's health checks must pass too. " +
			"A node that fails keeps its slot. Without a fleet the node acts at once, and still waits for `until`.",
		Example: "db = throttle(\"db\", max = 1, until = \"pg_isready\")\nconf = file(\"/etc/postgresql/tuning.conf\", content = \"work_mem = 64MB\\n\")\n" +
			"notify(conf, service(\"postgresql\"), action = \"restart\", throttle = db)",
		Where: interp.InRecipe | interp.InExpansion, Call: th.throttle,
	}}
}

// A declaredThrottle is one call of throttle, and the handle that it returns.
type declaredThrottle struct {
	interp.Handle
	settings plan.Throttle
	callSite
	faulty bool
}

// A throttleUse puts resources, which may not be declared yet, inside a throttle, which
// may not be either.
type throttleUse struct {
	plan.Inside
	refs value.Value
	callSite
}

func (th *throttles) throttle(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	t := &declaredThrottle{callSite: callSite{pos: th.star.Caller(), scope: th.frame.scope}}
	var name string
	var most, until, timeout, wait starlark.Value
	first := min(len(args), 1)
	if err := eval.Unpack("throttle", args[:first], kwargs, "name", &name,
		"max??", &most, "until??", &until, "timeout??", &timeout, "wait??", &wait, "optional?", &t.optional); err != nil {
		return nil, err
	}
	if !validThrottleName(name) {
		return nil, diag.New(diag.Pos{}, "invalid name", "%q cannot name a throttle.", name).
			WithHint(fmt.Sprintf(`Use up to %d letters, digits, "_", "-", "." and ":", and start with a letter or a digit.`, maxThrottleName))
	}
	t.Handle = interp.NewHandle("throttle", name, "Pass it as the throttle of a resource or of notify. Elsewhere, use its .name.")
	before := th.errs.Mistakes
	d := th.errs.Draft(fmt.Sprintf("throttle %q", name), "argument", t.pos, nil)
	t.settings = plan.Throttle{
		Name: name, Source: source(t.pos), Until: th.checks.guards(d, "until", until),
		Max:     int(th.checks.setting(d, resources.Prop{Name: "max", Kind: resources.Int, Default: value.Int(1), Check: resources.Positive}, most).Int()),
		Timeout: th.checks.timeout(d, timeout),
		Wait:    th.checks.setting(d, resources.Prop{Name: "wait", Kind: resources.Duration, Default: value.Int(30)}, wait).Float(),
	}
	t.faulty = th.errs.Mistakes > before
	th.declared = append(th.declared, t)
	for _, arg := range args[first:] {
		th.uses = append(th.uses, throttleUse{plan.Inside{Throttle: name}, th.star.Argument(t.pos, "", arg), t.callSite})
	}
	return t, nil
}

// validThrottleName admits what is safe as a key in the fleet's store and as a word of a command.
func validThrottleName(name string) bool {
	plain := func(r rune) bool { return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' }
	return name != "" && len(name) <= maxThrottleName && plain(rune(name[0])) &&
		!strings.ContainsFunc(name, func(r rune) bool { return !plain(r) && !strings.ContainsRune("_-.:", r) })
}

// names reads a throttle argument: a handle, a name or a list of them.
func (th *throttles) names(given value.Value, pos diag.Pos) (names []string) {
	for _, v := range given.Items() {
		switch t, isHandle := v.Opaque().(*declaredThrottle); {
		case isHandle:
			names = append(names, t.Name())
		case v.Kind() == value.StringKind:
			names = append(names, v.Str())
		case !interp.IsBroken(v):
			th.errs.ReportAt(pos, "throttle", diag.New(pos, "invalid reference", "%s does not name a throttle.", v.Brief()).
				WithHint("Pass what throttle(...) returned, or its name."))
		}
	}
	return names
}

// putInside has the named throttles cover one action of what refs names, or all if it is "".
func (th *throttles) putInside(names []string, refs value.Value, action string, at callSite) {
	at.argument = "throttle"
	for _, name := range names {
		th.uses = append(th.uses, throttleUse{plan.Inside{Throttle: name, Action: action}, refs, at})
	}
}

// resolve returns the plan's throttles, and gives each step those that it is inside.
func (th *throttles) resolve() (all []plan.Throttle) {
	declared, used := th.distinct(), map[string]bool{}
	names := slices.Sorted(maps.Keys(declared))
	for _, t := range th.uses {
		if !t.scope.live() {
			used[t.Throttle] = true // what was inside has been removed with its whole
			continue
		}
		th.frame.inScope(t.scope, func() {
			if declared[t.Throttle] == nil {
				th.errs.ReportAt(t.pos, t.argument, interp.UnlessEcho(th.errs.RecipesCutShort, diag.New(t.pos, "unknown throttle",
					"Nothing declares throttle %q.", t.Throttle).
					WithHint(diag.Suggest(t.Throttle, names)).
					WithHint(fmt.Sprintf("Add throttle(%q), or include the recipe that has it.", t.Throttle))))
				return
			}
			named, _ := contrast(th.resolver.resolve(t.refs, t.callSite), group{})
			for _, r := range named.flatten() {
				r.Throttles, used[t.Throttle] = withThrottle(r.Throttles, t.Inside), true
			}
		})
	}
	for _, name := range names {
		t := declared[name]
		all = append(all, t.settings)
		if !used[name] && !t.optional && !th.errs.Faults.HasErrors() {
			th.errs.ReportAt(t.pos, "", diag.New(t.pos, "throttle is empty", "Nothing is inside throttle %q, so it holds nothing back.", name).
				WithHint("Give it resources, or pass it as the throttle of a resource or of notify.").AsWarning())
		}
	}
	return all
}

// distinct returns the first declaration of each name, and reports those that disagree with it.
func (th *throttles) distinct() map[string]*declaredThrottle {
	declared := map[string]*declaredThrottle{}
	for _, t := range th.declared {
		first := declared[t.Name()]
		switch a := t.settings; {
		case first == nil:
			declared[t.Name()] = t
		case t.faulty || first.faulty:
		case a.Max != first.settings.Max || a.Timeout != first.settings.Timeout || a.Wait != first.settings.Wait || !sameChecks(a.Until, first.settings.Until):
			th.frame.reportConflict(th.errs, t.callSite, first.callSite, diag.New(t.pos, "throttles conflict",
				"Throttle %q has other settings here than before.", t.Name()).
				WithHint(fmt.Sprintf("Make them agree, or declare it once and write throttle = %q on the resources.", t.Name())))
		}
	}
	return declared
}

// withThrottle adds in to a step's list, which stays sorted and says nothing twice.
func withThrottle(list []plan.Inside, in plan.Inside) []plan.Inside {
	if slices.ContainsFunc(list, func(have plan.Inside) bool { return have.Throttle == in.Throttle && have.Covers(in.Action) }) {
		return list
	}
	list = slices.DeleteFunc(list, func(have plan.Inside) bool { return have.Throttle == in.Throttle && in.Covers(have.Action) })
	list = append(list, in)
	slices.SortFunc(list, func(a, b plan.Inside) int {
		return cmp.Or(strings.Compare(a.Throttle, b.Throttle), strings.Compare(a.Action, b.Action))
	})
	return list
}
