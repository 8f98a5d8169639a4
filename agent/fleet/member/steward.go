package member

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"simmer/agent/fleet"
	"simmer/agent/fleet/etcd"
)

// campaign offers the node as the steward of each rollout that has none. A node that may not
// write a steward's keys is never one.
func (s *session) campaign(ctx context.Context) error {
	m := s.member
	var c fleet.Course
	vacant := func() bool {
		return m.view != nil && m.view.course.Active() && (m.view.course.Steward == "" || m.view.course.Steward == m.conf.Node)
	}
	for m.await(ctx, func() bool {
		if vacant() {
			c = m.view.course
		}
		return vacant()
	}) {
		err := m.while(ctx, func() bool { return vacant() && m.view.course.Modified == c.Modified }, func(ctx context.Context) error {
			// The first of a crowd comes at once, and the others hear of it before their time.
			if c.Steward == "" && !sleep(ctx, rand.N(min(time.Duration(c.Size()+1)*10*time.Millisecond, 30*time.Second))) {
				return nil
			}
			if err := s.serve(ctx); err != nil {
				return err
			}
			sleep(ctx, time.Second) // the news of who is steward, or of the end, cuts this short
			return nil
		})
		if errors.Is(err, etcd.ErrDenied) {
			<-ctx.Done()
		} else if err != nil {
			return err
		}
	}
	return nil
}

// serve makes the node the steward, unless another is, and sees the rollout to its end.
func (s *session) serve(ctx context.Context) error {
	m := s.member
	got, revision, err := m.Read(ctx, m.All(fleet.Rollouts))
	if err != nil {
		return err
	}
	c, err := m.ReadCourse(got[0])
	if err != nil || !c.Active() || c.Steward != "" && c.Steward != m.conf.Node {
		return err
	}
	key := m.Key(fleet.Stewards, m.conf.Node)
	result, err := m.Txn(ctx, []etcd.Cond{etcd.UnchangedSince(m.All(fleet.Rollouts), revision)}, etcd.Put(key, fleet.Encode(s.presence), s.lease))
	if err != nil || !result.OK {
		return err
	}
	m.log.Info("this node is the steward of a rollout", "rollout", c.ID)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	began := time.Now()
	mirror, err := m.Mirror(ctx, fleet.Targets, fleet.Reports, fleet.Alive)
	if err != nil {
		return err
	}
	keys, err := mirror.Copy()
	if err != nil {
		return err
	}
	st := &steward{session: s, key: key, term: result.Revision, tally: newTally(c, s.targets(keys), began)}
	return st.follow(ctx, mirror)
}

// targets returns each node's Target, or nil for one that cannot be read.
func (s *session) targets(keys fleet.Copy) map[string]*fleet.Target {
	targets := map[string]*fleet.Target{}
	for _, kv := range keys[fleet.Targets] {
		name, _ := s.member.Split(fleet.Targets, kv.Key)
		targets[name], _ = fleet.Decode[fleet.Target](kv.Value)
	}
	return targets
}

// A steward connects a tally to etcd. Only the steward hears from every node, so a
// rollout's load on etcd grows with the number of nodes, and not with its square.
type steward struct {
	session *session
	key     string // says that the node is the steward
	term    int64  // etcd's revision of key, which with the rollout's fences each verdict
	tally   *tally
}

func (st *steward) follow(ctx context.Context, mirror *fleet.Mirror) error {
	m := st.session.member
	for {
		began := time.Now()
		keys, err := mirror.Copy()
		if err != nil {
			return err
		}
		var heard int64 // etcd's revision of the latest report
		for _, kv := range keys[fleet.Reports] {
			heard = max(heard, kv.Modified)
		}
		reports := fleet.ByNode[fleet.Report](m.Fleet, keys, fleet.Reports)
		st.tally.observe(m.Nodes(keys, fleet.Targets), m.Nodes(keys, fleet.Alive), reports, time.Now())
		if next, news := st.tally.decide(time.Now()); news {
			if goOn, err := st.announce(ctx, next, heard); !goOn {
				return err
			}
			fleet.Ring(mirror.Changed)
		}
		if !sleep(ctx, max(20*time.Millisecond, 4*time.Since(began))) {
			return nil
		}
		select {
		case <-mirror.Changed:
		case <-time.After(time.Until(st.tally.deadline())):
		case <-ctx.Done():
			return nil
		}
	}
}

// announce stores a verdict, and reports whether the steward has more to do. A stage passes
// only if no report has come that the verdict did not take in.
func (st *steward) announce(ctx context.Context, next fleet.Progress, heard int64) (goOn bool, err error) {
	s, m := st.session, st.session.member
	fences := []etcd.Cond{etcd.ModifiedAt(st.key, st.term), etcd.ModifiedAt(m.Key(fleet.Current), st.tally.course.Modified)}
	renewal := etcd.Put(st.key, fleet.Encode(s.presence), s.lease)
	if next.State != fleet.Running {
		renewal = etcd.Delete(etcd.Key(st.key))
	}
	if next.State != fleet.Halted {
		fences = append(fences, etcd.UnchangedSince(m.All(fleet.Reports), heard))
	}
	result, err := m.Txn(ctx, fences, etcd.Put(m.Key(fleet.Verdicts, m.conf.Node), fleet.Encode(next), 0), renewal)
	if err != nil {
		return false, err
	}
	if !result.OK { // if it was only for a report, the mirror is about to show that
		still, err := m.Txn(ctx, fences[:2])
		return still.OK, err
	}
	st.term = result.Revision
	st.tally.advance(next, time.Now())
	m.log.Info("the rollout has moved on", "rollout", next.Rollout, "state", next.State, "stage", next.Stage+1)
	return st.tally.course.Active(), nil
}
