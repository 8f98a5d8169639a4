package contract

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"
	"testing"

	"simmer/providers/builtin"
	"simmer/resources"
)

// A property that is unset reads as null, and so does one whose name is misspelt. This test
// therefore holds every read in the providers' source to the declarations, whether or not
// any other test reaches it.
func TestProvidersReadOnlyDeclaredProperties(t *testing.T) {
	p := load(t)
	for _, fault := range undeclaredReads(p) {
		t.Error(fault)
	}

	t.Run("mistakes are found", func(t *testing.T) {
		before := undeclaredReads(p)
		p.add(t, "simmer/providers/faulty", p.parse(t, "faulty.go", `package faulty
			import ("simmer/internal/value"; "simmer/providers")
			var _ = providers.Provider{Provides: []string{"link"}, ReadsOnlyFiles: func(_ string, m *value.Map) bool {
				return m.Get("callback").Bool()
			}}
			func read(m *value.Map, name string) { m.Get(name) }
			func act(t *providers.Turn) {
				t.Props.Get("to")
				t.Props.Get("too")
				t.Props.Get("content")
				t.Extra.Get("owner")
				read(t.Props.Clone(), "passed")
				for _, row := range []struct{ name, other string }{{"owner", "x"}, {"listed", "y"}} { t.Props.Get(row.name) }
				t.Props.Get("link" + "_typo")
				t.Props.Get(t.Name)
			}`))
		faults := slices.DeleteFunc(undeclaredReads(p), func(fault string) bool { return slices.Contains(before, fault) })
		want := []string{`"callback"`, `"too"`, `"content"`, `"owner"`, `"passed"`, `"listed"`, `"link_typo"`, "cannot tell"}
		for _, part := range want {
			if !strings.Contains(strings.Join(faults, "\n"), part) {
				t.Errorf("no fault has %s", part)
			}
		}
		if len(faults) != len(want) {
			t.Errorf("got %d faults, want %d:\n%s", len(faults), len(want), strings.Join(faults, "\n"))
		}
	})
}

func field(p *program, typ, name string) types.Object {
	pkg := p.packages["simmer/providers"]
	found, _, _ := types.LookupFieldOrMethod(pkg.Scope().Lookup(typ).Type(), false, pkg, name)
	return found
}

// undeclaredReads checks each name against the types of the package in which it is written.
func undeclaredReads(p *program) (faults []string) {
	props, extra := field(p, "Resource", "Props"), field(p, "Resource", "Extra")
	declared := declarations(p)
	for _, call := range p.calls {
		method, ok := call.Fun.(*ast.SelectorExpr)
		if !ok || !slices.Contains([]string{"Get", "Lookup", "Set", "Delete"}, method.Sel.Name) ||
			p.info.TypeOf(method.X).String() != "*simmer/internal/value.Map" {
			continue
		}
		var isProps, isExtra bool
		for _, source := range p.sources(method.X, props, extra) {
			v, _ := p.object(source).(*types.Var)
			// A parameter with no known caller is that of a callback, such as Provider.Join.
			isCallback := v != nil && v.Kind() == types.ParamVar && p.assigned[v] == nil && declared[v.Pkg()] != nil
			isProps, isExtra = isProps || v == props || isCallback, isExtra || v == extra
		}
		if !isProps && !isExtra || readsTheSchema(p, call.Args[0]) {
			continue
		}
		names, known := p.texts(call.Args[0])
		if !known {
			faults = append(faults, fmt.Sprintf("%s: cannot tell which property this is; name it with constants", p.fset.Position(call.Pos())))
		}
		for _, name := range names {
			// A helper that takes names is given "" for one that the type lacks.
			if name.value != "" && !declares(p, declared, p.packageOf(name.from), property{name.value, isExtra}) {
				faults = append(faults, fmt.Sprintf("%s: %q is read at %s, and no type of this package declares it",
					p.fset.Position(name.from.Pos()), name.value, p.fset.Position(call.Pos())))
			}
		}
	}
	return faults
}

// readsTheSchema reports whether a name is taken from a declaration, and so cannot be misspelt.
func readsTheSchema(p *program, name ast.Expr) bool {
	selector, ok := name.(*ast.SelectorExpr)
	return ok && strings.HasSuffix(p.info.TypeOf(selector.X).String(), "simmer/resources.Prop")
}

type property struct {
	name  string
	extra bool
}

// declarations returns, for each package that names types in Provider.Provides, their properties.
func declarations(p *program) map[*types.Package]map[property]bool {
	declared := map[*types.Package]map[property]bool{}
	for _, list := range p.assigned[field(p, "Provider", "Provides")] {
		names, _ := p.texts(&ast.IndexExpr{X: list})
		for _, name := range names {
			pkg := p.packageOf(name.from)
			if declared[pkg] == nil {
				declared[pkg] = map[property]bool{}
			}
			addProperties(declared[pkg], name.value)
		}
	}
	return declared
}

func addProperties(to map[property]bool, typeName string) {
	for _, typ := range resources.Builtin() {
		if !typ.Is(typeName) {
			continue
		}
		for _, prop := range typ.Props {
			to[property{prop.Name, false}] = true
		}
		if typ.Source != nil { // the compiler fills these in
			to[property{typ.Source.Into, false}], to[property{typ.Source.Executables, false}] = true, true
		}
	}
	for _, provider := range builtin.Providers() {
		if !provider.Serves(resources.Find(typeName)) {
			continue
		}
		for _, prop := range provider.ExtraSchema() {
			to[property{prop.Name, true}] = true
		}
	}
}

// declares takes a package that has no types of its own to serve those of the packages that import it.
func declares(p *program, declared map[*types.Package]map[property]bool, pkg *types.Package, prop property) bool {
	if declared[pkg] != nil {
		return declared[pkg][prop]
	}
	for _, user := range p.packages {
		if slices.Contains(user.Imports(), pkg) && declares(p, declared, user, prop) {
			return true
		}
	}
	return false
}
