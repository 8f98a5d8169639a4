//go:build system && linux

package e2e

import (
	"testing"

	"simmer/test/etcdtest"
)

func TestFleetRollsFailedNodesBack(t *testing.T) {
	r := newFleetRig(t, etcdtest.Options{})
	r.env = append(r.env, "SUDO_USER=ada")
	gate := "\n" + `execute("true", only_if = "while test -e @/slow; do echo yes > @/inspecting; sleep 0.1; done; false")`
	one := r.commit(gate + "\n" + versioned("one"))[:12]
	nodes := r.startAll(2)
	r.fleet(0, `VERSION.*\n  `+one+`  main: a change\n`, "status")

	// The agent dies on its way back, and the next one carries on.
	r.git("checkout", "--quiet", "-b", "risky")
	r.commit(versioned("bad"))
	r.git("commit", "--quiet", "--amend", "--message=Be \x1b[2Jbold\n\nThe body.")
	const caption = `risky: Be \\x1b\[2Jbold`
	r.write("slow", "")
	r.fleet(0, caption+"\nStarted .* by ada.*auto rollback", "rollout risky --repo repo --stages 1,100% --auto-rollback --detach")
	canary := r.stage(1)[0]
	other := except(nodes, canary)[0]
	r.await("inspecting", "yes")
	r.kill(canary)
	r.allHave("bad", canary)
	r.remove("slow")
	r.start(canary)
	r.fleet(1, `halted.*\(rolled back to `+one+`\): .*"app".*Each node that moved has rolled back`, "rollout status --watch")
	r.stayOn("one", nodes...)
	r.fleet(0, `nothing to do.*`+one+` +1 changed.* rollout +\w+ +failed: .*"app"`, "history "+canary)
	r.says(0, `Revision +`+one+` \(main: a change\)`, r.as(canary, "status")...)
	r.says(0, caption, r.as(canary, "history")...)

	// The rollback fails too, and a later run completes it.
	r.write("out/"+other+".sick", "")
	two := r.commit(versioned("two"))
	r.fleet(0, `is done, with 1 failed node not rolled back.*its rollback to `+one+` has failed`, "rollout --stages 100% --soak 0s --max-failures 1 --auto-rollback "+two)
	r.remove("out/" + other + ".sick")
	r.fleet(0, "nothing to do", "trigger --wait "+other)
	r.eventually("it is back", func() bool { return r.survey().Rollout.Stages[0].RolledBack == 1 })
	r.fleet(0, "is done, with 1 failed node rolled back", "rollout status")

	// A rollout that leaves the node out does not send it to the revision that it failed on.
	r.fleet(0, "is done", "rollout --soak 0s "+two+" "+canary)
	r.stayOn("one", other)
	r.fleet(0, "is done", "rollout --soak 0s "+two)
	r.allHave("two", nodes...)
	r.write("out/"+other+".sick", "")
	r.fleet(1, "has no earlier revision", "rollout --soak 0s --auto-rollback "+two+" "+other)

	r.fleet(0, `\n5 +halted .*\n4 +done .*\n1 +halted .* ada +1 failed and rolled back, 1 not moved .*`+caption, "rollout history")
	r.fleet(0, `Rollout 1,.*`+canary+` \(rolled back to`, "rollout history 1")
	r.fleet(1, `keeps no rollout "9"`, "rollout history 9")
}
