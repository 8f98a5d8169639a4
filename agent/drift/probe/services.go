package probe

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The patterns of the folders in which an init system marks a service.
var (
	// systemd keeps a link invocation:UNIT in these for as long as a unit that has processes is active.
	activeFolders = []string{"/run/systemd/units", "/run/user/*/systemd/units"}
	// A link in one of these masks a unit, or gives it a second name.
	unitFolders = []string{"/etc/systemd/system", "/run/systemd/system", "/usr/lib/systemd/system", "/etc/systemd/user"}
	// A link in one of these enables a unit.
	wantsFolders = []string{"/etc/systemd/system/*.wants", "/etc/systemd/system/*.requires"}
	// OpenRC's have a link for each service that is started, or enabled.
	openRCFolders = []string{"/run/openrc/started", "/etc/runlevels/*"}
	// SysV's have a link such as S01nginx for each service that is enabled.
	sysVFolders = []string{"/etc/rc[0-6S].d"}

	serviceFolders = slices.Concat(activeFolders, unitFolders, wantsFolders, openRCFolders, sysVFolders)
)

// serviceState lists the marks that say whether a unit is active, enabled or masked. It leaves
// out which invocation is active, so that a restart is no change.
func (m *machine) serviceState(unit string) string {
	names := []string{unit}
	var marks []string
	for _, folder := range unitFolders {
		if to, err := os.Readlink(m.root + folder + "/" + unit); err == nil {
			names, marks = append(names, filepath.Base(to)), append(marks, folder+" "+to)
		}
	}
	find := func(patterns []string, entry string) {
		for _, folder := range m.services.expand(patterns) {
			if exists(folder + "/" + entry) {
				marks = append(marks, folder+"/"+entry)
			}
		}
	}
	for _, name := range names {
		find(activeFolders, "invocation:"+name)
		find(wantsFolders, name)
	}
	script := strings.TrimSuffix(unit, ".service")
	find(openRCFolders, script)
	for _, folder := range m.services.expand(sysVFolders) {
		entries, _ := os.ReadDir(folder) // one that cannot be read has no marks
		for _, entry := range entries {
			if name := entry.Name(); len(name) > 3 && name[3:] == script {
				marks = append(marks, folder+"/"+name)
			}
		}
	}
	return strings.Join(marks, "\n")
}

// daemonState tells whether the process in a service's usual pid file is alive. Without systemd,
// nothing else shows that a daemon has died.
func (m *machine) daemonState(unit string) string {
	name := strings.TrimSuffix(unit, ".service")
	alive := namesLiveProcess(m.root+"/run/"+name+".pid") || namesLiveProcess(m.root+"/run/"+name+"/"+name+".pid")
	return strconv.FormatBool(alive)
}
