package member

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"simmer/agent/control"
	"simmer/agent/fleet"
	"simmer/agent/fleet/etcd"
	"simmer/runner/converge"
	"simmer/runner/history"
)

// mostChanges bounds the bytes of an Answer's changes.
const mostChanges = 64 << 10

// takeOrders obeys those that are new, pauses first. stored has the answers that etcd held
// with them, which keep an agent that restarts from obeying again.
func (m *Member) takeOrders(orders []etcd.KV, stored map[string]*fleet.Answer) {
	m.obeying.Lock()
	defer m.obeying.Unlock()
	for _, kind := range []string{fleet.PauseOrder, fleet.TriggerOrder, fleet.PreviewOrder} {
		i := slices.IndexFunc(orders, func(kv etcd.KV) bool { return kv.Key == m.Key(fleet.Orders, m.conf.Node, kind) })
		if i < 0 || orders[i].Modified <= m.obeyed[kind] {
			continue
		}
		m.obeyed[kind] = orders[i].Modified
		m.mu.Lock()
		mine, theirs := m.answers[kind], stored[kind]
		m.mu.Unlock()
		switch order, err := fleet.First[fleet.Order](orders[i:]); {
		case err != nil:
			m.log.Warn(err.Error())
		case order.ID != mine.ID && (theirs == nil || theirs.ID != order.ID || !theirs.Done):
			answered := []string{mine.ID}
			if theirs != nil && theirs.Done {
				answered = append(answered, theirs.ID)
			}
			m.obeyEarlier(order, answered)
			m.obey(kind, order)
		}
	}
}

// obeyEarlier obeys the pauses, and their ends, that were ordered before order while the node was silent.
func (m *Member) obeyEarlier(order *fleet.Order, answered []string) {
	for _, earlier := range order.Unanswered(answered...) {
		if earlier.ID != order.ID && (earlier.Pause == nil || earlier.Pause.Holds(time.Now())) {
			m.obey(fleet.PauseOrder, &earlier)
		}
	}
}

func (m *Member) obey(kind string, order *fleet.Order) {
	answer := fleet.Answer{ID: order.ID, Done: true}
	var err error
	switch s := m.agentStatus(); {
	case kind == fleet.PauseOrder && order.Pause == nil:
		err = m.agent.Resume(order.Resumes())
		if left := m.agentStatus().Paused; err == nil && left != nil {
			err = errors.New("it is still " + left.String() + "; that pause was made on the node, and --all ends it")
		}
	case kind == fleet.PauseOrder:
		order.Pause.Kind = control.ByFleet
		err = m.agent.Pause(*order.Pause)
	case kind == fleet.TriggerOrder && !order.Request.Force && !order.Request.DryRun && holdOf(s) != "":
		err = errors.New(holdOf(s) + "; add --force to run all the same")
	default:
		answer.Done = false
	}
	if err != nil {
		answer.Error = fleet.Clip(err.Error())
	}
	m.update(func() { m.answers[kind] = answer })
	if !answer.Done {
		m.tasks.Go(func() { m.runFor(kind, order) })
	}
}

// holdOf says why an agent changes nothing now, or returns "".
func holdOf(s control.Status) string {
	switch {
	case s.Paused != nil:
		return "it is " + s.Paused.String()
	case !s.FrozenUntil.IsZero():
		return "it is in a freeze window until " + s.FrozenUntil.UTC().Format(time.RFC3339)
	}
	return ""
}

func (m *Member) runFor(kind string, order *fleet.Order) {
	request := order.Request
	if kind == fleet.PreviewOrder {
		request = control.Request{DryRun: true, Revision: order.Revision, Cause: "preview"}
		sleep(m.life, m.stagger(order.Among))
	}
	record, err := m.agent.Trigger(m.life, request, nil)
	if m.life.Err() != nil { // the next agent takes it up
		return
	}
	answer := fleet.Answer{ID: order.ID, Done: true}
	if err != nil {
		answer.Error = fleet.Clip(err.Error())
	} else {
		answer.Outcome, answer.Error = record.Outcome(), fleet.Clip(faultOf(record, request.Revision))
		if record.DryRun() {
			answer.Changes, answer.Omitted = changesOf(record)
		}
	}
	m.update(func() {
		if m.answers[kind].ID == order.ID {
			m.answers[kind] = answer
		}
	})
}

// faultOf says what went wrong with a run, if anything. revision, unless it is "", is the one that it was to take.
func faultOf(r *history.Record, revision string) string {
	switch {
	case revision != "" && r.Stale != "":
		return r.Stale
	case !r.OK() && !r.OnlyWaits():
		return cmp.Or(r.Failure(), r.Outcome())
	case revision != "" && r.Revision != revision:
		return fmt.Sprintf("its own setting holds it to revision %s", r.Revision)
	}
	return ""
}

func interrupted(r *history.Record) bool {
	return r.Result != nil && r.Result.Interrupted && r.Result.Failed == 0
}

// changesOf gives up diffs before it gives up changes.
func changesOf(r *history.Record) (changes []fleet.Change, omitted int) {
	size := 0
	for s := range r.Steps() {
		found := s.Changes
		if s.Status == converge.Changed && len(found)+len(s.Parts) == 0 {
			found = []converge.Change{{Summary: s.Action + ", perhaps: " + s.Reason}}
		}
		for _, c := range found {
			change := fleet.Change{Resource: fleet.Clip(s.Resource), Summary: fleet.Clip(c.Summary)}
			size += len(change.Resource) + len(change.Summary)
			if size > mostChanges {
				omitted++
				continue
			}
			if size+len(c.Diff) <= mostChanges*3/4 {
				change.Diff, size = c.Diff, size+len(c.Diff)
			}
			changes = append(changes, change)
		}
	}
	return changes, omitted
}
