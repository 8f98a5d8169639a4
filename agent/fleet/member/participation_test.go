package member

import (
	"errors"
	"testing"
	"time"

	"simmer/agent/fleet"
	"simmer/runner"
	"simmer/runner/converge"
	"simmer/runner/history"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func at(seconds int) time.Time { return start.Add(time.Duration(seconds) * time.Second) }

// viewOf returns a rollout of revision "new" with a soak of a minute, in its first stage.
func viewOf(state string, ownStage int) *view {
	rollout := &fleet.Rollout{ID: 7, Revision: "new", Stages: []int{1, 2}, Soak: 60, Timeout: 600, Started: fleet.Act{At: start}}
	return &view{
		course: fleet.Course{Rollout: rollout, Progress: fleet.Progress{Rollout: 7, State: state}},
		target: &fleet.Target{Rollout: 7, Stage: ownStage, To: "new", Home: "old"},
	}
}

func record(status string, result converge.Result) *history.Record {
	return &history.Record{Status: status, Revision: "new", Result: &result}
}

type event func(*participation, *view)

func ran(seconds int, r *history.Record) event {
	return func(p *participation, v *view) { p.ran(v, v, "new", runner.Outcome{Record: r}, at(seconds)) }
}

func probed(seconds int, err error) event {
	return func(p *participation, v *view) { p.probed(v, err, at(seconds)) }
}

func repaired(r *history.Record) event {
	return func(p *participation, v *view) { p.repaired(v, r) }
}

func TestParticipation(t *testing.T) {
	var (
		good     = record("ok", converge.Result{})
		bad      = record("failed", converge.Result{Error: "broken"})
		stopped  = record("failed", converge.Result{Interrupted: true})
		waiting  = record("ok", converge.Result{Waiting: []converge.Wait{{Throttle: "db"}}})
		reboots  = record("ok", converge.Result{Reboot: "kernel"})
		dry      = record("ok", converge.Result{DryRun: true})
		ownPin   = &history.Record{Status: "ok", Revision: "old", Result: &converge.Result{}}
		stale    = &history.Record{Status: "ok", Revision: "old", Stale: "no signature", Result: &converge.Result{}}
		down     = errors.New("down")
		done     = func(_ *participation, v *view) { v.course.Progress.State = fleet.Done }
		noSoak   = func(_ *participation, v *view) { v.course.Soak = 0 }
		notYet   = func(_ *participation, v *view) { v.target.Stage = 1 }
		sameID   = func(_ *participation, v *view) { v.course.Started.At = at(1000) }
		otherPin = func(p *participation, v *view) { p.ran(nil, v, "old", runner.Outcome{Record: bad}, start) }
		offline  = func(p *participation, v *view) { p.ran(nil, v, "new", runner.Outcome{Record: bad}, start) }
	)
	for _, c := range []struct {
		name          string
		events        []event
		phase, detail string
	}{
		{"a run starts the soak", []event{ran(0, good)}, fleet.Soaking, ""},
		{"without a soak it passes", []event{noSoak, ran(0, good)}, fleet.Passed, ""},
		{"a run before its turn counts for nothing", []event{notYet, ran(0, bad)}, "", ""},
		{"an early probe does not end the soak", []event{ran(0, good), probed(59, nil)}, fleet.Soaking, ""},
		{"a second run does not prolong the soak", []event{ran(0, good), ran(50, good), probed(60, nil)}, fleet.Passed, ""},
		{"a failure is final", []event{ran(0, bad), ran(1, good), probed(99, nil)}, fleet.Failed, "broken"},
		{"an interruption is no failure", []event{ran(0, stopped), ran(1, good)}, fleet.Soaking, ""},
		{"a throttle", []event{ran(0, waiting)}, fleet.Converging, "it waits for the throttle db"},
		{"a reboot", []event{ran(0, reboots)}, fleet.Converging, "it is to reboot"},
		{"a wait starts the soak again", []event{ran(0, good), ran(9, waiting), ran(50, good), probed(60, nil)}, fleet.Soaking, ""},
		{"a dry run", []event{ran(0, dry)}, fleet.Failed, "it only reports, since dry_run is set"},
		{"its own pin", []event{ran(0, ownPin)}, fleet.Failed, "its own setting holds it to revision old"},
		{"a revision that is refused", []event{ran(0, stale)}, fleet.Failed, "no signature"},
		{"a check fails in the soak", []event{ran(0, good), probed(5, down)}, fleet.Failed, "down"},
		{"a check fails before it has converged", []event{ran(0, reboots), probed(5, down)}, fleet.Converging, "it is to reboot"},
		{"a check fails after it has passed", []event{noSoak, ran(0, good), probed(5, down)}, fleet.Failed, "down"},
		{"a check fails after the rollout", []event{noSoak, ran(0, good), done, probed(5, down)}, fleet.Passed, ""},
		{"a repair fails in the soak", []event{ran(0, good), repaired(bad)}, fleet.Failed, "broken"},
		{"a repair is interrupted", []event{ran(0, good), repaired(stopped)}, fleet.Soaking, ""},
		{"a run fails while etcd is away", []event{ran(0, good), offline}, fleet.Failed, "broken"},
		{"a run of another revision", []event{ran(0, good), otherPin}, fleet.Soaking, ""},
		{"a later rollout with the same id", []event{ran(0, bad), sameID, ran(1000, good)}, fleet.Soaking, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			var p participation
			v := viewOf(fleet.Running, 0)
			for _, e := range c.events {
				e(&p, v)
			}
			var got fleet.Report
			if r := p.published(v, ""); r != nil {
				got = *r
			}
			if got.Phase != c.phase || got.Detail != c.detail {
				t.Errorf("got %q (%s), want %q (%s)", got.Phase, got.Detail, c.phase, c.detail)
			}
		})
	}
}

