package member

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"sync"
	"time"

	"simmer/agent/control"
	"simmer/agent/fleet"
	"simmer/runner/converge"
	"simmer/runner/history"
	"simmer/runner/peers"
	"simmer/runner/plan"
)

// An Agent is what a Member needs of one.
type Agent interface {
	control.Agent
	// ShowFleet puts the membership in the agent's status.
	ShowFleet(*control.Fleet)
}

// A Member keeps an agent in its fleet. Each of its goroutines compares how things are with
// how they should be whenever either changes, so none depends on having seen every event.
type Member struct {
	*Node
	agent Agent
	life  context.Context
	end   context.CancelFunc
	tasks sync.WaitGroup

	obeying sync.Mutex
	obeyed  map[string]int64 // etcd's revision of the last order of each kind

	mu       sync.Mutex
	changed  chan struct{} // closed when any of the following does
	view     *view         // nil until etcd has answered
	behind   int64         // a revision that the view has yet to reach
	self     self
	records  records // of self
	reaudit  bool    // another simmer on this machine may have written them
	answers  map[string]fleet.Answer
	part     part
	tried    string          // the revision that the last run was to take, if any
	mishap   *history.Record // a repair since then that has failed, or waits
	checks   *plan.Checks    // nil if the plan has none
	sickness string          // the check that last failed
	mended   bool            // the checks have begun to pass since a run that kept a slot
	holding  bool
	waits    []converge.Wait
	vacancy  bool // one of waits has had room
	searches searches
}

// Start has an agent join the node's fleet, and keeps trying for as long as etcd does not
// answer. The Member owns n.
func Start(n *Node, agent Agent) *Member {
	m := &Member{Node: n, agent: agent, changed: make(chan struct{}), obeyed: map[string]int64{}, answers: map[string]fleet.Answer{}, self: load[self](n, "self")}
	m.records = n.selfRecords(m.self)
	m.life, m.end = context.WithCancel(context.Background())
	agent.ShowFleet(&control.Fleet{Name: n.Name})
	for _, task := range []func(context.Context){m.attend, m.relay, m.prompt, m.anchor, m.probe, m.queue} {
		m.tasks.Go(func() { task(m.life) })
	}
	return m
}

// Stop publishes the last status, if etcd answers quickly, and gives up the lease.
func (m *Member) Stop() {
	m.end()
	m.tasks.Wait()
	m.Close()
	m.agent.ShowFleet(nil)
}

func (m *Member) update(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	close(m.changed)
	m.changed = make(chan struct{})
}

// relay wakes the other tasks when the agent's status changes, and tells the agent when
// etcd comes and goes.
func (m *Member) relay(ctx context.Context) {
	for {
		s, changed := m.agent.Status()
		m.update(func() {})
		switch err := m.trouble(); {
		case s.Fleet == nil || (err == nil) == (s.Fleet.Error == ""):
		case err != nil:
			m.log.Warn("out of touch with the fleet", "error", err)
			m.agent.ShowFleet(&control.Fleet{Name: m.Name, Error: err.Error(), Since: time.Now()})
		default:
			m.log.Info("in touch with the fleet again")
			m.agent.ShowFleet(&control.Fleet{Name: m.Name})
		}
		select {
		case <-changed:
		case <-m.touched:
		case <-ctx.Done():
			return
		}
	}
}

// await reports whether ready, which is called under the lock, came to hold before ctx ended.
func (m *Member) await(ctx context.Context, ready func() bool) bool {
	return m.awaitTime(ctx, func() (time.Time, bool) { return time.Time{}, ready() })
}

// awaitTime is await for a condition that must also have reached its time.
func (m *Member) awaitTime(ctx context.Context, ready func() (at time.Time, is bool)) bool {
	for ctx.Err() == nil {
		m.mu.Lock()
		at, is := ready()
		changed := m.changed
		m.mu.Unlock()
		var alarm <-chan time.Time
		if wait := time.Until(at); is && wait <= 0 {
			return true
		} else if is {
			alarm = time.After(wait)
		}
		select {
		case <-changed:
		case <-alarm:
		case <-ctx.Done():
		}
	}
	return false
}

// while runs work until holds, which is called under the lock, stops holding. It returns
// only an error that work met by itself.
func (m *Member) while(ctx context.Context, holds func() bool, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		m.await(ctx, func() bool { return !holds() })
		cancel()
	}()
	err := work(ctx)
	if ctx.Err() == nil {
		return err
	}
	return nil
}

func (m *Member) agentStatus() control.Status {
	s, _ := m.agent.Status()
	return s
}

// Brief asks the fleet how to run, and first obeys any pause that it has not yet heard of.
func (m *Member) Brief(ctx context.Context) *Briefing {
	s := m.agentStatus()
	b := m.Node.Brief(ctx, s.Pin, s.Revision)
	b.snapshot.latest = m.latestRoll
	if b.view != nil {
		m.takeUp(b.view)
	}
	return b
}

