// Package content finds what resources take from a cookbook's templates/ and files/. It renders
// the templates, and hashes the files for the plan.
package content

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/urlsecret"
	"simmer/internal/value"
	"simmer/resources"
	"simmer/runner/cookbook"
	"simmer/runner/interp"
	"simmer/runner/plan"
	"simmer/runner/repo"
)

// The folders of a cookbook that resources take content from.
const (
	templatesDir = "templates"
	filesDir     = "files"
)

// A Store holds what has been read of templates/ and files/, so that each file
// is found, parsed and hashed once.
type Store struct {
	// Contents opens each file that was hashed, and SecretBlobs names those that hold a password.
	Contents    plan.Contents
	SecretBlobs []string
	// Filters holds the cookbooks' own template filters, by name.
	Filters map[string]Filter
	// Rendering is the template at hand.
	Rendering string

	star      *interp.Interpreter
	repo      *repo.Repo
	facts     func(path ...string) (value.Value, error)
	located   map[[2]string]string
	templates map[templateKey]parsedTemplate
	blobs     map[string]value.Value
	bound     map[string]map[string]bool // for each result of BindTemplates, the files that handed it over
}

// New returns the Store of star's repo.
func New(star *interp.Interpreter, facts func(path ...string) (value.Value, error)) *Store {
	return &Store{
		Contents: plan.Contents{}, Filters: map[string]Filter{}, star: star, repo: star.Files.Repo, facts: facts,
		located: map[[2]string]string{}, templates: map[templateKey]parsedTemplate{},
		blobs: map[string]value.Value{}, bound: map[string]map[string]bool{},
	}
}

// Of returns the content that the properties of the resource at pos name. For a tree it
// also lists the executable files in props.
func (st *Store) Of(id string, props *value.Map, rule *resources.Source, pos diag.Pos) (value.Value, error) {
	folders := []string{filesDir}
	switch rule.Form {
	case resources.Rendered, resources.RenderedTree:
		folders = []string{templatesDir}
	case resources.RenderedOrCopied:
		folders = []string{templatesDir, filesDir}
	}
	if props.Get(rule.From).HasDeferred() || props.Get("cookbook").HasDeferred() {
		return value.Value{}, diag.New(pos, "invalid property", "The source of %s is read while compiling, so it cannot be deferred.", id).
			WithHint("Give it plain text.")
	}
	bookName := props.Get("cookbook").Str()
	names, err := st.inCookbook(props.Get(rule.From).Strings(), bookName, pos)
	if err != nil {
		return value.Value{}, err
	}
	file, err := st.findSource(names, bookName, folders, pos)
	if err != nil {
		return value.Value{}, err
	}
	_, folder := cookbook.Split(file)
	switch {
	case rule.Form == resources.Tree || rule.Form == resources.RenderedTree:
		entry := st.copied
		if rule.Form == resources.RenderedTree {
			entry = st.rendered(props.Get(rule.Variables).Map())
		}
		files, executables, err := st.tree(file, entry)
		if len(executables) > 0 {
			props.Set(rule.Executables, value.Strings(executables...))
		}
		return files, err
	case rule.Form == resources.Copied:
		return st.blob(file)
	case folder == filesDir:
		data, err := st.repo.Bytes(file)
		return value.String(string(data)), err
	}
	return st.render(file, props.Get(rule.Variables).Map())
}

// inCookbook returns names as they are when the property cookbook is bookName. A bound name moves
// there, which the code at pos or the code that handed the name over must depend on.
func (st *Store) inCookbook(names []string, bookName string, pos diag.Pos) ([]string, error) {
	names = slices.Clone(names)
	for i, name := range names {
		own, rest, qualified := strings.Cut(name, "//")
		if bookName == "" || !qualified || own == "" || own == bookName ||
			!strings.HasPrefix(rest, templatesDir+"/") && !strings.HasPrefix(rest, filesDir+"/") {
			continue
		}
		if !st.IsBound(name) {
			return nil, diag.New(pos, "invalid source", "The source is in the cookbook %s, but cookbook is %q.", own, bookName).
				WithHint("Name the cookbook in only one of them.")
		}
		names[i] = bookName + "//" + rest
		for file := range st.bound[name] {
			if _, err := st.star.Use(bookName, diag.Pos{File: file}); err == nil && !st.IsBound(names[i]) {
				st.bound[names[i]] = map[string]bool{}
			}
		}
	}
	return names, nil
}

