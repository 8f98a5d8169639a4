//go:build system

package e2e

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func (k kitchen) git(dir string, args ...string) string {
	k.Helper()
	env := []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	argv := append([]string{"git", "-c", "user.name=t", "-c", "user.email=t@localhost", "-c", "protocol.file.allow=always"}, args...)
	status, stdout, stderr := execute(k, dir, env, argv...)
	if status != 0 {
		k.Fatalf("git %v: %s", args, stderr)
	}
	return strings.TrimSpace(stdout)
}

// commit records a version of the file "v" in a repository, and returns its id.
func (k kitchen) commit(repository, text string) string {
	k.write(repository+"/v", text)
	dir := k.dir + "/" + repository
	k.git(dir, "init", "--quiet", "--initial-branch=main")
	k.git(dir, "add", ".")
	k.git(dir, "commit", "--quiet", "--message", text)
	return k.git(dir, "rev-parse", "HEAD")
}

func gitKitchen(t *testing.T) (k kitchen, first string) {
	needTool(t, "git")
	k = newKitchen(t)
	first = k.commit("origin", "one")
	k.git(k.dir+"/origin", "tag", "--annotate", "--message=v1", "v1")
	k.commit("origin", "two")
	return k, first
}

func (k kitchen) checkOut(props string) {
	k.cook(`git("@OUT@/app", repository = "file://%s/origin", %s)`, k.dir, props)
}

func TestGitSyncs(t *testing.T) {
	k, first := gitKitchen(t)
	k.checkOut("")
	k.converges()
	k.holds("app/v", "two")

	k.commit("origin", "three")
	k.checkOut(`action = "checkout"`)
	k.settled()
	k.checkOut(`revision = "main", checkout_branch = "deploy", additional_remotes = {"fork": "/srv/fork"}`)
	k.converges()
	k.holds("app/v", "three")
	if got := k.git(k.out("app"), "branch", "--show-current") + " " + k.git(k.out("app"), "remote", "get-url", "fork"); got != "deploy /srv/fork" {
		t.Fatalf("the branch and remote are %q", got)
	}

	k.put("app/v", "edited")
	k.put("app/untracked", "mine")
	k.checkOut(`local_changes = "keep"`)
	k.settled()
	k.checkOut(`revision = "v1"`)
	k.converges()
	k.holds("app/v", "one")
	k.holds("app/untracked", "mine")
	if got := k.git(k.out("app"), "show", "stash:v"); got != "edited" {
		t.Fatalf("the stash holds %q", got)
	}

	must(t, os.RemoveAll(k.dir+"/origin"))
	k.checkOut(`revision = "` + first + `"`)
	k.settled()
	k.cook(`git("@OUT@/app", action = "log")`)
	if _, stdout, stderr := k.simmer("converge"); !strings.Contains(stdout+stderr, first) {
		t.Fatalf("no commit in:\n%s%s", stdout, stderr)
	}
	k.cook(`git("@OUT@/app", action = "delete")`)
	k.converges()
	k.lists("")
}

func TestGitKeepsAnIgnoredFile(t *testing.T) {
	k, _ := gitKitchen(t)
	k.checkOut("")
	k.converges()
	k.put("app/.git/info/exclude", "local.conf\n")
	k.put("app/local.conf", "mine")
	k.write("origin/local.conf", "theirs")
	k.commit("origin", "three")
	if status, stdout, _ := k.simmer("converge"); status != 1 || !strings.Contains(stdout, "local.conf") {
		t.Fatalf("converge exited with %d:\n%s", status, stdout)
	}
	k.holds("app/local.conf", "mine")
}

func TestGitShallowAndExport(t *testing.T) {
	k, first := gitKitchen(t)
	for _, step := range [][2]string{{"main", "two"}, {"v1", "one"}, {"HEAD", "two"}, {first, "one"}} {
		k.checkOut(`depth = 1, revision = "` + step[0] + `"`)
		k.converges()
		k.holds("app/v", step[1])
		if got := k.git(k.out("app"), "rev-list", "--count", "HEAD"); got != "1" {
			t.Fatalf("%s has %s commits", step[0], got)
		}
	}
	must(t, os.RemoveAll(k.out("app")))
	k.checkOut(`action = "export", revision = "` + first + `"`)
	k.converges()
	k.lists("app", "v")
}

