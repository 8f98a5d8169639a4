package member

import (
	"context"
	"slices"
	"time"

	"simmer/agent/control"
	"simmer/agent/fleet"
	"simmer/agent/fleet/etcd"
	"simmer/internal/git"
	"simmer/runner"
	"simmer/runner/converge"
	"simmer/runner/fetch"
)

// A Single is the runner.Fleet of a run that no agent makes.
type Single struct {
	converge.Slots
	node  *Node
	agent control.Client
}

// Single returns the fleet for a run that no agent makes.
func (n *Node) Single() Single {
	return Single{Slots: n, node: n, agent: control.Client{Files: control.Files(n.conf.StateDir)}}
}

// Brief implements runner.Fleet.
func (s Single) Brief(ctx context.Context, src *fetch.Source) (runner.Briefing, error) {
	if src == nil {
		return s.node.Brief(ctx, "", ""), nil
	}
	status, err := s.agent.Files.Status()
	if err != nil {
		return nil, err
	}
	var revision string
	if good, _ := src.LastGood(); good != nil { // the fetch says what is wrong with it
		revision = good.ID
		good.Close()
	}
	return s.node.Brief(ctx, status.Pin, revision), nil
}

// Pin implements runner.Fleet.
func (s Single) Pin(ctx context.Context, revision string) error {
	if status, err := s.agent.Files.Status(); err == nil && status.Pin == revision {
		return nil
	}
	_, err := s.agent.Pin(ctx, revision)
	return err
}

// Publish implements runner.Fleet. It tells only of a real run that began.
func (s Single) Publish(ctx context.Context, b runner.Briefing, o runner.Outcome, pending bool) {
	if o.Record.Result == nil || o.Record.DryRun() {
		return
	}
	status, _ := s.agent.Status(ctx) // the run is worth telling without it
	if pending {
		assumePin(&status)
	} else {
		status.Revision, status.Caption = o.Record.Revision, o.Record.Caption
	}
	briefing, _ := b.(*Briefing)
	s.node.publish(ctx, briefing, o, status)
}

// assumePin has a status name the revision that the node is pinned to, if any.
func assumePin(s *control.Status) {
	if s.Pin != "" && s.Pin != s.Revision {
		s.Revision, s.Caption = s.Pin, git.Caption{}
	}
}

// PauseOf returns the node's pause that ends last, or nil. Unless single is nil,
// it first obeys the fleet's pause or its end, unless an agent is there to.
func PauseOf(ctx context.Context, agent control.Client, single *Single) (*control.Pause, error) {
	if single != nil {
		if status, err := agent.Status(ctx); err == nil && status.State == control.Stopped {
			if err := single.node.takeUpPause(ctx, agent.Files); err != nil {
				return nil, err
			}
		}
	}
	pauses, err := agent.Files.Pauses()
	return pauses.Longest(), err
}

// takeUpPause obeys a pause, or the end of one, that waits for a node with no agent. Its error
// is one of the state directory's, since a fleet that does not answer holds up no run.
func (n *Node) takeUpPause(ctx context.Context, files control.Files) error {
	v, _ := n.look(ctx)
	if v == nil {
		return nil
	}
	key := n.Key(fleet.Orders, n.conf.Node, fleet.PauseOrder)
	order, err := fleet.First[fleet.Order](slices.DeleteFunc(v.orders, func(kv etcd.KV) bool { return kv.Key != key }))
	var answered string
	if answer := v.answers[fleet.PauseOrder]; answer != nil {
		answered = answer.ID
	}
	if order == nil || order.ID == answered {
		n.untold(err)
		return nil
	}
	for _, unanswered := range order.Unanswered(answered) {
		if err := storePause(files, unanswered); err != nil {
			return err
		}
	}
	s, err := files.Status()
	assumePin(&s)
	if err == nil { // its last run may have been of one that it did not take
		answer := etcd.Put(n.Key(fleet.Answers, n.conf.Node, fleet.PauseOrder), fleet.Encode(fleet.Answer{ID: order.ID, Done: true}), 0)
		n.untold(n.standIn(ctx, n.status(s, load[self](n, "self")), answer))
	}
	return err
}

// storePause obeys one PauseOrder on a node with no agent.
func storePause(files control.Files, order fleet.Order) error {
	if order.Pause == nil {
		return files.Resume(order.Resumes())
	}
	pause := *order.Pause
	pause.Since, pause.Kind = time.Now(), control.ByFleet
	if !pause.Holds(pause.Since) {
		return nil
	}
	return files.Pause(pause)
}

// publish tells the fleet of a run that no agent made. b may be nil, and s is the node's status.
func (n *Node) publish(ctx context.Context, b *Briefing, o runner.Outcome, s control.Status) {
	if b != nil {
		b.snapshot.keep()
	}
	n.addRun(o.Record)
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
	s.Runs = load[fleet.Runs](n, runsFile)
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
