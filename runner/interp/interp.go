// Package interp runs a repo's Starlark for the stages that classify, load and compile. It knows
// which kind of code is running and which names that code sees, and it gathers the mistakes.
// The stages give it their builtins.
package interp

import (
	"context"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/runner/cookbook"
	"simmer/runner/repo"
)

// A Place is a kind of code. A function belongs to the place that calls it, so a
// library's function may declare resources when a recipe calls it.
type Place uint16

// The places.
const (
	InLibrary Place = 1 << iota
	InAttributes
	InDeclarations // resources, providers and definitions
	InRecipe
	InTemplate
	InDerived
	InExpansion
	InCallback // a prop's default, coerce or check, or a provider's when
	InSite

	Anywhere Place = 1<<iota - 1
)

var placeNames = []string{"libraries", "attribute files", "resource, provider and definition files", "recipes", "templates", "derived functions", "expand functions", "functions of prop and when", "site.star"}

func (p Place) String() string {
	var names []string
	for i, name := range placeNames {
		if p&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " and ")
}

// PlaceOf returns the kind of code that a file holds.
func PlaceOf(file string) Place {
	if file == SiteFile {
		return InSite
	}
	switch _, segment := cookbook.Split(file); segment {
	case cookbook.Attributes:
		return InAttributes
	case cookbook.Resources, cookbook.Providers, cookbook.Definitions:
		return InDeclarations
	case cookbook.Recipes:
		return InRecipe
	}
	return InLibrary
}

// An Interpreter runs the files of one compile.
type Interpreter struct {
	Machine *eval.Machine
	Files   *Files
	Errors  *Reporter
	Masks   *Masks
	Globals *Globals

	// Place is the kind of code that is running.
	Place Place
	// Cookbooks holds those that the node needs. It is nil until they begin to load.
	Cookbooks *cookbook.Set
	// FirstDataRead, unless it is nil, takes the first use of the repo's data.
	FirstDataRead *DataRead
}

// New returns an Interpreter of the files in r, which has no builtins yet.
func New(r *repo.Repo) *Interpreter {
	machine := eval.New()
	in := &Interpreter{Machine: machine, Masks: &Masks{machine: machine}}
	in.Files = &Files{Repo: r, machine: machine, parsing: map[string]parsing{}, syntax: map[string]eval.Source{}}
	in.Globals = &Globals{Declared: noDeclarations{}, star: in, bound: map[string]starlark.Value{}}
	in.Errors = &Reporter{machine: machine, files: in.Files, masks: in.Masks, globals: in.Globals}
	return in
}

// Caller returns the line of Starlark that called the running builtin.
func (in *Interpreter) Caller() diag.Pos { return in.Machine.Caller() }

// CallerOutside returns the nearest line that has led to the running builtin from another cookbook than its caller's.
// If there is none, it returns the caller.
func (in *Interpreter) CallerOutside() diag.Pos {
	caller := in.Caller()
	own, _ := cookbook.Split(caller.File)
	for pos := range in.Machine.Callers {
		if book, _ := cookbook.Split(pos.File); book != own {
			return pos
		}
	}
	return caller
}

// Watch runs work under the machine's limits, and returns its mistakes.
func (in *Interpreter) Watch(ctx context.Context, work func()) error {
	if err := in.Machine.Watch(ctx, work); err != nil {
		return diag.From(err)
	}
	if err := in.Machine.Charge(0); err != nil && !in.Errors.Faults.HasErrors() {
		in.Errors.Report(err)
	}
	in.Errors.conclude()
	return in.Errors.Faults.Err()
}

// Exec runs a Starlark file, and reports its mistakes.
func (in *Interpreter) Exec(file string) (globals starlark.StringDict, failed bool) {
	if in.Machine.Stopped() {
		return nil, true
	}
	defer in.Enter(PlaceOf(file))()
	defer in.Machine.Working(file)()
	parsed, err := in.Files.parse(file)
	if err == nil {
		globals, err = in.Machine.Exec(parsed, fileNames{in.Globals, file})
	}
	in.Errors.Report(err)
	return globals, err != nil
}

// Callback calls a function that may only compute a value.
func (in *Interpreter) Callback(fn starlark.Value, args ...starlark.Value) (starlark.Value, error) {
	defer in.Enter(InCallback)()
	return in.Machine.CallWith(fn, args...)
}

// CallLater calls a function that was set aside, unless a variable that it reads has changed since.
func (in *Interpreter) CallLater(c eval.Closure) (starlark.Value, error) {
	if err := c.Check(in.Files.Syntax); err != nil {
		return nil, err
	}
	return in.Machine.Call(c.Func)
}

// Enter makes p the current place, until the returned function is called.
func (in *Interpreter) Enter(p Place) (leave func()) {
	before := in.Place
	in.Place = p
	return func() { in.Place = before }
}

// Within returns an error unless the current place is among allowed.
func (in *Interpreter) Within(allowed Place, name string) error {
	if in.Place&allowed != 0 {
		return nil
	}
	return diag.New(diag.Pos{}, "not allowed here", "%s cannot be used in %s.", name, in.Place).WithHint("It belongs in " + allowed.String() + ".")
}

// Use returns the cookbook that the code at pos names.
func (in *Interpreter) Use(name string, pos diag.Pos) (*cookbook.Cookbook, error) {
	if in.Cookbooks == nil {
		return nil, diag.New(pos, "not allowed here", "This needs the cookbook %s, and site.star runs before any.", name).
			WithHint("Move it to a recipe.")
	}
	book, err := in.Cookbooks.Use(name, pos)

	if user := in.Cookbooks.Of(pos.File); err != nil && user != nil {
		// A declared dependency that is missing has had its report.
		if slices.ContainsFunc(user.Depends, func(d cookbook.Dependency) bool { return d.Name == name }) {
			return nil, eval.ErrReported
		}
	}
	return book, err
}

// MayUse returns an error unless the code at pos depends on the cookbook in which
// something was declared. Otherwise it would work only beside certain other cookbooks.
func (in *Interpreter) MayUse(declared, pos diag.Pos) error {
	book, _ := cookbook.Split(declared.File)
	if book == "" {
		return nil
	}
	_, err := in.Use(book, pos)
	return err
}

// A DataRead is a use of what a plan does not carry, by a file as it loads.
type DataRead struct {
	Name string
	Pos  diag.Pos
}

// NoteDataRead records that the file which is loading depends on the repo's data.
func (in *Interpreter) NoteDataRead(name string) {
	if first := in.FirstDataRead; first != nil && first.Name == "" {
		*first = DataRead{name, in.Caller()}
	}
}
