package script

import (
	"errors"
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/pure"
	"simmer/internal/value"
	"simmer/providers"
)

// Offers reports whether an action can use a name from its surroundings. The
// compiler refuses an action that uses any other.
func Offers(use eval.Use) bool {
	switch use.Name {
	case "", "facts", "const", "tagged", "cache_dir":
		return true
	case "node":
		return use.Field == "name" || use.Field == "environment"
	}
	return slices.Contains(pure.Names(), use.Name)
}

// Lookup implements eval.Names.
func (l *library) Lookup(name string) starlark.Value {
	switch name {
	case "facts":
		return eval.NewView(name, factTree{l}, nil)
	case "const":
		return eval.RecordOf("const", l.Constants.Keys(), l.Constants)
	case "cache_dir":
		return starlark.String(l.CacheDir)
	case "node":
		fields := &value.Map{}
		fields.Set("name", value.String(l.Node))
		fields.Set("environment", value.String(l.Environment))
		return eval.RecordOf(name, fields.Keys(), fields)
	case "tagged":
		return eval.Builtin(name, func(_ *starlark.Thread, name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			var tag string
			err := eval.Unpack(name, args, kwargs, "name", &tag)
			return starlark.Bool(slices.Contains(l.Tags, tag)), err
		})
	}
	if v := pure.Lookup(name, factTree{l}.at); v != nil {
		return v
	}
	return l.Late(name)
}

// Known implements eval.Names.
func (l *library) Known() []string { return nil }

// Late implements eval.Names. It stands for the declarations, which the compile has
// checked and acted on, so that all there is to learn from them is the actions.
func (l *library) Late(name string) starlark.Value {
	return eval.Builtin(name, func(_ *starlark.Thread, name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		if l.turn != nil {
			return nil, errors.New(name + " exists only while compiling")
		}
		if name != "provider" && name != "resource_type" {
			return eval.Broken, nil
		}
		var declared string
		var actions *starlark.Dict
		var always []string
		if len(args) > 0 {
			declared, _ = starlark.AsString(args[0])
		}
		for _, pair := range kwargs {
			switch pair[0] {
			case starlark.String("name"):
				declared, _ = starlark.AsString(pair[1])
			case starlark.String("actions"):
				actions, _ = pair[1].(*starlark.Dict)
			case starlark.String("always"):
				listed, _ := eval.ToValue(pair[1], diag.Pos{})
				always = listed.Strings()
			}
		}
		if name == "provider" && actions != nil {
			actions.Freeze()
			l.declared[declared] = declaration{actions, always}
		}
		return &eval.Record{Kind: name, Names: []string{"name"}, Lookup: func(string) (starlark.Value, error) { return starlark.String(declared), nil }}, nil
	})
}

// A factTree shows the recorded facts to files, and the live ones to actions.
type factTree struct{ *library }

// Get implements eval.Tree.
func (f factTree) Get(path []string, _ bool) (value.Value, bool, error) {
	if f.turn == nil {
		v, found := f.Recorded.Value().Dig(path...)
		return v, found, nil
	}
	f.turn.informed = true
	live, err := providers.Cached(f.turn.Turn, "script facts", func() (Facts, error) { return f.Live(f.turn.ctx) })
	if err != nil {
		return value.Value{}, false, err
	}
	names := path[:min(1, len(path))]
	if len(path) == 0 {
		names, err = live.Names()
	}
	top := &value.Map{}
	for i := 0; i < len(names) && err == nil; i++ {
		var v value.Value
		var found bool
		if v, found, err = live.Get(names[i]); found {
			top.Set(names[i], v)
		}
	}
	v, found := top.Value().Dig(path...)
	return v, found, err
}

// Keys implements eval.Tree.
func (f factTree) Keys(path []string) []string {
	v, _, _ := f.Get(path, true) // they are only for a suggestion
	return v.Map().Keys()
}

func (f factTree) at(path ...string) (value.Value, error) {
	v, _, err := f.Get(path, true)
	return v, err
}
