package doc

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/resources"
	"simmer/runner/compile"
	"simmer/runner/cookbook"
	"simmer/runner/peers"
)

func catalogEntries(c *compile.Catalog) (entries []*Entry) {
	for _, t := range c.Types {
		entries = append(entries, typeEntry(c, t))
	}
	for _, p := range c.Providers {
		entries = append(entries, providerEntry(c, p))
	}
	for _, d := range c.Definitions {
		e := declared(Definition, d.Name, d.Doc, d.Pos)
		e.Usage, e.Members = callUsage(d.Name, "name", d.Props), propEntries(Parameter, d.Props)
		entries = append(entries, e)
	}
	for _, f := range c.Filters {
		e := declared(TemplateFilter, f.Name, f.Doc, f.Pos)
		e.Usage = "value | " + f.Name
		entries = append(entries, e)
	}
	for _, r := range c.Recipes {
		e := declared(Recipe, r.Name, r.Doc, diag.Pos{File: r.File})
		e.Usage, e.Members = callUsage("include_recipe", strconv.Quote(r.Name), r.Params), propEntries(Parameter, r.Params)
		if r.Inherits != "" {
			e.relate("Inherits", Recipe, peers.FullRecipe(r.Inherits))
		}
		entries = append(entries, e)
	}
	for _, book := range c.Cookbooks {
		entries = append(entries, cookbookEntry(book, entries))
	}
	slices.SortStableFunc(entries, func(a, b *Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries
}

func declared(kind Kind, name, doc string, pos diag.Pos) *Entry {
	e := &Entry{Name: name, Kind: kind, Doc: doc, Cookbook: compile.Own(pos)}
	if e.Cookbook != "" {
		pos.Col = 0
		e.Source = pos.String()
	}
	return e
}

// relate adds a trait that links to the named entries, if there are any.
func (e *Entry) relate(label string, kind Kind, names ...string) {
	t := Trait{Label: label}
	for _, name := range names {
		t.Links = append(t.Links, Link{kind, name})
	}
	if t.Links != nil {
		e.Traits = append(e.Traits, t)
	}
}

// note adds a trait, unless its text is empty.
func (e *Entry) note(label, text string) {
	if text != "" {
		e.Traits = append(e.Traits, Trait{Label: label, Text: text})
	}
}

func cookbookEntry(book *cookbook.Cookbook, all []*Entry) *Entry {
	e := &Entry{Name: book.Name, Kind: Cookbook, Doc: book.Description, Cookbook: book.Name, Source: book.Dir}
	e.note("Version", book.Version.String())
	var depends []string
	for _, d := range book.Depends {
		depends = append(depends, d.Name)
	}
	e.relate("Depends on", Cookbook, depends...)
	for _, kind := range []Kind{Recipe, Resource, Provider, Definition, TemplateFilter} {
		var names []string
		for _, other := range all {
			if other.Kind == kind && other.Cookbook == book.Name {
				names = append(names, other.Name)
			}
		}
		e.relate(kind.heading(), kind, names...)
	}
	return e
}

// serves reports whether a resource of type t can have provider p.
func serves(p *providers.Provider, t *resources.Type) bool {
	return p.Serves(t) && (t.Provider == "" || slices.ContainsFunc(p.Lineage(), func(a *providers.Provider) bool { return a.Name == t.Provider }))
}

func typeEntry(c *compile.Catalog, t *resources.Type) *Entry {
	e := declared(Resource, t.Name, t.Doc, t.Pos)
	e.Usage, e.Example = callUsage(t.Name, "name", t.Props), t.Example
	if t.Parent != nil {
		e.relate("Extends", Resource, t.Parent.Name)
	}
	var serving []string
	for _, p := range c.Providers {
		if serves(p, t) {
			serving = append(serving, p.Name)
		}
	}
	e.relate("Providers", Provider, serving...)
	for i, a := range t.Actions {
		if i == 0 {
			e.note("Default action", quoted(t.Defaults()...))
		}
		e.Members = append(e.Members, &Entry{Name: a.Name, Kind: Action, Doc: a.Doc})
	}
	e.note("Removing actions", quoted(t.Removes...))
	if t.SettledBy == "" {
		e.note("Act each time", quoted(t.Always...))
	} else {
		e.note("Act each time", quoted(t.Always...)+", unless "+quoted(t.SettledBy)+" is set")
	}
	if t.Timeout > 0 {
		e.note("Default timeout", strconv.FormatFloat(t.Timeout.Seconds(), 'f', -1, 64)+" seconds")
	}
	e.Members = slices.Concat(e.Members, propEntries(Property, t.Props), refusalEntries(Refusal, t.Refused))
	return e
}

func providerEntry(c *compile.Catalog, p *providers.Provider) *Entry {
	e := declared(Provider, p.Name, p.Doc, p.Pos)
	if p.Parent != nil {
		e.relate("Extends", Provider, p.Parent.Name)
	}
	var types, inherited []string
	for _, t := range c.Types {
		if serves(p, t) {
			types = append(types, t.Name)
		}
	}
	e.relate("Provides", Resource, types...)
	e.note("Chosen", whenChosen(p))
	for _, ancestor := range p.Parent.Lineage() {
		for action := range ancestor.Actions {
			if p.Owner(action) == ancestor {
				inherited = append(inherited, action)
			}
		}
	}
	slices.Sort(inherited)
	e.note("Actions", quoted(slices.Sorted(maps.Keys(p.Actions))...))
	e.note("Act each time", quoted(p.Always...))
	e.note("Inherited actions", quoted(inherited...))
	e.note("Made of other resources", quoted(c.Expands[p.Name]...))
	if e.Members = propEntries(Extra, p.ExtraSchema()); e.Members != nil {
		e.Usage = "extra = {" + strconv.Quote(p.Name) + ": {...}}"
	}
	return e
}

func whenChosen(p *providers.Provider) string {
	switch {
	case p.When != nil && p.WhenDoc != "":
		return "when " + p.WhenDoc
	case p.When != nil:
		return "when its `when` holds"
	case p.Parent != nil:
		return "only by name"
	}
	return "on any node, unless a later provider fits"
}

func commonEntries() []*Entry {
	return append(propEntries(CommonProperty, resources.Common()), refusalEntries(CommonRefusal, resources.CommonRefused())...)
}

func refusalEntries(kind Kind, refused []resources.Refusal) (entries []*Entry) {
	for _, r := range refused {
		entries = append(entries, &Entry{Name: r.Name, Kind: kind, Doc: r.Remedy})
	}
	return entries
}

func propEntries(kind Kind, schema resources.Schema) (entries []*Entry) {
	for _, p := range schema {
		e := declared(kind, argumentName(p.Name), p.Doc, p.Pos)
		if kind == Extra {
			e.Name = p.Name // a key of a dict may be a keyword
		}
		e.Accepts = Accepts{Type: p.Kind.String(), Required: p.Required, RequiredFor: p.RequiredFor, Sensitive: p.Sensitive}
		if p.Of != 0 {
			e.Of = p.Of.String()
		}
		for _, choice := range p.OneOf {
			e.OneOf = append(e.OneOf, literal(choice))
		}
		switch {
		case p.FromName:
			e.DefaultDoc = "the name"
		case p.DefaultDoc != "":
			e.DefaultDoc = p.DefaultDoc
		case p.DefaultFunc != nil:
			e.DefaultDoc = "computed"
		case p.Default.IsNull():
		case p.Sensitive:
			e.DefaultDoc = "not shown"
		case p.Default.HasDeferred():
			e.DefaultDoc = "deferred"
		default:
			e.Default = literal(p.Default)
		}
		entries = append(entries, e)
	}
	return entries
}

func literal(v value.Value) string { return eval.FromValue(v).String() }

func argumentName(name string) string {
	if eval.IsKeyword(name) {
		return name + "_"
	}
	return name
}

// callUsage shows a call with the arguments that it must have.
func callUsage(function, first string, schema resources.Schema) string {
	args := []string{first}
	for _, p := range schema {
		if p.Required && !p.FromName {
			args = append(args, argumentName(p.Name)+" = ...")
		}
	}
	if len(args) <= len(schema) {
		args = append(args, "...")
	}
	return function + "(" + strings.Join(args, ", ") + ")"
}

// quoted returns names as prose.
func quoted(names ...string) string {
	if len(names) == 0 {
		return ""
	}
	return "`" + strings.Join(names, "`, `") + "`"
}
