package load

import (
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/runner/interp"
	"simmer/runner/node"
)

// An attributeWriter is default, or default["a"]: a path at one level. Indexing
// it makes nothing; only an assignment does. Read as data, it is what that level
// holds so far.
type attributeWriter struct {
	attributes *attributes
	level      node.Level
	path       []value.Entry
}

func (w *attributeWriter) spelled() string { return eval.Spell(w.level.String(), entryKeys(w.path)) }

func (w *attributeWriter) String() string { return eval.Unprintable(w.spelled()) }

func (w *attributeWriter) Type() string { return "unset or nested attribute" }

func (w *attributeWriter) Freeze() {}

func (w *attributeWriter) Hash() (uint32, error) { return 0, w.notAValue() }

func (w *attributeWriter) Truth() starlark.Bool {
	v, _ := w.held()
	return v.Map().Len()+len(v.List()) > 0
}

func (w *attributeWriter) notAValue() *diag.Diagnostic {
	return diag.New(diag.Pos{}, "unknown key", "%s holds no value.", w.spelled()).
		WithHint("To read an attribute from any level, use " + eval.Spell("node", entryKeys(w.path)) + ".")
}

// allowed checks that attributes can be written now.
func (w *attributeWriter) allowed() error {
	if err := w.attributes.star.Within(interp.InAttributes, w.level.String()); err != nil || !w.attributes.frozen {
		return err
	}
	return diag.New(diag.Pos{}, "attributes are frozen", "This file loads after the last attribute file.").
		WithHint("Put it directly in attributes/, or load it from a file that is there.")
}

func (w *attributeWriter) held() (value.Value, bool) {
	return w.attributes.merged.At(w.level, entryKeys(w.path))
}

// Plain implements eval.Proxy.
func (w *attributeWriter) Plain() (starlark.Value, error) {
	if err := w.allowed(); err != nil {
		return nil, err
	}
	v, found := w.held()
	if !found {
		return nil, w.notAValue()
	}
	return eval.FromValue(v), w.attributes.computeDerived(entryKeys(w.path), true)
}

func (w *attributeWriter) child(key starlark.Value) (*attributeWriter, error) {
	e, err := eval.Key(key)
	if err == nil {
		err = w.allowed()
	}
	return &attributeWriter{attributes: w.attributes, level: w.level, path: append(slices.Clip(w.path), e)}, err
}

// Contains implements eval.Container.
func (w *attributeWriter) Contains(key starlark.Value) (bool, error) {
	child, err := w.child(key)
	if err != nil {
		return false, err
	}
	_, found := child.held()
	return found, nil
}

// Get implements starlark.Mapping.
func (w *attributeWriter) Get(key starlark.Value) (starlark.Value, bool, error) {
	child, err := w.child(key)
	if err != nil {
		return nil, false, err
	}
	switch v, _ := child.held(); v.Kind() {
	case value.NullKind, value.MapKind:
		return child, true, nil
	case value.ListKind:
		return attributeList{eval.Frozen(v).(*starlark.List), child}, true, nil
	default:
		return eval.FromValue(v), true, nil
	}
}

// SetKey implements starlark.HasSetKey.
func (w *attributeWriter) SetKey(key, v starlark.Value) error {
	child, err := w.child(key)
	if err != nil {
		return err
	}
	return child.assign(v)
}

// Binary implements starlark.HasBinary, for default["a"] |= {...}. What is unset counts as empty.
func (w *attributeWriter) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	other, err := eval.Plain(other)
	if op != syntax.PIPE || side != starlark.Left || err != nil {
		return nil, err
	}
	if held, _ := w.held(); held.IsNull() {
		return other, nil
	}
	own, err := w.Plain()
	if err != nil {
		return nil, err
	}
	return eval.Binary(op, own, other)
}

// assign reports a bad value and goes on, so that the file's other mistakes show.
func (w *attributeWriter) assign(v starlark.Value) error {
	draft, err := eval.ToDraft(v, w.attributes.star.Caller())
	if err == nil {
		err = w.attributes.set(w.level, w.path, draft.At(w.attributes.star.Caller()))
	}
	if err != nil {
		w.attributes.errs.Report(err)
		w.attributes.errs.LoadingCutShort = true
	}
	return nil
}

// AttrNames implements starlark.HasAttrs.
func (w *attributeWriter) AttrNames() []string { return []string{"update"} }

// Attr implements starlark.HasAttrs.
func (w *attributeWriter) Attr(name string) (starlark.Value, error) {
	if name != "update" {
		return nil, nil
	}
	return eval.Builtin(name, func(_ *starlark.Thread, name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		var entries starlark.IterableMapping
		if err := eval.Unpack(name, args, kwargs, "dict", &entries); err != nil {
			return nil, err
		}
		for _, pair := range entries.Items() {
			if err := w.SetKey(pair[0], pair[1]); err != nil {
				return nil, err
			}
		}
		return starlark.None, nil
	}), nil
}

// An attributeList is a list read through a writer. Its methods write back, so
// that default["a"].append(x) does what it seems to.
type attributeList struct {
	*starlark.List
	at *attributeWriter
}

// Type differs from a list's, which Starlark would take as leave to treat it as one.
func (l attributeList) Type() string { return "attribute list" }

// Plain implements eval.Proxy.
func (l attributeList) Plain() (starlark.Value, error) { return l.at.Plain() }

// CompareSameType implements starlark.Comparable.
func (l attributeList) CompareSameType(op syntax.Token, other starlark.Value, depth int) (bool, error) {
	return l.List.CompareSameType(op, other.(attributeList).List, depth)
}

// Binary implements starlark.HasBinary.
func (l attributeList) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	other, err := eval.Plain(other)
	switch {
	case err != nil:
		return nil, err
	case op == syntax.PIPE && side == starlark.Left && other.Type() == "list":
		return listUnion(l.List, other)
	case side == starlark.Left:
		return eval.Binary(op, l.List, other)
	}
	return eval.Binary(op, other, l.List)
}

// Attr implements starlark.HasAttrs.
func (l attributeList) Attr(name string) (starlark.Value, error) {
	if !slices.Contains(l.AttrNames(), name) {
		return nil, nil
	}
	return eval.Builtin(name, func(t *starlark.Thread, name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		current, _ := l.at.held()
		list := eval.FromValue(value.List(current.List()...)).(*starlark.List)
		method, _ := list.Attr(name)
		result, err := method.(*starlark.Builtin).CallInternal(t, args, kwargs)
		if err == nil {
			err = l.at.allowed()
		}
		if err != nil {
			return nil, err
		}
		return result, l.at.assign(list)
	}), nil
}

// listUnion serves default["a"] |= [...], which as in Chef adds only the items that are new.
func listUnion(list, more starlark.Value) (starlark.Value, error) {
	both, err := eval.ToValue(starlark.Tuple{list, more}, diag.Pos{})
	if err != nil {
		return nil, err
	}
	return eval.FromValue(value.List(value.Union(both.List()[0].List(), both.List()[1].List())...)), nil
}
