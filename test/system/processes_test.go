//go:build system && linux

package system

import (
	"slices"
	"strings"
	"testing"
)

func TestAnIdleRunAsksEachQuestionOnce(t *testing.T) {
	m, root := debian(t, pkg{Name: "one"}, pkg{Name: "two"}, pkg{Name: "three"})
	const recipe = `
[package(name, action = "upgrade") for name in ["one", "two", "three"]]
[execute("false %d" % i, user = "daemon", not_if = "true") for i in range(3)]
`
	m.settles(recipe, "upgrade package[one]", "upgrade package[two]", "upgrade package[three]")
	started := m.started("apt-cache", "apt-get", "apt-mark", "dpkg-query", "getent")
	want := []string{"apt-cache -o APT::Cmd::Pattern-Only=true policy -- one three two", "getent initgroups daemon"}
	if !slices.Equal(started, want) {
		t.Errorf("with nothing to change, it started %q, want %q", started, want)
	}

	// The shared answers hide neither a new version nor the loss of a group.
	root.AddPackages(pkg{Name: "three", Version: "2.0"})
	m.sh("gpasswd -a daemon mail")
	m.settles(recipe+`
execute("leave", command = "gpasswd -d daemon mail", only_if = "id -Gn daemon | grep -qw mail")
execute("false", user = "daemon", only_if = "id -Gn | grep -qw mail")
`, "upgrade package[three]", "run execute[leave]")

	// Nor does an owner keep its old name.
	m.sh("useradd before; install -o before /dev/null /srv/first; install -o before /dev/null /srv/second")
	m.recipe(`file("/srv/first", owner = "root")
execute("usermod -l renamed before")
file("/srv/second", owner = "root")`)
	if report := m.converge("").whole.Stdout; !strings.Contains(report, "owner renamed") {
		t.Errorf("the report does not give the owner's new name:\n%s", report)
	}
}
