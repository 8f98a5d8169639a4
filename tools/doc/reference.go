// Package doc generates the reference from declarations. It gathers them into one
// Reference, which it can show in a terminal and write as Markdown, HTML or JSON.
package doc

import (
	"fmt"
	"slices"
	"strings"
)

// A Reference is all that is documented, by kind.
type Reference struct {
	Entries []*Entry `json:"entries"`
}

// An Entry documents one name. Doc, DefaultDoc and a Trait's Text are prose, as
// parseProse reads it. All else is literal text.
type Entry struct {
	Name     string `json:"name"`
	Kind     Kind   `json:"kind"`
	Cookbook string `json:"cookbook,omitempty"` // empty for what is built in
	Source   string `json:"source,omitempty"`   // the file and line, in a cookbook
	Usage    string `json:"usage,omitempty"`
	Doc      string `json:"doc"`

	Accepts
	Traits  []Trait  `json:"traits,omitempty"`
	Members []*Entry `json:"members,omitempty"` // those of one kind are together

	Example   string `json:"example,omitempty"`
	ExampleIn string `json:"example_in,omitempty"` // its file, if that is not a recipe
}

// Accepts describes the value of a property, parameter, extra or flag.
type Accepts struct {
	Type        string   `json:"type,omitempty"`
	Of          string   `json:"of,omitempty"`
	Default     string   `json:"default,omitempty"` // as it would be written
	DefaultDoc  string   `json:"default_doc,omitempty"`
	Required    bool     `json:"required,omitempty"`
	RequiredFor []string `json:"required_for,omitempty"`
	OneOf       []string `json:"one_of,omitempty"` // as they would be written
	Sensitive   bool     `json:"sensitive,omitempty"`
}

// A Trait is one labelled fact about an entry: some text, or other entries.
type Trait struct {
	Label string `json:"label"`
	Text  string `json:"text,omitempty"`
	Links []Link `json:"links,omitempty"`
}

// A Link names an entry.
type Link struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
}

// Kind says what an entry documents.
type Kind string

// The kinds of entry.
const (
	Command          Kind = "command"
	Resource         Kind = "resource"
	CommonProperty   Kind = "common property"
	CommonRefusal    Kind = "refused common property"
	Provider         Kind = "provider"
	Builtin          Kind = "builtin"
	ActionFunction   Kind = "action function"
	TestFunction     Kind = "test function"
	Library          Kind = "library function"
	Statement        Kind = "statement"
	Expression       Kind = "expression"
	Universal        Kind = "Starlark builtin"
	Method           Kind = "method"
	TemplateTag      Kind = "template tag"
	TemplateFilter   Kind = "template filter"
	TemplateTest     Kind = "template test"
	TemplateFunction Kind = "template function"
	Fact             Kind = "fact"
	Cookbook         Kind = "cookbook"
	Recipe           Kind = "recipe"
	Definition       Kind = "definition"
)

// The kinds of member.
const (
	Action    Kind = "action"
	Property  Kind = "property"
	Refusal   Kind = "refused property"
	Extra     Kind = "extra"
	Parameter Kind = "parameter"
	Flag      Kind = "flag"
)

// heading returns the title of a list of entries of this kind.
func (k Kind) heading() string {
	switch k {
	case Resource:
		return "Resource types"
	case Refusal:
		return "Chef's properties that are refused"
	case CommonRefusal:
		return "Chef's common properties that are refused"
	case Extra:
		return "Parameters under extra"
	}
	plural := string(k) + "s"
	if stem, ok := strings.CutSuffix(string(k), "y"); ok {
		plural = stem + "ies"
	}
	return strings.ToUpper(plural[:1]) + plural[1:]
}

// A page is one file of the written reference, and one topic in the terminal.
type page struct {
	id, title, intro string
	kinds            []Kind
}

func pages() []page {
	return []page{
		{"cookbooks", "Cookbooks", "This repo's cookbooks, with their recipes and definitions.", []Kind{Cookbook, Recipe, Definition}},
		{"resources", "Resources", "What a recipe can declare. Every type also takes the common properties. A property that is unset or `None` is left alone.", []Kind{Resource, CommonProperty, CommonRefusal}},
		{"providers", "Providers", "How resources are carried out, and what each provider takes under `extra`.", []Kind{Provider}},
		{"builtins", "Builtins", "The names that simmer gives to cookbook code and to its tests, and the `ctx` that a provider's action receives.", []Kind{Builtin, ActionFunction, TestFunction}},
		{"library", "Library", "Functions without effects, for code and templates alike.", []Kind{Library}},
		{"language", "Language", "Starlark as cookbooks write it: with `if` and `for` at the top of a file, sets and recursion, and without `while`.", []Kind{Statement, Expression, Universal, Method}},
		{"templates", "Templates", "Jinja's tags, filters, tests and functions.", []Kind{TemplateTag, TemplateFilter, TemplateTest, TemplateFunction}},
		{"facts", "Facts", "What is known of a machine, under Facter's names.", []Kind{Fact}},
		{"commands", "Commands", "The command line, with each flag's variable and config key.", []Kind{Command}},
	}
}

func pageOf(kind Kind) page {
	all := pages()
	return all[slices.IndexFunc(all, func(p page) bool { return slices.Contains(p.kinds, kind) })]
}

// pages returns those that have entries.
func (r *Reference) pages() []page {
	return slices.DeleteFunc(pages(), func(p page) bool { return len(r.on(p)) == 0 })
}

func (r *Reference) on(p page) []*Entry {
	return slices.DeleteFunc(slices.Clone(r.Entries), func(e *Entry) bool { return !slices.Contains(p.kinds, e.Kind) })
}

// byKind cuts entries wherever the kind changes.
func byKind(entries []*Entry) (runs [][]*Entry) {
	for i, e := range entries {
		if i == 0 || e.Kind != entries[i-1].Kind {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], e)
	}
	return runs
}

func (e *Entry) link() Link { return Link{e.Kind, e.Name} }

// anchor returns the entry's id in its page, which needs no escaping anywhere.
func (l Link) anchor() string {
	var b strings.Builder
	b.WriteString(strings.ToLower(strings.ReplaceAll(string(l.Kind), " ", "-")) + "-")
	for _, c := range []byte(l.Name) {
		if isWordByte(c) || c == '_' || c == '.' || c == '-' || c == ':' {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, "~%02x", c)
		}
	}
	return b.String()
}

// address returns where the entry is, among pages with the given suffix.
func (l Link) address(suffix string) string { return pageOf(l.Kind).id + suffix + "#" + l.anchor() }

// member returns what the anchor of one of the entry's members is made from.
func (l Link) member(m *Entry) Link { return Link{m.Kind, l.Name + "." + m.Name} }

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
