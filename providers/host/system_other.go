//go:build !linux

package host

import (
	"time"

	"golang.org/x/sys/unix"
)

// openPlace is a plain open where there is no O_PATH. It cannot open a link.
const openPlace = unix.O_RDONLY

func openDirect(int, string, int) (int, error) { return -1, unix.ENOSYS }

func writeOut(int) error { return nil }

func chown(fd int, name string, uid, gid int) error {
	if name == "" {
		return unix.Fchown(fd, uid, gid)
	}
	return unix.Fchownat(fd, name, uid, gid, unix.AT_SYMLINK_NOFOLLOW)
}

func chmod(fd int, name string, mode uint32) error {
	if name == "" {
		return unix.Fchmod(fd, mode)
	}
	return unix.Fchmodat(fd, name, mode, unix.AT_SYMLINK_NOFOLLOW)
}

func touch(fd int, name string, at time.Time) error {
	if name != "" {
		spec := unix.NsecToTimespec(at.UnixNano())
		return unix.UtimesNanoAt(fd, name, []unix.Timespec{spec, spec}, unix.AT_SYMLINK_NOFOLLOW)
	}
	if at.IsZero() {
		return unix.Futimes(fd, nil)
	}
	spec := unix.NsecToTimeval(at.UnixNano())
	return unix.Futimes(fd, []unix.Timeval{spec, spec})
}

// Extended attributes are carried over only on Linux.
func getXattrs(int) ([]Xattr, error) { return nil, nil }

func setXattr(int, string, []byte) error { return unix.ENOTSUP }

// Pipes and devices, holes, flags and free space are known only on Linux.
func mknod(int, string, uint32, int64) error { return unix.ENOTSUP }

func holes(int, int64) ([]Extent, error) { return nil, nil }

func attributes(int, string) (Attributes, error) { return Attributes{}, nil }

func space(int) (Space, error) { return Space{}, nil }
