package member

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"simmer/agent/control"
	"simmer/agent/fleet"
	"simmer/agent/history"
	"simmer/runner/converge"
)

// mostChanges bounds the bytes of an Answer's changes.
const mostChanges = 64 << 10

// takeUp acts on a view, unless one that was asked for later has come first. It returns
// once any pause is in force.
func (m *Member) takeUp(v *view, asked time.Time) {
	m.obeying.Lock()
	defer m.obeying.Unlock()
	if asked.Before(m.viewed) {
		return
	}
	m.viewed = asked
	for _, kind := range []string{fleet.PauseOrder, fleet.TriggerOrder, fleet.PreviewOrder} {
		m.mu.Lock()
		order, mine, stored := v.orders[kind], m.answers[kind], v.answers[kind]
		m.mu.Unlock()
		// The answer in etcd is what keeps an agent that restarts from obeying again.
		if order != nil && order.ID != mine.ID && (stored == nil || stored.ID != order.ID || !stored.Done) {
			m.obey(kind, order)
		}
	}
	m.update(func() {
		m.view = v
		m.resumePart()
	})
}

func (m *Member) obey(kind string, order *fleet.Order) {
	answer := fleet.Answer{ID: order.ID, Done: true}
	var err error
	switch s := m.agentStatus(); {
	case kind == fleet.PauseOrder && order.Pause == nil:
		err = m.agent.Resume()
	case kind == fleet.PauseOrder:
		err = m.agent.Pause(*order.Pause)
	case kind == fleet.TriggerOrder && !order.Request.Force && !order.Request.DryRun && holdOf(s) != "":
		err = errors.New(holdOf(s) + "; add --force to run all the same")
	default:
		answer.Done = false
	}
	if err != nil {
		answer.Error = fleet.Clip(err.Error())
	}
	if m.update(func() { m.answers[kind] = answer }); !answer.Done {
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
			if size += len(change.Resource) + len(change.Summary); size > mostChanges {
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
