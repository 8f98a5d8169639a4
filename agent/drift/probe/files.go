package probe

import (
	"bytes"
	"encoding/binary"
	"errors"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// appendStamp adds bytes that change whenever what is at path is written or replaced.
func appendStamp(stamps []byte, path string) []byte {
	var st unix.Stat_t
	if unix.Stat(path, &st) != nil {
		return append(stamps, 0)
	}
	stamps = binary.AppendUvarint(stamps, st.Ino)
	stamps = binary.AppendVarint(stamps, st.Size)
	return binary.AppendVarint(stamps, st.Mtim.Nano())
}

// readValue returns the start of a small file, or "" if it cannot be read. It makes three system
// calls, where os.ReadFile makes about ten.
func readValue(path string) string {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer func() { _ = unix.Close(fd) }()
	var buffer [4096]byte
	n, err := unix.Read(fd, buffer[:])
	if err != nil {
		return ""
	}
	return string(buffer[:n])
}

// namesLiveProcess reports whether a file's first line is the id of a process that is there.
func namesLiveProcess(path string) bool {
	line, _, _ := strings.Cut(readValue(path), "\n")
	pid, err := strconv.Atoi(strings.Trim(line, " \x00")) // shadow's tools end it with a zero byte
	if err != nil || pid <= 0 {
		return false
	}
	err = unix.Kill(pid, 0)
	return err == nil || errors.Is(err, unix.EPERM)
}

// A folderGate changes when an entry comes or goes in a folder that fits one of some patterns.
type folderGate struct {
	root     string
	patterns []string
	folders  []string            // those to stat: the matches, and the folders in which new ones would appear
	matches  map[string][]string // by pattern
	stamps   []byte
}

func (g *folderGate) read() (stamps []byte) {
	for _, folder := range g.folders {
		stamps = appendStamp(stamps, folder)
	}
	return stamps
}

func (g *folderGate) changed() bool {
	if g.matches != nil && bytes.Equal(g.read(), g.stamps) {
		return false
	}
	g.list()
	g.stamps = g.read()
	return true
}

func (g *folderGate) list() {
	g.folders, g.matches = nil, map[string][]string{}
	for _, pattern := range g.patterns {
		g.matches[pattern] = g.match(g.root, strings.Split(pattern[1:], "/"))
		g.folders = append(g.folders, g.matches[pattern]...)
	}
}

// match returns the paths under folder that fit names. A name with no wildcard fits even if it is not there yet.
func (g *folderGate) match(folder string, names []string) (paths []string) {
	if len(names) == 0 {
		return []string{folder}
	}
	entries := []string{folder + "/" + names[0]}
	if strings.ContainsAny(names[0], "*[") {
		g.folders = append(g.folders, folder)
		entries, _ = filepath.Glob(entries[0]) // the patterns are sound
	}
	for _, entry := range entries {
		paths = append(paths, g.match(entry, names[1:])...)
	}
	return paths
}

// expand returns the folders that fitted some of g's patterns when it last changed.
func (g *folderGate) expand(patterns []string) (folders []string) {
	if g.matches == nil {
		g.list()
	}
	for _, pattern := range patterns {
		folders = append(folders, g.matches[pattern]...)
	}
	return folders
}
