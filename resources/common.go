package resources

import (
	"simmer/internal/value"
	"simmer/resources/claim"
)

// Common returns the properties that every resource takes.
func Common() Schema {
	const guards = " A guard is a shell command (true when it exits 0), a bool, `exists(path)`, or a list of them. " +
		"It runs in dry runs too, so it must only read. On `execute`, `bash` and `script` it runs with the resource's " +
		"`cwd`, `environment`, `user`, `group` and `umask`."
	const timings = " The timing is `\"delayed\"` (the default), `\"immediately\"`, `\"before\"` or `\"in_order\"`."
	return Schema{
		{Name: "action", Kind: String | List, Of: String, Doc: "What to do, or several things in turn. The default is the type's first action; `nothing` waits to be notified."},
		{Name: "only_if", Kind: Any, Doc: "Acts only if every guard is true. It cannot be `None`." + guards},
		{Name: "not_if", Kind: Any, Doc: "Acts only if no guard is true. Guards are as for `only_if`."},
		{Name: "ignore_failure", Kind: Bool | String, OneOf: []value.Value{value.Bool(true), value.Bool(false), value.String("quiet")}, Default: value.Bool(false), Doc: "Lets the run go on, and succeed, if this resource fails. A resource that fails notifies nobody."},
		{Name: "retries", Kind: Int, Default: value.Int(0), Check: notNegative, Doc: "How many more times to try after a failure."},
		{Name: "retry_delay", Kind: Duration, Default: value.Int(2), Doc: "How long to wait between tries."},
		{Name: "timeout", Kind: Duration, Check: Positive, Doc: "How long one try may take. A command that overruns is killed with its whole process group. A type that has a property of this name keeps its own."},
		{Name: "sensitive", Kind: Bool, Default: value.Bool(false), Doc: "Keeps the resource's diffs, commands and output out of what simmer prints. A new file that it writes gets mode `0600`, unless it has a `mode`."},
		{Name: "provider", Kind: String, Doc: "The provider to use, in place of the one that fits this node."},
		{Name: "extra", Kind: Dict, Doc: "Parameters for particular providers, by provider name. It adds to `defaults`: dicts merge, lists append, `replace(x)` replaces and `None` removes."},
		{Name: "notifies", Kind: List, Doc: "Actions to ask of other resources when this one changes, each as `(action, target)` or `(action, target, timing)`." + timings},
		{Name: "subscribes", Kind: List, Doc: "Actions to take when other resources change, each as `(action, source)` or `(action, source, timing)`. " +
			"In both, a fourth field `\"optional\"` lets the other resource be absent."},
		{Name: "throttle", Kind: Any, Doc: "Puts the resource, with its parts, inside a throttle: what `throttle(...)` returned, its name, or a list of them. A type that has a property of this name keeps its own."},
	}
}

// CommonRefused returns what every Chef resource takes and simmer's do not.
func CommonRefused() []Refusal {
	return []Refusal{
		{"compile_time", "Compiling changes nothing. Declare the resource earlier, and use deferred(...) for what it produces."},
		{"guard_interpreter", `Guards run in /bin/sh. Name another in the guard itself: "bash -c '...'".`},
		{"umask", `Set "mode", or on a command set "umask" there.`},
	}
}

func notNegative(v value.Value) error {
	if v.Float() < 0 {
		return &Mismatch{Problem: "must not be negative"}
	}
	return nil
}

// Positive is a Check for a number that must be above zero.
func Positive(v value.Value) error {
	if v.Float() <= 0 {
		return &Mismatch{Problem: "must be above zero", Hint: "Leave it out for the default."}
	}
	return nil
}

// userProp is a property that names a user.
func userProp(name, doc string) Prop {
	return Prop{Name: name, Kind: String | Int, Check: checkAccount, Public: true, Names: claim.User, Doc: doc}
}

// groupProp is a property that names a group.
func groupProp(name, doc string) Prop {
	p := userProp(name, doc)
	p.Names = claim.Group
	return p
}

func checkAccount(v value.Value) error {
	const highest = 1<<32 - 2 // the next id means "leave it alone" to chown
	if v.String() == "" || v.Int() < 0 || v.Int() > highest {
		return &Mismatch{Problem: "must be a name or an id, not " + v.Brief()}
	}
	return nil
}
