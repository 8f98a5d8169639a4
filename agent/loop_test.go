package agent

import (
	"errors"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	"simmer/agent/control"
	"simmer/agent/schedule"
)

// onFakeClock runs a test whose clock starts at midnight UTC on 1 January 2000.
func onFakeClock(t *testing.T, recipe string, test func(r *rig)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, recipe)
		r.conf.Drift, r.conf.Schedule = Off, schedule.Every(time.Hour)
		test(r)
	})
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) runTimes(layout string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var times []string
	for _, t := range r.loads {
		times = append(times, t.UTC().Format(layout))
	}
	return strings.Join(times, " ")
}

const oneFile = `file("@/a", content = "one")`

func TestRunsAtStartAndThenWithItsSplay(t *testing.T) {
	onFakeClock(t, oneFile, func(r *rig) {
		r.conf.Splay = 10 * time.Minute
		r.start()
		pass(2 * time.Hour)
		offset := time.Time{}.Add(schedule.Offset("web1", r.conf.Splay)).Format("04:05")
		r.expect("runs", r.runTimes(time.TimeOnly), "00:00:00 00:"+offset+" 01:"+offset)
		r.expect("history", r.history(), "start: 1 changed; schedule: nothing to do; schedule: nothing to do")
	})
}

func TestRunsOnceOnTheDaysThatTheClocksChange(t *testing.T) {
	onFakeClock(t, oneFile, func(r *rig) {
		r.must(r.conf.Schedule.Set("TZ=Europe/Berlin 30 2 * * *"))
		r.conf.RunAtStart = false
		for _, eve := range []time.Time{time.Date(2000, 3, 25, 12, 0, 0, 0, time.UTC), time.Date(2000, 10, 28, 12, 0, 0, 0, time.UTC)} {
			pass(time.Until(eve))
			r.start()
			pass(48 * time.Hour)
			r.stop()
		}
		r.expect("runs", r.runTimes("01-02T15:04"), "03-26T01:00 03-27T00:30 10-29T00:30 10-30T01:30")
	})
}

func TestFailuresRetryAndThenBackOff(t *testing.T) {
	onFakeClock(t, `file("@/missing/a")`, func(r *rig) {
		r.conf.Schedule, r.conf.Backoff = schedule.Every(5*time.Minute), schedule.Backoff{First: time.Minute, Most: 8 * time.Minute, Retries: 2}
		r.start()
		pass(31 * time.Minute)
		r.expect("failures", r.now().Failures, 6)
		r.must(os.Mkdir(r.out+"/missing", 0o755))
		pass(15 * time.Minute)
		r.expect("runs", r.runTimes("04"), "00 01 03 10 20 30 40 45")
		r.expect("healthy", r.now().Healthy(time.Now()), true)
	})
}

func TestAFreezeWindowOnlyReports(t *testing.T) {
	onFakeClock(t, oneFile, func(r *rig) {
		r.must(r.conf.Freeze.Set("TZ=UTC 0 0 * * * for 90m"))
		r.start()
		pass(89 * time.Minute)
		_, err := r.Trigger(r.Context(), control.Request{}, nil)
		r.expect("the trigger is refused", errors.Is(err, control.ErrHeld), true)
		r.expect("the file", r.read("a"), "")
		pass(time.Minute)
		r.expect("history", r.history(), "start: 1 would change; schedule: 1 would change; resume: 1 changed")
	})
}

func TestAPauseOutlivesARestartAndEndsByItself(t *testing.T) {
	onFakeClock(t, oneFile, func(r *rig) {
		r.start()
		pass(time.Minute)
		r.must(r.Pause(control.Pause{Reason: "debugging", Until: time.Now().Add(150 * time.Minute)}))
		r.stop()
		r.start()
		pass(2 * time.Hour)
		r.expect("the reason", r.now().Paused.Reason, "debugging")
		_, err := r.Trigger(r.Context(), control.Request{Force: true}, nil)
		r.must(err)
		r.must(r.Pause(control.Pause{Until: time.Now().Add(130 * time.Minute)}))
		pass(3 * time.Hour)
		r.expect("runs", r.runTimes("15:04"), "00:00 02:01 04:11 05:00")
	})
}

