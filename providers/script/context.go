package script

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/manual"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/command"
	"simmer/providers/files"
	"simmer/providers/host"
	"simmer/resources"
)

// A turn is one call of an action.
type turn struct {
	*providers.Turn
	ctx     context.Context
	library *library
	cause   error // what the machine said to the call that failed
	// informed says that the action has learned something of the machine, on which what it
	// proposes from then on may depend.
	informed bool
}

// A method is one function of ctx.
type method struct {
	manual.Entry
	call func(t *turn, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error)
}

func methods() []method {
	entry := func(name, usage, doc, body string) manual.Entry {
		return manual.Entry{
			Name: "ctx." + name, Usage: "ctx." + name + usage, Doc: doc, In: "providers/example.star",
			Example: "def install(ctx, r):\n    " + body + "\n\nprovider(\"example\", extends = \"apt\", actions = {\"install\": install})",
		}
	}
	rendering := func(e manual.Entry) manual.Entry {
		e.Example = "resource_type(\"noted_package\", extends = \"package\", props = {\"notice\": prop(\"template\")})\n\n" +
			strings.Replace(e.Example, "extends = \"apt\"", "provides = \"noted_package\"", 1)
		return e
	}
	return []method{
		{entry("query", "(command, user = None, group = None, cwd = None, environment = None, input = None)",
			"Runs a command that only reads, in dry runs too, and returns its `stdout`, `stderr`, `exit` and `ok`. "+
				"The command is a list of a program and its arguments, or a string for `/bin/sh`. A status other than 0 is no error. "+
				"Pass a password as `input`, where other users cannot see it.",
			"if not ctx.query([\"dpkg\", \"--status\", r.name]).ok:\n        ctx.super()"), (*turn).query},
		{entry("read", "(path, required = False)", "Returns what a file holds, or `None` if there is none. In a dry run it sees the changes of earlier resources. "+
			"With `required` a missing file fails the resource, except in a dry run where an earlier step may bring it.",
			"if \"nopackages\" not in (ctx.read(\"/proc/cmdline\") or \"\"):\n        ctx.super()"), (*turn).read},
		{entry("stat", "(path)", "Describes a path without following a link at its end, or returns `None` if nothing is there. "+
			"The fields are `kind` (`\"file\"`, `\"folder\"`, `\"link\"` and so on), `mode`, `owner`, `group`, `uid`, `gid`, `size`, `mtime` and a link's `target`.",
			"if ctx.stat(\"/etc/frozen\") == None:\n        ctx.super()"), (*turn).stat},
		{entry("list", "(path)", "Returns the names in a folder, in byte order, or `None` if there is none.",
			"if r.name not in (ctx.list(\"/opt\") or []):\n        ctx.super()"), (*turn).list},
		{entry("spares", "(path)", "Whether a purge must leave a path: a resource manages it or something inside it, or a package is being unpacked there.",
			"if not ctx.spares(\"/etc/apt/preferences\"):\n        ctx.change(\"drop old pins\", remove = \"/etc/apt/preferences\")"), (*turn).spares},
		{rendering(entry("rendered", "(template)", "Returns the text of a template that one of the resource's `template` properties names. "+
			"It was rendered while compiling, with `name`, the resource's properties, and the entries of a dict property called `variables`.",
			"ctx.change(\"write the notice\", write = \"/etc/notice\", content = ctx.rendered(r.notice))")), (*turn).rendered},
		{entry("change", "(summary, ...)", changeDoc(),
			"ctx.super()\n    ctx.change(\"note \" + r.name, write = \"/var/lib/wanted-\" + r.name, content = \"yes\\n\", mode = \"0644\")"), (*turn).change},
		{entry("super", "()", "Adds what the next ancestor that has this action proposes, be it Starlark or Go. "+
			"In an `expand` function it declares the ancestor's resources, or a part that the ancestor carries out.",
			"ctx.log(\"installing \" + r.name)\n    ctx.super()"), (*turn).super},
		{entry("then", "(function)", "Asks for another round: the function is called like an action once what has been proposed so far is done. "+
			"If something has been proposed, a dry run stops here and reports that the resource may change.",
			"ctx.super()\n    ctx.then(lambda ctx, r: ctx.log(ctx.query([\"dpkg-query\", \"-W\", r.name]).stdout))"), (*turn).then},
		{entry("log", "(message, level = \"info\")", "Logs a message at `debug`, `info`, `warn` or `error`. It is no change. `print` logs at `info`.",
			"ctx.log(r.name + \" is managed elsewhere\", level = \"warn\")"), (*turn).log},
	}
}

