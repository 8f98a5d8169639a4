package content

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/jinja"
	"simmer/internal/value"
	"simmer/runner/cookbook"
	"simmer/runner/interp"
)

// A Filter is a template filter that a cookbook adds.
type Filter struct {
	Name, Doc string // Doc is its function's docstring
	Pos       diag.Pos
	fn        starlark.Callable
}

// A templateKey names one parse of a file. An included file has its includer's dialect.
type templateKey struct {
	file     string
	includer jinja.Dialect
}

type parsedTemplate struct {
	*jinja.Template
	searches bool // see callsSearch
	err      error
}

// Builtins returns those that serve a cookbook's templates and files.
func (st *Store) Builtins() []interp.Builtin {
	return append(st.readers(), []interp.Builtin{{
		Usage:   "template_filter(name, function)",
		Doc:     "Adds a filter for templates. The function gets the value first, and then the filter's own arguments.",
		Example: `template_filter("on_off", lambda flag: "on" if flag else "off")`, In: "libraries/filters.star",
		Where: interp.InLibrary, Call: st.templateFilter,
	}, {
		Usage: "find_sources(folder, pattern, cookbook = None, optional = False)",
		Doc: "Lists the files and folders in the cookbook's `\"files\"` or `\"templates\"` that match a pattern, " +
			"in order and named as `source` takes them. `*`, `?` and `[a-z]` match within a name, and `**` any number of folders. " +
			"A pattern without those tests for one name, since an empty list is false. " +
			"With `optional`, a cookbook that the repo lacks has no files.",
		Example: "for name in find_sources(\"files\", \"keys/*.pub\"):\n    cookbook_file(\"/etc/app/\" + name, source = name)",
		Where:   interp.Anywhere &^ interp.InTemplate, Call: st.findSources,
	}}...)
}

func (st *Store) templateFilter(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var name string
	var fn starlark.Callable
	if err := eval.Unpack("template_filter", args, kwargs, "name", &name, "function", &fn); err != nil {
		return nil, err
	}
	if earlier, taken := st.Filters[name]; taken || jinja.HasFilter(name) {
		return nil, interp.Duplicate("template filter", name, diag.Pos{}, earlier.Pos)
	}
	filter := Filter{Name: name, Pos: st.star.Caller(), fn: fn}
	if written, ok := fn.(*starlark.Function); ok {
		filter.Doc = written.Doc()
	}
	st.Filters[name] = filter
	return starlark.None, nil
}

// BindTemplates gives each name in v the cookbook where it was written, or if that
// was outside cookbooks the one at pos. A bound name can be rendered by any cookbook.
func (st *Store) BindTemplates(v value.Value, pos diag.Pos) value.Value {
	bound, _ := v.Rewrite(func(leaf value.Value) (value.Value, error) {
		name := leaf.Str()
		if name == "" {
			return leaf, nil
		}
		if st.IsBound(name) {
			st.bound[name][pos.File] = true
			return leaf, nil
		}
		at := leaf.Origin
		if book, _ := cookbook.Split(at.File); book == "" {
			at = pos
		}
		own, _ := cookbook.Split(at.File)
		book, rel, err := st.splitSource(name, own, templatesDir, at)
		st.star.Errors.ReportAt(pos, "", err)
		if err != nil {
			return value.Value{}, nil
		}
		name = book.Name + "//" + templatesDir + "/" + rel
		if !st.IsBound(name) {
			st.bound[name] = map[string]bool{}
		}
		st.bound[name][pos.File] = true
		return value.String(name), nil
	})
	return bound
}

// callsSearch reports whether a template calls search inside a tag. Only those see the
// builtin, since in others, as for resolv.conf, it is a variable that may be undefined.
func callsSearch(text string) bool {
	for from := 0; ; {
		i := strings.Index(text[from:], "search(")
		if i < 0 {
			return false
		}
		before := text[:from+i]
		last := func(a, b string) int { return max(strings.LastIndex(before, a), strings.LastIndex(before, b)) }
		if last("{{", "{%") > last("}}", "%}") && strings.ContainsRune(" \t\r\n{%-+([,=:~", rune(before[len(before)-1])) {
			return true
		}
		from += i + 1
	}
}

// IsBound reports whether BindTemplates has returned name.
func (st *Store) IsBound(name string) bool { return st.bound[name] != nil }

