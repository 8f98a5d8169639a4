package puppet

import (
	"regexp"
	"slices"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/puppetast"
)

// shortForms lists the types that pp has a function for.
var shortForms = strings.Fields("anchor cron exec file group host mount notify package service user")

// declaration translates what speaks to the catalog.
func declaration(t *translator, n *puppetast.Node) code.Expr {
	switch n.Kind {
	case puppetast.Resources:
		return resourceExpression(t, n)
	case puppetast.Defaults:
		return t.Call(t.member("defaults"), append(code.Items(resourceType(t, n.Type)), attributes(t, n.Args)...), isTall(t, n))
	case puppetast.Override:
		return t.Call(t.member("override"), append(code.Items(expression(t, n.Value)), attributes(t, n.Args)...), isTall(t, n))
	case puppetast.Collector:
		return collector(t, n)
	}
	return t.Call(t.member("chain"), links(t, n), true).Giving(code.Any)
}

// links returns the ends and the arrows of a chain.
func links(t *translator, n *puppetast.Node) []code.Item {
	if !n.Is(puppetast.Relationship) {
		return []code.Item{{Comments: t.commentsBefore(n), Value: expression(t, n)}}
	}
	items := links(t, n.Left)
	comments := t.commentsBefore(n.Right)
	return append(items, code.Item{Label: t.String(n.Name).Text + ", ", Comments: comments, Value: expression(t, n.Right)})
}

// isGenericResource reports whether n is such as Resource['file'].
func isGenericResource(n *puppetast.Node) bool {
	return n.Is(puppetast.Access) && typeName(n) == "Resource" && len(n.Args) == 1
}

// resourceType returns the name of the type that n stands for.
func resourceType(t *translator, n *puppetast.Node) code.Expr {
	switch {
	case isGenericResource(n):
		return resourceType(t, n.Args[0])
	case n.Is(puppetast.String, puppetast.Type):
		return t.String(canonical(n.Text + n.Name))
	}
	return expression(t, n)
}

// reference translates such as File['/etc/motd'].
func reference(t *translator, n *puppetast.Node) code.Expr {
	kind, titles := n.Left, n.Args
	switch {
	case isGenericResource(n):
		return resourceType(t, n)
	case typeName(kind) == "Resource" && !isGenericResource(kind):
		kind, titles = titles[0], titles[1:]
	}
	if kind.Is(puppetast.Type) && len(titles) == 1 && titles[0].Is(puppetast.String) {
		return t.String(strings.TrimPrefix(kind.Name, "::") + "[" + titles[0].Text + "]")
	}
	name := resourceType(t, kind)
	if kind.Is(puppetast.Type) {
		name = t.String(strings.TrimPrefix(kind.Name, "::"))
	}
	return t.Call(t.member("ref"), append(code.Items(name), arguments(t, titles)...), false).Giving(code.Str | code.List)
}

func resourceExpression(t *translator, n *puppetast.Node) code.Expr {
	kind := n.Type
	if isGenericResource(kind) {
		kind = kind.Args[0]
	}
	isClass := canonical(kind.Text+kind.Name) == "class"
	missing := useType(t, kind)

	var shared []*puppetast.Node
	for _, resource := range n.Args {
		if resource.Value.Is(puppetast.Default) {
			shared = resource.Args
		}
	}
	var declared []code.Expr
	for _, resource := range slices.DeleteFunc(slices.Clone(n.Args), func(r *puppetast.Node) bool { return r.Value.Is(puppetast.Default) }) {
		if isClass {
			if why := useClasses(t, resource.Value); why != "" {
				declared = append(declared, t.unported(n, "%s", why))
				continue
			}
		}
		declared = append(declared, oneResource(t, n, resource, shared, missing))
	}
	if len(declared) == 1 {
		return declared[0]
	}
	return t.Enclose("[]", code.Items(declared...), true, code.List)
}

