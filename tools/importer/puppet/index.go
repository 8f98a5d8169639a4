package puppet

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/tools/importer"
	"simmer/tools/importer/puppetast"
)

// A unit is one file of the new repo that is made by translating.
type unit struct {
	sort   string // what the report counts it as
	name   string // Puppet's, if it is a definition
	module *module
	target string
	source *source
	node   *puppetast.Node // the definition, or what holds an inline template
	// inlineERB is the text of an inline template in Ruby.
	inlineERB string
	after     int // the offset in its source at which its comments begin

	text     string
	uses     map[*unit]bool
	needs    map[string]bool // modules, beyond those of what it uses
	unported []importer.Place
	review   []importer.Place
	// These say that it names classes, or files and templates, by values that may come from Hiera.
	openClasses, openFiles bool
}

// The sorts of unit.
const (
	classes      = "classes"
	definedTypes = "defined types"
	functions    = "functions"
	aliases      = "type aliases"
	templates    = "templates"
	customFacts  = "facts"
	customTypes  = "types"
	nodes        = "node definitions"
)

// An index knows what the modules define.
type index struct {
	defined map[[2]string]*unit       // by sort, and name in lower case
	inline  map[*puppetast.Node]*unit // templates, by the calls that hold them
	targets map[string]bool
	called  map[string]bool // the names that definitions have been given
	// topVariables are those that the main manifest sets.
	topVariables map[string]bool
}

func newIndex() *index {
	return &index{
		defined: map[[2]string]*unit{}, inline: map[*puppetast.Node]*unit{},
		targets: map[string]bool{}, called: map[string]bool{}, topVariables: map[string]bool{},
	}
}

func canonical(name string) string { return strings.ToLower(strings.TrimPrefix(name, "::")) }

func (x *index) find(sort, name string) *unit { return x.defined[[2]string{sort, canonical(name)}] }

// addUnit gives a unit a target that no other has, and makes it known under its name, if it has one.
func (r *repository) addUnit(u *unit) *unit {
	ending := path.Ext(u.target)
	stem := strings.TrimSuffix(u.target, ending)
	for n := 2; r.index.targets[u.target]; n++ {
		u.target = fmt.Sprintf("%s_%d%s", stem, n, ending)
	}
	r.index.targets[u.target] = true
	u.uses, u.needs = map[*unit]bool{}, map[string]bool{}
	r.units = append(r.units, u)
	if u.name != "" {
		r.index.defined[[2]string{u.sort, canonical(u.name)}] = u
	}
	return u
}

// decode gives a source its text, and reports whether it has one.
func (r *repository) decode(s *source) bool {
	var err error
	s.text, err = s.Code()
	r.report.Faults.Add(err)
	return err == nil
}

// parse gives each source its tree. One that cannot be read keeps none, and is reported.
func (r *repository) parse(ctx context.Context, sources []*source, asTemplates bool) error {
	sources = slices.DeleteFunc(slices.Clone(sources), func(s *source) bool { return !r.decode(s) })
	var texts []puppetast.Source
	for _, s := range sources {
		texts = append(texts, puppetast.Source{Text: s.text, Template: asTemplates})
	}
	trees, err := puppetast.Parse(ctx, texts)
	for i, tree := range trees {
		if tree.Refusal != nil {
			tree.Refusal.Pos = diag.At(sources[i].Name, 1, 0)
			r.report.Faults.Add(tree.Refusal)
			continue
		}
		if tree.Fault == nil {
			sources[i].tree = tree
			continue
		}
		r.report.Faults.Add(diag.New(diag.At(sources[i].Name, tree.Fault.Line, 0), "invalid Puppet", "Puppet says: %s.", tree.Fault.Text).
			WithHint("Mend it, and import again."))
	}
	return err
}

// parseManifests learns what they define.
func (r *repository) parseManifests(ctx context.Context) error {
	all := slices.Concat(r.site, r.manifests)
	if err := r.parse(ctx, all, false); err != nil {
		return err
	}
	for _, s := range all {
		if s.tree != nil && s.module.name != mainModule {
			spellModuleName(s)
		}
		if s.tree != nil {
			r.addDefinitions(s, s.tree.Body, "", 0)
		}
		if s.tree != nil && s.module.name == mainModule {
			for _, name := range assignedNames(s.tree.Body) {
				r.index.topVariables[name] = true
			}
		}
	}

	return nil
}

