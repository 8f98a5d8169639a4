package sshd

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"simmer/providers/host"
)

// A Server is the sshd that is running.
type Server struct {
	Ports []int // on which it listens for other machines
	// Overridden says that its command line may set other ports than sshd_config does.
	Overridden bool
}

// Running returns the sshd that listens in this network namespace. It has no Ports if there is none.
func Running(view *host.View) (s Server) {
	sockets := listeningSockets(view)
	pids, _ := view.List("/proc")
	for _, pid := range pids {
		if pid[0] < '0' || pid[0] > '9' {
			continue
		}
		process := "/proc/" + pid
		if name, _ := view.ReadFile(process + "/comm"); string(name) != "sshd\n" {
			continue
		}
		data, _ := view.ReadFile(process + "/cmdline")
		title := strings.ReplaceAll(string(data), "\x00", " ")
		if strings.HasPrefix(title, "sshd: ") && !strings.Contains(title, "[listener]") {
			continue // a session, whose ports are those that its user forwards
		}
		descriptors, _ := view.List(process + "/fd")
		for _, fd := range descriptors {
			target, _ := view.Readlink(process + "/fd/" + fd)
			if port := sockets[target]; port != 0 {
				s.Ports = append(s.Ports, port)
				s.Overridden = s.Overridden || hasPortOption(title)
			}
		}
	}
	slices.Sort(s.Ports)
	s.Ports = slices.Compact(s.Ports)
	return s
}

func hasPortOption(title string) bool {
	return slices.ContainsFunc(strings.Fields(title), func(word string) bool {
		return word[0] == '-' && strings.ContainsAny(word, "pfo")
	})
}

// listeningSockets returns the port of each TCP socket that listens beyond loopback, by its name in /proc/PID/fd.
func listeningSockets(view *host.View) map[string]int {
	const localColumn, stateColumn, inodeColumn, listening = 1, 3, 9, "0A"
	sockets := map[string]int{}
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		data, _ := view.ReadFile(table)
		for line := range strings.Lines(string(data)) {
			columns := strings.Fields(line)
			if len(columns) <= inodeColumn || columns[stateColumn] != listening {
				continue
			}
			address, digits, _ := strings.Cut(columns[localColumn], ":")
			port, err := strconv.ParseUint(digits, 16, 16)
			if err == nil && !kernelAddress(address).IsLoopback() {
				sockets["socket:["+columns[inodeColumn]+"]"] = int(port)
			}
		}
	}
	return sockets
}

// kernelAddress reads an address that is written as 32-bit words in the machine's byte order.
func kernelAddress(digits string) netip.Addr {
	var bytes []byte
	for ; len(digits) >= 8; digits = digits[8:] {
		word, _ := strconv.ParseUint(digits[:8], 16, 32)
		bytes = binary.NativeEndian.AppendUint32(bytes, uint32(word))
	}
	address, _ := netip.AddrFromSlice(bytes)
	return address
}
