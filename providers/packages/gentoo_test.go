package packages

import (
	"os"
	"slices"
	"strings"
	"testing"

	"simmer/providers"
	"simmer/providers/host"
	"simmer/test/testhost/standin"
)

// A step is one turn, with the changes it makes or else a part of its error, and
// the end of the last command that it starts.
type step struct{ action, name, props, changes, command string }

func takeAll(t *testing.T, m *standin.Machine, p *providers.Provider, steps ...step) {
	t.Helper()
	for _, s := range steps {
		m.Started = nil
		got, err := m.Take(p, s.action, s.name, s.props)
		started := strings.Join(m.Started, "\n")
		if fault, refused := strings.CutPrefix(s.changes, "error: "); refused && got == "" && err != nil && strings.Contains(err.Error(), fault) {
			continue
		}
		if got != s.changes || err != nil || !strings.HasSuffix(started, s.command) || s.command == "" && started != "" {
			t.Errorf("%v: changes %q, error %v, started %q", s, got, err, started)
		}
	}
}

func TestGentoo(t *testing.T) {
	const (
		ntp     = portageRecords + "/net-misc/ntp-4.2.8_p15-r1"
		rebuilt = "=net-misc/ntp-4.2.8_p15-r1"
		useFile = "/etc/portage/package.use/simmer-net-misc--ntp"
		ldap    = `"extra": {"use": ["ldap", "-ipv6"]}`
	)
	m := standin.New(t, map[string]string{
		"/etc/portage/make.conf":                                "",
		portageRecords + "/media-fonts/font-100dpi-1.0/SLOT":    "0\n",
		portageRecords + "/dev-lang/python-3.11.4/SLOT":         "3.11/3.11\n",
		portageRecords + "/app-misc/screen-4.9/SLOT":            "0\n",
		portageRecords + "/app-vim/screen-1.5/SLOT":             "0\n",
		portageRecords + "/dev-lang/-MERGING-python-3.12.1/USE": "",
	})
	pretended := ""
	m.Install(func(p *host.Process) (string, int) {
		has := func(word string) bool { return slices.Contains(p.Argv, word) }
		switch {
		case has("--pretend") && has("--depclean") && has("net-misc/ntp"):
			return "All selected packages: =net-misc/ntp-4.2.8_p15-r1\n", 0
		case has("--pretend") && has("--depclean"):
			return "  dev-lang/python-3.11.4 pulled in by:\n    app-misc/front-1 requires dev-lang/python\n" +
				">>> No packages selected for removal by depclean\n", 0
		case has("--pretend"):
			return pretended, 0
		case has("--depclean"):
			_ = os.RemoveAll(m.Path(ntp))
		case has("net-misc/ntp"), has(rebuilt):
			m.Write(ntp+"/USE", "ldap\n")
			m.Write(ntp+"/IUSE_EFFECTIVE", "ipv6 ldap\n")
		}
		return "", 0
	}, "emerge")
	p := gentooProvider()
	takeAll(t, m, p,
		step{"install", "net-misc/ntp", ldap, "create /etc/portage/package.use; write " + useFile + "; emerge net-misc/ntp", "--changed-use net-misc/ntp"},
		step{"install", "net-misc/ntp", ldap, "", ""},
		step{"install", "ntp", `"version": "4.2.8_p15-r1"`, "", ""},
		step{"install", "dev-lang/python:3.11", "", "", ""},
		step{"install", "dev-lang/python:3.12", `"version": "3.12.1"`, "emerge dev-lang/python:3.12", " =dev-lang/python-3.12.1:3.12"},
		step{"install", "font", "", "emerge font", " font"},
		step{"upgrade", "net-misc/ntp", "", "", "--update --pretend --quiet --nodeps net-misc/ntp"},
		step{"install", "screen", "", "error: write app-misc/screen or app-vim/screen", ""},
		step{"remove", "@world", "", "error: write it as category/name", ""},
		step{"remove", "net-misc/chrony", "", "", ""},
		step{"reconfig", "ntp", "", "reconfigure ntp", "--config net-misc/ntp"},
	)
	if text, _ := os.ReadFile(m.Path(useFile)); !strings.HasSuffix(string(text), "\nnet-misc/ntp ldap -ipv6\n") {
		t.Errorf("%s holds %q", useFile, text)
	}

	m.Write(ntp+"/USE", "amd64\n") // as after a failed build, or under a profile that masks the flag
	takeAll(t, m, p, step{"install", "net-misc/ntp", ldap, "", "--pretend --quiet --nodeps net-misc/ntp"})
	pretended = "[ebuild   R   ] net-misc/ntp-4.2.8_p15-r1 USE=\"ldap*\"\n"
	m.Write("/etc/portage/package.accept_keywords", "")
	takeAll(t, m, p,
		step{"install", "net-misc/ntp", ldap, "emerge net-misc/ntp", "--changed-use " + rebuilt},
		step{"install", "net-misc/ntp", `"extra": {"use": "ldap"}`, "write " + useFile + "; emerge net-misc/ntp", "--changed-use " + rebuilt},
		step{"install", "net-misc/ntp", `"extra": {"keywords": "~amd64"}`, "error: make it a folder", ""},
		step{"purge", "net-misc/ntp", "", "remove net-misc/ntp; remove " + useFile, "--depclean net-misc/ntp"},
	)
	if _, err := m.Take(p, "remove", "dev-lang/python", ""); err == nil || !strings.Contains(err.Error(), "app-misc/front-1 requires dev-lang/python") {
		t.Errorf("removing a package that is needed gave %v", err)
	}
}
