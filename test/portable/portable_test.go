//go:build system

// Package portable checks that simmer would build for the systems on which it is not tested.
package portable

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

type importer func(path string) (*types.Package, error)

func (f importer) Import(path string) (*types.Package, error) { return f(path) }

// TestTypesCheck takes seconds, where a build for another system compiles every dependency anew.
func TestTypesCheck(t *testing.T) {
	for _, system := range []string{"darwin", "freebsd"} {
		t.Run(system, func(t *testing.T) {
			list := exec.Command("go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap,Module", "simmer/cmd/simmer")
			list.Env, list.Stderr = append(os.Environ(), "GOOS="+system, "GOARCH=arm64", "CGO_ENABLED=0"), os.Stderr
			listing, err := list.Output()
			if err != nil {
				t.Fatal(err)
			}
			checked, fset := map[string]*types.Package{"unsafe": types.Unsafe}, token.NewFileSet()
			for packages := json.NewDecoder(bytes.NewReader(listing)); packages.More(); { // each follows what it imports
				var p struct {
					ImportPath, Dir string
					GoFiles         []string
					ImportMap       map[string]string
					Module          struct{ Main bool }
				}
				if err := packages.Decode(&p); err != nil {
					t.Fatal(err)
				}
				if checked[p.ImportPath] != nil {
					continue
				}
				var files []*ast.File
				for _, name := range p.GoFiles {
					file, err := parser.ParseFile(fset, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
					if err != nil {
						t.Fatal(err)
					}
					files = append(files, file)
				}
				config := types.Config{IgnoreFuncBodies: !p.Module.Main, Importer: importer(func(path string) (*types.Package, error) {
					if vendored, ok := p.ImportMap[path]; ok {
						path = vendored
					}
					return checked[path], nil
				})}
				if checked[p.ImportPath], err = config.Check(p.ImportPath, fset, files, nil); err != nil {
					t.Fatal(err)
				}
			}
			if checked["simmer/cmd/simmer"] == nil {
				t.Fatal("the command was not among the packages")
			}
		})
	}
}
