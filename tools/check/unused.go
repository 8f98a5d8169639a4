package check

import (
	"maps"
	"path"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/compile"
	"simmer/runner/cookbook"
	"simmer/runner/hiera"
	"simmer/runner/repo"
)

// What is unused is judged by the repo's text as well as by its compiles, since a
// branch that no known node takes may still be meant for one.

// lintRepo finds what nothing uses.
func (c *checker) lintRepo(catalog *compile.Catalog) (faults diag.List) {
	code, all := map[string]string{}, c.text("site.star")
	for _, book := range catalog.Cookbooks {
		for _, file := range c.files(book.Dir) {
			if _, folder := cookbook.Split(file); folder != "files" && folder != "tests" && folder != "data" && strings.Count(file, "/") > 2 {
				code[book.Name] += c.text(file) + "\n"
			}
		}
		all += code[book.Name]
	}
	data := c.dataFiles(catalog)
	for _, file := range data {
		all += interpolations(c.text(file))
	}
	faults = slices.Concat(c.unusedDependencies(catalog, code), c.unusedKeys(catalog, data, all))
	faults.Quote(func(file string) string {
		if slices.Contains(data, file) { // its line may hold a sensitive value
			return ""
		}
		return c.text(file)
	})
	if !c.complete || len(c.hasRuby) > 0 { // Ruby may name another cookbook's template
		return faults
	}
	for _, dir := range []string{"data_bags", "roles", "nodes", "environments"} {
		data = append(data, c.files(dir)...)
	}
	for _, file := range data {
		all += c.text(file)
	}
	return append(faults, c.unusedContent(catalog, all)...)
}

func (c *checker) files(dir string) (files []string) {
	entries, _ := c.repo.Walk(dir) // a compile that needs one says what is wrong with it
	for _, e := range entries {
		if !e.IsDir && !repo.Hidden(path.Base(e.Name)) {
			files = append(files, dir+"/"+e.Name)
		}
	}
	return files
}

func words(text string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'()[]{},:;/|=.+", r) }) {
		set[word] = true
	}
	return set
}

// offered returns, by cookbook, the names that another could use it for. An empty name
// means that merely loading it has an effect.
func (c *checker) offered(catalog *compile.Catalog) map[string][]string {
	names := map[string][]string{}
	offer := func(pos diag.Pos, name string) { names[compile.Own(pos)] = append(names[compile.Own(pos)], name) }
	for _, t := range catalog.Types {
		offer(t.Pos, t.Name)
	}
	for _, d := range catalog.Definitions {
		offer(d.Pos, d.Name)
	}
	for _, f := range catalog.Filters {
		offer(f.Pos, f.Name)
	}
	for _, p := range catalog.Providers {
		foreign := slices.ContainsFunc(p.Provides, func(typ string) bool { return !slices.Contains(names[compile.Own(p.Pos)], typ) })
		offer(p.Pos, p.Name)
		if p.When != nil || p.Parent == nil && foreign {
			offer(p.Pos, "")
		}
	}
	for _, book := range catalog.Cookbooks {
		names[book.Name] = append(names[book.Name], book.Name)
		if len(c.files(book.Dir+"/facts.d")) > 0 {
			names[book.Name] = append(names[book.Name], "")
		}
	}
	for _, w := range catalog.Attributes {
		if len(w.Path) > 0 {
			offer(w.Value.Origin, w.Path[0])
		}
	}
	return names
}

func (c *checker) unusedDependencies(catalog *compile.Catalog, code map[string]string) (faults diag.List) {
	offered, books := c.offered(catalog), map[string]*cookbook.Cookbook{}
	for _, book := range catalog.Cookbooks {
		books[book.Name] = book
	}
	for _, book := range catalog.Cookbooks {
		if c.hasRuby[book.Name] {
			continue
		}
		said := words(code[book.Name])
		said[""] = true
		// What the cookbook depends on itself, it does not need another for.
		direct := map[string]bool{book.Name: true}
		for _, d := range book.Depends {
			direct[d.Name] = true
		}
		for _, d := range book.Depends {
			seen, used := map[string]bool{}, false
			for queue := []string{d.Name}; len(queue) > 0 && !used && books[queue[0]] != nil; queue = queue[1:] {
				used = c.hasRuby[queue[0]] || slices.ContainsFunc(offered[queue[0]], func(name string) bool { return said[name] })
				for _, further := range books[queue[0]].Depends {
					if !direct[further.Name] && !seen[further.Name] {
						seen[further.Name], queue = true, append(queue, further.Name)
					}
				}
			}
			if !used {
				faults.Add(warning(d.Pos, "unused dependency", "Remove it from depends.", "%s uses nothing of %s.", book.Name, d.Name))
			}
		}
	}
	return faults
}