// Manual documents the functions of ctx.
func Manual() (entries []manual.Entry) {
	for _, m := range methods() {
		entries = append(entries, m.Entry)
	}
	return entries
}

func (t *turn) context() starlark.Value {
	all := methods()
	names := []string{"action"}
	for _, m := range all {
		names = append(names, m.Name[len("ctx."):])
	}
	return &eval.Record{Kind: "ctx", Names: names, Lookup: func(name string) (starlark.Value, error) {
		if name == "action" {
			return starlark.String(t.Action), nil
		}
		m := all[slices.Index(names, name)-1]
		// The turn is looked up at the call, since a later round may use an earlier one's ctx.
		return eval.Builtin(m.Name, func(_ *starlark.Thread, _ string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			now := t.library.turn
			result, err := m.call(now, args, kwargs)
			now.informed = now.informed || slices.Contains([]string{"query", "read", "stat", "list"}, name)
			if err != nil && !errors.As(err, new(*diag.Diagnostic)) {
				now.cause = err
			}
			return result, err
		}), nil
	}}
}

func (t *turn) resource() starlark.Value {
	return Resource(t.Resource, t.Action, t.library.scripts.Types[t.Type])
}

// Resource returns the r that a provider's function receives. props names all the
// type's properties, so that those that are unset read as None.
func Resource(r providers.Resource, action string, props []string) starlark.Value {
	own := []string{"name", "id", "type", "action", "extra", "is_set"}
	record := &eval.Record{Kind: r.ID, Names: slices.Concat(props, own), Lookup: func(name string) (starlark.Value, error) {
		switch i := slices.Index(own, name); {
		case i < 0 || slices.Contains(props, name):
			return eval.Frozen(r.Props.Get(name)), nil
		case name == "extra":
			return eval.Frozen(r.Extra.Value()), nil
		case name == "is_set":
			return IsSet(r, props), nil
		default:
			return starlark.String([]string{r.Name, r.ID, r.Type, action}[i]), nil
		}
	}}
	return eval.PropertyRecord{Record: record, Properties: func() *value.Map { return r.Props }}
}

// IsSet returns the method that tells whether a resource was given a property.
func IsSet(r providers.Resource, props []string) starlark.Value {
	return eval.Builtin("is_set", func(_ *starlark.Thread, callee string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		var name string
		if err := eval.Unpack(callee, args, kwargs, "property", &name); err != nil {
			return nil, err
		}
		if !slices.Contains(props, name) {
			return nil, diag.New(diag.Pos{}, "unknown property", "%s has no property %q.", r.ID, name).WithHint(diag.Choices(name, props))
		}
		return starlark.Bool(!r.Props.Get(name).IsNull() && !slices.Contains(r.Defaulted, name)), nil
	})
}

// commandOptions are the properties of execute that say how a command runs.
func commandOptions(names ...string) (schema resources.Schema) {
	all := resources.Execute().Props
	for _, name := range append([]string{"user", "group", "cwd", "environment", "input", "umask"}, names...) {
		schema = append(schema, *all.Find(name))
	}
	return schema
}

// options checks keyword arguments against a schema.
func options(callee string, schema resources.Schema, kwargs []starlark.Tuple) (*value.Map, error) {
	var faults diag.List
	d := resources.Draft{Label: callee, Noun: "argument", Props: &value.Map{}, Report: func(_ string, fault *diag.Diagnostic) { faults.Add(fault) }}
	given := &value.Map{}
	for _, pair := range kwargs {
		v, err := eval.ToValue(pair[1], diag.Pos{})
		if err != nil {
			return nil, err
		}
		given.Set(string(pair[0].(starlark.String)), v)
	}
	d.SetAll(schema, given)
	if len(faults) > 0 {
		return nil, faults[0]
	}
	return d.Props, nil
}

func commandOf(line value.Value, given *value.Map) host.Command {
	c := command.Setting(given)
	c.Argv, c.Stdin = command.Argv(line), given.Get("input").Str()
	return c
}

func (t *turn) query(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if len(args) == 1 {
		kwargs = append(slices.Clip(kwargs), starlark.Tuple{starlark.String("command"), args[0]})
	}
	given, err := options("ctx.query", commandOptions("command"), kwargs)
	if err == nil && given.Get("command").IsNull() {
		err = diag.New(diag.Pos{}, "invalid call", "ctx.query takes one command.").WithHint(`Write ctx.query(["program", "argument"]).`)
	}
	if err != nil {
		return nil, err
	}
	out, err := t.Host.Query(t.ctx, commandOf(given.Get("command"), given))
	return record("output", []string{"stdout", "stderr", "exit", "ok"},
		value.String(out.Stdout), value.String(out.Stderr), value.Int(int64(out.Exit)), value.Bool(out.Exit == 0)), err
}

