package agent

import (
	"os"
	"strings"
	"testing"
	"time"

	"simmer/agent/control"
)

const service = `
directory("@/etc/app", recursive = True)
reload = execute("echo reload >> @/log", action = "nothing")
notify(file("@/etc/app/conf", content = "good", mode = "0644"), reload, action = "run")
execute("echo always >> @/log")
file("@/marker", content = "good")
`

// barrier returns once the agent has dealt with every event so far.
func (r *rig) barrier() {
	r.Helper()
	r.write("marker", "bad")
	r.awaitFile("marker", "good")
}

func TestDriftIsRepairedWithItsNotifications(t *testing.T) {
	t.Parallel()
	r := newRig(t, service)
	r.startAndRun()
	log := "always\nreload\n"
	for _, edit := range []func(){
		func() { r.write("etc/app/conf", "bad") },
		func() { r.write("etc/app/conf", "worse") },
		func() { r.must(os.Rename(r.out+"/etc", r.out+"/moved")) },
		func() { r.must(os.Chmod(r.out+"/etc/app/conf", 0o600)) },
	} {
		edit()
		log += "reload\n"
		r.awaitFile("log", log)
		r.expect("the file", r.read("etc/app/conf"), "good")
	}
	r.barrier()
	r.expect("history", r.history(), "start: 5 changed; drift: 2 changed; drift: 2 changed; drift: 3 changed; drift: 2 changed; drift: 1 changed")
}

func TestParentsThatAreDeletedAndRemade(t *testing.T) {
	t.Parallel()
	r := newRig(t, `file("@/a/b/conf", content = "good")`)
	r.must(os.MkdirAll(r.out+"/a/b", 0o755))
	r.startAndRun()
	r.must(os.RemoveAll(r.out + "/a"))
	r.await("the report", func() bool { d := r.now().Drifted; return len(d) == 1 && d[0].Error != "" })
	r.must(os.MkdirAll(r.out+"/a/b", 0o755))
	r.awaitFile("a/b/conf", "good")
	r.must(os.WriteFile(r.out+"/a/b/conf", []byte("bad"), 0o644))
	r.awaitFile("a/b/conf", "good")
	r.expect("drifted", len(r.now().Drifted), 0)
}

func TestFoldersBehindLinks(t *testing.T) {
	t.Parallel()
	r := newRig(t, `file("@/current/conf", content = "good")`+"\n"+`file("@/v1/other", content = "good")`)
	r.write("v1/conf", "")
	r.write("v2/conf", "bad")
	r.must(os.Symlink("v1", r.out+"/current"))
	r.startAndRun()
	for _, name := range []string{"v1/conf", "v1/other"} {
		r.write(name, "bad")
		r.awaitFile(name, "good")
	}
	r.must(os.Symlink("v2", r.out+"/next"))
	r.must(os.Rename(r.out+"/next", r.out+"/current"))
	r.awaitFile("v2/conf", "good")
	r.write("v2/conf", "bad")
	r.awaitFile("v2/conf", "good")
}

func TestAnEditBehindALink(t *testing.T) {
	t.Parallel()
	r := newRig(t, `line("x", path = "@/link", line = "good", manage_symlink_source = True)`)
	r.write("target", "")
	r.must(os.Symlink("target", r.out+"/link"))
	r.startAndRun()
	r.write("target", "bad\n")
	r.awaitFile("target", "bad\ngood\n")
}

func TestOwnWritesStartNoLoop(t *testing.T) {
	t.Parallel()
	r := newRig(t, `
file("@/touched", action = "touch")
file("@/twice", content = "one\n")
line("two", line = "two", path = "@/twice")
notify(file("@/stamped", content = "one\n"), execute("echo two >> @/stamped", action = "nothing"), action = "run")
file("@/marker", content = "good")`)
	r.startAndRun()
	r.barrier()
	for _, name := range []string{"twice", "stamped"} {
		r.write(name, "bad")
		r.awaitFile(name, "one\ntwo\n")
	}
	r.barrier()
	r.expect("history", r.history(), "start: 6 changed; drift: 1 changed; drift: 2 changed; drift: 2 changed; drift: 1 changed")
}

