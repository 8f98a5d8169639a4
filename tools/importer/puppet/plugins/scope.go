package plugins

import (
	"slices"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// isScope reports whether n is Puppet's scope. By custom a variable that holds it is called scope too.
func isScope(n *rubyast.Node) bool {
	isBare := n.Is(rubyast.Call) && n.Receiver == nil && len(n.Args) == 0
	return (isBare || n.Is(rubyast.Local)) && n.Name == "scope" || isBare && n.Name == "closure_scope"
}

// field returns a template's @name, which is Puppet's variable.
func field(t *translator, name string) code.Expr {
	if t.Language != code.Jinja {
		panic(ruby.Refuse("Starlark keeps nothing from one call to the next"))
	}
	e := code.Index(t.Global("v"), t.String(name))
	if ruby.Identifier(name) == name && !strings.HasSuffix(name, "_") {
		e = code.Member(t.Global("v"), name)
	}
	e.Plain = true
	return e
}

// variable translates the lookup of one by its name, which may be qualified.
func variable(t *translator, name *rubyast.Node) code.Expr {
	word := name.Word()
	if name.Is(rubyast.Interpolation) {
		word = name.Args[0].Word()
	}
	if i := strings.LastIndex(word, "::"); i > 0 {
		t.plugin.result.Classes = append(t.plugin.result.Classes, strings.TrimPrefix(word[:i], "::"))
	}
	if t.plugin.setByRuby[name.Word()] {
		return t.Helper("puppet_get_variable", ownScope(t), t.String(word))
	}
	if t.Language == code.Jinja && name.Word() != "" && !strings.Contains(word, "::") {
		return field(t, word)
	}
	return t.pp("getvar", t.Text(t.Expression(name)))
}

// ownScope returns the variables of the template or of the function's caller.
func ownScope(t *translator) code.Expr {
	if t.Language == code.Jinja {
		return t.Global("v")
	}
	return t.pp("scope")
}

// findSetVariables returns the names of those that some Ruby sets.
func findSetVariables(plugins []*plugin) map[string]bool {
	names := map[string]bool{}
	for _, p := range plugins {
		if p.file.Tree == nil {
			continue
		}
		for n := range rubyast.Walk(p.file.Tree.Body...) {
			if n.Is(rubyast.Call) && n.Name == "setvar" && len(n.Args) > 0 && n.Args[0].Word() != "" {
				names[n.Args[0].Word()] = true
			}
		}
	}
	return names
}

// lookedUp returns the name in a call that reads a variable of the scope, or nil.
func lookedUp(t *translator, n *rubyast.Node) *rubyast.Node {
	if n.Is(rubyast.Call) && (n.Name == "[]" || n.Name == "lookupvar") && len(n.Args) == 1 && onScope(t, n) {
		return n.Args[0]
	}
	return nil
}

// onScope reports whether a call may be one of the scope's methods. A legacy function is one itself.
func onScope(t *translator, n *rubyast.Node) bool {
	return isScope(n.Receiver) || t.plugin.Kind == Function && (n.Receiver == nil || n.Receiver.Is(rubyast.Self))
}

// readFact translates n if it reads a part of $facts. A plan then depends only on that part.
func readFact(t *translator, n *rubyast.Node) (e code.Expr, found bool) {
	root, keys := ruby.KeysOf(n)
	if n.Name == "dig" && n.Receiver != nil && !slices.ContainsFunc(n.Args, isSplat) {
		root, keys = ruby.KeysOf(n.Receiver)
		keys = append(keys, n.Args...)
	}
	isFacts := func(name *rubyast.Node) bool { return strings.TrimPrefix(name.Word(), "::") == "facts" }
	switch {
	case root.Is(rubyast.Field) && root.Name == "facts" && t.Language == code.Jinja, isFacts(lookedUp(t, root)):
	case isScope(root) && len(keys) > 0 && isFacts(keys[0]):
		keys = keys[1:]
	default:
		return e, false
	}
	mayCutText := func(key *rubyast.Node) bool { return key.Is(rubyast.Range, rubyast.Regexp, rubyast.Integer) }
	if len(keys) == 0 || slices.ContainsFunc(keys, mayCutText) {
		return e, false
	}
	return t.pp("fact", t.Expressions(keys)...), true
}

func isSplat(n *rubyast.Node) bool { return n.Is(rubyast.Splat) }

// scopeCall translates a method of the scope, or of the object that a template runs in.
func scopeCall(t *translator, n *rubyast.Node) (e code.Expr, found bool) {
	if e, found = readFact(t, n); found {
		return e, true
	}
	if name := lookedUp(t, n); name != nil {
		return variable(t, name), true
	}
	if n.Receiver.Is(rubyast.Call) && n.Receiver.Name == "to_hash" && isScope(n.Receiver.Receiver) && len(n.Args) == 1 {
		method := map[string]string{"[]": "[]", "key?": "include?", "has_key?": "include?", "include?": "include?"}[n.Name]
		if method != "" {
			return scopeCall(t, ruby.Send(n, n.Receiver.Receiver, method, n.Args...))
		}
	}
	if n.Name == "environment" && n.Receiver.Is(rubyast.Call) && n.Receiver.Name == "compiler" && isScope(n.Receiver.Receiver) {
		return t.pp("environment").Giving(code.Str), true
	}
	if t.Language == code.Jinja && (n.Receiver == nil || n.Receiver.Is(rubyast.Self)) {
		return templateCall(t, n)
	}
	if !onScope(t, n) {
		return e, false
	}
	function, isFunction := strings.CutPrefix(n.Name, "function_")
	switch {
	case n.Name == "send" && len(n.Args) > 0 && n.Args[0].Word() != "":
		return scopeCall(t, ruby.Send(n, n.Receiver, n.Args[0].Word(), n.Args[1:]...))
	case n.Name == "setvar" && len(n.Args) == 2:
		return t.Helper("puppet_set_variable", ownScope(t), t.Expression(n.Args[0]), t.Expression(n.Args[1])), true
	case isFunction && len(n.Args) == 1:
		return callFunction(t, n, ruby.Located(n, rubyast.Node{Kind: rubyast.String, Text: function}), spread(n.Args[0])), true
	case isFunction && len(n.Args) == 0:
		return callFunction(t, n, ruby.Located(n, rubyast.Node{Kind: rubyast.String, Text: function}), nil), true
	case n.Name == "call_function" && len(n.Args) == 2 && (isScope(n.Receiver) || t.method != nil && t.method.isLegacy):
		return callFunction(t, n, n.Args[0], spread(n.Args[1])), true
	case n.Name == "call_function" && len(n.Args) > 0:
		return callFunction(t, n, n.Args[0], n.Args[1:]), true
	case n.Name == "call_function_with_scope" && len(n.Args) > 1:
		return callFunction(t, n, n.Args[1], n.Args[2:]), true
	case n.Name == "include?" && len(n.Args) == 1:
		return code.Compare(variable(t, n.Args[0]), "!=", t.None()), true
	case n.Name == "exist?" && len(n.Args) == 1:
		return t.pp("defined", t.Join(t.String("$"), t.Text(t.Expression(n.Args[0])))).Giving(code.Bool), true
	case n.Name == "environment" && len(n.Args) == 0:
		return t.pp("environment").Giving(code.Str), true
	case isScope(n.Receiver):
		panic(ruby.Refuse("scope.%s has no translation", n.Name))
	}
	return e, false
}

// spread returns the arguments that a list of them stands for.
func spread(list *rubyast.Node) []*rubyast.Node {
	if list.Is(rubyast.Array) {
		return list.Args
	}
	return []*rubyast.Node{ruby.Located(list, rubyast.Node{Kind: rubyast.Splat, Args: []*rubyast.Node{list}})}
}

// callFunction calls one of Puppet's, or of a module's.
func callFunction(t *translator, n, name *rubyast.Node, args []*rubyast.Node) code.Expr {
	r := t.plugin.result
	switch word := strings.TrimPrefix(name.Word(), "::"); word {
	case "":
	case "inline_template", "inline_epp":
		panic(ruby.Refuse("a template that is made while compiling cannot be translated"))
	case "template", "epp":
		for _, arg := range args {
			if arg.Word() != "" {
				r.Templates = append(r.Templates, arg.Word())
			}
		}
	default:
		r.Calls = append(r.Calls, word)
	}
	items := append(code.Items(t.Expression(name)), t.Arguments(&rubyast.Node{}, args)...)
	if n.Block != nil {
		items = t.WithKeyword(items, blockName, t.Lambda(n.Block, blockName))
	}
	return t.Call(code.Member(t.support("pp"), "call"), items, false)
}
