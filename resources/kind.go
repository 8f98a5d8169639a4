package resources

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// Kind is a property's type, or a union of types.
type Kind uint16

// The types of property, with the canonical form that providers receive.
const (
	String   Kind = 1 << iota
	Int           // within int64
	Float         // an int is taken as a float
	Bool          //
	List          //
	Dict          //
	Path          // an absolute path without "." parts or spare slashes
	Mode          // four octal digits as a string; see ModeBits
	Duration      // a number of seconds; see Seconds
	Template      // a string, which the compiler binds to the cookbook that wrote it
	Any           //
)

var kindNames = []string{"string", "int", "float", "bool", "list", "dict", "path", "mode", "duration", "template", "any"}

// ParseKind reads a type or a union, such as "string|list".
func ParseKind(text string) (Kind, error) {
	var k Kind
	for name := range strings.SplitSeq(text, "|") {
		name = strings.TrimSpace(name)
		i := slices.Index(kindNames, name)
		if i < 0 {
			return 0, diag.New(diag.Pos{}, "unknown type", "There is no property type %q.", name).
				WithHint(diag.Choices(name, kindNames))
		}
		k |= 1 << i
	}
	return k, nil
}

// String returns k as ParseKind reads it.
func (k Kind) String() string {
	var names []string
	for i, name := range kindNames {
		if k&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, "|")
}

func (k Kind) accept(v value.Value, sensitive bool) (value.Value, error) {
	var plain Kind
	switch v.Kind() {
	case value.StringKind:
		plain = String | Template
	case value.DeferredKind:
		plain = String | Path
	case value.IntKind:
		plain = Int
	case value.FloatKind:
		plain = Float
	case value.BoolKind:
		plain = Bool
	case value.ListKind:
		plain = List
	case value.MapKind:
		plain = Dict
	}
	isString, isInt := v.Kind() == value.StringKind, v.Kind() == value.IntKind
	switch {
	case k&(plain|Any) != 0:
		return v, nil
	case k&Float != 0 && isInt:
		return value.Float(v.Float()), nil
	case k&Path != 0 && isString:
		return acceptPath(v.Str())
	case k&Mode != 0 && (isString || isInt):
		return acceptMode(v)
	case k&Duration != 0 && (isString || isInt || plain == Float):
		return acceptDuration(v)
	}
	m := &Mismatch{Problem: fmt.Sprintf("must be %s, not the %s %s", k.phrase(), v.Kind(), shown(v, sensitive))}
	switch {
	case v.IsNull():
		m.Problem = fmt.Sprintf("must be %s, not None", k.phrase())
	case plain == String|Path:
		m.Problem = fmt.Sprintf("must be %s, not deferred text", k.phrase())
	case k&String != 0 && plain&(Int|Float|Bool) != 0:
		m.Hint = "Put it in quotes, or use str(...)."
	case k&Bool != 0 && isString:
		m.Hint = "Write True or False, without quotes."
	case k&(Int|Float) != 0 && isString:
		m.Hint = "Write the number without quotes, or use int(...)."
	case k&List != 0:
		m.Hint = "Put it in a list: [...]."
	}
	return v, m
}

func (k Kind) phrase() string {
	article := "a "
	if k&String == 0 && k&Int != 0 {
		article = "an "
	}
	return article + strings.ReplaceAll(k.String(), "|", " or ")
}

// acceptPath leaves ".." parts alone, since removing one would change the
// meaning of a path that passes through a link.
func acceptPath(p string) (value.Value, error) {
	switch {
	case !strings.HasPrefix(p, "/"):
		return value.Value{}, &Mismatch{
			Problem: fmt.Sprintf("must be an absolute path, not %q", p),
			Hint:    `Start it with "/" or cache_dir: a run has no working folder of its own.`,
		}
	case strings.Contains(p, "\x00"):
		return value.Value{}, &Mismatch{Problem: "holds a NUL byte, which no path can"}
	}
	p = withoutEmptyNames(p)
	if strings.HasSuffix(p, "/..") {
		return value.Value{}, &Mismatch{Problem: fmt.Sprintf(`must not end in "..", as %q does`, p), Hint: "Name the folder itself."}
	}
	return value.String(p), nil
}

// EndsInEmptyName reports whether a path as it was written has nothing, or only ".", after its last slash.
func EndsInEmptyName(path string) bool {
	return strings.HasSuffix(path, "/") || strings.HasSuffix(path, "/.")
}

// withoutEmptyNames takes the spare slashes and "." parts out of an absolute path.
func withoutEmptyNames(p string) string {
	if !strings.Contains(p, "//") && !strings.Contains(p, "/.") && !strings.HasSuffix(p, "/") {
		return p
	}
	parts := slices.DeleteFunc(strings.Split(p, "/"), func(part string) bool { return part == "" || part == "." })
	return "/" + strings.Join(parts, "/")
}

func acceptMode(v value.Value) (value.Value, error) {
	bits, err := strconv.ParseUint(strings.TrimPrefix(v.String(), "0o"), 8, 12)
	if v.Kind() == value.StringKind {
		if err != nil {
			return v, &Mismatch{Problem: fmt.Sprintf("must be an octal mode, not %s", v.Brief()), Hint: `Write it like "0644".`}
		}
		return value.String(fmt.Sprintf("%04o", bits)), nil
	}
	// Nothing tells the number 420 from 0o644, so neither reading is safe.
	m := &Mismatch{Problem: fmt.Sprintf("must be a quoted mode, not the number %s", v), Hint: `Write it like "0644".`}
	switch n := v.Int(); {
	case err == nil && n >= 0o600 && n <= 0o777 && n%100 != 0 && n != 444 && n != 440:
		m.Hint = fmt.Sprintf(`Write "%04o" if you meant 0o%o, or else "%04o".`, n, n, bits)
	case err == nil:
		m.Hint = fmt.Sprintf(`Write "%04o".`, bits)
	case n >= 0 && n <= 0o7777:
		m.Hint = fmt.Sprintf(`Write "%04o" if you meant 0o%o.`, n, n)
	}
	return v, m
}

// ModeBits returns the permission bits of an accepted Mode, and whether it is set.
func ModeBits(v value.Value) (uint32, bool) {
	bits, err := strconv.ParseUint(v.Str(), 8, 12)
	return uint32(bits), err == nil
}

func acceptDuration(v value.Value) (value.Value, error) {
	const longest = 100 * 365 * 24 * 3600
	seconds := v.Float()
	if v.Kind() == value.StringKind {
		var err error
		if seconds, err = strconv.ParseFloat(v.Str(), 64); err != nil {
			seconds = math.NaN()
			if d, err := time.ParseDuration(v.Str()); err == nil {
				seconds = d.Seconds()
			}
		}
	}
	if seconds >= 0 && seconds <= longest {
		if seconds == math.Trunc(seconds) {
			return value.Int(int64(seconds)), nil
		}
		return value.Float(seconds), nil
	}
	return v, &Mismatch{
		Problem: "must be a duration, not " + v.Brief(),
		Hint:    `Write a number of seconds, or text like "90s", "5m" or "1h30m".`,
	}
}

// Seconds returns an accepted Duration, or zero if it is unset.
func Seconds(v value.Value) time.Duration { return time.Duration(v.Float() * float64(time.Second)) }
