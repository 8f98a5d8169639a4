package agent

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"simmer/agent/control"
	"simmer/agent/fleet/member"
	"simmer/agent/schedule"
	"simmer/internal/settings"
	"simmer/runner"
	"simmer/runner/history"
)

// A rig is an agent with a repo of one recipe, in which @ stands for the folder out.
type rig struct {
	testing.TB
	*Agent
	conf     Config
	dir, out string
	stop     func()

	mu    sync.Mutex
	log   strings.Builder
	loads []time.Time
}

func newRig(t testing.TB, recipe string) *rig {
	r := &rig{TB: t, dir: t.TempDir()}
	r.out = r.dir + "/out"
	r.must(os.Mkdir(r.out, 0o755))
	r.write("../repo/nodes/default.json", `{"run_list": ["app"]}`)
	r.write("../repo/cookbooks/app/metadata.yaml", "name: app\nversion: 1.0.0\n")
	r.recipe(recipe)
	state := r.dir + "/state"
	values := settings.Fixed(
		runner.Settings{Job: runner.Job{Repo: r.dir + "/repo", StateDir: state, Node: "web1"}, HistoryKeep: 100, BackupMiB: 1024, BackupDays: 90},
		member.Settings{HealthInterval: time.Hour},
		Settings{
			Schedule: schedule.Every(100_000 * time.Hour), RunAtStart: true, Drift: Repair, ReportTimeout: time.Minute,
			Backoff: schedule.Backoff{First: time.Hour, Most: time.Hour},
		})
	var err error
	r.conf, err = Configure(values, "", slog.New(slog.NewTextHandler(r, &slog.HandlerOptions{Level: slog.LevelDebug})))
	r.must(err)
	return r
}

// Write takes the log.
func (r *rig) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if strings.Contains(string(p), "a run begins") {
		r.loads = append(r.loads, time.Now())
	}
	if strings.Contains(string(p), "level=DEBUG") {
		return len(p), nil
	}
	return r.log.Write(p)
}

func (r *rig) logged() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// write replaces a file by a rename, as editors do.
func (r *rig) write(name, text string) {
	r.Helper()
	path := filepath.Join(r.out, name)
	r.must(os.MkdirAll(filepath.Dir(path), 0o755))
	r.must(os.WriteFile(r.dir+"/new", []byte(text), 0o644))
	r.must(os.Rename(r.dir+"/new", path))
}

func (r *rig) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(r.out, name))
	return string(text)
}

func (r *rig) recipe(text string) {
	r.write("../repo/cookbooks/app/recipes/default.star", strings.ReplaceAll(text, "@", r.out))
}

// start runs an agent without its sockets, which a fake clock cannot wait for.
func (r *rig) start() {
	r.launch(func(soft context.Context) error { return r.operate(soft, context.Background(), nil, new(self)) })
}

func (r *rig) launch(run func(soft context.Context) error) {
	var err error
	r.Agent, err = New(r.conf)
	r.must(err)
	soft, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- run(soft) }()
	r.stop = sync.OnceFunc(func() {
		cancel()
		r.must(<-ended)
	})
	r.Cleanup(r.stop)
}

func (r *rig) now() control.Status {
	s, _ := r.Status()
	return s
}

// await waits, by the real clock, until the agent is idle and something is so.
func (r *rig) await(what string, so func() bool) {
	r.Helper()
	for limit := time.Now().Add(30 * time.Second); !so() || r.now().State != control.Idle; time.Sleep(2 * time.Millisecond) {
		if time.Now().After(limit) {
			r.Fatalf("gave up waiting for %s; the log:\n%s", what, r.logged())
		}
	}
}

func (r *rig) startAndRun() {
	r.start()
	r.await("the first run", func() bool { return r.now().LastRun != nil })
	r.expect("why it could not begin", r.now().LastRun.Error, "")
}

func (r *rig) awaitFile(name, text string) {
	r.Helper()
	r.await(name+" to hold "+text, func() bool { return r.read(name) == text })
}

// history returns each run's cause and outcome, oldest first.
func (r *rig) history() (runs string) {
	records, _, err := history.Store{StateDir: r.conf.StateDir}.Find(history.Query{})
	r.must(err)
	for _, record := range records {
		runs = record.Cause + ": " + record.Outcome() + "; " + runs
	}
	return strings.TrimSuffix(runs, "; ")
}

func (r *rig) expect(what string, got, want any) {
	r.Helper()
	if got != want {
		r.Fatalf("%s: got %v, want %v; the log:\n%s", what, got, want, r.logged())
	}
}