func record(kind string, names []string, values ...value.Value) starlark.Value {
	return &eval.Record{Kind: kind, Names: names, Lookup: func(name string) (starlark.Value, error) {
		return eval.FromValue(values[slices.Index(names, name)]), nil
	}}
}

func pathArgument(callee string, args starlark.Tuple, kwargs []starlark.Tuple) (string, error) {
	var given string
	if err := eval.Unpack(callee, args, kwargs, "path", &given); err != nil {
		return "", err
	}
	return checkPath(callee, given)
}

func checkPath(callee, given string) (string, error) {
	path, err := (&resources.Prop{Kind: resources.Path}).Accept(value.String(given))
	if err != nil {
		return "", diag.New(diag.Pos{}, "invalid argument", "The path of %s %s.", callee, err)
	}
	return path.Str(), nil
}

func (t *turn) read(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var given string
	var required bool
	if err := eval.Unpack("ctx.read", args, kwargs, "path", &given, "required?", &required); err != nil {
		return nil, err
	}
	path, err := checkPath("ctx.read", given)
	if err != nil {
		return nil, err
	}
	data, err := t.Host.ReadFile(path)
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return starlark.String(data), err
	case required:
		return nil, &host.MissingError{Need: host.NeedFile, Name: path, Hint: "check the path, or make the file in an earlier step"}
	}
	return starlark.None, nil
}

func (t *turn) spares(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	path, err := pathArgument("ctx.spares", args, kwargs)
	if err != nil {
		return nil, err
	}
	return starlark.Bool(files.Spared(t.ctx, t.Turn, path)), nil
}

func (t *turn) stat(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	path, err := pathArgument("ctx.stat", args, kwargs)
	if err != nil {
		return nil, err
	}
	info, err := t.Host.Stat(path)
	if err != nil || !info.Exists() {
		return starlark.None, err
	}
	var target value.Value
	if info.Kind == host.Symlink {
		var text string
		text, err = t.Host.Readlink(path)
		target = value.String(text)
	}
	return record("stat", []string{"kind", "mode", "owner", "group", "uid", "gid", "size", "mtime", "target"},
		value.String(string(info.Kind)), value.String(fmt.Sprintf("%04o", info.Mode)),
		value.String(t.Host.UserName(info.UID)), value.String(t.Host.GroupName(info.GID)),
		value.Int(int64(info.UID)), value.Int(int64(info.GID)), value.Int(info.Size), value.Int(max(0, info.ModTime.Unix())), target), err
}

func (t *turn) list(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	path, err := pathArgument("ctx.list", args, kwargs)
	if err != nil {
		return nil, err
	}
	if there, err := t.Host.Exists(path); err != nil || !there {
		return starlark.None, err
	}
	names, err := t.Host.List(path)
	return eval.FromValue(value.Strings(names...)), err
}

func (t *turn) rendered(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var name string
	if err := eval.Unpack("ctx.rendered", args, kwargs, "template", &name); err != nil {
		return nil, err
	}
	text, ok := t.Rendered.Lookup(name)
	if !ok {
		return nil, diag.New(diag.Pos{}, "template was not rendered", "No property of %s names the template %q.", t.ID, name).
			WithHint(`Pass the value of a property declared as prop("template").`)
	}
	return starlark.String(text.Str()), nil
}

func (t *turn) super(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if err := eval.Unpack("ctx.super", args, kwargs); err != nil {
		return nil, err
	}
	return starlark.None, t.Super(t.ctx)
}

func (t *turn) then(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var next starlark.Callable
	if err := eval.Unpack("ctx.then", args, kwargs, "function", &next); err != nil {
		return nil, err
	}
	t.Then(t.library.action(next, t.informed))
	return starlark.None, nil
}

func (t *turn) log(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var message string
	name := "info"
	if err := eval.Unpack("ctx.log", args, kwargs, "message", &message, "level?", &name); err != nil {
		return nil, err
	}
	var level slog.Level
	if level.UnmarshalText([]byte(name)) != nil {
		return nil, diag.New(diag.Pos{}, "invalid argument", "There is no level %q.", name).WithHint(diag.Choices(name, []string{"debug", "info", "warn", "error"}))
	}
	t.Log(level, message)
	return starlark.None, nil
}

func (t *turn) print(_ *starlark.Thread, text string) { t.Log(slog.LevelInfo, text) }
