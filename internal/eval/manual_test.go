package eval

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"simmer/internal/manual"
)

// nodeTypes reads the library's source, since Go cannot list a package's types.
func nodeTypes(t *testing.T) (names []string) {
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", "go.starlark.net/syntax").Output()
	if err != nil {
		t.Fatal(err)
	}
	file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(strings.TrimSpace(string(dir)), "syntax.go"), nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv != nil && fn.Name.Name == "Span" {
			names = append(names, fn.Recv.List[0].Type.(*ast.StarExpr).X.(*ast.Ident).Name)
		}
	}
	return names
}

func TestManualCoversEveryNodeType(t *testing.T) {
	documentedBy := map[string]string{
		"File": "expression_statement", "AssignStmt": "assignment", "BranchStmt": "break", "DefStmt": "def", "ExprStmt": "expression_statement",
		"ForStmt": "for", "WhileStmt": "while", "IfStmt": "if", "LoadStmt": "load", "ReturnStmt": "return",
		"BinaryExpr": "arithmetic", "CallExpr": "call", "Comprehension": "comprehension", "ForClause": "comprehension", "IfClause": "comprehension",
		"CondExpr": "conditional", "DictEntry": "dict", "DictExpr": "dict", "DotExpr": "dot", "Ident": "identifier", "IndexExpr": "index",
		"LambdaExpr": "lambda", "ListExpr": "list", "Literal": "number", "ParenExpr": "parentheses", "SliceExpr": "slice", "TupleExpr": "tuple", "UnaryExpr": "not",
	}
	forms, types := slices.Concat(Statements(), Expressions()), nodeTypes(t)
	if len(types) != len(documentedBy) {
		t.Errorf("Starlark has %d node types, and the manual knows %d", len(types), len(documentedBy))
	}
	for _, typ := range types {
		i := slices.IndexFunc(forms, func(e manual.Entry) bool { return e.Name == documentedBy[typ] })
		if i < 0 {
			t.Errorf("no entry documents syntax.%s", typ)
			continue
		}
		tree, err := dialect().Parse("f.star", forms[i].Example, 0)
		if err != nil {
			t.Fatal(err)
		}
		shown := false
		syntax.Walk(tree, func(n syntax.Node) bool {
			shown = shown || fmt.Sprintf("%T", n) == "*syntax."+typ
			return true
		})
		if want := typ != "WhileStmt" || dialect().While; shown != want {
			t.Errorf("the example of %s has a syntax.%s: %v, want %v", forms[i].Name, typ, shown, want)
		}
	}
}

func TestManualCoversEveryOperatorAndKeyword(t *testing.T) {
	var written []string
	for _, e := range slices.Concat(Statements(), Expressions()) {
		written = append(written, e.Name)
		written = append(written, strings.Fields(strings.NewReplacer("~", "~ ", "**", "** ", "else:", "else", "not in", "not_in").Replace(e.Usage))...)
	}
	// Punctuation is part of the forms that the test of node types covers.
	const punctuation = ". , : [ ] { }"
	for tok := syntax.PLUS; tok <= syntax.WHILE; tok++ {
		if word := strings.ReplaceAll(tok.String(), " ", "_"); !slices.Contains(written, word) && !strings.Contains(punctuation, word) {
			t.Errorf("no usage shows %q", tok)
		}
	}
}

func TestManualCoversEveryUniversalAndMethod(t *testing.T) {
	want := starlark.Universe.Keys()
	for _, v := range []starlark.HasAttrs{starlark.String(""), starlark.Bytes(""), new(starlark.List), new(starlark.Dict), new(starlark.Set)} {
		for _, name := range v.AttrNames() {
			want = append(want, v.Type()+"."+name)
		}
	}
	var got []string
	for _, e := range slices.Concat(Universals(), Methods()) {
		got = append(got, e.Name)
	}
	slices.Sort(want)
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Errorf("the manual has\n%v\nand Starlark has\n%v", got, want)
	}
}

func TestManualExamplesGiveWhatTheySay(t *testing.T) {
	for _, e := range slices.Concat(Statements(), Expressions(), Universals(), Methods()) {
		_, want, says := strings.Cut(e.Example, "\n# ")
		if !says {
			continue // it needs a repo, where the reference's own test compiles it
		}
		if globals, err := newWorld().run(e.Example); err != nil {
			t.Errorf("%s: %v", e.Name, err)
		} else if got := globals["result"].String(); got != want {
			t.Errorf("%s gives %s, and says %s", e.Name, got, want)
		}
	}
}
