package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// maxUnsynced bounds the handles held for folders that wait for Sync.
const maxUnsynced = 128

// A Machine applies Ops. Only the runner has one.
type Machine struct {
	*View
	dry      bool
	owner    string
	umask    *uint32
	inodes   uint64                 // how many a dry run has made up
	unsynced map[fileID]*File       // changed folders
	staged   map[string]stagedWrite // by path

	system   map[fileID]string // the system folders, once a Remove needs them
	backedUp []string          // the trees that Backups have found room for
}

// NewMachine returns a Machine that changes sys. Its temporary names derive from
// owner, so that runs with different state directories never share one.
func NewMachine(sys System, owner string) *Machine {
	m := &Machine{View: NewView(sys), owner: owner, unsynced: map[fileID]*File{}}
	m.loginGroups, m.names = map[string]string{}, map[accountID]string{}
	return m
}

// NewDryMachine returns a Machine that changes only what its own View sees.
func NewDryMachine(sys System) *Machine {
	m := &Machine{View: NewView(sys), dry: true}
	m.pending = newOverlay()
	return m
}

// Fork returns a Machine that sees what m does, and changes only what its own View sees.
// It is of no use once m has changed.
func (m *Machine) Fork() *Machine {
	fork := NewDryMachine(m.top.sys)
	fork.inodes, fork.stateDir, fork.cacheDir = m.inodes, m.stateDir, m.cacheDir
	fork.pending.under = &m.pending
	return fork
}

// An Outcome tells how an Op went, even if it failed.
type Outcome struct {
	Changed  bool   // some or all of it took effect; for a command, it succeeded
	Foreseen bool   // a dry run's view has all that the command would have done
	Note     string // what people should know of how it was done
}

// An act is one Op being applied.
type act struct {
	*Machine
	Outcome
	journal Journal
}

// Apply carries op out. Content is durable when it returns, and a rename or
// removal after the next Sync, which every command waits for. output, which may
// be nil, takes what a command prints.
func (m *Machine) Apply(ctx context.Context, op Op, j Journal, output func(Stream, []byte)) (Outcome, error) {
	paths, everything := op.Touches()
	for _, path := range paths {
		if !strings.HasPrefix(path, "/") || strings.HasSuffix(path, "/..") || strings.HasSuffix(path, "/.") {
			return Outcome{}, fmt.Errorf("cannot change %q: it is not an absolute path that ends in a name", path)
		}
	}
	if batch, ok := op.(Batch); ok {
		return m.applyAll(ctx, batch, j)
	}
	// A command gets its user's groups as they are now, and any change may alter them.
	m.forgetAccounts()
	defer m.forgetAccounts()
	a := &act{Machine: m, journal: j}
	if m.dry {
		err := a.pretend(ctx, op)
		return Outcome{Changed: err == nil, Foreseen: a.Foreseen}, err
	}
	if everything {
		m.reads.forget()
	}
	var err error
	switch op := op.(type) {
	case Write:
		err = cannot("write", op.Path, a.at(op.Path, func(p place) error { return a.write(ctx, p, op) }))
	case Mkdir:
		err = cannot("make folder", op.Path, a.at(op.Path, func(p place) error { return a.mkdir(p, op) }))
	case Remove:
		err = cannot("remove", op.Path, a.at(op.Path, func(p place) error { return a.remove(ctx, p, op) }))
	case Link:
		err = cannot("link", op.Path, a.at(op.Path, func(p place) error { return a.link(p, op) }))
	case Mknod:
		err = cannot("make", op.Path, a.at(op.Path, func(p place) error { return a.mknod(p, op) }))
	case SetMeta:
		err = cannot("update", op.Path, a.at(op.Path, func(p place) error { return a.setMeta(p, op) }))
	case Backup:
		err = cannot("back up", op.Path, a.at(op.Path, func(p place) error { return a.backUp(ctx, p) }))
	case Run:
		err = a.command(ctx, op, output)
	case Contact:
		err = a.contact(ctx, op)
	default:
		err = fmt.Errorf("cannot apply a %T", op)
	}
	return a.Outcome, err
}

// A place is a name in an open folder, and what stands there.
type place struct {
	dir     *File
	dirInfo Info
	name    string
	path    string // as the Op names it
	real    string // without links in its folders
	info    Info
}

func (m *Machine) at(path string, use func(place) error) error {
	folder, name := Split(path)
	if name == "" {
		name = "."
	}
	dir, real, err := m.openParent(folder)
	if isAbsent(err) {
		return missingFolder(folder)
	}
	if err != nil {
		return err
	}
	defer dir.release()
	p := place{dir: dir, name: name, path: path, real: descend(real, name)}
	if p.dirInfo, err = dir.Stat(); err != nil {
		return err
	}
	if p.info, err = dir.stat(name); err != nil {
		return err
	}
	return use(p)
}

// openParent is openFolder for a whole path. Most have no link in them, and take one call.
func (m *Machine) openParent(folder string) (*File, string, error) {
	if path.Clean(folder) == folder {
		r, err := m.top.call(Call{Verb: CallOpenDirect, Name: folder, Flags: openPlace | unix.O_DIRECTORY})
		if err == nil {
			return &File{sys: m.top.sys, handle: r.Handle}, folder, nil
		}
	}
	links := 0
	return openFolder(m.top, "/", folder, &links)
}

