package member

import (
	"context"
	"maps"
	"slices"
	"time"

	"simmer/agent/fleet"
	"simmer/agent/fleet/etcd"
	"simmer/runner/peers"
)

// searchCause is that of a run for a changed answer.
const searchCause = "search"

// The least and the most that such a run is put off. Changes come in bursts.
const (
	searchDelay = 200 * time.Millisecond
	mostEcho    = 5 * time.Minute
)

// searches is what a Member knows of the answers that its plan rests on.
type searches struct {
	used   map[peers.Query]roll // by the last run
	latest map[peers.Query]roll // in etcd; nil while no watch follows it
	// unanswered says that the last run lacked one.
	unanswered bool
	// echo grows while each run for a changed answer changes the node's own card, and so
	// perhaps an answer again. echoed is when the last one did.
	echo   time.Duration
	echoed time.Time
}

func (s searches) delay() time.Duration {
	if time.Since(s.echoed) < s.echo {
		return s.echo
	}
	return searchDelay
}

// noteEcho takes in a run for a changed answer.
func (m *Member) noteEcho(cardChanged bool) {
	s := &m.searches
	if !cardChanged || time.Since(s.echoed) > s.echo+time.Minute {
		s.echo = 0
	}
	if !cardChanged {
		return
	}
	s.echo, s.echoed = min(max(2*s.echo, searchDelay), mostEcho), time.Now()
	if s.echo > time.Second {
		m.log.Warn("each run for a changed search changes this node's exports, so the next must wait; export only what holds still", "wait", s.echo)
	}
}

func (s searches) outdated() bool {
	for q, now := range s.latest {
		if used, asked := s.used[q]; asked && !maps.Equal(used, now) {
			return true
		}
	}
	return s.unanswered
}

func (m *Member) latestRoll(q peers.Query) roll {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.searches.latest[q])
}

// watchCards keeps searches.latest. A node whose recipes do not search watches nothing.
func (m *Member) watchCards(ctx context.Context) error {
	defer m.update(func() { m.searches.latest = nil })
	queries := func() []peers.Query { return slices.Collect(maps.Keys(m.searches.used)) }
	for {
		var watched []peers.Query
		if !m.await(ctx, func() bool { watched = queries(); return len(watched) > 0 }) {
			return nil
		}
		err := m.while(ctx, func() bool {
			now := queries()
			return len(now) > 0 && !slices.ContainsFunc(now, func(q peers.Query) bool { return !slices.Contains(watched, q) })
		}, func(ctx context.Context) error { return m.followCards(ctx, watched) })
		m.update(func() { m.searches.latest = nil })
		if err != nil {
			return err
		}
	}
}

func (m *Member) followCards(ctx context.Context, queries []peers.Query) error {
	kvs, revision, err := m.List(ctx, m.All(fleet.Cards), 0)
	if err != nil {
		return err
	}
	latest := map[peers.Query]roll{}
	for _, q := range queries {
		latest[q] = roll{}
	}
	apply := func(kv etcd.KV, deleted bool) {
		name, _ := m.Split(fleet.Cards, kv.Key)
		c := readCard(kv.Value)
		for q, r := range latest {
			switch used := m.searches.used[q][name]; {
			case c.Card != nil && !c.Forgotten && q.Matches(c.Card.Card):
				r[name] = c.fingerprint
			case c.Card == nil && !deleted && used != "":
				r[name] = used
			default:
				delete(r, name)
			}
		}
	}
	m.update(func() {
		for _, kv := range kvs {
			apply(kv, false)
		}
		m.searches.latest = latest
	})
	return m.Watch(ctx, m.All(fleet.Cards), revision, func(events []etcd.Event) {
		m.update(func() {
			for _, e := range events {
				apply(e.KV, e.Deleted)
			}
		})
	})
}
