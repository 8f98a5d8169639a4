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
	"simmer/internal/manual"
	"simmer/internal/value"
	"simmer/resources"
	"simmer/runner/plan"
)

// maxThrottleName bounds a throttle's name. It is listed in docs/limits.md.
const maxThrottleName = 128

func throttleBuiltins() []builtin {
	return []builtin{{
		Entry: manual.Entry{
			Name: "throttle", Usage: `throttle(name, resource, ..., max = 1, until = [], timeout = "1m", wait = "30s", optional = False)`,
			Doc: "Lets at most `max` nodes of a fleet change what is inside it at once, and returns a handle. " +
				"Inside are the resources given here, named as for `before`, those whose `throttle` property names it, and the actions that `notify` names it for.\n\n" +
				"A node takes a slot just before its first such change, and waits up to `wait` for one. Without a slot a delayed notification stays owed, and anything else stops the run. " +
				"The slot is freed at the end of the run, once `until` passes: a command, `exists(path)` or a list of them, tried for up to `timeout`. " +
				"The node's health checks must pass too. " +
				"A node that fails keeps its slot. Without a fleet the node acts at once, and still waits for `until`.",
			Example: "db = throttle(\"db\", max = 1, until = \"pg_isready\")\nconf = file(\"/etc/postgresql/tuning.conf\", content = \"work_mem = 64MB\\n\")\n" +
				"notify(conf, service(\"postgresql\"), action = \"restart\", throttle = db)",
		},
		where: inRecipe | inExpansion, yields: true, call: (*compiler).throttle,
	}}
}

// A declaredThrottle is one call of throttle, and the handle that it returns.
type declaredThrottle struct {
	handle
	settings plan.Throttle
	site
	faulty bool
}

// A throttling puts resources, which may not be declared yet, inside a throttle, which
// may not be either.
type throttling struct {
	plan.Inside
	refs value.Value
	site
}

func (c *compiler) throttle(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	t := &declaredThrottle{site: site{pos: c.machine.Caller(), scope: c.scope}}
	var most, until, timeout, wait starlark.Value
	first := min(len(args), 1)
	if err := eval.Unpack("throttle", args[:first], kwargs, "name", &t.name,
		"max??", &most, "until??", &until, "timeout??", &timeout, "wait??", &wait, "optional?", &t.optional); err != nil {
		return nil, err
	}
	if !validThrottleName(t.name) {
		return nil, diag.New(diag.Pos{}, "invalid name", "%q cannot name a throttle.", t.name).
			WithHint(fmt.Sprintf(`Use up to %d letters, digits, "_", "-", "." and ":", and start with a letter or a digit.`, maxThrottleName))
	}
	t.standIn = standIn{"throttle " + t.name, "Pass it as the throttle of a resource or of notify. Elsewhere, use its .name."}
	before := c.mistakes
	d := c.draft(fmt.Sprintf("throttle %q", t.name), "argument", t.pos, nil)
	t.settings = plan.Throttle{
		Name: t.name, Source: source(t.pos), Until: c.checks(d, "until", until),
		Max:     int(c.setting(d, resources.Prop{Name: "max", Kind: resources.Int, Default: value.Int(1), Check: resources.Positive}, most).Int()),
		Timeout: c.checkTimeout(d, timeout),
		Wait:    c.setting(d, resources.Prop{Name: "wait", Kind: resources.Duration, Default: value.Int(30)}, wait).Float(),
	}
	t.faulty = c.mistakes > before
	c.throttles = append(c.throttles, t)
	for _, arg := range args[first:] {
		c.throttlings = append(c.throttlings, throttling{plan.Inside{Throttle: t.name}, c.argument(t.pos, "", arg), t.site})
	}
	return t, nil
}

