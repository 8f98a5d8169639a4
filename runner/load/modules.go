package load

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/runner/cookbook"
	"simmer/runner/interp"
	"simmer/runner/repo"
)

// modules runs the files that load, and serves the load statement.
type modules struct {
	star       *interp.Interpreter
	errs       *interp.Reporter
	repo       *repo.Repo
	attributes *attributes
	types      *Types

	byFile  map[string]*module
	loading []*module // each was asked for by the one before it
	ended   []string
}

// A module is a Starlark file other than a recipe. It runs once.
type module struct {
	file     string
	askedAt  diag.Pos // the load that pulled it forward, if one did
	globals  starlark.StringDict
	finished bool
	failed   bool
	loads    map[string]string // the file behind each label that it loads
	dataRead interp.DataRead   // its first, if that has a name
}

func (md *modules) loadSegments(segments ...cookbook.Segment) {
	for _, book := range md.star.Cookbooks.Ordered {
		for _, segment := range segments {
			files, faults := book.Files(md.repo, segment)
			md.errs.Faults.Add(faults)
			for _, file := range files {
				md.run(file, diag.Pos{})
			}
		}
	}
}

// run returns the module of a file, running it first if it has not begun.
func (md *modules) run(file string, askedAt diag.Pos) *module {
	if m := md.byFile[file]; m != nil {
		return m
	}
	m := &module{file: file, askedAt: askedAt}
	md.byFile[file] = m
	md.loading = append(md.loading, m)
	if interp.PlaceOf(file) == interp.InAttributes {
		m.dataRead = interp.DataRead{Name: "attribute file", Pos: cmp.Or(askedAt, diag.Pos{File: file})}
	}
	outer := md.star.FirstDataRead
	md.star.FirstDataRead = &m.dataRead
	m.globals, m.failed = md.star.Exec(file)
	md.star.FirstDataRead = outer
	md.loading = md.loading[:len(md.loading)-1]
	m.finished = true
	md.errs.LoadingCutShort = md.errs.LoadingCutShort || m.failed
	md.attributes.early.fileEnded(file, md.attributes.merged)
	if !strings.HasPrefix(file, interp.EmbeddedDir) {
		md.ended = append(md.ended, cookbook.Short(file))
	}
	return m
}

// load serves Starlark's load statement.
func (md *modules) load(_ *starlark.Thread, label string) (starlark.StringDict, error) {
	pos := md.star.Caller()
	file, err := md.loadable(label, pos)
	if err != nil {
		return nil, err
	}
	if loader := md.byFile[pos.File]; loader != nil {
		if loader.loads == nil {
			loader.loads = map[string]string{}
		}
		loader.loads[label] = file
	}
	m := md.run(file, pos)
	if md.types.linked { // a recipe has asked for a file that does not load by itself
		md.types.link()
	}
	switch {
	case !m.finished:
		return nil, md.circularLoad(m, pos)
	case m.failed:
		return nil, eval.ErrReported
	}
	return m.globals, nil
}

// loadable returns the file that a load statement at pos names.
func (md *modules) loadable(label string, pos diag.Pos) (string, error) {
	name, rel, ok := strings.Cut(label, "//")
	if !ok || !fs.ValidPath(rel) || path.Ext(rel) != ".star" {
		return "", diag.New(pos, "invalid load", "%q does not name a Starlark file of a cookbook.", label).
			WithHint(`Write "//libraries/NAME.star" for this cookbook, or "COOKBOOK//libraries/NAME.star".`)
	}

	if interp.IsEmbedded(pos) {
		return interp.EmbeddedDir + rel, nil
	}
	if name == "" {
		name, _ = cookbook.Split(pos.File)
	}
	file := path.Join(cookbook.Root, name, rel)
	if err := md.mayLoad(name, file, pos); err != nil {
		return "", err
	}

	if _, segment := cookbook.Split(file); segment == cookbook.Recipes {
		return "", diag.New(pos, "invalid load", "%s is a recipe, which cannot be loaded.", label).
			WithHint("Run it with include_recipe, and move what others need to libraries/.")
	}
	if found, err := md.repo.First(file, ""); found == "" && err == nil {
		near := diag.Nearest(strings.TrimSuffix(path.Base(rel), ".star"), md.repo.Stems(path.Dir(file), ".star"))
		d := diag.New(pos, "missing file", "There is no %s.", file)
		if near != "" {
			d.Hint = fmt.Sprintf("Did you mean %q?", strings.TrimSuffix(label, path.Base(rel))+near+".star")
		}
		return "", d.WithHint("Check the path, which starts at the cookbook's folder.")
	}
	return file, nil
}

// mayLoad returns an error unless the code at pos may load a file of the named cookbook.
func (md *modules) mayLoad(name, file string, pos diag.Pos) error {
	if md.star.Cookbooks != nil {
		_, err := md.star.Use(name, pos)
		return err
	}
	if book, segment := cookbook.Split(file); book == name && segment == cookbook.Libraries {
		return nil
	}
	return diag.New(pos, "invalid load", "site.star runs before any cookbook, so it can load only their libraries.").
		WithHint(`Write "COOKBOOK//libraries/NAME.star".`)
}

func (md *modules) circularLoad(m *module, pos diag.Pos) error {
	circle := md.loading[slices.Index(md.loading, m):]
	d := diag.New(pos, "circular load", "").WithHint("Move what they share to a file that loads neither.")
	for i, member := range circle {
		d.Detail += cookbook.Short(member.file) + " -> "
		if i > 0 {
			d.WithNote(member.askedAt, "loads %s", cookbook.Short(member.file))
		}
	}
	d.Detail += cookbook.Short(m.file) + "."
	return d
}

// closure returns m and all that it loads, each after those that it loads.
func (md *modules) closure(m *module, seen map[*module]bool) (all []*module) {
	if m == nil || seen[m] {
		return nil
	}
	seen[m] = true
	for _, label := range slices.Sorted(maps.Keys(m.loads)) {
		all = append(all, md.closure(md.byFile[m.loads[label]], seen)...)
	}
	return append(all, m)
}
