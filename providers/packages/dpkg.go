package packages

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"simmer/providers/etc"
	"simmer/providers/host"
)

const (
	dpkgStatus  = "/var/lib/dpkg/status"
	dpkgUpdates = "/var/lib/dpkg/updates"
)

// A record is what dpkg knows of one package for one architecture. The zero
// record is a package that it has never seen.
type record struct {
	name, arch, version string
	selection, state    string // the first and last words of Status
	provides            string
}

// installed reports whether the package is unpacked and configured.
func (r record) installed() bool {
	return r.state == "installed" || r.state == "triggers-pending" || r.state == "triggers-awaited"
}

// traced reports whether anything of the package is left, if only its configuration.
func (r record) traced() bool { return r.state != "" && r.state != "not-installed" }

// present reports whether more than the package's configuration is left.
func (r record) present() bool { return r.traced() && r.state != "config-files" }

func (r record) held() bool { return r.selection == "hold" }

func (r record) satisfies(version string) bool {
	return r.installed() && versionMatches(version, r.version)
}

// shown returns the version, and the state if it is not the usual one.
func (r record) shown() string {
	if r.traced() && !r.installed() {
		return r.version + " (" + r.state + ")"
	}
	return r.version
}

// versionMatches holds the one rule for epochs: a wanted version without one
// matches under any epoch, and one with an epoch matches only under that.
func versionMatches(wanted, have string) bool {
	epoch, rest, ok := strings.Cut(have, ":")
	if !ok {
		epoch, rest = "0", have
	}
	return wanted == "" || wanted == rest || wanted == epoch+":"+rest
}

// A database is dpkg's record of the machine.
type database struct {
	records map[string][]record // by name, one for each architecture
	native  string
	// unfinished says that dpkg's journal has entries: it is running, or was killed.
	unfinished bool
}

func readDatabase(view *host.View) (*database, error) {
	// The journal is read first: dpkg folds it into the status file before it
	// clears it, so in this order no entry is missed.
	entries, err := listIfThere(view, dpkgUpdates)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(name string) bool { return strings.Trim(name, "0123456789") != "" })
	journal := make([]string, len(entries))
	for i, name := range entries {
		if journal[i], err = etc.Read(view, host.Join(dpkgUpdates, name)); err != nil {
			return nil, err
		}
	}
	path, info, err := view.Follow(dpkgStatus)
	if err != nil {
		return nil, err
	}
	status, err := view.Open(path)
	if !info.Exists() {
		return nil, &host.MissingError{Need: host.NeedFile, Name: dpkgStatus, Hint: "provider apt needs a machine that dpkg manages"}
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = status.Close() }()
	const usualStanza = 900 // bytes
	db := &database{records: make(map[string][]record, info.Size/usualStanza), unfinished: len(entries) > 0}
	if err := db.parse(dpkgStatus, status); err != nil {
		return nil, err
	}
	for i, name := range entries {
		if err := db.parse(host.Join(dpkgUpdates, name), strings.NewReader(journal[i])); err != nil {
			return nil, err
		}
	}
	return db, nil
}

// parse adds the stanzas of a file, each in place of any earlier one for its package.
// The status file is most of a megabyte, and little of it matters, so it is streamed.
func (db *database) parse(path string, file io.Reader) error {
	var r record
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 64<<10), 64<<20)
	for number := 1; lines.Scan(); number++ {
		line := lines.Bytes()
		if len(line) == 0 {
			db.add(r)
			r = record{}
			continue
		}
		if line[0] == ' ' || line[0] == '\t' || line[0] == '#' {
			continue
		}
		key, content, ok := bytes.Cut(line, []byte(":"))
		text := func() string { return string(bytes.TrimSpace(content)) }
		switch string(key) {
		case "Package":
			r.name = text()
		case "Architecture":
			r.arch = text()
		case "Version":
			r.version = text()
		case "Provides":
			r.provides = text()
		case "Status":
			words := strings.Fields(text())
			if ok = len(words) == 3; ok {
				r.selection, r.state = words[0], words[2]
			}
		}
		if !ok {
			return fmt.Errorf("cannot read %s: line %d is damaged; dpkg keeps an older copy in %s-old", path, number, dpkgStatus)
		}
	}
	db.add(r)
	if lines.Err() != nil {
		return fmt.Errorf("cannot read %s: %w", path, lines.Err())
	}
	return nil
}

func (db *database) add(r record) {
	if r.name == "" {
		return
	}
	if r.name == "dpkg" && r.present() {
		db.native = r.arch
	}
	others := slices.DeleteFunc(db.records[r.name], func(old record) bool { return db.sameArch(old.arch, r.arch) })
	db.records[r.name] = append(others, r)
}

func (db *database) isNative(arch string) bool {
	return arch == db.native || arch == "" || arch == "all" || arch == "native"
}

func (db *database) sameArch(a, b string) bool { return a == b || db.isNative(a) && db.isNative(b) }

// find returns the record for "name" or "name:arch".
func (db *database) find(qualified string) record {
	name, arch, _ := strings.Cut(qualified, ":")
	for _, r := range db.records[name] {
		if db.sameArch(r.arch, arch) {
			return r
		}
	}
	return record{}
}

// canonical returns a name as apt prints it, with only a foreign architecture.
func (db *database) canonical(qualified string) string {
	if name, arch, _ := strings.Cut(qualified, ":"); db.isNative(arch) {
		return name
	}
	return qualified
}

// providersOf returns the installed packages that provide a virtual one, sorted.
func (db *database) providersOf(qualified string) []string {
	virtual, arch, _ := strings.Cut(qualified, ":")
	var names []string
	for _, records := range db.records {
		for _, r := range records {
			for provided := range strings.SplitSeq(r.provides, ",") {
				name, _, _ := strings.Cut(strings.TrimSpace(provided), " ")
				if name == virtual && r.installed() && db.sameArch(r.arch, arch) {
					names = append(names, db.canonical(r.name+":"+r.arch))
				}
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
