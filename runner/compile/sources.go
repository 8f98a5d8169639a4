package compile

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/jinja"
	"simmer/internal/urlsecret"
	"simmer/internal/value"
	"simmer/resources"
	"simmer/runner/cookbook"
	"simmer/runner/repo"
)

// The folders of a cookbook that resources take content from.
const (
	templatesDir = "templates"
	filesDir     = "files"
)

// sources holds what has been read of templates/ and files/, so that each file
// is found, parsed and hashed once.
type sources struct {
	filters   map[string]filter
	located   map[[2]string]string
	templates map[string]parsedTemplate
	blobs     map[string]value.Value
	rendering string          // the template at hand
	bound     map[string]bool // see bindTemplates
}

type filter struct {
	fn  starlark.Callable
	pos diag.Pos
}

type parsedTemplate struct {
	*jinja.Template
	searches bool // see callsSearch
	err      error
}

func newSources() sources {
	return sources{
		filters: map[string]filter{}, located: map[[2]string]string{},
		templates: map[string]parsedTemplate{}, blobs: map[string]value.Value{}, bound: map[string]bool{},
	}
}

// fillSources gives each resource the content that its source names.
func (c *compiler) fillSources() {
	defer c.enter(inTemplate)()
	for _, r := range c.resources {
		keeps := func(action string) bool { return !slices.Contains(r.typ.Removes, action) }
		if r.typ.Source == nil && c.declaration(r.provider) == nil || c.machine.Stopped() || !r.inspects() {
			continue
		}
		if needs := r.needs(); len(needs) == 0 || slices.ContainsFunc(needs, keeps) {
			c.inScope(r.scope, func() { c.fillSource(r) })
		}
	}
}

func (c *compiler) fillSource(r *resource) {
	rule, props := r.typ.Source, r.Props.Map()
	succeeded := func(argument string, err error) bool {
		for _, d := range diag.From(err) {
			if d.Pos.File != "" && d.Pos != r.pos && len(d.Notes) < 8 {
				d.WithNote(r.pos, "for %s", r.ID)
			}
		}
		c.reportAt(r.pos, argument, err)
		return err == nil
	}
	if rule != nil && !props.Get(rule.From).IsNull() {
		if content, err := c.content(r, rule); succeeded(rule.From, err) {
			props.Set(rule.Into, content.At(r.pos))
		}
	}
	if c.declaration(r.provider) == nil {
		return
	}
	// A provider that runs at the resource's turn has no repo to render from.
	rendered := &value.Map{}
	for key, v := range props.All() {
		for _, name := range v.Strings() {
			if !c.sources.bound[name] {
				continue
			}
			if text, err := c.renderFor(r, name); succeeded(key, err) {
				rendered.Set(name, text)
				r.Rendered = rendered.Value()
			}
		}
	}
}

func (c *compiler) renderFor(r *resource, name string) (value.Value, error) {
	file, err := c.findSource([]string{name}, "", []string{templatesDir}, r.pos)
	if err != nil {
		return value.Value{}, err
	}
	variables := &value.Map{}
	variables.Set("name", value.String(r.Name))
	for _, prop := range c.propNames(r.typ) {
		variables.Set(prop, r.Props.Map().Get(prop))
	}
	for key, v := range r.Props.Map().Get("variables").Map().All() {
		variables.Set(key, v)
	}
	return c.render(file, variables)
}

func (c *compiler) content(r *resource, rule *resources.Source) (value.Value, error) {
	folders := []string{filesDir}
	switch rule.Form {
	case resources.Rendered:
		folders = []string{templatesDir}
	case resources.RenderedOrCopied:
		folders = []string{templatesDir, filesDir}
	}
	props := r.Props.Map()
	if props.Get(rule.From).HasDeferred() || props.Get("cookbook").HasDeferred() {
		return value.Value{}, diag.New(r.pos, "invalid property", "The source of %s is read while compiling, so it cannot be deferred.", r.ID).
			WithHint("Give it plain text.")
	}
	file, err := c.findSource(props.Get(rule.From).Strings(), props.Get("cookbook").Str(), folders, r.pos)
	if err != nil {
		return value.Value{}, err
	}
	_, folder := cookbook.Split(file)
	switch {
	case rule.Form == resources.Tree:
		files, executables, err := c.tree(file)
		if len(executables) > 0 {
			props.Set(rule.Executables, value.Strings(executables...))
		}
		return files, err
	case rule.Form == resources.Copied:
		return c.blob(file)
	case folder == filesDir:
		data, err := c.repo.Bytes(file)
		return value.String(string(data)), err
	}
	return c.render(file, props.Get(rule.Variables).Map())
}

