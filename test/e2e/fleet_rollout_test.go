//go:build system && linux

package e2e

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"simmer/agent/fleet"
	"simmer/agent/fleet/operate"
	"simmer/test/etcdtest"
)

// stage returns the nodes of one stage of the last rollout.
func (r *fleetRig) stage(number int) (nodes []string) {
	for _, n := range r.survey().Nodes {
		if n.Part != nil && n.Part.Stage == number {
			nodes = append(nodes, n.Name)
		}
	}
	return nodes
}

func except(nodes []string, others ...string) []string {
	return slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return slices.Contains(others, node) })
}

func TestFleetRolloutHalts(t *testing.T) {
	r := newFleetRig(t, etcdtest.Options{})
	r.commit(versioned("one"))
	nodes := r.startAll(3)
	r.fleet(1, "has had no rollout", "rollout status")

	r.commit(versioned("bad"))
	r.fleet(0, `3 nodes .*1 would change.*-one.*\+bad`, "rollout main --dry-run --repo repo")
	r.fleet(0, `\+bad`, "rollout status --dry-run")
	r.allHave("one", nodes...)
	r.fleet(1, "reaches only 2 of 3", "rollout main --repo repo --stages 1,2")
	// An allowance of failures does not excuse a whole stage.
	r.fleet(1, `halted at stage 1 of 2: no node of stage 1 passed.*"app"`, "rollout main --repo repo --stages 1,100% --max-failures 2")
	canary := r.stage(1)[0]
	others := except(nodes, canary)
	r.allHave("bad", canary)

	// The bad revision is the newest, and nothing leads another node to it.
	r.stop(others[0])
	r.start(others[0])
	r.start("late")
	r.settle(others[0], "late")
	r.fleet(0, "nothing to do", "trigger --wait "+strings.Join(others, " "))
	r.says(0, "Converged", r.as(others[1], "converge")...)
	others = append(others, "late")
	r.allHave("one", others...)

	r.fleet(1, "halted at stage 1.*default.star:3", "rollout --stages 1,100% "+r.commit("file("))
	r.fleet(1, "halted at stage 1", "rollout --stages 1,100% "+strings.Repeat("0", 40))
	r.fleet(0, "is done", "rollout rollback") // past all three
	r.fleet(1, "already returned", "rollout rollback")
	r.allHave("one", append(others, canary)...)

	// A check that fails once in the soak is enough.
	r.fleet(0, "stage 1 of 2", "rollout --stages 1,100% --soak 1h --detach "+r.commit(versioned("two")))
	canary = r.stage(1)[0]
	r.fleet(1, "still running", "rollout main --repo repo")
	r.eventually("it soaks", func() bool { return r.survey().Rollout.Stages[0].Soaking == 1 })
	r.write("out/"+canary+".sick", "")
	r.fleet(1, "halted at stage 1.*"+canary+`: .*"app"`, "rollout status --watch")
	r.remove("out/" + canary + ".sick")
	r.settle(canary)
	r.fleet(1, "not running, but halted", "rollout abort")

	r.fleet(0, "stage 1 of 2", "rollout main --repo repo --stages 1,100% --soak 1h --detach")
	r.fleet(0, "was aborted at stage 1", "rollout abort")
	r.allHave("one", except(append(nodes, "late"), canary)...)
}

func TestFleetStaysPutWhenEtcdLosesAHalt(t *testing.T) {
	r := newFleetRig(t, etcdtest.Options{})
	r.commit(versioned("one"))
	nodes := r.startAll(2, "--fleet-lease", "3s")
	r.fleet(1, "halted", "rollout "+r.commit(versioned("bad")))
	other := r.stage(2)[0]
	r.etcd.Wipe()
	r.selects("", nodes...)
	r.fleet(0, "nothing to do", "trigger --wait "+other)
	r.allHave("one", other)
}

