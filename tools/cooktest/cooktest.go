// Package cooktest runs the tests in cookbooks' tests/ folders. A test compiles a run
// list for a made-up node and asserts on the plan, so it needs no machine, or it asks for a trial.
package cooktest

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/parallel"
	"simmer/internal/pure"
	"simmer/internal/value"
	"simmer/runner/compile"
	"simmer/runner/cookbook"
	"simmer/runner/repo"
)

// A Case is one test function, or a file that failed before any could run.
type Case struct {
	File    string    `json:"file"`
	Name    string    `json:"name"`
	Seconds float64   `json:"seconds"`
	Failure diag.List `json:"failure,omitempty"`
	Printed []string  `json:"printed,omitempty"`
}

// Run runs the tests of the named cookbooks, or of all, whose names hold match. base
// gives the repo, and the settings that it has for every node.
func Run(ctx context.Context, base compile.Input, books []string, match string, try Trier) ([]Case, error) {
	r := repo.New(base.Repo)
	known := cookbook.Names(r)
	if len(books) == 0 {
		books = known
	}
	var files []string
	for _, book := range books {
		if book = path.Base(book); !slices.Contains(known, book) {
			return nil, diag.New(diag.Pos{}, "missing cookbook", "There is no cookbook %q.", book).WithHint(diag.Choices(book, known))
		}
		dir := cookbook.Root + "/" + book + "/tests"
		entries, err := r.Walk(dir)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if name := path.Base(e.Name); !e.IsDir && path.Ext(name) == ".star" && !repo.Hidden(name) && name[0] != '_' {
				files = append(files, dir+"/"+e.Name)
			}
		}
	}
	results := make([][]Case, len(files))
	parallel.Each(len(files), func(i int) {
		s := &suite{ctx: ctx, base: base, try: try, repo: repo.New(base.Repo), modules: map[string]starlark.StringDict{}}
		s.book, _ = cookbook.Split(files[i])
		results[i] = s.run(files[i], match)
	})
	return slices.Concat(results...), context.Cause(ctx)
}

// A suite is one test file while it runs.
type suite struct {
	ctx     context.Context
	base    compile.Input
	repo    *repo.Repo
	try     Trier
	book    string
	modules map[string]starlark.StringDict
	// compileErrors are those of the last compile that failed, for assert.fails.
	compileErrors diag.List
}

func (s *suite) run(file, match string) (cases []Case) {
	var globals starlark.StringDict
	loading := s.attempt(file, "(loading)", func(m *eval.Machine) (err error) {
		globals, err = s.exec(m, file)
		return err
	})
	if loading.Failure != nil {
		return []Case{loading}
	}
	names := slices.DeleteFunc(globals.Keys(), func(name string) bool { return !strings.HasPrefix(name, "test_") })
	if len(names) == 0 {
		loading.Failure = diag.List{diag.New(diag.Pos{File: file}, "file has no tests", `No function's name starts with "test_".`).
			WithHint(`If it is a library for other tests, start its own name with "_".`)}
		return []Case{loading}
	}
	slices.SortStableFunc(names, func(a, b string) int { return int(eval.Position(globals[a]).Line - eval.Position(globals[b]).Line) })
	for _, name := range names {
		if strings.Contains(name, match) {
			cases = append(cases, s.attempt(file, name, func(m *eval.Machine) error {
				_, err := m.Call(globals[name])
				return err
			}))
		}
	}
	return cases
}

// attempt runs work on a machine of its own, so that one test's limit stops no other.
func (s *suite) attempt(file, name string, work func(*eval.Machine) error) Case {
	c, m, began := Case{File: file, Name: name}, eval.New(), time.Now()
	var printed []string
	var err error
	m.Thread.Load = s.load
	m.Thread.Print = func(_ *starlark.Thread, text string) { printed = append(printed, text) }
	if overrun := m.Watch(s.ctx, func() { err = work(m) }); overrun != nil {
		c.Failure = diag.From(overrun)
	} else {
		c.Printed, c.Failure = printed, diag.From(err)
		c.Failure.Quote(s.repo.Source)
	}
	c.Seconds = time.Since(began).Round(time.Microsecond).Seconds()
	return c
}

func (s *suite) exec(m *eval.Machine, file string) (starlark.StringDict, error) {
	if globals, begun := s.modules[file]; begun && globals == nil {
		return nil, diag.New(diag.Pos{}, "circular load", "%s is still loading.", file).
			WithHint("Move what the files share to one that loads neither.")
	} else if begun {
		return globals, nil
	}
	s.modules[file] = nil
	data, err := s.repo.Bytes(file)
	if err != nil {
		return nil, err
	}
	text, err := diag.UTF8Text(file, data)
	if err != nil {
		return nil, err
	}
	parsed, err := eval.Parse(file, text)
	if err != nil {
		return nil, err
	}
	s.modules[file], err = m.Exec(parsed, s)
	return s.modules[file], err
}

// load serves helpers under tests/, and the functions of libraries, which a test can call.
func (s *suite) load(thread *starlark.Thread, label string) (starlark.StringDict, error) {
	m := eval.Of(thread)
	book, rel, ok := strings.Cut(label, "//")
	if book == "" {
		book, _ = cookbook.Split(m.Caller().File)
	}
	file := cookbook.Root + "/" + book + "/" + rel
	if !ok || !fs.ValidPath(file) {
		return nil, diag.New(diag.Pos{}, "invalid load", "%q does not name a file of a cookbook.", label).
			WithHint(`Write "//tests/_helpers.star" or "//libraries/NAME.star".`)
	}
	return s.exec(m, file)
}

// Lookup implements eval.Names.
func (s *suite) Lookup(name string) starlark.Value {
	switch name {
	case "compile":
		return eval.Builtin(name, s.compile)
	case "trial":
		return eval.Builtin(name, s.trial)
	case "assert":
		return s.assertions()
	case "template_filter": // a library that is under test may add one
		return eval.Builtin(name, func(*starlark.Thread, string, starlark.Tuple, []starlark.Tuple) (starlark.Value, error) {
			return starlark.None, nil
		})
	}
	return pure.Lookup(name, func(path ...string) (value.Value, error) {
		v, _ := defaultFacts().Dig(path...)
		return v, nil
	})
}

// Late implements eval.Names.
func (s *suite) Late(name string) starlark.Value {
	return eval.Builtin(name, func(*starlark.Thread, string, starlark.Tuple, []starlark.Tuple) (starlark.Value, error) {
		return nil, diag.New(diag.Pos{}, "unknown function", "A test has no function %q.", name).
			WithHint(diag.Suggest(name, s.Known())).WithHint("A test calls compile(...), and checks the plan with assert.")
	})
}

// Known implements eval.Names.
func (s *suite) Known() []string { return append(pure.Names(), "compile", "trial", "assert") }
