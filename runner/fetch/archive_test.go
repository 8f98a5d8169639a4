package fetch

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

type member struct {
	kind       byte
	name, text string
}

func tarOf(name string, more ...member) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, m := range append([]member{
		{tar.TypeReg, "repo-1.0/nodes/default.json", `{"run_list": ["app"]}`},
		{tar.TypeReg, "repo-1.0/cookbooks/app/recipes/default.star", `log("` + name + `")`},
	}, more...) {
		if m.kind != tar.TypeReg {
			_ = w.WriteHeader(&tar.Header{Typeflag: m.kind, Name: m.name, Linkname: m.text})
			continue
		}
		_ = w.WriteHeader(&tar.Header{Name: m.name, Size: int64(len(m.text)), Mode: 0o644})
		_, _ = w.Write([]byte(m.text))
	}
	_ = w.Close()
	return out.Bytes()
}

func gzipOf(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func zipOf(name, recipe string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, m := range [][2]string{{`nodes\default.json`, `{"run_list": ["app"]}`}, {name, recipe}} {
		f, _ := w.Create(m[0])
		_, _ = f.Write([]byte(m[1]))
	}
	_ = w.Close()
	return out.Bytes()
}

// A site serves one file to those who have its password and token.
type site struct {
	*httptest.Server
	url       string
	body      atomic.Pointer[[]byte]
	cut       atomic.Bool
	downloads atomic.Int32
}

func (b *bench) site(name string, body []byte) *site {
	s := &site{}
	s.body.Store(&body)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := *s.body.Load()
		etag := fmt.Sprintf(`"%x"`, sha256.Sum256(body))
		switch _, password, _ := r.BasicAuth(); {
		case password != "hunter2" || r.URL.RawQuery != "token=hunter2":
			w.WriteHeader(http.StatusUnauthorized)
		case s.cut.Load():
			w.Header().Set("Content-Length", fmt.Sprint(len(body)))
			_, _ = w.Write(body[:len(body)/2])
		default:
			w.Header().Set("ETag", etag)
			if r.Header.Get("If-None-Match") != etag {
				s.downloads.Add(1)
			}
			http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(body))
		}
	}))
	b.Cleanup(s.Close)
	s.url = strings.Replace(s.URL, "//", "//bot:hunter2@", 1) + "/" + name + "?token=hunter2"
	return s
}

func TestArchiveIsFetchedOnlyWhenItChanges(t *testing.T) {
	b := newBench(t)
	s := b.site("repo.tar.gz", gzipOf(tarOf("one", member{tar.TypeSymlink, "repo-1.0/also", "nodes"})))
	b.spec.Repo = s.url
	b.fresh("one")
	b.fresh("one")
	if s.downloads.Load() != 1 {
		t.Fatalf("it was downloaded %d times", s.downloads.Load())
	}
	second := zipOf("cookbooks/app/recipes/default.star", `log("two")`)
	s.body.Store(&second)
	b.fresh("two")

	b.spec.Repo = s.url + "#sha256=" + strings.Repeat("0", 64)
	b.keeps("two", ErrRefused, "cut off or altered")
	b.spec.Repo = s.url
	s.cut.Store(true)
	b.keeps("two", ErrDown, "cut off")
	s.Close()
	if stale := b.gives(Use{}, "two").Stale; stale == nil || strings.Contains(stale.Error(), "hunter2") {
		t.Fatalf("the reason is %v", stale)
	}
	b.spec.Repo = fmt.Sprintf("%s#sha256=%x", s.url, sha256.Sum256(second))
	b.fresh("two")
	b.hides("hunter2")
}