func TestFleetRolloutOutlivesItsNodes(t *testing.T) {
	r := newFleetRig(t, etcdtest.Options{})
	r.commit(versioned("one"))
	nodes := r.startAll(4, "--fleet-lease", "3s")
	r.fleet(0, "paused", "pause web2 web3 web4")
	r.fleet(1, "3 nodes are paused or frozen .* more than any stage", "rollout main --repo repo")
	r.fleet(0, "resumed", "resume web2 web3")

	// Each steward in turn is killed, and another takes over.
	held := versioned("two") + "\nexecute(\"until test -e @/go; do sleep 0.1; done\")"
	r.fleet(0, "later .* web4", "rollout --stages 1,100% --soak 200ms --detach "+r.commit(held))
	var steward string
	r.eventually("there is a steward", func() bool { steward = r.survey().Rollout.Steward; return steward != "" })
	r.kill(steward)
	r.eventually("there is another", func() bool { return !slices.Contains([]string{"", steward}, r.survey().Rollout.Steward) })
	r.write("go", "")
	r.start(steward, "--fleet-lease", "3s")
	r.fleet(0, "is done", "rollout status --watch")
	r.allHave("two", nodes[:3]...)
	r.allHave("one", "web4")
	r.fleet(0, "resumed", "resume web4")
	r.await("out/web4", "two")

	// A node that falls silent in its stage fails it, and does not follow the halted rollout when it returns.
	r.remove("go")
	r.settle(nodes...)
	r.fleet(0, "stage 1", "rollout --stages 1,100% --soak 0s --stage-timeout 4s --detach "+r.commit(strings.Replace(held, "two", "three", 1)))
	canary, second := r.stage(1)[0], r.stage(2)[0]
	r.await("out/"+canary, "three")
	r.stop(second)
	r.write("go", "")
	r.fleet(1, "halted at stage 2.*"+second+": it has fallen silent", "rollout status --watch")
	r.start(second)
	r.settle(second)
	r.allHave("two", second)
	r.fleet(0, "is done", "rollout rollback")
	r.allHave("two", nodes...)

	// A selection moves alone, and a rollback returns it alone.
	r.fleet(0, "is done.*for web1", "rollout --soak 0s "+r.commit(versioned("four"))+" web1")
	r.fleet(0, "4 nodes", "status")
	r.allHave("four", "web1")
	r.fleet(0, "is done", "rollout rollback")
	r.allHave("two", nodes...)
}

func TestFleetSoakOutlastsAPeersRestart(t *testing.T) {
	r := newFleetRig(t, etcdtest.Options{})
	recipe := `
whole = throttle("cluster", until = "test ! -e @/degraded")
restart = execute("touch @/degraded; sleep 0.5; rm @/degraded", action = "nothing")
notify(file(OUT, content = VERSION), restart, action = "run", throttle = whole)`
	r.commit(`VERSION = "one"` + recipe)
	r.startAll(2)
	r.fleet(0, "is done", "rollout --soak 300ms "+r.commit(`VERSION = "two"`+recipe))

	// With nobody inside, the same failure counts.
	r.fleet(0, "", "rollout --soak 1h --detach "+r.commit(`VERSION = "three"`+recipe))
	r.eventually("it soaks", func() bool { return r.survey().Rollout.Stages[0].Soaking == 1 })
	r.write("degraded", "")
	r.fleet(1, `halted at stage 1.*check of throttle "cluster"`, "rollout status --watch")
}

func TestFleetRollbackIsSigned(t *testing.T) {
	needTool(t, "ssh-keygen")
	r := newFleetRig(t, etcdtest.Options{})
	r.trust()
	r.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "stranger")
	publish := func(version, serial, key string) {
		r.commit(versioned(version))
		r.says(0, "", "publish", "--repo", "repo", "--key", key, "--serial", serial, "www")
	}
	publish("one", "100", "key")
	nodes := r.startAll(2, "--repo", r.dir+"/www/bundle.release")

	publish("forged", "150", "stranger")
	r.fleet(1, "halted at stage 1.*refusing", "rollout 150 --soak 0s")
	publish("two", "200", "key")
	publish("three", "300", "key")
	r.fleet(0, "would change", "rollout 300 --dry-run") // which must not count as taking it
	r.fleet(0, "is done", "rollout 200 --soak 0s")
	r.fleet(1, "serial 100 is older", "rollout 100 --soak 0s")
	r.fleet(1, "name an SSH key with --key", "rollout rollback --to 100")
	r.fleet(1, "permit does not hold", "rollout rollback --to 100 --key stranger")
	r.allHave("two", nodes...)
	r.fleet(0, "is done", "rollout rollback --to 100 --key key")
	r.allHave("one", nodes...)
	r.fleet(0, "nothing to do", "trigger --wait")
	r.fleet(0, "2 ok. 2 on 100", "status")
	r.fleet(0, "is done", "rollout 300 --soak 0s")

	// A node that misses a rollback can still follow it, after later rollouts and rollbacks.
	r.fleet(0, "", "pause web2")
	r.fleet(1, "back to 100, is done, with 1 node yet to follow.*fleet resume.*web2 is on 300", "rollout rollback --key key")
	r.fleet(0, "is done", "rollout 200 --soak 0s web1")
	r.fleet(0, "is done", "rollout rollback --key key")
	r.fleet(0, "is done", "rollout 100 --soak 0s")
	r.fleet(0, "", "resume web2")
	r.await("out/web2", "one")
	r.allHave("one", nodes...)

	// An automatic rollback is signed in advance.
	publish("bad", "400", "key")
	r.settle(nodes...)
	r.fleet(1, "auto-rollback.*name an SSH key with --key", "rollout 400 --auto-rollback")
	r.fleet(1, `\(rolled back to 100\)`, "rollout 400 --auto-rollback --key key")
	r.allHave("one", nodes...)
	r.fleet(0, "2 on 100.\n  100  main: a change", "status")
	r.fleet(1, "rollback to 100 has failed.*permit does not hold", "rollout 400 --auto-rollback --key stranger")
}

