package ruby

import (
	_ "embed"
	"fmt"
	"regexp"
	"strings"

	"simmer/tools/importer"
)

//go:embed ruby.star
var helpers string

// Helpers returns the library that translated code calls. It belongs in a support cookbook.
func Helpers() importer.File {
	return importer.File{Name: "libraries/ruby.star", Data: []byte(helpers), Mode: 0o644}
}

// Filters returns a library that offers templates the functions of other libraries of its cookbook.
func Filters(libraries ...importer.File) string {
	var loads, filters strings.Builder
	public := regexp.MustCompile(`(?m)^def ([a-z]\w*)`)
	for _, library := range libraries {
		for _, found := range public.FindAllSubmatch(library.Data, -1) {
			fmt.Fprintf(&loads, "load(%q, %q)\n", "//"+library.Name, found[1])
			fmt.Fprintf(&filters, "template_filter(%q, %s)\n", found[1], found[1])
		}
	}
	return "# Templates have each function as a filter.\n\n" + loads.String() + "\n" + filters.String()
}
