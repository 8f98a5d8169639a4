package host

import (
	"io"
	"slices"
	"strings"
	"time"
)

// An Op is one change to the machine, as data: a Write, Mkdir, Remove, Link,
// Mknod, SetMeta, Backup, Run, Batch or Contact, by value. Paths are absolute.
type Op interface {
	// Touches returns the paths that the Op may change, each with all below it,
	// or reports that it may change anything.
	Touches() (paths []string, everything bool)
}

// DefaultBackups is how many versions of a path are kept where a resource has no say.
const DefaultBackups = 5

// Meta is ownership and permissions. What is nil is left alone, or for
// something new left to the system.
type Meta struct{ UID, GID, Mode *uint32 }

// Content is a file's bytes: Text, or else a stream too big to hold.
type Content struct {
	Text   string
	Stream func() (io.ReadCloser, error) // may be called more than once
	Size   int64                         // of Stream
	Hash   string                        // "sha256:..." of Stream, if known
	Secret bool                          // neither it nor what it replaces may be shown
	Holes  []Extent                      // stretches of zeros, in order, that the file leaves unallocated
}

// Len returns the number of bytes.
func (c Content) Len() int64 {
	if c.Stream != nil {
		return c.Size
	}
	return int64(len(c.Text))
}

// Open returns the bytes from their start.
func (c Content) Open() (io.ReadCloser, error) {
	if c.Stream != nil {
		return c.Stream()
	}
	return io.NopCloser(strings.NewReader(c.Text)), nil
}

// Atomicity says how a Write replaces an existing file.
type Atomicity uint8

// The ways to replace a file.
const (
	// AtomicIfPossible is by rename, but in place if the file is a mount point, or
	// if it has other names and the provider made the new content from the old.
	AtomicIfPossible Atomicity = iota
	AtomicOnly                 // by rename, or not at all
	InPlace                    // by writing into it
)

// Write puts a file at Path, in place of anything but a folder. Of a file that
// it replaces it keeps the extended attributes and whatever Meta leaves alone.
type Write struct {
	Path      string
	Content   Content
	Meta      Meta
	Xattrs    []Xattr // if not nil, in place of the old file's
	Atomicity Atomicity
	Backups   int // how many versions of Path to keep
	// Verify holds shell commands that must accept the staged copy, for which
	// %{path} stands, or "json" or "yaml". The runner sees to those in VerifiesInPlace.
	Verify []string
	// ModTime, unless zero, is the time that the file claims to be from.
	ModTime time.Time
}

// VerifiesInPlace returns those of Verify that do not name the staged copy, and so need the file in its place.
func (o Write) VerifiesInPlace() []string {
	return slices.DeleteFunc(slices.Clone(o.Verify), func(check string) bool {
		return check == "json" || check == "yaml" || strings.Contains(check, "%{path}")
	})
}

// Mkdir makes one folder.
type Mkdir struct {
	Path string
	Meta Meta
}

// Remove takes away whatever is at Path. A folder must be empty unless
// Recursive is set. It never follows a link or enters a mount point, and it
// refuses system folders and the state directory before it takes anything.
type Remove struct {
	Path      string
	Recursive bool
	Backups   int // how many versions of each path to keep
}

// Link puts a link at Path, atomically, in place of anything but a folder.
type Link struct {
	Path    string
	Target  string // for a hard link, absolute
	Hard    bool
	Meta    Meta // the owner and group of a symbolic link
	Backups int
	ModTime time.Time // of a symbolic link, unless zero
}

// Mknod makes a pipe, socket or device where nothing is.
type Mknod struct {
	Path string
	Kind Kind
	Node Node
	Meta Meta
}

// SetMeta changes the owner, mode or times of Path itself, which must still be
// of the Kind that the provider saw.
type SetMeta struct {
	Path    string
	Kind    Kind
	Meta    Meta
	Touch   bool      // set its times to now
	ModTime time.Time // unless zero, set its times to this
	Xattrs  []Xattr   // if not nil, in place of its ACLs and users' attributes
}

// Run runs a command that changes the machine.
type Run struct {
	Command
	// Script, if set, goes in a file that only the command's user can read, and
	// the file's path becomes the last argument.
	Script  *string
	Returns []int // the exit statuses that mean success; if empty, 0
	Quiet   bool  // show the output only after a failure
	// Foresee, which may be nil, returns the changes to files that a dry run lays over its view
	// in the command's place, and reports whether they are all that other steps could notice.
	Foresee func(*View) (ops []Op, all bool, err error)
}

// Touches implements Op.
func (o Write) Touches() ([]string, bool) { return []string{o.Path}, false }

// Touches implements Op.
func (o Mkdir) Touches() ([]string, bool) { return []string{o.Path}, false }

// Touches implements Op.
func (o Remove) Touches() ([]string, bool) { return []string{o.Path}, false }

// Touches implements Op.
func (o Link) Touches() ([]string, bool) { return []string{o.Path}, false }

// Touches implements Op.
func (o Mknod) Touches() ([]string, bool) { return []string{o.Path}, false }

// Touches implements Op.
func (o SetMeta) Touches() ([]string, bool) { return []string{o.Path}, false }

// Touches implements Op.
func (Run) Touches() ([]string, bool) { return nil, true }

// Within reports whether path is folder or lies below it, judging by text alone.
func Within(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(folder, "/"))
	return ok && (rest == "" || rest[0] == '/')
}

// Split parts an absolute path into its folder and last name. Unlike package
// path it leaves ".." alone, whose meaning depends on the links before it.
func Split(path string) (folder, name string) {
	i := strings.LastIndexByte(path, '/')
	if i <= 0 {
		return "/", path[i+1:]
	}
	return path[:i], path[i+1:]
}

// Join returns the path of name in folder, or name if that is absolute.
func Join(folder, name string) string {
	if strings.HasPrefix(name, "/") {
		return name
	}
	return strings.TrimSuffix(folder, "/") + "/" + name
}
