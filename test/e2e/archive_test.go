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
	k.converges()
	k.holds("app/bin/run", "two")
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

func TestANewVersionOfAnArchive(t *testing.T) {
	one := tarOf(t, "run=1", "conf=1", "old/deep/a=1", "edited=1", "kind=1", "was/a=1", "link->run", "hard=>run", "same=s", "\xff=1")
	two := tarOf(t, "run=2", "conf=1", "kind/a=2", "was=2", "link->conf", "hard=>run")
	for _, next := range []string{"app-1.tar", "app-2.tar"} {
		t.Run(next, func(t *testing.T) {
			k := newKitchen(t)
			k.put("app/same", "s")
			k.put("app-1.tar", one)
			k.cook(`archive_file("@OUT@/app-1.tar", destination = "@OUT@/app")`)
			k.converges()
			k.put("app/conf", "mine")
			k.put("app/edited", "mine")
			k.put("app/data", "mine")

			k.put(next, two)
			k.cook(`archive_file("@OUT@/%s", destination = "@OUT@/app")`, next)
			k.converges()
			k.lists("app", "conf", "data", "edited", "hard", "kind", "link", "run", "same", "was")
			for name, want := range map[string]string{"run": "2", "hard": "2", "kind/a": "2", "was": "2", "link": "mine"} {
				k.holds("app/"+name, want)
			}

			k.put(next, tarOf(t, "run=3", "conf=3"))
			k.fails("it would replace " + k.out("app/conf"))
			k.cook(`archive_file("@OUT@/%s", destination = "@OUT@/app", exclude = "conf")`, next)
			k.converges()
			k.lists("app", "conf", "data", "edited", "run", "same")
		})
	}
}

func TestArchivesThatShareADestination(t *testing.T) {
	k := newKitchen(t)
	k.put("one.tar", tarOf(t, "bin/one=1", "LICENSE=one"))
	k.put("two.tar", tarOf(t, "bin/two=2", "LICENSE=two"))
	const call = `archive_file("@OUT@/%s.tar", destination = "@OUT@/usr", overwrite = True)` + "\n"
	k.cook(call+call, "one", "two")
	k.converges()
	k.holds("usr/LICENSE", "two")

	k.put("two.tar", tarOf(t, "bin/three=3", "LICENSE=two"))
	k.cook(call, "two")
	k.converges()
	k.lists("usr/bin", "one", "three")
}

func TestATreeThatTarUnpackedIsTakenOver(t *testing.T) {
	k := newKitchen(t)
	k.put("a.tar", tarOf(t, "run=1", "old=1", "conf=1"))
	for _, name := range []string{"run", "old"} {
		k.put("app/"+name, "1")
		must(t, os.Chtimes(k.out("app/"+name), time.Time{}, time.Unix(1e9, 0)))
	}
	k.put("app/conf", "mine")
	must(t, os.Chtimes(k.out("app/conf"), time.Time{}, time.Now().Add(time.Minute)))
	k.cook(`archive_file("@OUT@/a.tar", destination = "@OUT@/app")`)
	k.settled()
	k.put("a.tar", tarOf(t, "run=2", "conf=1"))
	k.converges()
	k.lists("app", "conf", "run")
	k.holds("app/run", "2")
}

func TestTheModeOfADestination(t *testing.T) {
	k := newKitchen(t)
	k.put("a.tar", tarOf(t, "run=1"))
	k.put("shared/other", "")
	const recipe = `archive_file("@OUT@/a.tar", destination = "@OUT@/%s", mode = "%04o")`
	for _, mode := range []fs.FileMode{0o755, 0o700, 0o755} {
		k.cook(recipe, "app", mode)
		k.converges()
		k.hasMode("app", mode)
	}
	must(t, os.Chmod(k.out("app"), 0o750))
	k.settled()

	k.cook(recipe, "shared", 0o755)
	k.converges()
	k.cook(recipe, "shared", 0o711)
	k.fails("declare it with directory(...)")
}

func TestFilesThatAreNotQuiteArchives(t *testing.T) {
	k := newKitchen(t)
	image := strings.Repeat("\x00", 4096) + "data"
	const recipe = `archive_file("@OUT@/%s", destination = "@OUT@/d")`
	for _, c := range []struct{ name, data, file, text string }{
		{"dump.sql.gz", compressed(t, "gzip", "select 1;"), "dump.sql", "select 1;"},
		{"disk.img.xz", compressed(t, "xz", image), "disk.img", image},
		{"empty.zst", compressed(t, "zstd", "\n"), "empty", "\n"},
		{"tarred.gz", compressed(t, "gzip", tarOf(t, "inner=x")), "inner", "x"},
		{"app.jar", "#!/bin/sh\nexit 0\n" + zipOf(t, "Main.class=y"), "Main.class", "y"},
	} {
		k.put(c.name, c.data)
		k.cook(recipe, c.name)
		k.converges()
		k.holds("d/"+c.file, c.text)
	}
	for name, data := range map[string]string{"a.tgz": compressed(t, "gzip", image), "a.tar.gz": compressed(t, "gzip", "<html>"), "a.img": image} {
		k.put(name, data)
		k.cook(recipe, name)
		k.fails("not a zip file")
	}
}

func TestAnArchiveLeavesItsFilesToLaterSteps(t *testing.T) {
	for _, overwrite := range []string{"True", "False"} {
		t.Run(overwrite, func(t *testing.T) {
			k := newKitchen(t)
			k.cook(`archive_file("@OUT@/a.tar", destination = "@OUT@/app", overwrite = %s)
file("@OUT@/app/whole", content = "mine")
file("@OUT@/app/secret", mode = "0600")
line("more", path = "@OUT@/app/edited", line = "more")`, overwrite)
			for _, version := range []string{"1", "2"} {
				k.put("a.tar", tarOf(t, "whole="+version, "secret="+version, "edited="+version+"\n"))
				k.changes()
				k.settled()
				k.holds("app/whole", "mine")
				k.holds("app/secret", version)
				k.holds("app/edited", version+"\nmore\n")
				k.hasMode("app/secret", 0o600)
			}
		})
	}
}
