package jinja

import (
	"errors"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
)

// attr is v.name, which prefers a field or method to a key. owner is how the
// template spells v, and key is name as a value.
func (r *renderer) attr(v val, owner, name string, key val) val {
	if isMissing(v) {
		return v
	}
	v = r.container(v)
	if found := r.field(v, name); found != nil {
		return found
	}
	if found := r.element(v, key); found != nil {
		return found
	}
	return r.missing(v, owner, key)
}

// item is v[key], which prefers a key to a field or method.
func (r *renderer) item(v val, owner string, key val) val {
	if isMissing(v) {
		return v
	}
	v, key = r.container(v), r.plain(key, "be a key")
	if found := r.element(v, key); found != nil {
		return found
	}
	if name, ok := key.(starlark.String); ok {
		if text, isText := v.(starlark.String); isText && r.meanings == rubyMeanings { // Ruby looks for it in the text
			if strings.Contains(string(text), string(name)) {
				return name
			}
			return starlark.None
		}
		if r.meanings == rubyMeanings && isA[*starlark.Dict](v) { // a missing "keys" is nil, and not the method
			return starlark.None
		}
		if found := r.field(v, string(name)); found != nil {
			return found
		}
	}
	return r.missing(v, owner, key)
}

// isMissing reports whether v is an undefined value that all its parts are too, so
// that "a.b.c | default(1)" needs no a.b. An error still names the first missing part.
func isMissing(v val) bool { return isUndefined(v) && !isBlank(v) }

// container is plain, but spares what can be read part by part: a View records
// which of its keys were used, and a structured secret has parts that are secrets too.
func (r *renderer) container(v val) val {
	switch v.(type) {
	case starlark.HasAttrs, starlark.Mapping:
		return v
	}
	return r.plain(v, "be looked into")
}

// field returns the field or method of v that has the name, or nil.
func (r *renderer) field(v val, name string) val {
	var methods table
	switch v := v.(type) {
	case starlark.String:
		methods = library().stringMethods
	case *starlark.Dict:
		methods = library().dictMethods
	case *starlark.List:
		methods = library().listMethods
	case starlark.Tuple:
		methods = library().tupleMethods
	case *eval.Deferred: // it has keys at most
	case *loop:
		return v.field(name)
	case *function:
		if v.macro != nil {
			return v.macro.field(name)
		} else if name == "super" {
			return v.super
		}
	case *sequence:
		if v.kind == groupKind && name == "grouper" {
			return v.items[0]
		} else if v.kind == groupKind && name == "list" {
			return v.items[1]
		}
	case *eval.View:
		if name != "items" && name != "keys" && name != "values" {
			return must(v.Attr(name))
		}
		methods = library().dictMethods
	case starlark.HasAttrs:
		found, err := v.Attr(name)
		if _, absent := errors.AsType[starlark.NoSuchAttrError](err); !absent {
			return must(found, err)
		}
	}
	if b := methods[name]; b != nil {
		return r.bound(b, v)
	}
	return nil
}

// element returns what v holds under a key or at an index, or nil.
func (r *renderer) element(v, key val) val {
	switch v := v.(type) {
	case *eval.View:
		switch key.(type) {
		case starlark.String, starlark.Int:
			found, _, err := v.Lookup(key)
			return must(found, err)
		}
	case starlark.Mapping:
		found, ok, err := v.Get(r.keyIn(v, key))
		check(err)
		if ok {
			return found
		}
	case starlark.Indexable:
		if _, isInt := numeric(key).(starlark.Int); !isInt {
			return nil
		}
		if s, ok := v.(starlark.String); ok && r.length(s) != len(s) {
			v = starlark.Tuple(r.items(s))
		}
		if i := r.count(key); -v.Len() <= i && i < v.Len() {
			return v.Index((i + v.Len()) % v.Len())
		}
	case eval.Proxy:
		return r.element(r.plain(v, "be looked into"), key)
	}
	return nil
}