func TestOnlyThePartThatDriftedRuns(t *testing.T) {
	t.Parallel()
	r := newRig(t, `notify(site("shop"), execute("echo told >> @/log", action = "nothing"), action = "run")`)
	r.write("../repo/cookbooks/app/resources/site.star", strings.ReplaceAll(`
resource_type("site", actions = ["create"])
def create(ctx, r):
    execute("echo always >> @/log")
    file("@/conf", content = "good")
provider("plain", provides = "site", expand = {"create": create})`, "@", r.out))
	r.startAndRun()
	r.write("conf", "bad")
	r.awaitFile("conf", "good")
	r.expect("the log", r.read("log"), "always\ntold\ntold\n")
}

func TestARepairNotifiesInOrder(t *testing.T) {
	t.Parallel()
	r := newRig(t, `
conf = file("@/conf", content = "good")
check = execute("echo check >> @/log", action = "nothing")
restart = execute("echo restart >> @/log", action = "nothing")
notify(conf, [restart, check], action = "run", timing = "in_order")`)
	r.startAndRun()
	r.write("conf", "bad")
	r.awaitFile("log", "check\nrestart\ncheck\nrestart\n")
}

func TestAPurgedFolderLosesStrays(t *testing.T) {
	t.Parallel()
	r := newRig(t, `directory("@/conf.d", purge = True)`+"\n"+`file("@/conf.d/kept", content = "good")`)
	r.startAndRun()
	r.write("conf.d/stray", "bad")
	r.awaitFile("conf.d/stray", "")
	r.expect("the managed file", r.read("conf.d/kept"), "good")
}

func TestARepairNeverPassesAFailure(t *testing.T) {
	t.Parallel()
	r := newRig(t, `file("@/marker", content = "good")`+"\n"+`execute("false")`+"\n"+`file("@/later", content = "good")`)
	r.startAndRun()
	r.write("later", "old")
	r.barrier()
	r.expect("the file", r.read("later"), "old")
}

func TestDriftIsOnlyReported(t *testing.T) {
	t.Parallel()
	for name, hold := range map[string]func(r *rig){
		"report": func(*rig) {},
		"paused": func(r *rig) { r.must(r.Pause(control.Pause{})) },
		"frozen": func(r *rig) {
			frozen := r.conf
			r.must(frozen.Freeze.Set("@hourly for 2h"))
			r.Reload(func() (Config, error) { return frozen, nil })
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, oneFile)
			if name == "report" {
				r.conf.Drift = Report
			}
			r.startAndRun()
			hold(r)
			r.write("a", "bad")
			r.await("the report", func() bool { return len(r.now().Drifted) == 1 })
			r.expect("history", r.history(), "start: 1 changed; drift: 1 would change")
			r.expect("the file", r.read("a"), "bad")
			if name == "report" {
				r.write("a", "one")
			} else {
				r.Reload(func() (Config, error) { return r.conf, nil })
				r.must(r.Resume(control.AnyKind))
			}
			r.await("the end of it", func() bool { return len(r.now().Drifted) == 0 && r.read("a") == "one" })
		})
	}
}

func TestAFightBacksOff(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneFile+"\n"+`file("@/marker", content = "good")`)
	r.startAndRun()
	for range 5 {
		r.write("a", "theirs")
		r.awaitFile("a", "one")
	}
	r.write("a", "theirs")
	r.await("the report", func() bool { d := r.now().Drifted; return len(d) == 1 && !d[0].HeldUntil.IsZero() })
	until := r.now().Drifted[0].HeldUntil
	r.barrier()
	got, metrics := r.read("a"), r.metrics()
	if time.Now().Before(until) {
		r.expect("the file", got, "theirs")
		r.expect("the metrics", strings.Contains(metrics, "\nsimmer_fought_resources 1\n"), true)
	}
}

func TestRunningOutOfWatchesKeepsTheSchedule(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneFile)
	r.conf.WatchLimit = 1
	r.must(r.conf.Schedule.Set("@every 1s"))
	r.startAndRun()
	r.await("the warning", func() bool { return strings.Contains(r.now().WatchErr, "--watch-limit") })
	r.write("a", "bad")
	r.awaitFile("a", "one")
}
