package value

import (
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"
)

// A Piece is part of deferred text. It is a command's output if Command is set,
// a secret's value if Secret is, the text Of passed through a filter if Filter is,
// and otherwise Literal.
type Piece struct {
	Literal string
	Command []string
	Secret  string // its name
	Filter  string // a name that TextFilter knows
	Of      []Piece
}

func (p Piece) isLiteral() bool { return p.Command == nil && p.Secret == "" && p.Filter == "" }

// Text joins pieces. The result is a plain string if all of them are literal.
func Text(pieces ...Piece) Value {
	var joined []Piece
	var run strings.Builder
	flush := func() {
		if run.Len() > 0 {
			joined = append(joined, Piece{Literal: run.String()})
			run.Reset()
		}
	}
	for _, p := range pieces {
		if p.isLiteral() {
			run.WriteString(p.Literal)
			continue
		}
		flush()
		joined = append(joined, p)
	}
	if joined == nil {
		return String(run.String())
	}
	flush()
	return Value{kind: DeferredKind, ref: joined}
}

// Pieces returns the pieces of a string or of deferred text.
func (v Value) Pieces() []Piece {
	if v.kind == StringKind {
		return []Piece{{Literal: v.s}}
	}
	pieces, _ := v.ref.([]Piece)
	return pieces
}

// HasDeferred reports whether v is, or holds, deferred text.
func (v Value) HasDeferred() bool { return v.Holds(DeferredKind) }

// Resolve returns v with all its deferred text made plain. run gives the text
// that a command stands for.
func (v Value) Resolve(run func(argv []string) (string, error)) (Value, error) {
	return v.Reveal(run, func(name string) (string, error) { return "", fmt.Errorf("cannot open secret %s here", name) }, nil)
}

type resolver struct {
	run     func(argv []string) (string, error)
	secret  func(name string) (string, error)
	derived func(text string)
	secrets int // how many it has met
}

func (r *resolver) pieces(pieces []Piece) (string, error) {
	var out strings.Builder
	for _, p := range pieces {
		text, err := p.Literal, error(nil)
		switch {
		case p.Command != nil:
			text, err = r.run(p.Command)
		case p.Secret != "":
			r.secrets++
			text, err = r.secret(p.Secret)
		case p.Filter != "":
			text, err = r.filtered(p)
		}
		if err != nil {
			return "", err
		}
		out.WriteString(text)
	}
	return out.String(), nil
}

func (r *resolver) filtered(p Piece) (string, error) {
	filter, before := TextFilter(p.Filter), r.secrets
	if filter == nil {
		return "", fmt.Errorf("cannot apply unknown filter %q to deferred text", p.Filter)
	}
	plain, err := r.pieces(p.Of)
	text := filter(plain)
	// Text that is only put in quotes still shows the secret as it is.
	if err == nil && r.secrets > before && !strings.Contains(text, plain) {
		r.derived(text)
	}
	return text, err
}

// Filtered returns text passed through the named TextFilter: at once if it is
// plain, and otherwise at its step.
func Filtered(text Value, name string) Value {
	if text.kind == StringKind {
		return String(TextFilter(name)(text.s))
	}
	return Text(Piece{Filter: name, Of: text.Pieces()})
}

// TextFilter returns the quoting function that a plan records under name, or
// nil. The names are part of the plan format.
func TextFilter(name string) func(string) string {
	switch name {
	case "shell_quote":
		return ShellQuote
	case "json":
		return func(s string) string { return string(AppendQuoted(nil, s)) }
	case "yaml":
		return quoteYAML
	case "b64encode":
		return func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	}
	return nil
}

// ShellQuote returns s as one word of a POSIX shell command.
func ShellQuote(s string) string {
	special := func(r rune) bool {
		plain := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !plain && !strings.ContainsRune("@%+=:,./-_", r)
	}
	if s != "" && !strings.ContainsFunc(s, special) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'"'"'`) + "'"
}

// quoteYAML returns s as a scalar on one line. JSON's quoting would not do: YAML
// refuses some characters that JSON leaves bare, and takes others for line breaks.
func quoteYAML(s string) string {
	if !utf8.ValidString(s) {
		return "!!binary " + base64.StdEncoding.EncodeToString([]byte(s))
	}
	var out strings.Builder
	for _, r := range string(AppendQuoted(nil, s)) {
		if 0x7f <= r && r <= 0x9f || r == 0x2028 || r == 0x2029 || r == 0xfeff || r == 0xfffe || r == 0xffff {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
