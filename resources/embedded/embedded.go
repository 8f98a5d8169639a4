// Package embedded holds the built-in resource types that are written in
// Starlark. TYPE.star declares the type TYPE and a provider of the same name, and
// is read only when a cookbook uses it. A file whose name starts with "_" is a
// library for the others.
package embedded

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed *.star
var files embed.FS

// Source returns the text of a file, and whether there is one.
func Source(name string) (string, bool) {
	data, err := files.ReadFile(name)
	return string(data), err == nil
}

// Types returns the names of the types, in byte order.
func Types() (names []string) {
	entries, _ := fs.ReadDir(files, ".") // an embedded folder can always be read
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), "_") {
			names = append(names, strings.TrimSuffix(e.Name(), ".star"))
		}
	}
	return names
}
