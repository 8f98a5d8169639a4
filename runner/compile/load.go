package compile

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/runner/cookbook"
)

// A module is a Starlark file other than a recipe. It runs once.
type module struct {
	file     string
	askedAt  diag.Pos // the load that pulled it forward, if one did
	globals  starlark.StringDict
	finished bool
	failed   bool
	loads    map[string]string // the file behind each label that it loads
	dataRead *dataRead
}

// loadCookbooks loads each segment in turn over all cookbooks.
func (c *compiler) loadCookbooks() {
	c.loadSegments(cookbook.Libraries)
	c.attributes.open = true
	c.loadSegments(cookbook.Attributes)
	c.attributes.freeze()
	c.loadSegments(cookbook.Resources, cookbook.Providers)
	c.loadSegments(cookbook.Definitions)
	c.link()
	c.checkSitePresets()
}

func (c *compiler) loadSegments(segments ...cookbook.Segment) {
	for _, book := range c.books.Ordered {
		for _, segment := range segments {
			files, faults := book.Files(c.repo, segment)
			c.faults.Add(faults)
			for _, file := range files {
				c.module(file, diag.Pos{})
			}
		}
	}
}

// module returns the module of a file, running it first if it has not begun.
func (c *compiler) module(file string, askedAt diag.Pos) *module {
	if m := c.modules[file]; m != nil {
		return m
	}
	m := &module{file: file, askedAt: askedAt}
	c.modules[file] = m
	c.loading = append(c.loading, m)
	if placeOf(file) == inAttributes {
		m.dataRead = &dataRead{"attribute file", cmp.Or(askedAt, diag.Pos{File: file})}
	}
	m.globals, m.failed = c.exec(file)
	c.loading = c.loading[:len(c.loading)-1]
	m.finished = true
	c.loadingCutShort = c.loadingCutShort || m.failed
	c.attributes.fileEnded(file)
	if !strings.HasPrefix(file, embeddedDir) {
		c.plan.Loaded = append(c.plan.Loaded, cookbook.Short(file))
	}
	return m
}

// exec runs a Starlark file, and reports its mistakes.
func (c *compiler) exec(file string) (globals starlark.StringDict, failed bool) {
	if c.machine.Stopped() {
		return nil, true
	}
	defer c.enter(placeOf(file))()
	defer c.machine.Working(file)()
	parsed, err := c.parse(file)
	if err == nil {
		globals, err = c.machine.Exec(parsed, c)
	}
	c.report(err)
	return globals, err != nil
}

func (c *compiler) read(file string) (string, error) {
	if strings.HasPrefix(file, embeddedDir) {
		return c.text(file), nil
	}
	data, err := c.repo.Bytes(file)
	if err != nil {
		return "", err
	}
	c.machine.Allow(len(data))
	return diag.UTF8Text(file, data)
}

// load serves Starlark's load statement.
func (c *compiler) load(_ *starlark.Thread, label string) (starlark.StringDict, error) {
	pos := c.machine.Caller()
	file, err := c.loadable(label, pos)
	if err != nil {
		return nil, err
	}
	if loader := c.modules[pos.File]; loader != nil {
		if loader.loads == nil {
			loader.loads = map[string]string{}
		}
		loader.loads[label] = file
	}
	m := c.module(file, pos)
	if c.linked { // a recipe has asked for a file that does not load by itself
		c.link()
	}
	switch {
	case !m.finished:
		return nil, c.circularLoad(m, pos)
	case m.failed:
		return nil, eval.ErrReported
	}
	return m.globals, nil
}

// loadable returns the file that a load statement at pos names.
func (c *compiler) loadable(label string, pos diag.Pos) (string, error) {
	name, rel, ok := strings.Cut(label, "//")
	if !ok || !fs.ValidPath(rel) || path.Ext(rel) != ".star" {
		return "", diag.New(pos, "invalid load", "%q does not name a Starlark file of a cookbook.", label).
			WithHint(`Write "//libraries/NAME.star" for this cookbook, or "COOKBOOK//libraries/NAME.star".`)
	}
	if c.books == nil {
		return "", diag.New(pos, "invalid load", "site.star runs before any cookbook, so it cannot load one's file.").WithHint("Define the function in site.star.")
	}
	if isEmbedded(pos) {
		return embeddedDir + rel, nil
	}
	if name == "" {
		name, _ = cookbook.Split(pos.File)
	}
	book, err := c.use(name, pos)
	if err != nil {
		return "", err
	}
	file := book.Dir + "/" + rel
	if _, segment := cookbook.Split(file); segment == cookbook.Recipes {
		return "", diag.New(pos, "invalid load", "%s is a recipe, which cannot be loaded.", label).
			WithHint("Run it with include_recipe, and move what others need to libraries/.")
	}
	if found, err := c.repo.First(file, ""); found == "" && err == nil {
		near := diag.Nearest(strings.TrimSuffix(path.Base(rel), ".star"), c.repo.Stems(path.Dir(file), ".star"))
		d := diag.New(pos, "missing file", "There is no %s.", file)
		if near != "" {
			d.Hint = fmt.Sprintf("Did you mean %q?", strings.TrimSuffix(label, path.Base(rel))+near+".star")
		}
		return "", d.WithHint("Check the path, which starts at the cookbook's folder.")
	}
	return file, nil
}

// use returns the cookbook that the code at pos names.
func (c *compiler) use(name string, pos diag.Pos) (*cookbook.Cookbook, error) {
	book, err := c.books.Use(name, pos)
	if user := c.books.Of(pos.File); err != nil && user != nil {
		// A declared dependency that is missing has had its report.
		if slices.ContainsFunc(user.Depends, func(d cookbook.Dependency) bool { return d.Name == name }) {
			return nil, eval.ErrReported
		}
	}
	return book, err
}

func (c *compiler) circularLoad(m *module, pos diag.Pos) error {
	circle := c.loading[slices.Index(c.loading, m):]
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