func TestBadArchivesLoseNothing(t *testing.T) {
	b := newBench(t)
	s := b.site("repo.tar.gz", tarOf("good"))
	b.spec.Repo, b.spec.Limit = s.url, 1<<20
	b.fresh("good")
	whole, large := tarOf("bad"), tarOf("bad", member{tar.TypeReg, "large", strings.Repeat("x", 2<<20)})
	zipped := gzipOf(whole)
	for _, c := range []struct {
		body  []byte
		words string
	}{
		{nil, "not a tar or zip"},
		{[]byte("<html>Please log in</html>"), "not a tar or zip"},
		{whole[:len(whole)-1024], "cut off"},
		{zipped[:len(zipped)-4], "cut off"},
		{zipOf("a", "b")[:100], "cut off"},
		{large, "larger than 1 MiB"},
		{gzipOf(large), "larger than 1 MiB"},
		{zipOf(`..\escaped`, "x"), "leads outside"},
		{tarOf("bad", member{tar.TypeReg, "a/../../../../../../escaped", "x"}), "leads outside"},
		{tarOf("bad", member{tar.TypeReg, b.dir + "/escaped", "x"}), "leads outside"},
		{tarOf("bad", member{tar.TypeSymlink, "up", b.dir}), "leads outside"},
		{tarOf("bad", member{tar.TypeSymlink, "up", b.dir}, member{tar.TypeReg, "up/escaped", "x"}), "exists"},
		{tarOf("bad", member{tar.TypeSymlink, "up", "here/.."}, member{tar.TypeSymlink, "here", "."}), "leads outside"},
		{tarOf("bad", member{tar.TypeLink, "hard", "../../../lock"}), "leads outside"},
		{tarOf("bad", member{tar.TypeFifo, "pipe", ""}), "not a file, folder or link"},
		{tarOf("bad", member{tar.TypeReg, "repo-1.0/nodes/default.json", "{}"}), "two entries"},
	} {
		s.body.Store(&c.body)
		b.keeps("good", nil, c.words)
	}
	if left, _ := os.ReadDir(b.source().path("revisions")); len(left) != 1 || exists(b.dir+"/escaped") || exists(b.source().store.path("tmp")) {
		t.Fatalf("something was left behind, beside %v", left)
	}
}

func TestALongLinkInAnArchiveStaysWhole(t *testing.T) {
	b := newBench(t)
	target := strings.Repeat("./", 600) + "nodes"
	b.spec.Repo = b.site("repo.tar", tarOf("one", member{tar.TypeSymlink, "repo-1.0/link", target})).url
	b.fresh("one")
	found, _ := filepath.Glob(b.source().path("revisions", "*", "*", "link"))
	if len(found) != 1 {
		t.Fatalf("the link is at %v", found)
	}
	if got, err := os.Readlink(found[0]); got != target {
		t.Fatalf("it leads to %q, %v", got, err)
	}
}

func TestARedirectToAnotherServerCarriesNoCredentials(t *testing.T) {
	b := newBench(t)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization")+r.Referer() != "" {
			t.Errorf("it got %v", r.Header)
		}
		_, _ = w.Write(tarOf("one"))
	}))
	defer other.Close()
	first := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusFound))
	defer first.Close()
	b.spec.Repo = strings.Replace(first.URL, "http://", "archive+http://bot:hunter2@", 1) + "/latest?token=hunter2"
	b.fresh("one")
}

func TestInputsKeepALastGoodCopy(t *testing.T) {
	b := newBench(t)
	s := b.site("data", []byte(`{"name": "one"}`))
	b.spec.Repo, b.spec.Snapshot = b.dir+"/repo", true
	b.policy("repo", `input("data")["name"]`)
	b.write("repo/simmer.yaml", "inputs:\r\n  data: "+s.url)
	p := b.fresh("one")
	b.must(p.Keep())
	if in := p.Compiled.Plan.Inputs; len(in) != 1 || in[0].Hash != fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(`{"name":"one"}`))) {
		t.Fatalf("the plan records %v", in)
	}
	b.fresh("one")
	if s.downloads.Load() != 1 {
		t.Fatalf("it was downloaded %d times", s.downloads.Load())
	}
	s.body.Store(new([]byte(`{"name": "two"}`)))
	b.fresh("two")
	s.body.Store(new([]byte(`{"name": "three"}`)))
	b.gives(Use{DryRun: true}, "three")
	s.body.Store(new([]byte(`{}`)))
	b.keeps("two", nil, `"name"`)
	s.body.Store(new([]byte(`<html>`)))
	b.fails(b.gives(Use{}, "two").Warnings[0], nil, "it is not JSON")
	s.Close()
	b.fails(b.gives(Use{}, "two").Warnings[0], ErrDown, "using the last good copy of input data")

	b.must(os.RemoveAll(b.spec.StateDir))
	_, err := b.load(Use{})
	b.fails(err, nil, "simmer.yaml:2")
	if strings.Contains(err.Error(), "hunter2") {
		t.Fatal(err)
	}
}
