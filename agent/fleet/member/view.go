package member

import (
	"context"
	"maps"
	"slices"

	"simmer/agent/fleet"
	"simmer/agent/fleet/etcd"
)

// A view is all that concerns one node, as it was at one moment. It is never changed.
type view struct {
	node     string
	revision int64
	rollouts []etcd.KV // what course is made of
	course   fleet.Course
	target   *fleet.Target // nil if it has none
	report   *fleet.Report // likewise
	orders   []etcd.KV
	answers  map[string]*fleet.Answer
	slots    int
}

// invited reports whether a running rollout asks the node to move now. v may be nil.
func (v *view) invited() bool { return v != nil && v.course.Active() && v.course.Invites(v.target) }

// stranded reports whether a rollout with AutoRollback has stopped short and left the node on its
// revision, which is pin. An agent that starts then must still notice a failure. v may be nil.
func (v *view) stranded(pin string) bool {
	if v == nil || !v.course.Reached(v.target) || v.course.Invites(v.target) {
		return false
	}
	return v.target.CanRollBack() && pin == v.target.To
}

// goal returns the Target that says where the node belongs, or nil if it has none.
func (v *view) goal() *fleet.Target { return v.course.Goal(v.node, v.target, v.report) }

func (n *Node) look(ctx context.Context) (*view, error) {
	me := n.conf.Node
	got, revision, err := n.Read(ctx, n.All(fleet.Rollouts), n.One(fleet.Targets, me), n.One(fleet.Reports, me),
		n.Under(fleet.Orders, me), n.Under(fleet.Answers, me), n.Under(fleet.Slots, me))
	if err != nil {
		return nil, n.note(ctx, err)
	}
	v := &view{node: me, revision: revision, rollouts: got[0], orders: got[3], answers: map[string]*fleet.Answer{}, slots: len(got[5])}
	if v.course, err = n.ReadCourse(v.rollouts); err == nil {
		v.target, err = fleet.First[fleet.Target](got[1])
	}
	if n.note(ctx, err) != nil {
		return nil, err
	}
	v.report, _ = fleet.First[fleet.Report](got[2]) // what the node wrote itself, it can write again
	for _, kv := range got[4] {
		_, kind := n.Split(fleet.Answers, kv.Key)
		v.answers[kind], _ = fleet.Decode[fleet.Answer](kv.Value)
	}
	return v, nil
}

// applyView acts on a view, and returns once any pause in it is in force.
func (m *Member) applyView(v *view) {
	m.takeOrders(v.orders, v.answers)
	m.update(func() {
		if m.view == nil || v.revision >= m.view.revision {
			m.view = v
			m.part.resume(v)
			m.part.judged(v)
		}
	})
}

// listen follows the node's orders and the rollout, with one watch each for as long as the
// session lasts. A whole fleet hears of a stage at once, so that costs etcd no read.
func (s *session) listen(ctx context.Context) error {
	m := s.member
	v, err := m.look(ctx)
	if err != nil {
		return err
	}
	m.obeying.Lock()
	clear(m.obeyed) // etcd's revisions may have gone back
	m.obeying.Unlock()
	m.update(func() {
		m.behind = 0
		if m.view != nil && m.view.revision > v.revision {
			m.view = v
		}
	})
	m.applyView(v)

	return together(ctx, func(ctx context.Context) error {
		return m.Watch(ctx, m.Under(fleet.Orders, m.conf.Node), v.revision, func(events []etcd.Event) {
			latest := map[string]etcd.KV{}
			for _, e := range events {
				latest[e.Key] = e.KV
				if e.Deleted {
					delete(latest, e.Key)
				}
			}
			m.takeOrders(slices.Collect(maps.Values(latest)), nil)
		})
	}, func(ctx context.Context) error {
		return m.Watch(ctx, m.All(fleet.Rollouts), v.revision, s.advance)
	}, s.renew)
}

// advance brings the view past some changes to the rollout. A new Rollout leaves it
// behind instead, since that means nothing without the Target that came with it.
func (s *session) advance(events []etcd.Event) {
	m := s.member
	m.update(func() {
		v := *m.view
		v.rollouts = slices.Clone(v.rollouts)
		for _, e := range events {
			if e.Modified <= m.view.revision {
				continue
			}
			if e.Key == m.Key(fleet.Current) {
				m.behind = e.Modified
			}
			v.rollouts = slices.DeleteFunc(v.rollouts, func(kv etcd.KV) bool { return kv.Key == e.Key })
			if !e.Deleted {
				v.rollouts = append(v.rollouts, e.KV)
			}
			v.revision = e.Modified
		}
		if m.behind > m.view.revision {
			m.behind = v.revision
			return
		}
		v.course, _ = m.ReadCourse(v.rollouts) // its Rollout has been read before
		m.view = &v
		m.part.judged(m.view)
	})
}

// renew looks again whenever the view has fallen behind.
func (s *session) renew(ctx context.Context) error {
	m := s.member
	for m.await(ctx, func() bool { return m.behind > m.view.revision }) {
		v, err := m.look(ctx)
		if err == nil {
			m.applyView(v)
		} else if !s.shouldRetry(ctx, err) {
			return err
		}
	}
	return nil
}