// oneResource translates one body of a resource expression. shared are the attributes of its default body.
// missing says why, if its type is not translated. It is then declared all the same, so that its relationships hold.
func oneResource(t *translator, n, resource *puppetast.Node, shared []*puppetast.Node, missing string) code.Expr {
	function := map[string]string{"regular": "declare", "virtual": "declare_virtual", "exported": "declare_exported"}[n.Name]
	args := code.Items(resourceType(t, n.Type), named(t, "title", resource.Value))
	if name := canonical(n.Type.Text); function == "declare" && slices.Contains(shortForms, name) {
		function, args = name, args[1:]
	}
	var instead []code.Item
	if missing != "" {
		written := n.Type.Text + n.Type.Name + " { " + t.tree.Source(resource.Value) + ": ... }"
		instead = append(instead, t.Named("instead", lambda("r", t.unportedAt(resource.Value.Line, written, missing))))
	}
	isSplat := func(a *puppetast.Node) bool { return a.Name == "*" }
	if shared != nil && slices.ContainsFunc(slices.Concat(shared, resource.Args), isSplat) {
		merged := code.Binary(attributeHash(t, shared), "|", attributeHash(t, resource.Args), code.Union, code.Dict)
		return t.Call(t.member(function), slices.Concat(args, instead, []code.Item{{Label: "**", Value: code.Atom("("+merged.Text+")", code.Dict)}}), true)
	}
	inherited := slices.DeleteFunc(slices.Clone(shared), func(a *puppetast.Node) bool {
		return slices.ContainsFunc(resource.Args, func(own *puppetast.Node) bool { return own.Name == a.Name })
	})
	builtIn := isBuiltInType(n.Type.Text) && canonical(n.Type.Text) != "class"
	given := append(attributesOf(t, slices.Concat(inherited, resource.Args), builtIn), instead...)
	return t.Call(t.member(function), append(args, given...), len(given) > 1 && isTall(t, n))
}

func attributeHash(t *translator, written []*puppetast.Node) code.Expr {
	return t.Call(t.member("attributes"), attributes(t, written), false)
}

// attributes returns them as keyword arguments.
func attributes(t *translator, written []*puppetast.Node) []code.Item {
	return attributesOf(t, written, false)
}

// attributeValue translates one. Where a built-in type is given Sensitive(x), x reaches no other code,
// so only that resource need hide it.
func attributeValue(t *translator, name string, n *puppetast.Node, builtIn bool) code.Expr {
	if builtIn && n.Calls("new") && len(n.Args) == 2 && typeName(n.Args[0]) == "Sensitive" {
		return t.helper("hidden", code.Any, named(t, name, n.Args[1]))
	}
	return named(t, name, n)
}

func attributesOf(t *translator, written []*puppetast.Node, builtIn bool) []code.Item {
	var items []code.Item
	var unnamed []code.Expr // hashes of those that cannot be keyword arguments
	for _, a := range written {
		comments := t.commentsBefore(a)
		isWord := regexp.MustCompile(`^[a-zA-Z_]\w*$`).MatchString(a.Name)
		hint := ""
		if isWord {
			hint = a.Name
		}
		value := attributeValue(t, hint, a.Value, builtIn)
		if a.Text == "+>" {
			value = t.helper("plus", code.Any, value)
		}
		t.unit.openFiles = t.unit.openFiles || a.Name == "source" && !isConstant(a.Value)
		switch {
		case a.Name == "*" && value.Kinds == code.Dict:
			unnamed = append(unnamed, value)
		case a.Name == "*":
			unnamed = append(unnamed, t.helper("splat", code.Dict, value))
		case !isWord:
			unnamed = append(unnamed, t.Enclose("{}", []code.Item{code.Entry(t.String(a.Name), value)}, false, code.Dict))
		default:
			item := t.Named(escapeKeyword(a.Name), value)
			item.Comments = comments
			items = append(items, item)
		}
	}
	if unnamed == nil {
		return items
	}
	merged := unnamed[0]
	for _, hash := range unnamed[1:] {
		merged = t.helper("add", code.Dict, merged, hash)
	}
	return append(items, code.Item{Label: "**", Value: code.Atom(merged.At(code.Primary), code.Dict)})
}

func collector(t *translator, n *puppetast.Node) code.Expr {
	if n.Name == "exported" {
		useType(t, n.Type) // the other nodes' resources are of this type
	}
	args := code.Items(resourceType(t, n.Type))
	if n.Value != nil {
		args = append(args, code.Item{Value: query(t, n.Value)})
	}
	function := map[string]string{"virtual": "collect", "exported": "collect_exported"}[n.Name]
	return t.Call(t.member(function), append(args, attributes(t, n.Args)...), len(n.Args) > 1)
}

// query translates that of a collector.
func query(t *translator, n *puppetast.Node) code.Expr {
	if !n.Is(puppetast.Binary) {
		return t.unported(n, "a collector can only compare attributes")
	}
	switch n.Name {
	case "and":
		return t.helper("both", code.Any, query(t, n.Left), query(t, n.Right))
	case "or":
		return t.helper("either", code.Any, query(t, n.Left), query(t, n.Right))
	case "==":
		return t.Enclose("{}", []code.Item{code.Entry(expression(t, n.Left), expression(t, n.Right))}, false, code.Dict)
	case "!=":
		return t.helper("differs", code.Any, expression(t, n.Left), expression(t, n.Right))
	}
	return t.unported(n, "a collector can only compare attributes")
}
