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
	var c fleet.Course
	vacant := func() bool {
		return s.view != nil && s.view.course.Active() && (s.view.course.Steward == "" || s.view.course.Steward == s.conf.Node)
	}
	for s.await(ctx, func() bool {
		if vacant() {
			c = s.view.course
		}
		return vacant()
	}) {
		err := s.while(ctx, func() bool { return vacant() && s.view.course.Modified == c.Modified }, func(ctx context.Context) error {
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
	got, revision, err := s.Read(ctx, s.All(fleet.Rollouts))
	if err != nil {
		return err
	}
	c, err := s.ReadCourse(got[0])
	if err != nil || !c.Active() || c.Steward != "" && c.Steward != s.conf.Node {
		return err
	}
	key := s.Key(fleet.Stewards, s.conf.Node)
	result, err := s.Txn(ctx, []etcd.Cond{etcd.UnchangedSince(s.All(fleet.Rollouts), revision)}, etcd.Put(key, fleet.Encode(s.presence), s.lease))
	if err != nil || !result.OK {
		return err
	}
	s.log.Info("this node is the steward of a rollout", "rollout", c.ID)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	began := time.Now()
	mirror, err := s.Mirror(ctx, fleet.Targets, fleet.Reports, fleet.Alive)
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
		name, _ := s.Split(fleet.Targets, kv.Key)
		target, err := fleet.Decode[fleet.Target](kv.Value)
		if err != nil {
			target = nil
		}
		targets[name] = target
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
	s := st.session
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
		reports := fleet.ByNode[fleet.Report](s.Fleet, keys, fleet.Reports)
		st.tally.observe(s.Nodes(keys, fleet.Targets), s.Nodes(keys, fleet.Alive), reports, time.Now())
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
	s := st.session
	fences := []etcd.Cond{etcd.ModifiedAt(st.key, st.term), etcd.ModifiedAt(s.Key(fleet.Current), st.tally.course.Modified)}
	renewal := etcd.Put(st.key, fleet.Encode(s.presence), s.lease)
	if next.State != fleet.Running {
		renewal = etcd.Delete(etcd.Key(st.key))
	}
	if next.State != fleet.Halted {
		fences = append(fences, etcd.UnchangedSince(s.All(fleet.Reports), heard))
	}
	result, err := s.Txn(ctx, fences, etcd.Put(s.Key(fleet.Verdicts, s.conf.Node), fleet.Encode(next), 0), renewal)
	if err != nil {
		return false, err
	}
	if !result.OK { // if it was only for a report, the mirror is about to show that
		still, err := s.Txn(ctx, fences[:2])
		return still.OK, err
	}
	st.term = result.Revision
	st.tally.advance(next, time.Now())
	s.log.Info("the rollout has moved on", "rollout", next.Rollout, "state", next.State, "stage", next.Stage+1)
	return st.tally.course.Active(), nil
}
