package facts

import (
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// A machine is where built-in facts are read from.
type machine struct {
	root   fs.FS
	uname  func() uname
	links  func() []link
	statfs func(path string) space
	rpm    func(args ...string) string

	booted value.Value // system_uptime, kept so that the older names agree with it
}

type uname struct{ system, node, release, hardware string }

func thisMachine() *machine {
	return &machine{root: os.DirFS("/"), uname: sync.OnceValue(readUname), links: readLinks, statfs: readSpace, rpm: runRPM}
}

func readUname() uname {
	var u unix.Utsname
	_ = unix.Uname(&u) // it fails only on a bad pointer
	text := unix.ByteSliceToString
	return uname{text(u.Sysname[:]), text(u.Nodename[:]), text(u.Release[:]), text(u.Machine[:])}
}

// read returns a file's trimmed text, or "" if it cannot be read.
func (m *machine) read(path string) string {
	data, _ := fs.ReadFile(m.root, path)
	return strings.TrimSpace(diag.Decode(data))
}

func (m *machine) exists(path string) bool {
	_, err := fs.Stat(m.root, path)
	return err == nil
}

// settings reads a file of "name<separator>value" lines, without quotes.
func (m *machine) settings(path, separator string) map[string]string {
	settings := map[string]string{}
	for line := range strings.Lines(m.read(path)) {
		if name, text, ok := strings.Cut(line, separator); ok {
			settings[strings.TrimSpace(name)] = strings.Trim(strings.TrimSpace(text), `"'`)
		}
	}
	return settings
}

// fields is a map being gathered.
type fields map[string]value.Value

// value returns f with its keys sorted and its nulls left out.
func (f fields) value() value.Value {
	m := value.NewMap(len(f))
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if !f[name].IsNull() {
			m.Set(name, f[name])
		}
	}
	return m.Value()
}

// setSize records a size both for people and for arithmetic.
func (f fields) setSize(name string, bytes int64) {
	f[name], f[name+"_bytes"] = value.String(humanSize(bytes)), value.Int(bytes)
}

// known returns s, or null if it is empty.
func known(s string) value.Value {
	if s == "" {
		return value.Value{}
	}
	return value.String(s)
}

func isNotDigit(r rune) bool { return r < '0' || r > '9' }

// leadingInt returns the number that s starts with, or 0.
func leadingInt(s string) int64 {
	if i := strings.IndexFunc(s, isNotDigit); i >= 0 {
		s = s[:i]
	}
	n, _ := strconv.ParseInt(s, 10, 64)
	return n
}

func humanSize(bytes int64) string {
	if bytes < 1024 {
		return fmt.Sprintf("%d bytes", bytes)
	}
	size, unit := float64(bytes)/1024, 0
	for ; math.Round(size*100) >= 1024*100; unit++ {
		size /= 1024
	}
	return fmt.Sprintf("%.2f %ciB", math.Round(size*100)/100, "KMGTPE"[unit])
}

func percent(part, whole int64) value.Value {
	return value.String(fmt.Sprintf("%.2f%%", float64(part)/float64(whole)*100))
}

func (m *machine) kernel() value.Value        { return value.String(m.uname().system) }
func (m *machine) kernelRelease() value.Value { return value.String(m.uname().release) }

func (m *machine) kernelVersion() value.Value {
	parts := strings.FieldsFunc(m.uname().release, isNotDigit)
	return value.String(strings.Join(parts[:min(3, len(parts))], "."))
}

func (m *machine) kernelMajorVersion() value.Value {
	parts := strings.Split(m.uname().release, ".")
	return value.String(strings.Join(parts[:min(2, len(parts))], "."))
}

func (m *machine) identity() value.Value {
	uid, gid := os.Geteuid(), os.Getegid()
	return fields{
		"uid": value.Int(int64(uid)), "user": m.accountName("etc/passwd", uid),
		"gid": value.Int(int64(gid)), "group": m.accountName("etc/group", gid),
		"privileged": value.Bool(uid == 0),
	}.value()
}

// accountName reads only the local file, since NSS may ask the network.
func (m *machine) accountName(path string, id int) value.Value {
	for line := range strings.Lines(m.read(path)) {
		if f := strings.SplitN(line, ":", 4); len(f) == 4 && f[2] == strconv.Itoa(id) {
			return value.String(f[0])
		}
	}
	return value.Value{}
}

// serviceProvider goes by what each init system puts in /run when it starts.
func (m *machine) serviceProvider() value.Value {
	switch {
	case m.exists("run/systemd/system"):
		return value.String("systemd")
	case m.exists("run/openrc/softlevel"):
		return value.String("openrc")
	case m.exists("run/initctl") && m.exists("etc/inittab"):
		return value.String("sysv")
	}
	return value.String("none")
}

func (m *machine) timezone() value.Value {
	name, _ := time.Now().Zone()
	return value.String(name)
}

func (m *machine) uptime() value.Value {
	if m.booted.IsNull() {
		seconds := leadingInt(m.read("proc/uptime"))
		hours, days := seconds/3600, seconds/86400
		text := fmt.Sprintf("%d days", days)
		switch days {
		case 0:
			text = fmt.Sprintf("%d:%02d hours", hours, seconds/60%60)
		case 1:
			text = "1 day"
		}
		m.booted = fields{"seconds": value.Int(seconds), "hours": value.Int(hours), "days": value.Int(days), "uptime": value.String(text)}.value()
	}
	return m.booted
}
