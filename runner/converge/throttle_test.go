package converge_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"simmer/runner/converge"
	"simmer/runner/state"
)

// db is a throttle that does not wait, and whose until logs "well".
const db = `db = throttle("db", until = passes("well"), wait = 0, timeout = "20s")` + "\n"

var plainly = converge.Options{}

func TestOneRunWithThrottles(t *testing.T) {
	keepGoing := converge.Options{KeepGoing: true}
	for _, c := range []struct {
		name, recipe string
		full, fails  string
		options      converge.Options
		log, outcome string
	}{
		{name: "one stay", recipe: `step("a"); step("stop", throttle = db); step("b"); step("start", throttle = "db", notifies = ("run", "execute[c]")); idle("c")`,
			log: "a +db stop b start c well -db", outcome: "ok"},
		{name: "nothing to change", recipe: `step("a", throttle = db, not_if = "true"); directory("$DIR", throttle = db)`, outcome: "ok"},
		{name: "name order", recipe: `step("a", throttle = [throttle("z"), db, throttle("b")])`, log: "+b +db +z a -b well -db -z", outcome: "ok"},
		{name: "slot precedes before", recipe: `step("a", throttle = db, notifies = ("run", idle("drain"), "before"))`, log: "+db drain a well -db", outcome: "ok"},
		{name: "only the notified action", recipe: `b = bundle("b", parts = ["p"]); notify(step("a"), b, action = "restart", throttle = db)`, log: "p a +db p well -db", outcome: "ok"},
		{name: "parts", recipe: `bundle("b", parts = ["p", "q"], throttle = db)`, log: "+db p q well -db", outcome: "ok"},
		{name: "part notified outside its whole", recipe: `bundle("b", parts = ["idle"], throttle = db); notify(step("a"), "execute[idle]", action = "run")`,
			log: "a +db idle well -db", outcome: "ok"},

		{name: "refused in the main order", recipe: `step("a", notifies = ("run", idle("n"))); step("b", throttle = db, ignore_failure = True, retries = 2); step("c")`,
			full: "db", log: "a ?db n", outcome: "stopped waits:db"},
		{name: "refused when delayed", recipe: `a = step("a"); notify(a, idle("r"), action = "run", throttle = db); notify(a, idle("n"), action = "run"); notify(a, idle("s"), action = "run", throttle = db)`,
			full: "db", log: "a ?db n", outcome: "ok waits:db owes:execute[r] owes:execute[s]"},
		{name: "refused when immediate", recipe: `notify(step("a"), idle("r"), action = "run", timing = "immediately", throttle = db); step("b")`,
			full: "db", log: "a ?db", outcome: "stopped waits:db owes:execute[r]"},
		{name: "in order", recipe: `notify(step("a"), idle("r"), action = "run", timing = "in_order", throttle = db); step("b")`,
			log: "a +db r b well -db", outcome: "ok"},
		{name: "refused in order", recipe: `notify(step("a"), idle("r"), action = "run", timing = "in_order", throttle = db); step("b")`,
			full: "db", log: "a ?db", outcome: "stopped waits:db owes:execute[r]"},
		{name: "refused when before", recipe: `notify(step("a"), idle("r"), action = "run", timing = "before", throttle = db); step("b")`,
			full: "db", log: "?db", outcome: "stopped waits:db"},
		{name: "refused part of a whole that has changed", recipe: `bundle("b", parts = ["p", "q", "r"], inner = {"q": "db"}, notifies = ("run", idle("n")), ignore_failure = True); step("c")`,
			full: "db", log: "p ?db", outcome: "stopped waits:db owes:execute[n]"},
		{name: "refused part of a delayed whole", recipe: `notify(step("a"), bundle("b", parts = ["p", "q"], inner = {"q": "db"}, action = "nothing"), action = "restart")`,
			full: "db", log: "a p ?db", outcome: "ok waits:db owes:bundle[b]"},
		{name: "an unused slot is given back", recipe: `step("a", throttle = [db, throttle("z", wait = 0)])`, full: "z", log: "+db ?z -db", outcome: "stopped waits:z"},
		{name: "a used slot is not", recipe: `step("a", throttle = db); step("b", throttle = [db, throttle("z", wait = 0)])`, full: "z", log: "+db a ?z", outcome: "stopped waits:z holds:db"},
		{name: "a failure outranks a wait", recipe: `step("a", notifies = ("run", idle("n"))); step("b", throttle = db)`, full: "db", fails: "n",
			log: "a ?db n", outcome: "failed waits:db owes:execute[n]"},

		{name: "failure inside", recipe: `step("a", throttle = db)`, fails: "a", log: "+db a", outcome: "failed holds:db"},
		{name: "ignored failure inside", recipe: `step("a", throttle = db, ignore_failure = True)`, fails: "a", log: "+db a well -db", outcome: "ok"},
		{name: "failure after the last inside", recipe: `step("a", throttle = db); step("b")`, fails: "b", log: "+db a b well -db", outcome: "failed"},
		{name: "unreached inside", recipe: `step("stop", throttle = db); step("b"); step("start", throttle = db)`, fails: "b", log: "+db stop b", outcome: "failed holds:db"},
		{name: "held up inside", recipe: `step("stop", throttle = db); step("b"); step("start", throttle = db)`, fails: "b", options: keepGoing, log: "+db stop b", outcome: "failed holds:db"},
		{name: "unreached part", recipe: `bundle("b", parts = ["p", "q", "r"], inner = {"p": "db", "r": "db"})`, fails: "q", log: "+db p q", outcome: "failed holds:db"},
		{name: "unreached before it acted", recipe: `notify(step("a"), idle("r"), action = "run", throttle = db); step("b"); step("c", throttle = db)`, fails: "b",
			log: "a b +db r well -db", outcome: "failed"},
		{name: "failed restart", recipe: `notify(step("a"), idle("r", ignore_failure = True), action = "run", throttle = db)`, fails: "r", log: "a +db r", outcome: "ok holds:db owes:execute[r]"},

		{name: "dry run", recipe: `step("a", throttle = db); health_check("h", passes("h"))`, full: "db", options: converge.Options{State: state.Options{DryRun: true}}, outcome: "ok"},
		{name: "health comes before the release", recipe: `health_check("h", [passes("h"), exists("$DIR")]); step("a", throttle = db)`, log: "+db a well h -db", outcome: "ok"},
		{name: "sickness keeps the slot", recipe: `health_check("h", exists("$DIR/up"), timeout = "10ms"); step("a", throttle = db)`, log: "+db a well", outcome: "failed holds:db"},
		{name: "no health after a failure", recipe: `health_check("h", passes("h")); step("a"); step("b", throttle = db)`, fails: "a", log: "a", outcome: "failed"},
		{name: "no health while waiting", recipe: `health_check("h", passes("h")); notify(step("a"), idle("r"), action = "run", throttle = db)`, full: "db",
			log: "a ?db", outcome: "ok waits:db owes:execute[r]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, db+c.recipe)
			r.full[c.full] = true
			r.write(c.fails+".fails", "")
			result := r.run(c.options, c.log, c.outcome)
			if strings.HasPrefix(c.outcome, "stopped") {
				r.wantText(result.Error, "the run waits for a slot", "db2 holds it")
				r.wantText(r.said, "waits up to 0s for a slot")
			}
			if c.options.State.DryRun {
				r.wantText(r.said, `execute[a] would need a slot in throttle "db"`)
				if r.asked > 0 {
					t.Error("a dry run asked the fleet")
				}
			}
		})
	}
}

