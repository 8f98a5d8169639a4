package agent

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"simmer/agent/control"
	"simmer/runner/history"
)

// totals are counts since the agent started.
type totals struct {
	ok, failed            int // runs of the whole plan
	changed               int
	drifts, repairs, lost int
}

func (a *Agent) count(r *history.Record) {
	a.mu.Lock()
	defer a.mu.Unlock()
	t := &a.totals
	switch {
	case r.Cause == "drift":
		t.drifts++
		if r.OK() && !r.DryRun() {
			t.repairs++
		}
	case r.OK():
		t.ok++
	default:
		t.failed++
	}
	if r.Result != nil && !r.DryRun() {
		a.totals.changed += r.Result.Changed
	}
}

func (a *Agent) countLostReport() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.totals.lost++
}

// An exposition is text in Prometheus's format.
type exposition struct {
	strings.Builder
	name string
}

func (x *exposition) family(name, help string) *exposition {
	kind := "gauge"
	x.name = "simmer_" + name
	if strings.HasSuffix(name, "_total") {
		kind = "counter"
	}
	fmt.Fprintf(x, "# HELP %s %s\n# TYPE %s %s\n", x.name, help, x.name, kind)
	return x
}

// sample adds a number to the latest family. labels are names and values in turn.
func (x *exposition) sample(n float64, labels ...string) *exposition {
	x.WriteString(x.name)
	for i, opening := 0, "{"; i < len(labels); i, opening = i+2, "," {
		text := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(strings.ToValidUTF8(labels[i+1], "\uFFFD"))
		fmt.Fprintf(x, `%s%s="%s"`, opening, labels[i], text)
	}
	if len(labels) > 0 {
		x.WriteString("}")
	}
	x.WriteString(" " + strconv.FormatFloat(n, 'f', -1, 64) + "\n")
	return x
}

func (x *exposition) flag(is bool, labels ...string) {
	if is {
		x.sample(1, labels...)
	} else {
		x.sample(0, labels...)
	}
}

func (x *exposition) time(t time.Time) {
	if t.IsZero() {
		x.sample(0)
	} else {
		x.sample(float64(t.Unix()))
	}
}

