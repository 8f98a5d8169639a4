//go:build system && linux

package system

import (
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

func TestAptContract(t *testing.T) {
	m, _ := debian(t, withConfig("one", "1.0"))
	m.honours(contract{
		recipe: `package("one")`, state: states("one"), want: "one 1.0 installed;",
		drift:  "dpkg --remove one",
		remove: `package("one", action = "purge")`, scratch: []string{"/var/cache/apt"},
	})
}
