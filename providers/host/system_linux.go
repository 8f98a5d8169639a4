package host

import (
	"errors"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// openPlace opens anything, a link too, with no need of the right to read it.
const openPlace = unix.O_PATH

// procPath names what a handle from openPlace is of, for the calls that refuse the handle.
func procPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

func openDirect(fd int, name string, flags int) (int, error) {
	return unix.Openat2(fd, name, &unix.OpenHow{Flags: uint64(flags), Resolve: unix.RESOLVE_NO_SYMLINKS})
}

func writeOut(fd int) error { return unix.SyncFileRange(fd, 0, 0, unix.SYNC_FILE_RANGE_WRITE) }

func chown(fd int, name string, uid, gid int) error {
	return unix.Fchownat(fd, name, uid, gid, unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH)
}

func chmod(fd int, name string, mode uint32) error {
	if name != "" {
		return unix.Fchmodat(fd, name, mode, unix.AT_SYMLINK_NOFOLLOW)
	}
	err := unix.Fchmod(fd, mode)
	if errors.Is(err, unix.EBADF) { // fchmod refuses a handle from openPlace
		return unix.Chmod(procPath(fd), mode)
	}
	return err
}

// touch calls futimens, which package unix offers only by way of /proc.
func touch(fd int, name string, at time.Time) error {
	var times *[2]unix.Timespec
	if !at.IsZero() {
		spec, err := unix.TimeToTimespec(at)
		if err != nil {
			return err
		}
		times = &[2]unix.Timespec{spec, spec}
		if name != "" {
			return unix.UtimesNanoAt(fd, name, times[:], unix.AT_SYMLINK_NOFOLLOW)
		}
	}
	if _, _, errno := unix.Syscall6(unix.SYS_UTIMENSAT, uintptr(fd), 0, uintptr(unsafe.Pointer(times)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func getXattrs(fd int) ([]Xattr, error) {
	list := func(buf []byte) (int, error) { return unix.Flistxattr(fd, buf) }
	get := func(name string, buf []byte) (int, error) { return unix.Fgetxattr(fd, name, buf) }
	size, err := list(nil)
	if errors.Is(err, unix.EBADF) {
		list = func(buf []byte) (int, error) { return unix.Listxattr(procPath(fd), buf) }
		get = func(name string, buf []byte) (int, error) { return unix.Getxattr(procPath(fd), name, buf) }
		size, err = list(nil)
	}
	if err == nil && size == 0 || errors.Is(err, unix.ENOTSUP) || errors.Is(err, unix.ENOENT) { // the last, with no /proc
		return nil, nil
	}
	buf := make([]byte, 64<<10) // the kernel's limit for the list and for a value
	if size, err = list(buf); err != nil {
		return nil, err
	}
	var attrs []Xattr
	for name := range strings.FieldsFuncSeq(string(buf[:size]), func(r rune) bool { return r == 0 }) {
		n, err := get(name, buf)
		if errors.Is(err, unix.ENODATA) || errors.Is(err, unix.EACCES) { // the last, of a file that its owner cannot read
			continue
		}
		if err != nil {
			return nil, err
		}
		attrs = append(attrs, Xattr{name, append([]byte{}, buf[:n]...)})
	}
	return attrs, nil
}

func setXattr(fd int, name string, data []byte) error {
	if data == nil {
		err := unix.Fremovexattr(fd, name)
		if errors.Is(err, unix.EBADF) {
			return unix.Removexattr(procPath(fd), name)
		}
		return err
	}
	err := unix.Fsetxattr(fd, name, data, 0)
	if errors.Is(err, unix.EBADF) {
		return unix.Setxattr(procPath(fd), name, data, 0)
	}
	return err
}

func mknod(fd int, name string, mode uint32, device int64) error {
	return unix.Mknodat(fd, name, mode, int(device))
}

func holes(fd int, size int64) (found []Extent, err error) {
	for at := int64(0); at < size; {
		start, err := unix.Seek(fd, at, unix.SEEK_HOLE)
		if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENXIO) || err == nil && start >= size {
			break
		}
		if err != nil {
			return nil, err
		}
		at, err = unix.Seek(fd, start, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) || at > size { // the hole reaches the end
			at, err = size, nil
		}
		if err != nil {
			return nil, err
		}
		if at == start { // somebody has just filled it
			break
		}
		found = append(found, Extent{Offset: start, Length: at - start})
	}
	return found, nil
}

func attributes(fd int, name string) (Attributes, error) {
	var st unix.Statx_t
	err := unix.Statx(fd, name, unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT, 0, &st)
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) { // an old kernel, or a container's filter
		return Attributes{}, nil
	}
	return Attributes{
		Locked:      st.Attributes&(unix.STATX_ATTR_IMMUTABLE|unix.STATX_ATTR_APPEND) != 0,
		MountPoint:  st.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0,
		KnowsMounts: st.Attributes_mask&unix.STATX_ATTR_MOUNT_ROOT != 0,
	}, err
}

//nolint:unconvert // The fields' types differ between processors.
func space(fd int) (Space, error) {
	var st unix.Statfs_t
	err := unix.Fstatfs(fd, &st)
	block := int64(st.Frsize)
	s := Space{Total: int64(st.Blocks) * block, Free: int64(st.Bavail) * block, BlockSize: block, FreeInodes: -1}
	if st.Files > 0 {
		s.FreeInodes = int64(st.Ffree)
	}
	return s, err
}
