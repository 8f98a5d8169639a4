package converge_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"simmer/runner"
	"simmer/runner/converge"
	"simmer/runner/plan"
)

// TestMain heads the PATH with a shutdown that does nothing.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "simmer-bin")
	if err == nil {
		err = errors.Join(os.WriteFile(filepath.Join(dir, "shutdown"), []byte("#!/bin/sh\n"), 0o755), os.Setenv("PATH", dir+":"+os.Getenv("PATH")))
	}
	if found, _ := exec.LookPath("shutdown"); err != nil || found != filepath.Join(dir, "shutdown") {
		panic(fmt.Sprintf("cannot stand in for shutdown: %v", err))
	}
	m.Run()
	_ = os.RemoveAll(dir)
}

// A rig is a node with one recipe, and the fleet around it. The recipe's commands and the
// fleet write to one log, which so shows what happened inside a slot.
type rig struct {
	t   *testing.T
	dir string
	job runner.Job

	held           map[string]bool
	full           map[string]bool // these have no slot to give
	heldErr        error
	releaseErr     error
	beforeAcquired func()
	asked          int // calls of Held
	said           []string
}

// prelude gives recipes step(name), a command that logs its name and fails while NAME.fails
// is there, and passes(name), a check that does likewise.
const prelude = `
def passes(name): return "echo %s >> $DIR/log; ! test -e $DIR/%s.fails" % (name, name)
def step(name, **more): return execute(name, command = passes(name), **more)
def idle(name, **more): return step(name, action = "nothing", **more)
`

func newRig(t *testing.T, recipe string) *rig {
	t.Parallel()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{t: t, dir: dir, held: map[string]bool{}, full: map[string]bool{}}
	r.job = runner.Job{Repo: filepath.Join(dir, "repo"), StateDir: filepath.Join(dir, "state"), Node: "db1", Slots: r}
	r.write("repo/nodes/db1.json", `{"run_list": ["app"]}`)
	r.write("repo/cookbooks/app/resources/bundle.star", prelude+`
def parts(ctx, r):
    for name in r.parts:
        step(name, throttle = r.inner.get(name), action = "nothing" if name.startswith("idle") else None)

resource_type("bundle", props = {"parts": prop("list"), "inner": prop("dict", default = {})}, actions = ["create", "restart"])
provider("bundle", provides = "bundle", expand = {"create": parts, "restart": parts})
`)
	r.recipe(recipe)
	return r
}

func (r *rig) recipe(text string) { r.write("repo/cookbooks/app/recipes/default.star", prelude+text) }

func (r *rig) write(name, text string) {
	r.t.Helper()
	path := filepath.Join(r.dir, name)
	text = strings.ReplaceAll(text, "$DIR", r.dir)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) remove(name string) {
	r.t.Helper()
	if err := os.Remove(filepath.Join(r.dir, name)); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) exists(name string) bool {
	_, err := os.Stat(filepath.Join(r.dir, name))
	return err == nil
}

func (r *rig) log(word string) {
	before, _ := os.ReadFile(filepath.Join(r.dir, "log"))
	r.write("log", string(before)+word+"\n")
}

func (r *rig) Acquire(ctx context.Context, throttle string, _ int, patience <-chan struct{}, waiting func(string)) error {
	if r.beforeAcquired != nil {
		r.beforeAcquired()
	}
	if r.full[throttle] {
		r.log("?" + throttle)
		waiting("db2 holds it")
		select {
		case <-patience:
		case <-ctx.Done():
		case <-time.After(time.Minute):
			r.t.Error("patience was never closed")
		}
		return errors.New("db2 holds it")
	}
	r.log("+" + throttle)
	r.held[throttle] = true
	return nil
}

func (r *rig) Held(context.Context) ([]string, error) {
	r.asked++
	return slices.Sorted(maps.Keys(r.held)), r.heldErr
}

func (r *rig) Release(_ context.Context, throttle string) error {
	if r.releaseErr == nil {
		r.log("-" + throttle)
		delete(r.held, throttle)
	}
	return r.releaseErr
}

func (r *rig) compile() *plan.Plan {
	r.t.Helper()
	result, err := r.job.Compile(r.t.Context())
	if err != nil {
		r.t.Fatal(err)
	}
	return result.Plan
}

// run converges the whole plan. See carryOut for the rest.
func (r *rig) run(o converge.Options, log, outcome string) *converge.Result {
	r.t.Helper()
	return r.carryOut(r.compile(), o, log, outcome)
}

// carryOut converges p, and checks what was logged, less repeats, and how the run ended.
func (r *rig) carryOut(p *plan.Plan, o converge.Options, log, outcome string) *converge.Result {
	r.t.Helper()
	r.write("log", "")
	r.said = nil
	told := o.Events
	o.Events = func(e converge.Event) {
		if e.Kind == converge.Logged {
			r.said = append(r.said, e.Text)
		}
		if told != nil {
			told(e)
		}
	}
	result, err := r.job.Converge(r.t.Context(), p, o)
	if err != nil {
		r.t.Fatal(err)
	}
	logged, _ := os.ReadFile(filepath.Join(r.dir, "log"))
	if got := strings.Join(slices.Compact(strings.Fields(string(logged))), " "); got != log {
		r.t.Errorf("the log is %q, want %q", got, log)
	}
	got := result.Status
	if result.OnlyWaits() && !result.OK() {
		got = "stopped"
	}
	for _, wait := range result.Waiting {
		got += " waits:" + wait.Throttle
	}
	for _, throttle := range result.Holding {
		got += " holds:" + throttle
	}
	for _, debt := range result.Owed {
		got += " owes:" + debt.Target
	}
	if got != outcome {
		r.t.Errorf("the run ended %q, want %q; its error is %q", got, outcome, result.Error)
	}
	return result
}

func (r *rig) wantText(got any, want ...string) {
	r.t.Helper()
	for _, part := range want {
		if !strings.Contains(fmt.Sprint(got), part) {
			r.t.Errorf("%q is not in: %v", part, got)
		}
	}
}
