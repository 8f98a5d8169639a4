//go:build system && linux

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"simmer/agent/fleet"
	"simmer/agent/fleet/etcd"
	"simmer/test/etcdtest"
)

// restarted is a recipe whose restart copies OUT to OUT.running inside a throttle. It fails its check while OUT.sick exists.
func restarted(version string) string {
	return fmt.Sprintf(`
db = throttle("db", until = "test ! -e %%s.sick" %% OUT, timeout = "1s", wait = "100ms")
notify(file(OUT, content = %q), execute("restart", command = ["cp", OUT, OUT + ".running"], action = "nothing"), action = "run", throttle = db)`, version)
}

func TestFleetThrottleStopsAFault(t *testing.T) {
	r := newFleetRig(t, etcdtest.Options{})
	r.commit(restarted("one"))
	r.startAll(3)
	runs := func(version string, nodes ...string) {
		t.Helper()
		for _, node := range nodes {
			r.await("out/"+node+".running", version)
		}
	}
	breakOne := func(version string) {
		t.Helper()
		r.eventually("no slot is held", func() bool { return len(r.survey().Slots) == 0 })
		r.write("out/web1.sick", "")
		r.commit(restarted(version))
		r.fleet(1, "keeps its slot", "trigger web1 --wait")
		r.fleet(0, "waiting for a throttle", "trigger web2 web3 --wait")
	}
	breakOne("two")
	r.fleet(0, `db +web1 +failing.* 1 +2\n`, "throttle")
	r.says(0, "WAITING .*held by web1", r.as("web2", "status", "--check")...)
	r.says(0, `"owed".*"waiting"`, r.as("web2", "converge", "--json")...)
	r.kill("web2") // what it owes is on disk
	r.start("web2")
	r.await("web2.log", "has started.*has started.*waiting for a throttle")
	runs("one", "web2", "web3")
	r.remove("out/web1.sick") // it recovers by itself, and the others follow with no order
	runs("two", "web1", "web2", "web3")

	breakOne("three")
	r.stop("web1")
	r.fleet(0, `db +web1 +silent`, "throttle")
	runs("two", "web2", "web3")
	r.fleet(1, "holds no slot", "throttle free db web2")
	r.fleet(0, "Freed", "throttle free db web1")
	runs("three", "web2", "web3")
}

const searching = `
if node.name == "lb":
    file(OUT, content = " ".join(["%s:%s" % (n.name, n.exports["port"]) for n in search(exports = "port")]))
else:
    execute("false", only_if = exists(OUT + ".broken"))
    export("port", PORT)`

