package member

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"sync"
	"time"

	"simmer/agent/control"
	"simmer/agent/fleet"
	"simmer/agent/fleet/etcd"
)

const (
	// longRun is when a run starts to show in the status. A shorter one costs a single write.
	longRun = 2 * time.Second
	// leaveTimeout is all the time that a stopping agent gives etcd.
	leaveTimeout = 2 * time.Second
)

// A session is a stretch of time in which a Member knows what etcd holds of it. Whatever
// puts that in doubt ends it, and the next one starts by reading.
type session struct {
	member   *Member
	presence fleet.Presence
	lease    int64
	// fence is etcd's revision of the node's Presence. Each write is on that condition and
	// renews it, so one that was held up somewhere cannot land after a later one.
	fence  int64
	ledger ledger
	joined bool
}

// stayJoined keeps the node in the fleet until ctx ends.
func (m *Member) stayJoined(ctx context.Context) {
	s := &session{member: m, presence: load[fleet.Presence](m.Node, "instance")}
	if s.presence.Instance == "" {
		s.presence.Instance = rand.Text()
		save(m.Node, "instance", s.presence)
	}
	for rest := time.Duration(0); sleep(ctx, rest/2+mathrand.N(rest/2+1)); {
		began := time.Now()
		err := s.join(ctx)
		if err == nil {
			err = together(ctx, s.keepAlive, s.listen, s.publish, m.watchCards, s.campaign)
		}
		if ctx.Err() != nil {
			break
		}
		m.log.Debug("joining the fleet again", "because", err)
		if errors.Is(err, etcd.ErrDenied) {
			_ = m.note(ctx, fmt.Errorf(`%w, as "simmer fleet enroll %s" gives them`, err, m.conf.Node))
		} else if !errors.Is(err, errFenced) && !errors.Is(err, etcd.ErrGap) && !errors.Is(err, etcd.ErrNoLease) {
			_ = m.note(ctx, err)
		}
		// A whole fleet may be doing this at once.
		rest = min(max(2*rest, 200*time.Millisecond), m.conf.Lease/3)
		if time.Since(began) > m.conf.Lease {
			rest = m.conf.Lease / 20
		}
	}
	s.leave()
}

var errFenced = errors.New("the node's presence in etcd has changed")

func (s *session) join(ctx context.Context) error {
	m := s.member
	key := m.Key(fleet.Alive, m.conf.Node)
	got, _, err := m.Read(ctx, etcd.Key(key))
	if err != nil {
		return err
	}
	s.fence = 0
	var clash error
	for _, kv := range got[0] {
		s.fence = kv.Modified
		if string(kv.Value) != string(fleet.Encode(s.presence)) {
			clash = fmt.Errorf("another agent is in the fleet as %s; give each machine its own name with --node", m.conf.Node)
		}
	}
	m.Node.mu.Lock()
	m.clash = clash
	m.Node.mu.Unlock()
	fleet.Ring(m.touched)
	if clash != nil {
		return clash
	}
	if s.lease != 0 {
		err = m.KeepAlive(ctx, s.lease)
	}
	if s.lease == 0 || errors.Is(err, etcd.ErrNoLease) {
		s.lease, err = m.Grant(ctx, m.conf.Lease)
	}
	if err == nil {
		s.ledger, err = m.audit(ctx)
	}
	if err == nil {
		err = s.write(ctx, s.ledger.puts(m.wanted()))
	}
	if err == nil && !s.joined {
		s.joined = true
		m.log.Info("joined the fleet", "fleet", m.Name)
	}
	return err
}

// write renews the node's Presence, with ops. It outlasts an etcd that is down.
func (s *session) write(ctx context.Context, ops []etcd.Op) error {
	m := s.member
	key := m.Key(fleet.Alive, m.conf.Node)
	ops = append(ops, etcd.Put(key, fleet.Encode(s.presence), s.lease))
	for {
		result, err := m.Txn(ctx, []etcd.Cond{etcd.ModifiedAt(key, s.fence)}, ops...)
		if err == nil && !result.OK {
			// If the key has moved on under this lease, it was only an earlier try that landed.
			var got [][]etcd.KV
			got, _, err = m.Read(ctx, etcd.Key(key))
			if err == nil {
				if len(got[0]) == 0 || got[0][0].Lease != s.lease || got[0][0].Modified < s.fence {
					return errFenced
				}
				s.fence = got[0][0].Modified
				continue
			}
		}
		if err == nil {
			s.fence = result.Revision
			return m.note(ctx, nil)
		}
		if !s.shouldRetry(ctx, err) {
			return err
		}
	}
}

