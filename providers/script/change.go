package script

import (
	"context"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources"
)

// An operation is one kind of ctx.change, under the argument that names its subject.
// Those on paths are the built-in resources' own, so that they are as careful.
type operation struct {
	argument string
	doc      string
	typ      func() *resources.Type // nil for a command
	options  []string
}

func operations() []operation {
	return []operation{
		{"run", "runs a command, as a list or a string for `/bin/sh`", nil, []string{"user", "group", "cwd", "environment", "input", "umask", "returns"}},
		{"write", "puts a file there atomically, or without `content` only sets its owner and mode", resources.File, []string{"content", "owner", "group", "mode", "verify", "backup", "manage_symlink_source"}},
		{"mkdir", "makes a folder, or sets its owner and mode", resources.Directory, []string{"owner", "group", "mode", "recursive"}},
		{"link", "points a symbolic link at `to`", resources.Link, []string{"to", "owner", "group"}},
		{"remove", "backs up and removes a file, link or folder", resources.Directory, []string{"recursive"}},
	}
}

func changeDoc() string {
	doc := "Proposes one change, which the runner makes after the action has returned, unless this is a dry run. " +
		"One of these arguments says what it is; with none, the resource only counts as changed. `old` and `new` add the two states to the summary."
	for _, op := range operations() {
		doc += "\n\n`" + op.argument + " = ...` " + op.doc + ". It takes `" + strings.Join(op.options, "`, `") + "`."
	}
	return doc + "\n\nA change to a path that is already as wanted is dropped, and then the call returns `False`. " +
		"So is one with `current`, a dict of the present values of some properties, if the resource sets none of them differently. " +
		"Numbers and bools are equal to their text, and `current = None` says that the thing is not there."
}

func (op operation) schema() resources.Schema {
	states := resources.Schema{{Name: "old", Kind: resources.String}, {Name: "new", Kind: resources.String}}
	if op.argument == "" {
		return states
	}
	if op.typ == nil {
		line := *resources.Execute().Props.Find("command")
		line.Name = op.argument
		return slices.Concat(resources.Schema{line}, commandOptions("returns"), states)
	}
	schema, all := resources.Schema{{Name: op.argument, Kind: resources.Path}}, op.typ().Props
	for _, name := range op.options {
		schema = append(schema, *all.Find(name))
	}
	return append(schema, states...)
}

func (t *turn) change(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var summary string
	if err := eval.Unpack("ctx.change", args, nil, "summary", &summary); err != nil {
		return nil, err
	}
	kwargs, differs, err := t.compare(kwargs)
	if err != nil || !differs {
		return starlark.False, err
	}
	op, err := operationOf(kwargs)
	if err != nil {
		return nil, err
	}
	given, err := options("ctx.change", op.schema(), kwargs)
	if err != nil {
		return nil, err
	}
	if err := checkRemoval(kwargs, given); err != nil {
		return nil, err
	}
	change := providers.Change{Summary: summary, From: given.Get("old").Str(), To: given.Get("new").Str()}
	switch subject := given.Get(op.argument); {
	case op.argument != "" && subject.IsNull():
		return nil, diag.New(diag.Pos{}, "invalid argument", "%q of ctx.change is None.", op.argument).WithHint("Give it a value, or leave it out.")
	case op.typ != nil:
		if op.argument != "remove" { // even if it is as wanted, and so no change tells of it
			t.Claim(subject.Str())
		}
		t.informed = true // by the result of this call
		inspect := func(ctx context.Context, of *providers.Turn) error {
			return t.library.align(ctx, of, op, given, change)
		}
		if t.Touched(subject.Str()) { // what is there now says nothing
			t.Next(inspect)
			return starlark.True, nil
		}
		before := t.Count()
		err := inspect(t.ctx, t.Turn)
		return starlark.Bool(t.Count() > before), err
	case op.argument != "":
		run := host.Run{Command: commandOf(subject, given)}
		for _, status := range given.Get("returns").Items() {
			run.Returns = append(run.Returns, int(status.Int()))
		}
		change.Op = run
	}
	change.Always = !t.informed
	t.Propose(change)
	return starlark.True, nil
}

// checkRemoval refuses a recursive removal of a path whose last name came out empty.
func checkRemoval(kwargs []starlark.Tuple, given *value.Map) error {
	for _, pair := range kwargs {
		written, _ := starlark.AsString(pair[1])
		if pair[0] == starlark.String("remove") && given.Get("recursive").Bool() && resources.EndsInEmptyName(written) {
			return diag.New(diag.Pos{}, "path ends in an empty name", "ctx.change would delete all of %q, which may have lost its last name.", written).
				WithHint(`Check what is joined to it. To delete that folder itself, leave out the "/" at its end.`)
		}
	}
	return nil
}

func operationOf(kwargs []starlark.Tuple) (chosen operation, err error) {
	var names []string
	for _, op := range operations() {
		names = append(names, op.argument)
		if !slices.ContainsFunc(kwargs, func(pair starlark.Tuple) bool { return pair[0] == starlark.String(op.argument) }) {
			continue
		}
		if chosen.argument != "" {
			return chosen, diag.New(diag.Pos{}, "invalid call", "One ctx.change cannot both %s and %s.", chosen.argument, op.argument).WithHint("Call it once for each.")
		}
		chosen = op
	}
	for _, pair := range kwargs {
		if key := string(pair[0].(starlark.String)); chosen.argument == "" && key != "old" && key != "new" {
			return chosen, diag.New(diag.Pos{}, "unknown argument", "ctx.change has %q, and nothing that says what to do.", key).
				WithHint(diag.Choices(key, names))
		}
	}
	return chosen, nil
}

// align proposes what the built-in resource for op would, in the words of change.
func (l *library) align(ctx context.Context, t *providers.Turn, op operation, given *value.Map, change providers.Change) error {
	path, typ, action := given.Get(op.argument).Str(), op.typ(), "create"
	if op.argument == "remove" {
		have, err := t.Host.Stat(path)
		if err != nil {
			return err
		}
		action = "delete"
		if have.Kind != host.Folder {
			typ = resources.File()
		}
	}
	var faults diag.List
	d := resources.Draft{
		Label: "ctx.change", Noun: "argument", Name: path, Actions: []string{action}, Props: given,
		Report: func(_ string, fault *diag.Diagnostic) { faults.Add(fault) },
	}
	d.Complete(typ.Props)
	if len(faults) > 0 {
		return faults[0]
	}
	inner := providers.Turn{Resource: providers.Resource{ID: t.ID, Type: typ.Name, Name: path, Props: d.Props}, Run: t.Run, Action: action, Host: t.Host}
	proposals, err := inner.Inspect(ctx, l.registry.Find(typ.Name))
	for i, p := range proposals {
		if i == len(proposals)-1 { // those before it make its parents
			p.Change.Summary = change.Summary
			if change.From != "" || change.To != "" {
				p.Change.From, p.Change.To = change.From, change.To
			}
		}
		t.Propose(p.Change)
	}
	return err
}
