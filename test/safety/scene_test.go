package safety

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"simmer/providers/host"
	"simmer/runner"
	"simmer/runner/converge"
	"simmer/runner/plan"
	"simmer/runner/state"
	"simmer/runner/undo"
)

var long = flag.Bool("long", false, "run the long form of each test")

// lockWait covers the moment for which a child holds the lock, between fork and exec.
const lockWait = 30 * time.Second

func TestMain(m *testing.M) {
	syscall.Umask(0o022)
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// size returns how many cases to try: full with -long, sample under the tag "system", and otherwise a share of that.
func size(sample, full int) int {
	if *long {
		return full
	}
	return (sample + sampleDivisor - 1) / sampleDivisor
}

type tester interface {
	Helper()
	Fatal(args ...any)
	Fatalf(format string, args ...any)
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A tree maps relative paths to "d MODE", "f MODE CONTENT" or "l TARGET".
type tree map[string]string

func (want tree) build(t tester, root string) {
	t.Helper()
	must(t, os.RemoveAll(root))
	must(t, os.MkdirAll(root, 0o755))
	for _, name := range slices.Sorted(maps.Keys(want)) {
		path, fields := filepath.Join(root, name), strings.SplitN(want[name], " ", 3)
		if fields[0] == "l" {
			must(t, os.Symlink(want[name][2:], path))
			continue
		}
		if fields[0] == "d" {
			must(t, os.Mkdir(path, 0o700))
		} else {
			must(t, os.WriteFile(path, []byte(fields[2]), 0o600))
		}
		var mode uint32
		_, err := fmt.Sscanf(fields[1], "%o", &mode)
		must(t, err)
		must(t, syscall.Chmod(path, mode))
	}
}

func scan(t tester, root string) tree {
	t.Helper()
	found := tree{}
	must(t, filepath.WalkDir(root, func(path string, e fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		info, err := e.Info()
		if err != nil {
			return err
		}
		var text []byte
		name := path[len(root)+1:]
		switch {
		case e.IsDir():
			found[name] = fmt.Sprintf("d %o", info.Mode().Perm())
		case e.Type() == fs.ModeSymlink:
			found[name], err = os.Readlink(path)
			found[name] = "l " + found[name]
		default:
			text, err = os.ReadFile(path)
			found[name] = fmt.Sprintf("f %o %s", info.Mode().Perm(), text)
		}
		return err
	}))
	return found
}

// A scene is a folder with a repo, a state directory and the tree that is managed.
type scene struct {
	binary     string // the real one, if that is what was cut short
	base, root string
	job        runner.Job
	plan       *plan.Plan
}

func (s *scene) compile(t tester, recipe string) {
	t.Helper()
	must(t, s.tryCompile(t, recipe))
}

func (s *scene) tryCompile(t tester, recipe string) error {
	t.Helper()
	dir := s.job.Repo + "/cookbooks/app/recipes"
	must(t, os.MkdirAll(dir, 0o755))
	must(t, os.WriteFile(dir+"/default.star", fmt.Appendf(nil, "ROOT = %q\n%s", s.root, recipe), 0o644))
	compiled, err := s.job.Compile(context.Background())
	if err == nil {
		s.plan = compiled.Plan
	}
	return err
}

func newScene(t *testing.T) *scene {
	base, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return &scene{base: base, root: base + "/machine/root", job: runner.Job{Repo: base + "/repo", StateDir: base + "/machine/state", Node: "n", RunList: new("app")}}
}

func (s *scene) reset(t tester, start tree) {
	t.Helper()
	must(t, os.RemoveAll(s.job.StateDir))
	start.build(t, s.root)
}

func (s *scene) converge(sys host.System, o converge.Options) (*converge.Result, error) {
	o.State.System, o.State.Wait = sys, lockWait
	return s.job.Converge(context.Background(), s.plan, o)
}

func (s *scene) command(binary string) *exec.Cmd {
	return exec.Command(binary, "converge", "--config", os.DevNull, "--repo", s.job.Repo, "--state-dir", s.job.StateDir, "--node", "n", "--run-list", "app")
}

// unsynced is the real system without the cost of syncing, which only a power cut can tell.
func unsynced(c host.Call) (host.Reply, error) {
	if c.Verb == host.CallSync {
		return host.Reply{}, nil
	}
	return host.OS().Do(c)
}

func noCommands(c host.Call) (host.Reply, error) {
	if c.Verb == host.CallSpawn {
		return host.Reply{}, nil
	}
	return unsynced(c)
}

// failures returns what went wrong in an undo or a restore, which may be nil.
func failures(result *undo.Result) (all []string) {
	if result == nil {
		return nil
	}
	for _, s := range result.Steps {
		if s.Error != "" {
			all = append(all, s.Error)
		}
	}
	return append(all, result.Error)
}

// The deployment is one of each kind of change. Each of its two services notes, when
// it is restarted, the configuration that it loaded.
const deployment = `
def service(name, conf):
    return execute(name, command = ["cp", ROOT + conf, ROOT + "/loaded-" + name], action = "nothing")

web, proxy = service("web", "/etc/web"), service("proxy", "/etc/proxy")
directory(ROOT + "/srv/app", recursive = True, mode = "0750")
for name in ["a", "b", "c"]:
    file(ROOT + "/srv/app/" + name, content = name * 100, mode = "0640")
notify(file(ROOT + "/etc/web", content = "new web"), web, action = "run")
notify(file(ROOT + "/etc/proxy", content = "new proxy", mode = "0600"), proxy, action = "run", timing = "immediately")
link(ROOT + "/current", to = "srv/app")
file(ROOT + "/etc/key", mode = "0600")
file(ROOT + "/etc/stale", action = "delete")
directory(ROOT + "/old", action = "delete", recursive = True)
`

var (
	before = tree{
		"etc": "d 755", "etc/web": "f 640 old web", "etc/proxy": "f 644 old proxy", "etc/key": "f 644 key", "etc/stale": "f 644 stale",
		"old": "d 755", "old/data": "f 644 precious", "current": "l old", "loaded-web": "f 644 old web", "loaded-proxy": "f 644 old proxy",
	}
	after = tree{
		"etc": "d 755", "etc/web": "f 640 new web", "etc/proxy": "f 600 new proxy", "etc/key": "f 600 key",
		"srv": "d 755", "srv/app": "d 750", "current": "l srv/app", "loaded-web": "f 644 new web", "loaded-proxy": "f 644 new proxy",
		"srv/app/a": "f 640 " + strings.Repeat("a", 100), "srv/app/b": "f 640 " + strings.Repeat("b", 100), "srv/app/c": "f 640 " + strings.Repeat("c", 100),
	}
)

// recovers checks what a deployment that was cut short has left, and that the next
// run completes it. what names the fault.
func (s *scene) recovers(t tester, what string) {
	t.Helper()
	left := scan(t, s.root)
	for _, known := range []tree{before, after} {
		for name := range known {
			// A new folder is private until it has its mode, and cp is not simmer.
			if left[name] != before[name] && left[name] != after[name] && left[name] != "d 700" && !strings.HasPrefix(name, "loaded-") {
				t.Fatalf("after %s, %s is %q: neither old nor new", what, name, left[name])
			}
		}
	}
	result, err := s.converge(host.SystemFunc(unsynced), converge.Options{})
	if err != nil || !result.OK() || len(result.Owed)+len(result.Warnings) > 0 {
		t.Fatalf("after %s, the next run fails: %v %+v", what, err, result)
	}
	if got := scan(t, s.root); !maps.Equal(got, after) {
		t.Fatalf("after %s, the next run leaves\n%q, want\n%q", what, got, after)
	}
	if s.binary != "" { // only the command keeps a history, and so tidies it
		must(t, s.command(s.binary).Run())
	}
	for name := range scan(t, s.job.StateDir) {
		if strings.Contains(name, ".simmer-") {
			t.Fatalf("after %s, the state directory keeps %s", what, name)
		}
	}
	s.keptBackups(t, what)
}

func (s *scene) keptBackups(t tester, what string) {
	t.Helper()
	// The services stay as they are, since their commands would only cost time.
	o := converge.Options{State: state.Options{System: host.SystemFunc(noCommands), Wait: lockWait}}
	lost := []string{"etc/web", "etc/proxy", "etc/stale", "old/data", "current"}
	for _, name := range lost {
		if result, err := s.job.Restore(context.Background(), s.root+"/"+name, 0, o); err != nil || !result.OK() {
			t.Fatalf("after %s, %s cannot be restored: %v %s", what, name, err, failures(result))
		}
	}
	restored := scan(t, s.root)
	for _, name := range lost {
		if restored[name] != before[name] {
			t.Fatalf("after %s, %s is restored as %q, want %q", what, name, restored[name], before[name])
		}
	}
}

// calls returns how many system calls the deployment makes.
func (s *scene) calls(t tester) int {
	t.Helper()
	s.reset(t, before)
	var count counter
	result, err := s.converge(host.SystemFunc(func(c host.Call) (host.Reply, error) {
		count.next()
		return unsynced(c)
	}), converge.Options{})
	if err != nil || !result.OK() {
		t.Fatalf("the deployment fails: %v %+v", err, result)
	}
	return count.next()
}
