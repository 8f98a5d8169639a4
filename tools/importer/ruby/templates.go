package ruby

import (
	"strconv"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// templateStatement translates the text and the tags of a template, and reports whether n is one of those.
func templateStatement(t *Translator, n *rubyast.Node) bool {
	if t.Language != code.Jinja || n.Receiver != nil || len(n.Args) != 1 {
		return false
	}
	value := n.Args[0]
	switch n.Name {
	case rubyast.TextCall, rubyast.CommentCall:
		i, _ := strconv.Atoi(value.Text) // rubyast.ERB wrote it
		piece := t.file.pieces[min(i, len(t.file.pieces)-1)]
		form := map[string]code.Form{rubyast.TextCall: code.Text, rubyast.CommentCall: code.Comment}[n.Name]
		t.Emit(&code.Statement{Form: form, Text: piece.Text, MidLine: piece.MidLine})
	case rubyast.PrintCall:
		midLine := strings.Contains(t.file.Tree.Line(n.Line)[:n.Column], ";") && !strings.HasPrefix(strings.TrimSpace(t.file.line(n.Line)), "<%=")
		t.Emit(&code.Statement{Form: code.Print, Value: t.Expression(value), MidLine: midLine})
	case rubyast.EscapeCall:
		t.Emit(&code.Statement{Form: code.Print, Value: t.Helper("rb_xml_escape", t.Expression(value))})
	default:
		return false
	}
	return true
}

// HasText reports whether the nodes of a template render anything.
func HasText(nodes ...*rubyast.Node) bool {
	for n := range rubyast.Walk(nodes...) {
		if n.Calls(rubyast.TextCall) || n.Calls(rubyast.PrintCall) || n.Calls(rubyast.EscapeCall) {
			return true
		}
	}
	return false
}

// renders reports whether a block renders text, by itself or through a lambda.
func renders(t *Translator, block *rubyast.Node) bool {
	for n := range rubyast.Walk(block) {
		if n.Is(rubyast.Local) && t.lookup(n.Name) != nil && isPrinter(t, t.lookup(n.Name)) {
			return true
		}
	}
	return HasText(block)
}

func isPrinter(t *Translator, v *variable) bool {
	earlier, _ := t.traitsOf(v)
	return earlier.kinds&^code.Nil == printer
}

// local returns a variable's value. A macro's text would be lost if it were called under another name.
func local(t *Translator, name string) code.Expr {
	e := t.Read(name)
	if notNil(e).Kinds == printer {
		panic(Refuse("a lambda that renders text can only be called"))
	}
	return e
}

// macro emits the macro that a block becomes. If the block prints, the macro gives its text.
func macro(t *Translator, name string, params []string, body []*code.Statement, prints bool) code.Expr {
	code.Resolve(body, func(s *code.Statement) { s.Form = code.Return })
	t.Emit(&code.Statement{Form: code.Def, Target: name + "(" + strings.Join(params, ", ") + ")", Body: body})
	if prints {
		return code.Atom(name, printer)
	}
	return code.Atom(name, code.Any&^printer)
}

// callLambda translates "f.call(...)". If f renders text, that is printed here.
func callLambda(t *Translator, n *rubyast.Node) code.Expr {
	var function code.Expr
	if n.Receiver.Is(rubyast.Local) {
		function = t.Read(n.Receiver.Name)
	} else {
		function = t.Expression(n.Receiver)
	}
	result := t.Call(function, t.Arguments(&rubyast.Node{}, n.Args), false)
	if notNil(function).Kinds != printer {
		return result
	}
	t.Emit(&code.Statement{Form: code.Print, Value: result, MidLine: true})
	return t.None()
}
