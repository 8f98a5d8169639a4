// Package imports holds the source to its layers.
package imports

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// layers lists the top folders. A row may import the rows below it, and two folders in one row
// never import each other.
var layers = [][]string{
	{"cmd"},
	{"agent", "tools"},
	{"runner"},
	{"providers"},
	{"resources"},
	{"internal"},
	{"systemd"}, // unit files, and no code
}

// beside lists the folders that are no part of the program, which nothing in it may import.
var beside = []string{"bench", "docs", "examples", "packaging", "test"}

// apart lists what a package must not import, even through others.
var apart = map[string][]string{
	"runner/fetch":    {"runner/compile", "runner/converge"}, // fetching never compiles
	"runner/classify": {"runner/load", "runner/compile", "runner/fetch"},
	"runner/load":     {"runner/compile", "runner/fetch"},
	"runner/order":    {"runner/compile", "runner/fetch"},
	"runner/compile":  {"runner/fetch", "runner/converge", "runner/state"}, // compiling changes nothing
	"runner/converge": {"runner/fetch", "runner/compile", "runner/repo"},   // converging takes only the plan
}

// graph returns what each package of the program imports of it, on any platform, tests aside.
func graph(t *testing.T) map[string][]string {
	imports, source := map[string][]string{}, os.DirFS("../..")
	err := fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (slices.Contains(beside, name) || entry.Name() == "testdata" || name == ".git"):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		own := imports[path.Dir(name)]
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value) // it has been parsed
			if to, ours := strings.CutPrefix(imported, "simmer/"); ours && !slices.Contains(own, to) {
				own = append(own, to)
			}
		}
		imports[path.Dir(name)] = own
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return imports
}

func layerOf(pkg string) (folder string, row int) {
	folder, _, _ = strings.Cut(pkg, "/")
	return folder, slices.IndexFunc(layers, func(row []string) bool { return slices.Contains(row, folder) })
}

func TestImportsGoDownwards(t *testing.T) {
	for from, imported := range graph(t) {
		fromFolder, fromRow := layerOf(from)
		if fromRow < 0 {
			t.Errorf("%s is in no layer; add its folder to this test", from)
			continue
		}
		for _, to := range imported {
			toFolder, toRow := layerOf(to)
			switch {
			case toFolder != fromFolder && toRow <= fromRow:
				t.Errorf("%s imports %s, which is not in a layer below it", from, to)
			case to == "runner" && fromFolder == "runner":
				t.Errorf("%s imports runner, of which it is a stage", from)
			}
		}
	}
}

func TestStagesStayApart(t *testing.T) {
	imports := graph(t)
	for from, forbidden := range apart {
		for _, pkg := range append([]string{from}, forbidden...) {
			if _, exists := imports[pkg]; !exists {
				t.Errorf("there is no package %s", pkg)
			}
		}
		reached := []string{from}
		for i := 0; i < len(reached); i++ {
			for _, to := range imports[reached[i]] {
				if slices.Contains(forbidden, to) {
					t.Errorf("%s must not depend on %s, which %s imports", from, to, reached[i])
				}
				if !slices.Contains(reached, to) {
					reached = append(reached, to)
				}
			}
		}
	}
}