// dataFiles returns the files that Hiera may read: all in the folders that each
// hiera.yaml names as a datadir.
func (c *checker) dataFiles(catalog *compile.Catalog) (files []string) {
	roots := []string{"."}
	for _, book := range catalog.Cookbooks {
		roots = append(roots, book.Dir)
	}
	for _, root := range roots {
		file, _ := c.repo.First(path.Join(root, "hiera.yaml"), "")
		if file == "" {
			continue
		}
		config, _ := c.repo.Data(file) // a lookup says what is wrong with it
		usual, given := config.Dig("defaults", "datadir")
		if !given {
			usual = value.String("data")
		}
		for _, level := range config.Map().Get("hierarchy").List() {
			dir, given := level.Dig("datadir")
			if !given {
				dir = usual
			}
			if dir := hiera.Resolve(root, dir.Str()); dir != root && !path.IsAbs(dir) {
				files = append(files, c.files(dir)...)
			}
		}
	}
	files = slices.DeleteFunc(files, func(file string) bool {
		return !slices.Contains([]string{".yaml", ".yml", ".eyaml", ".json"}, path.Ext(file))
	})
	slices.Sort(files)
	return slices.Compact(files)
}

func interpolations(text string) string {
	var all strings.Builder
	for _, part := range strings.Split(text, "%{")[1:] {
		inside, _, _ := strings.Cut(part, "}")
		all.WriteString(inside + "\n")
	}
	return all.String()
}

func (c *checker) unusedKeys(catalog *compile.Catalog, data []string, code string) (faults diag.List) {
	params := map[string]bool{}
	for _, r := range catalog.Recipes {
		for _, p := range r.Params {
			params[strings.TrimSuffix(r.Name, "::default")+"::"+p.Name] = true
		}
	}
	named := func(key string) bool {
		for _, quote := range []string{`"`, `'`} {
			if strings.Contains(code, quote+key+quote) || strings.Contains(code, quote+key+".") {
				return true
			}
			// A key may be put together, as in lookup("users::" + name).
			for end := strings.LastIndex(key, "::"); end > 0; end = strings.LastIndex(key[:end], "::") {
				if slices.ContainsFunc([]string{quote, "%", "{"}, func(next string) bool { return strings.Contains(code, quote+key[:end+2]+next) }) {
					return true
				}
			}
		}
		return false
	}
	for _, file := range data {
		doc, err := c.repo.Data(file)
		faults.Add(err)
		for key, v := range doc.Map().All() {
			if key != "lookup_options" && !params[key] && !named(key) && len(c.hasRuby) == 0 {
				hint := diag.Suggest(key, slices.Collect(maps.Keys(params)))
				faults.Add(warning(v.Origin, "unused Hiera key", hint, "%q is no recipe's parameter, and nothing looks it up.",
					key).WithHint("Remove it."))
			}
		}
	}
	return faults
}

func (c *checker) unusedContent(catalog *compile.Catalog, text string) (faults diag.List) {
	for _, book := range catalog.Cookbooks {
		for _, kind := range []string{"template", "file"} {
			dir := book.Dir + "/" + kind + "s"
			for _, file := range c.files(dir) {
				// A source may be left to its default, or be a folder that holds the file.
				names := strings.Split(strings.TrimSuffix(file[len(dir)+1:], ".j2"), "/")
				mentioned := slices.ContainsFunc(names, func(name string) bool {
					return slices.ContainsFunc([]string{`"`, `'`, ".j2", "\n"}, func(end string) bool { return name != "default" && strings.Contains(text, name+end) })
				})
				if !c.read[file] && !mentioned {
					faults.Add(warning(diag.Pos{File: file}, "unused "+kind, "Remove it.", "No resource uses it, and nothing names it."))
				}
			}
		}
	}
	return faults
}
