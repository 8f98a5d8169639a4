package packages

import (
	"slices"
	"strings"
	"time"

	"simmer/providers/host"
)

// abandonedAfter is how long a transaction may stand still before it counts as given up.
const abandonedAfter = 10 * time.Minute

// Activity says what a package manager is in the middle of, or returns "" if none is at work.
// It starts no process and takes no lock.
func Activity(view *host.View, now time.Time) string {
	if holder := lockHolder(view); holder != "" {
		return holder
	}
	table, _ := view.ReadFile("/proc/locks") // what cannot be read counts as free
	for _, lock := range []string{"/var/lib/rpm/.rpm.lock", "/usr/lib/sysimage/rpm/.rpm.lock", "/lib/apk/db/lock"} {
		_, info, _ := view.Follow(lock)
		if info.Exists() && len(lockersOf(string(table), info.Ino)) > 0 {
			return "a process holds " + lock
		}
	}
	recent := func(path string) bool {
		_, info, _ := view.Follow(path)
		return info.Exists() && now.Sub(info.ModTime).Abs() < abandonedAfter
	}
	if recent("/var/lib/pacman/db.lck") {
		return "pacman holds its lock"
	}
	// apt runs dpkg once to unpack and again to configure, and by hand nothing holds a lock in between.
	if recent(dpkgStatus) && dpkgUnfinished(view) {
		return "dpkg has packages that it has not configured yet"
	}
	return ""
}

func dpkgUnfinished(view *host.View) bool {
	db, err := readDatabase(view)
	if err != nil {
		return false
	}
	for _, records := range db.records {
		if slices.ContainsFunc(records, func(r record) bool { return r.present() && !r.installed() }) {
			return true
		}
	}
	return db.unfinished
}

// InTransit reports whether the file with a name is one that dpkg has unpacked and still needs.
func InTransit(view *host.View, name string) bool {
	return (strings.HasSuffix(name, ".dpkg-new") || strings.HasSuffix(name, ".dpkg-tmp")) && dpkgUnfinished(view)
}
