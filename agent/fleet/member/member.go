package member

import (
	"context"
	"sync"
	"time"

	"simmer/agent/control"
	"simmer/agent/fleet"
	"simmer/runner"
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
	// ShowHealth puts the failure of a health check in the agent's status, or for "" takes it out.
	ShowHealth(failure string)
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

	mu           sync.Mutex
	changed      chan struct{} // closed when any of the following does
	view         *view         // nil until etcd has answered
	behind       int64         // a revision that the view has yet to reach
	self         self
	records      records // of self
	reaudit      bool    // another simmer on this machine may have written them
	answers      map[string]fleet.Answer
	part         participation
	tried        string          // the revision that the last run was to take, if any
	lastRepair   *history.Record // a repair since then that has failed, or waits
	checks       *plan.Checks    // nil if the plan has none
	failingCheck string          // the check that last failed
	recovered    bool            // the checks have begun to pass since a run that kept a slot
	holding      bool
	waits        []converge.Wait
	vacancy      bool // one of waits has had room
	searches     searches

	runs, publishedRuns fleet.Runs
}

// Start has an agent join the node's fleet, and keeps trying for as long as etcd does not
// answer. The Member owns n.
func Start(n *Node, agent Agent) *Member {
	m := &Member{
		Node: n, agent: agent, self: load[self](n, "self"),
		changed: make(chan struct{}), obeyed: map[string]int64{}, answers: map[string]fleet.Answer{},
	}
	m.records = n.selfRecords(m.self)
	m.runs = load[fleet.Runs](n, runsFile)
	m.publishedRuns = m.runs
	m.life, m.end = context.WithCancel(context.Background())
	agent.ShowFleet(&control.Fleet{Name: n.Name})
	for _, task := range []func(context.Context){m.stayJoined, m.watchStatus, m.triggerRuns, m.pinInPlace, m.probe, m.watchThrottles} {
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

// watchStatus wakes the other tasks when the agent's status changes, and tells the agent when
// etcd comes and goes.
func (m *Member) watchStatus(ctx context.Context) {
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
		m.applyView(b.view)
	}
	return b
}

// Ran takes in a run of the whole plan, while its revision is still open.
func (m *Member) Ran(ctx context.Context, b *Briefing, o runner.Outcome) {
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
	runs := m.addRun(o.Record)
	used := map[peers.Query]roll{}
	for _, a := range b.snapshot.asked {
		used[a.Query] = a.roll()
	}
	m.update(func() {
		m.self, m.records, m.reaudit = now, m.selfRecords(now), m.reaudit || foreign
		m.runs = runs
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
		if settled(o) {
			m.failingCheck = ""
		}
		m.tried, m.lastRepair, m.waits, m.holding = b.Use.Pin, nil, nil, false
		m.noteSlots(o.Record.Result)
		m.part.ran(b.view, m.view, b.Use.Pin, o, time.Now())
	})
	m.showHealth()
}

// Follow has the member try the checks of a plan that an earlier run applied.
func (m *Member) Follow(p *plan.Plan) { m.update(func() { m.checks = p.Checks() }) }

// Repaired takes in a repair of drift, which can fail, or wait for a slot, as a run can.
func (m *Member) Repaired(r *history.Record) {
	var runs fleet.Runs
	if !r.Quiet() {
		runs = m.addRun(r)
	}
	m.update(func() {
		if runs != nil {
			m.runs = runs
		}
		m.noteSlots(r.Result)
		switch {
		case interrupted(r):
		case !r.OK() || len(r.Result.Waiting) > 0:
			m.lastRepair = r.Brief()
			m.part.repaired(m.view, r)
		case len(r.Result.Owed)+len(r.Result.Holding) == 0:
			m.lastRepair = nil
		}
	})
}

func (m *Member) noteSlots(result *converge.Result) {
	m.vacancy, m.recovered = false, false
	if result != nil {
		m.waits, m.holding = append(m.waits, result.Waiting...), m.holding || len(result.Holding) > 0
	}
}
