package contract

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A program is type-checked source, with what may be assigned to each variable, parameter
// and field, and what each function may return.
type program struct {
	fset     *token.FileSet
	info     *types.Info
	exports  types.Importer
	packages map[string]*types.Package // those that were read as source
	files    map[*token.File]*types.Package
	calls    []*ast.CallExpr
	assigned map[types.Object][]ast.Expr
}

// load reads the providers and the resources as source, and all else from the build cache.
func load(t *testing.T) *program {
	out, err := exec.Command("go", "list", "-deps", "-export", "-json=ImportPath,Dir,GoFiles,Export", "simmer/providers/builtin").Output()
	if err != nil {
		t.Fatalf("cannot list the providers: %v", err)
	}
	p := &program{
		fset: token.NewFileSet(), packages: map[string]*types.Package{}, files: map[*token.File]*types.Package{},
		assigned: map[types.Object][]ast.Expr{},
		info: &types.Info{
			Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		},
	}
	exports := map[string]string{}
	p.exports = importer.ForCompiler(p.fset, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for list := json.NewDecoder(bytes.NewReader(out)); list.More(); { // each comes after those that it imports
		var listed struct {
			ImportPath, Dir, Export string
			GoFiles                 []string
		}
		if err := list.Decode(&listed); err != nil {
			t.Fatal(err)
		}
		exports[listed.ImportPath] = listed.Export
		if !strings.HasPrefix(listed.ImportPath, "simmer/providers") && !strings.HasPrefix(listed.ImportPath, "simmer/resources") {
			continue
		}
		var files []*ast.File
		for _, name := range listed.GoFiles {
			files = append(files, p.parse(t, filepath.Join(listed.Dir, name), nil))
		}
		p.add(t, listed.ImportPath, files...)
	}
	return p
}

func (p *program) parse(t *testing.T, name string, text any) *ast.File {
	file, err := parser.ParseFile(p.fset, name, text, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// Import implements types.Importer.
func (p *program) Import(path string) (*types.Package, error) {
	if pkg := p.packages[path]; pkg != nil {
		return pkg, nil
	}
	return p.exports.Import(path)
}

func (p *program) add(t *testing.T, path string, files ...*ast.File) {
	pkg, err := (&types.Config{Importer: p}).Check(path, p.fset, files, p.info)
	if err != nil {
		t.Fatal(err)
	}
	p.packages[path] = pkg
	for _, file := range files {
		p.files[p.fset.File(file.Pos())] = pkg
		for node := range ast.Preorder(file) {
			p.note(node)
		}
	}
}

func (p *program) packageOf(node ast.Node) *types.Package { return p.files[p.fset.File(node.Pos())] }

// object returns what a name or a selector stands for, or nil.
func (p *program) object(e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return p.info.ObjectOf(e)
	case *ast.SelectorExpr:
		return p.info.ObjectOf(e.Sel)
	}
	return nil
}

func (p *program) assign(to types.Object, e ast.Expr) {
	if to != nil {
		p.assigned[to] = append(p.assigned[to], e)
	}
}

func (p *program) note(node ast.Node) {
	switch n := node.(type) {
	case *ast.AssignStmt:
		for i, left := range n.Lhs {
			right := n.Rhs[min(i, len(n.Rhs)-1)]
			if n.Tok == token.ADD_ASSIGN {
				right = &ast.BadExpr{From: n.Pos()}
			}
			p.assign(p.object(left), right)
		}
	case *ast.ValueSpec:
		for i, v := range n.Values {
			p.assign(p.object(n.Names[i]), v)
		}
	case *ast.FuncDecl:
		for inner := range ast.Preorder(n) {
			if end, ok := inner.(*ast.ReturnStmt); ok && len(end.Results) == 1 {
				p.assign(p.object(n.Name), end.Results[0])
			}
		}
	case *ast.RangeStmt:
		p.assign(p.object(n.Value), &ast.IndexExpr{X: n.X})
	case *ast.CompositeLit:
		fields, isStruct := p.info.TypeOf(n).Underlying().(*types.Struct)
		for i, e := range n.Elts {
			if pair, keyed := e.(*ast.KeyValueExpr); keyed {
				p.assign(p.object(pair.Key), pair.Value)
			} else if isStruct {
				p.assign(fields.Field(i), e)
			}
		}
	case *ast.CallExpr:
		p.calls = append(p.calls, n)
		callee := p.object(n.Fun)
		if callee == nil {
			return
		}
		signature, _ := callee.Type().Underlying().(*types.Signature)
		for i := 0; signature != nil && i < len(n.Args); i++ {
			argument, last := n.Args[i], signature.Params().Len()-1
			if signature.Variadic() && i >= last && !n.Ellipsis.IsValid() {
				argument = &ast.CompositeLit{Elts: []ast.Expr{argument}}
			}
			p.assign(signature.Params().At(min(i, last)), argument)
		}
	}
}

// sources returns the expressions that may give e its value. It follows variables, parameters,
// fields, results and the items of literals, and stops at anything else and at the objects in stop.
func (p *program) sources(e ast.Expr, stop ...types.Object) (found []ast.Expr) {
	switch e := e.(type) {
	case *ast.Ident, *ast.SelectorExpr:
		v := p.object(e)
		if slices.Contains(stop, v) || p.assigned[v] == nil || p.info.Types[e].Value != nil {
			break
		}
		for _, from := range p.assigned[v] {
			found = append(found, p.sources(from, append(slices.Clip(stop), v)...)...)
		}
		return found
	case *ast.CallExpr:
		if method, ok := e.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "Clone" && len(e.Args) == 0 {
			return p.sources(method.X, stop...)
		}
		return p.sources(e.Fun, stop...)
	case *ast.IndexExpr:
		for _, container := range p.sources(e.X, stop...) {
			literal, ok := container.(*ast.CompositeLit)
			if !ok {
				return []ast.Expr{e}
			}
			items := literal.Elts
			if index := p.info.Types[e.Index].Value; index != nil && index.Kind() == constant.Int {
				i, _ := constant.Int64Val(index)
				items = items[i : i+1]
			}
			for _, item := range items {
				found = append(found, p.sources(item, stop...)...)
			}
		}
		return found
	}
	return []ast.Expr{e}
}

// A text is a string that an expression may have, and the constant that it starts with.
type text struct {
	value string
	from  ast.Expr
}

// texts returns all that a string expression may be, or false if the source does not tell.
func (p *program) texts(e ast.Expr) (found []text, known bool) {
	for _, source := range p.sources(e) {
		if v := p.info.Types[source].Value; v != nil {
			found = append(found, text{constant.StringVal(v), source})
			continue
		}
		sum, ok := source.(*ast.BinaryExpr)
		if !ok {
			return nil, false
		}
		heads, _ := p.texts(sum.X)
		tails, _ := p.texts(sum.Y)
		if heads == nil || tails == nil {
			return nil, false
		}
		for _, head := range heads {
			for _, tail := range tails {
				found = append(found, text{head.value + tail.value, head.from})
			}
		}
	}
	return found, found != nil
}
