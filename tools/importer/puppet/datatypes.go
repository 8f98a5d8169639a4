package puppet

import (
	"slices"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/puppetast"
)

// typeKinds gives the data types that the support cookbook has, with the kinds of their values.
var typeKinds = map[string]code.Kinds{
	"Any": code.Any, "Array": code.List, "Boolean": code.Bool, "Collection": code.List | code.Dict, "Data": code.Any,
	"Enum": code.Str, "Float": code.Float, "Hash": code.Dict, "Integer": code.Int, "Iterable": code.Any, "NotUndef": code.Any,
	"Numeric": code.Number, "Optional": code.Any, "Pattern": code.Str, "Regexp": code.Pattern, "RichData": code.Any,
	"Scalar": code.Any, "ScalarData": code.Str | code.Number | code.Bool, "Sensitive": code.Any, "String": code.Str,
	"Struct": code.Dict, "Tuple": code.List, "Undef": code.Nil, "Variant": code.Any,
}

// foreignTypes lists those of which translated code has no values.
var foreignTypes = strings.Fields("Binary Callable CatalogEntry Default Deferred Error Init Iterator Object Runtime SemVer SemVerRange " +
	"Timespan Timestamp Type TypeSet URI Unit")

// typeName returns that of a type, with or without parameters, or "".
func typeName(n *puppetast.Node) string {
	if n.Is(puppetast.Access) {
		n = n.Left
	}
	if !n.Is(puppetast.Type) {
		return ""
	}
	return strings.TrimPrefix(n.Name, "::")
}

func typeArguments(n *puppetast.Node) []*puppetast.Node {
	if n.Is(puppetast.Access) {
		return n.Args
	}
	return nil
}

// isDataType tells a data type's name from that of a resource type.
func isDataType(x *index, name string) bool {
	_, known := typeKinds[name]
	return known || slices.Contains(foreignTypes, name) || x.find(aliases, name) != nil || strings.HasPrefix(name, "Stdlib::") && x.find(definedTypes, name) == nil
}

// A shape is what a prop can say of a data type.
type shape struct {
	kinds     code.Kinds
	choices   []string // all the strings that it holds, if they are known
	exact     bool     // kinds and choices say it all
	sensitive bool
}

// shapeOf returns the shape of a type, which may be nil. above holds the aliases that have led to it.
func (x *index) shapeOf(n *puppetast.Node, above []*unit) shape {
	name, args := typeName(n), typeArguments(n)
	kinds, known := typeKinds[name]
	alias := x.find(aliases, name)
	switch {
	case n == nil:
		return shape{kinds: code.Any, exact: true}
	case n.Is(puppetast.String):
		return shape{kinds: code.Str, choices: []string{n.Text}, exact: true}
	case alias != nil && !slices.Contains(above, alias):
		return x.shapeOf(alias.node.Type, append(slices.Clip(above), alias))
	case !known:
		return shape{kinds: code.Any}
	case len(args) == 0:
		return shape{kinds: kinds, exact: kinds != code.Any || name == "Any", sensitive: name == "Sensitive"}
	case name == "Enum" && !slices.ContainsFunc(args, func(arg *puppetast.Node) bool { return !arg.Is(puppetast.String) }), name == "Variant":
		return x.unionOf(args, above)
	case name == "Optional":
		s := x.shapeOf(args[0], above)
		s.kinds |= code.Nil
		return s
	case name == "Sensitive":
		s := x.shapeOf(args[0], above)
		s.sensitive = true
		return s
	}
	return shape{kinds: kinds}
}

func (x *index) unionOf(members []*puppetast.Node, above []*unit) shape {
	union := shape{exact: true}
	open := false
	for _, member := range members {
		s := x.shapeOf(member, above)
		union.kinds, union.exact = union.kinds|s.kinds, union.exact && s.exact
		union.choices = append(union.choices, s.choices...)
		open = open || s.kinds&code.Str != 0 && s.choices == nil
	}
	if open {
		union.choices = nil
	}
	return union
}

// check translates a type that only refuses values. What of it cannot be translated lets every value pass.
func check(t *translator, n *puppetast.Node) code.Expr {
	outer := t.checking
	t.checking = true
	defer func() { t.checking = outer }()
	if typeName(n) == "" {
		return expression(t, n)
	}
	return dataTypeOf(t, n)
}

// typeValue translates a type that stands in an expression. That of a resource is its name.
func typeValue(t *translator, n *puppetast.Node) code.Expr {
	if n.Is(puppetast.Type) && !isDataType(t.index, n.Name) && !t.checking {
		if !isBuiltInType(n.Name) && t.index.namedBy(n.Name) == nil && strings.Contains(n.Name, "::") {
			return t.unported(n, "the import has no type %s", n.Name)
		}
		return t.String(n.Name)
	}
	return dataTypeOf(t, n)
}

