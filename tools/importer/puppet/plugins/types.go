package plugins

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// A type in Ruby is translated if its provider only tells inifile's where a setting is. Others do their
// work in Ruby at the resource's turn.

// A provider is one call of provide.
type provider struct {
	name, typ              string
	parentName, parentType string
	plugin                 *plugin
	body                   []*rubyast.Node
}

// typeNamed returns the name in Puppet::Type.type(name), or "".
func typeNamed(n *rubyast.Node) string {
	if calledName(n) != "Puppet::Type.type" || len(n.Args) != 1 {
		return ""
	}
	return n.Args[0].Word()
}

func findProviders(plugins []*plugin) (all []*provider) {
	for _, p := range plugins {
		if p.Kind != Type || p.file.Tree == nil {
			continue
		}
		for _, n := range p.file.Tree.Body {
			if !n.Is(rubyast.Call) || n.Name != "provide" || typeNamed(n.Receiver) == "" || len(n.Args) == 0 {
				continue
			}
			found := &provider{name: n.Args[0].Word(), typ: typeNamed(n.Receiver), plugin: p, body: blockBody(n)}
			for part := range rubyast.Walk(n.Args[1:]...) {
				if part.Is(rubyast.Call) && part.Name == "provider" && len(part.Args) == 1 {
					found.parentName, found.parentType = part.Args[0].Word(), typeNamed(part.Receiver)
				}
			}
			all = append(all, found)
		}
	}
	return all
}

// lineage returns a type's one provider after those that it inherits from, if the first of them inherits from inifile's.
func lineage(typ string, providers []*provider) (line []*provider) {
	own := slices.DeleteFunc(slices.Clone(providers), func(p *provider) bool { return p.typ != typ })
	if len(own) != 1 {
		return nil
	}
	for p := own[0]; !slices.Contains(line, p); {
		line = slices.Insert(line, 0, p)
		if p.parentType == "ini_setting" && p.parentName == "ruby" {
			return line
		}
		i := slices.IndexFunc(providers, func(other *provider) bool { return other.typ == p.parentType && other.name == p.parentName })
		if i < 0 {
			break
		}
		p = providers[i]
	}
	return nil
}

// placeMethods gives, for each method with which a provider says where a setting is, ini_setting's attribute.
var placeMethods = map[string]string{
	"file_path": "path", "section": "section", "setting": "setting", "separator": "key_val_separator",
	"section_prefix": "section_prefix", "section_suffix": "section_suffix",
	"indent_char": "indent_char", "indent_width": "indent_width",
}

// workingMethods lists those with which a provider does the work in its own way.
const workingMethods = "exists? create destroy value value= flush ini_file initialize"

// An iniType is what a type's file and its providers say.
type iniType struct {
	attributes []string
	namevar    string
	words      []string // the attributes whose true and false become symbols
	isSecret   bool
	// These hold functions, by attribute or by type.
	defaults, munges, places, requires []entry
	adjust                             *method
}

type entry struct {
	key    string
	method *method
}

func (p *plugin) prepareType(providers []*provider) {
	body := p.file.Tree.Body
	i := slices.IndexFunc(body, func(n *rubyast.Node) bool { return calledName(n) == "Puppet::Type.newtype" && len(n.Args) > 0 })
	if i < 0 {
		return
	}
	name, typ := body[i].Args[0].Word(), &iniType{namevar: "name"}
	line := lineage(name, providers)
	why := "this type's provider works in Ruby; write a resource type in its place"
	if line != nil {
		why = p.readProviders(typ, line)
	}
	for _, n := range blockBody(body[i]) {
		if why == "" {
			why = p.readTypeStatement(typ, n)
		}
	}
	if why != "" {
		p.leave(body[i], why)
		return
	}
	p.result.Defines = []string{name}
	p.write = func(t *translator) { typ.write(t, name) }
}

