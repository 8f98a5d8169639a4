package member

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"simmer/agent/fleet"
	"simmer/agent/fleet/etcd"
)

// stand offers the node as the steward of each rollout that has none. A node that may not
// write a steward's keys is never one.
func (s *session) stand(ctx context.Context) error {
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
			if err := s.steward(ctx); err != nil {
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

// steward takes the office, if it is free or already the node's, and sees the rollout to its end.
func (s *session) steward(ctx context.Context) error {
	got, revision, err := s.Read(ctx, s.All(fleet.Rollouts))
	if err != nil {
		return err
	}
	c, err := s.ReadCourse(got[0])
	if err != nil || !c.Active() || c.Steward != "" && c.Steward != s.conf.Node {
		return err
	}
	office := s.Key(fleet.Stewards, s.conf.Node)
	result, err := s.Txn(ctx, []etcd.Cond{etcd.UnchangedSince(s.All(fleet.Rollouts), revision)}, etcd.Put(office, fleet.Encode(s.presence), s.lease))
	if err != nil || !result.OK {
		return err
	}
	s.log.Info("this node is the steward of a rollout", "rollout", c.ID)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	t := &tally{session: s, course: c, office: office, term: result.Revision, moved: time.Now()}
	mirror, err := s.Mirror(ctx, fleet.Targets, fleet.Reports, fleet.Alive)
	if err != nil {
		return err
	}
	return t.follow(ctx, mirror)
}

// A tally is one steward's count of a rollout. Only the steward hears from every node, so
// a rollout's load on etcd grows with the number of nodes, and not with its square.
type tally struct {
	*session
	course fleet.Course
	office string
	term   int64 // etcd's revision of office, which with the rollout's fences each verdict
	nodes  []fleet.Standing
	moved  time.Time // when a stage last opened, or a node last got further
}

// enrol counts a node whose Target cannot be read into the first stage, since it may belong there.
func (t *tally) enrol(keys fleet.Copy) {
	t.nodes = []fleet.Standing{}
	for _, kv := range keys[fleet.Targets] {
		name, _ := t.Split(fleet.Targets, kv.Key)
		if target, err := fleet.Decode[fleet.Target](kv.Value); err != nil {
			t.nodes = append(t.nodes, fleet.Standing{Node: name})
		} else if t.course.Includes(target) && target.Stage < len(t.course.Stages) {
			t.nodes = append(t.nodes, fleet.Standing{Node: name, Stage: target.Stage})
		}
	}
}

func (t *tally) follow(ctx context.Context, mirror *fleet.Mirror) error {
	patience := fleet.Seconds(t.course.Timeout + t.course.Soak)
	for {
		began := time.Now()
		keys, err := mirror.Copy()
		if err != nil {
			return err
		}
		heard := t.hear(keys)
		if time.Since(t.moved) >= patience {
			t.timeOut()
		}
		if next, news := t.course.Judge(t.nodes, time.Now()); news {
			if goOn, err := t.announce(ctx, next, heard); !goOn {
				return err
			}
			fleet.Ring(mirror.Changed)
		}
		if !sleep(ctx, max(20*time.Millisecond, 4*time.Since(began))) {
			return nil
		}
		select {
		case <-mirror.Changed:
		case <-time.After(time.Until(t.moved.Add(patience))):
		case <-ctx.Done():
			return nil
		}
	}
}

// hear brings the standings up to date, and returns etcd's revision of the latest report.
func (t *tally) hear(keys fleet.Copy) (heard int64) {
	if t.nodes == nil {
		t.enrol(keys)
	}
	targeted := t.Nodes(keys, fleet.Targets) // an operator may forget a node that is holding up its stage
	t.nodes = slices.DeleteFunc(t.nodes, func(n fleet.Standing) bool { return !targeted[n.Node] })
	for _, kv := range keys[fleet.Reports] {
		heard = max(heard, kv.Modified)
	}
	reports, alive := fleet.ByNode[fleet.Report](t.Fleet, keys, fleet.Reports), t.Nodes(keys, fleet.Alive)
	phases := []string{fleet.Converging, fleet.Soaking, fleet.Passed, fleet.Failed}
	for i := range t.nodes {
		n := &t.nodes[i]
		if r := reports[n.Node]; r != nil && r.Rollout == t.course.ID && n.Report.Phase != fleet.Failed {
			// Only a node's furthest counts, or one that goes round in circles would never time out.
			if rank := slices.Index(phases, r.Phase) + 1; rank > n.Furthest {
				n.Furthest, t.moved = rank, time.Now()
			}
			n.Report = *r
		}
		n.Silent = !alive[n.Node]
	}
	return heard
}

func (t *tally) timeOut() {
	for i, n := range t.nodes {
		t.nodes[i].Overdue = n.Overdue || n.Stage <= t.course.Progress.Stage && n.Pending()
	}
	t.moved = time.Now()
}

// announce stores a verdict, and reports whether the steward has more to do. A stage passes
// only if no report has come that the verdict did not take in.
func (t *tally) announce(ctx context.Context, next fleet.Progress, heard int64) (goOn bool, err error) {
	fences := []etcd.Cond{etcd.ModifiedAt(t.office, t.term), etcd.ModifiedAt(t.Key(fleet.Current), t.course.Modified)}
	office := etcd.Put(t.office, fleet.Encode(t.presence), t.lease)
	if next.State != fleet.Running {
		office = etcd.Delete(etcd.Key(t.office))
	}
	if next.State != fleet.Halted {
		fences = append(fences, etcd.UnchangedSince(t.All(fleet.Reports), heard))
	}
	result, err := t.Txn(ctx, fences, etcd.Put(t.Key(fleet.Verdicts, t.conf.Node), fleet.Encode(next), 0), office)
	if err != nil {
		return false, err
	}
	if !result.OK { // if it was only for a report, the mirror is about to show that
		still, err := t.Txn(ctx, fences[:2])
		return still.OK, err
	}
	t.course.Progress, t.term, t.moved = next, result.Revision, time.Now()
	t.log.Info("the rollout has moved on", "rollout", next.Rollout, "state", next.State, "stage", next.Stage+1)
	return t.course.Active(), nil
}
