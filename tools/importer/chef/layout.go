package chef

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"simmer/internal/diag"
	"simmer/runner/cookbook"
	"simmer/runner/repo"
	"simmer/tools/importer"
	"simmer/tools/importer/code"
)

// templates is the folder whose files are all ERB, whatever their names.
const templates cookbook.Segment = "templates"

// layOut sorts the files into those to translate and those to copy, and gives each its new name.
func (r *repository) layOut(dir string, files []importer.File) error {
	homes := r.findBooks(dir, files)
	if len(homes) == 0 {
		return diag.New(diag.Pos{}, "missing cookbooks", "%s has no cookbooks/ with a cookbook in it, and is not one itself.", dir).
			WithHint("Name a chef-repo, or a folder with a metadata.rb.")
	}
	taken := map[string]string{}
	for _, f := range files {
		s := place(f, homes)
		switch {
		case s.book != nil && (f.Name == s.book.from || s.target == bookFile(s.book.name, "metadata.json")):
		case taken[s.target] != "":
			r.report.Faults.Add(diag.New(diag.Pos{File: f.Name}, "file is not imported", "It would become %s, as %s does.", s.target, taken[s.target]).
				WithHint("Rename one of them."))
		case s.segment != "":
			r.sources = append(r.sources, s)
		case isPolicy(f.Name):
			r.policies = append(r.policies, s)
		default:
			r.written = append(r.written, f.CopyTo(s.target))
			r.report.Copied++
		}
		taken[s.target] = f.Name
	}
	return nil
}

func isPolicy(name string) bool {
	inFolder := path.Dir(name) == "policyfiles" || path.Dir(name) == "policies"
	return name == "Berksfile" || name == "Policyfile.rb" || inFolder && path.Ext(name) == ".rb"
}

// findBooks returns the cookbooks by their folders. As in Chef, one in site-cookbooks/ counts too.
func (r *repository) findBooks(dir string, files []importer.File) map[string]*book {
	homes := map[string]*book{}
	for _, f := range files {
		parts := strings.Split(f.Name, "/")
		home := ""
		switch {
		case f.Name == "metadata.rb", f.Name == "metadata.json", parts[0] == "recipes" && path.Ext(f.Name) == ".rb":
			home = "."
		case len(parts) > 2 && (parts[0] == "cookbooks" || parts[0] == "site-cookbooks"):
			home = path.Join(parts[:2]...)
		}
		if home != "" && homes[home] == nil {
			homes[home] = r.readBook(dir, home, files)
		}
	}
	return homes
}

// readBook reads a cookbook's metadata. Its name is the one given there, as in Chef.
func (r *repository) readBook(dir, home string, files []importer.File) *book {
	folder, _ := filepath.Abs(filepath.Join(dir, home)) // it has been read
	b := &book{name: filepath.Base(folder), uses: map[string]bool{}}
	for _, f := range files {
		if f.Name == path.Join(home, "metadata.rb") || f.Name == path.Join(home, "metadata.json") {
			b.from = f.Name
			if name := declaredName(f); name != "" {
				b.name = name
			}
		}
	}
	own := fstest.MapFS{}
	for _, f := range files {
		// metadata.json is made of metadata.rb, which may read the files beside it.
		if path.Dir(f.Name) == home && (f.Name == b.from || path.Base(f.Name) != "metadata.json") {
			own[bookFile(b.name, path.Base(f.Name))] = &fstest.MapFile{Data: f.Data}
		}
	}
	own[bookFile(b.name)] = &fstest.MapFile{Mode: fs.ModeDir}
	var err error
	b.metadata, err = cookbook.Read(repo.New(own), b.name)
	for _, d := range diag.From(err) {
		d.Pos.File = b.from
		r.report.Faults.Add(d)
	}
	if b.metadata == nil {
		b.metadata = &cookbook.Cookbook{Name: b.name}
	}
	if r.books[b.name] != nil || b.name == supportBook {
		r.report.Faults.Add(diag.New(diag.Pos{File: home}, "duplicate cookbook", "Another cookbook is called %q too.", b.name).
			WithHint("Remove or rename one, and import again."))
	}
	r.books[b.name] = b
	return b
}

// place works out what becomes of a file.
func place(f importer.File, homes map[string]*book) *source {
	s := &source{File: f, target: f.Name, uses: map[string]bool{}}
	rest := f.Name
	if parts := strings.SplitN(f.Name, "/", 3); len(parts) == 3 && homes[path.Join(parts[:2]...)] != nil {
		s.book, rest = homes[path.Join(parts[:2]...)], parts[2]
	} else if s.book = homes["."]; s.book == nil {
		return s
	}
	if alias := map[string]string{"recipe.rb": "recipes/default.rb", "attributes.rb": "attributes/default.rb"}[rest]; alias != "" {
		rest = alias
	}
	folder, _, _ := strings.Cut(rest, "/")
	stem, isRuby := strings.CutSuffix(rest, ".rb")
	switch segment := cookbook.Segment(folder); {
	case repo.Hidden(path.Base(rest)) && isRuby, repo.EditorsOwn(path.Base(rest)):
	case segment == templates:
		s.segment, rest = segment, templateName(rest)
	case isRuby && (segment == cookbook.Recipes || slices.Contains(cookbook.LoadedSegments(), segment)):
		s.segment, rest = segment, stem+".star"
	}
	s.target = bookFile(s.book.name, rest)
	return s
}

// isPartial reports whether s is a part of resources, which Chef does not load by itself.
func (s *source) isPartial() bool {
	return s.segment == cookbook.Resources && strings.HasPrefix(path.Base(s.Name), "_")
}

// writeMetadata gives each cookbook the dependencies that it declared, and those that it uses.
func (r *repository) writeMetadata() {
	quoted := func(text string) string { return code.Jinja.String(text).Text } // YAML reads these escapes too
	for _, name := range slices.Sorted(maps.Keys(r.books)) {
		b := r.books[name]
		text := fmt.Sprintf("name: %s\nversion: %s\n", quoted(name), quoted(b.metadata.Version.String()))
		if b.metadata.Description != "" {
			text += "description: " + quoted(b.metadata.Description) + "\n"
		}
		var depends []string
		for _, d := range b.metadata.Depends {
			constraint := ">= 0.0"
			if len(d.Constraints) > 0 {
				constraint = d.Constraints[len(d.Constraints)-1].Text
			}
			depends = append(depends, fmt.Sprintf("  %s: %s\n", quoted(d.Name), quoted(constraint)))
		}
		for _, used := range slices.Sorted(maps.Keys(b.uses)) {
			switch {
			case used == supportBook:
				depends = append(depends, fmt.Sprintf("  %s: \">= 0.0\"\n", quoted(used)))
			case r.books[used] != nil && !r.reaches(b, used, map[*book]bool{}):
				depends = append(depends, fmt.Sprintf("  %s: \">= 0.0\" # used, though metadata.rb did not say so\n", quoted(used)))
			}
		}
		if depends != nil {
			text += "depends:\n" + strings.Join(depends, "")
		}
		r.write(bookFile(name, "metadata.yaml"), b.from, text)
	}
}

// reaches reports whether b is the named cookbook, or declares a dependency on it, directly or not.
func (r *repository) reaches(b *book, name string, seen map[*book]bool) bool {
	if b == nil || seen[b] {
		return false
	}
	seen[b] = true
	return b.name == name || slices.ContainsFunc(b.metadata.Depends, func(d cookbook.Dependency) bool {
		return r.reaches(r.books[d.Name], name, seen)
	})
}
