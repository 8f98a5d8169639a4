package jinja

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"

	"simmer/internal/eval"
)

func integer(n int) val { return starlark.MakeInt(n) }

func stringValues(texts []string) []val {
	listFits(float64(len(texts)))
	values := make([]val, len(texts))
	for i, s := range texts {
		values[i] = starlark.String(s)
	}
	return values
}

func typeName(v val) string {
	switch v.(type) {
	case *eval.View:
		return "dict"
	case starlark.NoneType:
		return "None"
	}
	return v.Type()
}

// aType is typeName with its article.
func aType(v val) string {
	switch name := typeName(v); {
	case v == starlark.None || isDeferred(v):
		return name
	case strings.IndexAny(name, "aeiou") == 0:
		return "an " + name
	default:
		return "a " + name
	}
}

func truth(v val) bool {
	if f, ok := v.(*function); ok && f.method { // "if conf.update" means the key
		panic(wrongType("The method %s is neither true nor false.", f.name).WithHint(callHint))
	}
	return !isBlank(v) && bool(defined(v).Truth())
}

func isList(v val) bool {
	switch v.(type) {
	case *starlark.List, starlark.Tuple, *sequence:
		return true
	}
	return false
}

func isDict(v val) bool {
	_, ok := v.(starlark.IterableMapping)
	return ok
}

// plain returns the data that v stands for, which is needed so that it can do
// what use says, such as "be compared".
func (r *renderer) plain(v val, use string) val {
	switch p := v.(type) {
	case starlark.String:
		r.charge(len(p) / bytesPerStep)
	case starlark.Int, starlark.Bool, *starlark.List, *starlark.Dict:
	case starlark.Bytes:
		return r.plain(starlark.String(p), use)
	case *undefined:
		panic(p.fault())
	case *eval.Deferred:
		panic(fault("deferred text is not known yet", "It exists only at its step, so it cannot %s while compiling.", use).
			WithHint(`Print it, join it with "~", or pass it through quote, to_json or b64encode.`))
	case eval.Unknown:
		check(p.Misuse(use))
	case eval.Proxy:
		return r.plain(must(p.Plain()), use)
	default:
		if v == eval.Broken {
			check(eval.ErrReported)
		}
	}
	return v
}

// text returns v, which must be a string.
func (r *renderer) text(v val) string {
	s, ok := r.plain(v, "be read").(starlark.String)
	if !ok {
		panic(wrongType("A string is needed here, not %s.", aType(v)).WithHint("Convert it with | string."))
	}
	return string(s)
}

// numeric returns v as an Int or a Float, or nil. As in Python, a bool counts.
func numeric(v val) val {
	switch b := v.(type) {
	case starlark.Int, starlark.Float:
		return v
	case starlark.Bool:
		if b {
			return integer(1)
		}
		return integer(0)
	}
	return nil
}

func (r *renderer) number(v val) val {
	n := numeric(r.plain(v, "be a number"))
	if n == nil {
		panic(wrongType("A number is needed here, not %s.", aType(v)).WithHint("Convert it with | int or | float."))
	}
	return n
}

func (r *renderer) float(v val) float64 {
	n := r.number(v)
	f, _ := starlark.AsFloat(n)
	if _, isInt := n.(starlark.Int); isInt && math.IsInf(f, 0) {
		panic(badValue("The number is too large for a float."))
	}
	return f
}

func (r *renderer) whole(v val) starlark.Int {
	n, ok := r.number(v).(starlark.Int)
	if !ok {
		panic(wrongType("A whole number is needed here, not a float.").WithHint(`Convert it with | int, or divide with "//".`))
	}
	return n
}

// count returns v as a length or an index. It is clamped to a size that is
// beyond every limit, yet safe to add.
func (r *renderer) count(v val) int {
	const most = 1 << 29
	return int(max(-most, min(most, r.whole(v).Float())))
}

// truncate returns the whole part of a number.
func truncate(n val) starlark.Int {
	whole, err := starlark.NumberToInt(n)
	if err != nil {
		panic(badValue("Infinity and nan are not whole numbers."))
	}
	return whole
}

