package plugins

import (
	"slices"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// Starlark cannot catch errors. Where a handler is there for one call that may fail, and it can be
// asked beforehand whether that will, the two become a condition.

// questions gives, for each such call, the helper that asks.
var questions = map[string]string{
	".Integer": "puppet_is_integer", ".Float": "puppet_is_float", "IPAddr.new": "puppet_is_address",
	"File.read": "facter_is_file", "IO.read": "facter_is_file", "File.readlines": "facter_is_file", "File.open": "facter_is_file",
	"Etc.getpwnam": "facter_has_user", "Etc.getgrnam": "facter_has_group",
	"Facter::Core::Execution.execute": "facter_can_run",
}

// rescue translates a body with a handler, and reports whether it could.
func rescue(t *translator, n *rubyast.Node, to *ruby.Sink) bool {
	body := slices.DeleteFunc(slices.Clone(n.Body), isRequire)
	if len(body) == 0 || n.Name == "LoadError" {
		t.Statements(body, to)
		return true
	}
	first, handler := body[0], n.Else
	if first.Is(rubyast.If, rubyast.Case) {
		first = first.Receiver
	}
	if len(handler) > 0 && handler[0].Is(rubyast.Assign) && handler[0].Args[0].Is(rubyast.Other) { // => error
		handler = handler[1:]
	}
	for part := range rubyast.Walk(first) {
		question := questions[calledName(part)]
		if part.Is(rubyast.Block, rubyast.If, rubyast.Case) {
			break // what follows may not run
		}
		if question == "" || len(part.Args) != 1 || strings.HasPrefix(question, "facter_") && t.plugin.Kind != Fact {
			continue
		}
		succeeds := t.MadeUp(part, func() code.Expr {
			return t.Helper(question, t.Expression(part.Args[0])).Giving(code.Bool)
		})
		t.Statement(ruby.Located(n, rubyast.Node{Kind: rubyast.If, Receiver: succeeds, Body: body, Else: handler}), to)
		return true
	}
	return false
}

// isRequire reports whether n only loads code.
func isRequire(n *rubyast.Node) bool {
	if n.Is(rubyast.Rescue, rubyast.Begin) && len(n.Body) > 0 {
		return !slices.ContainsFunc(n.Body, func(inner *rubyast.Node) bool { return !isRequire(inner) })
	}
	return n.Calls("require") || n.Calls("require_relative")
}
