// Package code writes Starlark and Jinja for the importers. Whatever text it is given stays text.
package code

import (
	"fmt"
	"strings"
	"unicode"
)

// A Language is one that can be written.
type Language uint8

// The languages. Jinja has Ruby's meanings.
const (
	Starlark Language = iota
	Jinja
)

// Kinds is the set of what an expression may give.
type Kinds uint16

// The kinds. An importer may give the bits from FirstOwn up meanings of its own.
const (
	Nil Kinds = 1 << iota
	Bool
	Int
	Float
	Str
	List
	Dict
	Pattern
	FirstOwn

	Number       = Int | Float
	Any    Kinds = 1<<16 - 1
)

// Within reports whether k holds nothing but some of others.
func (k Kinds) Within(others Kinds) bool { return k&^others == 0 }

// A Precedence says how tightly an expression holds together.
type Precedence uint8

// The precedences, loosest first.
const (
	Lambda Precedence = iota
	Conditional
	Or
	And
	Not
	Comparison
	Union
	Sum
	Tilde
	Product
	Unary
	Filter
	Primary
)

// An Expr is an expression as it is written.
type Expr struct {
	Text       string
	Precedence Precedence
	Kinds      Kinds
	// Plain says that it cannot fail and has no effect, so it may be evaluated twice, or needlessly.
	Plain bool

	opposite *Expr // its negation, if that reads better than "not"
}

// At returns e's text for a place that needs at least the given precedence.
func (e Expr) At(least Precedence) string {
	if e.Precedence < least {
		return "(" + e.Text + ")"
	}
	return e.Text
}

// Giving returns e with other kinds.
func (e Expr) Giving(kinds Kinds) Expr {
	e.Kinds = kinds
	return e
}

// Atom returns a name or a literal.
func Atom(text string, kinds Kinds) Expr {
	return Expr{Text: text, Precedence: Primary, Kinds: kinds, Plain: true}
}

// None returns the absence of a value.
func (l Language) None() Expr { return Atom([]string{"None", "none"}[l], Nil) }

// Bool returns true or false.
func (l Language) Bool(b bool) Expr {
	if b {
		return Atom([]string{"True", "true"}[l], Bool)
	}
	return Atom([]string{"False", "false"}[l], Bool)
}

