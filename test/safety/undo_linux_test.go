package safety

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"simmer/providers/host"
	"simmer/runner/converge"
	"simmer/runner/state"
	"simmer/runner/undo"
)

// An entry is all that an undo must give back of one path.
type entry struct {
	mode     fs.FileMode
	uid, gid uint32
	content  string // a hash, or a link's target
	xattrs   string
	modified int64 // not of a folder, whose time follows what it holds
	sparse   bool
	names    string // of the same file
}

// A survey is a tree in full, with what tells whether a path was touched at all.
type survey struct {
	entries map[string]entry
	inodes  map[string]uint64
	changed map[string]syscall.Timespec
}

func takeSurvey(t tester, root string) survey {
	t.Helper()
	s := survey{map[string]entry{}, map[string]uint64{}, map[string]syscall.Timespec{}}
	names := map[uint64]string{}
	must(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		stat := info.Sys().(*syscall.Stat_t)
		e := entry{mode: info.Mode(), uid: stat.Uid, gid: stat.Gid, xattrs: xattrsOf(path)}
		if !info.IsDir() {
			e.modified, s.changed[path] = info.ModTime().UnixNano(), stat.Ctim
		}
		if info.Mode().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			e.content, e.sparse = fmt.Sprintf("%.6x", sha256.Sum256(data)), stat.Blocks*512 < stat.Size/2
		} else if info.Mode().Type() == fs.ModeSymlink {
			e.content, err = os.Readlink(path)
		}
		s.entries[path], s.inodes[path] = e, stat.Ino
		names[stat.Ino] += " " + path[len(root):]
		return err
	}))
	for path, e := range s.entries {
		e.names = names[s.inodes[path]]
		s.entries[path] = e
	}
	return s
}

func (s survey) hasHardLinks() bool {
	return len(slices.Compact(slices.Sorted(maps.Values(s.inodes)))) < len(s.inodes)
}

func (s survey) lostTwins(now survey) bool {
	for path, inode := range s.inodes {
		if strings.HasSuffix(path, ".twin") && now.inodes[path] != inode {
			return true
		}
	}
	return false
}

func xattrsOf(path string) (all string) {
	buf := make([]byte, 256)
	for _, name := range []string{"user.note", "system.posix_acl_access", "system.posix_acl_default"} {
		if n, err := unix.Lgetxattr(path, name, buf); err == nil {
			all += fmt.Sprintf("%s=%x ", name, buf[:n])
		}
	}
	return all
}

func (s survey) mustEqual(t tester, got survey, when string) {
	t.Helper()
	all := maps.Clone(s.entries)
	maps.Copy(all, got.entries)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if got.entries[path] != s.entries[path] {
			t.Fatalf("%s, %s is\n%+v, want\n%+v", when, path, got.entries[path], s.entries[path])
		}
	}
}

// acl gives user 1234 all rights, in the form in which Linux stores that.
func acl() []byte {
	const anyone = 1<<32 - 1
	data := binary.LittleEndian.AppendUint32(nil, 2)
	for _, e := range [][3]uint32{{0x01, 7, anyone}, {0x02, 7, 1234}, {0x04, 5, anyone}, {0x10, 7, anyone}, {0x20, 0, anyone}} {
		data = binary.LittleEndian.AppendUint32(data, e[0]|e[1]<<16)
		data = binary.LittleEndian.AppendUint32(data, e[2])
	}
	return data
}

// Links lead nowhere, to what no recipe names, and to a folder that recipes then reach through them.
var linkTargets = []string{"nowhere", "/outside/file", "/shared"}

// plant makes a random tree. What the file system or the user cannot do is left out.
func plant(t *rapid.T, root string) {
	tree{"outside": "d 755", "outside/file": "f 644 k = outside\n", "shared": "d 755", "shared/x": "f 644 shared\n"}.build(t, root)
	for i, name := range places {
		path := root + "/" + name
		if parent, err := os.Lstat(filepath.Dir(path)); err != nil || !parent.IsDir() {
			continue
		}
		kinds := strings.Fields("absent folder folder folder file file twins sparse link pipe")
		switch rapid.SampledFrom(kinds).Draw(t, name) {
		case "absent":
			continue
		case "folder":
			must(t, os.Mkdir(path, 0o755))
			must(t, os.WriteFile(path+"/bystander", []byte(name), 0o640))
		case "file":
			must(t, os.WriteFile(path, []byte("k = "+name+"\n"), 0o644))
		case "twins":
			must(t, os.WriteFile(path, []byte("k = "+name+"\n"), 0o644))
			must(t, os.Link(path, path+".twin"))
		case "sparse":
			must(t, os.WriteFile(path, []byte(name), 0o644))
			must(t, os.Truncate(path, 1<<17))
		case "link":
			must(t, os.Symlink(root+rapid.SampledFrom(linkTargets).Draw(t, "target"), path))
		case "pipe":
			must(t, syscall.Mkfifo(path, 0o644))
		}
		switch rapid.SampledFrom([]string{"", "", "mode", "owner", "note", "acl"}).Draw(t, "detail") {
		case "mode":
			if info, _ := os.Lstat(path); info.Mode().Type() != fs.ModeSymlink {
				must(t, syscall.Chmod(path, 0o2710))
			}
		case "owner":
			_ = os.Lchown(path, 0, 4321)
		case "note":
			_ = unix.Lsetxattr(path, "user.note", []byte(name), 0)
		case "acl":
			if info, _ := os.Lstat(path); info.IsDir() || info.Mode().IsRegular() {
				_ = unix.Lsetxattr(path, "system.posix_acl_access", acl(), 0)
				_ = unix.Lsetxattr(path, "system.posix_acl_default", acl(), 0)
			}
		}
		long := unix.NsecToTimespec(time.Date(2001, 1, i, 0, 0, 0, 123, time.UTC).UnixNano())
		must(t, unix.UtimesNanoAt(unix.AT_FDCWD, path, []unix.Timespec{long, long}, unix.AT_SYMLINK_NOFOLLOW))
	}
}

