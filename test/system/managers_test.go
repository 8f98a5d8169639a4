//go:build system && linux

package system

import (
	"testing"

	"simmer/test/testhost"
)

// withManagers returns a fresh root that has other distributions' and languages'
// package managers too.
func withManagers(t *testing.T) machine {
	t.Parallel()
	root := testhost.NewRoot(t, "createrepo-c", "dnf", "dnf-plugins-core", "gpg", "gpg-agent", "pacman-package-manager", "python3-pip", "python3-venv", "rpm", "ruby", "zypper")
	root.InstallSimmer()
	return machine{t, root}
}

func TestAptContract(t *testing.T) {
	m, _ := debian(t, withConfig("one", "1.0"))
	m.honours(contract{
		recipe: `package("one")`, state: states("one"), want: "one 1.0 installed;",
		drift:  "dpkg --remove one",
		remove: `package("one", action = "purge")`, scratch: []string{"/var/cache/apt"},
	})
}
