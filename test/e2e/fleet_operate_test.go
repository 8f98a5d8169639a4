//go:build system && linux

package e2e

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"simmer/agent/fleet"
	"simmer/agent/fleet/etcd"
	"simmer/test/etcdtest"
)

func TestFleetIsOperated(t *testing.T) {
	r := newFleetRig(t, etcdtest.Options{})
	r.write("repo/nodes/db1.json", `{"run_list": ["app"], "tags": ["db"], "chef_environment": "prod"}`)
	r.write("repo/environments/prod.json", `{"name": "prod"}`)
	r.write("db1.json", `{"os": {"family": "Plan9", "name": "x"}, "racks": ["a", "b"], "cores": 4}`)
	first := r.commit(versioned("one") + "\nexport(\"port\", 80)")
	r.fleet(1, "has no nodes", "trigger")
	r.start("db1", "--facts", "db1.json")
	r.startAll(2, "--drift", "report")
	r.settle("db1")
	r.fleet(0, `db1 +ok +`+first[:12]+` +prod .*3 nodes: 3 ok\. 3 on`, "status --check")
	r.selects("--tag web", "web1", "web2")
	r.selects("--environment prod", "db1")
	r.selects("--fact os.family=Plan9 --fact racks=b --fact cores=4", "db1")
	r.selects("--fact os.family=Plan9 --fact racks=c")
	r.selects("w*2 db1 --revision "+first[:7], "db1", "web2")
	r.fleet(1, `no node "web3"`, "pause web3")
	r.fleet(1, `no node "web3"`, "status --watch web3")
	r.fleet(1, "none of the fleet's 3 nodes", "pause --tag wbe")

	log, err := os.Create(r.dir + "/watch.log")
	must(t, err)
	watch := exec.Command("simmer", "fleet", "status", "--watch")
	watch.Env, watch.Stdout = append(os.Environ(), r.env...), log
	must(t, watch.Start())
	defer func() { _, _, _ = watch.Process.Kill(), watch.Wait(), log.Close() }()
	r.await("watch.log", "3 ok")

	r.write("out/web1", "edited")
	r.write("out/web2.sick", "")
	r.selects("--state drifted", "web1")
	r.selects("--state unhealthy", "web2")
	r.fleet(1, `web1 +drifted .*out/web1\] drifted.*web2 +unhealthy .*"app"`, "status --check")
	r.await("watch.log", "web1 is drifted")
	r.remove("out/web2.sick")

	r.fleet(0, `2 nodes \(web1, web2\): paused.*: work`, "pause --tag web --reason work")
	r.says(0, "PAUSED.*work.*Fleet +default", r.as("web1", "status")...)
	r.commit(versioned("two") + "\nexport(\"port\", 81)")
	r.fleet(1, `2 nodes .*--force.*db1\): 1 changed`, "trigger --wait")
	r.fleet(0, `web2\): 1 would change.*-one.*\+two`, "trigger web2 --dry-run")
	r.fleet(0, "1 changed", "trigger web1 --force --wait --reason now")
	r.allHave("two", "db1", "web1")
	r.allHave("one", "web2")

	// A node that was away takes up its pause before it runs, and obeys each order only once.
	r.stop("db1")
	r.selects("--state silent", "db1")
	r.fleet(0, "silent; the order waits", "pause db1 --reason first")
	r.fleet(0, "silent; the order waits", "pause db1 --reason second --for 1h")
	r.commit(versioned("three") + "\nexport(\"port\", 82)")
	r.start("db1", "--facts", "db1.json")
	r.selects("--state paused", "db1", "web1", "web2")
	r.await("db1.log", "stopping.*(dry run|skipping a run)")
	r.allHave("two", "db1")
	r.says(0, "PAUSED.*first.*PAUSED.*second", r.as("db1", "status")...)
	r.says(1, "fleet chooses its revision", r.as("db1", "pin")...)
	r.says(1, "still paused from the fleet.*--all", r.as("db1", "resume")...)
	r.says(0, "not paused", r.as("db1", "resume", "--all")...)
	r.await("out/db1", "three")
	r.stop("db1")
	r.start("db1", "--facts", "db1.json")
	r.settle("db1")
	r.says(0, "", r.as("web1", "pause", "--reason", "mine")...)
	r.fleet(1, "web1.*still paused.*mine.*--all", "resume")
	r.selects("--state paused", "web1")
	r.fleet(0, "3 nodes .*resumed", "resume --all")

	r.fleet(0, "of 3 nodes", "facts --repo repo")
	if facts, card := r.read("repo/facts/db1.json"), r.read("repo/exports/db1.json"); !strings.Contains(facts, "Plan9") || !strings.Contains(card, "82") ||
		!strings.Contains(r.read("repo/facts/web1.json"), "system_uptime") {
		t.Errorf("saved %s and %s", facts, card)
	}
	r.commit(`file(OUT, content = facts["os"]["family"])`)
	r.says(0, `db1.*-> "Plan9"`, "diff", "HEAD~1", "HEAD", "--all-nodes", "--repo", "repo")

	r.fleet(1, "web2 is running", "forget web2")
	r.stop("web2")
	r.fleet(0, "Forgot 1 node", "forget --state silent")
	r.selects("", "db1", "web1")

	r.start("twin", "--node", "web1")
	r.await("twin.log", "another agent is in the fleet as web1")
}

