package fetch

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

func gitBench(t *testing.T) *bench {
	b := newBench(t)
	b.spec.Repo = "file://" + b.dir + "/origin"
	return b
}

func (b *bench) push(day, name string, flags ...string) string {
	b.policy("origin", `"`+name+`"`)
	return b.commit(day, "origin", flags...)
}

func TestGitCaption(t *testing.T) {
	b := gitBench(t)
	first := b.push("01", "one")
	b.gitOn("01", "origin", "branch", "--move", "trunk")
	b.gitOn("01", "origin", "checkout", "--quiet", "-b", "side")
	side := b.push("02", "side")
	b.gitOn("02", "origin", "checkout", "--quiet", "trunk")
	b.push("03", "two")
	subject := b.gitOn("03", "origin", "log", "-1", "--format=%s")
	check := func(p *Policy, branch string) {
		t.Helper()
		if got := p.Revision.Caption; got.Branch != branch || got.Subject != strings.TrimSpace(subject) {
			t.Errorf("got %+v, want %q and %q", got, branch, subject)
		}
	}
	check(b.fresh("two"), "trunk")
	check(b.gives(Use{Pin: first, DryRun: true}, "one"), "trunk")
	check(b.gives(Use{Pin: side, DryRun: true}, "side"), "")
	b.spec.Repo += "#ref=side"
	check(b.fresh("side"), "side")
}

func TestGitFollowsABranchAndKeepsTheLastGood(t *testing.T) {
	b := gitBench(t)
	first := b.push("01", "one")
	if rev := b.fresh("one").Revision; rev.ID != first || rev.Time.Format(time.DateOnly) != "2024-01-01" {
		t.Fatalf("the revision is %s of %s", rev.ID, rev.Time)
	}
	b.push("02", "two")
	b.gives(Use{DryRun: true}, "two")
	b.policy("origin", "nothing")
	b.commit("03", "origin")
	b.keeps("one", nil, "nothing")

	b.gitOn("04", "origin", "reset", "--hard", first)
	b.push("04", "rewritten", "--amend")
	b.fresh("rewritten")
	b.gives(Use{Pin: first, DryRun: true}, "one")
	_, err := b.load(Use{Pin: "main"})
	b.fails(err, nil, "not the full name of a commit")

	b.must(os.Rename(b.dir+"/origin", b.dir+"/gone"))
	b.keeps("rewritten", ErrDown, "git fetch")
}

func TestGitTakesARefAndAFolderAsCommitted(t *testing.T) {
	b := gitBench(t)
	b.policy("origin/ops/chef", `"$Format:%H$"`)
	b.write("origin/ops/chef/.gitattributes", "*.star export-subst\nnodes export-ignore\n")
	first := b.commit("01", "origin")
	b.gitOn("01", "origin", "tag", "--message=v1", "v1")
	b.policy("origin/ops/chef", `"two"`)
	b.commit("02", "origin")
	url := b.spec.Repo
	for ref, want := range map[string]string{"v1": "$Format:%H$", first: "$Format:%H$", "main": "two"} {
		b.spec.Repo = url + "#ref=" + ref + "&dir=ops/chef"
		b.fresh(want)
	}
	for options, words := range map[string]string{"#ref=mian": "mian", "#dir=ops/puppet": "has no folder ops/puppet"} {
		b.spec.Repo = url + options
		_, err := b.load(Use{})
		b.fails(err, nil, words)
	}
}

func TestGitRefusesWhatIsTooLargeOrLeadsOutside(t *testing.T) {
	b := gitBench(t)
	b.spec.Limit = 1 << 20
	b.push("01", "one")
	b.fresh("one")
	b.write("origin/large", strings.Repeat("x", 2<<20))
	b.commit("02", "origin")
	b.keeps("one", nil, "larger than 1 MiB")
	b.must(os.Remove(b.dir + "/origin/large"))
	b.must(os.Symlink("../outside", b.dir+"/origin/link"))
	b.commit("03", "origin")
	b.keeps("one", nil, `link "link" leads outside`)
}

func TestOldRevisionsArePrunedUnlessInUse(t *testing.T) {
	b := newBench(t)
	b.spec.Repo, b.spec.Snapshot = b.dir+"/repo", true
	b.policy("repo", `"good"`)
	b.fresh("good")
	var held *Revision
	for i := range 8 {
		b.policy("repo", fmt.Sprint("broken", i))
		b.gives(Use{Persist: true}, "good")
		if i == 0 {
			var err error
			held, err = b.source().Fetch(t.Context(), "", nil)
			b.must(err)
		}
	}
	defer held.Close()
	if left, _ := os.ReadDir(b.source().path("revisions")); len(left) != spareRevisions+2 || !exists(held.Dir+"/nodes") {
		t.Fatalf("left are %v", left)
	}
}