func (r *renderer) missing(v val, owner string, key val) val {
	if r.meanings == rubyMeanings && (isDict(v) || isA[starlark.Indexable](v) && isA[starlark.Int](key)) {
		return starlark.None
	}
	return &undefined{at: r.at, why: func() *diag.Diagnostic {
		name, isName := starlark.AsString(key)
		shown := brief(name)
		if !isName {
			name = r.repr(key)
			shown = name
		}
		owner := strings.TrimSpace(owner)
		var d *diag.Diagnostic
		var known []string
		switch v := v.(type) {
		case *eval.View:
			d = v.Missing(name)
			if !strings.HasPrefix(d.Hint, "Did you mean") {
				d.Hint = diag.Suggest(name, v.AttrNames())
			}
		case starlark.IterableMapping:
			d = fault("unknown key", "%s has no key %s.", owner, shown)
			for _, pair := range v.Items() {
				if s, ok := pair[0].(starlark.String); ok {
					known = append(known, string(s))
				}
			}
		default:
			if n := starlark.Len(v); n >= 0 && numeric(key) != nil {
				d = fault("unknown key", "%s has no item %s: its length is %d.", owner, shown, r.length(v))
				break
			}
			d, known = fault("unknown key", "%s (%s) has no field %s.", owner, typeName(v), shown), fieldNames(v)
		}
		return d.WithHint(diag.Suggest(name, known)).WithHint(`If it is optional, test it with "is defined", or add | default(...).`)
	}}
}

func fieldNames(v val) []string {
	switch v := v.(type) {
	case starlark.String:
		return library().stringMethods.names()
	case *starlark.List:
		return library().listMethods.names()
	case starlark.HasAttrs:
		return v.AttrNames()
	}
	return nil
}

// dig follows a filter's attribute argument, such as "address.0.host".
func (r *renderer) dig(v, path val) val {
	r.charge(1)
	dotted, ok := r.plain(path, "be a key").(starlark.String)
	switch {
	case path == starlark.None:
		return v
	case !ok:
		return r.item(v, "An item", path)
	}
	for part := range strings.SplitSeq(string(dotted), ".") {
		r.charge(turnSteps)
		var key val = starlark.String(part)
		if strings.Trim(part, "0123456789") == "" {
			if n := parseInt(part, 10); n != nil {
				key = n
			}
		}
		v = r.item(v, "An item", key)
	}
	return v
}

// span turns the bounds of a slice into the indices that Python would visit.
func (r *renderer) span(length int, start, stop val, step int) (from, to int) {
	low, high := 0, length
	if step < 0 {
		low, high = -1, length-1
	}
	bound := func(v val, absent int) int {
		if v == starlark.None {
			return absent
		}
		i := r.count(v)
		if i < 0 {
			i += length
		}
		return max(low, min(high, i))
	}
	if step < 0 {
		return bound(start, high), bound(stop, low)
	}
	return bound(start, low), bound(stop, high)
}

func (r *renderer) slice(v, start, stop, stride val) val {
	step := 1
	if stride != starlark.None {
		step = r.count(stride)
	}
	if step == 0 {
		panic(badValue("A slice's step cannot be 0."))
	}
	v = r.plain(v, "be sliced")
	if _, ok := v.(starlark.Indexable); !ok {
		panic(wrongType("%s cannot be sliced.", capitalize(aType(v))).WithHint("Give a list or a string."))
	}
	s, isString := v.(starlark.String)
	if isString && step == 1 && r.length(s) == len(s) {
		from, to := r.span(len(s), start, stop, step)
		return s[from:max(from, to)]
	}
	items := r.items(v)
	var part []val
	for i, to := r.span(len(items), start, stop, step); step > 0 && i < to || step < 0 && i > to; i += step {
		part = append(part, items[i])
	}
	if isString {
		return r.join(starlark.String(""), part)
	} else if _, isTuple := v.(starlark.Tuple); isTuple {
		return starlark.Tuple(part)
	}
	return starlark.NewList(part)
}