func TestKeepGoingSkipsWhatHangsOnAWait(t *testing.T) {
	r := newRig(t, db+`step("a", throttle = db); step("b")`)
	r.write("repo/cookbooks/app/recipes/other.star", prelude+`step("c")`)
	r.write("repo/nodes/db1.json", `{"run_list": ["app", "app::other"]}`)
	r.full["db"] = true
	result := r.run(converge.Options{KeepGoing: true}, "?db c", "stopped waits:db")
	r.wantText(result.Steps[1].Reason, "execute[a] waits for a slot")
	if want := (converge.Wait{Throttle: "db", Max: 1, Reason: "db2 holds it"}); result.Waiting[0] != want || result.Steps[0].Status != converge.Skipped {
		t.Errorf("it waits for %v, and its step is %s", result.Waiting, result.Steps[0].Status)
	}
}

func TestOwedRestartGetsItsSlotLater(t *testing.T) {
	r := newRig(t, db+`notify(file("$DIR/conf", content = "x"), idle("r"), action = "run", throttle = db)`)
	r.full["db"] = true
	r.run(plainly, "?db", "ok waits:db owes:execute[r]")
	r.full["db"] = false
	r.run(plainly, "+db r well -db", "ok")
	r.run(plainly, "", "ok")
}

func TestFailingUntilKeepsTheSlot(t *testing.T) {
	r := newRig(t, `throttle("db", file("$DIR/conf", content = "x"), until = "echo replica lags; " + passes("well"), timeout = 1)`)
	r.write("well.fails", "")
	result := r.run(plainly, "+db well", "failed holds:db")
	r.wantText(result.Error, "did not pass within 1s", "replica lags", "default.star:5", "simmer fleet throttle free db db1")
	r.remove("well.fails")
	r.run(plainly, "well -db", "ok")
}

