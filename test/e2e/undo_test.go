package e2e

import "testing"

func TestUndoPausesTheAgent(t *testing.T) {
	t.Parallel()
	n := newDaemonNode(t, `file("@/a", content = "good\n")`)
	n.start("agent")
	n.await("log", "converged: 1 changed")
	n.says(0, "Converged", "trigger")
	n.recipe(`file("@/a", content = "bad\n")`)
	n.says(0, "1 changed", "trigger")

	n.says(0, "Would undo run 3", "undo", "--dry-run")
	n.says(1, "cannot undo run 2: it changed nothing", "undo", "2")
	n.says(0, "Converged", "trigger") // neither has paused it

	n.says(0, "Undid run 3.*the agent is paused", "undo")
	n.await("log", "a resource has drifted")
	n.says(0, "PAUSED.*so that an undo holds", "status")
	if got := n.read("a"); got != "good\n" {
		t.Fatalf("the file holds %q", got)
	}
	n.says(0, "not paused", "resume")
	n.await("a", "bad")

	n.says(0, "Restored", "restore", "a")
	n.await("a", "bad") // a restore pauses nothing
}