// validThrottleName admits what is safe as a key in the fleet's store and as a word of a command.
func validThrottleName(name string) bool {
	plain := func(r rune) bool { return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' }
	return name != "" && len(name) <= maxThrottleName && plain(rune(name[0])) &&
		!strings.ContainsFunc(name, func(r rune) bool { return !plain(r) && !strings.ContainsRune("_-.:", r) })
}

// throttleNames reads a throttle argument: a handle, a name or a list of them.
func (c *compiler) throttleNames(given value.Value, pos diag.Pos) (names []string) {
	for _, v := range given.Items() {
		switch t, isHandle := v.Opaque().(*declaredThrottle); {
		case isHandle:
			names = append(names, t.name)
		case v.Kind() == value.StringKind:
			names = append(names, v.Str())
		case !isBroken(v):
			c.reportAt(pos, "throttle", diag.New(pos, "invalid reference", "%s does not name a throttle.", v.Brief()).
				WithHint("Pass what throttle(...) returned, or its name."))
		}
	}
	return names
}

// putInside has the named throttles cover one action of what refs names, or all if it is "".
func (c *compiler) putInside(names []string, refs value.Value, action string, at site) {
	at.argument = "throttle"
	for _, name := range names {
		c.throttlings = append(c.throttlings, throttling{plan.Inside{Throttle: name, Action: action}, refs, at})
	}
}

// settleThrottles gives the plan its throttles, and each step those that it is inside.
func (c *compiler) settleThrottles() {
	declared, used := c.distinctThrottles(), map[string]bool{}
	names := slices.Sorted(maps.Keys(declared))
	for _, t := range c.throttlings {
		if !t.scope.live() {
			used[t.Throttle] = true // what was inside has been removed with its whole
			continue
		}
		c.inScope(t.scope, func() {
			if declared[t.Throttle] == nil {
				c.reportAt(t.pos, t.argument, unlessEcho(c.recipesCutShort, diag.New(t.pos, "unknown throttle", "Nothing declares throttle %q.", t.Throttle).
					WithHint(diag.Suggest(t.Throttle, names)).WithHint(fmt.Sprintf("Add throttle(%q), or include the recipe that has it.", t.Throttle))))
				return
			}
			named, _ := contrast(c.resolve(t.refs, t.site), group{})
			for _, r := range named.flatten() {
				r.Throttles, used[t.Throttle] = withThrottle(r.Throttles, t.Inside), true
			}
		})
	}
	for _, name := range names {
		t := declared[name]
		c.plan.Throttles = append(c.plan.Throttles, t.settings)
		if !used[name] && !t.optional && !c.faults.HasErrors() {
			c.reportAt(t.pos, "", diag.New(t.pos, "throttle is empty", "Nothing is inside throttle %q, so it holds nothing back.", name).
				WithHint("Give it resources, or pass it as the throttle of a resource or of notify.").AsWarning())
		}
	}
}

// distinctThrottles returns the first declaration of each name, and reports those that disagree with it.
func (c *compiler) distinctThrottles() map[string]*declaredThrottle {
	declared := map[string]*declaredThrottle{}
	for _, t := range c.throttles {
		first := declared[t.name]
		switch a := t.settings; {
		case first == nil:
			declared[t.name] = t
		case t.faulty || first.faulty:
		case a.Max != first.settings.Max || a.Timeout != first.settings.Timeout || a.Wait != first.settings.Wait || !sameChecks(a.Until, first.settings.Until):
			c.reportConflict(t.site, first.site, diag.New(t.pos, "throttles conflict", "Throttle %q has other settings here than before.", t.name).
				WithHint(fmt.Sprintf("Make them agree, or declare it once and write throttle = %q on the resources.", t.name)))
		}
	}
	return declared
}

// reportConflict reports d at one declaration, with a note at the earlier one.
func (c *compiler) reportConflict(at, first site, d *diag.Diagnostic) {
	first.scope.trace(d.WithNote(first.pos, "it was first declared here"))
	c.inScope(at.scope, func() { c.reportAt(at.pos, "", d) })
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
