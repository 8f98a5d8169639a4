package converge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"simmer/internal/value"
	"simmer/providers/command"
	"simmer/providers/host"
	"simmer/runner/plan"
)

// queryLimit bounds a guard or deferred command of a step that has no timeout.
const queryLimit = time.Hour

// guarded returns why the step's guards skip it, or "" if they do not.
func (t *turn) guarded(ctx context.Context) (reason string, err error) {
	if t.run.opts.Offline && slices.ContainsFunc(t.of.NotIf, func(g plan.Guard) bool { return g.Exists.Str() == plan.OfflineMark }) {
		t.run.report.forgo(Forgone{t.record.Resource, t.record.Source, t.record.Action + " " + t.of.ID})
		return needsRunningMachine, nil
	}
	for _, kind := range []struct {
		name   string
		guards []plan.Guard
		skips  bool
	}{{"only_if", t.of.OnlyIf, false}, {"not_if", t.of.NotIf, true}} {
		for _, g := range kind.guards {
			holds, text, err := t.checkOnce(ctx, g)
			if err != nil {
				return "", fmt.Errorf("cannot check %s: %w", kind.name, err)
			}
			if holds != kind.skips {
				continue
			}
			reason = fmt.Sprintf("%s %sis %t", kind.name, t.run.masks.Hide(text), holds)
			if t.run.dry && g.Fixed == nil && (t.run.foresight.unknown || len(t.run.effects.history) > 0 && g.Exists.IsNull()) {
				reason += ", before the pending changes"
				t.noteUnchecked("whether it is still skipped by then: " + reason)
			}
			return reason, nil
		}
	}
	return "", nil
}

// A verdict is what check returned.
type verdict struct {
	holds bool
	text  string
}

func (t *turn) checkOnce(ctx context.Context, g plan.Guard) (holds bool, text string, err error) {
	if g.Once == 0 || t.record.NotifiedBy != "" {
		return t.querier().check(ctx, g)
	}
	v, known := t.run.verdicts[g.Once]
	if !known {
		if v.holds, v.text, err = t.querier().check(ctx, g); err == nil {
			t.run.verdicts[g.Once] = v
		}
	}
	return v.holds, v.text, err
}

// A querier asks the machine what a step's guards and deferred text need to know.
type querier struct {
	run       *run
	step      *plan.Step
	sensitive bool
}

func (t *turn) querier() querier { return querier{run: t.run, step: t.of, sensitive: t.sensitive} }

// check returns whether a guard holds, and the guard in words.
func (q querier) check(ctx context.Context, g plan.Guard) (holds bool, text string, err error) {
	if g.Fixed != nil {
		return *g.Fixed, "", nil
	}
	setting, err := q.guardSetting(ctx)
	if err != nil {
		return false, "", err
	}
	if !g.Exists.IsNull() {
		path, err := q.resolve(ctx, g.Exists)
		if err != nil {
			return false, "", err
		}
		if setting.Dir == "" {
			setting.Dir, _ = os.Getwd() // without one, relative names start from the root
		}
		holds, err = q.run.machine.Exists(host.Join(setting.Dir, path.Str()))
		return holds, fmt.Sprintf("exists(%q) ", path.Str()), err
	}
	line, err := q.resolve(ctx, g.Command)
	if err != nil {
		return false, "", err
	}
	setting.Argv = host.Shell(line.Str())
	if !q.sensitive {
		text = "`" + line.Str() + "` "
	}
	ctx, cancel := q.bounded(ctx)
	defer cancel()
	err = q.run.machine.Check(ctx, setting)
	if failure, ok := errors.AsType[*host.CommandError](err); ok && failure.Cause == nil && !wasKilled(failure.Exit) {
		return false, text, nil
	}
	return err == nil, text, err
}

// wasKilled reports whether an exit status says that a signal ended the command, or a program that
// its shell waited for. Such a guard has given no answer.
func wasKilled(exit int) bool {
	const shellOffset = 128
	fatal := []syscall.Signal{syscall.SIGINT, syscall.SIGABRT, syscall.SIGBUS, syscall.SIGKILL, syscall.SIGSEGV, syscall.SIGTERM}
	return exit < 0 || slices.Contains(fatal, syscall.Signal(exit-shellOffset))
}

// guardSetting gives the guards of a command its folder, environment and user.
// Other resources have a "user" or "group" that means something else.
func (q querier) guardSetting(ctx context.Context) (host.Command, error) {
	if !command.Runs(q.run.providers.Find(q.step.Provider)) {
		return host.Command{}, nil
	}
	props := &value.Map{}
	for _, name := range command.SettingProps() {
		props.Set(name, q.step.Props.Map().Get(name))
	}
	plain, err := q.resolve(ctx, props.Value())
	return command.Setting(plain.Map()), err
}

func (q querier) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if q.step.Timeout > 0 {
		return ctx, func() {}
	}
	return context.WithTimeoutCause(ctx, queryLimit, timeout{queryLimit})
}

// A deferredError says that the command of deferred text gave none.
type deferredError struct{ error }

func (e deferredError) Error() string { return "cannot get deferred text: " + e.error.Error() }
func (e deferredError) Unwrap() error { return e.error }

// resolve returns v with its deferred text made plain.
func (q querier) resolve(ctx context.Context, v value.Value) (value.Value, error) {
	if !v.HasDeferred() {
		return v, nil
	}
	ctx, cancel := q.bounded(ctx)
	defer cancel()
	// A command that stands twice in one value gives both places the same text.
	known := map[string]string{}
	return v.Reveal(func(argv []string) (string, error) {
		key := strings.Join(argv, "\x00")
		if text, ok := known[key]; ok {
			return text, nil
		}
		out, err := q.run.machine.Query(ctx, host.Command{Argv: argv})
		if err == nil {
			err = out.Err()
		}
		if err != nil {
			return "", deferredError{err}
		}
		known[key] = strings.TrimRight(out.Stdout, "\r\n")
		return known[key], nil
	}, q.run.masks.secret, func(derived string) { q.run.masks.add(value.String(derived)) })
}
