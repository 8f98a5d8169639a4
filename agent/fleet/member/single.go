package member

import (
	"cmp"
	"context"
	"slices"
	"time"

	"simmer/agent/control"
	"simmer/agent/fleet"
	"simmer/agent/fleet/etcd"
)

// Heed obeys a pause, or the end of one, that waits for a node with no agent. Its error
// is one of the state directory's, since a fleet that does not answer holds up no run.
func (n *Node) Heed(ctx context.Context, files control.Files) error {
	v, _ := n.look(ctx)
	if v == nil {
		return nil
	}
	key := n.Key(fleet.Orders, n.conf.Node, fleet.PauseOrder)
	order, err := fleet.First[fleet.Order](slices.DeleteFunc(v.orders, func(kv etcd.KV) bool { return kv.Key != key }))
	if answered := v.answers[fleet.PauseOrder]; order == nil || answered != nil && answered.ID == order.ID {
		n.untold(err)
		return nil
	}
	switch now := time.Now(); {
	case order.Pause == nil:
		err = files.SetPause(nil)
	case order.Pause.Holds(now):
		order.Pause.Since = now
		err = files.SetPause(order.Pause)
	}
	if err != nil {
		return err
	}
	s, err := files.Status()
	s.Revision = cmp.Or(s.Pin, s.Revision)
	if err == nil { // its last run may have been of one that it did not take
		answer := etcd.Put(n.Key(fleet.Answers, n.conf.Node, fleet.PauseOrder), fleet.Encode(fleet.Answer{ID: order.ID, Done: true}), 0)
		n.untold(n.standIn(ctx, n.status(s, load[self](n, "self")), answer))
	}
	return err
}

// Publish tells the fleet of a run that no agent made. b may be nil, and s is the node's status.
func (n *Node) Publish(ctx context.Context, b *Briefing, o Outcome, s control.Status) {
	if b != nil {
		b.snapshot.keep()
	}
	if (s.State == control.Idle || s.State == control.Running) && holdOf(s) == "" && (s.LastRun == nil || !s.LastRun.DryRun()) {
		return // an agent is about to undo whatever differs from its own plan
	}
	me := n.learn(ctx, load[self](n, "self"), o)
	save(n, "self", me)
	var l ledger
	err := n.trouble()
	if err == nil {
		l, err = n.audit(ctx)
	}
	if err == nil {
		if ops := l.puts(n.selfRecords(me)); len(ops) > 0 {
			_, err = n.Txn(ctx, nil, ops...)
		}
	}
	s.LastRun = o.Record.Brief()
	if err == nil {
		err = n.standIn(ctx, n.status(s, me))
	}
	n.untold(err)
}

// standIn writes a status, with ops, unless an agent is running and speaks for itself.
func (n *Node) standIn(ctx context.Context, s fleet.Status, ops ...etcd.Op) error {
	ops = append(ops, etcd.Put(n.Key(fleet.Statuses, n.conf.Node), fleet.Encode(s), 0))
	_, err := n.Txn(ctx, []etcd.Cond{etcd.Absent(n.One(fleet.Alive, n.conf.Node))}, ops...)
	return err
}

// untold only logs an error, since the next run tries again.
func (n *Node) untold(err error) {
	if err != nil {
		n.log.Warn("cannot bring the fleet up to date", "error", err)
	}
}