// characters splits s as Python sees it. A byte that is not UTF-8 stands alone.
func characters(s string) []val {
	n := utf8.RuneCountInString(s)
	listFits(float64(n))
	items := make([]val, 0, n)
	for s != "" {
		_, size := utf8.DecodeRuneInString(s)
		items, s = append(items, starlark.String(s[:size])), s[size:]
	}
	return items
}

// items returns what a loop over v sees. The caller must not change the result.
func (r *renderer) items(v val) (items []val) {
	if isBlank(v) {
		return nil
	}
	switch v := r.plain(v, "be looped over").(type) {
	case starlark.Tuple:
		items = v
	case *sequence:
		items = v.items
	case starlark.String:
		items = characters(string(v))
	case starlark.Iterable:
		items = make([]val, 0, min(max(starlark.Len(v), 0), eval.MaxLength))
		for item := range starlark.Elements(v) {
			items = append(items, item)
			listFits(float64(len(items)))
		}
	case starlark.Indexable:
		listFits(float64(v.Len()))
		for i := range v.Len() {
			items = append(items, v.Index(i))
		}
	default:
		d := wrongType("%s cannot be looped over.", capitalize(aType(v)))
		if _, callable := v.(starlark.Callable); callable {
			d.Hint = callHint
		}
		panic(d.WithHint("Give a list, a dict or a string."))
	}
	r.charge(len(items))
	return slices.Clip(items)
}

const callHint = `Call it with (). A key that is named like a method is read with brackets, as in d["items"].`

// pairs returns the keys and values of v, which must be a dict.
func (r *renderer) pairs(v val) []starlark.Tuple {
	d, ok := r.plain(v, "be a dict").(starlark.IterableMapping)
	if !ok {
		panic(wrongType("A dict is needed here, not %s.", aType(v)))
	}
	pairs := d.Items()
	r.charge(2 * len(pairs))
	return pairs
}

func pairValues(pairs []starlark.Tuple) []val {
	values := make([]val, len(pairs))
	for i, pair := range pairs {
		values[i] = pair
	}
	return values
}

func (r *renderer) length(v val) int {
	if isBlank(v) {
		return 0
	}
	v = r.plain(v, "be measured")
	if s, ok := v.(starlark.String); ok {
		return utf8.RuneCountInString(string(s))
	}
	n := starlark.Len(v)
	if n < 0 {
		panic(wrongType("%s has no length.", capitalize(aType(v))).WithHint("Give a list, a dict or a string."))
	}
	return n
}

// key returns v as a dict's key. Going through a tuple here keeps the time and
// stack that hashing it will take within the limits.
func (r *renderer) key(v val) val {
	switch k := r.plain(v, "be a key").(type) {
	case starlark.Tuple:
		r.descend()
		parts := make(starlark.Tuple, len(k))
		for i, part := range r.items(k) {
			parts[i] = r.key(part)
		}
		r.depth--
		return parts
	case starlark.String, starlark.Int, starlark.Float, starlark.Bool, starlark.NoneType:
		return k
	}
	panic(wrongType("%s cannot be a key.", capitalize(aType(v))).WithHint("Use a string, a number or a tuple."))
}

// keyIn is key, but spelled as d has it: to Python, true and 1 are one key.
func (r *renderer) keyIn(d starlark.Mapping, v val) val {
	key := r.key(v)
	twin := numeric(key)
	if twin == nil || !isA[*starlark.Dict](d) || r.meanings == rubyMeanings {
		return key
	}
	if !isA[starlark.Bool](key) {
		if twin = key.Truth(); !r.equal(key, twin) {
			return key
		}
	}
	if _, found, _ := d.Get(twin); found {
		return twin
	}
	return key
}

func (r *renderer) newDict(size int) *starlark.Dict {
	r.charge(callSteps + size) // even an empty one takes half a kilobyte
	return starlark.NewDict(size)
}

func (r *renderer) store(d *starlark.Dict, key, v val) {
	r.charge(turnSteps)
	listFits(float64(d.Len() + 1))
	writable(d.SetKey(r.keyIn(d, key), v))
}

func fieldsOf(s starlark.String, separator string) []val {
	listFits(float64(strings.Count(string(s), separator)))
	return stringValues(strings.Split(string(s), separator))
}
