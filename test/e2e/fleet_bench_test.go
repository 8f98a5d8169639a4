//go:build system && linux

package e2e

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"simmer/agent/control"
	"simmer/agent/fleet"
	"simmer/agent/fleet/member"
	"simmer/runner"
	"simmer/runner/converge"
	"simmer/runner/history"
	"simmer/runner/plan"
	"simmer/test/etcdtest"
)

// A simulated agent has a real Member, with a connection of its own. Only its runs are made up.
type simulated struct {
	*member.Member
	job *runner.Job

	running sync.Mutex
	mu      sync.Mutex
	status  control.Status
	changed chan struct{}
}

func (s *simulated) change(change func(*control.Status)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.status)
	close(s.changed)
	s.changed = make(chan struct{})
	return nil
}

func (s *simulated) Status() (control.Status, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status, s.changed
}

func (s *simulated) Pause(p control.Pause) error {
	return s.change(func(s *control.Status) { s.Paused = &p })
}
func (s *simulated) Resume(control.PauseKind) error {
	return s.change(func(s *control.Status) { s.Paused = nil })
}
func (s *simulated) Pin(pin string) error { return s.change(func(s *control.Status) { s.Pin = pin }) }
func (s *simulated) ShowHealth(string)    {}

func (s *simulated) ShowFleet(f *control.Fleet) {
	_ = s.change(func(s *control.Status) { s.Fleet = f })
}

// Trigger asks of etcd all that a real run does.
func (s *simulated) Trigger(ctx context.Context, _ control.Request, _ func(converge.Event)) (*history.Record, error) {
	s.running.Lock()
	defer s.running.Unlock()
	_ = s.change(func(s *control.Status) { s.State, s.Since = control.Running, time.Now() })
	record, b := &history.Record{Cause: "schedule", Began: time.Now(), Revision: strings.Repeat("a", 40)}, s.Brief(ctx)
	if now, _ := s.Status(); b.Use.FleetPin != "" && (b.Use.FleetPin == now.Revision || b.Confirm(ctx) == nil) {
		record.Revision, _ = b.Use.Pin, s.Pin(b.Use.Pin)
	}
	_, _ = s.Held(ctx)
	record.Finish(&converge.Result{Status: "ok"}, nil)
	p := &plan.Plan{Environment: "production", Tags: []string{"web", "eu"}, Roles: []string{"base", "web"}}
	for i := range 20 {
		p.Recipes = append(p.Recipes, plan.Recipe{Name: fmt.Sprintf("cookbook%d::default", i)})
	}
	s.Ran(ctx, b, runner.Outcome{Record: record, Job: s.job, Plan: p})
	return record, s.change(func(s *control.Status) {
		s.State, s.Since, s.LastRun, s.Revision = control.Idle, time.Now(), record, record.Revision
	})
}