func makeType(t *translator, name string, args ...code.Item) code.Expr {
	holder := code.Atom("pp.T", code.Any)
	if t.Language == code.Starlark {
		holder = t.load(supportLabel, "T")
	}
	e := t.Call(code.Member(holder, name), args, false).Giving(dataType)
	e.Plain = true
	return e
}

// lenient stands for a type that cannot be translated: a wider one in a check, and unported elsewhere.
func lenient(t *translator, n *puppetast.Node, wider, why string) code.Expr {
	if !t.checking {
		return t.unported(n, "%s", why)
	}
	t.review(n, "values are not checked against this type: %s", why)
	return makeType(t, wider)
}

func dataTypeOf(t *translator, n *puppetast.Node) code.Expr {
	name, args := typeName(n), typeArguments(n)
	_, known := typeKinds[name]
	switch {
	case t.index.find(aliases, name) != nil:
		return aliasOf(t, n, t.index.find(aliases, name))
	case name == "Type" || name == "CatalogEntry" || t.checking && (name == "Resource" || isBuiltInType(name)):
		return makeType(t, "Reference")
	case slices.Contains(foreignTypes, name):
		return makeType(t, "Nothing")
	case !known:
		return lenient(t, n, "Any", "the import has no type "+name)
	case name == "Struct" && len(args) == 1 && args[0].Is(puppetast.Hash):
		return structOf(t, args[0])
	case name == "Pattern" && slices.ContainsFunc(args, isBeyondRE2):
		return lenient(t, n, "String", "simmer's patterns are RE2's, which has no look-around or back-references")
	case name == "Sensitive" && !t.checking:
		name = "Marked"
	}
	var items []code.Item
	for _, arg := range args {
		switch {
		case arg.Is(puppetast.Default):
			items = append(items, code.Item{Value: t.None()})
		case name == "Pattern":
			items = append(items, code.Item{Value: asPattern(t, arg)})
		case typeName(arg) != "":
			items = append(items, code.Item{Value: dataTypeOf(t, arg)})
		default:
			items = append(items, arguments(t, []*puppetast.Node{arg})...)
		}
	}
	return makeType(t, name, items...)
}

func isBeyondRE2(n *puppetast.Node) bool {
	_, err := toRE2(n.Text, "")
	return n.Is(puppetast.Regexp, puppetast.String) && err != nil
}

// aliasOf returns the type that an alias names.
func aliasOf(t *translator, n *puppetast.Node, alias *unit) code.Expr {
	t.unit.use(alias)
	if !t.checking && t.index.isWidened(alias, nil) {
		return t.unported(n, "part of the type %s is not translated", alias.name)
	}
	switch {
	case t.Language == code.Jinja:
		return t.helper("type_alias", dataType, t.String(alias.name))
	case alias == t.unit || t.index.loadsBack(alias, t.unit, map[*unit]bool{}):
		return lambda("x", t.Call(t.helper("type_alias", dataType, t.String(alias.name)), code.Items(code.Atom("x", code.Any)), false)).Giving(dataType)
	}
	return t.loadFrom(alias, identifier(alias.name)).Giving(dataType)
}

// isWidened reports whether an alias, as translated, lets more values pass than Puppet's.
func (x *index) isWidened(alias *unit, above []*unit) bool {
	for n := range puppetast.Walk([]*puppetast.Node{alias.node.Type}) {
		inner := x.find(aliases, n.Name)
		_, known := typeKinds[n.Name]
		switch {
		case n.Is(puppetast.Regexp) && isBeyondRE2(n):
			return true
		case !n.Is(puppetast.Type) || known || slices.Contains(foreignTypes, n.Name) || slices.Contains(above, inner):
		case inner == nil || x.isWidened(inner, append(slices.Clip(above), alias)):
			return true
		}
	}
	return false
}

func structOf(t *translator, fields *puppetast.Node) code.Expr {
	var entries []code.Item
	marked := map[string][]code.Expr{}
	for _, pair := range fields.Args {
		key, mark := pair.Left, typeName(pair.Left)
		if len(typeArguments(key)) == 1 {
			key = key.Args[0]
			marked[mark] = append(marked[mark], expression(t, key))
		}
		entries = append(entries, code.Entry(expression(t, key), typeValue(t, pair.Right)))
	}
	args := code.Items(t.Enclose("{}", withoutRepeats(entries), isTall(t, fields), code.Dict))
	if keys := marked["Optional"]; keys != nil {
		args = append(args, t.Named("optional", t.List(keys...)))
	}
	if keys := marked["NotUndef"]; keys != nil {
		args = append(args, t.Named("required", t.List(keys...)))
	}
	return makeType(t, "Struct", args...)
}
