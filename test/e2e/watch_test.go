package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestWatchFollowsAnAuthor(t *testing.T) {
	t.Parallel()
	const always = "\n" + `execute("echo ran >> @/repo/runs")` // inside the repo, which must start no loop
	n := newDaemonNode(t, `file("@/a", content = "one")`+"\n"+`file("@/gone")`+always)
	n.start("watch")
	n.await("log", "Converged.*Watching")

	n.recipe(`file("@/a", content = "two")` + "\n" + `file("@/new")` + always)
	n.await("log", `default.star.*In the plan:\n  ~ file\[\S*/a\]: content\n  \+ file\[\S*/new\]\n  - file\[\S*/gone\].*Converged`)
	n.await("a", "two")

	n.save("repo/cookbooks/app/recipes/.default.star.swp", "swap")
	n.recipe(`template("@/a", source = "deep/a.j2")` + always)
	n.await("log", "error: .*deep/a.j2.*Watching")
	for _, text := range []string{"three", "four"} {
		n.save("repo/cookbooks/app/templates/deep/a.j2", text)
		n.await("log", `\+`+text+".*Watching")
	}
	n.recipe("# a comment\n" + `template("@/a", source = "deep/a.j2")` + always)
	n.await("log", "The plan is as it was")

	// A checkout takes folders away and brings others, under git's lock.
	n.save("repo/.git/index.lock", "")
	must(t, os.Rename(n.dir+"/repo/cookbooks/app/templates", n.dir+"/old"))
	n.save("repo/cookbooks/app/templates/deep/a.j2", "five")
	must(t, os.Remove(n.dir+"/repo/.git/index.lock"))
	n.await("log", `\+five.*Watching`)
	must(t, os.WriteFile(n.dir+"/repo/cookbooks/app/templates/deep/a.j2", []byte("six"), 0o644))
	n.await("log", `\+six.*Watching`)

	n.signal(syscall.SIGINT)
	must(t, n.process.Wait())
	if runs := strings.Count(n.read("repo/runs"), "ran"); runs != 6 || strings.Contains(n.read("log"), ".swp") {
		t.Errorf("%d runs, want 6; the log:\n%s", runs, n.read("log"))
	}
}

func TestWatchWithoutWatchesOrChanges(t *testing.T) {
	t.Parallel()
	n := newDaemonNode(t, "file(")
	n.says(1, "no such folder", "watch", "--repo", "nowhere")
	n.start("watch", "--dry-run", "--watch-limit", "1")
	n.await("log", "each second.*error.*Watching")
	n.recipe(`file("@/a", content = "one")`)
	n.await("log", "1 would change")
	if n.read("a") != "" {
		t.Error("a dry run wrote the file")
	}
}