// readProviders adds their methods, or says why they have no translation.
func (p *plugin) readProviders(typ *iniType, line []*provider) (why string) {
	for _, provider := range line {
		for _, n := range provider.body {
			if !n.Is(rubyast.Def) {
				continue
			}
			def := *n
			last := len(n.Body) - 1
			adjusts := n.Name == "exists?" && typ.adjust == nil && last >= 0 && n.Body[last].Is(rubyast.Super)
			if adjusts {
				def.Name, def.Body = "adjust", n.Body[:last]
			} else if n.Receiver == nil && slices.Contains(strings.Fields(workingMethods), n.Name) {
				return "its provider has a " + n.Name + " of its own, which works in Ruby; write a resource type in its place"
			}
			inherited := p.method(def.Name, n.Receiver != nil)
			p.methods = slices.DeleteFunc(p.methods, func(m *method) bool { return m == inherited })
			m := p.addMethod(&def)
			m.file, m.onClass = provider.plugin.file, n.Receiver != nil
			if adjusts {
				typ.adjust = m
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(placeMethods)) {
		m := p.method(name, false)
		if m == nil && name == "file_path" {
			m = p.method(name, true)
		}
		if m != nil {
			typ.places = append(typ.places, entry{placeMethods[name], m})
		}
	}
	return ""
}

// readTypeStatement takes one of newtype's block, or says why it cannot.
func (p *plugin) readTypeStatement(typ *iniType, n *rubyast.Node) (why string) {
	named := len(n.Args) > 0 && n.Args[0].Word() != ""
	switch {
	case n.Calls("desc"), n.Calls("validate"), isRequire(n), n.Is(rubyast.Assign) && n.Receiver.Name == "doc":
		return ""
	case n.Calls("ensurable"):
		return p.readAttribute(typ, "ensure", n)
	case named && (n.Calls("newparam") || n.Calls("newproperty") && n.Args[0].Word() == "value"):
		return p.readAttribute(typ, n.Args[0].Word(), n)
	case named && n.Calls("autorequire") && n.Block.Is(rubyast.Block):
		m := p.addBlock("required_"+n.Args[0].Word(), n, nil, n.Block.Body)
		typ.requires = append(typ.requires, entry{n.Args[0].Word(), m})
		return ""
	}
	return fmt.Sprintf("line %d has no translation", n.Line)
}

func (p *plugin) readAttribute(typ *iniType, name string, declaration *rubyast.Node) (why string) {
	typ.attributes = append(typ.attributes, name)
	options := ruby.Words(declaration.Args)
	if slices.Contains(options, "array_matching") {
		return "a setting with several values is not translated"
	}
	if slices.Contains(options, "namevar") {
		typ.namevar = name
	}
	for _, n := range blockBody(declaration) {
		switch {
		case n.Calls("desc"), n.Calls("validate"), n.Calls("defaultvalues"):
		case n.Calls("newvalues"):
			if slices.Contains(ruby.Words(n.Args), "true") {
				typ.words = append(typ.words, name)
			}
		case n.Calls("isnamevar"):
			typ.namevar = name
		case n.Calls("defaultto"):
			typ.defaults = append(typ.defaults, entry{name, p.addBlock("default_"+name, n, nil, append(blockBody(n), n.Args...))})
		case n.Calls("munge") && n.Block.Is(rubyast.Block) && len(n.Block.Params) == 1:
			typ.munges = append(typ.munges, entry{name, p.addBlock("munge_"+name, n, n.Block.Params, n.Block.Body)})
		case n.Is(rubyast.Def) && strings.HasSuffix(n.Name, "_to_s"): // it keeps the value out of the log
			typ.isSecret = true
		default:
			return fmt.Sprintf("line %d has no translation", n.Line)
		}
	}
	return ""
}

func (typ *iniType) write(t *translator, name string) {
	texts := func(words []string) code.Expr {
		var all []code.Expr
		for _, word := range words {
			all = append(all, t.String(word))
		}
		return t.List(all...)
	}
	items := code.Items(texts(typ.attributes))
	if typ.namevar != "name" {
		items = append(items, t.Named("namevar", t.String(typ.namevar)))
	}
	if typ.words != nil {
		items = append(items, t.Named("words", texts(typ.words)))
	}
	if typ.isSecret {
		items = append(items, t.Named("is_secret", t.Bool(true)))
	}
	first := []*method{typ.adjust}
	for i, entries := range [][]entry{typ.defaults, typ.munges, typ.places, typ.requires} {
		var table []code.Item
		for _, e := range entries {
			first, table = append(first, e.method), append(table, code.Entry(t.String(e.key), t.Global(e.method.name)))
		}
		if table != nil {
			keyword := []string{"defaults", "munges", "places", "requires"}[i]
			items = append(items, t.Named(keyword, t.Enclose("{}", table, false, code.Dict)))
		}
	}
	if typ.adjust != nil {
		items = append(items, t.Named("adjust", t.Global(typ.adjust.name)))
	}
	t.defineAll(t.plugin.needed(first...))
	t.Load(t.Library("ini_type"), "ini_type")
	t.Do(t.pp("resource_type", t.String(name), t.Call(t.Global("ini_type"), items, true)))
}

// providerCall translates what a type and its provider ask of the resource, which is a dict of its attributes.
func providerCall(t *translator, n *rubyast.Node) (e code.Expr, found bool) {
	if t.plugin.Kind != Type {
		return e, false
	}
	resource := t.Global("resource").Giving(code.Dict)
	switch {
	case n.Calls("resource") && len(n.Args) == 0:
		return resource, true
	case n.Name == "[]" && len(n.Args) == 1 && (n.Receiver == nil || n.Receiver.Is(rubyast.Self)):
		return code.Fill("$0.get($1)", code.Any, resource, t.Expression(n.Args[0])), true
	}
	return e, false
}