func TestFleetRollbackSelects(t *testing.T) {
	r := newFleetRig(t, etcdtest.Options{})
	zero := r.commit(versioned("zero"))
	r.commit(versioned("one"))
	nodes := r.startAll(3)
	r.fleet(0, "is done", "rollout main --repo repo --soak 0s")
	bad := r.commit(versioned("bad"))
	r.fleet(1, "halted at stage 1", "rollout --stages 1,100% --soak 0s "+bad)
	canary := r.stage(1)[0]
	other := except(nodes, canary)[0]

	// A later rollout to another node does not strand the canary.
	r.fleet(0, "is done", "rollout --soak 0s "+r.commit(versioned("two"))+" "+other)
	r.fleet(0, "is done", "rollout rollback")
	r.allHave("bad", canary)
	r.fleet(1, "an earlier one has moved "+canary, "rollout rollback")
	r.fleet(0, "is done", "rollout rollback "+canary)
	r.allHave("one", nodes...)
	r.fleet(1, "to go further back, add --to", "rollout rollback "+canary)

	// After a rollout to the whole fleet, --to is for the whole fleet, and for those who join it.
	r.fleet(1, "halted at stage 1", "rollout --stages 1,100% --soak 0s "+bad)
	r.fleet(0, "is done", "rollout rollback")
	r.fleet(0, "is done", "rollout rollback --to "+zero)
	r.start("late")
	r.settle("late")
	r.allHave("zero", append(nodes, "late")...)
	r.fleet(1, "is on "+zero[:12]+" already", "rollout rollback --to "+zero)
}

func TestFleetRefusesTheSecondOfTwoRollouts(t *testing.T) {
	r := newFleetRig(t, etcdtest.Options{})
	revision := r.commit(versioned("one"))
	nodes := r.startAll(2)
	f := &fleet.Fleet{Client: r.etcd.Client(), Name: "default"}
	pace := operate.Pace{Soak: time.Hour, Timeout: time.Hour}
	must(t, pace.Stages.Set("100%"))
	for try := range 60 {
		var both sync.WaitGroup
		var errs [2]error
		for i, node := range nodes {
			both.Go(func() {
				time.Sleep(time.Duration(i*(try%12)) * 500 * time.Microsecond)
				_, errs[i] = operate.Start(t.Context(), f, revision, operate.Selection{Names: []string{node}}, pace)
			})
		}
		both.Wait()
		v, err := operate.Take(t.Context(), f, operate.Selection{})
		must(t, err)
		for i, n := range v.Nodes {
			if errs[1-i] == nil && (errs[i] == nil || n.Part != nil) {
				t.Fatalf("the rollout for %s has started, and %s has the part %+v and the error %v", nodes[1-i], n.Name, n.Part, errs[i])
			}
		}
		_ = operate.Abort(t.Context(), f, "") // both may have given way
	}

	// Of all those rollouts, etcd keeps the latest.
	v, err := operate.Take(t.Context(), f, operate.Selection{})
	must(t, err)
	if len(v.Past) != min(v.Rollout.ID-1, 20) {
		t.Errorf("before rollout %d, there are %d", v.Rollout.ID, len(v.Past))
	}
	for i, past := range v.Rollouts() {
		if past.ID != v.Rollout.ID-i {
			t.Errorf("place %d has rollout %d, want %d", i, past.ID, v.Rollout.ID-i)
		}
	}
}
