package plugins

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// typeTokens splits the text of one of Puppet's data types.
var typeTokens = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)'[^'\\]*'|"[^"\\$]*"|/(?:\\.|[^/\\])*/|-?\d+(?:\.\d+)?|[\w:]+|=>|\S`)
})

// plainTypes lists the data types that T has, with the same parameters.
const plainTypes = "Any Array Boolean Collection Data Enum Float Hash Integer Iterable NotUndef Numeric Optional Pattern " +
	"Regexp RichData Scalar ScalarData Sensitive String Struct Tuple Undef Variant"

// A typeReader translates the text of a data type in a signature.
type typeReader struct {
	t      *translator
	at     *rubyast.Node
	tokens []string
	// exact says that the type picks one of several methods. Otherwise it is only a check, and may let more pass.
	exact bool
}

func dataType(t *translator, n *rubyast.Node, exact bool) code.Expr {
	if n.Word() == "" {
		panic(ruby.Refuse("only a literal type is translated"))
	}
	r := typeReader{t, n, typeTokens().FindAllString(n.Word(), -1), exact}
	e := r.value()
	if len(r.tokens) > 0 {
		r.refuse()
	}
	return e
}

func (r *typeReader) refuse() { panic(ruby.Refuse("the type %s has no translation", r.at.Word())) }

func (r *typeReader) accept(token string) bool {
	found := len(r.tokens) > 0 && r.tokens[0] == token
	if found {
		r.tokens = r.tokens[1:]
	}
	return found
}

// items reads a list up to its closing bracket.
func (r *typeReader) items(closer string) (items []code.Item) {
	for !r.accept(closer) {
		item := code.Item{Value: r.value()}
		if r.accept("=>") {
			if item.Value.Kinds != code.Str {
				r.refuse()
			}
			item = code.Entry(item.Value, r.value())
		}
		items = append(items, item)
		r.accept(",")
	}
	return items
}

func (r *typeReader) value() code.Expr {
	if len(r.tokens) == 0 {
		r.refuse()
	}
	t, token := r.t, r.tokens[0]
	r.tokens = r.tokens[1:]
	switch first := token[0]; {
	case token == "default":
		return t.None()
	case token == "true" || token == "false":
		return t.Bool(token == "true")
	case token == "{":
		return t.Enclose("{}", r.items("}"), false, code.Dict)
	case len(token) > 1 && (first == '\'' || first == '"'):
		return t.String(token[1 : len(token)-1])
	case len(token) > 1 && first == '/':
		source := &rubyast.Node{Kind: rubyast.String, Text: token[1 : len(token)-1]}
		return t.PlainExpression(ruby.Located(r.at, rubyast.Node{Kind: rubyast.Regexp, Args: []*rubyast.Node{source}}))
	case unicode.IsDigit(rune(token[len(token)-1])) && (first == '-' || unicode.IsDigit(rune(first))):
		return code.Atom(token, code.Number)
	case unicode.IsLower(rune(first)):
		return t.String(token)
	case !unicode.IsUpper(rune(first)):
		r.refuse()
	}
	return r.named(token)
}

func (r *typeReader) named(name string) code.Expr {
	var params []code.Item
	if r.accept("[") {
		params = r.items("]")
	}
	isPlain := slices.Contains(strings.Fields(plainTypes), name)
	switch {
	case name == "Sensitive" && r.exact:
		name = "Marked"
	case !isPlain && r.exact:
		r.refuse()
	case !isPlain:
		r.t.Review(r.at, "the argument is not checked to be of the type "+name)
		name, params = "Any", nil
	}
	return r.t.Call(code.Member(r.t.support("T"), name), params, false)
}