// findSource returns the first of names that one of the folders holds. A name is
// in the cookbook of the code at pos, unless bookName or the name itself, as
// "cookbook//folder/name", says otherwise.
func (c *compiler) findSource(names []string, bookName string, folders []string, pos diag.Pos) (string, error) {
	if bookName == "" {
		bookName, _ = cookbook.Split(pos.File)
	}
	var tried []string
	missing := diag.New(pos, "missing source", "")
	for _, name := range names {
		for _, folder := range folders {
			book, rel, err := c.splitSource(name, bookName, folder, pos)
			if err != nil {
				return "", err
			}
			dir := book.Dir + "/" + folder
			if file, err := c.locate(dir, rel); file != "" || err != nil {
				return file, err
			}
			tried = append(tried, dir+"/"+rel)
			missing.WithHint(c.nearSource(dir, rel))
		}
	}
	missing.Detail = fmt.Sprintf("There is no %s.", strings.Join(tried, " or "))
	return "", notFound{missing.WithHint("Add it, or set source to one that is there.")}
}

// notFound lets a template's "ignore missing" tell absence from other faults.
type notFound struct{ *diag.Diagnostic }

func (e notFound) Unwrap() []error { return []error{e.Diagnostic, fs.ErrNotExist} }

func (c *compiler) splitSource(name, bookName, folder string, pos diag.Pos) (*cookbook.Cookbook, string, error) {
	rel := name
	if other, rest, ok := strings.Cut(name, "//"+folder+"/"); ok {
		rel = rest
		if other != "" {
			bookName = other
		}
	}
	if rel = path.Clean(rel); !fs.ValidPath(rel) {
		return nil, "", diag.New(pos, "invalid source", "%q is not inside the cookbook's %s/.", name, folder).
			WithHint(`Name it from there, without a leading "/" or "..".`)
	}
	if c.sources.bound[name] { // its own cookbook has handed it over
		pos = diag.Pos{}
	}
	book, err := c.use(bookName, pos)
	return book, rel, err
}

func (c *compiler) nearSource(dir, name string) string {
	entries, _ := c.repo.Walk(dir)
	var names []string
	for _, e := range entries {
		known := strings.TrimPrefix(e.Name, "default/")
		if stem := strings.TrimSuffix(known, path.Ext(known)); stem == name || stem == strings.TrimSuffix(name, path.Ext(name)) {
			if path.Ext(known) == ".erb" {
				return fmt.Sprintf("%s is ERB. Rewrite it in Jinja.", known)
			}
			return fmt.Sprintf("Did you mean %q?", known)
		}
		names = append(names, known)
	}
	return diag.Suggest(name, names)
}

// locate finds name under dir by Chef's rule: a subfolder for this host, this
// platform's version, this platform, or "default" goes before dir itself.
func (c *compiler) locate(dir, name string) (string, error) {
	if file, ok := c.sources.located[[2]string{dir, name}]; ok {
		return file, nil
	}
	entries, err := c.repo.Entries(dir)
	if err != nil {
		return "", err
	}
	holds := func(sub string) bool {
		_, found, _ := c.repo.Find(path.Join(dir, sub, name))
		return found
	}
	order := []string{"default", ""}
	for _, e := range entries {
		if e.IsDir && e.Name != "default" && holds(e.Name) {
			order = append(c.specificFolders(), order...)
			break
		}
	}
	file := ""
	if i := slices.IndexFunc(order, holds); i >= 0 {
		file = path.Join(dir, order[i], name)
	}
	c.sources.located[[2]string{dir, name}] = file
	return file, nil
}

func (c *compiler) specificFolders() []string {
	fact := func(path ...string) string {
		v, _ := c.facts.at(path...) // the fact tree reports its own errors
		return v.Str()
	}
	folders := []string{"host-" + fact("networking", "fqdn")}
	if platform := strings.ToLower(fact("os", "name")); platform != "" {
		folders = append(folders, platform+"-"+fact("os", "release", "full"), platform+"-"+fact("os", "release", "major"), platform)
	}
	return folders
}

// A prefix keeps as much of what is written to it as a configuration file could be.
type prefix struct{ strings.Builder }

func (p *prefix) Write(data []byte) (int, error) {
	const most = 1 << 20
	_, err := p.Builder.Write(data[:min(len(data), most-p.Len())])
	return len(data), err
}