// In a resource, @ stands for a path and # for a number.
var resourceForms = []string{
	`file(@, content = "k = #\n"`,
	`file(@, content = "k = #\n", mode = "0600", force_unlink = True`,
	`file(@, content = "in place #", atomic_update = False`,
	`file(@, mode = "06#0"`,
	`file(@, action = "touch"`,
	`file(@, action = "delete"`,
	`line("l#", path = @, line = "line #"`,
	`setting("s#", path = @, format = "ini", key = "k", value = "#"`,
	`directory(@, recursive = True`,
	`directory(@, mode = "07#0"`,
	`directory(@, purge = True`,
	`directory(@, action = "delete", recursive = True`,
	`link(@, to = "nowhere#"`,
	`link(@, to = ROOT + "/shared"`,
	`link(@, action = "delete"`,
}

func drawRecipe(t *rapid.T) (recipe string) {
	for range rapid.IntRange(1, 16).Draw(t, "resources") {
		path := fmt.Sprintf("ROOT + %q", "/"+rapid.SampledFrom(places).Draw(t, "path"))
		number := fmt.Sprint(rapid.IntRange(0, 5).Draw(t, "number"))
		form := rapid.SampledFrom(resourceForms).Draw(t, "form")
		// With a guard, two resources may disagree about a path.
		recipe += strings.NewReplacer("@", path, "#", number).Replace(form) +
			`, ignore_failure = True, not_if = exists("/nowhere/at/all"))` + "\n"
	}
	return recipe
}

// mustSpareOthers checks that a run has touched only what its plan claims.
func (s *scene) mustSpareOthers(t tester, before, after survey) {
	t.Helper()
	claimed := func(path string) bool {
		for step := range s.plan.All() {
			for _, c := range step.Claims() {
				below := host.Within(path, c.Name) && (c.Recursive || c.Purges)
				newParent := host.Within(c.Name, path) && before.inodes[path] == 0
				if path == c.Name || below || newParent {
					return true
				}
			}
		}
		return false
	}
	all := maps.Clone(before.entries)
	maps.Copy(all, after.entries)
	for path := range all {
		if host.Within(path, s.root+"/shared") || claimed(path) || claimed(strings.TrimSuffix(path, ".twin")) {
			continue
		}
		if before.entries[path] != after.entries[path] || before.inodes[path] != after.inodes[path] || before.changed[path] != after.changed[path] {
			t.Fatalf("%s is not in the plan, and went from\n%+v to\n%+v", path, before.entries[path], after.entries[path])
		}
	}
}

func (s *scene) mustUndo(t tester, run int, dry bool) *undo.Result {
	t.Helper()
	o := converge.Options{State: state.Options{System: host.SystemFunc(unsynced), Wait: lockWait, DryRun: dry}}
	result, err := s.job.Undo(context.Background(), run, o)
	must(t, err)
	if !result.OK() || len(result.Left)+len(result.Warnings) > 0 {
		t.Fatalf("the undo of run %d (dry: %t) fails: %q %+v %q", run, dry, failures(result), result.Left, result.Warnings)
	}
	return result
}

// TestUndoGivesBackTheTree converges two random recipes on a random tree, and takes both back.
func TestUndoGivesBackTheTree(t *testing.T) {
	must(t, flag.Set("rapid.checks", fmt.Sprint(size(40, 3000))))
	s := newScene(t)
	rapid.Check(t, func(t *rapid.T) {
		must(t, os.RemoveAll(s.job.StateDir))
		plant(t, s.root)
		trees, runs := []survey{takeSurvey(t, s.root)}, []int{}
		for range 2 {
			recipe := drawRecipe(t)
			t.Log(recipe)
			if err := s.tryCompile(t, recipe); err != nil && strings.Contains(err.Error(), "resources undo each other") {
				continue
			} else if err != nil {
				t.Fatal(err)
			}
			result, err := s.converge(host.SystemFunc(unsynced), converge.Options{})
			must(t, err)
			now := takeSurvey(t, s.root)
			s.mustSpareOthers(t, trees[len(trees)-1], now)
			if result.Run != 0 {
				trees, runs = append(trees, now), append(runs, result.Run)
			}
		}
		for i, run := range slices.Backward(runs) {
			// A hard link that a later undo had to make again is a new file, which no backup can tell from a copy.
			if trees[i+1].lostTwins(takeSurvey(t, s.root)) {
				return
			}
			predicted := s.mustUndo(t, run, true)
			trees[i+1].mustEqual(t, takeSurvey(t, s.root), "after a dry undo")
			undone := s.mustUndo(t, run, false)
			trees[i].mustEqual(t, takeSurvey(t, s.root), fmt.Sprint("after the undo of run ", run))
			// A dry run does not see that a change through one hard link shows under the others.
			if predicted.Paths != undone.Paths && !trees[i].hasHardLinks() {
				t.Fatalf("the undo of run %d changes %d paths, and its dry run %d", run, undone.Paths, predicted.Paths)
			}
			if i == 0 && undone.Run != 0 {
				s.mustUndo(t, undone.Run, false)
				trees[1].mustEqual(t, takeSurvey(t, s.root), "after the undo of an undo")
			}
		}
	})
}
