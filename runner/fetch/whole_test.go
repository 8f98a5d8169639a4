package fetch

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"
)

func (b *bench) addSubmodule(repository, url, folder string) {
	b.gitOn("01", repository, "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", url, folder)
}

// fetches checks the files of the source's newest revision, given as name and content in turn.
func (b *bench) fetches(files ...string) {
	b.Helper()
	rev, err := b.source().Fetch(b.Context(), "", nil)
	b.must(err)
	defer rev.Close()
	for i := 0; i < len(files); i += 2 {
		if got, err := os.ReadFile(rev.Dir + "/" + files[i]); string(got) != files[i+1] {
			b.Fatalf("%s holds %q, want %q: %v", files[i], got, files[i+1], err)
		}
	}
}

func (b *bench) cannotFetch(words string) {
	b.Helper()
	_, err := b.source().Fetch(b.Context(), "", nil)
	b.fails(err, nil, words)
}

func pointerTo(content string) (oid, pointer string) {
	oid = fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	return oid, fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", oid, len(content))
}

func TestGitFetchesSubmodulesAtTheirSignedCommits(t *testing.T) {
	b := gitBench(t)
	b.trust()
	b.write("theme/style", "plain")
	b.commit("01", "theme")
	b.write("pages/site/index", "one")
	b.commit("01", "pages")
	b.addSubmodule("pages", b.dir+"/theme", "site/the theme")
	b.commit("01", "pages")
	b.push("01", "one")
	b.addSubmodule("origin", "../pages", "cookbooks/app/files")
	b.commit("02", "origin", "--gpg-sign")
	b.write("pages/site/index", "unsigned")
	b.commit("03", "pages")
	b.fetches("cookbooks/app/files/site/index", "one", "cookbooks/app/files/site/the theme/style", "plain")

	url := b.spec.Repo
	b.spec.Repo = url + "#dir=cookbooks/app/files/site"
	b.fetches("index", "one", "the theme/style", "plain")

	b.spec.Repo, b.spec.StateDir = url, b.dir+"/other-state"
	b.must(os.RemoveAll(b.dir + "/theme"))
	b.cannotFetch(`submodule "site/the theme"`)
	b.spec.Repo = url + "#dir=nodes"
	b.fetches("default.json", `{"run_list": ["app"]}`)
}

func TestGitRefusesASubmoduleWithNoURL(t *testing.T) {
	b := gitBench(t)
	b.write("origin/inner/file", "")
	b.commit("01", "origin/inner")
	b.push("01", "one")
	b.cannotFetch(".gitmodules has no URL for it")
}

func TestRelatedAddresses(t *testing.T) {
	for _, c := range [][3]string{
		{"https://a:b@example.com/ops/site.git", "../lib.git", "https://example.com/ops/lib.git a:b"},
		{"https://a:b@example.com/ops/site.git", "https://example.com/lib.zip", "https://example.com/lib.zip a:b"},
		{"https://a:b@example.com/ops/site.git", "https://example.org/lib", "https://example.org/lib "},
		{"https://a:b@example.com/ops/site.git", "http://example.com/lib", "http://example.com/lib "},
		{"git@example.com:ops/site.git", "../../lib", "git@example.com:lib "},
		{"https://example.com/site", "/etc", "may not name this machine's files"},
		{"https://example.com/site", "file:///etc", "may not name this machine's files"},
		{"https://example.com/site", "ext::program", "not that of a git repository"},
	} {
		parent, _ := parseAddress(c[0])
		a, err := parent.related(c[1])
		if got := a.place + " " + a.user.String(); err == nil && got != c[2] || err != nil && !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s from %s is %q, with the error %v", c[1], c[0], got, err)
		}
	}
}

