//go:build system && linux

package system

import (
	"strings"
	"testing"
)

// rpmRepository builds a few packages into /srv/rpms. Debian's rpm would keep its
// database in the home folder, apart from the one that zypper and dnf read.
const rpmRepository = `mkdir -p /etc/rpm; echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros
build() {
	printf 'Name: %s\nVersion: %s\nRelease: 1\nSummary: t\nLicense: MIT\nBuildArch: noarch\n%s\n%%description\nt\n%%files\n' "$@" >/tmp/spec
	rpmbuild --quiet -bb --define '_rpmdir /srv/rpms' /tmp/spec
}
build one 1.0 ''; build one 2.0 ''; build two 1.2 'Epoch: 2'; build real 1 'Provides: virtual'
createrepo_c --quiet /srv/rpms; rpm --initdb
# zypper can fail to index a database that has become empty, which a real machine's never does.
build bystander 1 ''; rpm --install /srv/rpms/noarch/bystander-*.rpm; rm /srv/rpms/noarch/bystander-*.rpm
`

const (
	rpmState = `rpm -qa --qf '%{NAME}-%{VERSION}\n' | sed /^bystander-/d | sort | xargs`
	oneRPM   = "/srv/rpms/noarch/one-1.0-1.noarch.rpm"
	newerRPM = "/srv/rpms/noarch/one-2.0-1.noarch.rpm"
)

// rpmManager checks what dnf and zypper must both do. name is the provider's.
func rpmManager(m machine, name, setup string, scratch ...string) {
	m.honours(contract{
		setup:  rpmRepository + setup,
		recipe: `package(["one", "two"], version = ["1.0", "1.2-1"], provider = "` + name + `")`, state: rpmState, want: "one-1.0 two-1.2",
		drift:  "rpm --upgrade " + newerRPM,
		remove: name + `_package(["one", "two.noarch"], action = "remove")`, scratch: append(scratch, "/var/lib/rpm"),
	})
	m.walks(name+"_package(%s)", rpmState,
		[2]string{`"one", source = "` + oneRPM + `", action = ["install", "lock", "upgrade"]`, "one-1.0"},
		[2]string{`"one", action = "upgrade"`, "one-1.0"},
		[2]string{`["one", "virtual"], action = ["unlock", "upgrade"]`, "one-2.0 real-1"},
		[2]string{`"one", version = "1.0-1", allow_downgrade = False`, "one-2.0 real-1"},
		[2]string{`["one", "virtual"], version = ["1.0", None], action = "remove"`, "one-2.0 real-1"},
	)
	m.fails(name+`_package("nosuch")`, "cannot find package nosuch")
	m.fails(name+`_package("two", version = "1:1.2")`, "knows of 2:1.2-1")

	m.recipe(name + `_package("one")` + "\n" + name + `_package(["real", "virtual"])` + "\n" + name + `_package("two", action = "remove")`)
	if started := m.started("rpm", name); len(started) != 1 || !strings.HasPrefix(started[0], "rpm --query --all") {
		m.Errorf("with nothing to change, it started %q", started)
	}
}

// dnfSetup turns off a plugin that Debian turns on, which copies every package
// into a repository of its own.
const dnfSetup = `printf '[main]\nenabled=0\n' >/etc/dnf/plugins/local.conf
mkdir -p /etc/yum.repos.d /etc/dnf/vars; echo 1 >/etc/dnf/vars/releasever
`

func dnfScratch() []string {
	return []string{"/var/cache/dnf", "/var/lib/dnf", "/var/log", "/tmp", "/run", "/srv/rpms/noarch"} // it notes checksums on the last
}

func TestDnf(t *testing.T) {
	rpmManager(withDnf(t), "dnf", dnfSetup+`printf '[local]\nbaseurl=file:///srv/rpms\ngpgcheck=0\n' >/etc/yum.repos.d/local.repo`, dnfScratch()...)
}

func TestZypper(t *testing.T) {
	rpmManager(withManagers(t), "zypper", `printf '[main]\ngpgcheck=off\n' >/etc/zypp/zypp.conf; zypper addrepo --no-gpgcheck /srv/rpms local`,
		"/var/cache/zypp", "/var/lib/zypp", "/var/log", "/var/tmp", "/run", "/srv/rpms/repodata") // it makes hard links to the last
}

func TestRpmPackage(t *testing.T) {
	m := withManagers(t)
	m.honours(contract{
		setup:  rpmRepository,
		recipe: `rpm_package("one", source = "` + oneRPM + `")`, state: rpmState, want: "one-1.0",
		drift:  "rpm --upgrade " + newerRPM,
		remove: `rpm_package("` + oneRPM + `", action = "remove")`, scratch: []string{"/var/lib/rpm"},
	})
	m.walks("rpm_package(%s)", rpmState,
		[2]string{`"` + oneRPM + `"`, "one-1.0"},
		[2]string{`"` + newerRPM + `", action = "upgrade"`, "one-2.0"},
		[2]string{`"one", source = "` + oneRPM + `", action = "upgrade"`, "one-2.0"},
		[2]string{`"` + oneRPM + `", allow_downgrade = False`, "one-2.0"},
		[2]string{`"one", source = "/srv/cleared.rpm"`, "one-2.0"},
	)
	m.fails(`rpm_package("other", source = "`+oneRPM+`")`, "that file holds one 1.0-1")
	m.fails(`rpm_package("/etc/passwd")`, "cannot read the package /etc/passwd")
	m.fails(`dnf_package("one")`, "cannot find program dnf", "install the package dnf")
}