func TestHealthChecksStandInForUntil(t *testing.T) {
	r := newRig(t, `throttle("db", file("$DIR/conf", content = "x"))`+"\n"+`health_check("app", passes("well"), timeout = 1)`)
	r.write("well.fails", "")
	r.wantText(r.run(plainly, "+db well", "failed holds:db").Error, `health check "app"`, "keeps its slot")
	r.remove("well.fails")
	r.run(plainly, "well -db", "ok")
}

func TestWithoutAFleet(t *testing.T) {
	r := newRig(t, `throttle("db", step("a"), until = passes("well"), timeout = 1)`)
	r.job.Slots = nil
	r.run(plainly, "a well", "ok")
	r.write("well.fails", "")
	if result := r.run(plainly, "a well", "failed"); strings.Contains(result.Error, "slot") {
		t.Errorf("the error speaks of a slot: %s", result.Error)
	}
}

func TestInheritedSlot(t *testing.T) {
	r := newRig(t, db+`step("a"); file("$DIR/conf", content = "x", throttle = db)`)
	r.write("conf", "x")
	r.held["db"] = true // as after a crash
	r.write("a.fails", "")
	r.run(plainly, "a", "failed holds:db")
	r.remove("a.fails")

	// A repair inside the throttle does not vouch for the rest of it.
	part, _, err := r.compile().Select([]string{"app"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	r.write("conf", "drifted")
	asked := r.asked
	r.carryOut(part, plainly, "a +db", "ok holds:db")
	if r.asked != asked {
		t.Error("a partial run called Held")
	}

	r.heldErr = errors.New("no leader")
	r.wantText(r.run(plainly, "a", "ok holds:db").Warnings, "no leader")
	r.heldErr, r.releaseErr = nil, errors.New("timed out")
	r.wantText(r.run(plainly, "a well", "ok holds:db").Warnings, "timed out")
	r.releaseErr = nil
	r.run(plainly, "a well -db", "ok")

	r.write("conf", "drifted")
	r.carryOut(part, plainly, "a +db well -db", "ok")
}

func TestSlotThatAnOperatorFreedIsForgotten(t *testing.T) {
	r := newRig(t, db+`step("a", throttle = db)`)
	r.write("a.fails", "")
	r.run(plainly, "+db a", "failed holds:db")
	r.recipe(db + `idle("a", throttle = db)`)
	clear(r.held)
	r.run(plainly, "", "ok")
	if r.exists("state/slots") {
		t.Error("the state directory still lists it")
	}
}

func TestSlotOfAThrottleThatLeftThePlan(t *testing.T) {
	r := newRig(t, `health_check("h", "echo refused; " + passes("h"), timeout = 1)`)
	r.held["old"] = true
	r.write("h.fails", "")
	r.wantText(r.run(plainly, "h", "failed holds:old").Error, `health check "h"`, "refused")
	r.remove("h.fails")
	r.run(plainly, "h -old", "ok")
}

func TestInterruptions(t *testing.T) {
	for _, c := range []struct{ name, recipe, stopAt, log, outcome string }{
		{"while waiting", `throttle("full", step("a"), wait = "1h")`, "waits up to", "?full", "failed waits:full"},
		{"inside", db + `step("a", throttle = db); log("enough"); step("b")`, "enough", "+db a", "failed holds:db"},
		{"during until", `throttle("db", step("a"), until = "false", timeout = "1h")`, "waiting up to", "+db a", "failed holds:db"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r, stop := newRig(t, c.recipe), make(chan struct{})
			r.full["full"] = true
			result := r.run(converge.Options{Stop: stop, Events: func(e converge.Event) {
				if e.Kind == converge.Logged && strings.Contains(e.Text, c.stopAt) {
					close(stop)
				}
			}}, c.log, c.outcome)
			if !result.Interrupted {
				t.Error("the run does not count as interrupted")
			}
		})
	}
}

func TestRunAfterTheBootFreesTheSlot(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("a reboot needs Linux's boot id")
	}
	r := newRig(t, db+`notify(file("$DIR/kernel", content = "new"), reboot("kernel"), action = "request_reboot", throttle = db); health_check("h", passes("h"))`)
	r.run(plainly, "+db", "ok holds:db")
	r.wantText(r.said, "the node has yet to reboot")
	r.run(plainly, "", "ok holds:db")
	r.write("state/reboot", `{"boot": "an earlier one", "reason": "kernel"}`)
	r.run(plainly, "well h -db", "ok")
}

func TestStepIsInspectedAgainAfterTheWait(t *testing.T) {
	r := newRig(t, db+`step("a", throttle = db, creates = "$DIR/done")`)
	r.beforeAcquired = func() { r.write("done", "") }
	r.run(plainly, "+db well -db", "ok")
}

