package drift

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"simmer/runner/converge"
)

// tick is how far a file's times may lag behind the clock.
const tick = 10 * time.Millisecond

// A stamp changes whenever what is at a path does. That of an absent path is zero.
type stamp struct {
	inode          uint64
	mode, uid, gid uint32
	size, changed  int64
}

func stampOf(path string) stamp {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil {
		return stamp{}
	}
	s := stamp{inode: st.Ino, mode: uint32(st.Mode), uid: st.Uid, gid: st.Gid} //nolint:unconvert // Mode is narrower on BSD
	if s.mode&unix.S_IFMT != unix.S_IFDIR {                                    // a folder's follow what it holds
		s.size, s.changed = st.Size, st.Ctim.Nano()
	}
	if s.mode&unix.S_IFMT == unix.S_IFLNK && unix.Stat(path, &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFREG {
		s.size, s.changed = st.Size, max(s.changed, st.Ctim.Nano()) // a resource may manage the file behind a link
	}
	return s
}

// ownWork tells the agent's writes from other programs'.
type ownWork struct {
	left     map[string]stamp // how runs left the paths of targets that are not plain
	commands [][2]int64       // when the commands of the latest runs began and ended
	inFlight bool
}

// mostCommands bounds commands. The oldest have long since been accounted for.
const mostCommands = 4096

// observe notes one event of a run. t is the target that it is about, or nil.
func (o *ownWork) observe(e converge.Event, t *target, dry bool) {
	switch {
	case e.Kind == converge.Changing && e.Change.Op == "run" && !dry:
		o.commands = append(o.commands[max(0, len(o.commands)-mostCommands):], [2]int64{time.Now().Add(-tick).UnixNano()})
		o.inFlight = true
	case o.inFlight && (e.Kind == converge.Applied || e.Kind == converge.Finished || e.Kind == converge.Retrying):
		o.commands[len(o.commands)-1][1], o.inFlight = time.Now().UnixNano(), false
	}
	if e.Kind == converge.Finished && t != nil && !t.plain {
		o.remember(t)
	}
}

// remember takes t's paths, as they now are, for the agent's own work.
func (o *ownWork) remember(t *target) {
	for _, path := range t.paths {
		o.left[path] = stampOf(path)
	}
}

// explains reports whether all of t's paths are as the agent's own runs left them. What a
// run's command did to a file is part of the plan, and to undo it could start that command again.
func (o *ownWork) explains(t *target) bool {
	for _, path := range t.paths {
		now := stampOf(path)
		if left, known := o.left[path]; known && left == now {
			continue
		}
		if !slices.ContainsFunc(o.commands, func(c [2]int64) bool { return c[0] <= now.changed && now.changed <= c[1] }) {
			return false
		}
	}
	return true
}
