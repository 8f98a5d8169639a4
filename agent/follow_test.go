package agent

import (
	"os"
	"strings"
	"testing"
	"time"

	"simmer/agent/control"
)

const marked = `file("@/marker", content = "good")` + "\n"

func (r *rig) trigger(request control.Request) bool {
	r.Helper()
	record, err := r.Trigger(r.Context(), request, nil)
	r.must(err)
	return record.OK()
}

func TestAnAgentThatStartsPausedWatchesWhatWasApplied(t *testing.T) {
	t.Parallel()
	const checked = `health_check("up", "test ! -e @/down", timeout = "1s")` + "\n"
	r := newRig(t, checked+oneFile+"\n"+`file("@/b", content = "old")`+"\n"+`file("@/touched", action = "touch")`)
	r.conf.HealthInterval = 10 * time.Millisecond
	r.startAndRun()
	r.must(r.Pause(control.Pause{}))
	r.stop()
	r.recipe(checked + oneFile + "\n" + `file("@/b", content = "new")`)
	r.write("a", "bad")
	r.write("down", "")
	r.start()
	r.await("the reports", func() bool { return len(r.now().Drifted) > 0 && r.now().Unhealthy != "" })
	r.expect("history", r.history(), "start: 3 changed; drift: 1 would change")
	r.must(os.Remove(r.out + "/down"))
	r.must(r.Resume(control.AnyKind))
	r.awaitFile("a", "one")
}

func TestAPausedAgentWithNoPastReportsDrift(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneFile)
	r.must(control.Files(r.conf.StateDir).Pause(control.Pause{}))
	r.start()
	r.await("the report", func() bool { return len(r.now().Drifted) == 1 })
	r.expect("the file", r.read("a"), "")
}

func TestWatchingSurvivesARestartWithNoRun(t *testing.T) {
	t.Parallel()
	r := newRig(t, service)
	r.startAndRun()
	r.stop()
	r.write("etc/app/conf", "bad")
	r.conf.RunAtStart = false
	r.start()
	r.awaitFile("log", "always\nreload\nreload\n")
	r.barrier()
	r.expect("history", r.history(), "start: 5 changed; drift: 2 changed; drift: 1 changed")
}

func TestWatchingSurvivesAFailedRun(t *testing.T) {
	t.Parallel()
	const later = `file("@/same", content = "good")` + "\n" + `directory("@/d", purge = True)` + "\n"
	r := newRig(t, marked+later+`file("@/d/old", content = "old")`+"\n"+`file("@/edited", content = "old")`)
	r.startAndRun()
	r.recipe(marked + `file("@/new")` + "\n" + `execute("false")` + "\n" + later + `file("@/edited", content = "new")`)
	r.write("same", "bad")
	for range 2 {
		r.expect("the run's success", r.trigger(control.Request{}), false)
		r.write("same", "bad")
		r.write("edited", "theirs")
		r.awaitFile("same", "good")
		r.barrier()
		r.expect("what the run did not reach", r.read("edited")+" "+r.read("d/old"), "theirs old")
		r.stop()
		r.start()
	}
}

func TestARevisionThatChangedNothingAndFailedLeavesTheOldOneWatched(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneFile)
	r.startAndRun()
	r.recipe(`file("@/no/folder")` + "\n" + `file("@/a", content = "two")`)
	for range 2 {
		r.expect("the run's success", r.trigger(control.Request{}), false)
		r.write("a", "bad")
		r.awaitFile("a", "one")
		r.stop()
		r.start()
	}
}

func TestTheLastGoodRevisionHasConverged(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneFile)
	r.startAndRun()
	r.recipe(`file("@/a", content = "two")` + "\n" + `execute("false")`)
	r.expect("the run's success", r.trigger(control.Request{}), false)
	r.recipe("fiel(")
	r.expect("the success of the last good one", r.trigger(control.Request{}), true)
	r.expect("the file", r.read("a"), "one")
}

func TestATriggerOfSomeLabels(t *testing.T) {
	t.Parallel()
	r := newRig(t, marked+`include_recipe("app::web")`+"\n"+`execute("echo ran >>@/log")`)
	web := func(content string) {
		r.write("../repo/cookbooks/app/recipes/web.star", `file("`+r.out+`/web", content = "`+content+`")`)
	}
	web("old")
	r.startAndRun()
	web("new")
	r.expect("the run's success", r.trigger(control.Request{Only: []string{"app::web"}}), true)
	r.barrier()
	r.expect("the files", r.read("web")+" "+r.read("log"), "new ran\n")
	r.expect("the last whole run", r.now().LastRun.Cause, "start")
	r.write("web", "bad")
	r.awaitFile("web", "new")

	r.expect("the success of a misspelt label", r.trigger(control.Request{Only: []string{"app::wbe"}}), false)
	r.expect("failures", r.now().Failures, 0)
}

func TestEachReasonOfTheCheckHasAMetricAndAnAlert(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneFile)
	r.conf.RunAtStart = false
	r.start()
	rules, err := os.ReadFile("../packaging/alerts.yaml")
	r.must(err)
	otherMetric := map[string]string{
		"dead": "simmer_agent_up == 0", "stale": "simmer_source_stale == 1", "drifted": "simmer_drifted_resources > 0",
	}
	for _, check := range r.now().Checks(time.Now()) {
		sample := `simmer_check_failed{reason="` + check.Reason + `"}`
		value := map[bool]string{false: " 0\n", true: " 1\n"}[check.Reason == "no_run"]
		r.expect(sample, strings.Contains(r.metrics(), sample+value), true)
		alerted := false
		for _, rule := range []string{sample + " == 1", "simmer_" + check.Reason + " == 1", otherMetric[check.Reason]} {
			alerted = alerted || rule != "" && strings.Contains(string(rules), rule)
		}
		r.expect("an alert for "+check.Reason, alerted, true)
	}
}