// Ran takes in a run of the whole plan, while its revision is still open.
func (m *Member) Ran(ctx context.Context, b *Briefing, o Outcome) {
	b.snapshot.keep()
	m.mu.Lock()
	was := m.self
	m.mu.Unlock()
	stored := load[self](m.Node, "self")
	foreign := stored.Facts != nil && string(fleet.Encode(stored)) != string(fleet.Encode(was))
	if foreign {
		was = stored
	}
	now := m.learn(ctx, was, o)
	save(m.Node, "self", now)
	used := map[peers.Query]roll{}
	for _, a := range b.snapshot.asked {
		used[a.Query] = a.roll()
	}
	m.update(func() {
		m.self, m.records, m.reaudit = now, m.selfRecords(now), m.reaudit || foreign
		if o.Record.Cause == searchCause {
			m.noteEcho(string(fleet.Encode(now.Card)) != string(fleet.Encode(was.Card)))
		}
		m.searches.used, m.searches.unanswered = used, b.snapshot.unanswered
		if o.Held {
			return
		}
		if o.Plan != nil && !o.Record.DryRun() {
			m.checks = o.Plan.Checks()
		}
		if o.settled() {
			m.sickness = ""
		}
		m.tried, m.mishap, m.waits, m.holding = b.Use.Pin, nil, nil, false
		m.noteSlots(o.Record.Result)
		m.judgeRun(b, o)
	})
}

// Repaired takes in a repair of drift, which can fail, or wait for a slot, as a run can.
func (m *Member) Repaired(r *history.Record) {
	m.update(func() {
		m.noteSlots(r.Result)
		switch {
		case interrupted(r):
		case !r.OK() || len(r.Result.Waiting) > 0:
			m.mishap = r.Brief()
			if fault := faultOf(r, ""); fault != "" && m.part.converged() {
				m.failPart(fault)
			}
		case len(r.Result.Owed)+len(r.Result.Holding) == 0:
			m.mishap = nil
		}
	})
}

func (m *Member) noteSlots(result *converge.Result) {
	m.vacancy, m.mended = false, false
	if result != nil {
		m.waits, m.holding = append(m.waits, result.Waiting...), m.holding || len(result.Holding) > 0
	}
}

// queue watches for room in the throttles that the last run could not enter.
func (m *Member) queue(ctx context.Context) {
	var waits []converge.Wait
	for m.await(ctx, func() bool { waits = m.waits; return len(waits) > 0 && !m.vacancy && m.idle() }) {
		_ = m.while(ctx, func() bool { return reflect.DeepEqual(waits, m.waits) && m.idle() }, func(ctx context.Context) error {
			if m.awaitVacancy(ctx, waits) {
				m.update(func() { m.vacancy = true })
			}
			return nil
		})
	}
}

// idle reports whether the agent would start a real run now, if it were asked.
func (m *Member) idle() bool {
	s := m.agentStatus()
	return s.State == control.Idle && s.Paused == nil && s.FrozenUntil.IsZero()
}

// due returns the cause of a run that the fleet calls for, and how long to put it off.
func (m *Member) due() (cause string, delay time.Duration) {
	if m.view == nil || !m.idle() || m.trouble() != nil {
		return "", 0
	}
	s, c := m.agentStatus(), m.view.course
	here := cmp.Or(s.Pin, s.Revision)
	to := c.Destination(m.view.target, here)
	m.Node.mu.Lock()
	unsettled := m.inDoubt && m.view.slots+len(m.claims) > 0
	m.Node.mu.Unlock()
	switch {
	case c.Active() && c.Invites(m.view.target) && !m.part.in(c), to != "" && to != cmp.Or(m.tried, here):
		return "rollout", m.stagger(c.Size())
	case m.vacancy, m.mended, unsettled:
		return "throttle", 0
	case m.searches.outdated():
		return searchCause, m.searches.delay()
	}
	return "", 0
}

// prompt starts the runs that the fleet calls for. One that leaves its own cause standing
// is repeated ever more slowly.
func (m *Member) prompt(ctx context.Context) {
	var cause, last string
	var since time.Time
	var rest time.Duration
	for m.awaitTime(ctx, func() (time.Time, bool) {
		now, delay := m.due()
		if now != cause {
			cause, since = now, time.Now()
		}
		if cause == last {
			delay = max(delay, rest)
		}
		return since.Add(delay), cause != ""
	}) {
		m.mu.Lock()
		used := m.searches.used
		m.mu.Unlock()
		_, _ = m.agent.Trigger(ctx, control.Request{Cause: cause}, nil) // the status tells how it went
		m.await(ctx, func() bool { return m.agentStatus().State != control.Running })
		m.mu.Lock()
		again, _ := m.due()
		moved := !maps.EqualFunc(used, m.searches.used, maps.Equal)
		m.mu.Unlock()
		rest = min(max(2*rest, time.Second), 30*time.Second)
		if again != cause || moved {
			rest = 0
		}
		last, cause = cause, ""
	}
}