func TestADamagedPauseHolds(t *testing.T) {
	onFakeClock(t, oneFile, func(r *rig) {
		r.write("../state/agent/pause", "{")
		r.start()
		pass(2 * time.Hour)
		r.expect("runs", r.runTimes("15:04"), "")
		r.must(r.Resume(control.AnyKind))
		pass(time.Second)
		r.expect("history", r.history(), "resume: 1 changed")
	})
}

func TestABadReloadKeepsTheOldSettings(t *testing.T) {
	onFakeClock(t, oneFile, func(r *rig) {
		r.start()
		moved, faster := r.conf, r.conf
		moved.StateDir, faster.Schedule = "/elsewhere", schedule.Every(20*time.Minute)
		r.Reload(func() (Config, error) { return faster, errors.New("config.yaml:3: bad") })
		r.expect("the status", r.now().ConfigErr, "config.yaml:3: bad")
		r.Reload(func() (Config, error) { return moved, nil })
		pass(70 * time.Minute)
		r.expect("healthy", r.now().Healthy(time.Now()), false)
		r.Reload(func() (Config, error) { return faster, nil })
		pass(31 * time.Minute)
		r.expect("runs", r.runTimes("15:04"), "00:00 01:00 01:20 01:40")
		r.expect("healthy", r.now().Healthy(time.Now()), true)
	})
}

func TestABrokenRevisionIsLoudAndHarmless(t *testing.T) {
	onFakeClock(t, oneFile, func(r *rig) {
		r.start()
		pass(time.Minute)
		r.recipe(`file("@/a", contnet = "two")`)
		r.write("a", "edited")
		_, changed := r.Status()
		pass(time.Hour)
		<-changed
		r.expect("the file", r.read("a"), "one")
		r.expect("the status", strings.Contains(r.now().Stale, "default.star:1"), true)
		r.expect("the metrics", strings.Contains(r.metrics(), "\nsimmer_source_stale 1\n"), true)
		r.recipe(`file("@/a", content = "two")`)
		pass(time.Hour)
		r.expect("the file", r.read("a")+r.now().Stale, "two")
	})
}

func TestAPinOutlivesARestart(t *testing.T) {
	onFakeClock(t, oneFile, func(r *rig) {
		r.start()
		pass(time.Minute)
		first := r.now().Revision
		r.must(r.Pin(first))
		r.recipe(`file("@/a", content = "two")`)
		r.stop()
		r.start()
		pass(time.Minute)
		r.expect("the file", r.read("a")+r.now().Pin, "one"+first)
		r.must(r.Pin(""))
		pass(time.Hour)
		r.expect("the file", r.read("a"), "two")
	})
}

func TestRunsGoOnWhenNothingCanBeRecorded(t *testing.T) {
	onFakeClock(t, oneFile, func(r *rig) {
		r.write("../state/history", "not a folder")
		r.conf.MetricsFile = r.out + "/missing/simmer.prom"
		r.start()
		pass(time.Hour)
		r.expect("the file", r.read("a"), "one")
		r.expect("warnings of the history", strings.Count(r.logged(), "cannot record the run"), 2)
		r.expect("warnings of the metrics", strings.Count(r.logged(), "cannot write"), 1)
	})
}

func TestADryTriggerKeepsTheLastGoodRevision(t *testing.T) {
	t.Parallel()
	r := newRig(t, `file("@/a", content = "good")`)
	r.startAndRun()
	r.recipe(`file("@/a", content = "only looked at")`)
	_, err := r.Trigger(t.Context(), control.Request{DryRun: true}, nil)
	r.must(err)
	r.recipe("file(")
	_, err = r.Trigger(t.Context(), control.Request{}, nil)
	r.must(err)
	r.expect("the file, after falling back", r.read("a"), "good")
}
