package ruby

import (
	"embed"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"sync"

	"simmer/tools/importer"
)

//go:embed libraries
var libraries embed.FS

// Libraries returns those that translated code calls. They belong in a support cookbook.
func Libraries() []importer.File { return ReadFiles(libraries, ".") }

// ReadFiles returns those under a folder of the binary, named from there.
func ReadFiles(files embed.FS, folder string) (all []importer.File) {
	_ = fs.WalkDir(files, folder, func(name string, _ fs.DirEntry, _ error) error { // it is built in
		if data, err := files.ReadFile(name); err == nil {
			all = append(all, importer.File{Name: strings.TrimPrefix(name, folder+"/"), Data: data, Mode: 0o644})
		}
		return nil
	})
	return all
}

// publicFunctions returns the names of those that a library offers.
func publicFunctions(library importer.File) (names []string) {
	for _, found := range regexp.MustCompile(`(?m)^def ([a-z]\w*)`).FindAllSubmatch(library.Data, -1) {
		names = append(names, string(found[1]))
	}
	return names
}

// LibraryOf returns the name of the one among Libraries that has a helper, or "".
func LibraryOf(helper string) string { return helperLibraries()[helper] }

var helperLibraries = sync.OnceValue(func() map[string]string {
	homes := map[string]string{}
	for _, library := range Libraries() {
		for _, name := range publicFunctions(library) {
			homes[name] = library.Name
		}
	}
	return homes
})

// Filters returns a library that offers templates the functions of other libraries of its cookbook.
func Filters(libraries ...importer.File) string {
	var loads, filters strings.Builder
	for _, library := range libraries {
		for _, name := range publicFunctions(library) {
			fmt.Fprintf(&loads, "load(%q, %q)\n", "//"+library.Name, name)
			fmt.Fprintf(&filters, "template_filter(%q, %s)\n", name, name)
		}
	}
	return "# Templates have each function as a filter.\n\n" + loads.String() + "\n" + filters.String()
}
