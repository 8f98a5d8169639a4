//go:build system && linux

package e2e

import (
	"strings"
	"syscall"
	"testing"

	"simmer/test/etcdtest"
)

func TestFleetSteersANodeOnATimer(t *testing.T) {
	r := newFleetRig(t, etcdtest.Options{})
	timer := func(pattern string) { t.Helper(); r.says(0, pattern, r.as("cron", "converge", "--unless-paused")...) }
	r.write("repo/roles/db.json", `{"name": "db", "run_list": ["app"]}`)
	r.write("repo/nodes/default.json", `{"run_list": ["role[db]"]}`)
	r.write("repo/cookbooks/app/recipes/tool.star", "log('an errand')\n")
	r.commit(versioned("one"))
	r.startAll(1)
	timer("Converged")
	r.says(0, "an errand", r.as("cron", "converge", "--run-list", "app::tool")...)
	r.selects("--role db", "cron", "web1")

	r.fleet(0, "the order waits", "pause cron --reason work")
	r.fleet(0, "is done, with 1 node yet to follow", "rollout --soak 0s "+r.commit(versioned("two")))
	r.remove("out/cron")
	r.write("out/cron/in-the-way", "") // so that it fails before it changes anything
	r.says(1, "failed", r.as("cron", "converge", "--force")...)
	r.says(1, "is paused from the fleet.*work.*--force", r.as("cron", "converge")...)
	timer("not converging.*work")
	r.selects("--state paused", "cron")
	r.fleet(0, "1 node yet to follow", "rollout status")
	r.remove("out/cron")
	r.fleet(0, "the order waits", "resume cron")
	timer("1 changed")
	r.says(0, "", r.as("cron", "pause", "--reason", "mine")...) // which the old order does not end
	timer("not converging.*mine")
	r.says(0, "", r.as("cron", "resume")...)

	r.run("git", "init", "--quiet", "other")
	r.says(1, "the fleet names that revision", append(r.as("cron", "converge"), "--repo", "file://"+r.dir+"/other")...)

	r.fleet(1, "halted", "rollout --soak 0s "+r.commit(versioned("bad")))
	r.stop("web1")
	r.etcd.Wipe()
	timer("Converged")
	r.allHave("two", "cron")
}

func TestFleetTakesAConfiguredRunListAsWhole(t *testing.T) {
	r := newFleetRig(t, etcdtest.Options{})
	r.write("config.yaml", r.read("config.yaml")+"run_list: app\n")
	r.commit(restarted("one") + "\n" + `export("port", 80)
file(OUT + ".peers", content = " ".join([n.name for n in search(exports = "port")]))
health_check("app", "test ! -e %s.unwell" % OUT, timeout = "100ms")`)
	r.write("out/cron.unwell", "")
	r.says(1, `"app".*keeps its slot`, r.as("cron", "converge")...)
	r.remove("out/cron.unwell")
	r.says(0, "Converged", r.as("cron", "converge")...)
	r.startAll(1)
	r.await("out/web1.peers", "cron web1")
	r.fleet(0, "No node is inside", "throttle")

	// A restart that has left the plan is kept, as under any run list, but keeps no slot.
	r.commit(strings.Replace(restarted("two"), `"cp"`, `"false"`, 1))
	r.says(1, "keeping the slot", r.as("cron", "converge")...)
	r.commit(`file(OUT, content = "three")`)
	r.says(0, "an earlier run owes run of .*simmer dismiss", r.as("cron", "converge")...)
	r.fleet(0, "No node is inside", "throttle")
}

func TestFleetSeesARepairFail(t *testing.T) {
	r := newFleetRig(t, etcdtest.Options{})
	r.commit(`restart = execute("test ! -e %s.fail" % OUT, action = "nothing")
notify(file(OUT, content = "one"), restart, action = "run", throttle = throttle("db", wait = "100ms"))`)
	r.startAll(2, "--backoff", "3s", "--max-backoff", "3s", "--retries", "1000")
	r.fleet(0, "", "rollout main --repo repo --stages 100% --soak 1h --detach")
	r.eventually("they soak", func() bool { return r.survey().Rollout.Stages[0].Soaking == 2 })
	r.write("out/web1.fail", "")
	r.write("out/web1", "edited")
	r.fleet(1, "halted.*web1: execute", "rollout status --watch")
	r.selects("--state failing", "web1")
	r.write("out/web2", "edited")
	r.selects("--state waiting", "web2")
	r.remove("out/web1.fail") // no drift is left, and it tries again all the same
	r.settle("web1", "web2")
	r.await("web1.log", "converged.*cause=retry")
}

