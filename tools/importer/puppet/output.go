package puppet

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"simmer/tools/importer"
	"simmer/tools/importer/code"
)

// reach returns the units that some may run.
func reach(roots ...*unit) map[*unit]bool {
	seen := map[*unit]bool{}
	for len(roots) > 0 {
		u := roots[len(roots)-1]
		roots = roots[:len(roots)-1]
		if !seen[u] {
			seen[u] = true
			roots = slices.AppendSeq(roots, maps.Keys(u.uses))
		}
	}
	return seen
}

// writeUnits writes all but the functions of stdlib that nothing calls, which are most of them.
func (r *repository) writeUnits() {
	isSpare := func(u *unit) bool { return u.sort == functions && u.module.name == "stdlib" }
	used := reach(slices.DeleteFunc(slices.Clone(r.units), isSpare)...)
	r.units = slices.DeleteFunc(r.units, func(u *unit) bool { return !used[u] })
	for _, u := range r.units {
		r.written = append(r.written, importer.File{Name: u.target, Data: []byte(u.text), Mode: u.source.Mode &^ 0o111, From: u.source.Name})
		if u.sort != "" {
			r.report.Translated[u.sort]++
		}
	}
}

// namedInData returns the modules of the classes and types, and of the files and templates, that Hiera's data mentions.
func (r *repository) namedInData() (ofClasses, ofFiles map[string]bool) {
	ofClasses, ofFiles = map[string]bool{}, map[string]bool{}
	value := regexp.MustCompile(`(?m)(?:^\s*-|[:,\[])\s*['"]?([\w:./%{}-]+)['"]?`)
	for _, s := range r.data {
		for _, found := range value.FindAllStringSubmatch(string(s.Data), -1) {
			if u := r.index.namedBy(found[1]); u != nil && u.sort != templates {
				ofClasses[u.module.name] = true
			}
			if m := r.modules[moduleOfPath(found[1])]; m != nil {
				ofFiles[m.name] = true
			}
		}
	}
	return ofClasses, ofFiles
}

// namedBy returns the class, type or template that a string may name, or nil.
func (x *index) namedBy(text string) *unit {
	for _, sort := range []string{classes, definedTypes, customTypes, templates} {
		if u := x.find(sort, strings.TrimLeft(text, "@")); u != nil {
			return u
		}
	}
	return nil
}

// moduleOfPath returns the module that a file's address or a template's name begins with, or "".
func moduleOfPath(text string) string {
	if _, rest, served := strings.Cut(text, "/modules/"); served && strings.HasPrefix(text, "puppet:") {
		text = rest + "/"
	}
	name, _, inside := strings.Cut(text, "/")
	if !inside || name == mainModule { // that has no files, and may not be written
		return ""
	}
	return name
}

// writeMetadata has each cookbook depend on those that its code names.
func (r *repository) writeMetadata() {
	ofClasses, ofFiles := r.namedInData()
	depends := map[*module]map[string]bool{}
	for _, m := range r.modules {
		depends[m] = map[string]bool{}
	}
	for _, u := range slices.DeleteFunc(slices.Clone(r.units), func(u *unit) bool { return u == r.siteFile }) {
		for other := range u.uses {
			depends[u.module][other.module.name] = true
		}
		depends[u.module][supportBook] = true
		maps.Copy(depends[u.module], u.needs)
		if u.openClasses {
			maps.Copy(depends[u.module], ofClasses)
		}
		if u.openFiles {
			maps.Copy(depends[u.module], ofFiles)
		}
	}
	quoted := func(text string) string { return code.Jinja.String(text).Text } // YAML reads these escapes too
	for _, name := range slices.Sorted(maps.Keys(r.modules)) {
		m := r.modules[name]
		if name == mainModule && len(depends[m]) == 0 { // site.star has it all
			continue
		}
		delete(depends[m], name)
		text := fmt.Sprintf("name: %s\n", quoted(name))
		if m.version != "" {
			text += fmt.Sprintf("version: %s\n", quoted(m.version))
		}
		if m.summary != "" {
			text += fmt.Sprintf("description: %s\n", quoted(m.summary))
		}
		if len(depends[m]) > 0 {
			text += "depends:\n"
		}
		for _, other := range slices.Sorted(maps.Keys(depends[m])) {
			text += fmt.Sprintf("  - %s\n", quoted(other))
		}
		r.write(m.file("metadata.yaml"), m.from, text)
	}
}

// rank puts what is left in the report, each place with the number of node definitions, or else classes, that use its file.
func (r *repository) rank() {
	roots := r.nodeRoots
	r.report.NodesAre = nodes
	if len(roots) == 0 {
		r.report.NodesAre = classes
		roots = slices.DeleteFunc(slices.Clone(r.units), func(u *unit) bool { return u.sort != classes })
	}
	r.report.Nodes = len(roots)
	users := map[*unit]int{r.siteFile: len(roots)}
	for _, root := range roots {
		for u := range reach(root) {
			users[u]++
		}
	}
	for _, u := range r.units {
		r.report.Add(u.unported, u.review, users[u])
	}
	r.report.Sort()
}
