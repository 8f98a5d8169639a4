package safety

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"simmer/providers/host"
	"simmer/runner/converge"
)

// A disk follows what a file system has promised to keep: each file as it was at its
// last sync, and each folder's names as they were at its own. It promises no more than
// POSIX does, so a rename may outlive the data that it names.
type disk struct {
	t       *testing.T
	mu      sync.Mutex
	handles map[uint64]int // by inode; they keep its number from being used again
	durable map[uint64]inode
	times   map[string]time.Time // of the files that survive, by name
}

type inode struct {
	kind  fs.FileMode
	perm  fs.FileMode
	data  string    // of a file or link
	time  time.Time // of a file
	names map[string]uint64
}

// hold returns the inode at a path.
func (d *disk) hold(path string, flags int) uint64 {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC|flags, 0)
	must(d.t, err)
	var stat unix.Stat_t
	must(d.t, unix.Fstat(fd, &stat))
	if _, held := d.handles[stat.Ino]; held {
		must(d.t, unix.Close(fd))
	} else {
		d.handles[stat.Ino] = fd
	}
	return stat.Ino
}

// now returns an inode as the running system has it.
func (d *disk) now(ino uint64) inode {
	fd := d.handles[ino]
	path := fmt.Sprintf("/proc/self/fd/%d", fd)
	var stat unix.Stat_t
	must(d.t, unix.Fstat(fd, &stat))
	n := inode{perm: fs.FileMode(stat.Mode) & fs.ModePerm}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFLNK:
		buf := make([]byte, unix.PathMax)
		length, err := unix.Readlinkat(fd, "", buf)
		must(d.t, err)
		n.kind, n.data = fs.ModeSymlink, string(buf[:length])
	case unix.S_IFDIR:
		entries, _ := os.ReadDir(path) // one that has been removed holds nothing
		n.kind, n.names = fs.ModeDir, map[string]uint64{}
		for _, e := range entries {
			n.names[e.Name()] = d.hold(path+"/"+e.Name(), unix.O_NOFOLLOW)
		}
	default:
		data, err := os.ReadFile(path)
		must(d.t, err)
		n.data, n.time = string(data), time.Unix(stat.Mtim.Unix())
	}
	return n
}

func (d *disk) syncTree(ino uint64) {
	d.durable[ino] = d.now(ino)
	for _, child := range d.durable[ino].names {
		d.syncTree(child)
	}
}

// survive adds to found what is left of an inode after a power cut. Whatever was not
// synced is kept or lost by chance, name by name, and a file may be torn.
func (d *disk) survive(found tree, name string, ino uint64, random *rand.Rand) {
	now := d.now(ino)
	then, synced := d.durable[ino]
	if !synced {
		then = inode{kind: now.kind, perm: now.perm}
	}
	switch now.kind {
	case fs.ModeSymlink:
		found[name] = "l " + now.data
	case fs.ModeDir:
		found[name] = fmt.Sprintf("d %o", now.perm)
		all := maps.Clone(now.names)
		maps.Copy(all, then.names)
		named := map[uint64]string{}
		for _, child := range slices.Sorted(maps.Keys(all)) {
			// A rename is atomic, so it does not leave the old name beside the new.
			if ino, there := []inode{then, now}[random.IntN(2)].names[child]; there && (named[ino] == "" || now.names[child] == ino) {
				named[ino] = child
			}
		}
		for _, ino := range slices.SortedFunc(maps.Keys(named), func(a, b uint64) int { return strings.Compare(named[a], named[b]) }) {
			d.survive(found, name+"/"+named[ino], ino, random)
		}
	default:
		left := []inode{then, now}[random.IntN(2)]
		if added, grew := strings.CutPrefix(now.data, then.data); grew {
			left.data = then.data + added[:random.IntN(len(added)+1)]
		}
		found[name] = fmt.Sprintf("f %o %s", left.perm, left.data)
		d.times[name] = left.time
	}
}

// cutPower stops run at a system call, and then drops writes that were not synced.
func (s *scene) cutPower(t *testing.T, round, moment int, run func(host.System)) {
	machine := s.base + "/machine"
	d := &disk{t: t, handles: map[uint64]int{}, durable: map[uint64]inode{}, times: map[string]time.Time{}}
	top := d.hold(machine, 0)
	d.syncTree(top)
	var count counter
	run(host.SystemFunc(func(c host.Call) (host.Reply, error) {
		d.mu.Lock()
		defer d.mu.Unlock()
		if count.next() >= moment {
			return fail(c, unix.EIO)
		}
		reply, err := unsynced(c)
		var synced uint64
		switch c.Verb {
		case host.CallSync:
			synced = d.hold(fmt.Sprintf("/proc/self/fd/%d", c.At), 0)
		case host.CallSpawn: // the service has loaded its configuration for good
			synced = d.hold(c.Process.Argv[2], 0)
		default:
			return reply, err
		}
		d.durable[synced] = d.now(synced)
		return reply, err
	}))

	left := tree{}
	d.survive(left, ".", top, rand.New(rand.NewPCG(uint64(round), uint64(moment))))
	for _, fd := range d.handles {
		must(t, unix.Close(fd))
	}
	delete(left, ".")
	left.build(t, machine)
	for name, written := range d.times {
		must(t, os.Chtimes(machine+"/"+name, written, written))
	}
}

// TestPowerCut cuts the power at each system call of a run.
func TestPowerCut(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.compile(t, deployment)
	calls := s.calls(t)
	for round := range size(1, 5) {
		for _, moment := range moments(calls+1, size(80, calls+1), 5) {
			s.reset(t, before)
			s.cutPower(t, round, moment, func(sys host.System) { _, _ = s.converge(sys, converge.Options{}) })
			s.recovers(t, fmt.Sprintf("a power cut at call %d of round %d", moment, round))
		}
	}
}

// TestPowerCutInAnUndo cuts the power at each system call of an undo.
func TestPowerCutInAnUndo(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.compile(t, deployment)
	calls := s.undoCalls(t)
	for round := range size(1, 2) {
		for _, moment := range moments(calls+1, size(20, calls+1), 6) {
			s.deploy(t)
			s.cutPower(t, round, moment, func(sys host.System) { _, _ = s.undo(sys, 1) })
			s.undoRecovers(t, fmt.Sprintf("a power cut at call %d of round %d", moment, round))
		}
	}
}
