package puppet

import (
	"embed"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"sync"

	"simmer/runner/cookbook"
	"simmer/tools/importer/puppet/plugins"
)

// supportBook is the cookbook that every import writes, and that translated code loads.
const supportBook = "from_puppet"

//go:embed support
var support embed.FS

// supportFiles yields the name and the text of each file of the support cookbook.
func supportFiles(yield func(name, text string) bool) {
	_ = fs.WalkDir(support, "support", func(name string, _ fs.DirEntry, _ error) error { // it is built in
		data, err := support.ReadFile(name)
		if err == nil && !yield(strings.TrimPrefix(name, "support/"), string(data)) {
			return fs.SkipAll
		}
		return nil
	})
}

func (r *repository) writeSupport() {
	for name, text := range supportFiles {
		r.write(path.Join(cookbook.Root, supportBook, name), "", text)
	}
	for _, f := range plugins.Support() {
		r.write(path.Join(cookbook.Root, supportBook, f.Name), "", string(f.Data))
	}
}

// supportTables holds the keys of the support cookbook's tables, under FUNCTIONS or TYPES.
var supportTables = sync.OnceValue(func() map[[2]string]bool {
	table := regexp.MustCompile(`(?ms)^\w*(FUNCTIONS|TYPES) = \{\n(.*?)^\}`)
	key := regexp.MustCompile(`(?m)^    "([\w:]+)":`)
	keys := map[[2]string]bool{}
	for _, text := range supportFiles {
		for _, found := range table.FindAllStringSubmatch(text, -1) {
			for _, entry := range key.FindAllStringSubmatch(found[2], -1) {
				keys[[2]string{found[1], entry[1]}] = true
			}
		}
	}
	return keys
})

// builtInFunction returns the name under which the support cookbook has a function, or "".
func builtInFunction(name string) string {
	name = strings.TrimPrefix(name, "stdlib::")
	if !supportTables()[[2]string{"FUNCTIONS", name}] {
		return ""
	}
	return name
}

func isBuiltInType(name string) bool {
	name = canonical(name)
	return name == "class" || name == "stage" || supportTables()[[2]string{"TYPES", name}]
}

// supportDeclarations returns the names of the support cookbook's own resource types.
func supportDeclarations() (names []string) {
	declaration := regexp.MustCompile(`resource_type\(\s*"(\w+)"`)
	for _, text := range supportFiles {
		for _, found := range declaration.FindAllStringSubmatch(text, -1) {
			names = append(names, found[1])
		}
	}
	return names
}