// BenchmarkFleet measures what simulated members, each with this machine's facts, cost
// three members of etcd on disk. Run it with -benchtime 1x.
func BenchmarkFleet(b *testing.B) {
	dir := b.TempDir()
	if status, _, stderr := execute(b, ".", []string{"CGO_ENABLED=0"}, "go", "build", "-o", dir+"/simmer", "simmer/cmd/simmer"); status != 0 {
		b.Fatal(stderr)
	}
	_, facts, _ := execute(b, dir, nil, dir+"/simmer", "facts", "--json")
	must(b, os.WriteFile(dir+"/facts.json", []byte(facts), 0o644))
	for _, size := range []int{1250, 2500, 5000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				measureFleet(b, dir, size)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

func measureFleet(b *testing.B, dir string, size int) {
	const members, lease = 3, 30 * time.Second
	cluster := etcdtest.Start(b, etcdtest.Options{Members: members, Disk: true, Flags: []string{"--heartbeat-interval=300", "--election-timeout=3000"}})
	r := &fleetRig{TB: b, dir: dir, env: []string{"SIMMER_FLEET=" + strings.Join(cluster.Endpoints(), ",")}}
	state, err := os.MkdirTemp("/dev/shm", "simmer") // the nodes' own syncs are not etcd's load
	if err != nil {
		state = b.TempDir()
	}
	defer func() { _ = os.RemoveAll(state) }()
	// cost reports what work adds to etcd's counters for each node, less what idling would have.
	idle := make([]float64, 5)
	cost := func(name string, work func()) {
		read := func() []float64 {
			return []float64{
				cluster.Metric("grpc_server_started_total"), cluster.Metric("etcd_server_proposals_committed_total") / members,
				cluster.Metric("etcd_network_client_grpc_received_bytes_total"), cluster.Metric("etcd_network_client_grpc_sent_bytes_total"),
				cluster.Metric("process_cpu_seconds_total") * 1000,
			}
		}
		before, began := read(), time.Now()
		work()
		for i, after := range read() {
			each, took := (after-before[i])/float64(size), time.Since(began).Seconds()
			b.ReportMetric(each-idle[i]*took, name+"-"+[]string{"calls", "writes", "B-in", "B-out", "cpu-ms"}[i]+"/node")
			if name == "lease" {
				idle[i] = each / took
			}
		}
	}
	timed := func(name string, rounds int, args ...string) {
		var took []float64
		for range rounds {
			began := time.Now()
			r.run(append([]string{dir + "/simmer", "fleet"}, args...)...)
			took = append(took, time.Since(began).Seconds()*1000)
		}
		slices.Sort(took)
		b.ReportMetric(took[len(took)/2], name+"-ms")
	}
	agents := make([]*simulated, size)
	each := func(do func(i int)) {
		var workers sync.WaitGroup
		for w := range 16 {
			workers.Go(func() {
				for i := w; i < size; i += 16 {
					do(i)
				}
			})
		}
		workers.Wait()
	}
	run := func(i int) { _, _ = agents[i].Trigger(b.Context(), control.Request{}, nil) }
	settle := func() {
		for last := -1.0; last != cluster.Metric("etcd_server_proposals_committed_total"); time.Sleep(time.Second) {
			last = cluster.Metric("etcd_server_proposals_committed_total")
		}
	}

	cost("join", func() {
		each(func(i int) {
			name := fmt.Sprintf("web%05d.example.com", i)
			n, err := member.Open(member.Config{
				Config: fleet.Config{Config: cluster.Config(""), Name: "default"}, Node: name, StateDir: state + "/" + name, Version: "1.0.0", Lease: lease, HealthInterval: time.Minute,
			}, slog.New(slog.DiscardHandler))
			must(b, err)
			s := &simulated{job: &runner.Job{FactsFile: dir + "/facts.json"}, changed: make(chan struct{})}
			s.Member, agents[i] = member.Start(n, s), s
			run(i)
		})
		settle()
	})
	defer each(func(i int) { agents[i].Stop() })
	if all := r.run(dir+"/simmer", "fleet", "status"); !strings.Contains(all, fmt.Sprintf("%d nodes: %d ok.", size, size)) {
		b.Fatal(all[max(0, len(all)-500):])
	}
	b.ReportMetric(cluster.Metric("etcd_mvcc_db_total_size_in_use_in_bytes")/members/float64(size), "stored-B/node")
	cost("lease", func() { time.Sleep(lease) })
	b.ReportMetric(cluster.Metric("process_resident_memory_bytes")/1024/float64(size), "memory-KiB/node")
	timed("status", 7, "status")
	timed("status-by-fact", 3, "status", "--fact", "os.family=Debian")
	cost("run", func() { each(run); settle() })
	timed("pause-100", 1, "pause", "web000*")
	timed("pause-all", 1, "pause")
	r.run(dir+"/simmer", "fleet", "resume")
	cost("rollout", func() {
		r.run(dir+"/simmer", "fleet", "rollout", strings.Repeat("b", 40), "--soak", "1s")
		settle()
	})
	timed("status-after", 7, "status")
}