func missingFolder(path string) error {
	return &MissingError{Need: NeedFolder, Name: path, Hint: "declare it earlier with directory(...)"}
}

// openFolder opens a folder one name at a time, starting in from, whose path is at. It
// also returns the folder's path without links. It follows another user's link only to
// a folder of that user's, so nobody can steer root's changes with a link.
func openFolder(from *File, at, path string, links *int) (*File, string, error) {
	first := "."
	if strings.HasPrefix(path, "/") {
		first, at = "/", "/"
	}
	dir, err := from.open(first, openPlace|unix.O_DIRECTORY, 0)
	for name := range strings.SplitSeq(path, "/") {
		if err != nil || name == "" {
			continue
		}
		parent := dir
		if dir, err = parent.open(name, openPlace|unix.O_DIRECTORY, 0); err == nil {
			at = descend(at, name)
		} else if info, _ := parent.stat(name); info.Kind == Symlink {
			dir, at, err = openThroughLink(parent, at, name, info.UID, links)
		}
		parent.release()
	}
	return dir, at, err
}

// descend returns the path of name, which is no link, in a folder whose path has none.
func descend(folder, name string) string {
	switch name {
	case ".":
		return folder
	case "..":
		folder, _ = Split(folder)
		return folder
	}
	return Join(folder, name)
}

func openThroughLink(parent *File, at, name string, owner uint32, links *int) (*File, string, error) {
	*links++
	if *links > maxLinks {
		return nil, "", unix.ELOOP
	}
	target, err := parent.readlink(name)
	if err != nil {
		return nil, "", err
	}
	dir, at, err := openFolder(parent, at, target, links)
	if err != nil || trusted(owner) {
		return dir, at, err
	}
	info, err := dir.Stat()
	if err == nil && info.UID != owner {
		err = fmt.Errorf("the link %q on the way belongs to user %d and leads to another user's folder; name the folder by its real path", name, owner)
	}
	if err != nil {
		dir.release()
		return nil, "", err
	}
	return dir, at, nil
}

func trusted(uid uint32) bool { return uid == 0 || int(uid) == os.Geteuid() }

// checkLinks refuses to alter a file that the folder's owner may have linked in
// from somewhere else.
func (p place) checkLinks(info Info) error {
	if info.Kind != Folder && info.Links > 1 && !trusted(p.dirInfo.UID) && info.UID != p.dirInfo.UID {
		return fmt.Errorf("it is a hard link, in a folder of user %d, to another user's file", p.dirInfo.UID)
	}
	return nil
}

// changed notes that p's folder has a new or lost name, to be synced.
func (a *act) changed(p place) error {
	a.Changed = true
	id := p.dirInfo.id()
	if a.unsynced[id] != nil {
		return nil
	}
	dir, err := p.dir.open(".", unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if errors.Is(err, unix.EACCES) && os.Geteuid() != 0 {
		return nil // a folder that can be written and not read cannot be synced
	}
	if err != nil {
		return err
	}
	a.unsynced[id] = dir
	if len(a.unsynced) >= maxUnsynced {
		return a.Sync()
	}
	return nil
}

// Sync makes every rename and removal so far durable.
func (m *Machine) Sync() error {
	if len(m.unsynced) == 0 {
		return nil
	}
	first := cmp.Or(syncAll(slices.Collect(maps.Values(m.unsynced)))...)
	clear(m.unsynced)
	return cannot("sync", "a changed folder", first)
}

// OpenFile opens a regular file of simmer's own, such as its lock.
func (m *Machine) OpenFile(path string, flags int, mode uint32) (*File, error) {
	if m.dry && flags != unix.O_RDONLY {
		return nil, cannot("open", path, unix.EROFS)
	}
	f, err := m.top.open(path, flags, mode)
	return f, cannot("open", path, err)
}

// Sweep removes a temporary file that was once given to Journal.Staging, if it
// is still there.
func (m *Machine) Sweep(path string) error {
	if _, name := Split(path); m.dry || !strings.HasPrefix(name, tempPrefix) {
		return nil
	}
	if info, err := m.Stat(path); err != nil || !info.Exists() {
		return err
	}
	return cannot("remove", path, m.at(path, func(p place) error {
		return p.dir.do(Call{Verb: CallUnlink, Name: p.name})
	}))
}

// masked returns mode less the bits of simmer's umask.
func (m *Machine) masked(mode uint32) (uint32, error) {
	if m.umask == nil {
		r, err := m.top.call(Call{Verb: CallUmask})
		if err != nil {
			return 0, err
		}
		m.umask = new(uint32(r.N))
	}
	return mode &^ *m.umask, nil
}

// Space returns the room on the file system that holds a folder.
func (v *View) Space(folder string) (Space, error) {
	f, err := v.top.open(folder+"/.", openPlace|unix.O_DIRECTORY, 0)
	if err != nil {
		return Space{}, cannot("inspect", folder, err)
	}
	defer f.release()
	r, err := f.call(Call{Verb: CallSpace})
	return r.Space, cannot("inspect", folder, err)
}