func TestWaitIsOutsideTimeouts(t *testing.T) {
	r := newRig(t, db+`bundle("b", parts = ["p"], inner = {"p": "db"}, timeout = 1)`)
	r.beforeAcquired = func() { time.Sleep(1200 * time.Millisecond) }
	r.run(plainly, "+db p well -db", "ok")
}

func TestNothingIsStagedAheadOfASlot(t *testing.T) {
	r := newRig(t, db+`[file("$DIR/%s/%d" % (d, i), content = "x", throttle = db if d == "inside" else None) for d in ["outside", "inside"] for i in range(3)]`)
	r.write("outside/old", "")
	r.write("inside/old", "")
	r.full["db"] = true
	r.run(converge.Options{Events: func(converge.Event) {
		if entries, _ := os.ReadDir(filepath.Join(r.dir, "inside")); len(entries) != 1 {
			t.Errorf("the throttled folder holds %v", entries)
		}
	}}, "?db", "stopped waits:db")
}

func TestPruningNeedsTheSlotOfAThrottleThatHasGone(t *testing.T) {
	r := newRig(t, db+`owns(directory("$DIR"), file("$DIR/part", content = "x", throttle = db))`)
	r.run(plainly, "+db well -db", "ok")
	r.recipe("")
	r.full["db"] = true
	prune := converge.Options{Prune: true}
	r.wantText(r.run(prune, "?db", "stopped waits:db").Orphans, "kept")
	if !r.exists("part") {
		t.Fatal("the orphan was removed without a slot")
	}
	r.full["db"] = false
	r.run(prune, "+db -db", "ok")
	if r.exists("part") {
		t.Error("the orphan is still there")
	}
}

func TestNoOrphanIsJudgedWhileWaiting(t *testing.T) {
	r := newRig(t, `owns(directory("$DIR"), file("$DIR/part", content = "x"))`)
	r.run(plainly, "", "ok")
	r.recipe(db + `notify(step("a"), idle("r"), action = "run", throttle = db)`)
	r.full["db"] = true
	if result := r.run(converge.Options{Prune: true}, "a ?db", "ok waits:db owes:execute[r]"); result.Orphans != nil || !r.exists("part") {
		t.Errorf("the orphans are %v", result.Orphans)
	}
}

func TestProbe(t *testing.T) {
	r := newRig(t, `p = params({"word": prop("string", default = "hunter22", sensitive = True)})
health_check("h", "echo " + p.word + "; " + passes("h"))
throttle("db", step("a"), until = exists("$DIR/up"))`)
	checks := r.compile().Checks()
	r.wantText(fmt.Sprintln(converge.Probe(t.Context(), checks)), `db the check of throttle "db" (app/recipes/default.star:7) fails`, "up does not exist")
	r.write("up", "")
	if _, err := converge.Probe(t.Context(), checks); err != nil {
		t.Error(err)
	}
	r.write("h.fails", "")
	text := fmt.Sprint(converge.Probe(t.Context(), checks))
	r.wantText(text, `health check "h"`, "printed: (sensitive)")
	if strings.Contains(text, "hunter22") || r.exists("state") {
		t.Errorf("it showed a secret, or opened the state directory: %s", text)
	}
	r.recipe(`file("$DIR/key", content = "hunter22", sensitive = True)
health_check("h", "cat $DIR/key; false")`)
	r.write("key", "hunter22")
	text = fmt.Sprint(converge.Probe(t.Context(), r.compile().Checks()))
	r.wantText(text, "exited with status 1")
	if strings.Contains(text, "hunter22") {
		t.Errorf("it showed what it could not have recognised: %s", text)
	}
	r.recipe(`throttle("db", step("a"))`)
	if checks := r.compile().Checks(); checks != nil {
		t.Errorf("a plan with nothing to check gives %v", checks)
	}
}

func TestConsent(t *testing.T) {
	for recipe, log := range map[string]string{
		`log("no change"); step("a", ignore_failure = True, retries = 1); step("b")`: "",
		`bundle("b", parts = ["p", "q"], ignore_failure = True)`:                     "",
		`step("a", throttle = db); step("b")`:                                        "+db -db",
		`step("a", not_if = "true"); health_check("h", passes("h"))`:                 "",
	} {
		t.Run("", func(t *testing.T) {
			r, asked := newRig(t, db+recipe), 0
			result := r.run(converge.Options{KeepGoing: true, Consent: func() error { asked++; return errors.New("not now") }}, log, "failed")
			if asked != 1 || result.Error != "not now" {
				t.Errorf("asked %d times, with the error %q", asked, result.Error)
			}
			r.job.Slots = nil
			_, err := r.job.Converge(t.Context(), r.compile(), converge.Options{Consent: func() error { asked++; return nil }})
			if err != nil || asked != 2 {
				t.Errorf("asked %d times in two runs, with the error %v", asked, err)
			}
		})
	}
}
