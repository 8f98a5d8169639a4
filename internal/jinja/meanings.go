package jinja

import (
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/ruby"
)

// A meanings value says whose rules hold where Jinja2, Ansible and Ruby disagree.
type meanings uint8

const (
	// unchosen is for a template that names none. It follows Ansible, but refuses
	// what Ansible lets pass silently, such as printing None.
	unchosen meanings = iota
	ansibleMeanings
	jinja2Meanings
	rubyMeanings
)

// meaningsNames are the names that a first line can give, in the order of their constants.
var meaningsNames = []string{"ansible", "jinja2", "ruby"}

// truth is what "if", "not", "and", "or" and their like make of v.
func (m meanings) truth(v val) bool {
	if m != rubyMeanings || isUndefined(v) || isA[*function](v) {
		return truth(v)
	}
	return ruby.Truthy(v)
}

// isUnset reports whether "default" replaces v, and "is defined" denies it.
func (m meanings) isUnset(v val) bool {
	return isUndefined(v) || m == rubyMeanings && v == starlark.None
}

// orNil returns u, an undefined value, or None where Ruby would have nil.
func (m meanings) orNil(u val) val {
	if m == rubyMeanings {
		return starlark.None
	}
	return u
}

// printable returns what {{ v }} prints in place of v.
func (m meanings) printable(v val) val {
	if m == ansibleMeanings && v == starlark.None {
		return starlark.String("")
	}
	if s, ok := v.(*sequence); ok && m != jinja2Meanings && s.kind != groupKind {
		return starlark.NewList(s.items) // Ansible lists a range, and a dict's keys
	}
	return v
}

func printsNone() *diag.Diagnostic {
	return fault("value is None", "None has no text to put in the file.").
		WithHint(`Set the value, test it with "is not none", or add | default("", true). ` +
			"For a template from Ansible or Chef, make the first line {# meanings: ansible #} or {# meanings: ruby #}.")
}

// departure is the error for a template that was written for Ansible and names no
// meanings, at a place where ours would give other text.
func departure(format string, args ...any) *diag.Diagnostic {
	return fault("template needs its meanings", format, args...).
		WithHint("Make the first line {# meanings: ansible #} for what Ansible gives, or else {# meanings: jinja2 #}.")
}

// rubyArithmetic does the operations on numbers whose results differ from Python's,
// and returns nil for the others.
func rubyArithmetic(r *renderer, op string, x, y val) val {
	if isA[starlark.Bool](x) || isA[starlark.Bool](y) {
		panic(wrongType("%q cannot be used on a bool under Ruby's meanings.", op).WithHint("Write 1 if flag else 0."))
	}
	a, b := numeric(x), numeric(y)
	if a == nil || b == nil {
		return nil
	}
	whole := isA[starlark.Int](a) && isA[starlark.Int](b)
	switch {
	case op == "/" && whole:
		return r.arithmetic("//", a, b)
	case op == "/":
		return starlark.Float(r.float(a) / r.float(b))
	case op == "**" && whole && r.float(b) < 0:
		panic(badValue("In Ruby, a negative power of a whole number is a fraction.").WithHint("Convert it with | float."))
	}
	return nil
}

// finalNewlines counts the line ends that text ends in.
func (m meanings) finalNewlines(text string) (n int) {
	for ; strings.HasSuffix(text, "\n"); n++ {
		text = text[:len(text)-1]
		if m != ansibleMeanings {
			text = strings.TrimSuffix(text, "\r")
		}
	}
	return n
}
