package e2e

import (
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// commit commits the node's repo with a new recipe, and returns the commit's id.
func (n *daemonNode) commit(recipe string) string {
	n.Helper()
	n.recipe(recipe)
	const script = "git init -q; git add -A; git -c user.name=a -c user.email=a@example.com commit -qm x; git rev-parse HEAD"
	status, stdout, stderr := execute(n, n.dir+"/repo", nil, "sh", "-ec", script)
	if status != 0 {
		n.Fatal(stderr)
	}
	return strings.TrimSpace(stdout)
}

func TestAPinHoldsTheAgentAndConverge(t *testing.T) {
	t.Parallel()
	n := newDaemonNode(t, "")
	first := n.commit(`file("@/a", content = "one")`)
	n.env = append(n.env, "SIMMER_REPO=file://"+n.dir+"/repo")
	n.says(1, "no revision of .* has converged", "pin")
	n.start("agent")
	n.await("log", "converged: 1 changed")
	n.says(0, "pinned to "+first[:12], "pin")
	second := n.commit(`file("@/a", content = "two")`)
	n.says(0, "0 changed.*pinned to revision", "trigger")
	n.says(1, "nothing is pinned", "pin", strings.Repeat("a", 40))
	n.says(0, "Pinned +"+first, "status", "--check")
	n.says(0, "next run takes", "pin", second)
	n.says(0, "1 changed", "trigger", "--only", "app")
	n.says(1, "names nothing", "trigger", "--only", "")
	n.signal(syscall.SIGTERM)
	must(t, n.process.Wait())

	n.says(0, "pinned to "+first[:12], "pin", first[:7])
	n.says(0, "Pinned +"+first, "status")
	n.says(0, "1 changed.*pinned to revision", "converge", "--unless-paused")
	n.await("a", "^one$")
	n.says(0, "1 changed", "converge", "--repo", "repo")
	n.says(0, "not pinned", "unpin")
	n.says(0, "0 changed", "converge")
	n.await("a", "^two$")
}

func TestConvergeFallsBackOnlyOnWhatHasConverged(t *testing.T) {
	t.Parallel()
	n := newDaemonNode(t, "")
	good := n.commit(`file("@/a", content = "one")`)
	n.env = append(n.env, "SIMMER_REPO=file://"+n.dir+"/repo")
	n.says(0, "1 changed", "converge")
	n.commit(`file("@/a", content = "two")` + "\n" + `execute("false")`)
	n.says(1, "1 failed", "converge")
	n.commit(`file("@/a", content = "three")`)
	n.says(0, "1 changed", "converge", "--only", "app")
	must(t, os.Rename(n.dir+"/repo", n.dir+"/away"))
	n.says(0, "last good revision, "+good, "converge")
	n.await("a", "^one$")
}

func TestStatusTellsOfARunThatChangedNothing(t *testing.T) {
	t.Parallel()
	n := newDaemonNode(t, `execute("false", creates = "@/mended")`)
	n.says(1, "1 failed", "converge")
	n.says(1, "FAILED", "status", "--check")
	n.save("mended", "")
	n.says(0, "0 changed", "converge")
	n.says(0, "Last run .*converge", "status", "--check")
}

func TestStatusWarnsOfWhatTheAgentWouldRefuse(t *testing.T) {
	t.Parallel()
	n := newDaemonNode(t, "")
	for _, line := range []string{"splay: five", "schedule: daily", "drift: mend", "report_url: example.com", "health_interval: x"} {
		n.save("config.yaml", line+"\n")
		key, _, _ := strings.Cut(line, ":")
		n.says(0, "the agent would refuse.*"+key, "status")
	}
}

func TestABrokenConfigStillNamesItsStateDirectory(t *testing.T) {
	t.Parallel()
	n := newDaemonNode(t, "")
	n.env = append(n.env, "SIMMER_STATE_DIR=", "XDG_STATE_HOME="+n.dir+"/default")
	n.says(0, "paused", "pause", "--reason", "here", "--state-dir", "kept")
	for config, found := range map[string]bool{
		"state_dir: kept\nrepo: \"x\n":                                       true,
		"\ufeffstate_dir: 'kept' # c\r\n:wq\r\n":                             true,
		"repo: x\n  state_dir: kept\n":                                       true,
		"state_dir: unused\nrepo: \"x\n":                                     false,
		"state_dir = kept\n":                                                 false,
		"<<<<<<< a\nstate_dir: kept\n=======\nstate_dir: other\n>>>>>>> b\n": false,
	} {
		n.save("config.yaml", config)
		if found {
			n.says(0, "PAUSED.*here.*despite a fault", "status")
		} else {
			n.says(1, regexp.QuoteMeta("name it with --state-dir"), "status")
		}
	}
}
