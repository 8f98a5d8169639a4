package chef

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"simmer/internal/diag"
	"simmer/runner/cookbook"
	"simmer/runner/node"
	"simmer/runner/repo"
)

// rank puts what is left in the report, each place with the number of nodes that use its file.
func (r *repository) rank() {
	byTarget := map[string][]*source{}
	for _, s := range r.sources {
		name := s.target
		if s.segment == templates { // which of a template's variants is used depends on the node
			name = bookFile(s.book.name, string(templates), path.Base(name))
		}
		byTarget[name] = append(byTarget[name], s)
	}
	users := map[*source]int{}
	runLists := r.runLists()
	for _, recipes := range runLists {
		for s := range r.reached(recipes, byTarget) {
			users[s]++
		}
	}
	r.report.Nodes = len(runLists)
	for _, s := range r.sources {
		r.report.Add(s.parsed.Unported, s.parsed.Review, users[s])
	}
	for _, s := range r.policies {
		r.report.Add(s.parsed.Unported, nil, 1)
	}
	r.report.Sort()
}

// runLists returns the expanded run list of each node. For want of nodes it takes each role, or else each recipe.
func (r *repository) runLists() (all [][]node.Item) {
	files := fstest.MapFS{}
	for _, f := range r.written {
		files[f.Name] = &fstest.MapFile{Data: f.Data}
	}
	written := repo.New(fs.FS(files))
	expand := func(items []node.Item) {
		if expansion, _ := node.Expand(written, items, "_default"); expansion != nil { // a compile reports its mistakes
			all = append(all, expansion.Recipes)
		}
	}
	r.report.NodesAre = "nodes"
	for _, name := range node.Names(written) {
		if file, err := node.Find(written, name); err == nil && file != nil {
			expand(file.RunList)
		}
	}
	if len(all) > 0 {
		return all
	}
	r.report.NodesAre = "roles"
	for _, name := range written.Stems("roles", ".rb", ".json") {
		expand([]node.Item{{Role: name}})
	}
	if len(all) > 0 {
		return all
	}
	r.report.NodesAre = "recipes"
	for _, s := range r.sources {
		if item, err := node.ParseItem(s.book.name+"::"+s.stem(), diag.Pos{}); err == nil && s.segment == cookbook.Recipes {
			all = append(all, []node.Item{item})
		}
	}
	return all
}

// reached returns the files that some recipes may run: those that they use, and those that load with their cookbooks.
func (r *repository) reached(recipes []node.Item, byTarget map[string][]*source) map[*source]bool {
	seen, loaded := map[*source]bool{}, map[string]bool{}
	var visit func(target string)
	var load func(name string)
	visit = func(target string) {
		for _, s := range byTarget[target] {
			if !seen[s] {
				seen[s] = true
				for _, used := range slices.Sorted(maps.Keys(s.uses)) {
					visit(used)
				}
			}
		}
	}
	load = func(name string) {
		if b := r.books[name]; b != nil && !loaded[name] {
			loaded[name] = true
			for _, d := range b.metadata.Depends {
				load(d.Name)
			}
		}
	}
	for _, item := range recipes {
		load(item.Cookbook)
		visit(bookFile(item.Cookbook, string(cookbook.Recipes), strings.ReplaceAll(item.Recipe, "::", "/")+".star"))
	}
	for _, s := range r.sources {
		if loaded[s.book.name] && (s.segment == cookbook.Attributes || s.segment == cookbook.Libraries) {
			visit(s.target)
		}
	}
	return seen
}
