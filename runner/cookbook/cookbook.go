// Package cookbook reads cookbooks' metadata, and puts cookbooks and their files
// in the one order in which they load.
package cookbook

import (
	"iter"
	"path"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/runner/repo"
)

// Root is the folder of a repo that holds its cookbooks.
const Root = "cookbooks"

// A Cookbook is one folder under Root.
type Cookbook struct {
	Name        string
	Dir         string
	Description string
	Version     Version
	VersionPos  diag.Pos     // in its metadata file
	Depends     []Dependency // in name order
	// UsesAny lets its code use every cookbook that the node needs, as a library does that acts for its callers.
	UsesAny bool

	// Via is the cookbook that first needed it, or nil if the run list did, and
	// NeededAt is the line that did so.
	Via      *Cookbook
	NeededAt diag.Pos

	badVersion bool
}

// A Dependency is one cookbook that another, or the run list, needs.
type Dependency struct {
	Name        string
	Constraints []Constraint
	Pos         diag.Pos
}

// A Segment is a folder of a cookbook's source files.
type Segment string

// The segments, in the order they load.
const (
	Libraries   Segment = "libraries"
	Attributes  Segment = "attributes"
	Resources   Segment = "resources"
	Providers   Segment = "providers"
	Definitions Segment = "definitions"
	Recipes     Segment = "recipes"
)

// ValidName reports whether name can be that of a cookbook, recipe, role,
// environment or data bag. Such a name is one part of a path, and no more.
func ValidName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
	return name != "" && name[0] != '.' && strings.Trim(name, allowed) == ""
}

// Split returns the cookbook and the segment that a file of the repo is in, or
// "" for a file outside Root.
func Split(file string) (name string, segment Segment) {
	rest, ok := strings.CutPrefix(file, Root+"/")
	if !ok {
		return "", ""
	}
	name, rest, _ = strings.Cut(rest, "/")
	folder, _, _ := strings.Cut(rest, "/")
	return name, Segment(folder)
}

// Short returns a file's path as plans give it, starting at its cookbook.
func Short(file string) string { return strings.TrimPrefix(file, Root+"/") }

// Names returns the names of all the cookbooks in r, in byte order.
func Names(r *repo.Repo) []string {
	entries, _ := r.Entries(Root)
	var names []string
	for _, e := range entries {
		if e.IsDir && ValidName(e.Name) {
			names = append(names, e.Name)
		}
	}
	return names
}

// entries lists a segment as Chef loads it: only libraries may be in folders of their own.
func (c *Cookbook) entries(r *repo.Repo, segment Segment) ([]repo.Entry, error) {
	if segment == Libraries {
		return r.Walk(c.Dir + "/" + string(segment))
	}
	return r.Entries(c.Dir + "/" + string(segment))
}

// isPartial reports whether a file loads only when another asks for it.
func isPartial(e repo.Entry, segment Segment) bool {
	return e.Name[0] == '_' && (segment == Resources || segment == Providers)
}

// Files returns the files of a segment that load unasked, in order.
func (c *Cookbook) Files(r *repo.Repo, segment Segment) (files []string, faults diag.List) {
	dir := c.Dir + "/" + string(segment)
	entries, err := c.entries(r, segment)
	faults.Add(err)
	for _, e := range entries {
		file := dir + "/" + e.Name
		switch {
		case e.IsDir || slices.ContainsFunc(strings.Split(e.Name, "/"), repo.Hidden):
		case path.Ext(file) != ".star", isPartial(e, segment):
		case e.Name == "default.star" && segment == Attributes:
			files = slices.Insert(files, 0, file)
		default:
			files = append(files, file)
		}
	}
	return files, faults
}

// RecipeSuffixes returns those of the files that are recipes.
func RecipeSuffixes() []string { return []string{".star", ".yml", ".yaml"} }

// RecipeDir returns the folder of a cookbook's recipes.
func RecipeDir(book string) string { return Root + "/" + book + "/" + string(Recipes) }

// RecipeFiles yields the name and the file of each recipe of a cookbook. A folder that
// cannot be read is left for a compile to report.
func RecipeFiles(r *repo.Repo, book string) iter.Seq2[string, string] {
	return func(yield func(name, file string) bool) {
		entries, _ := r.Walk(RecipeDir(book))
		for _, e := range entries {
			suffix := path.Ext(e.Name)
			name := book + "::" + strings.ReplaceAll(strings.TrimSuffix(e.Name, suffix), "/", "::")
			if !e.IsDir && slices.Contains(RecipeSuffixes(), suffix) && !yield(name, RecipeDir(book)+"/"+e.Name) {
				return
			}
		}
	}
}

// ShortRecipe returns a recipe's name as people write it, without "::default".
func ShortRecipe(recipe string) string {
	if book, rest, _ := strings.Cut(recipe, "::"); rest == "default" {
		return book
	}
	return recipe
}
