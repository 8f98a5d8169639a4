package agent

import (
	"context"
	"log/slog"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"simmer/agent/control"
	"simmer/internal/atomicfile"
	"simmer/internal/terminal"
)

const (
	shutdownGrace = 2 * time.Second // for clients to read the end of a run
	// restAfter is how long the status must stand before memory goes back to the system.
	restAfter = time.Second
)

// Run serves the control socket and keeps the machine converged. Once soft ends, it ends
// the step at hand, records the run and returns nil. hard kills that step's command too.
// It may be called once, and may return ErrReplaced.
func (a *Agent) Run(soft, hard context.Context, manager *Manager) error {
	socket, err := a.files.Listen()
	if err != nil {
		close(a.ended)
		return err
	}
	defer socket.Release()
	a.controlMu.Lock()
	c := a.config.Load()
	pauses, err := a.files.Pauses() // one may have been stored while there was no socket to tell
	if err == nil {
		a.update(func(s *control.Status) { s.SetPauses(pauses) })
		err = a.exporter.listen(c.MetricsListen, a.metricsHandler(), c.Log)
	}
	a.controlMu.Unlock()
	if err != nil {
		close(a.ended)
		return err
	}
	defer a.exporter.close()
	server := newServer(control.Routes(a, a.files, a.metricsHandler()), c.Log)
	go func() { _ = server.Serve(socket) }() // it ends with the socket
	defer func() {
		ctx, cancel := context.WithTimeout(hard, shutdownGrace)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close()
		}
	}()
	c.Log.Info("the agent has started", "version", c.Version, "node", c.Node, "source", c.Source, "schedule", c.Schedule.String(), "drift", c.Drift)
	me := findSelf(manager.unit())
	defer me.close()
	return a.operate(soft, hard, manager, me)
}

// operate is Run without its sockets.
func (a *Agent) operate(soft, hard context.Context, manager *Manager, me *self) error {
	l := &loop{Agent: a, soft: soft, hard: hard, self: me, reports: startReporter(hard, a.countLostReport)}
	l.adopt()
	l.describe()
	manager.Ready()
	stopping := sync.OnceFunc(func() {
		manager.tell("STOPPING=1")
		a.update(func(s *control.Status) {
			if s.State != control.Stopped {
				s.State = control.Stopping
			}
		})
	})
	defer context.AfterFunc(soft, stopping)()
	var publisher sync.WaitGroup
	publisher.Go(func() { a.publish(manager) })
	err := l.run()
	if soft.Err() != nil { // an idle agent can be gone before that goroutine has run
		stopping()
	}
	close(a.ended)
	l.reports.flush(l.conf.ReportTimeout)
	a.update(func(s *control.Status) { s.State, s.NextRun = control.Stopped, time.Time{} })
	publisher.Wait()
	return err
}

func newServer(h http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler: h, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute, MaxHeaderBytes: 16 << 10,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
}

// publish passes each status on to the service manager and the metrics file, until the last.
func (a *Agent) publish(manager *Manager) {
	var pulse <-chan time.Time
	if every := manager.pulse(); every > 0 {
		ticker := time.NewTicker(every)
		defer ticker.Stop()
		pulse = ticker.C
	}
	rest := time.NewTimer(restAfter)
	defer rest.Stop()
	for failing := false; ; {
		s, changed := a.Status()
		manager.tell("STATUS=" + headline(s))
		if path := a.config.Load().MetricsFile; path != "" {
			err := atomicfile.WriteText(path, 0o644, a.metrics())
			if err != nil && !failing {
				a.log().Warn(err.Error())
			}
			failing = err != nil
		}
		if s.State == control.Stopped {
			return
		}
		for rest.Reset(restAfter); changed != nil; {
			select {
			case <-changed:
				changed = nil
			case <-pulse:
				a.Status() // a lock that is stuck must starve the watchdog
				manager.tell("WATCHDOG=1")
			case <-rest.C:
				if s.State == control.Idle {
					debug.FreeOSMemory()
				}
			}
		}
	}
}

// headline is a status in one line.
func headline(s control.Status) string {
	text := s.State
	if s.Paused != nil {
		text += ", " + s.Paused.String()
	} else if !s.FrozenUntil.IsZero() {
		text += ", in a freeze window"
	}
	if s.LastRun != nil {
		text += "; last run: " + s.LastRun.Outcome()
	}
	if s.Stale != "" {
		text += "; STALE, on the last good revision"
	}
	if s.ConfigErr != "" {
		text += "; the new settings were refused"
	}
	if s.Fleet != nil && s.Fleet.Error != "" {
		text += "; out of touch with the fleet"
	}
	if len(s.Drifted) > 0 {
		text += "; " + terminal.Count(len(s.Drifted), "resource") + " drifted"
	}
	if s.State == control.Idle && !s.NextRun.IsZero() {
		text += "; next run " + s.NextRun.Local().Format(time.DateTime)
	}
	return terminal.Safe(text)
}
