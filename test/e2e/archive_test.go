package e2e

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// tarOf packs members written "folder/", "file=text", "link->target", "hard=>target" or "pipe|".
func tarOf(t *testing.T, members ...string) string {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for _, member := range members {
		h := tar.Header{Name: member, Typeflag: tar.TypeDir, Mode: 0o4777, ModTime: time.Unix(1e9, 0)}
		text := ""
		if name, target, ok := strings.Cut(member, "->"); ok {
			h.Name, h.Typeflag, h.Linkname = name, tar.TypeSymlink, target
		} else if name, target, ok := strings.Cut(member, "=>"); ok {
			h.Name, h.Typeflag, h.Linkname = name, tar.TypeLink, target
		} else if name, body, ok := strings.Cut(member, "="); ok {
			h.Name, h.Typeflag, h.Size, text = name, tar.TypeReg, int64(len(body)), body
		} else if strings.HasSuffix(member, "|") {
			h.Typeflag = tar.TypeFifo
		}
		must(t, w.WriteHeader(&h))
		_, err := io.WriteString(w, text)
		must(t, err)
	}
	must(t, w.Close())
	return b.String()
}

// zipOf packs members written "file=text" or "link->target".
func zipOf(t *testing.T, members ...string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, member := range members {
		h := &zip.FileHeader{Method: zip.Deflate}
		name, text, isFile := strings.Cut(member, "=")
		if !isFile {
			name, text, _ = strings.Cut(member, "->")
			h.SetMode(fs.ModeSymlink | 0o777)
		}
		h.Name = name
		f, err := w.CreateHeader(h)
		must(t, err)
		_, err = io.WriteString(f, text)
		must(t, err)
	}
	must(t, w.Close())
	return b.String()
}

func compressed(t *testing.T, format, data string) string {
	var b bytes.Buffer
	var w io.WriteCloser = gzip.NewWriter(&b)
	var err error
	switch format {
	case "xz":
		w, err = xz.NewWriter(&b)
	case "zstd":
		w, err = zstd.NewWriter(&b)
	}
	must(t, err)
	_, err = io.WriteString(w, data)
	must(t, err)
	must(t, w.Close())
	return b.String()
}

func TestArchiveFormats(t *testing.T) {
	plain := tarOf(t, "app/bin/run=hello", "app/current->bin/run")
	bzip2, err := os.ReadFile("testdata/app.tar.bz2") // Go has no writer of it
	must(t, err)
	for format, data := range map[string]string{
		"tar": plain, "gzip": compressed(t, "gzip", plain), "xz": compressed(t, "xz", plain), "zstd": compressed(t, "zstd", plain),
		"bzip2": string(bzip2), "zip": zipOf(t, `app\bin\run=hello`, "app/current->bin/run"),
	} {
		t.Run(format, func(t *testing.T) {
			k, s := newKitchen(t), serve(t, data)
			k.cook(`remote_file("@OUT@/a", source = "%s/tagged", mode = "0600")
archive_file("@OUT@/a", destination = "@OUT@/opt/app", strip_components = 1)`, s.URL)
			k.converges()
			k.holds("opt/app/current", "hello")

			k.put("a", data[:len(data)/2])
			k.cook(`archive_file("@OUT@/a", destination = "@OUT@/cut")`)
			k.fails("cannot unpack")
		})
	}
}

func TestArchiveRepairsAndRemoves(t *testing.T) {
	k := newKitchen(t)
	k.put("a", tarOf(t, "./", "./bin/", "./bin/run=one", "./bin/alias=>./bin/run", "./python->/usr/bin/python3", "./etc/conf=theirs", "./empty=", "./log/"))
	const recipe = `archive_file("@OUT@/a", destination = "@OUT@/app", exclude = "etc", %s)`
	k.cook(recipe, "")
	k.converges()
	k.lists("app", "bin", "empty", "log", "python")
	k.hasMode("app/bin/run", 0o755)
	if info, err := os.Stat(k.out("app/bin/run")); err != nil || info.ModTime().Unix() != 1e9 {
		t.Fatalf("the file's time was not unpacked: %v, %v", info, err)
	}

	must(t, os.RemoveAll(k.out("app/bin")))
	k.converges()
	k.put("app/bin/run", "two")
	must(t, os.Remove(k.out("app/python")))
	k.settled()
	if _, stdout, stderr := k.simmer("converge"); !strings.Contains(stdout+stderr, "Set overwrite = True") {
		t.Fatalf("no warning in:\n%s%s", stdout, stderr)
	}
	must(t, os.Chmod(k.out("app/empty"), 0o600))
	k.cook(recipe, "overwrite = True")
	k.converges()
	k.holds("app/bin/alias", "one")
	k.hasMode("app/empty", 0o755)

	k.put("app/log/mine", "")
	k.cook(recipe, `action = "delete"`)
	k.converges()
	k.lists("app", "log")
}

func TestHostileArchives(t *testing.T) {
	k := newKitchen(t)
	k.put("outside/secret", "safe")
	k.put("app/real/old", "old")
	must(t, os.Symlink("../outside", k.out("app/planted")))
	must(t, os.Symlink("real", k.out("app/inner")))
	k.cook(`archive_file("@OUT@/a", destination = "@OUT@/app", overwrite = True)`)
	damaged := []byte(compressed(t, "gzip", tarOf(t, "first=x")))
	damaged[len(damaged)-6]++
	for data, message := range map[string]string{
		tarOf(t, "first=x", "../outside/secret=x"):         "would land outside",
		tarOf(t, "first=x", "a/../../outside/secret=x"):    "would land outside",
		tarOf(t, "first=x", k.out("outside/secret")+"=x"):  "would land outside",
		tarOf(t, "first=x", "l->../outside", "l/secret=x"): `behind its link "l"`,
		tarOf(t, "l/secret=x", "l->../outside"):            "both a folder and a link",
		tarOf(t, "first=x", "h=>../outside/secret"):        "is a hard link to",
		tarOf(t, "l->../outside/secret", "h=>l"):           "is a hard link to",
		tarOf(t, "first=x", "planted/secret=x"):            "through the link",
		tarOf(t, "real/l->../../outside", "inner/l/new=x"): "both lead to",
		tarOf(t, "first=x", "real=x"):                      "remove that first",
		tarOf(t, "first=x", "pipe|"):                       "device or pipe",
		tarOf(t, "first=x", "second=y")[:1024]:             "cut off",
		zipOf(t, "first=x", `..\outside\secret=x`):         "would land outside",
		zipOf(t, "first=x", "l->../outside", "l/secret=x"): "behind its link",
		string(damaged):          "invalid checksum",
		"<html>Not found</html>": "not a zip file",
		"":                       "it is empty",
	} {
		k.put("a", data)
		k.fails(message)
	}

	k.put("a", tarOf(t, "inner/new=x"))
	k.converges()
	k.lists("app/real", "new", "old")
}