// spellModuleName puts the module's name in the place of $module_name, so that the classes and templates that it names are known.
func spellModuleName(s *source) {
	for n := range puppetast.Walk(s.tree.Body) {
		if n.Is(puppetast.Variable) && n.Name == "module_name" {
			n.Kind, n.Name, n.Text = puppetast.String, "", s.module.name
		}
	}
	for n := range puppetast.Walk(s.tree.Body) {
		if n.Is(puppetast.Interpolation) {
			n.JoinStrings()
		}
	}
}

func isDefinition(n *puppetast.Node) bool {
	return n.Is(puppetast.Class, puppetast.Define, puppetast.Function, puppetast.Alias)
}

// addDefinitions adds those among some statements, which may be the body of the class outer.
func (r *repository) addDefinitions(s *source, statements []*puppetast.Node, outer string, after int) {
	for _, n := range statements {
		switch {
		case isDefinition(n):
			r.addDefinition(s, n, n.Name, after) // Puppet's parser has put the name of outer before it
			if n.Is(puppetast.Class) {
				r.addDefinitions(s, n.Body, n.Name, n.Offset)
			}
		case outer == "" && s.module.name != mainModule:
			r.report.Review = append(r.report.Review, importer.Place{
				File: s.Name, Line: n.Line, Source: s.tree.Source(n), Why: "code of a module that is in no class is left out",
			})
		}
		after = n.Offset + n.Length
	}
}

func (r *repository) addDefinition(s *source, n *puppetast.Node, name string, after int) {
	sort, folder := classes, "recipes"
	switch n.Kind {
	case puppetast.Define:
		sort, folder = definedTypes, "definitions"
	case puppetast.Function:
		sort, folder = functions, "libraries"
	case puppetast.Alias:
		sort, folder = aliases, "libraries/types"
	}
	book, rest, _ := strings.Cut(canonical(name), "::")
	switch {
	case sort == definedTypes && isBuiltInType(name), sort == functions && builtInFunction(name) != "":
		return
	case r.index.find(sort, name) != nil:
		r.report.Faults.Add(diag.New(diag.At(s.Name, n.Line, 0), "defined twice", "%s is also defined in %s.", name, r.index.find(sort, name).source.Name).
			WithHint("Remove one, and import again."))
		return
	case sort != classes && rest == "":
		book, rest = s.module.name, book
	case sort != classes && r.modules[book] == nil:
		book, rest = s.module.name, canonical(name)
	case sort == classes:
		_, rest, _ = strings.Cut(recipeName(canonical(name)), "::")
	}
	if sort == definedTypes { // nothing in a folder under definitions/ is loaded
		rest = strings.ReplaceAll(rest, "::", "_")
	}
	m := r.moduleNamed(book)
	target := m.file(folder, strings.ReplaceAll(rest, "::", "/")+".star")
	r.addUnit(&unit{sort: sort, name: name, module: m, target: target, source: s, node: n, after: after})
}

// recipeName returns the recipe of a class. a::default is that of class a, so class a::default has another.
func recipeName(class string) string {
	switch _, rest, _ := strings.Cut(class, "::"); rest {
	case "":
		return class + "::default"
	case "default":
		return class + "_"
	}
	return class
}

// loadsBack reports whether the library of u would load that of other, directly or not.
func (x *index) loadsBack(u, other *unit, seen map[*unit]bool) bool {
	if u == nil || u == other || seen[u] {
		return u == other
	}
	seen[u] = true
	for n := range puppetast.Walk([]*puppetast.Node{u.node}) {
		if n.Is(puppetast.Call) && x.loadsBack(x.find(functions, n.Name), other, seen) ||
			n.Is(puppetast.Type) && x.loadsBack(x.find(aliases, n.Name), other, seen) {
			return true
		}
	}
	return false
}
