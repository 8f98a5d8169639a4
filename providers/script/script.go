// Package script hosts the providers that cookbooks write in Starlark. It runs
// their files again from the source that a plan carries, and gives their actions
// a ctx through which they can only read and propose.
package script

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
)

// Surroundings is all that a provider's file can read.
type Surroundings struct {
	Node, Environment, CacheDir string
	Constants                   *value.Map
	Tags                        []string
	// Recorded are the facts that the compile read, which files see as they run.
	Recorded *value.Map
	// Live gathers the facts afresh, for actions.
	Live func(context.Context) (Facts, error)
}

// Facts gives top-level facts.
type Facts interface {
	Get(name string) (value.Value, bool, error)
	Names() ([]string, error)
}

// A library is the carried files, once they have run.
type library struct {
	Surroundings
	scripts  *providers.Scripts
	registry *providers.Registry
	modules  map[string]starlark.StringDict
	declared map[string]declaration // by provider
	turn     *turn                  // the one that is running, or nil while files are
}

// A declaration is what a run needs of a call of provider().
type declaration struct {
	actions *starlark.Dict
	always  []string
}

// Register runs the files of scripts, and adds their providers to registry, which
// must hold the built-in ones.
func Register(ctx context.Context, registry *providers.Registry, scripts *providers.Scripts, s Surroundings) error {
	l := &library{
		Surroundings: s, scripts: scripts, registry: registry,
		modules: map[string]starlark.StringDict{}, declared: map[string]declaration{},
	}
	for _, declared := range scripts.Providers {
		if err := l.register(ctx, declared); err != nil {
			return fmt.Errorf("cannot load provider %s from the plan: %w", declared.Name, l.quoted(err))
		}
	}
	return nil
}

func (l *library) register(ctx context.Context, declared providers.Script) error {
	p := &providers.Provider{Name: declared.Name, Actions: map[string]providers.Action{}}
	if p.Parent = l.registry.Find(declared.Extends); p.Parent == nil && declared.Extends != "" {
		return fmt.Errorf("it extends %s, which this simmer lacks; upgrade simmer", declared.Extends)
	}
	for _, action := range declared.Expands {
		p.Actions[action] = providers.Expand
	}
	if declared.File != "" {
		m := eval.New()
		m.Thread.Load = l.load
		if err := watch(ctx, m, func() error { return l.run(m, declared.File) }); err != nil {
			return err
		}
		found, ok := l.declared[declared.Name]
		if !ok {
			return fmt.Errorf("%s does not declare it", declared.File)
		}
		p.Always = found.always
		for name, fn := range found.actions.Entries() {
			action, _ := starlark.AsString(name)
			p.Actions[action] = l.action(fn, false)
		}
	}
	l.registry.Add(p)
	return nil
}

// watch runs work under m's limits. It waits for work to notice that ctx has ended,
// since work may be in the middle of ending a query.
func watch(ctx context.Context, m *eval.Machine, work func() error) error {
	defer context.AfterFunc(ctx, func() { m.Thread.Cancel("interrupted") })()
	var err error
	if overrun := m.Watch(context.WithoutCancel(ctx), func() { err = work() }); overrun != nil {
		return overrun
	}
	if err != nil && ctx.Err() != nil && !errors.As(err, new(*host.CommandError)) {
		return context.Cause(ctx)
	}
	return err
}

func (l *library) file(name string) providers.File {
	if i := slices.IndexFunc(l.scripts.Files, func(f providers.File) bool { return f.Name == name }); i >= 0 {
		return l.scripts.Files[i]
	}
	return providers.File{}
}

func (l *library) run(m *eval.Machine, name string) error {
	if _, begun := l.modules[name]; begun {
		return nil
	}
	l.modules[name] = nil
	if l.file(name).Name == "" {
		return fmt.Errorf("the plan lacks the file %q", name)
	}
	parsed, err := eval.Parse(name, l.file(name).Text)
	if err == nil {
		l.modules[name], err = m.Exec(parsed, l)
	}
	return err
}

func (l *library) load(thread *starlark.Thread, label string) (starlark.StringDict, error) {
	m := eval.Of(thread)
	name := l.file(m.Caller().File).Loads[label]
	err := l.run(m, name)
	return l.modules[name], err
}

// quoted gives the diagnostics in err their lines of source.
func (l *library) quoted(err error) error {
	diag.From(err).Quote(func(name string) string { return l.file(name).Text })
	return err
}

// action makes an Action of a function that takes ctx and the resource. A later round starts
// as informed as the call that asked for it.
func (l *library) action(fn starlark.Value, informed bool) providers.Action {
	return func(ctx context.Context, of *providers.Turn) error {
		t, outer := &turn{Turn: of, ctx: ctx, library: l, informed: informed}, l.turn
		l.turn = t
		defer func() { l.turn = outer }()
		m := eval.New()
		m.Thread.Print = t.print
		return watch(ctx, m, func() error {
			_, err := starlark.Call(m.Thread, fn, eval.Fitting(fn, t.context(), t.resource()), nil)
			if err == nil {
				return nil
			}
			if inner, ok := errors.AsType[*failure](err); ok { // from an ancestor's action
				return inner
			}
			explained := diag.From(m.Explain(err))[0].WithNote(diag.Pos{File: of.Source}, "declares %s", of.ID)
			return &failure{shown: l.quoted(explained), cause: t.cause}
		})
	}
}

// A failure is an error at a line of a provider. It keeps the machine's own error,
// by which the runner tells what is only missing, and finds a command's output.
type failure struct{ shown, cause error }

func (f *failure) Error() string { return f.shown.Error() }
func (f *failure) Unwrap() error { return f.cause }
