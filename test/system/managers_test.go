//go:build system && linux

package system

import (
	"fmt"
	"testing"

	"simmer/test/testhost"
)

// withTools returns a fresh root that has the packages too.
func withTools(t *testing.T, packages ...string) machine {
	t.Parallel()
	root := testhost.NewRoot(t, packages...)
	root.InstallSimmer()
	return machine{t, root}
}

// withManagers returns a root with other systems' package and service managers.
func withManagers(t *testing.T) machine {
	return withTools(t, "createrepo-c", "gpg", "gpg-agent", "openrc", "pacman-package-manager", "python3-venv", "rpm", "ruby", "zypper")
}

// withDnf is apart from withManagers, since dnf's plugins conflict with zypper.
func withDnf(t *testing.T) machine {
	return withTools(t, "createrepo-c", "dnf", "dnf-plugins-core", "rpm")
}

// walks converges on each step's arguments in turn, and checks that state then
// prints what the step says, and that a second run changes nothing. call holds a
// %s for the arguments.
func (m machine) walks(call, state string, steps ...[2]string) {
	m.Helper()
	for _, step := range steps {
		m.recipe(fmt.Sprintf(call, step[0]))
		if r := m.converge(""); r.Status != "ok" {
			m.Fatalf("%s\n%v", fmt.Sprintf(call, step[0]), r.whole)
		}
		m.prints(state, step[1])
		m.changed(m.converge(""))
	}
}

func TestAptContract(t *testing.T) {
	m, _ := debian(t, withConfig("one", "1.0"))
	m.honours(contract{
		recipe: `package("one")`, state: states("one"), want: "one 1.0 installed;",
		drift:  "dpkg --remove one",
		remove: `package("one", action = "purge")`, scratch: []string{"/var/cache/apt"},
	})
}

func TestDpkgPackage(t *testing.T) {
	m, _ := debian(t, withConfig("one", "1.0"), withConfig("one", "2.0"), pkg{Name: "needy", Control: "Depends: one"})
	const old, current, needy = "/srv/repo/one_1.0_all.deb", "/srv/repo/one_2.0_all.deb", "/srv/repo/needy_1.0_all.deb"
	m.honours(contract{
		recipe: `dpkg_package("one", source = "` + old + `")`, state: states("one"), want: "one 1.0 installed;",
		drift:  "dpkg --install " + current,
		remove: `dpkg_package("` + old + `", action = "purge")`, scratch: []string{"/tmp"},
	})
	m.walks("dpkg_package(%s)", states("one"),
		[2]string{`["needy", "one"], source = ["` + needy + `", "` + old + `"]`, "one 1.0 installed;"},
		[2]string{`"one", action = "lock"`, "one 1.0 installed;"},
		[2]string{`"` + current + `", action = "upgrade"`, "one 1.0 installed;"},
		[2]string{`"` + current + `", action = ["unlock", "upgrade"]`, "one 2.0 installed;"},
		[2]string{`"` + old + `", action = "upgrade"`, "one 2.0 installed;"},
		[2]string{`"` + old + `", allow_downgrade = False`, "one 2.0 installed;"},
		[2]string{`"one", source = "/srv/cleared.deb"`, "one 2.0 installed;"},
	)
	m.fails(`dpkg_package("one", action = "remove")`, "needy depends on one")
	m.fails(`dpkg_package("other", source = "`+old+`")`, "that file holds one 1.0")
	m.fails(`dpkg_package("/etc/passwd")`, "cannot read the package /etc/passwd")
}

func TestAptUpdate(t *testing.T) {
	m, _ := debian(t, pkg{Name: "one"})
	m.honours(contract{
		setup:  "rm /var/lib/apt/lists/*Packages*",
		recipe: `apt_update("daily")`, state: "ls /var/lib/apt/lists | grep -c _Packages || true", want: "1",
		drift: "rm /var/lib/apt/lists/*Packages*",
	})
	for _, ageing := range []string{"touch -d '25 hours ago' /var/lib/apt/periodic/*", "touch /etc/apt/sources.list"} {
		m.sh(ageing)
		m.settles(`apt_update("daily")`, "periodic apt_update[daily]")
	}
	m.write("/etc/apt/sources.list.d/gone.list", "deb file:/srv/gone ./\n")
	m.fails(`apt_update("daily")`, "/srv/gone")
	m.failed(m.converge(""), "/srv/gone")
}