// Render renders a bound template for the resource at pos.
func (st *Store) Render(name string, variables *value.Map, pos diag.Pos) (value.Value, error) {
	file, err := st.findSource([]string{name}, "", []string{templatesDir}, pos)
	if err != nil {
		return value.Value{}, err
	}
	return st.render(file, variables)
}

func (st *Store) template(file string, includer *jinja.Dialect) parsedTemplate {
	key := templateKey{file: file}
	if includer != nil {
		key.includer = *includer
	}
	t, ok := st.templates[key]
	if !ok {
		var data []byte
		var text string
		if data, t.err = st.repo.Bytes(file); t.err == nil {
			text, t.err = diag.Text(file, data)
		}
		if t.err == nil && path.Ext(file) == ".erb" && strings.Contains(text, "<%") {
			t.err = diag.New(diag.Offset(file, text, strings.Index(text, "<%")), "template is ERB",
				"Templates are Jinja, which would copy these tags as they are.").
				WithHint("Write {{ value }} and {% for ... %}, and name the file .j2.")
		}
		if t.err == nil {
			t.Template, t.err = jinja.Parse(file, text, includer)
			t.searches = callsSearch(text)
		}
		st.templates[key] = t
	}
	return t
}

// includeNames returns the names to try for a template that the file from includes, while
// rendering the file top. As in Ansible, templates/ comes first and then the folder of top.
func includeNames(name, top, from string) []string {
	if strings.Contains(name, "//") || path.IsAbs(name) {
		return []string{name}
	}
	names := []string{path.Clean(name), strings.TrimPrefix(name, templatesDir+"/")}
	book, _ := cookbook.Split(from)
	root := book + "/" + templatesDir + "/"
	root = from[:strings.Index(from, root)+len(root)]
	for _, file := range []string{top, from} {
		if dir, inBook := strings.CutPrefix(path.Dir(file)+"/", root); inBook {
			names = append(names, path.Join(dir, name))
		}
	}
	inside := slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !fs.ValidPath(name) })
	if len(inside) == 0 {
		return []string{name} // for findSource to refuse
	}
	return inside
}

func (st *Store) render(file string, variables *value.Map) (value.Value, error) {
	var converted starlark.StringDict
	return st.renderWith(file, variables.Keys, func(name string) starlark.Value {
		v, ok := variables.Lookup(name)
		switch {
		case !ok:
			return nil
		case v.Kind() != value.ListKind && v.Kind() != value.MapKind:
			return eval.FromValue(v)
		case converted == nil:
			converted = starlark.StringDict{}
		}
		if !converted.Has(name) { // a template may change its own copy
			converted[name] = eval.FromValue(v)
		}
		return converted[name]
	})
}

// renderWith renders a file. variable returns nil for all but the names.
func (st *Store) renderWith(file string, names func() []string, variable func(name string) starlark.Value) (value.Value, error) {

	defer st.star.Machine.Working(file)()
	st.Rendering = file
	t := st.template(file, nil)
	if t.err != nil {
		return value.Value{}, t.err
	}
	searches := t.searches
	text, err := t.Render(st.star.Machine, jinja.Env{
		Global: func(name string) starlark.Value {
			v := variable(name)
			switch {
			case v != nil:
				return v
			case name == "ansible_managed" && t.Dialect.IsAnsible():
				return starlark.String("Ansible managed")
			case t.Dialect.IsAnsible() && name != "node" && name != "facts":
				return nil // Ansible has no such name, so the template may test for it
			case name == "search" && !searches:
				return nil
			}
			return st.star.Globals.ForTemplate(name)

		},
		Globals: func() []string { return append(names(), "node", "facts", "const", "cache_dir") },
		Filter:  func(name string) starlark.Callable { return st.Filters[name].fn },
		Load: func(from *jinja.Template, name string) (*jinja.Template, error) {
			pos := diag.Pos{File: from.File}
			file, err := st.findSource(includeNames(name, file, from.File), "", []string{templatesDir}, pos)
			if err != nil {
				return nil, unplaced(err, pos) // the template knows the line
			}
			loaded := st.template(file, &from.Dialect)
			searches = searches || loaded.searches
			return loaded.Template, loaded.err
		},
	})
	for i, pieces := 0, text.Pieces(); i < len(pieces) && err == nil; i++ {
		err = eval.CheckPrinted(pieces[i].Literal)
	}
	return text, err
}
