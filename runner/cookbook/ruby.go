package cookbook

import (
	"path"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/runner/repo"
)

// RubyFiles returns the Ruby files that Chef would load from the segments of c, and that
// have nothing beside them to stand in their place. A folder that cannot be read is left
// for the loader to report.
func (c *Cookbook) RubyFiles(r *repo.Repo, segments ...Segment) (files []string) {
	for _, segment := range segments {
		suffixes := []string{".star"}
		if segment == Recipes {
			suffixes = RecipeSuffixes()
		}
		dir := c.Dir + "/" + string(segment)
		add := func(file, stem string) {
			twin, _ := r.First(stem, suffixes...)
			if twin == "" {
				files = append(files, file)
			}
		}
		if alias := c.rootAlias(r, segment); alias != "" {
			add(alias, dir+"/default")
		}
		entries, _ := c.entries(r, segment)
		for _, e := range entries {
			stem, isRuby := strings.CutSuffix(e.Name, ".rb")
			if isRuby && !e.IsDir && !slices.ContainsFunc(strings.Split(e.Name, "/"), repo.Hidden) && !isPartial(e, segment) {
				add(dir+"/"+e.Name, dir+"/"+stem)
			}
		}
	}
	return files
}

// rootAlias returns the file in c's own folder that Chef takes for a segment's default.rb, or "".
func (c *Cookbook) rootAlias(r *repo.Repo, segment Segment) (file string) {
	switch segment {
	case Attributes:
		file, _ = r.First(c.Dir+"/attributes", ".rb")
	case Recipes:
		file, _ = r.First(c.Dir+"/recipe", ".rb")
	}
	return file
}

// LoadedSegments returns the segments whose files all load, whichever recipes run.
func LoadedSegments() []Segment {
	return []Segment{Libraries, Attributes, Resources, Providers, Definitions}
}

// StillRuby returns the error for one of RubyFiles.
func StillRuby(file string) *diag.Diagnostic {
	book, _ := Split(file)
	twin := strings.TrimSuffix(path.Base(file), ".rb") + ".star beside it"
	switch Short(file) {
	case book + "/attributes.rb":
		twin = "attributes/default.star"
	case book + "/recipe.rb":
		twin = "recipes/default.star"
	}
	return diag.New(diag.Pos{File: file}, "file is still Ruby", "simmer runs no Ruby, so cookbook %s lacks what this file does.", book).
		WithHint("Rewrite it in Starlark as " + twin + ", or remove it.")
}
