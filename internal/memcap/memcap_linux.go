package memcap

import (
	"io/fs"
	"os"
	"path"
	"runtime/metrics"
	"strconv"
	"strings"
	"syscall"
)

// Bytes returns the least of the machine's memory, the limits of the process's
// control groups, and what its limits on data and on address space leave it.
func Bytes() int64 {
	root := os.DirFS("/")
	most := min(ofControlGroups(root), softLimit(syscall.RLIMIT_DATA))
	var machine syscall.Sysinfo_t
	if syscall.Sysinfo(&machine) == nil {
		most = min(most, (int64(machine.Totalram)+int64(machine.Totalswap))*int64(machine.Unit))
	}
	if space := softLimit(syscall.RLIMIT_AS); space != None {
		most = min(most, max(space-reservedAddresses(root), 0))
	}
	return most
}

func softLimit(resource int) int64 {
	var limit syscall.Rlimit
	if syscall.Getrlimit(resource, &limit) != nil {
		return None
	}
	return int64(min(limit.Cur, None))
}

// reservedAddresses returns the address space that is taken, and yet is no memory of the runtime's.
func reservedAddresses(root fs.FS) int64 {
	pages, _ := firstNumber(root, "proc/self/statm")
	mapped := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	metrics.Read(mapped)
	const arena = 64 << 20 // the step in which the heap reserves addresses, so the last one may be in use already
	return max(pages*int64(os.Getpagesize())-int64(mapped[0].Value.Uint64())-arena, 0)
}

// ofControlGroups returns the lowest limit of the process's group and of those around it.
func ofControlGroups(root fs.FS) int64 {
	most := int64(None)
	groups, _ := fs.ReadFile(root, "proc/self/cgroup") // without /proc there is none to be found
	for line := range strings.Lines(string(groups)) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controller, group, _ := strings.Cut(rest, ":")
		file, limits := map[string]string{"": "memory.max", "memory": "memory.limit_in_bytes"}[controller]
		for group = path.Join("/", group); limits; group = path.Dir(group) {
			if limit, ok := firstNumber(root, path.Join("sys/fs/cgroup", controller, group, file)); ok {
				most = min(most, limit)
			}
			if group == "/" {
				break
			}
		}
	}
	return most
}

func firstNumber(root fs.FS, file string) (n int64, ok bool) {
	data, _ := fs.ReadFile(root, file) // a missing file has no number
	word, _, _ := strings.Cut(strings.TrimSpace(string(data)), " ")
	n, err := strconv.ParseInt(word, 10, 64)
	return n, err == nil
}