func TestFleetNodesWriteOnlyTheirOwnKeys(t *testing.T) {
	r := newFleetRig(t, etcdtest.Options{TLS: true})
	r.etcd.EnableAuth()
	as := func(user string) []string {
		cert, key := r.etcd.Cert(user)
		return []string{"--fleet-ca", r.etcd.CA(), "--fleet-cert", cert, "--fleet-key", key}
	}
	root := strings.Join(as("root"), " ")
	recipe := `
notify(file(OUT, content = VERSION), execute("true", action = "nothing"), action = "run", throttle = throttle("web"))
export("port", 80)
file(OUT + ".peers", content = " ".join([n.name for n in search(tag = "web")]))`
	r.commit(`VERSION = "one"` + recipe)
	r.start("web1", as("web1")...)
	r.await("web1.log", "out of touch.*denied")
	r.fleet(0, "Enrolled 1 node", "enroll web1 "+root)
	r.fleet(0, "Enrolled 1 node", "enroll web10 --no-steward --passwords keys "+root)
	r.fleet(0, "Enrolled 1 operator", "enroll deploy --as operator "+root)
	r.fleet(0, "Enrolled 1 operator", "enroll guest --as operator "+root) // which the next takes back
	r.fleet(0, "Enrolled 1 viewer", "enroll guest --as viewer "+root)
	r.start("web10", append(as("anybody"), "--fleet-user", "web10", "--fleet-password-file", "keys/web10.password")...)
	deploy := as("deploy")
	r.env = append(r.env, "SIMMER_FLEET_CA="+deploy[1], "SIMMER_FLEET_CERT="+deploy[3], "SIMMER_FLEET_KEY="+deploy[5])
	r.settle("web1", "web10") // the first runs again by itself, now that it can search
	r.fleet(0, "is done", "rollout --soak 0s "+r.commit(`VERSION = "two"`+recipe))
	r.allHave("two", "web1", "web10")
	r.await("out/web1.peers", "web1 web10")
	r.await("web1.log", "is the steward")

	guest := strings.Join(as("guest"), " ")
	r.fleet(0, "2 nodes", "status "+guest)
	r.fleet(1, `web10 \(rolled back`, "rollout --auto-rollback "+r.commit(versioned("bad"))+" web10")
	r.fleet(0, `2 +halted.*1 +done`, "rollout history "+guest)
	r.fleet(0, `web10 .* rollback `, "history "+guest)
	r.fleet(1, "denied", "pause "+guest)
	r.fleet(1, "root role", "enroll web2")
	f, err := fleet.Open(fleet.Config{Config: r.etcd.Config("web1"), Name: "default"})
	must(t, err)
	defer f.Close()
	theirs := []string{f.Key(fleet.Current), f.Key(fleet.Targets, "web1"), f.Key(fleet.Orders, "web1", "pause"), f.Key(fleet.Slots, "web10", "web"), f.Key(fleet.Answers, "web10", "pause")}
	for _, family := range []fleet.Family{fleet.Alive, fleet.Statuses, fleet.Facts, fleet.Cards, fleet.Reports, fleet.Stewards, fleet.Verdicts} {
		theirs = append(theirs, f.Key(family, "web10"))
	}
	for _, key := range theirs {
		for _, op := range []etcd.Op{etcd.Put(key, nil, 0), etcd.Delete(etcd.Key(key))} {
			if _, err := f.Txn(t.Context(), nil, op); !errors.Is(err, etcd.ErrDenied) {
				t.Errorf("web1 changed %s, with the error %v", key, err)
			}
		}
	}
	r.stop("web1")
	r.fleet(0, "Forgot", "forget web1 --revoke "+root)
	if _, _, err := f.Read(t.Context(), f.One(fleet.Current)); !errors.Is(err, etcd.ErrDenied) {
		t.Errorf("web1 still reads, with the error %v", err)
	}
}
