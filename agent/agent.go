// Package agent keeps a machine converged for as long as it runs: on a schedule, on
// request, and when what it manages drifts. One goroutine does all the running, so there
// are never two runs at once. The others only ask, and read the status.
package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"simmer/agent/control"
	"simmer/internal/terminal"
	"simmer/runner/converge"
	"simmer/runner/history"
)

// An Agent is one node's. It implements control.Agent.
type Agent struct {
	files    control.Files
	config   atomic.Pointer[Config]
	requests chan *request
	wakeUps  chan struct{} // something that the loop goes by has changed
	ended    chan struct{}

	controlMu sync.Mutex // held while a pause or a pin is stored, or the settings are replaced
	exporter  exporter

	mu      sync.Mutex
	status  control.Status
	changed chan struct{}
	totals  totals
}

var _ control.Agent = (*Agent)(nil)

// New returns an agent that takes up where the last one left off. It starts nothing.
func New(c Config) (*Agent, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	a := &Agent{
		files: control.Files(c.StateDir), requests: make(chan *request), wakeUps: make(chan struct{}, 1),
		ended: make(chan struct{}), changed: make(chan struct{}),
	}
	var err error
	if a.status, err = a.files.Status(); err != nil {
		return nil, err
	}
	a.config.Store(&c)
	a.update(func(s *control.Status) {
		s.Node, s.Version, s.PID, s.Started, s.State = c.Node, c.Version, os.Getpid(), time.Now(), control.Idle
		s.Died = false
	})
	return a, nil
}

func (a *Agent) log() *slog.Logger { return a.config.Load().Log }

// Status implements control.Agent.
func (a *Agent) Status() (control.Status, <-chan struct{}) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.status, a.changed
}

// update changes the status, and tells its observers if that makes a difference.
func (a *Agent) update(change func(*control.Status)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	before := a.status
	change(&a.status)
	if a.status.State != before.State {
		a.status.Since = time.Now()
	}
	if !reflect.DeepEqual(before, a.status) {
		close(a.changed)
		a.changed = make(chan struct{})
	}
}

// enter changes the state, unless the agent is on its way out.
func (a *Agent) enter(state string) {
	a.update(func(s *control.Status) {
		if s.State != control.Stopping {
			s.State = state
		}
	})
}

func (a *Agent) wake() {
	select {
	case a.wakeUps <- struct{}{}:
	default:
	}
}

// Pause implements control.Agent. One that cannot be stored still holds until a restart.
func (a *Agent) Pause(p control.Pause) error {
	p.Since = time.Now()
	if !p.Holds(p.Since) {
		return errors.New("cannot pause until a time that has passed")
	}
	a.controlMu.Lock()
	defer a.controlMu.Unlock()
	before, _ := a.Status()
	pauses := before.Pauses.With(p)
	a.update(func(s *control.Status) { s.SetPauses(pauses) })
	a.log().Info(terminal.Safe(p.String()))
	a.wake()
	if err := a.files.SetPauses(pauses); err != nil {
		return fmt.Errorf("the agent is paused, but only until it restarts: %w", err)
	}
	return nil
}

// Resume implements control.Agent.
func (a *Agent) Resume(kind control.PauseKind) error {
	a.controlMu.Lock()
	defer a.controlMu.Unlock()
	before, _ := a.Status()
	left := before.Pauses.Resumed(kind).Holding(time.Now())
	if err := a.files.SetPauses(left); err != nil {
		return err
	}
	a.update(func(s *control.Status) { s.SetPauses(left) })
	if len(left) == 0 {
		a.log().Info("resumed")
	} else {
		a.log().Info(terminal.Safe("still " + left.Longest().String()))
	}
	a.wake()
	return nil
}

// Pin implements control.Agent.
func (a *Agent) Pin(revision string) error {
	a.controlMu.Lock()
	defer a.controlMu.Unlock()
	if s, _ := a.Status(); s.Pin == revision {
		return nil
	}
	if err := a.files.SetPin(revision); err != nil {
		return err
	}
	a.update(func(s *control.Status) { s.Pin = revision })
	return nil
}

// ShowFleet implements member.Agent.
func (a *Agent) ShowFleet(f *control.Fleet) { a.update(func(s *control.Status) { s.Fleet = f }) }

// A request is a trigger on its way to the loop.
type request struct {
	control.Request
	events func(converge.Event)
	done   chan struct{}
	record *history.Record
	err    error
}

// Trigger implements control.Agent.
func (a *Agent) Trigger(ctx context.Context, r control.Request, events func(converge.Event)) (*history.Record, error) {
	var mu sync.Mutex // no event may follow the return
	tell := func(e converge.Event) {
		mu.Lock()
		defer mu.Unlock()
		if events != nil {
			events(e)
		}
	}
	defer func() {
		mu.Lock()
		defer mu.Unlock()
		events = nil
	}()
	if s, _ := a.Status(); s.State == control.Running {
		tell(converge.Event{Kind: converge.Logged, Level: slog.LevelInfo, Text: "waiting for the run in progress"})
	}
	req := &request{Request: r, events: tell, done: make(chan struct{})}
	select {
	case a.requests <- req:
	case <-a.ended:
		return nil, errors.New("cannot run now: the agent is stopping")
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	select {
	case <-req.done:
		return req.record, req.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Reload puts new settings in place of the old, for every run that begins after it.
// If read fails or the settings are bad, the old ones stay, and the status says why.
func (a *Agent) Reload(read func() (Config, error)) {
	a.controlMu.Lock()
	defer a.controlMu.Unlock()
	defer a.wake() // either way, the loop looks at the binary
	c, err := read()
	if err == nil {
		err = c.check()
	}
	if err == nil && c.StateDir != string(a.files) {
		err = errors.New("state_dir cannot change while the agent runs; restart it")
	}
	if err == nil {
		err = a.exporter.listen(c.MetricsListen, a.metricsHandler(), c.Log)
	}
	if err != nil {
		logError(a.log(), slog.LevelError, "the new settings are refused, and the old ones hold", err.Error())
		a.update(func(s *control.Status) { s.ConfigErr = err.Error() })
		return
	}
	a.config.Store(&c)
	a.update(func(s *control.Status) { s.ConfigErr = "" })
	c.Log.Info("reread the settings", "schedule", c.Schedule.String(), "drift", c.Drift)
}
