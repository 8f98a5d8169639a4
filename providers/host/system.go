// Package host is the one seam to the operating system. System is the seam
// itself. On it stand View, through which providers read, and Machine, with
// which the runner applies the Ops that they propose, or in a dry run pretends to.
package host

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A System carries out system calls. Calls are data, so a wrapper that records
// them, or makes any one of them fail, is a single function.
type System interface {
	Do(Call) (Reply, error)
}

// SystemFunc makes a System of a function.
type SystemFunc func(Call) (Reply, error)

// Do calls f.
func (f SystemFunc) Do(c Call) (Reply, error) { return f(c) }

// A Handle is an open file or folder.
type Handle int

// Top stands in for a folder's handle when a Call's Name is a whole path.
const Top Handle = unix.AT_FDCWD

// A Verb says what a Call does. None follows a link that is the last part of Name.
type Verb string

// The verbs, with the fields that they use beside At and Name.
const (
	CallOpen       Verb = "open"       // Flags, Mode; gives Handle. It never blocks.
	CallOpenDirect Verb = "opendirect" // CallOpen, but it fails if any part of Name is a link, or the system cannot tell
	CallClose      Verb = "close"      //
	CallStat       Verb = "stat"       // gives Info
	CallRead       Verb = "read"       // Data, Offset; gives N
	CallWrite      Verb = "write"      // Data, Offset; gives N, which may be short
	CallTruncate   Verb = "truncate"   // Offset
	CallSync       Verb = "sync"       //
	CallWriteOut   Verb = "writeout"   // starts to write the file to disk, and promises nothing
	CallList       Verb = "list"       // gives Names
	CallReadlink   Verb = "readlink"   // gives Text
	CallMkdir      Verb = "mkdir"      // Mode
	CallSymlink    Verb = "symlink"    // Other is what it points to
	CallLink       Verb = "link"       // OtherAt and Other are the existing file
	CallRename     Verb = "rename"     // Other is the new name in the same folder
	CallUnlink     Verb = "unlink"     // Flags
	CallChown      Verb = "chown"      // UID, GID; -1 leaves one alone
	CallChmod      Verb = "chmod"      // Mode
	CallTouch      Verb = "touch"      // Time; zero means now
	CallGetXattrs  Verb = "getxattrs"  // gives Xattrs
	CallSetXattr   Verb = "setxattr"   // Other, Data; nil Data removes it
	CallLock       Verb = "lock"       // fails with EWOULDBLOCK if another holds it
	CallUnlock     Verb = "unlock"     //
	CallUmask      Verb = "umask"      // gives N
	CallMknod      Verb = "mknod"      // Mode, with the type's bits; Offset is the device's number
	CallHoles      Verb = "holes"      // Offset is the file's size; gives Holes
	CallAttributes Verb = "attributes" // gives Attributes
	CallAccess     Verb = "access"     // Mode; fails unless simmer has those rights
	CallSpace      Verb = "space"      // gives Space
	CallSpawn      Verb = "spawn"      // Context, Process; gives the exit status as N
)

// A Call acts on Name in the folder At, or on At itself if Name is empty.
type Call struct {
	Verb     Verb
	At       Handle
	Name     string
	OtherAt  Handle
	Other    string
	Flags    int
	Mode     uint32
	UID, GID int
	Offset   int64
	Data     []byte
	Time     time.Time
	Context  context.Context
	Process  *Process
}

// A Reply is what a Call gives.
type Reply struct {
	Handle Handle
	N      int
	Text   string
	Info   Info
	Names  []string
	Xattrs []Xattr

	Holes      []Extent
	Attributes Attributes
	Space      Space
}

// An Extent is a stretch of a file.
type Extent struct {
	Offset int64 `json:"offset"`
	Length int64 `json:"length"`
}

// End returns the offset that follows e.
func (e Extent) End() int64 { return e.Offset + e.Length }

// Attributes are what can stop a removal, whatever the permissions.
type Attributes struct {
	Locked      bool // immutable or append-only
	MountPoint  bool
	KnowsMounts bool // without it, MountPoint tells nothing
}

// Space is the room on a file system.
type Space struct {
	Total, Free, BlockSize int64 // in bytes
	FreeInodes             int64 // negative if there is no limit
}

// An Xattr is an extended attribute. ACLs and SELinux labels are among them.
type Xattr struct {
	Name  string `json:"name"`
	Value []byte `json:"value"`
}

// Kind says what stands at a path, in words that suit a message.
type Kind string

// The kinds.
const (
	Absent  Kind = ""
	Regular Kind = "file"
	Folder  Kind = "folder"
	Symlink Kind = "link"
	Pipe    Kind = "pipe"
	Socket  Kind = "socket"
	Device  Kind = "device"
)

// Info describes what stands at a path. The zero Info means that nothing does.
type Info struct {
	Kind     Kind
	Mode     uint32 // the twelve permission bits
	UID, GID uint32
	Size     int64
	ModTime  time.Time
	Dev, Ino uint64
	Links    uint64

	ChangeTime time.Time // of its inode
	Allocated  int64     // the bytes that it takes on disk
	Node       Node      // of a pipe, socket or device
}

// A Node is what mknod needs to make a pipe, socket or device again.
type Node struct {
	Type   uint32 `json:"type"` // the bits of S_IFMT
	Device uint64 `json:"device,omitempty"`
}

type fileID struct{ dev, ino uint64 }

func (i Info) id() fileID { return fileID{i.Dev, i.Ino} }

