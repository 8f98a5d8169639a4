package plugins

import (
	"cmp"
	"slices"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// A translator is Puppet's dialect of Ruby, in one pass over one file.
type translator struct {
	*ruby.Translator
	plugin *plugin
	// method is the one at hand, or nil.
	method *method
}

// The libraries whose helpers templates may call too.
const (
	commonLibrary = "libraries/ruby_puppet.star"
	yamlLibrary   = "libraries/ruby_yaml.star"
)

// TranslateFile emits the file.
func (t *translator) TranslateFile() { t.plugin.write(t) }

// Save returns a function that takes the translator back to where it is now.
func (t *translator) Save() (restore func()) {
	method := t.method
	return func() { t.method = method }
}

// Library returns the label of the support cookbook's library that has a helper.
func (t *translator) Library(helper string) string {
	library := cmp.Or(ruby.LibraryOf(helper), commonLibrary)
	switch {
	case strings.HasPrefix(helper, "facter_"):
		library = "libraries/ruby_facter.star"
	case helper == "rb_to_yaml":
		library = yamlLibrary
	case strings.HasPrefix(helper, "ini_"):
		library = "libraries/ruby_types.star"
	}
	return supportBook + "//" + library
}

// support returns one of the two names that Puppet's support library offers: pp or T.
func (t *translator) support(name string) code.Expr {
	t.Load(supportBook+"//libraries/puppet.star", name)
	return t.Global(name)
}

// pp calls a function of the support library.
func (t *translator) pp(name string, args ...code.Expr) code.Expr {
	return t.Call(code.Member(t.support("pp"), name), code.Items(args...), false)
}

// OwnStatement translates a statement that means something under Puppet.
func (t *translator) OwnStatement(n *rubyast.Node, to *ruby.Sink) (found bool) {
	switch {
	case n.Is(rubyast.Rescue):
		return rescue(t, n, to)
	case n.Is(rubyast.Def) && t.Language == code.Jinja && t.method == nil:
		i := slices.IndexFunc(t.plugin.methods, func(m *method) bool { return m.def == n })
		if i >= 0 {
			t.define(t.plugin.methods[i])
		}
	case n.Calls("catch") && len(n.Args) == 1 && n.Args[0].Word() == "undefined_variable": // it is nil
		t.InBlock(n.Block, func() { t.Statements(blockBody(n), to) })
		return true
	case !to.Wanted() && n.Is(rubyast.Call) && (n.Name == "map" || n.Name == "collect") && n.Receiver != nil && n.Block != nil:
		each := *n // nothing takes the list
		each.Name = "each"
		t.Statement(&each, nil)
	case to.Wanted() && givesReceiver(n):
		to.Take(t.Expression(n))
		return true
	case n.Is(rubyast.Assign) && isScope(n.Receiver) && (isScope(n.Args[0]) || n.Args[0].Is(rubyast.Self)):
	case n.Is(rubyast.Call) && t.Language == code.Jinja && isBuffer(n):
		t.Emit(&code.Statement{Form: code.Print, Value: t.Expression(n.Args[0]), MidLine: true})
	default:
		return false
	}
	if to.Wanted() {
		to.Take(t.None())
	}
	return true
}

// givesReceiver reports whether n is a loop over a computed value, which a function may be meant to return.
func givesReceiver(n *rubyast.Node) bool {
	return ruby.IsLoop(n) && !n.Safe && n.Receiver.Is(rubyast.Call) && !ruby.HasText(n)
}

// OwnStore has nothing to store: the tree has variables in the place of a template's fields.
func (t *translator) OwnStore(target *rubyast.Node, _ code.Expr) (found bool) {
	if target.Is(rubyast.Field) {
		panic(ruby.Refuse("Starlark keeps nothing from one call to the next"))
	}
	return false
}

// OwnExpression translates an expression that means something under Puppet.
func (t *translator) OwnExpression(n *rubyast.Node) (e code.Expr, found bool) {
	e, found = ownExpression(t, n)
	if found && t.plugin.frozen[n] && !t.plugin.setByRuby[lookedUp(t, n).Word()] {
		e = t.Helper("rb_deep_copy", e).Giving(e.Kinds)
	}
	return e, found
}

func ownExpression(t *translator, n *rubyast.Node) (e code.Expr, found bool) {
	switch {
	case isUndef(n):
		return t.Helper("rb_symbol", t.String(n.Text)), true
	case isScope(n): // a helper is given it, and needs none here
		return t.None(), true
	case n.Is(rubyast.Field) && n.Name == "resource" && t.plugin.Kind == Type:
		return t.Global(n.Name).Giving(code.Dict), true
	case n.Is(rubyast.Field):
		return field(t, n.Name), true
	case isErrorClass(n):
		return t.String(n.Name), true
	case n.Is(rubyast.Constant):
		return constant(t, n)
	case n.Is(rubyast.Defined):
		return defined(t, n.Args[0])
	case n.Is(rubyast.Yield) && t.method != nil && t.method.takesBlock:
		return t.Call(t.Read(blockName), t.Arguments(&rubyast.Node{}, n.Args), false), true
	case n.Is(rubyast.Command) && t.plugin.Kind == Fact:
		return commandOutput(t, n), true
	case !n.Is(rubyast.Call) || n.Safe:
		return e, false
	}
	for _, translate := range []func(*translator, *rubyast.Node) (code.Expr, bool){
		ownMethodCall, scopeCall, valueCall, providerCall, facterCall, puppetCall,
	} {
		if e, found = translate(t, n); found {
			return e, true
		}
	}
	return e, false
}