// shouldRetry reports whether err is worth another try, after a rest. An etcd that is slow
// or down does not end a session: if a whole fleet joined again, it would be slower still.
func (s *session) shouldRetry(ctx context.Context, err error) bool {
	m := s.member
	return errors.Is(m.note(ctx, err), etcd.ErrDown) && sleep(ctx, m.conf.Lease/6+mathrand.N(m.conf.Lease/6))
}

// together runs tasks until one ends, and returns why it did.
func together(ctx context.Context, tasks ...func(context.Context) error) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	var running sync.WaitGroup
	for _, task := range tasks {
		running.Go(func() { end(task(ctx)) })
	}
	running.Wait()
	return context.Cause(ctx)
}

func (s *session) keepAlive(ctx context.Context) error {
	m := s.member
	for sleep(ctx, m.conf.Lease/3) {
		err := m.KeepAlive(ctx, s.lease)
		if errors.Is(err, etcd.ErrNoLease) || m.note(ctx, err) != nil && !errors.Is(err, etcd.ErrDown) {
			return err
		}
	}
	return nil
}

// wanted returns what etcd should hold of the node.
func (m *Member) wanted() records {
	m.mu.Lock()
	defer m.mu.Unlock()
	s, me := m.agentStatus(), m.conf.Node
	s.LastRun = cmp.Or(m.lastRepair, s.LastRun)
	status := m.status(s, m.self)
	status.Unhealthy, status.Running = fleet.Clip(m.failingCheck), s.State == control.Running && time.Since(s.Since) >= longRun
	status.Runs = m.runsToPublish(s)
	want := maps.Clone(m.records)
	want[m.Key(fleet.Statuses, me)] = fleet.Encode(status)
	for kind, answer := range m.answers {
		want[m.Key(fleet.Answers, me, kind)] = fleet.Encode(answer)
	}
	if report := m.part.published(m.view, holdOf(s)); report != nil {
		want[m.Key(fleet.Reports, me)] = fleet.Encode(*report)
	}
	return want
}

func (s *session) publish(ctx context.Context) (err error) {
	m := s.member
	for {
		m.mu.Lock()
		changed, reaudit := m.changed, m.reaudit
		m.reaudit = false
		m.mu.Unlock()
		if reaudit {
			if s.ledger, err = m.audit(ctx); err != nil {
				return err
			}
		}
		want := m.wanted()
		if ops := s.ledger.puts(want); len(ops) > 0 {
			if err := s.write(ctx, ops); err != nil {
				clear(s.ledger)
				return err
			}
		}
		m.noteStored(want)
		var alarm <-chan time.Time
		if now := m.agentStatus(); now.State == control.Running && time.Since(now.Since) < longRun {
			alarm = time.After(longRun - time.Since(now.Since))
		}
		select {
		case <-changed:
		case <-alarm:
		case <-ctx.Done():
		}
		if !sleep(ctx, 20*time.Millisecond) { // the end of a run is several changes
			return nil
		}
	}
}

// noteStored takes in what etcd now holds of the node, for which a rollback may be waiting.
func (m *Member) noteStored(held records) {
	report, err := fleet.Decode[fleet.Report](held[m.Key(fleet.Reports, m.conf.Node)])
	if err != nil { // it has none
		return
	}
	m.mu.Lock()
	news := m.part.stored(report)
	m.mu.Unlock()
	if news {
		m.update(func() {})
	}
}

// leave has the node fall silent at once, with its last status in place.
func (s *session) leave() {
	m := s.member
	if !s.joined || m.trouble() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
	defer cancel()
	if ops := s.ledger.puts(m.wanted()); len(ops) == 0 || s.write(ctx, ops) == nil {
		_ = m.Revoke(ctx, s.lease) // it lapses by itself
	}
}
