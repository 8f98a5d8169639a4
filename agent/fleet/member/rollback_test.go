package member

import (
	"errors"
	"testing"

	"simmer/agent/fleet"
	"simmer/runner"
	"simmer/runner/converge"
	"simmer/runner/history"
)

func TestAutoRollback(t *testing.T) {
	ranBack := func(status, stale string, result converge.Result) event {
		r := &history.Record{Status: status, Revision: "old", Stale: stale, Result: &result}
		return func(p *participation, v *view) { p.ran(v, v, "old", runner.Outcome{Record: r}, start) }
	}
	verdict := func(progress fleet.Progress) event {
		return func(p *participation, v *view) {
			v.course.Progress = progress
			p.judged(v)
		}
	}
	store := func(p *participation, v *view) {
		v.report = p.published(v, "")
		p.stored(v.report)
	}
	restart := func(p *participation, v *view) {
		*p = participation{}
		p.resume(v)
		p.judged(v)
	}
	var (
		good     = ran(0, record("ok", converge.Result{}))
		bad      = ran(0, record("failed", converge.Result{Error: "broken"}))
		back     = ranBack("ok", "", converge.Result{})
		stuck    = ranBack("failed", "", converge.Result{Error: "broken too"})
		refused  = ranBack("ok", "the permit has expired", converge.Result{})
		stopped  = ranBack("failed", "", converge.Result{Interrupted: true})
		waits    = ranBack("ok", "", converge.Result{Waiting: []converge.Wait{{Throttle: "db"}}})
		halts    = verdict(fleet.Progress{State: fleet.Halted})
		done     = verdict(fleet.Progress{State: fleet.Done})
		named    = verdict(fleet.Progress{State: fleet.Halted, Failures: []fleet.Failure{{Node: "web1", Reason: "silent"}}})
		timedOut = verdict(fleet.Progress{State: fleet.Done, TimedOut: 1})
		off      = func(_ *participation, v *view) { v.target.AutoRollback = false }
		homeless = func(_ *participation, v *view) { v.target.Home = "" }
		isHome   = func(_ *participation, v *view) { v.target.Home = "new" }
		later    = func(_ *participation, v *view) { v.target.Stage = 1 }
		oldAgent = func(_ *participation, v *view) { v.report = &fleet.Report{Rollout: 7, Phase: fleet.Failed} }
	)
	for _, c := range []struct {
		name         string
		events       []event
		rollback, to string
		runs         bool
	}{
		{"it is off", []event{off, bad, store}, "", "new", false},
		{"it waits until etcd has the failure", []event{bad}, fleet.RollingBack, "new", false},
		{"a run fails", []event{bad, store}, fleet.RollingBack, "old", true},
		{"a check fails in the soak", []event{good, probed(5, errors.New("down")), store}, fleet.RollingBack, "old", true},
		{"it gets back", []event{bad, store, halts, back}, fleet.RolledBack, "old", false},
		{"it stays back when the rest are done", []event{bad, store, back, done}, fleet.RolledBack, "old", false},
		{"a later failure is an ordinary one", []event{bad, store, back, stuck}, fleet.RolledBack, "old", false},
		{"the rollback fails", []event{bad, store, stuck}, fleet.RollbackFailed, "old", false},
		{"the revision is refused", []event{bad, store, refused}, fleet.RollbackFailed, "old", false},
		{"a retry succeeds", []event{bad, store, stuck, store, restart, back}, fleet.RolledBack, "old", false},
		{"it is interrupted", []event{bad, store, stopped}, fleet.RollingBack, "old", true},
		{"it waits for a throttle", []event{bad, store, waits}, fleet.RollingBack, "old", false},
		{"a crash after the failure is stored", []event{bad, store, halts, restart}, fleet.RollingBack, "old", true},
		{"a crash before that", []event{bad, restart}, "", "new", true},
		{"a crash in the soak, and then a halt", []event{good, store, halts, restart, bad, store}, fleet.RollingBack, "old", true},
		{"a restart once it is back", []event{bad, store, back, store, restart}, fleet.RolledBack, "old", false},
		{"no earlier revision", []event{homeless, bad, store}, fleet.NoRollback, "new", false},
		{"the same revision as before", []event{isHome, bad, store}, fleet.NoRollback, "new", false},
		{"another node halts the rollout", []event{good, probed(60, nil), store, halts}, "", "new", false},
		{"the steward names it", []event{good, probed(60, nil), named, store}, fleet.RollingBack, "old", true},
		{"its stage times out", []event{timedOut, store}, fleet.RollingBack, "old", true},
		{"its stage times out for another", []event{good, probed(60, nil), store, restart, timedOut}, "", "new", false},
		{"an earlier stage times out", []event{later, timedOut}, "", "new", false},
		{"the agent is upgraded after the failure", []event{oldAgent, restart, store}, fleet.RollingBack, "old", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			var p participation
			v := viewOf(fleet.Running, 0)
			v.node, v.target.AutoRollback = "web1", true
			for _, e := range c.events {
				e(&p, v)
			}
			to, runs := v.course.Destination(p.goal(v), "new"), p.needsRun(v)
			if p.report.Rollback != c.rollback || to != c.to || runs != c.runs {
				t.Errorf("got %+v, to %q, runs %t; want %q, to %q, runs %t", p.report, to, runs, c.rollback, c.to, c.runs)
			}
			if c.rollback != "" && p.report.Phase != fleet.Failed {
				t.Errorf("its phase is %q, so it no longer counts against the rollout", p.report.Phase)
			}
		})
	}
}

// A Progress names only a few failures, and the others must learn of theirs too.
func TestEachNodeThatTimesOutLearnsOfIt(t *testing.T) {
	v := viewOf(fleet.Running, 0)
	targets := map[string]*fleet.Target{}
	for i := range 2 * fleet.MostFailures {
		targets[string(rune('a'+i))] = v.target
	}
	v.target.AutoRollback = true
	v.course.Progress, _ = newTally(v.course, targets, start).decide(at(660))
	for v.node = range targets {
		var p participation
		p.judged(v)
		if p.report.Rollback != fleet.RollingBack {
			t.Errorf("%s reports %+v", v.node, p.report)
		}
	}
}
