package probe

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"simmer/providers/host"
	"simmer/providers/packages"
	"simmer/resources/claim"
)

// accountFiles are the account databases. The tools lock each by a file that has ".lock" after its name.
var accountFiles = []string{"/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow"}

// packageDatabases are what a package manager writes in every transaction, and leaves alone in a query.
var packageDatabases = []string{
	"/var/lib/dpkg/status",
	"/var/lib/rpm/rpmdb.sqlite", "/var/lib/rpm/Packages", "/var/lib/rpm/Packages.db",
	"/usr/lib/sysimage/rpm/rpmdb.sqlite", "/usr/lib/sysimage/rpm/Packages.db",
	"/lib/apk/db/installed",
	"/var/lib/pacman/local",
	"/var/db/pkg",
	"/var/sadm/pkg",
}

// Covers reports whether a probe can follow what c is a claim on.
func Covers(c claim.Claim) bool {
	switch c.Thing {
	case claim.User, claim.Group, claim.Package, claim.Firewall: // one indicator serves for all names
		return true
	case claim.Unit, claim.Mount, claim.KernelParameter, claim.KernelModule:
		return !strings.Contains(c.Name, claim.Any)
	}
	return false
}

// A machine makes indicators, each once however many probes share it.
type machine struct {
	root       string
	indicators []*indicator
	byName     map[string]*indicator

	services *folderGate
	mounts   *mountTable
}

func newMachine(root string) *machine {
	return &machine{
		root: root, byName: map[string]*indicator{},
		services: &folderGate{root: root, patterns: serviceFolders},
		mounts:   &mountTable{path: root + "/proc/self/mountinfo"},
	}
}

func (m *machine) indicatorsOf(c claim.Claim) (all []*indicator) {
	add := func(name string, i indicator) {
		if m.byName[name] == nil {
			m.byName[name] = &i
			m.indicators = append(m.indicators, &i)
		}
		all = append(all, m.byName[name])
	}
	own := string(c.Thing) + " " + c.Name
	switch c.Thing {
	case claim.User, claim.Group:
		add("accounts", indicator{read: m.stampsOf(accountFiles), busy: m.accountsLocked})
	case claim.Package:
		add("packages", indicator{read: m.stampsOf(packageDatabases), busy: installing})
	case claim.Unit:
		add(own, indicator{read: func() string { return m.serviceState(c.Name) }, gate: m.services})
		if !exists(m.root + "/run/systemd/system") {
			add("process of "+own, indicator{read: func() string { return m.daemonState(c.Name) }})
		}
	case claim.Mount:
		point, err := filepath.EvalSymlinks(c.Name) // only once, since a dead server's mount would hang each poll
		if err != nil {
			point = c.Name
		}
		add(own, indicator{read: func() string { return m.mounts.linesOf(point) }, gate: m.mounts})
	case claim.Firewall:
		add("ruleset", indicator{read: rulesetGeneration})
	case claim.KernelParameter:
		add(own, indicator{read: func() string { return readValue(m.root + c.Name) }})
	case claim.KernelModule:
		state := m.root + "/sys/module/" + strings.ReplaceAll(c.Name, "-", "_") + "/initstate"
		add(own, indicator{read: func() string { return readValue(state) }})
	}
	return all
}

// stampsOf returns a reading that changes whenever one of some paths is written or replaced.
func (m *machine) stampsOf(paths []string) func() string {
	return func() string {
		var stamps []byte
		for _, path := range paths {
			stamps = appendStamp(stamps, m.root+path)
		}
		return string(stamps)
	}
}

// accountsLocked reports whether useradd, vipw or their like is at work.
func (m *machine) accountsLocked() bool {
	for _, path := range accountFiles {
		if namesLiveProcess(m.root + path + ".lock") {
			return true
		}
	}
	return false
}

func installing() bool { return packages.Activity(host.NewView(host.OS()), time.Now()) != "" }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