func TestSeveralFetchAtOnce(t *testing.T) {
	b := gitBench(t)
	b.push("01", "one")
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			if _, err := b.load(Use{}); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	b.write("state/sources/repos/"+b.source().address.key()+"/git/refs/simmer/tip.lock", "left by a killed git")
	b.push("02", "two")
	b.fresh("two")
}

func TestGitOverHTTPHidesItsPassword(t *testing.T) {
	b := gitBench(t)
	b.push("01", "one")
	git, err := exec.LookPath("git")
	b.must(err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + b.dir, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "bot" || password != `hunter2/$x '\n` {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	b.spec.Repo = strings.Replace(server.URL, "//", "//bot:hunter2%2F$x%20%27%5Cn@", 1) + "/origin"
	b.fresh("one")
	b.spec.Repo = strings.Replace(b.spec.Repo, "hunter2", "hunter2-expired", 1)
	if stale := b.gives(Use{}, "one").Stale; stale == nil || strings.Contains(stale.Error(), "hunter2") {
		t.Fatalf("the reason is %v", stale)
	}
	b.hides("hunter2")
}

func TestASilentServerRunsOutOfTime(t *testing.T) {
	b := newBench(t)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer server.Close()
	b.run(nil, "git", "version")
	b.spec.Repo = server.URL + "/repo.git"
	b.must(b.source().store.locked(t.Context(), func() error { return b.source().initGit(t.Context()) }))
	b.spec.Timeout = 300 * time.Millisecond
	for _, name := range []string{"/repo.git", "/repo.tar.gz", "/bundle.release"} {
		b.spec.Repo = server.URL + name
		_, err := b.load(Use{})
		b.fails(err, ErrDown, "it took more than 300ms")
	}
}

func TestSignedCommitsOnlyMoveForward(t *testing.T) {
	b := gitBench(t)
	b.push("01", "unsigned")
	b.fresh("unsigned")
	b.trust()
	_, err := b.load(Use{Persist: true})
	b.fails(err, ErrRefused, "not known to be signed")

	old := b.push("09", "one", "-S") // its clock was ahead
	b.fresh("one")
	signed := b.push("03", "two", "-S")
	if rev := b.fresh("two").Revision; rev.Signer != "ops" {
		t.Fatalf("the signer is %q", rev.Signer)
	}
	b.push("04", "three")
	b.keeps("two", ErrRefused, "it is not signed")

	forged := strings.Replace(b.gitOn("04", "origin", "cat-file", "commit", signed), "a change", "another", 1)
	b.write("forged", forged+"\n")
	b.gitOn("04", "origin", "reset", "--hard", b.gitOn("04", "origin", "hash-object", "-t", "commit", "-w", "../forged"))
	b.keeps("two", ErrRefused, "altered")

	b.gitOn("04", "origin", "reset", "--hard", old)
	b.keeps("two", ErrRefused, "is older than this node's "+signed)
	b.push("02", "an old side branch", "-S")
	b.keeps("two", ErrRefused, "is older")
	b.push("10", "rewritten", "-S", "--amend")
	b.fresh("rewritten")
}

func TestSignedTagsRollBack(t *testing.T) {
	b := gitBench(t)
	b.trust()
	b.spec.Repo += "#ref=live"
	tag := func(day, name, commit string) string {
		b.gitOn(day, "origin", "tag", "--force", "--sign", "--message=release", name, commit)
		return b.gitOn(day, "origin", "rev-parse", name)
	}
	first, second := b.push("01", "one"), b.push("02", "two")
	replayed := tag("03", "live", second)
	b.fresh("two")
	tag("04", "live", first)
	b.fresh("one")
	b.gitOn("05", "origin", "update-ref", "refs/tags/live", replayed)
	b.keeps("one", ErrRefused, "is older")
	b.gitOn("05", "origin", "update-ref", "refs/tags/live", tag("05", "staging", second))
	b.keeps("one", ErrRefused, `signed as "staging"`)
}

func TestGitWithSHA256Ids(t *testing.T) {
	b := gitBench(t)
	b.trust()
	b.policy("origin", `"one"`)
	b.gitOn("01", "origin", "init", "--quiet", "--initial-branch=main", "--object-format=sha256")
	first := b.commit("01", "origin", "--gpg-sign")
	if rev := b.fresh("one").Revision; rev.ID != first || len(first) != 64 {
		t.Fatalf("the revision is %s, want %s", rev.ID, first)
	}
	b.push("02", "two", "--gpg-sign")
	b.fresh("two")

	b.spec.Repo += "#ref=" + first
	t.Run("by id", func(t *testing.T) {
		other := newBench(t)
		other.spec.Repo = b.spec.Repo
		other.fresh("one")
	})
}