// stored estimates a file's bytes without its holes. On a file system that
// compresses, the estimate is low.
func (i Info) stored() int64 { return min(i.Size, i.Allocated) }

// Exists reports whether anything is there.
func (i Info) Exists() bool { return i.Kind != Absent }

// SameFile reports whether i and j are names of one file.
func (i Info) SameFile(j Info) bool { return i.Exists() && i.Dev == j.Dev && i.Ino == j.Ino }

// OS returns the real System.
func OS() System { return realSystem{} }

type realSystem struct{}

func (realSystem) Do(c Call) (Reply, error) {
	for {
		r, err := perform(&c)
		if !errors.Is(err, unix.EINTR) || c.Verb == CallClose || c.Verb == CallSpawn {
			return r, err
		}
	}
}

func perform(c *Call) (r Reply, err error) {
	fd := int(c.At)
	switch c.Verb {
	case CallOpen:
		fd, err = unix.Openat(fd, c.Name, c.Flags|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, c.Mode)
		r.Handle = Handle(fd)
	case CallOpenDirect:
		fd, err = openDirect(fd, c.Name, c.Flags|unix.O_CLOEXEC)
		r.Handle = Handle(fd)
	case CallClose:
		err = unix.Close(fd)
	case CallStat:
		r.Info, err = stat(fd, c.Name)
	case CallRead:
		r.N, err = unix.Pread(fd, c.Data, c.Offset)
	case CallWrite:
		r.N, err = unix.Pwrite(fd, c.Data, c.Offset)
	case CallTruncate:
		err = unix.Ftruncate(fd, c.Offset)
	case CallSync:
		err = unix.Fsync(fd)
	case CallWriteOut:
		err = writeOut(fd)
	case CallList:
		r.Names, err = list(fd)
	case CallReadlink:
		buf := make([]byte, unix.PathMax)
		if r.N, err = unix.Readlinkat(fd, c.Name, buf); err == nil {
			r.Text = string(buf[:r.N])
		}
	case CallMkdir:
		err = unix.Mkdirat(fd, c.Name, c.Mode)
	case CallSymlink:
		err = unix.Symlinkat(c.Other, fd, c.Name)
	case CallLink:
		err = unix.Linkat(int(c.OtherAt), c.Other, fd, c.Name, 0)
	case CallRename:
		err = unix.Renameat(fd, c.Name, fd, c.Other)
	case CallUnlink:
		err = unix.Unlinkat(fd, c.Name, c.Flags)
	case CallChown:
		err = chown(fd, c.Name, c.UID, c.GID)
	case CallChmod:
		err = chmod(fd, c.Name, c.Mode)
	case CallTouch:
		err = touch(fd, c.Name, c.Time)
	case CallGetXattrs:
		r.Xattrs, err = getXattrs(fd)
	case CallSetXattr:
		err = setXattr(fd, c.Other, c.Data)
	case CallLock:
		err = unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB)
	case CallUnlock:
		err = unix.Flock(fd, unix.LOCK_UN)
	case CallUmask:
		r.N = processUmask()
	case CallMknod:
		err = mknod(fd, c.Name, c.Mode, c.Offset)
	case CallHoles:
		r.Holes, err = holes(fd, c.Offset)
	case CallAttributes:
		r.Attributes, err = attributes(fd, c.Name)
	case CallAccess:
		err = unix.Faccessat(fd, c.Name, c.Mode, unix.AT_EACCESS)
	case CallSpace:
		r.Space, err = space(fd)
	case CallSpawn:
		r.N, err = c.Process.Run(c.Context)
	default:
		err = fmt.Errorf("cannot make unknown call %q", c.Verb)
	}
	return r, err
}

// processUmask reads the mask once. It can be read only by setting it, and two goroutines that did so
// together could leave it changed. A file that another one makes in between errs on the private side.
var processUmask = sync.OnceValue(func() int {
	mask := unix.Umask(0o077)
	unix.Umask(mask)
	return mask
})

//nolint:unconvert // The fields' types differ between systems.
func stat(fd int, name string) (Info, error) {
	var st unix.Stat_t
	var err error
	if name == "" {
		err = unix.Fstat(fd, &st)
	} else {
		err = unix.Fstatat(fd, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	}
	if err != nil {
		return Info{}, err
	}
	info := Info{
		Kind: Device, Mode: uint32(st.Mode) & 0o7777, UID: st.Uid, GID: st.Gid, Size: st.Size,
		ModTime: time.Unix(st.Mtim.Unix()), Dev: uint64(st.Dev), Ino: st.Ino, Links: uint64(st.Nlink),
		ChangeTime: time.Unix(st.Ctim.Unix()), Allocated: int64(st.Blocks) * 512,
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		info.Kind = Regular
	case unix.S_IFDIR:
		info.Kind = Folder
	case unix.S_IFLNK:
		info.Kind = Symlink
	case unix.S_IFIFO:
		info.Kind = Pipe
	case unix.S_IFSOCK:
		info.Kind = Socket
	}
	if info.Kind == Pipe || info.Kind == Socket || info.Kind == Device {
		info.Node = Node{Type: uint32(st.Mode) & unix.S_IFMT, Device: uint64(st.Rdev)}
	}
	return info, nil
}

func list(fd int) ([]string, error) {
	var names []string
	buf := make([]byte, 16<<10)
	for {
		n, err := unix.ReadDirent(fd, buf)
		if err != nil || n <= 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buf[:n], -1, names)
	}
}