// serveLFS serves the bench's repositories, and the LFS objects in a map, to the user ann.
func (b *bench) serveLFS(objects map[string]string) (url string) {
	program, err := exec.LookPath("git")
	b.must(err)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + b.dir, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		switch {
		case password != "plum77":
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasSuffix(r.URL.Path, "/objects/batch"):
			var batch struct {
				Objects []map[string]any `json:"objects"`
			}
			_ = json.NewDecoder(r.Body).Decode(&batch)
			for _, object := range batch.Objects {
				object["actions"] = map[string]any{"download": map[string]any{"href": fmt.Sprint("http://", r.Host, "/content/", object["oid"])}}
			}
			w.Header().Set("Content-Type", "application/vnd.git-lfs+json")
			_ = json.NewEncoder(w).Encode(batch)
		case strings.HasPrefix(r.URL.Path, "/content/"):
			_, _ = fmt.Fprint(w, objects[path.Base(r.URL.Path)])
		default:
			backend.ServeHTTP(w, r)
		}
	}))
	b.Cleanup(server.Close)
	return strings.Replace(server.URL, "//", "//ann:plum77@", 1)
}

func TestGitFetchesLFSContent(t *testing.T) {
	b := gitBench(t)
	b.run(nil, "git-lfs", "version")
	oid, pointer := pointerTo("hello")
	alteredOID, altered := pointerTo("right")
	b.write("origin/app.jar", pointer)
	b.push("01", "one")
	b.cannotFetch(`its file "app.jar" is in git LFS`)
	b.write("origin/.git/lfs/objects/"+oid[:2]+"/"+oid[2:4]+"/"+oid, "hello")
	b.fetches("app.jar", "hello")

	b.spec.Repo = b.serveLFS(map[string]string{oid: "hello", alteredOID: "wrong"}) + "/origin"
	b.fetches("app.jar", "hello")
	b.write("origin/app.jar", altered)
	b.push("02", "two")
	b.cannotFetch(`its file "app.jar" is in git LFS`)
	b.hides("plum77")
}

func TestArchiveThatIsNotWholeIsRefused(t *testing.T) {
	b := newBench(t)
	b.spec.Repo = "file://" + b.dir + "/site.tar#dir=ops"
	pack := func() { b.run(nil, "tar", "-cf", "site.tar", "site-1") }
	b.policy("site-1/ops", `"one"`)
	b.write("site-1/.gitmodules", "[submodule \"a\"]\r\n\tpath = docs\r\n[submodule \"b\"]\r\n\tpath = \"ops/the pages\"\r\n")
	b.must(os.Mkdir(b.dir+"/site-1/docs", 0o755))
	b.must(os.Mkdir(b.dir+"/site-1/ops/the pages", 0o755))
	pack()
	b.cannotFetch(`ops/the pages" is an empty folder`)

	_, pointer := pointerTo("hello")
	b.write("site-1/ops/the pages/logo", pointer)
	pack()
	b.cannotFetch(`"the pages/logo" is only a pointer`)

	b.write("site-1/ops/the pages/logo", "hello")
	pack()
	b.fetches("the pages/logo", "hello")
}

func TestStoredRevisionThatIsNotWholeIsNotUsed(t *testing.T) {
	b := gitBench(t)
	b.write("pages/index", "one")
	b.commit("01", "pages")
	b.push("01", "one")
	b.addSubmodule("origin", "../pages", "pages")
	commit := b.commit("02", "origin")
	s := b.source()
	b.must(os.MkdirAll(s.path("revisions", commit, "pages"), 0o755))
	b.must(writeRecord(s.path("state.json"), memory{Format: format, Good: &record{ID: commit, Name: commit}}))
	_, err := s.LastGood()
	b.fails(err, nil, `its submodule "pages" is an empty folder`)
	rev, err := s.Fetch(b.Context(), commit, nil)
	b.must(err)
	defer rev.Close()
	_, err = os.Stat(rev.Dir + "/pages/index")
	b.must(err)
}

func TestStoredCookbookThatIsNotWholeIsRefused(t *testing.T) {
	b := newBench(t)
	b.must(os.MkdirAll(b.dir+"/stored/files/pages", 0o755))
	locked := Locked{Name: "site", Commit: strings.Repeat("a", 40)}
	b.fails(checkCookbook(locked, b.dir+"/stored"), nil, `"files/pages" is an empty folder; run "simmer lock --update site"`)
	b.write("stored/files/pages/index", "")
	b.must(checkCookbook(locked, b.dir+"/stored"))
}