// findSource returns the first of names that one of the folders holds. A name is
// in the cookbook of the code at pos, unless bookName or the name itself, as
// "cookbook//folder/name", says otherwise.
func (st *Store) findSource(names []string, bookName string, folders []string, pos diag.Pos) (string, error) {
	if bookName == "" {
		bookName, _ = cookbook.Split(pos.File)
	}
	var tried []string
	missing := diag.New(pos, "missing source", "")
	for _, name := range names {
		for _, folder := range folders {
			book, rel, err := st.splitSource(name, bookName, folder, pos)
			if err != nil {
				return "", err
			}
			dir := book.Dir + "/" + folder
			if file, err := st.locate(dir, rel); file != "" || err != nil {
				return file, err
			}
			if !slices.Contains(tried, dir+"/"+rel) {
				tried = append(tried, dir+"/"+rel)
			}
			missing.WithHint(st.nearSource(dir, rel))
		}
	}
	missing.Detail = fmt.Sprintf("There is no %s.", strings.Join(tried, " or "))
	return "", notFound{missing.WithHint("Add it, or set source to one that is there.")}
}

// notFound lets a template's "ignore missing" tell absence from other faults.
type notFound struct{ *diag.Diagnostic }

func (e notFound) Unwrap() error { return e.Diagnostic }

func (e notFound) Is(target error) bool { return target == fs.ErrNotExist }

func (st *Store) splitSource(name, bookName, folder string, pos diag.Pos) (*cookbook.Cookbook, string, error) {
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
	if st.IsBound(name) { // its own cookbook has handed it over
		pos = diag.Pos{}
	}
	book, err := st.star.Use(bookName, pos)
	return book, rel, err
}

func (st *Store) nearSource(dir, name string) string {
	entries, _ := st.repo.Walk(dir)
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
func (st *Store) locate(dir, name string) (string, error) {
	if file, ok := st.located[[2]string{dir, name}]; ok {
		return file, nil
	}
	entries, err := st.repo.Entries(dir)
	if err != nil {
		return "", err
	}
	holds := func(sub string) bool {
		_, found, _ := st.repo.Find(path.Join(dir, sub, name))
		return found
	}
	order := []string{"default", ""}
	for _, e := range entries {
		if e.IsDir && e.Name != "default" && holds(e.Name) {
			order = append(st.specificFolders(), order...)
			break
		}
	}
	file := ""
	if i := slices.IndexFunc(order, holds); i >= 0 {
		file = path.Join(dir, order[i], name)
	}
	st.located[[2]string{dir, name}] = file
	return file, nil
}

func (st *Store) specificFolders() []string {
	fact := func(path ...string) string {
		v, _ := st.facts(path...) // the fact tree reports its own errors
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

func (st *Store) blob(file string) (v value.Value, err error) {
	v, ok := st.blobs[file]
	if !ok {
		defer st.star.Machine.Unmetered()() // hashing a large file is no runaway
		start := &prefix{}
		if v, err = st.Contents.Add(repo.Opener(st.repo.FS, file), start); err == nil {
			st.blobs[file] = v
		}
		hash, _ := v.Blob()
		if text := start.String(); !strings.Contains(text, "\x00") && urlsecret.HoldsPassword(text) {
			st.SecretBlobs = append(st.SecretBlobs, hash)
		}
		st.repo.NoteStreamed(file, hash)
	}
	return v, err
}

// A treeEntry returns what a file of a tree holds, and its name in the copy. A name of "" leaves it out.
type treeEntry func(file, name string) (content value.Value, copyName string, err error)

func (st *Store) copied(file, name string) (value.Value, string, error) {
	content, err := st.blob(file)
	return content, name, err
}

func (st *Store) rendered(variables *value.Map) treeEntry {
	return func(file, name string) (value.Value, string, error) {
		bare, isTemplate := strings.CutSuffix(name, ".j2")
		switch {
		case !isTemplate:
			return st.copied(file, name)
		case strings.HasPrefix(path.Base(name), "_") && !strings.HasPrefix(path.Base(name), "__"): // as in __init__.py
			return value.Value{}, "", nil
		}
		if _, twice, _ := st.repo.Find(strings.TrimSuffix(file, ".j2")); twice {
			return value.Value{}, "", diag.New(diag.Pos{File: file}, "invalid source", "Both this and the file beside it would become %s.", bare).WithHint("Remove one.")
		}
		content, err := st.render(file, variables)
		return content, bare, err
	}
}

func (st *Store) tree(dir string, entry treeEntry) (_ value.Value, executables []string, err error) {
	if e, _, _ := st.repo.Find(dir); !e.IsDir {
		return value.Value{}, nil, diag.New(diag.Pos{}, "invalid source", "%s is a file, not a folder.", dir).
			WithHint("Use cookbook_file for one file.")
	}
	entries, err := st.repo.Walk(dir)
	files := value.NewMap(len(entries))
	for i := 0; i < len(entries) && err == nil; i++ {
		name := entries[i].Name
		if repo.EditorsOwn(path.Base(name)) {
			continue
		}
		var content value.Value
		if !entries[i].IsDir {
			file := dir + "/" + name
			if content, name, err = entry(file, name); name == "" {
				continue
			}
			if st.repo.Executable(file) {
				executables = append(executables, name)
			}
		}
		files.Set(name, content)
	}
	slices.Sort(executables)
	return files.Value(), executables, err
}
