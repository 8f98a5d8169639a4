package probe

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// A mountTable is Linux's list of mounts. It is its own gate, since the kernel marks an open
// copy of it when anything is mounted, remounted or unmounted.
type mountTable struct {
	path string
	// open is no os.File, since Go's own polling of one would take the mark.
	open []unix.PollFd
}

func (t *mountTable) changed() bool {
	if t.open == nil {
		fd, err := unix.Open(t.path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err == nil {
			t.open = []unix.PollFd{{Fd: int32(fd), Events: unix.POLLPRI}}
		}
		return true
	}
	marked, err := unix.Poll(t.open, 0)
	return marked > 0 || err != nil
}

func (t *mountTable) close() {
	if t.open != nil {
		_ = unix.Close(int(t.open[0].Fd)) // nothing was written
	}
}

var mountEscapes = strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`)

// linesOf returns what the table says of one mount point, whose path holds no link.
func (t *mountTable) linesOf(point string) string {
	point = mountEscapes.Replace(point)
	table, _ := os.ReadFile(t.path) // without it, no change is seen
	var lines strings.Builder
	for line := range strings.Lines(string(table)) {
		// 36 35 98:0 /mnt1 /mnt2 rw,noatime master:1 - ext3 /dev/root rw,errors=continue
		if fields := strings.SplitN(line, " ", 6); len(fields) == 6 && fields[4] == point {
			lines.WriteString(line)
		}
	}
	return lines.String()
}
