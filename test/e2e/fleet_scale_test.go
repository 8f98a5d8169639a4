//go:build system && linux

package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"simmer/test/etcdtest"
)

func TestFleetOfFifty(t *testing.T) {
	r := newFleetRig(t, etcdtest.Options{Members: 3})
	r.write("config.yaml", "schedule: '@every 100000h'\nbackoff: 10m\ndrift: off\n")
	// Any run of a revision leaves a mark, even one that would change nothing else.
	marked := func(version string) string {
		return versioned(version) + fmt.Sprintf("\nfile(OUT + %q)", ".saw-"+version)
	}
	first := r.commit(marked("one"))
	nodes := r.startAll(50)
	on := func(revision string) {
		t.Helper()
		r.fleet(0, `50 nodes: 50 ok\. 50 on `+revision[:12], "status")
	}

	r.fleet(1, "halted at stage 1 of 4", "rollout --stages 1,10%,50%,100% --soak 1s "+r.commit(marked("bad")))
	canary := r.stage(1)
	r.fleet(1, `49 nodes .*: nothing to do`, "trigger --wait")
	r.allHave("one", except(nodes, canary...)...)
	saw := slices.DeleteFunc(slices.Clone(nodes), func(node string) bool {
		_, err := os.Stat(r.dir + "/out/" + node + ".saw-bad")
		return err != nil
	})
	if len(canary) != 1 || !slices.Equal(saw, canary) {
		t.Fatalf("the bad revision ran on %v, and the first stage is %v", saw, canary)
	}

	good := r.commit(marked("two"))
	r.fleet(0, `is done.*1 +1 passed.*2 +4 passed.*3 +20 passed.*4 +25 passed`, "rollout --stages 1,10%,50%,100% --soak 1s "+good)
	if again := r.stage(1); !slices.Equal(again, canary) {
		t.Errorf("the first stage was %v, and then %v", canary, again)
	}
	r.allHave("two", nodes...)
	on(good)

	r.fleet(0, "is done.*50 passed", "rollout rollback")
	r.allHave("one", nodes...)
	on(first)
}

// A restart logs that its node is down. It logs that it is up again only if its agent has
// lived that long, as if the machine had died with the agent.
const loggedRestart = `
script = """echo down $0 >> @/actions; rm -f $1.running; sleep 0.3
kill -0 $PPID && cp $1 $1.running && echo up $0 >> @/actions"""
db = throttle("db", max = 2, until = exists(OUT + ".running"), wait = "1s")
notify(file(OUT, content = VERSION), execute("restart", command = ["sh", "-c", script, node.name, OUT], action = "nothing"), action = "run", throttle = db)`

// inside replays the actions' log, and returns the nodes that are down and the most that ever were.
func (r *fleetRig) inside() (down []string, peak int) {
	set := map[string]bool{}
	for line := range strings.Lines(r.read("actions")) {
		if word, node, _ := strings.Cut(strings.TrimSpace(line), " "); word == "down" {
			set[node] = true
		} else {
			delete(set, node)
		}
		peak = max(peak, len(set))
	}
	return slices.Sorted(maps.Keys(set)), peak
}

func TestFleetThrottleHoldsThroughKills(t *testing.T) {
	rounds := uint64(3)
	if os.Getenv("SIMMER_LONG_TESTS") != "" {
		rounds = 40
	}
	r := newFleetRig(t, etcdtest.Options{Members: 3})
	r.commit(`VERSION = "0"` + loggedRestart)
	nodes := r.startAll(8)
	killed, killedInside, leaders := 0, 0, 0
	for seed := range rounds {
		random, version := rand.New(rand.NewPCG(seed, 9)), fmt.Sprint(seed+1)
		r.commit(fmt.Sprintf("VERSION = %q", version) + loggedRestart)
		r.fleet(0, "8 nodes", "trigger")
		leaderAt, leader := random.IntN(8), -1
		for blow := range 8 {
			time.Sleep(time.Duration(random.IntN(400)) * time.Millisecond)
			victim, aimed, pick := nodes[random.IntN(len(nodes))], random.IntN(2) == 0, random.IntN(2)
			down, _ := r.inside()
			if aimed && len(down) > 0 {
				victim = down[pick%len(down)]
			}
			killed++
			if slices.Contains(down, victim) {
				killedInside++
			}
			r.kill(victim)
			if blow == leaderAt {
				leader, leaders = r.etcd.Leader(), leaders+1
				r.etcd.Kill(leader)
			}
			time.Sleep(time.Duration(random.IntN(500)) * time.Millisecond)
			r.start(victim)
		}
		r.etcd.Restart(leader)
		// Nothing prompts the agents from here on.
		r.eventually(fmt.Sprintf("each node has restarted on %s, with seed %d", version, seed), func() bool {
			return !slices.ContainsFunc(nodes, func(node string) bool { return r.read("out/"+node+".running") != version })
		})
		r.settle(nodes...)
		r.eventually("each slot is free", func() bool { return len(r.survey().Slots) == 0 })
		if _, peak := r.inside(); peak != 2 {
			t.Fatalf("with seed %d, the most nodes down at once were %d, want 2:\n%s", seed, peak, r.read("actions"))
		}
	}
	t.Logf("killed %d agents, %d of them inside the throttle, and %d leaders; %d restarts began", killed, killedInside, leaders, strings.Count(r.read("actions"), "down"))
	if killedInside == 0 {
		t.Error("no agent was killed inside the throttle")
	}
}