func TestFleetIsToldNoSecret(t *testing.T) {
	r := newFleetRig(t, etcdtest.Options{})
	r.commit(`file(OUT, content = secret("db"))
health_check("app", "test ! -e %s.sick || { cat %s; false; }" % (OUT, OUT), timeout = "100ms")`)
	r.startAll(1, "--secret-command", "echo hunter22")
	r.write("out/web1.sick", "")
	r.selects("--state unhealthy", "web1")
	told := r.fleet(0, "exited with status 1", "status --json") + r.fleet(1, "sensitive", "trigger --wait") + r.read("web1.log")
	if strings.Contains(told, "hunter22") {
		t.Errorf("the secret is in:\n%s", told)
	}
}

const listing = `file(OUT, content = " ".join([n.name for n in search(tag = "web")]))` + "\n"

func TestFleetSearchesComeToRest(t *testing.T) {
	r := newFleetRig(t, etcdtest.Options{})
	r.program("tick.sh", "echo x >> @/ticks; echo tick=$(wc -l < @/ticks)")
	r.commit(listing)
	r.startAll(2)
	r.await("out/web1", "web1 web2")
	r.await("out/web2", "web1 web2")
	// A run is logged when it ends, which is after it has written its file.
	r.eventually("a search has caused a run", func() bool { return strings.Contains(r.read("web1.log")+r.read("web2.log"), "cause=search") })
	if ticks := r.read("ticks"); ticks != "x\nx\n" {
		t.Errorf("a run for a search gathered the fact again: %q", ticks)
	}
	r.commit(listing + `export("tick", facts["tick"])`)
	r.fleet(0, "", "trigger")
	r.await("web1.log", "changes this node's exports")
}

func TestFleetFindsWhatIsTrue(t *testing.T) {
	r := newFleetRig(t, etcdtest.Options{})
	r.program("broken.sh", "exit 1")
	r.commit(`export("port", 80)
if node.name == "web1":
    file(OUT, content = " ".join(["%s:%d" % (n.name, n.exports["port"]) for n in search(tag = "web")]))`)
	r.start("web1")
	r.start("web2")
	r.await("out/web1", "web1:80 web2:80")
	r.fleet(1, "web1 +failing .*facts cannot be gathered.*broken.sh", "status --check")

	// A run by hand publishes its exports only while no agent would undo it.
	r.write("dev/nodes/default.json", r.read("repo/nodes/default.json"))
	r.write("dev/cookbooks/app/metadata.yaml", r.read("repo/cookbooks/app/metadata.yaml"))
	r.write("dev/cookbooks/app/recipes/default.star", `export("port", 81)`)
	byHand := append(r.as("web2", "converge"), "--repo", "dev")
	r.says(0, "Converged", byHand...)
	r.fleet(0, "nothing to do", "trigger web1 --wait")
	r.allHave("web1:80 web2:80", "web1")
	r.fleet(0, "", "pause web2")
	r.says(0, "Converged", append(byHand, "--force")...)
	r.await("out/web1", "web1:80 web2:81")
	r.fleet(0, "", "trigger web2 --force")
	r.await("out/web1", "web1:80 web2:80")

	r.start("web3", "--dry-run")
	r.selects("", "web1", "web2", "web3")
	r.eventually("it has run", func() bool { return r.survey("web3").Nodes[0].LastRun != nil })
	r.says(0, "Converged", r.as("web3", "converge")...)
	r.await("out/web1", "web3:80")

	// One fleet's answers are not another's.
	r.write("config.yaml", r.read("config.yaml")+"fleet_name: other\n")
	must(t, r.agents["web1"].Process.Signal(syscall.SIGHUP))
	r.await("out/web1", "^web1:80$")
}
