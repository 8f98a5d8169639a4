package packages

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"simmer/providers/host"
	"simmer/test/testhost/standin"
)

// alpine has an apk whose repository is at version 2-r0. Another package needs
// "musl", and holds it back.
func alpine(t *testing.T, have map[string]string) *standin.Machine {
	m := standin.New(t, map[string]string{"/srv/x.apk": ""})
	save := func() {
		text := ""
		for _, name := range slices.Sorted(maps.Keys(have)) {
			text += "C:Q1x=\nP:" + name + "\nV:" + have[name] + "\np:cmd:" + name + "=1\nF:usr\n\n"
		}
		m.Write(apkRecords, text)
	}
	save()
	m.Install(func(p *host.Process) (string, int) {
		name, version, pinned := strings.Cut(p.Argv[len(p.Argv)-1], "=")
		out := "Installed:  Available:\n"
		switch {
		case p.Argv[1] == "version":
			for name, version := range have {
				if version != "2-r0" {
					out += name + "-" + version + "  < 2-r0 \n"
				}
			}
			return out, 0
		case name == "musl", slices.Contains(p.Argv, "--simulate") && have[name] == "":
			return "OK: 7 MiB in 15 packages\n", 0
		case slices.Contains(p.Argv, "--simulate") && p.Argv[1] == "del":
			return "(1/1) Purging " + name + " (" + have[name] + ")\n", 0
		case slices.Contains(p.Argv, "--simulate"):
			return "(1/1) Upgrading " + name + " (" + have[name] + " -> 2-r0)\n", 0
		case p.Argv[1] == "del":
			delete(have, name)
		case pinned:
			have[name] = version
		default:
			have[name] = "2-r0"
		}
		save()
		return "", 0
	}, "apk")
	return m
}

func TestApk(t *testing.T) {
	m, p := alpine(t, map[string]string{"musl": "1-r0"}), apkProvider()
	takeAll(t, m, p,
		step{"install", "curl", `"version": "1-r0"`, "install curl", "apk add --no-progress curl=1-r0"},
		step{"install", "curl", `"version": "1-r0"`, "", ""},
		step{"install", "cmd:curl", "", "", ""},
		step{"remove", "cmd:curl", "", "", ""},
		step{"upgrade", "curl", "", "upgrade curl", "apk add --no-progress --upgrade curl"},
		step{"upgrade", "curl", "", "", "apk version --limit <"},
		step{"upgrade", "musl", "", "", "apk add --simulate --upgrade musl"},
		step{"remove", "curl", `"version": "1-r0"`, "", ""},
		step{"purge", "curl", "", "purge curl", "apk del --no-progress --purge curl"},
		step{"remove", "curl", "", "", ""},
		step{"install", "x", `"source": "/srv/x.apk", "options": "--allow-untrusted"`, "install x", "--allow-untrusted /srv/x.apk"},
		step{"install", "y", `"source": "/srv/y.apk"`, "error: cannot find file /srv/y.apk", ""},
		step{"install", "curl>1", "", `error: give the version in "version"`, ""},
	)
	if _, err := m.Take(p, "remove", "musl", ""); err == nil || !strings.Contains(err.Error(), "another package needs it") {
		t.Errorf("removing a package that is needed gave %v", err)
	}
}
