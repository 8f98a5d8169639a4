package eval

import (
	"fmt"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// Deferred is text that is known only at its step. It can be joined and quoted,
// but not looked into. It is true, so that "if password:" asks whether one is set.
type Deferred struct {
	text   value.Value
	tested func(secret string, as Assumption) // may be nil
}

// An Assumption is what code has taken a structured secret to be.
type Assumption uint8

// The assumptions.
const (
	IsTrue Assumption = iota
	IsSet             // it is not None
)

// takeAsSet notes that v has been found to differ from None.
func takeAsSet(v starlark.Value) {
	if d, ok := v.(*Deferred); ok && d.tested != nil {
		d.tested(d.text.Pieces()[0].Secret, IsSet)
	}
}

// Defer returns text, which holds a piece that is not literal, as a Starlark
// value. It is how such text first enters a Machine.
func (m *Machine) Defer(text value.Value) starlark.Value {
	m.deferred = true
	return FromValue(text)
}

// DeferWatched is Defer for a structured secret, which unlike text may turn out to be false.
// tested gets the name of the secret, or of a part of it, whenever code takes that to be true or set.
func (m *Machine) DeferWatched(secret value.Value, tested func(name string, as Assumption)) starlark.Value {
	m.deferred = true
	return &Deferred{text: secret, tested: tested}
}

// Get implements starlark.Mapping. Only a structured secret has parts.
func (d *Deferred) Get(key starlark.Value) (starlark.Value, bool, error) {
	pieces := d.text.Pieces()
	if len(pieces) != 1 || !strings.HasPrefix(pieces[0].Secret, value.StructuredSecret) {
		return nil, false, d.Misuse("be indexed")
	}
	e, err := Key(key)
	if err != nil {
		return nil, false, err
	}
	part := value.Text(value.Piece{Secret: value.SecretPart(pieces[0].Secret, e.Key)})
	return &Deferred{text: part.At(d.text.Origin), tested: d.tested}, true, nil
}

// Contains implements Container, to say that nobody knows yet.
func (d *Deferred) Contains(starlark.Value) (bool, error) { return false, d.Misuse("be compared") }

// Text returns the pieces that d stands for.
func (d *Deferred) Text() value.Value { return d.text }

// String returns a mark that CheckPrinted finds again.
func (d *Deferred) String() string { return Unprintable("deferred text") }

// Type implements starlark.Value.
func (d *Deferred) Type() string { return "deferred text" }

// Freeze implements starlark.Value.
func (d *Deferred) Freeze() {}

// Truth implements starlark.Value.
func (d *Deferred) Truth() starlark.Bool {
	if d.tested != nil {
		d.tested(d.text.Pieces()[0].Secret, IsTrue)
	}
	return true
}

// Hash implements starlark.Value.
func (d *Deferred) Hash() (uint32, error) { return 0, d.Misuse("be a key") }

// Misuse implements Unknown.
func (d *Deferred) Misuse(what string) error {
	return diag.New(diag.Pos{}, "deferred text is not known yet", "It exists only at its step, so it cannot %s while compiling.", what).
		WithHint(`Join it with "+", quote it with shell_quote, or decide at the step with only_if.`)
}

// CompareSameType implements starlark.Comparable.
func (d *Deferred) CompareSameType(syntax.Token, starlark.Value, int) (bool, error) {
	return false, d.Misuse("be compared")
}

// Attr implements starlark.HasAttrs, to explain why string methods are missing.
func (d *Deferred) Attr(name string) (starlark.Value, error) {
	return nil, d.Misuse(fmt.Sprintf("be given to .%s()", name))
}

// AttrNames implements starlark.HasAttrs.
func (d *Deferred) AttrNames() []string { return nil }

// Binary implements starlark.HasBinary.
func (d *Deferred) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	if _, isText := textOf(other); op != syntax.PLUS || !isText {
		return nil, nil
	}
	if side == starlark.Left {
		return Join("", []starlark.Value{d, other})
	}
	return Join("", []starlark.Value{other, d})
}

func textOf(v starlark.Value) (value.Value, bool) {
	switch v := v.(type) {
	case starlark.String:
		return value.String(string(v)), true
	case *Deferred:
		return v.text, true
	}
	return value.Value{}, false
}

// Join joins strings and deferred text, within the limits. The result is a
// string if all the items are.
func Join(separator string, items []starlark.Value) (starlark.Value, error) {
	pieces := make([]value.Piece, 0, 2*len(items))
	length := 0
	for i, item := range items {
		text, ok := textOf(item)
		if !ok {
			return nil, diag.New(diag.Pos{}, "invalid call", "join takes strings, but item %d is of type %s.", i+1, item.Type()).
				WithHint("Convert it with str(...).")
		}
		if i > 0 {
			pieces = append(pieces, value.Piece{Literal: separator})
		}
		pieces = append(pieces, text.Pieces()...)
		length += len(separator) + len(text.Str())
	}
	if len(pieces) > MaxLength {
		return nil, fits(starlark.Tuple{}, float64(len(pieces)))
	}
	if err := TextFits(float64(length)); err != nil {
		return nil, err
	}
	return FromValue(value.Text(pieces...)), nil
}

// printedMark is a Unicode noncharacter, which no honest text holds.
const printedMark = "\ufdd0"

// Unprintable returns the printed form of a value that must not be printed into
// data. what names it, such as "deferred text".
func Unprintable(what string) string { return printedMark + "<" + what + ">" + printedMark }

// CheckPrinted returns an error if s holds the printed form of a value that has
// none, as left by "%", format or str.
func CheckPrinted(s string) error {
	_, rest, _ := strings.Cut(s, printedMark)
	what, _, found := strings.Cut(rest, printedMark)
	if !found { // repr, and str of a list, escape the marks
		_, rest, _ = strings.Cut(s, `\ufdd0<`)
		what, _, found = strings.Cut(rest, `>\`)
	}
	switch what = strings.ToLower(strings.Trim(what, "<>")); {
	case !found:
		return nil
	case what == brokenName:
		return ErrReported
	}
	return diag.New(diag.Pos{}, "value has no printed form", `The text holds the printed form of %s, left by "%%", format or str.`, what).
		WithHint(`Pass the value itself. Deferred text joins with "+".`)
}