func TestFleetIsSearched(t *testing.T) {
	r := newFleetRig(t, etcdtest.Options{})
	r.commit("PORT = 80" + searching)
	r.write("out/web3.broken", "")
	r.start("lb", "--fleet-lease", "3s")
	r.start("web3")
	r.startAll(2)
	r.await("out/lb", "^web1:80 web2:80$")
	r.selects("--state failing", "web3")
	r.remove("out/web3.broken")
	r.fleet(0, "", "trigger web3")
	r.await("out/lb", "^web1:80 web2:80 web3:80$")
	r.says(0, `"searches".*"web3"`, r.as("lb", "compile", "--json")...)
	r.says(0, "cause.*search", r.as("lb", "history", "--json")...)

	// A single run publishes too. A silent node stays until it is forgotten.
	r.commit("PORT = 81" + searching)
	r.stop("web3")
	r.says(0, "Converged", r.as("web3", "converge")...)
	r.await("out/lb", "^web1:80 web2:80 web3:81$")
	r.fleet(0, "Forgot", "forget web3")
	r.await("out/lb", "^web1:80 web2:80$")

	// What a node has written is only data, whatever it looks like, and one bad record spoils no other.
	f := fleet.Fleet{Client: r.etcd.Client(), Name: "default"}
	_, err := f.Txn(t.Context(), nil, etcd.Put(f.Key(fleet.Cards, "web2"), []byte(`{"format": 9}`), 0), etcd.Put(f.Key(fleet.Statuses, "odd"), []byte("\x1b["), 0),
		etcd.Put(f.Key(fleet.Facts, "web4"), []byte(`{"format": 1, "value": {}}`), 0),
		etcd.Put(f.Key(fleet.Cards, "web4"), []byte(`{"format": 1, "value": {"exports": {"port": {"$deferred": [{"command": ["id"]}]}}}}`), 0))
	must(t, err)
	r.await("out/lb", `^web1:80 web2:80 web4:\{"\$deferred"`)
	r.fleet(0, "odd +silent,failing .*damaged", "status")

	// With etcd gone, and then back with nothing in it, the answer stands.
	want := r.read("out/lb")
	r.kill("web1")
	r.etcd.Kill(0)
	r.says(0, "gives its last answer", r.as("lb", "trigger")...)
	r.says(0, "gives its last answer", r.as("lb", "converge")...)
	r.says(1, "no earlier answer", append(r.as("lb", "converge"), "--state-dir", r.dir+"/state/new")...)
	r.etcd.Wipe()
	r.selects("", "lb", "web2")
	r.says(0, "etcd has lost.*web1", r.as("lb", "trigger")...)
	r.allHave(want, "lb")
}

func TestFleetOutlastsEtcd(t *testing.T) {
	r := newFleetRig(t, etcdtest.Options{Members: 3})
	path := r.etcd.Proxy()
	r.commit(restarted("one"))
	r.startAll(1, "--fleet", strings.Join(path.Endpoints(), ","), "--fleet-timeout", "1s", "--fleet-lease", "3s")
	web1 := func(status int, pattern, command string, args ...string) {
		t.Helper()
		r.says(status, pattern, r.as("web1", command, args...)...)
	}

	// Cut off, it keeps its revision and repairs drift, and the restart waits.
	path.Cut()
	r.commit(restarted("two"))
	r.selects("--state silent", "web1")
	r.await("web1.log", "out of touch")
	web1(1, "FLEET +out of touch", "status", "--check")
	web1(0, "keeps the revision that it has", "trigger")
	r.write("out/web1.running", "stale")
	r.write("out/web1", "edited")
	r.await("web1.log", "waiting for a throttle")
	r.allHave("one", "web1")
	if r.read("out/web1.running") != "stale" {
		t.Fatal("it restarted without a slot")
	}
	// What it missed is compacted away before it returns.
	r.fleet(0, "the order waits", "pause web1 --reason missed")
	r.etcd.Compact()
	path.Heal()
	r.selects("--state paused", "web1")
	r.fleet(0, "", "resume")
	r.await("out/web1.running", "two")

	path.Delay(100 * time.Millisecond)
	r.fleet(0, "is done", "rollout --soak 0s "+r.commit(restarted("three")))
	path.Heal()

	// It finds a member that has a quorum, whichever is lost.
	for i := range 3 {
		r.etcd.Freeze(i)
		r.eventually("an order gets through", func() bool {
			status, _, _ := execute(t, r.dir, r.env, "simmer", "fleet", "trigger", "--fleet-timeout", "1s")
			return status == 0
		})
		r.etcd.Thaw(i)
	}

	// With no quorum it starts, and stays where the rollout put it. So it does when etcd comes back empty.
	r.commit(restarted("four"))
	r.etcd.Kill(0)
	r.etcd.Kill(1)
	r.fleet(1, "etcd", "status --fleet-timeout 500ms")
	r.stop("web1")
	r.write("out/web1", "edited")
	r.start("web1", "--fleet-timeout", "1s", "--fleet-lease", "3s")
	r.await("out/web1", "three")
	r.etcd.Wipe()
	r.settle("web1")
	r.fleet(0, "nothing to do", "trigger --wait")
	r.allHave("three", "web1")
}
