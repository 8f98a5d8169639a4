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

// TemplateName returns what a template is called once it is Jinja.
func TemplateName(name string) string {
	if stem, isERB := strings.CutSuffix(name, ".erb"); isERB {
		return stem + ".j2"
	}
	return name
}
