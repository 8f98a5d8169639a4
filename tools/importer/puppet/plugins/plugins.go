// Package plugins translates the Ruby in Puppet modules: ERB templates, functions, facts and types.
// It parses the Ruby and runs none of it. What it cannot translate becomes a call of unported.
package plugins

import (
	"context"
	"embed"
	"slices"

	"simmer/tools/importer"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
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
	// Fault says why the source could not be read. A template's Text then fails where it is reached.
	Fault error
}

// supportBook is the cookbook that every import writes, and that translated code loads.
const supportBook = "from_puppet"

//go:embed libraries
var libraries embed.FS

// Support returns the files of the support cookbook that translated Ruby needs, named from the cookbook's top.
func Support() []importer.File {
	files := ruby.Libraries()
	own := ruby.ReadFiles(libraries, ".")
	notForTemplates := func(f importer.File) bool { return f.Name != commonLibrary && f.Name != yamlLibrary }
	offered := slices.Concat(files, slices.DeleteFunc(slices.Clone(own), notForTemplates))
	filters := importer.File{Name: "libraries/template_filters.star", Data: []byte(ruby.Filters(offered...)), Mode: 0o644}
	return append(slices.Concat(files, own), filters)
}

// A plugin is a Source on its way to a Result.
type plugin struct {
	Source
	file   *ruby.File
	result *Result

	// write emits the translation. It is nil if there is to be no file.
	write    func(*translator)
	methods  []*method
	isLegacy bool // it has a function of the old kind
	// setByRuby holds Puppet's variables that any of the sources sets.
	setByRuby map[string]bool
	// frozen holds the nodes that give Puppet's own values, which the Ruby goes on to change.
	frozen map[*rubyast.Node]bool
	// changesArguments says that it changes a value that may be one of its caller's.
	changesArguments bool
	// makesUndef says that it uses :undef or :undefined as a value, and does not only look for them.
	makesUndef bool
}

// Translate returns a result for each of the sources.
func Translate(ctx context.Context, sources []Source) ([]Result, error) {
	results := make([]Result, len(sources))
	plugins := make([]*plugin, len(sources))
	files := make([]*ruby.File, len(sources))
	for i, s := range sources {
		files[i] = ruby.NewFile(s.Name, s.Text)
		if s.Kind == Template {
			files[i] = ruby.NewTemplate(s.Name, s.Text, rubyast.ERB)
		}
		files[i].LinesAbove = max(s.Line-1, 0)
		plugins[i] = &plugin{Source: s, file: files[i], result: &results[i]}
	}
	faults, err := ruby.Parse(ctx, files)
	if err != nil {
		return nil, err
	}
	providers, setByRuby := findProviders(plugins), findSetVariables(plugins)
	for i, p := range plugins {
		p.result.Fault, p.setByRuby = faults[i], setByRuby
		if p.file.Tree != nil {
			p.prepare(providers)
		}
	}
	dropHiddenFunctions(plugins)
	for _, p := range plugins {
		if p.write != nil || p.Kind == Template {
			p.translate()
		}
	}
	return results, nil
}

// prepare finds what the file defines, and rewrites its tree into one that the translator can take.
func (p *plugin) prepare(providers []*provider) {
	p.simplifyUndef()
	if p.Kind == Template || p.Kind == Function {
		p.markSymbols()
	}
	switch p.Kind {
	case Template:
		p.prepareTemplate()
	case Function:
		p.prepareFunction()
	case Fact:
		p.prepareFacts()
	case Type:
		p.prepareType(providers)
	}
}

func (p *plugin) translate() {
	r := p.result
	text, err := ruby.Translate(p.file, func(language *ruby.Translator) ruby.Dialect {
		r.Calls, r.Classes, r.Templates = nil, nil, nil
		return &translator{Translator: language, plugin: p}
	})
	r.Text, r.Unported, r.Review = text, append(r.Unported, p.file.Unported...), p.file.Review
	if err != nil {
		r.Fault = err
	}
	if err != nil && p.Kind != Template { // every node loads the file, so it must not fail
		r.Text, r.Defines = "", nil
	}
	for _, names := range []*[]string{&r.Calls, &r.Classes, &r.Templates} {
		slices.Sort(*names)
		*names = slices.Compact(*names)
	}
}

// leave reports Ruby that gets no translation at all.
func (p *plugin) leave(n *rubyast.Node, why string) {
	place := importer.Place{File: p.Name, Line: n.Line, Source: p.file.Tree.Source(n), Why: why}
	p.result.Unported = append(p.result.Unported, place)
}
