package resources

import (
	"fmt"
	"strings"
	"unicode"

	"simmer/internal/value"
)

const (
	digits       = "0123456789"
	alphanumeric = digits + "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// Recheck runs the checks of a type for accounts or system settings on a resource's
// properties. The compiler cannot check deferred text, and these types write theirs
// into files where a stray line break would make another record.
func Recheck(typ string, props *value.Map) error {
	for _, p := range Find(typ).Props {
		if v := props.Get(p.Name); !v.IsNull() {
			if _, err := p.Accept(v); err != nil {
				return fmt.Errorf("cannot use %q: it %w", p.Name, err)
			}
		}
	}
	return nil
}

func only(text, allowed string) bool { return text != "" && strings.Trim(text, allowed) == "" }

// checkField refuses text that would spill into another line of a file.
func checkField(v value.Value) error {
	for _, text := range v.Strings() {
		if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }) {
			return &Mismatch{Problem: "must be one line, without control characters"}
		}
	}
	return nil
}

// spelled returns a check for names of letters, digits and the given marks, which
// no tool can take for an option.
func spelled(marks, hint string) func(value.Value) error {
	return func(v value.Value) error {
		for _, name := range v.Strings() {
			if !only(name, alphanumeric+marks) || name[0] == '-' || name[0] == '.' {
				return &Mismatch{Problem: fmt.Sprintf("cannot be %q", name), Hint: hint}
			}
		}
		return nil
	}
}

func between(low, high int64) func(value.Value) error {
	return func(v value.Value) error {
		if v.Int() < low || v.Int() > high {
			return &Mismatch{Problem: fmt.Sprintf("must be from %d to %d, not %s", low, high, v.Brief())}
		}
		return nil
	}
}

// fromDigits lets a number be given as text, as Chef does.
func fromDigits(v value.Value) (value.Value, error) {
	if only(strings.TrimPrefix(v.Str(), "-"), digits) && len(v.Str()) < 18 {
		var n int64
		_, err := fmt.Sscanf(v.Str(), "%d", &n)
		return value.Int(n), err
	}
	return v, nil
}

// fromCommas lets a list be given as text with commas, as Chef does.
func fromCommas(v value.Value) (value.Value, error) {
	if v.Kind() != value.StringKind {
		return v, nil
	}
	var items []string
	for item := range strings.SplitSeq(v.Str(), ",") {
		if item = strings.Trim(item, " "); item != "" {
			items = append(items, item)
		}
	}
	return value.Strings(items...), nil
}

func switchProp(name, doc string) Prop {
	return Prop{Name: name, Kind: Bool, Default: value.Bool(false), Doc: doc}
}
