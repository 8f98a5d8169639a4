package quietinit

import "syscall"

// stderr is a copy of the real standard error, or -1 if that has been left alone.
var stderr = silence()

func silence() int {
	const plenty = 8 << 30
	var space syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &space) != nil || space.Cur > plenty {
		return -1
	}
	saved, err := syscall.Dup(syscall.Stderr)
	if err != nil {
		return -1
	}
	if null, err := syscall.Open("/dev/null", syscall.O_WRONLY, 0); err == nil {
		moveToStderr(null)
	}
	return saved
}

// End puts standard error back. main must call it first, and once.
func End() {
	if stderr >= 0 {
		moveToStderr(stderr)
	}
}

func moveToStderr(fd int) {
	_ = syscall.Dup3(fd, syscall.Stderr, 0) // both are open
	_ = syscall.Close(fd)
}
