//go:build system

package e2e

import (
	"os"
	"testing"
)

// withSubmodule gives the origin a submodule "lib", by a relative URL, and returns the
// properties that check it out.
func (k kitchen) withSubmodule() string {
	k.commit("lib", "library")
	k.git(k.dir+"/origin", "submodule", "--quiet", "add", "../lib", "lib")
	k.commit("origin", "three")
	return `enable_submodules = True, environment = {"GIT_ALLOW_PROTOCOL": "file"}`
}

func TestGitFinishesWhatFailed(t *testing.T) {
	for action, files := range map[string][]string{"checkout": {".git", "v"}, "export": {"v"}} {
		t.Run(action, func(t *testing.T) {
			k, _ := gitKitchen(t)
			k.checkOut(k.withSubmodule() + `, remote = "upstream", action = "` + action + `"`)
			must(t, os.Rename(k.dir+"/lib", k.dir+"/away"))
			if status, _, _ := k.simmer("converge"); status != 1 {
				t.Fatalf("without the submodule's repository, the status is %d", status)
			}
			must(t, os.Rename(k.dir+"/away", k.dir+"/lib"))
			k.converges()
			k.lists("app/lib", files...)
		})
	}
}

func TestGitFollowsChangedProperties(t *testing.T) {
	k, _ := gitKitchen(t)
	submodules := k.withSubmodule()
	for _, c := range [][2]string{{"depth = 1", "1"}, {"depth = 2", "2"}, {"", "3"}} {
		k.checkOut(c[0])
		k.converges()
		if got := k.git(k.out("app"), "rev-list", "--count", "HEAD"); got != c[1] {
			t.Errorf("with %q it has %s commits", c[0], got)
		}
	}
	k.checkOut(submodules + `, action = "checkout"`)
	k.converges()
	k.holds("app/lib/v", "library")

	must(t, os.RemoveAll(k.out("app")))
	k.checkOut(`action = "export", revision = "v1"`)
	k.converges()
	k.checkOut(`action = "export", revision = "main"`)
	k.fails("holds v1 of")
}

func TestGitTakesACommitThatNoBranchHas(t *testing.T) {
	k, first := gitKitchen(t)
	origin := k.dir + "/origin"
	id := k.git(origin, "commit-tree", "-p", "HEAD", "-m", "proposed", first+"^{tree}")
	k.git(origin, "update-ref", "refs/pull/7/head", id)
	k.checkOut(`revision = "` + id + `"`)
	k.converges()
	k.holds("app/v", "one")
}

func TestGitSeesNoEditInLineEndings(t *testing.T) {
	k, _ := gitKitchen(t)
	origin := k.dir + "/origin"
	k.commit("origin", "three\r\n")
	k.write("origin/.gitattributes", "v text eol=lf\n")
	k.git(origin, "add", ".gitattributes")
	k.git(origin, "commit", "--quiet", "--message=attributes")
	k.checkOut("")
	k.converges()
	k.put("app/v", "three\r\n")
	k.settled()

	k.commit("origin", "four\n")
	k.converges()
	k.holds("app/v", "four\n")
	if stashes := k.git(k.out("app"), "stash", "list"); stashes != "" {
		t.Errorf("it stashed %s", stashes)
	}
}