func (c *compiler) blob(file string) (v value.Value, err error) {
	v, ok := c.sources.blobs[file]
	if !ok {
		defer c.machine.Unmetered()() // hashing a large file is no runaway
		start := &prefix{}
		if v, err = c.plan.Contents.Add(repo.Opener(c.repo.FS, file), start); err == nil {
			c.sources.blobs[file] = v
		}
		hash, _ := v.Blob()
		if text := start.String(); !strings.Contains(text, "\x00") && urlsecret.HoldsPassword(text) {
			c.plan.SecretBlobs = append(c.plan.SecretBlobs, hash)
		}
		c.repo.NoteStreamed(file, hash)
	}
	return v, err
}

func (c *compiler) tree(dir string) (_ value.Value, executables []string, err error) {
	if e, _, _ := c.repo.Find(dir); !e.IsDir {
		return value.Value{}, nil, diag.New(diag.Pos{}, "invalid source", "%s is a file, not a folder.", dir).WithHint("Use cookbook_file for one file.")
	}
	entries, err := c.repo.Walk(dir)
	files := value.NewMap(len(entries))
	for i := 0; i < len(entries) && err == nil; i++ {
		name := entries[i].Name
		if repo.EditorsOwn(path.Base(name)) {
			continue
		}
		var content value.Value
		if !entries[i].IsDir {
			content, err = c.blob(dir + "/" + name)
			if c.repo.Executable(dir + "/" + name) {
				executables = append(executables, name)
			}
		}
		files.Set(name, content)
	}
	return files.Value(), executables, err
}

func (c *compiler) template(file string) (*jinja.Template, error) {
	t, ok := c.sources.templates[file]
	if !ok {
		var data []byte
		var text string
		if data, t.err = c.repo.Bytes(file); t.err == nil {
			text, t.err = diag.Text(file, data)
		}
		if t.err == nil && path.Ext(file) == ".erb" && strings.Contains(text, "<%") {
			t.err = diag.New(diag.Offset(file, text, strings.Index(text, "<%")), "template is ERB", "Templates are Jinja, which would copy these tags as they are.").
				WithHint("Write {{ value }} and {% for ... %}, and name the file .j2.")
		}
		if t.err == nil {
			t.Template, t.err = jinja.Parse(file, text)
			t.searches = callsSearch(text)
		}
		c.sources.templates[file] = t
	}
	return t.Template, t.err
}

func (c *compiler) render(file string, variables *value.Map) (value.Value, error) {
	defer c.machine.Working(file)()
	c.sources.rendering = file
	t, err := c.template(file)
	if err != nil {
		return value.Value{}, err
	}
	var converted starlark.StringDict
	searches := c.sources.templates[file].searches
	text, err := t.Render(c.machine, jinja.Env{
		Global: func(name string) starlark.Value {
			v, ok := variables.Lookup(name)
			switch {
			case !ok && name == "search" && !searches:
				return nil
			case !ok:
				return c.templateGlobal(name)
			case v.Kind() != value.ListKind && v.Kind() != value.MapKind:
				return eval.FromValue(v)
			case converted == nil:
				converted = starlark.StringDict{}
			}
			if !converted.Has(name) { // a template may change its own copy
				converted[name] = eval.FromValue(v)
			}
			return converted[name]
		},
		Globals: func() []string { return append(variables.Keys(), "node", "facts", "const", "cache_dir") },
		Filter:  func(name string) starlark.Callable { return c.sources.filters[name].fn },
		Load: func(from *jinja.Template, name string) (*jinja.Template, error) {
			pos := diag.Pos{File: from.File}
			file, err := c.findSource([]string{name}, "", []string{templatesDir}, pos)
			if d, ok := errors.AsType[*diag.Diagnostic](err); ok && d.Pos == pos {
				d.Pos = diag.Pos{} // the template knows the line
			}
			if err != nil {
				return nil, err
			}
			loaded, err := c.template(file)
			searches = searches || c.sources.templates[file].searches
			return loaded, err
		},
	})
	for i, pieces := 0, text.Pieces(); i < len(pieces) && err == nil; i++ {
		err = eval.CheckPrinted(pieces[i].Literal)
	}
	return text, err
}

// templateGlobal leaves out what a template cannot use, so that a forgotten
// variable named like a resource type is still undefined.
func (c *compiler) templateGlobal(name string) starlark.Value {
	if b := c.builtin(name); b == nil && c.callable(name) || b != nil && b.where&inTemplate == 0 {
		return nil
	}
	return c.Lookup(name)
}
