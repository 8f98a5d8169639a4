package host

import (
	"fmt"
	"io"
	"slices"
	"sort"

	"golang.org/x/sys/unix"
)

// A File is an open file or folder, all of whose calls pass through the seam.
// Reads and writes share one position.
type File struct {
	sys    System
	handle Handle
	offset int64
}

// top returns the File in which a name is a whole path.
func top(sys System) *File { return &File{sys: sys, handle: Top} }

func (f *File) call(c Call) (Reply, error) {
	c.At = f.handle
	return f.sys.Do(c)
}

func (f *File) do(c Call) error {
	_, err := f.call(c)
	return err
}

func (f *File) open(name string, flags int, mode uint32) (*File, error) {
	r, err := f.call(Call{Verb: CallOpen, Name: name, Flags: flags, Mode: mode})
	if err != nil {
		return nil, err
	}
	return &File{sys: f.sys, handle: r.Handle}, nil
}

// openKind opens name and checks, on the handle, that it is of the given kind.
func (f *File) openKind(name string, flags int, kind Kind) (*File, Info, error) {
	opened, err := f.open(name, flags, 0)
	if err != nil {
		return nil, Info{}, err
	}
	info, err := opened.Stat()
	if err == nil && info.Kind != kind {
		err = wrongKind(info.Kind, kind)
	}
	if err != nil {
		opened.release()
		return nil, Info{}, err
	}
	return opened, info, nil
}

func wrongKind(have, want Kind) error { return fmt.Errorf("it is a %s, not a %s", have, want) }

// stat describes name in the folder f. Absence is no error.
func (f *File) stat(name string) (Info, error) {
	r, err := f.call(Call{Verb: CallStat, Name: name})
	if err != nil && isAbsent(err) {
		return Info{}, nil
	}
	return r.Info, err
}

func (f *File) readlink(name string) (string, error) {
	r, err := f.call(Call{Verb: CallReadlink, Name: name})
	return r.Text, err
}

// list returns the names in the folder called name, in byte order.
func (f *File) list(name string) ([]string, error) {
	dir, err := f.open(name, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer dir.release()
	r, err := dir.call(Call{Verb: CallList})
	slices.Sort(r.Names)
	return r.Names, err
}

func (f *File) xattrs() ([]Xattr, error) {
	r, err := f.call(Call{Verb: CallGetXattrs})
	return r.Xattrs, err
}

func (f *File) holes(info Info) ([]Extent, error) {
	if info.Allocated >= info.Size {
		return nil, nil
	}
	r, err := f.call(Call{Verb: CallHoles, Offset: info.Size})
	return r.Holes, err
}

// writeAround writes p at an offset, but for the bytes that fall in holes, which are in order.
func (f *File) writeAround(holes []Extent, p []byte, offset int64) error {
	for len(p) > 0 {
		next := sort.Search(len(holes), func(i int) bool { return holes[i].End() > offset })
		n, inHole := int64(len(p)), false
		if next < len(holes) {
			inHole = holes[next].Offset <= offset
			n = min(n, holes[next].End()-offset)
			if !inHole {
				n = min(n, holes[next].Offset-offset)
			}
		}
		if !inHole {
			f.MoveTo(offset)
			if _, err := f.Write(p[:n]); err != nil {
				return err
			}
		}
		p, offset = p[n:], offset+n
	}
	return nil
}

// Stat describes the open file.
func (f *File) Stat() (Info, error) {
	r, err := f.call(Call{Verb: CallStat})
	return r.Info, err
}

func (f *File) Read(p []byte) (int, error) {
	r, err := f.call(Call{Verb: CallRead, Data: p, Offset: f.offset})
	if err != nil {
		return 0, err
	}
	if r.N == 0 && len(p) > 0 {
		return 0, io.EOF
	}
	f.offset += int64(r.N)
	return r.N, nil
}

func (f *File) Write(p []byte) (int, error) {
	done := 0
	for done < len(p) {
		r, err := f.call(Call{Verb: CallWrite, Data: p[done:], Offset: f.offset})
		if err != nil {
			return done, err
		}
		if r.N == 0 {
			return done, io.ErrShortWrite
		}
		done += r.N
		f.offset += int64(r.N)
	}
	return done, nil
}

// MoveTo sets the position.
func (f *File) MoveTo(offset int64) { f.offset = offset }

// Sync makes what was written durable, where the file system can.
func (f *File) Sync() error {
	err := f.do(Call{Verb: CallSync})
	if err == unix.EINVAL || err == unix.ENOTSUP { //nolint:errorlint // The seam returns bare numbers.
		return nil
	}
	return err
}

// TryLock takes a lock that lasts until the file is closed or the process ends.
// It reports false if another holds it.
func (f *File) TryLock() (bool, error) {
	err := f.do(Call{Verb: CallLock})
	if err == unix.EWOULDBLOCK { //nolint:errorlint // The seam returns bare numbers.
		return false, nil
	}
	return err == nil, err
}

// Unlock gives up the lock at once. Closing may not, since a child between fork and exec shares the file.
func (f *File) Unlock() error { return f.do(Call{Verb: CallUnlock}) }

// Close closes the file.
func (f *File) Close() error { return f.do(Call{Verb: CallClose}) }

// release closes a file that was only read, or is already synced or given up,
// so that a failure to close it tells nothing.
func (f *File) release() { _ = f.Close() }