// String returns a literal for valid UTF-8. In Starlark, text of several lines keeps them.
func (l Language) String(text string) Expr {
	quote := `"`
	long := l == Starlark && strings.Count(strings.TrimSpace(text), "\n") > 1
	if long {
		quote = `"""`
	}
	var b strings.Builder
	for i, c := range text {
		rest := text[i+1:]
		switch {
		case long && c == '\n', long && c == '"' && rest != "" && rest[0] != '"':
			b.WriteRune(c)
		case long && c == ' ' && strings.HasPrefix(rest, "\n"): // the formatter and editors trim lines
			b.WriteString(`\x20`)
		case strings.ContainsRune("\"\\\n\t\r", c):
			b.WriteString(strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", `\n`, "\t", `\t`, "\r", `\r`).Replace(string(c)))
		case unicode.IsPrint(c):
			b.WriteRune(c)
		case c <= 0xffff:
			fmt.Fprintf(&b, `\u%04x`, c)
		default:
			fmt.Fprintf(&b, `\U%08x`, c)
		}
	}
	return Atom(quote+b.String()+quote, Str)
}

// RawString is String, but spares a pattern's backslashes where it can.
func (l Language) RawString(text string) Expr {
	fits := !strings.ContainsFunc(text, func(c rune) bool { return c == '"' || !unicode.IsPrint(c) })
	if l == Starlark && fits && strings.Contains(text, `\`) && !strings.HasSuffix(text, `\`) {
		return Atom(`r"`+text+`"`, Str)
	}
	return l.String(text)
}

// Binary returns "a operator b", for an operator that groups from the left.
func Binary(a Expr, operator string, b Expr, precedence Precedence, kinds Kinds) Expr {
	return Expr{Text: a.At(precedence) + " " + operator + " " + b.At(precedence+1), Precedence: precedence, Kinds: kinds}
}

// Compare returns a comparison, or a test with "in".
func Compare(a Expr, operator string, b Expr) Expr {
	write := func(operator string) Expr {
		return Expr{Text: a.At(Union) + " " + operator + " " + b.At(Union), Precedence: Comparison, Kinds: Bool}
	}
	e := write(operator)
	if other := map[string]string{"==": "!=", "!=": "==", "in": "not in"}[operator]; other != "" {
		e.opposite = new(write(other))
	}
	return e
}

// Negate returns "not e".
func Negate(e Expr) Expr {
	if e.opposite != nil {
		return *e.opposite
	}
	negated := Expr{Text: "not " + e.At(Not), Precedence: Not, Kinds: Bool}
	if e.Kinds == Bool {
		negated.opposite = &e
	}
	return negated
}

// Choose returns "yes if test else no".
func Choose(test, yes, no Expr) Expr {
	return Expr{Text: yes.At(Or) + " if " + test.At(Or) + " else " + no.At(Conditional), Precedence: Conditional, Kinds: yes.Kinds | no.Kinds}
}

// Index returns "e[key]".
func Index(e, key Expr) Expr {
	return Expr{Text: e.At(Primary) + "[" + key.Text + "]", Precedence: Primary, Kinds: Any}
}

// Member returns "e.name".
func Member(e Expr, name string) Expr {
	return Expr{Text: e.At(Primary) + "." + name, Precedence: Primary, Kinds: Any}
}

// An Item is an argument, or an entry of a list or dict.
type Item struct {
	Label    string // what stands before the value, such as "mode = " or "*"
	Value    Expr
	Comments []string
}

// Items returns plain items.
func Items(values ...Expr) []Item {
	items := make([]Item, len(values))
	for i, v := range values {
		items[i].Value = v
	}
	return items
}

// Named returns a keyword argument.
func (l Language) Named(name string, v Expr) Item {
	return Item{Label: name + []string{" = ", "="}[l], Value: v}
}

// Entry returns one of a dict.
func Entry(key, v Expr) Item { return Item{Label: key.At(Or) + ": ", Value: v} }

// Enclose returns items between two brackets. In Starlark each gets its own line if tall is
// set or they are long; the formatter indents them.
func (l Language) Enclose(brackets string, items []Item, tall bool, kinds Kinds) Expr {
	const longest = 96
	e := Expr{Precedence: Primary, Kinds: kinds, Plain: true}
	var flat, lines []string
	for _, item := range items {
		flat = append(flat, item.Label+item.Value.Text)
		lines = append(append(lines, item.Comments...), item.Label+item.Value.Text+",")
		e.Plain = e.Plain && item.Value.Plain
	}
	inner := strings.Join(flat, ", ")
	crowded := len(items) > 1 && (tall || len(inner) > longest)
	if l == Starlark && (crowded || len(lines) > len(items)) {
		inner = "\n" + strings.Join(lines, "\n") + "\n"
	}
	e.Text = brackets[:1] + inner + brackets[1:]
	return e
}

// List returns a list of the values.
func (l Language) List(values ...Expr) Expr { return l.Enclose("[]", Items(values...), false, List) }

// Call returns a call of function.
func (l Language) Call(function Expr, items []Item, tall bool) Expr {
	return Expr{Text: function.At(Primary) + l.Enclose("()", items, tall, Any).Text, Precedence: Primary, Kinds: Any}
}

// Apply calls a function of a library. A template has it as a filter, whose value is the first argument.
func (l Language) Apply(name string, items []Item) Expr {
	if l == Starlark {
		return l.Call(Atom(name, Any), items, false)
	}
	text := items[0].Value.At(Filter) + " | " + name
	if len(items) > 1 {
		text += l.Enclose("()", items[1:], false, Any).Text
	}
	return Expr{Text: text, Precedence: Filter, Kinds: Any}
}

// Fill returns a form, such as "len($0)", with the operands in the place of $0, $1 and so on.
// Its precedence is told by the spaces that stand outside its brackets.
func Fill(form string, kinds Kinds, operands ...Expr) Expr {
	e := Expr{Precedence: Primary, Kinds: kinds}
	var b strings.Builder
	depth := 0
	for i := 0; i < len(form); i++ {
		switch c := form[i]; {
		case c == '$':
			least := Primary
			if i > 0 && i+2 < len(form) && strings.ContainsAny(form[i-1:i], "([ ") && strings.ContainsAny(form[i+2:i+3], ")],") {
				least = Or
			}
			b.WriteString(operands[form[i+1]-'0'].At(least))
			i++
			continue
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			depth--
		case c == ' ' && depth == 0:
			e.Precedence = Conditional
		}
		b.WriteByte(form[i])
	}
	e.Text = b.String()
	return e
}
