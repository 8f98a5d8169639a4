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

func chown(fd int, name string, uid, gid int) error {
	return unix.Fchownat(fd, name, uid, gid, unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH)
}

func chmod(fd int, name string, mode uint32) error {
	if name != "" {
		return unix.Fchmodat(fd, name, mode, unix.AT_SYMLINK_NOFOLLOW)
	}
	err := unix.Fchmod(fd, mode)
	if errors.Is(err, unix.EBADF) { // fchmod refuses a handle from openPlace
		return unix.Chmod("/proc/self/fd/"+strconv.Itoa(fd), mode)
	}
	return err
}

// touch is futimens(fd, NULL), which x/sys offers only by way of /proc.
// touch calls futimens, which package unix offers only by way of /proc.
func touch(fd int, at time.Time) error {
	var times *[2]unix.Timespec
	if !at.IsZero() {
		spec, err := unix.TimeToTimespec(at)
		if err != nil {
			return err
		}
		times = &[2]unix.Timespec{spec, spec}
	}
	if _, _, errno := unix.Syscall6(unix.SYS_UTIMENSAT, uintptr(fd), 0, uintptr(unsafe.Pointer(times)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func getXattrs(fd int) ([]Xattr, error) {
	size, err := unix.Flistxattr(fd, nil)
	if size == 0 || errors.Is(err, unix.ENOTSUP) {
		return nil, nil
	}
	buf := make([]byte, 64<<10) // the kernel's limit for the list and for a value
	if size, err = unix.Flistxattr(fd, buf); err != nil {
		return nil, err
	}
	var attrs []Xattr
	for name := range strings.FieldsFuncSeq(string(buf[:size]), func(r rune) bool { return r == 0 }) {
		n, err := unix.Fgetxattr(fd, name, buf)
		if errors.Is(err, unix.ENODATA) {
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
		return unix.Fremovexattr(fd, name)
	}
	return unix.Fsetxattr(fd, name, data, 0)
}