func TestARestartedAgentKeepsOnlyAResult(t *testing.T) {
	for phase, runs := range map[string]bool{fleet.Converging: true, fleet.Soaking: true, fleet.Passed: false, fleet.Failed: false} {
		v := viewOf(fleet.Running, 0)
		v.report = &fleet.Report{Rollout: 7, Phase: phase}
		var p participation
		p.resume(v)
		if got := p.needsRun(v); got != runs {
			t.Errorf("after %s it needs a run: got %t, want %t", phase, got, runs)
		}
	}
}

func TestAPausedNodeSaysSoOnlyInItsTurn(t *testing.T) {
	var p participation
	if r := p.published(viewOf(fleet.Running, 0), "it is paused"); r == nil || r.Detail != "it is paused" {
		t.Errorf("in its turn: got %v, want the pause", r)
	}
	for _, v := range []*view{nil, viewOf(fleet.Running, 1), viewOf(fleet.Halted, 0)} {
		if r := p.published(v, "it is paused"); r != nil || p.needsRun(v) {
			t.Errorf("with %+v: got %v, want no report and no run", v, r)
		}
	}
}

func TestNextProbe(t *testing.T) {
	var p participation
	if got := p.nextProbe(start, time.Minute, true, true); !got.Equal(at(60)) {
		t.Errorf("outside a soak: got %v, want the interval", got.Sub(start))
	}
	ran(0, record("ok", converge.Result{}))(&p, viewOf(fleet.Running, 0))
	for _, c := range []struct {
		last                  int
		hasChecks, conclusive bool
		want                  int
	}{
		{0, true, true, 6},
		{0, false, true, 60},
		{58, true, true, 60},
		{58, true, false, 60},
		{61, true, false, 67}, // not at once, again and again
	} {
		if got := p.nextProbe(at(c.last), time.Minute, c.hasChecks, c.conclusive); !got.Equal(at(c.want)) {
			t.Errorf("%+v: got %v", c, got.Sub(start))
		}
	}
}