func TestGitSubmodules(t *testing.T) {
	k, _ := gitKitchen(t)
	k.commit("library", "lib")
	k.git(k.dir+"/origin", "submodule", "add", k.dir+"/library", "lib")
	k.commit("origin", "with lib")
	k.checkOut(`enable_submodules = True, environment = {"GIT_ALLOW_PROTOCOL": "file"}`)
	k.converges()
	k.git(k.out("app"), "submodule", "deinit", "lib")
	k.converges()
	k.holds("app/lib/v", "lib")
}

func TestGitRefuses(t *testing.T) {
	k, _ := gitKitchen(t)
	k.checkOut(`revision = "nope"`)
	k.fails("cannot find revision nope")
	k.checkOut(`revision = "--help"`)
	k.fails(`start with "-"`)
	k.cook(`git("@OUT@/app", repository = "%s/r.git")`, strings.Replace(serve(t, "").URL, "//", "//me:hunter2-a@", 1))
	k.fails("exited with status 128")
	k.hides("hunter2")

	k.put("app/precious", "")
	k.checkOut("")
	k.fails("it holds files and no .git")
	k.checkOut(`action = "delete"`)
	k.fails("it has no .git")
}

// commitIn makes a commit in a checkout, and returns its id.
func (k kitchen) commitIn(dir, name string) string {
	k.put(dir+"/"+name, name)
	k.git(k.out(dir), "add", name)
	k.git(k.out(dir), "commit", "--quiet", "--message", name)
	return k.git(k.out(dir), "rev-parse", "HEAD")
}

// saved checks the commits of the branches that simmer has made in a checkout.
func (k kitchen) saved(dir string, want ...string) {
	k.Helper()
	slices.Sort(want)
	if got := k.git(k.out(dir), "for-each-ref", "--format=%(objectname)", "refs/heads/simmer-saved-*"); got != strings.Join(want, "\n") {
		k.Fatalf("%s has saved %q, want %q", dir, got, want)
	}
}

func TestGitKeepsLocalCommitsReachable(t *testing.T) {
	k, _ := gitKitchen(t)
	k.checkOut(`revision = "main", checkout_branch = "main", depth = 1`)
	k.converges()
	k.commit("origin", "three")
	k.converges()
	k.saved("app")

	onBranch := k.commitIn("app", "hotfix")
	k.git(k.out("app"), "checkout", "--quiet", "--detach", "HEAD^")
	detached := k.commitIn("app", "trial")
	k.converges()
	k.saved("app", onBranch, detached)

	k.git(k.out("app"), "checkout", "--quiet", "-b", "mine")
	k.commitIn("app", "work")
	k.converges()
	k.saved("app", onBranch, detached)
}

func TestGitKeepsCommitsInASubmodule(t *testing.T) {
	k, _ := gitKitchen(t)
	k.commit("library", "lib")
	k.git(k.dir+"/origin", "submodule", "add", k.dir+"/library", "a lib")
	k.commit("origin", "with lib")
	k.checkOut(`enable_submodules = True, environment = {"GIT_ALLOW_PROTOCOL": "file"}`)
	k.converges()
	k.git(k.out("app/a lib"), "checkout", "--quiet", "--detach")
	local := k.commitIn("app/a lib", "hotfix")
	k.converges()
	k.saved("app/a lib", local)
	k.saved("app")
}

func TestGitLogsInWithoutStoringThePassword(t *testing.T) {
	k, _ := gitKitchen(t)
	program, err := exec.LookPath("git")
	must(t, err)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + k.dir, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user+":"+password != "me:hunter2/a" && user+":"+password != "hunter2-token:" {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	for _, login := range []string{"me:hunter2%2Fa", "hunter2-token"} {
		url := strings.Replace(server.URL, "//", "//"+login+"@", 1) + "/origin"
		k.commit("origin", "for "+login[:2])
		k.cook(`git("@OUT@/app", repository = "%s", additional_remotes = {"fork": "%[1]s"})`, url)
		k.converges()
		k.holds("app/v", "for "+login[:2])
		if config := k.git(k.out("app"), "config", "--local", "--list"); strings.Contains(config, "hunter2") {
			t.Fatalf("the checkout's settings are:\n%s", config)
		}
		k.git(k.out("app"), "remote", "set-url", "origin", url) // the next run takes it out again
	}
	for _, start := range []string{"http:/", "http//", "ssh://", ""} {
		k.cook(`git("@OUT@/app", repository = "%sme:hunter2-a@127.0.0.1/origin")`, start)
		k.fails("cannot use the credentials in the URL")
		k.hides("hunter2")
	}
}
