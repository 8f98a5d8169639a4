// Package plugins translates the Ruby in Puppet modules: ERB templates, functions, facts and types.
// It parses the Ruby and runs none of it. What it cannot translate becomes a call of unported.
package plugins

import (
	"context"
	"fmt"

	"simmer/tools/importer"
	"simmer/tools/importer/code"
)

// A Kind is a sort of Source.
type Kind int

// The kinds.
const (
	Template Kind = iota // ERB
	Function             // in lib/puppet/functions or lib/puppet/parser/functions
	Fact                 // in lib/facter
	Type                 // in lib/puppet/type, or one of its providers in lib/puppet/provider
)

// A Source is a file of Ruby or ERB, or an inline template.
type Source struct {
	Kind   Kind
	Name   string // its path in the source tree
	Module string
	Text   string
	Line   int // where an inline template starts, else 0
}

// A Result is the translation of one Source.
type Result struct {
	Text      string   // Jinja, or formatted Starlark. If it is empty, no file is to be written.
	Defines   []string // Puppet's names for its functions, facts or types
	Calls     []string // the Puppet functions that it calls
	Classes   []string // those whose variables it reads by a literal name
	Templates []string // the literal names of those that it renders

	Unported, Review []importer.Place
	// Fault says why the source could not be read. Text then fails where it is reached.
	Fault error
}

// Translate returns a result for each of the sources.
func Translate(_ context.Context, sources []Source) ([]Result, error) {
	results := make([]Result, len(sources))
	for i, s := range sources {
		place := importer.Place{File: s.Name, Line: max(s.Line, 1), Source: s.Name, Why: "a module's Ruby is not translated"}
		results[i].Unported = []importer.Place{place}
		if s.Kind == Template {
			text := func(s string) string { return code.Jinja.String(s).Text }
			results[i].Text = fmt.Sprintf("{{ unported(%s, why=%s) }}", text(place.Source), text(place.Why))
		}
	}
	return results, nil
}

// Support returns the files of the support cookbook that translated Ruby needs, named from the cookbook's top.
func Support() []importer.File { return nil }
