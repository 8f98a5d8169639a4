package chef

import (
	"slices"
	"strings"

	"go.starlark.net/syntax"

	"simmer/resources"
	"simmer/resources/embedded"
	"simmer/runner/cookbook"
	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// A resourceType is one that recipes can declare: built in, custom, or a definition.
type resourceType struct {
	name     string
	props    []*property
	builtin  *resources.Type // nil unless it is written in Go
	nameless bool            // Chef lets it be declared without a name

	file       *source // nil if it is built in
	definition *function

	// tellsSymbols says that its code asks whether a value is a symbol.
	tellsSymbols bool
	sensitive    bool // that is its default
}

// A property is one of a type's own.
type property struct {
	name     string
	kinds    code.Kinds // what reading it may give
	fromName bool
	isState  bool // it describes the thing, and does not name it or steer the action
	// keepsSymbols says that a symbol is passed as rb_symbol, since the type tells it from a string.
	keepsSymbols bool
	// keepsNil says that Chef takes nil for a value, in place of the default.
	keepsNil bool
}

// commonProperties are those that Chef gives every resource, and simmer too.
var commonProperties = []string{"action", "ignore_failure", "retries", "retry_delay", "sensitive", "timeout"}

func (typ *resourceType) property(name string) *property {
	for _, p := range slices.Backward(typ.props) {
		if p.name == name {
			return p
		}
	}
	return nil
}

func builtinTypes() map[string]*resourceType {
	types := map[string]*resourceType{}
	for _, b := range resources.Builtin() {
		typ := &resourceType{name: b.Name, builtin: b, nameless: b.Name == "apt_update"}
		for _, p := range b.Props {
			typ.props = append(typ.props, &property{name: p.Name, kinds: code.Any, fromName: p.FromName})
		}
		types[b.Name] = typ
	}
	for _, name := range embedded.Types() {
		types[name] = &resourceType{name: name, props: embeddedProperties(name), nameless: name == "build_essential"}
	}
	// Chef has no types of these names, so a cookbook that uses one means another cookbook's.
	for _, name := range strings.Fields("line block setting wait_for config_check prerequisite hosts_entry apt_keyring apt_source yum_source") {
		delete(types, name)
	}
	types["yum_package"] = types["dnf_package"]
	return types
}

// embeddedProperties returns those of a type that is built in as Starlark.
func embeddedProperties(name string) (props []*property) {
	text, _ := embedded.Source(name + ".star")
	file, _ := (&syntax.FileOptions{}).Parse(name, text, 0) // its own tests parse it
	syntax.Walk(file, func(n syntax.Node) bool {
		if entry, ok := n.(*syntax.DictEntry); ok {
			key, isLiteral := entry.Key.(*syntax.Literal)
			if _, isCall := entry.Value.(*syntax.CallExpr); isCall && isLiteral && key.Token == syntax.STRING {
				props = append(props, &property{name: key.Value.(string), kinds: code.Any})
			}
		}
		return true
	})
	return props
}

// otherNames gives simmer's name for each of Chef's second names for a property, by type.
var otherNames = map[string]string{
	"git.reference": "revision", "git.branch": "revision", "git.repo": "repository",
	"execute.env": "environment", "bash.env": "environment", "script.env": "environment",
	"user.group": "gid", "group.users": "members", "mount.fsck_pass": "pass", "link.owner_name": "owner",
	"file.user": "owner", "template.user": "owner", "cookbook_file.user": "owner", "remote_file.user": "owner",
	"directory.user": "owner", "remote_directory.user": "owner", "link.user": "owner",
}

// addResource indexes the type that a file in resources/ declares.
func (x *index) addResource(s *source) {
	if s.isPartial() {
		return
	}
	typ := &resourceType{name: defaultTypeName(s), file: s}
	var given []string
	body := x.partsOf(s)
	for _, part := range body {
		for n := range rubyast.Walk(part.node) {
			asksClass := n.Is(rubyast.When) || n.Is(rubyast.Call) && slices.Contains([]string{"is_a?", "kind_of?"}, n.Name)
			asksClass = asksClass && !part.node.Calls("property")
			typ.tellsSymbols = typ.tellsSymbols || asksClass && slices.ContainsFunc(n.Args, func(arg *rubyast.Node) bool { return arg.Name == "Symbol" })
			if n.Is(rubyast.Def) && part.file != s && x.byDef[defKey{s, n}] == nil {
				x.add(s, "", n, local).takesResource = true
			}
		}
	}
	for _, part := range body {
		switch n := part.node; {
		case len(n.Args) == 0 || n.Args[0].Word() == "":
		case n.Calls("provides"), n.Calls("resource_name"):
			given = append(given, n.Args[0].Word())
		case n.Calls("property"), n.Calls("attribute"):
			typ.props = append(typ.props, readDeclared(n).property(typ))
		}
	}
	if given != nil {
		typ.name = given[0]
	}
	typ.sensitive = slices.ContainsFunc(body, func(p part) bool {
		return declaresProperty(p.node, "sensitive") && readDeclared(p.node).options["default"].Is(rubyast.True)
	})
	typ.nameless = typ.property("name") != nil
	typ.props = slices.DeleteFunc(typ.props, func(p *property) bool { return p.name == "name" })
	x.typeOf[s] = typ
	for _, name := range append(given, typ.name) {
		x.types[name] = typ
	}
}

// isLate reports whether a type's actions can wait for the last recipe, as they do in Chef.
// They cannot if they include a recipe, or if the type asks to run while compiling.
func (x *index) isLate(typ *resourceType) bool {
	return !x.actsEarly(typ, map[*resourceType]bool{})
}

func (x *index) actsEarly(typ *resourceType, seen map[*resourceType]bool) bool {
	if typ == nil || typ.file == nil || seen[typ] {
		return false
	}
	own := len(seen) == 0
	seen[typ] = true
	for _, s := range x.repo.sources {
		provides := s.segment == cookbook.Providers && defaultTypeName(s) == typ.name
		if s.tree == nil || s != typ.file && !provides {
			continue
		}
		for n := range rubyast.Walk(s.tree.Body...) {
			asks := n.Calls("compile_time") || declaresProperty(n, "compile_time")
			if own && asks && slices.Contains(s.tree.Body, n) || n.Calls("include_recipe") || n.Calls(n.Name) && x.actsEarly(x.types[n.Name], seen) {
				return true
			}
		}
	}
	return false
}

func declaresProperty(n *rubyast.Node, name string) bool {
	return n.Calls("property") && len(n.Args) > 0 && n.Args[0].Word() == name
}

func defaultTypeName(s *source) string {
	return ruby.Identifier(strings.TrimSuffix(s.book.name+"_"+s.stem(), "_default"))
}

// declared is a call of property or attribute, taken apart.
type declared struct {
	name    string
	classes []*rubyast.Node // and literal values
	options map[string]*rubyast.Node
}

func readDeclared(n *rubyast.Node) declared {
	d := declared{name: n.Args[0].Word(), options: map[string]*rubyast.Node{}}
	add := func(n *rubyast.Node) {
		if n.Is(rubyast.Array) {
			d.classes = append(d.classes, n.Args...)
		} else {
			d.classes = append(d.classes, n)
		}
	}
	for _, arg := range n.Args[1:] {
		if !arg.Is(rubyast.Hash) {
			add(arg)
			continue
		}
		for _, pair := range arg.Args {
			// Chef takes a value that has the class or that "is" names, so beside a class those limit nothing.
			if key := pair.Args[0].Word(); key == "kind_of" || key == "is" && !n.Args[1].Is(rubyast.Hash) {
				add(pair.Args[1])
			} else if pair.Is(rubyast.Pair) {
				d.options[key] = pair.Args[1]
			}
		}
	}
	return d
}

func (d declared) fromName() bool {
	return d.options["name_property"].Is(rubyast.True) || d.options["name_attribute"].Is(rubyast.True)
}

// kinds returns what the property accepts.
func (d declared) kinds() (kinds code.Kinds) {
	for _, class := range d.classes {
		switch {
		case class.Is(rubyast.True, rubyast.False):
			kinds |= code.Bool
		case class.Is(rubyast.Nil):
			kinds |= code.Nil
		case class.Is(rubyast.String, rubyast.Symbol):
			kinds |= code.Str
		case class.Is(rubyast.Constant) && ruby.KindsOf(class.Name) != 0:
			kinds |= ruby.KindsOf(class.Name)
		default:
			return code.Any
		}
	}
	if kinds&^code.Nil == 0 {
		return code.Any
	}
	return kinds
}

func (d declared) accepts(class string) bool {
	return slices.ContainsFunc(d.classes, func(n *rubyast.Node) bool { return n.Name == class })
}

func (d declared) property(typ *resourceType) *property {
	p := &property{name: d.name, kinds: d.kinds(), fromName: d.fromName()}
	p.isState = !p.fromName && !d.options["identity"].Is(rubyast.True) && !d.options["desired_state"].Is(rubyast.False)
	p.keepsSymbols = typ.tellsSymbols && d.accepts("Symbol") && d.accepts("String")
	if p.keepsSymbols {
		p.kinds |= code.Dict
	}
	takesNil := d.accepts("NilClass") || slices.ContainsFunc(d.classes, func(n *rubyast.Node) bool { return n.Is(rubyast.Nil) })
	p.keepsNil = takesNil && d.options["default"] != nil && !d.options["default"].Is(rubyast.Nil)
	literal := d.options["default"].Is(rubyast.String, rubyast.Symbol, rubyast.Integer, rubyast.True, rubyast.False, rubyast.Array, rubyast.Hash)
	if !p.fromName && !literal && !d.options["required"].Is(rubyast.True) {
		p.kinds |= code.Nil
	}
	return p
}
