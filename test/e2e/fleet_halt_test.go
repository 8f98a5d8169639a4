//go:build system && linux

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"simmer/test/etcdtest"
)

// program commits a fact's program with the next recipe.
func (r *fleetRig) program(name, script string) {
	name = "repo/cookbooks/app/facts.d/" + name
	r.write(name, "#!/bin/sh\n"+strings.ReplaceAll(script, "@", r.dir)+"\n")
	must(r, os.Chmod(r.dir+"/"+name, 0o755))
}

// stayOn checks that nodes have a version, and that a run leaves them on it.
func (r *fleetRig) stayOn(version string, nodes ...string) {
	r.Helper()
	r.settle(nodes...)
	r.fleet(0, "", "trigger --wait "+strings.Join(nodes, " "))
	r.allHave(version, nodes...)
}

func TestFleetHaltStopsANodeThatCouldNotFetch(t *testing.T) {
	r := newFleetRig(t, etcdtest.Options{})
	r.commit(versioned("one"))
	nodes := r.startAll(2)
	bad := r.commit(versioned("bad"))
	must(t, os.Rename(r.dir+"/repo", r.dir+"/away"))
	r.fleet(1, "halted at stage 1.*cannot fetch", "rollout --soak 0s "+bad)
	must(t, os.Rename(r.dir+"/away", r.dir+"/repo"))
	r.stayOn("one", nodes...)
}

func TestFleetHaltEmptiesAThrottlesQueue(t *testing.T) {
	r := newFleetRig(t, etcdtest.Options{})
	recipe := func(version, wait string) string {
		return fmt.Sprintf(`wait_for("groundwork", command = "rm %%s.looked || { touch %%s.looked; false; }" %% (OUT, OUT), interval = "10ms")
file(OUT, content = %q, throttle = throttle("db", until = "test ! -e @/stuck", timeout = "1h", wait = %q))
health_check("app", "! grep -q bad %%s" %% OUT, timeout = "1s")`, version, wait)
	}
	r.commit(recipe("one", "2h"))
	nodes := r.startAll(3)

	// The node that fails its health check keeps its slot, though the throttle's own check passes.
	r.fleet(1, "halted", "rollout --stages 100% --soak 0s "+r.commit(recipe("bad", "100ms")))
	broken := r.having("bad", nodes)
	r.fleet(0, "db +"+broken[0], "throttle")
	r.fleet(0, "Freed", "throttle free db "+broken[0])
	r.stayOn("one", except(nodes, broken[0])...)
	r.fleet(0, "is done", "rollout rollback")

	// Those who are waiting in the midst of a run give up too.
	r.write("stuck", "")
	r.fleet(0, "", "rollout --stages 100% --soak 0s --detach "+r.commit(recipe("two", "1h")))
	r.eventually("one has moved", func() bool { return len(r.having("two", nodes)) > 0 })
	first := r.having("two", nodes)[0]
	for _, node := range except(nodes, first) {
		r.await(node+".log", "waits up to 1h.*held by "+first)
	}
	r.fleet(0, "was aborted.*1 converging, 2 not moved", "rollout abort")
	r.remove("stuck")
	r.stayOn("two", first)
	r.stayOn("one", except(nodes, first)...)
	r.fleet(0, "No node is inside", "throttle")
}

func TestFleetAbortStopsANodeThatIsInspecting(t *testing.T) {
	r := newFleetRig(t, etcdtest.Options{})
	recipe := func(version string) string {
		return `execute("true", only_if = "while test -e @/slow; do echo yes > @/inspecting; sleep 0.1; done; false")` + "\n" + versioned(version)
	}
	r.commit(recipe("one"))
	r.startAll(1, "--keep-going", "--fleet-timeout", "1s")
	two := r.commit(recipe("two"))
	meanwhile := func(act func(), want string) {
		t.Helper()
		r.remove("inspecting")
		r.write("slow", "")
		r.fleet(0, "", "rollout --soak 0s --detach "+two)
		r.await("inspecting", "yes")
		act()
		r.remove("slow")
		r.await("web1.log", want+".*converged: nothing to do")
		r.allHave("one", "web1")
	}
	meanwhile(func() { r.fleet(0, "1 not moved", "rollout abort") }, "the rollout has ended meanwhile")
	r.settle("web1")
	meanwhile(func() { r.etcd.Freeze(0) }, "cannot tell whether the rollout goes on")
	r.etcd.Thaw(0)
	r.await("out/web1", "two")
}

func TestFleetAbortLosesNoRestart(t *testing.T) {
	r := newFleetRig(t, etcdtest.Options{})
	r.commit(restarted("one"))
	r.startAll(1)
	r.commit(restarted("two"))
	r.write("out/cron.sick", "")
	r.says(1, "keeps its slot", r.as("cron", "converge")...)
	r.fleet(0, "waiting for a throttle", "trigger web1 --wait")

	// The revision that it never takes has no such restart.
	r.fleet(0, "", "rollout --detach "+r.commit(`file(OUT + ".new", throttle = throttle("db", wait = "100ms"))`)+" web1")
	r.await("web1.log", "not converged yet[^\n]*cause=rollout")
	r.fleet(0, "was aborted", "rollout abort")
	r.fleet(0, "Freed", "throttle free db cron")
	r.await("out/web1.running", "two")
}

func TestFleetAbortStopsASignedNodeThatIsCompiling(t *testing.T) {
	needTool(t, "ssh-keygen")
	r := newFleetRig(t, etcdtest.Options{})
	r.trust()
	r.program("slow.sh", "while test -e @/slow; do echo yes > @/compiling; sleep 0.1; done; echo a=b")
	publish := func(version, serial string) {
		r.commit(versioned(version) + "\nA = facts['a']")
		r.says(0, "", "publish", "--repo", "repo", "--key", "key", "--serial", serial, "www")
	}
	publish("one", "100")
	r.startAll(1, "--repo", r.dir+"/www/bundle.release")
	publish("two", "200")
	for _, orders := range [][]string{{"rollout abort"}, {"pause", "rollout abort"}} {
		r.remove("compiling")
		r.write("slow", "")
		r.fleet(0, "", "rollout 200 --detach")
		r.await("compiling", "yes")
		for _, order := range orders {
			r.fleet(0, "", order)
		}
		r.remove("slow")
		r.says(0, "", r.as("web1", "trigger", "--dry-run")...) // which waits for the run in progress
		r.fleet(0, "", "resume")
		r.stayOn("one", "web1")
	}
}
