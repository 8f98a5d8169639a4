package plugins

import (
	"slices"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// OwnMethod translates the methods that Puppet adds to values.
func (t *translator) OwnMethod(n *rubyast.Node) (e code.Expr, found bool) {
	switch {
	case n.Name == "to_yaml" && len(n.Args) < 2:
		return toYAML(t, append([]*rubyast.Node{n.Receiver}, n.Args...)), true
	case len(n.Args) > 0:
	case n.Name == "unwrap": // a Sensitive value is the bare one
		return t.Expression(n.Receiver), true
	case n.Name == "to_pson":
		return t.PlainExpression(ruby.Send(n, n.Receiver, "to_json")), true
	}
	return e, false
}

// toYAML translates to_yaml, which writes a symbol unlike a string. Puppet's own values hold none.
func toYAML(t *translator, valueAndOptions []*rubyast.Node) code.Expr {
	isSymbol := func(n *rubyast.Node) bool { return n.Is(rubyast.Symbol) }
	options := map[*rubyast.Node]bool{}
	for n := range rubyast.Walk(t.plugin.file.Tree.Body...) {
		if n.Name == "newfunction" || n.Name == "to_yaml" || n.Name == "dump" {
			given := n.Args
			if n.Name == "dump" && len(given) > 0 {
				given = given[1:]
			}
			for part := range rubyast.Walk(given...) {
				options[part] = true
			}
		}
		if options[n] {
			continue
		}
		holds := n.Is(rubyast.Pair, rubyast.Array) && slices.ContainsFunc(n.Args, isSymbol)
		stores := n.Is(rubyast.Assign) && slices.ContainsFunc(slices.Concat(n.Receiver.Args, n.Args), isSymbol)
		if holds || stores || n.Is(rubyast.Call) && n.Name == "to_sym" {
			panic(ruby.Refuse("this YAML may hold symbols, which have become strings"))
		}
	}
	return t.Helper("rb_to_yaml", t.Expressions(valueAndOptions)...).Giving(code.Str)
}

// isErrorClass reports whether n names one. Its only use is to be raised, or listed for a handler.
func isErrorClass(n *rubyast.Node) bool {
	return n.Is(rubyast.Constant) && strings.HasSuffix(n.Name, "Error")
}

// sensitiveClass is the class of what Sensitive() makes.
const sensitiveClass = "Puppet::Pops::Types::PSensitiveType::Sensitive"

// valueCall translates the questions to which Puppet's values have one answer.
func valueCall(t *translator, n *rubyast.Node) (e code.Expr, found bool) {
	if n.Receiver == nil || len(n.Args) != 1 {
		return e, false
	}
	asked := n.Args[0]
	switch n.Name {
	case "==", "!=", "eql?", "equal?":
		if !t.plugin.makesUndef && (isUndef(asked) || isUndef(n.Receiver)) {
			return t.Bool(n.Name == "!="), true
		}
	case "respond_to?":
		return t.Bool(false), asked.Word() == "unwrap"
	case "is_a?", "kind_of?", "instance_of?":
		return t.Bool(false), asked.Is(rubyast.Constant) && (asked.Name == "Symbol" || asked.Name == sensitiveClass)
	}
	return e, false
}

// withoutEffect lists the functions that only load code, or write to Puppet's log at a level that it does not show.
const withoutEffect = "Puppet::Parser::Functions.function Puppet.debug Puppet.info Puppet.deprecation_warning Puppet.warn_once " +
	"Facter.debug Facter.debugonce Facter.warn Facter.warnonce Facter.log_exception .debug .info"

// puppetCall translates the functions of Puppet's own modules.
func puppetCall(t *translator, n *rubyast.Node) (e code.Expr, found bool) {
	name := calledName(n)
	if n.Receiver.Is(rubyast.Call) && calledName(n.Receiver) == "Puppet::Parser::Functions.autoloader" {
		return t.None(), true
	}
	if slices.Contains(strings.Fields(withoutEffect), name) {
		return t.None(), true
	}
	args := func() []code.Expr { return t.Expressions(n.Args) }
	switch name {
	case "._": // it looks for the message in another language
		return ruby.AsForm(1, 1, "$0", code.Str)(t.Translator, n), true
	case "Puppet.warning", "Puppet.notice", "Puppet.err", ".warning", ".notice", ".err", ".warn":
		return t.pp("warning", args()...), true
	case "Puppet.version":
		return t.pp("fact", t.String("puppetversion")).Giving(code.Str), true
	case "Puppet::Util::Package.versioncmp":
		return t.pp("versioncmp", args()...).Giving(code.Int), true
	case "Puppet::Util.absolute_path?":
		return ruby.AsForm(1, 2, "puppet_is_absolute", code.Bool)(t.Translator, n), true
	case "Puppet::Util.respond_to?": // Ruby asks this to tell old Puppets from the present one
		return t.Bool(true), true
	case sensitiveClass + ".new":
		return t.pp("Sensitive", args()...), true
	case "YAML.dump":
		if len(n.Args) == 1 || len(n.Args) == 2 {
			return toYAML(t, n.Args), true
		}
	case "PSON.load", "PSON.parse", "Puppet::Util::Json.load":
		return t.Function("JSON.parse", n), true
	case "PSON.generate", "Puppet::Util::Json.dump":
		return t.Function("JSON.generate", n), true
	}
	if module, _, _ := strings.Cut(name, "."); slices.Contains([]string{"File", "Dir", "IO"}, module) && !ruby.HasFunction(name) {
		panic(ruby.Refuse("this reads a file of Puppet's server; move it to a module, or read the node's with machine.read"))
	}
	return e, false
}

// calledName returns "Module.method" for a call on a constant, ".method" for one without a receiver, and else "".
func calledName(n *rubyast.Node) string {
	switch {
	case !n.Is(rubyast.Call):
		return ""
	case n.Receiver == nil:
		return "." + n.Name
	case n.Receiver.Is(rubyast.Constant):
		return n.Receiver.Name + "." + n.Name
	}
	return ""
}

// defined translates "defined?", whose text is hardly ever used.
func defined(t *translator, n *rubyast.Node) (e code.Expr, found bool) {
	switch {
	case n.Is(rubyast.Begin) && len(n.Body) == 1:
		return defined(t, n.Body[0])
	case n.Is(rubyast.Field), n.Is(rubyast.Local) && strings.HasPrefix(n.Name, "@"): // Puppet sets none for undef
		return code.Compare(t.Expression(n), "!=", t.None()), true
	case n.Is(rubyast.Constant) && (n.Name == sensitiveClass || n.Name == "Puppet" || n.Name == "Facter" || facterModules[n.Name]),
		n.Is(rubyast.Call) && n.Receiver.Is(rubyast.Constant) && facterModules[n.Receiver.Name],
		n.Is(rubyast.And, rubyast.Or, rubyast.String), isErrorClass(n):
		return t.Bool(true), true
	case n.Calls(n.Name) && len(n.Args) == 0 && t.Language == code.Jinja && !isScope(n): // a variable is no method
		return t.Bool(t.plugin.method(n.Name, false) != nil), true
	case n.Is(rubyast.Call) && n.Name == "[]" && n.Receiver.Is(rubyast.Field, rubyast.Local): // any hash has that method
		return code.Compare(t.Expression(n.Receiver), "!=", t.None()), true
	case n.Is(rubyast.Call) && isScope(n.Receiver):
		return t.Bool(true), true
	}
	return e, false
}
