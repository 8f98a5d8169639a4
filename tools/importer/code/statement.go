package code

import (
	"strings"

	"simmer/internal/diag"
)

// A Form is a sort of Statement.
type Form uint8

// The forms, with the fields that each uses.
const (
	Do     Form = iota // Value
	Assign             // Target = Value
	Return             // Value
	Break
	Continue
	If      // Value, Body, Else
	For     // Target in Value; Body
	Def     // Target is the name and parameters; Body
	Comment // Text, with its # in Starlark
	Blank
	Text    // Text, of a template
	Print   // Value, in a template
	Include // Value is the template, and Target its variables as for "with"
	// Result stands for whatever will take Value. None is left when code is written.
	Result
)

// A Statement is one of either language.
type Statement struct {
	Form       Form
	Target     string
	Value      Expr
	Text       string
	Body, Else []*Statement
	MidLine    bool // it goes on the line of the tag before it
}

// Fold returns the one expression that statements give as their Result, if they do nothing else.
func Fold(statements []*Statement) (e Expr, ok bool) {
	if len(statements) != 1 {
		return e, false
	}
	s := statements[0]
	if s.Form != If {
		return s.Value, s.Form == Result
	}
	yes, okYes := Fold(s.Body)
	no, okNo := Fold(s.Else)
	return Choose(s.Value, yes, no), okYes && okNo
}

// Resolve has take rewrite each Result among the statements, and returns the kinds that they give.
func Resolve(statements []*Statement, take func(*Statement)) (kinds Kinds) {
	for _, s := range statements {
		kinds |= Resolve(s.Body, take) | Resolve(s.Else, take)
		if s.Form == Result {
			kinds |= s.Value.Kinds
			take(s)
		}
	}
	return kinds
}

// Leaves reports whether statements end in a jump.
func Leaves(statements []*Statement) bool {
	if len(statements) == 0 {
		return false
	}
	last := statements[len(statements)-1]
	return last.Form == Return || last.Form == Break || last.Form == Continue
}

// elseIf returns the If that is all of s's Else, or nil.
func (s *Statement) elseIf() *Statement {
	if len(s.Else) == 1 && s.Else[0].Form == If {
		return s.Else[0]
	}
	return nil
}

// WriteStarlark returns statements as Starlark, which is yet to be formatted.
func WriteStarlark(statements []*Statement) string {
	var w starlarkWriter
	for _, s := range statements {
		w.statement(s, "")
	}
	return w.String()
}

type starlarkWriter struct{ strings.Builder }

func (w *starlarkWriter) statement(s *Statement, indent string) {
	line := func(text string) { w.WriteString(indent + text + "\n") }
	switch s.Form {
	case Assign:
		line(s.Target + " = " + s.Value.Text)

	case Return:
		line("return " + s.Value.Text)
	case Break:
		line("break")
	case Continue:
		line("continue")
	case If:
		line("if " + s.Value.At(Or) + ":")
		w.block(s.Body, indent)
		for s.elseIf() != nil {
			s = s.elseIf()
			line("elif " + s.Value.At(Or) + ":")
			w.block(s.Body, indent)
		}
		if len(s.Else) > 0 {
			line("else:")
			w.block(s.Else, indent)
		}
	case For:
		line("for " + s.Target + " in " + s.Value.At(Or) + ":")
		w.block(s.Body, indent)
	case Def:
		line("def " + s.Target + ":")
		w.block(s.Body, indent)
	case Comment:
		line(s.Text)
	case Blank:
		w.WriteString("\n")
	default:
		line(s.Value.Text)
	}
}

func (w *starlarkWriter) block(statements []*Statement, indent string) {
	indent += "    "
	empty := true
	for i, s := range statements {
		if i > 0 || s.Form != Blank {
			w.statement(s, indent)
		}
		empty = empty && (s.Form == Comment || s.Form == Blank)
	}
	if empty {
		w.WriteString(indent + "pass\n")
	}
}

// Invalid returns the error for a source file whose translation Starlark's parser has refused.
func Invalid(file string, refusal error) error {
	detail := diag.From(refusal)[0].Detail
	if strings.Contains(detail, "excessive nesting") {
		return diag.New(diag.Pos{File: file}, "limit exceeded", "Its brackets are nested more deeply than Starlark allows.").
			WithHint("Give the inner values names of their own.")
	}
	return diag.New(diag.Pos{File: file}, "cannot translate file", "The Starlark for it is not valid: %s", detail).
		WithHint("Port it by hand. This is a fault in simmer, so please report it.")
}
