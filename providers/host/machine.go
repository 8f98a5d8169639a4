package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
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
	unsynced map[[2]uint64]*File    // changed folders, by device and inode
	staged   map[string]stagedWrite // by path
}

// NewMachine returns a Machine that changes sys. Its temporary names derive from
// owner, so that runs with different state directories never share one.
func NewMachine(sys System, owner string) *Machine {
	return &Machine{View: NewView(sys), owner: owner, unsynced: map[[2]uint64]*File{}}
}

// NewDryMachine returns a Machine that changes only what its own View sees.
func NewDryMachine(sys System) *Machine {
	m := &Machine{View: NewView(sys), dry: true}
	m.pending = overlay{}
	return m
}

// A Journal is told what an Op is about to do, and stops it by failing.
type Journal interface {
	// Staging comes before a temporary file is made at path.
	Staging(path string) error
	// Keep comes before old is replaced or removed, and returns once it is safe.
	Keep(old Old, versions int) error
	// Creating comes before something appears where nothing was. The hash is of
	// a file's content or a link's target.
	Creating(path string, kind Kind, hash string) error
	// Replaced comes after something has taken the place of another.
	Replaced(path string, kind Kind, hash string) error
	// Gone comes after a removal, and after a creation that failed.
	Gone(path string) error
}

// Old is something about to be replaced or removed.
type Old struct {
	Path    string
	Info    Info
	Target  string // of a link
	Xattrs  []Xattr
	Content io.Reader // of a file
}

// NoJournal is a Journal that keeps nothing.
type NoJournal struct{}

// Staging implements Journal.
func (NoJournal) Staging(string) error { return nil }

// Keep implements Journal.
func (NoJournal) Keep(Old, int) error { return nil }

// Creating implements Journal.
func (NoJournal) Creating(string, Kind, string) error { return nil }

// Replaced implements Journal.
func (NoJournal) Replaced(string, Kind, string) error { return nil }

// Gone implements Journal.
func (NoJournal) Gone(string) error { return nil }

// An Outcome tells how an Op went, even if it failed.
type Outcome struct {
	Changed bool   // some or all of it took effect; for a command, it succeeded
	Note    string // what people should know of how it was done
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
	paths, _ := op.Touches()
	for _, path := range paths {
		if !strings.HasPrefix(path, "/") || strings.HasSuffix(path, "/..") || strings.HasSuffix(path, "/.") {
			return Outcome{}, fmt.Errorf("cannot change %q: it is not an absolute path that ends in a name", path)
		}
	}
	if batch, ok := op.(Batch); ok {
		return m.applyAll(ctx, batch, j)
	}
	if m.dry {
		err := m.pretend(ctx, op)
		return Outcome{Changed: err == nil}, err
	}
	a := &act{Machine: m, journal: j}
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
	case SetMeta:
		err = cannot("update", op.Path, a.at(op.Path, func(p place) error { return a.setMeta(p, op) }))
	case Backup:
		err = cannot("back up", op.Path, a.at(op.Path, func(p place) error { return a.backUpTree(ctx, p) }))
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
	path    string
	info    Info
}

func (m *Machine) at(path string, use func(place) error) error {
	folder, name := Split(path)
	if name == "" {
		name = "."
	}
	links := 0
	dir, err := openFolder(m.top, folder, &links)
	if isAbsent(err) {
		return missingFolder(folder)
	}
	if err != nil {
		return err
	}
	defer dir.release()
	p := place{dir: dir, name: name, path: path}
	if p.dirInfo, err = dir.Stat(); err != nil {
		return err
	}
	if p.info, err = dir.stat(name); err != nil {
		return err
	}
	return use(p)
}

func missingFolder(path string) error {
	return &MissingError{Need: NeedFolder, Name: path, Hint: "declare it earlier with directory(...)"}
}

// openFolder opens a folder one name at a time. It follows another user's link only to
// a folder of that user's, so nobody can steer root's changes with a link.
func openFolder(from *File, path string, links *int) (*File, error) {
	first := "."
	if strings.HasPrefix(path, "/") {
		first = "/"
	}
	dir, err := from.open(first, openPlace|unix.O_DIRECTORY, 0)
	for name := range strings.SplitSeq(path, "/") {
		if err != nil || name == "" {
			continue
		}
		parent := dir
		if dir, err = parent.open(name, openPlace|unix.O_DIRECTORY, 0); err != nil {
			if info, _ := parent.stat(name); info.Kind == Symlink {
				dir, err = openThroughLink(parent, name, info.UID, links)
			}
		}
		parent.release()
	}
	return dir, err
}

func openThroughLink(parent *File, name string, owner uint32, links *int) (*File, error) {
	if *links++; *links > maxLinks {
		return nil, unix.ELOOP
	}
	target, err := parent.readlink(name)
	if err != nil {
		return nil, err
	}
	dir, err := openFolder(parent, target, links)
	if err != nil || trusted(owner) {
		return dir, err
	}
	info, err := dir.Stat()
	if err == nil && info.UID != owner {
		err = fmt.Errorf("the link %q on the way belongs to user %d and leads to another user's folder; name the folder by its real path", name, owner)
	}
	if err != nil {
		dir.release()
		return nil, err
	}
	return dir, nil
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
	id := [2]uint64{p.dirInfo.Dev, p.dirInfo.Ino}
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
	if a.unsynced[id] = dir; len(a.unsynced) >= maxUnsynced {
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
