package puppet

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"simmer/tools/importer/verify"
)

// copied compares a file or folder that has a source.
func (k *check) copied(s *step, ensure string) {
	sources := k.list("source")
	var local []string
	for _, source := range sources {
		if path.IsAbs(source) || strings.HasPrefix(source, "file:") {
			local = append(local, path.Clean("/"+strings.TrimPrefix(source, "file:")))
		}
	}
	if k.text("source_permissions", "ignore") != "ignore" {
		k.cannot(verify.Property, "Puppet takes the owner and mode from the source")
	}
	takesAll := k.text("sourceselect", "first") == "all"
	found, err := k.modules.locate(sources)
	switch {
	case len(found) > 0 && takesAll:
		k.copiedFromModule(s, found, k.recursion())
	case len(found) > 0:
		k.copiedFromModule(s, found[:1], k.recursion())
	case len(local) == len(sources) && !s.prop("extra.sources").IsNull():
		k.expect("source", s, "extra.sources", local...)
		s.ignore("extra.only_sources")
		if ensure == "directory" {
			k.folder(s, k.recursion())
		} else if k.regular(s, "file") {
			k.recurses(s, k.recursion())
		}
	case s.Type == "remote_file" && strings.HasPrefix(sources[0], "http"):
		k.regular(s, "file")
		k.same("source", s, "source")
		k.same("checksum_value", s, "checksum")
		s.ignore("credentials")
	case s.Type == "directory" || s.Type == "remote_directory":
		k.cannot(verify.Content, "what it holds is not known: %v", err)
		k.claimBelow()
		k.stop()
	case k.regular(s, "file"):
		k.unknownContent(s, err)
	}
}

// claimBelow takes the steps inside a folder that has a source for copies of it, unless they are other resources'.
func (k *check) claimBelow() {
	for _, s := range k.steps.free(func(s *step) bool { return s.kind() == "file" }) {
		name := s.subjects()[0]
		if strings.HasPrefix(name, k.resource.name()+"/") && k.catalog.find("File", name) == nil {
			k.claim(s)
		}
	}
}

// copiedFromModule compares a step with a module's file, or with its folders and all that they hold.
func (k *check) copiedFromModule(s *step, sources []string, r recursion) {
	where := s.subjects()[0]
	if !isFolder(sources[0]) {
		k.ignore("purge", "ignore")
		data, err := os.ReadFile(sources[0])
		switch {
		case !k.regular(s, "file"):
		case err != nil:
			k.unknownContent(s, err)
		default:
			k.content(s, "content of "+where, string(data))
		}
		return
	}
	if s.Type == "remote_directory" {
		k.cannot(verify.Content, "a folder's source against %s", s.ID)
		k.stop()
		return
	}
	onlyCopies := r.into == "source" || !k.setsAttributes() && !k.flag("purge", false)
	if onlyCopies && s.prop("extra.recurse").IsNull() {
		k.folder(s, recursion{}) // the steps for its entries do the rest
	} else {
		k.folder(s, r)
	}
	if r.into == "" {
		return
	}
	if r.depth > 0 {
		r.depth--
	}
	if r.depth == 0 {
		r.into = ""
	}
	entries := k.entries(sources)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		inside := path.Join(where, name)
		if k.catalog.find("File", inside) != nil {
			continue
		}
		inner := k.claim(k.steps.find("file", inside))
		if inner == nil {
			k.differ(verify.Missing, "simmer's plan lacks %s, which its source has", inside)
			continue
		}
		k.copiedFromModule(inner, entries[name], r)
	}
}

// entries returns, by name, the paths of what some folders hold and the resource does not ignore.
func (k *check) entries(folders []string) map[string][]string {
	found := map[string][]string{}
	for _, folder := range folders {
		entries, err := os.ReadDir(folder)
		if err != nil {
			k.cannot(verify.Content, "what it holds is not known: %v", err)
		}
		for _, entry := range entries {
			name := entry.Name()
			ignored := slices.ContainsFunc(k.list("ignore"), func(glob string) bool {
				fits, _ := path.Match(glob, name) // a bad pattern fits nothing
				return fits && (name[0] != '.' || glob[0] == '.')
			})
			if !ignored {
				found[name] = append(found[name], filepath.Join(folder, name))
			}
		}
	}
	return found
}
