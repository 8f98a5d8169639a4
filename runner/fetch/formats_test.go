package fetch

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

// sampleBench holds a copy of what format 1 wrote. Those files must never change.
func sampleBench(t *testing.T) *bench {
	b := newBench(t)
	b.must(os.CopyFS(b.dir, os.DirFS("testdata/format1")))
	b.spec.Signers = b.dir + "/signers"
	return b
}

func (b *bench) read(name string) string {
	data, err := os.ReadFile(b.dir + "/" + name)
	b.must(err)
	return string(data)
}

func TestFormat1Releases(t *testing.T) {
	b := sampleBench(t)
	b.spec.Node = "web1"
	for _, c := range [][2]string{{"published/bundle.release", "7"}, {"published/{node}.release", "8"}, {"sealed", "9"}} {
		b.spec.Repo = b.dir + "/" + c[0]
		if rev := b.fresh("sample").Revision; rev.ID != c[1] || rev.Signer != "sample@example.com" {
			t.Errorf("%s is revision %s, by %s", c[0], rev.ID, rev.Signer)
		}
	}
}

func TestFormat1Store(t *testing.T) {
	b := sampleBench(t)
	b.spec.Repo = b.dir + "/gone/bundle.release"
	b.must(os.CopyFS(b.source().path(), os.DirFS(b.dir+"/stored")))
	b.keeps("sample", ErrDown, "no such file")

	b.write("state/sources/serial.json", strings.Replace(b.read("serial.json"), `"serial": 7`, `"serial": 70`, 1))
	b.must(os.Rename(b.dir+"/published", b.dir+"/gone"))
	b.keeps("sample", ErrRefused, "its serial 7 is older than this node's 70")
	b.write("state/sources/serial.json", `{"format": 2}`)
	b.keeps("sample", nil, "upgrade simmer")
}

func TestFormat1LockAndInput(t *testing.T) {
	b := sampleBench(t)
	b.spec.Repo, b.spec.Signers = b.dir+"/repo", ""
	b.policy("repo", `str(input("data")["n"])`)
	b.write("repo/nodes/default.json", `{"run_list": ["base", "app"]}`)
	b.write("repo/simmer.yaml", "cookbooks: {base: file://"+b.dir+"/base.tar.gz}\ninputs: {data: file://"+b.dir+"/gone.json}")
	lock := strings.ReplaceAll(b.read(LockFile), "/tmp/simmer-sample", b.dir)
	b.write("repo/"+LockFile, "\ufeff"+strings.ReplaceAll(lock, "\n", "\r\n"))
	b.write("state/sources/inputs/"+address{place: "file://" + b.dir + "/gone.json"}.key()+".json", b.read("input.json"))
	b.gives(Use{}, "base 1")

	for text, words := range map[string]string{lock[:40]: "cut off", `{"format": 2}`: "upgrade simmer", strings.Replace(lock, "sha256:", "../", 1): "damaged"} {
		b.write("repo/"+LockFile, text)
		_, err := b.load(Use{})
		b.fails(err, nil, words)
	}
}

func TestAPlainFolderWritesNothing(t *testing.T) {
	b := newBench(t)
	b.spec.Repo = b.dir + "/repo"
	b.policy("repo", `"one"`)
	b.fresh("one")
	if exists(b.spec.StateDir) {
		t.Fatal("the state directory was made")
	}
}

func TestReleasesOverHTTP(t *testing.T) {
	b := sampleBench(t)
	server := httptest.NewServer(http.FileServer(http.Dir(b.dir)))
	defer server.Close()
	b.spec.Repo = server.URL + "/published/bundle.release"
	b.gives(Use{Pin: "7", DryRun: true}, "sample")
	b.fresh("sample")
	_, err := b.load(Use{Pin: "70"})
	b.fails(err, ErrDown, "404")

	release := b.read("published/bundle.release")
	b.write("published/bundle.release", strings.Replace(release, `"serial": 7`, `"serial": 70`, 1))
	b.keeps("sample", ErrRefused, "altered after it was signed")
	b.write("published/bundle.release", release)
	b.must(os.Remove(b.dir + "/published/bundle.release.sig"))
	b.keeps("sample", ErrRefused, "it is not signed")

	b.trust()
	_, err = b.source().LastGood()
	b.fails(err, ErrRefused, "which is not in")
}

func TestLinksCannotMakeAFolderVast(t *testing.T) {
	b := newBench(t)
	b.spec.Repo, b.spec.Snapshot, b.spec.Limit = b.dir+"/repo", true, 1<<20
	b.write("repo/a", strings.Repeat("x", 100<<10))
	b.must(os.Symlink(".", b.dir+"/repo/again"))
	_, err := b.load(Use{})
	b.fails(err, nil, "larger than 1 MiB")
}