func (a *Agent) metrics() string {
	a.mu.Lock()
	s, t := a.status, a.totals
	a.mu.Unlock()
	x := new(exposition)
	x.family("info", "What the agent is, and which revision it last applied.").sample(1, "version", s.Version, "node", s.Node, "revision", s.Revision)
	x.family("agent_up", "Whether the agent was running when this was written.").flag(s.State != control.Stopped)
	x.family("start_timestamp_seconds", "When the agent started.").time(s.Started)
	var running time.Time
	if s.State == control.Running {
		running = s.Since
	}
	x.family("running_since_timestamp_seconds", "When the run in progress began, or 0.").time(running)
	x.family("next_run_timestamp_seconds", "When the next run is due, or 0.").time(s.NextRun)
	x.family("last_success_timestamp_seconds", "When a run of the whole plan last succeeded, or 0.").time(s.LastSuccess)
	x.family("consecutive_failures", "Runs that have failed since one succeeded.").sample(float64(s.Failures))
	if r := s.LastRun; r != nil {
		x.family("last_run_timestamp_seconds", "When the last run of the whole plan began.").time(r.Began)
		x.family("last_run_duration_seconds", "How long it took, with its fetch and compile.").sample(r.Seconds)
		x.family("last_run_success", "Whether it succeeded.").flag(r.OK())
		if n := r.Result; n != nil {
			x.family("last_run_resources", "Its steps, by how they went.").
				sample(float64(n.Changed), "status", "changed").sample(float64(n.Unchanged), "status", "unchanged").
				sample(float64(n.Skipped), "status", "skipped").sample(float64(n.Failed), "status", "failed").
				sample(float64(n.Ignored), "status", "ignored").sample(float64(n.NotRun), "status", "not_run")
			x.family("owed_notifications", "Notifications that it left for the next run.").sample(float64(len(n.Owed)))
		}
	}
	x.family("runs_total", "Runs of the whole plan.").sample(float64(t.ok), "status", "ok").sample(float64(t.failed), "status", "failed")
	x.family("changes_total", "Resources that runs and repairs have changed.").sample(float64(t.changed))
	x.family("source_stale", "Whether the agent is on its last good revision, for want of a new one that works.").flag(s.Stale != "")
	x.family("source_down", "Whether that is because the source does not answer.").flag(s.SourceDown)
	x.family("unhealthy", "Whether a health check fails between runs.").flag(s.Unhealthy != "")
	x.family("paused", "Whether the agent is paused.").flag(s.Paused != nil)
	x.family("frozen", "Whether a freeze window is open.").flag(!s.FrozenUntil.IsZero())
	x.family("pinned", "Whether a revision is pinned.").flag(s.Pin != "")
	x.family("config_refused", "Whether the last reload was refused.").flag(s.ConfigErr != "")
	if s.Fleet != nil {
		x.family("fleet_down", "Whether the agent is out of touch with its fleet.").flag(s.Fleet.Error != "")
		if r := s.LastRun; r != nil && r.Result != nil {
			x.family("throttles_waiting", "Throttles that had no room for the last run.").sample(float64(len(r.Result.Waiting)))
			x.family("throttles_held", "Slots that the last run kept.").sample(float64(len(r.Result.Holding)))
		}
	}
	x.family("check_failed", "Whether status --check fails, for each of its reasons.")
	for _, check := range s.Checks(time.Now()) {
		x.flag(check.Failed, "reason", check.Reason)
	}
	fights := 0
	for _, d := range s.Drifted {
		if !d.HeldUntil.IsZero() {
			fights++
		}
	}
	x.family("watched_paths", "Paths that are watched for drift.").sample(float64(s.Watched))
	x.family("watched_things", "Services, accounts, packages, mounts and kernel settings that are watched.").sample(float64(s.WatchedThings))
	x.family("watch_degraded", "Whether some paths cannot be watched, and are polled.").flag(s.WatchErr != "")
	x.family("drifted_resources", "Resources that have drifted and are not repaired.").sample(float64(len(s.Drifted)))
	x.family("fought_resources", "Resources that something else keeps changing.").sample(float64(fights))
	x.family("drift_total", "Times that drift was found.").sample(float64(t.drifts))
	x.family("drift_repairs_total", "Times that drift was repaired.").sample(float64(t.repairs))
	x.family("report_failures_total", "Reports that a hook did not take.").sample(float64(t.lost))
	return x.String()
}

func (a *Agent) metricsHandler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		_, _ = io.WriteString(w, a.metrics()) // the client has gone
	})
}

// An exporter is the TCP listener, which serves the metrics and nothing else.
type exporter struct {
	mu      sync.Mutex
	address Address
	server  *http.Server
	socket  net.Listener
}

// listen moves to an address, or for "" stops. If it cannot, it stays where it was.
func (e *exporter) listen(address Address, metrics http.Handler, log *slog.Logger) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if address == e.address {
		return nil
	}
	old := e.address
	e.stop() // the two may share a port
	err := e.start(address, metrics, log)
	if err != nil {
		_ = e.start(old, metrics, log) // the first failure is the one to tell
	}
	return err
}

func (e *exporter) start(address Address, metrics http.Handler, log *slog.Logger) error {
	if address == "" {
		return nil
	}
	socket, err := net.Listen("tcp", string(address))
	if err != nil {
		return fmt.Errorf("cannot serve metrics: %w; change metrics_listen", err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", metrics)
	server := newServer(mux, log)
	server.ReadTimeout, server.WriteTimeout = server.ReadHeaderTimeout, server.ReadHeaderTimeout
	e.address, e.server, e.socket = address, server, socket
	go func() { _ = server.Serve(socket) }() // it ends with the socket
	log.Info("serving metrics", "url", "http://"+socket.Addr().String()+"/metrics")
	return nil
}

func (e *exporter) stop() {
	if e.server != nil {
		_, _ = e.server.Close(), e.socket.Close() // the server may not have taken the socket yet
	}
	e.address, e.server, e.socket = "", nil, nil
}

func (e *exporter) close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stop()
}
