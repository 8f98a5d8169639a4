package packages

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"simmer/internal/value"
	"simmer/providers/host"
	"simmer/test/testhost/standin"
)

// downloading comes ahead of each install.
const downloading = "download the packages; "

func stanza(name, arch, version, status string, more ...string) string {
	return fmt.Sprintf("Package: %s\nStatus: %s\nArchitecture: %s\nVersion: %s\nDescription: x\n Status: not a field\n%s\n",
		name, status, arch, version, strings.Join(append(more, ""), "\n"))
}

func policy(name, candidate string, versions ...string) string {
	text := name + ":\n  Installed: (none)\n  Candidate: " + candidate + "\n  Version table:\n"
	for _, v := range versions {
		text += strings.Replace("     "+v, "    ***", "***", 1) + " 500\n        500 file:/srv/repo ./ Packages\n       1001 file:/srv/other ./ Packages\n"
	}
	return text
}

func debian(t *testing.T) *standin.Machine {
	const ok = "install ok installed"
	m := standin.New(t, map[string]string{
		aptLists + "/repo_Packages.lz4": "",
		"/srv/local.deb":                "",
		dpkgStatus: stanza("all", "all", "1", ok) + stanza("dpkg", "amd64", "1.21", ok) +
			stanza("epoch", "amd64", "2:1.2-3", ok) + stanza("old", "amd64", "1", ok) + stanza("pinned", "amd64", "2", ok) +
			stanza("left", "amd64", "1", "deinstall ok config-files") + stanza("half", "amd64", "1", "install ok half-configured") +
			stanza("held", "amd64", "1", "hold ok installed") + stanza("gone", "amd64", "", "purge ok not-installed") +
			stanza("foreign", "i386", "1", ok) + stanza("triggered", "amd64", "1", "install ok triggers-pending") +
			stanza("exim", "amd64", "4", ok, "Provides: mta, real (= 1)"),
	})
	answers := map[string]string{
		"new": policy("new", "2", "2", "1:0.5"), "old": policy("old", "2", "2", "*** 1"), "pinned": policy("pinned", "1", "*** 2", "1"),
		"left": policy("left", "1", "1"), "half": policy("half", "1", "*** 1"), "held": policy("held", "2", "2", "*** 1"),
		"real": policy("real", "1", "1"), "exim": policy("exim", "5", "5", "*** 4"), "foreign": policy("foreign:i386", "1", "*** 1"),
		"mta": policy("mta", "(none)"), "pager": policy("pager", "(none)"), "awk": policy("awk", "(none)"),
		"ne.": policy("new", "2", "2"), "epoch": policy("epoch", "2:1.2-3", "*** 2:1.2-3"),
	}
	provided := map[string]string{"pager": "less 1 (= )\nmore 1 (= )\n", "awk": "new 2 (= )\nnew 1:0.5 (= )\nnew:i386 2 (= )\n"}
	m.Install(func(p *host.Process) (text string, status int) {
		if !slices.Contains(p.Env, "LC_ALL=C") {
			t.Errorf("%v does not run in the C locale", p.Argv)
		}
		for _, name := range p.Argv[slices.Index(p.Argv, "--")+1:] {
			if slices.Contains(p.Argv, "showpkg") {
				return "Package: " + name + "\nReverse Provides: \n" + provided[name], 0
			}
			text += answers[name]
		}
		return text, 0
	}, "apt-cache")
	m.Install(func(*host.Process) (string, int) { return "Package: local\nArchitecture: all\nVersion: 3\n", 0 }, "dpkg-deb")
	m.Install(nil, "sh", "apt-get", "apt-mark", "dpkg", "dpkg-reconfigure", "debconf-set-selections")
	return m
}

func TestAptFindsNothingToDoWithoutAProcess(t *testing.T) {
	m := debian(t)
	for _, c := range [][3]string{
		{"install", "old"}, {"install", "all"}, {"install", "all:amd64"}, {"install", "foreign:i386"}, {"install", "triggered"},
		{"install", "epoch", `"version": "1.2-3"`}, {"install", "epoch", `"version": "2:1.2-3"`}, {"install", "old", `"version": "0:1"`},
		{"install", "old", `"source": "/srv/deleted.deb"`}, {"upgrade", "old", `"version": "1"`}, {"upgrade", "held"},
		{"remove", "left"}, {"remove", "new"}, {"remove", "mta"}, {"remove", "foreign"}, {"remove", "old", `"version": "9"`},
		{"purge", "gone"}, {"lock", "held"}, {"unlock", "old"}, {"unlock", "new"}, {"reconfig", "new"},
	} {
		if got, err := m.Take(aptProvider(), c[0], c[1], c[2]); got != "" || err != nil || m.Started != nil {
			t.Fatalf("%q: changes %q, error %v, started %q", c, got, err, m.Started)
		}
		// Only the first turn may read it.
		m.Write(dpkgStatus, "damaged\n")
	}
}

func TestAptDecides(t *testing.T) {
	for _, c := range []struct{ action, name, props, changes, command string }{
		{"install", "new", "", "install new", "--force-confold --no-remove -o APT::Get::AutomaticRemove=false install -- new"},
		{"install", "left", "", "install left", "install -- left"},
		{"install", "half", "", "install half", "install -- half"},
		{"install", "x", `"package_name": ["new", "old", "left"], "version": ["0.5", null, null]`, "install new, left", "--allow-downgrades install -- new=1:0.5 left"},
		{"install", "real", "", "install real", "install -- real"},
		{"install", "mta", "", "", ""},
		{"install", "foreign", "", "", ""},
		{"install", "awk", "", "install new", "install -- new"},
		{"install", "local", `"source": "/srv/local.deb"`, "install local", "install -- /srv/local.deb"},
		{"install", "new", `"overwrite_config_files": true`, "install new", "--force-confnew --no-remove -o APT::Get::AutomaticRemove=false install -- new"},
		{"install", "new", `"options": "-o 'A=b c'", "extra": {"options": ["-s"], "install_recommends": false, "target_release": "sid"}`,
			"install new", "-t sid -o APT::Install-Recommends=false -s -o A=b c install -- new"},
		{"install", "new", `"default_release": "testing", "extra": {"target_release": "sid"}`, "install new", "-t testing install -- new"},
		{"install", "new", `"extra": {"debconf": ["new new/q string a"]}`, "load debconf answers; install new", "install -- new"},
		{"upgrade", "old", "", "upgrade old", "install -- old"},
		{"upgrade", "mta", "", "upgrade exim", "install -- exim"},
		{"upgrade", "pinned", "", "", ""},
		{"upgrade", "epoch", "", "", ""},
		{"upgrade", "held", `"options": "` + changeHeld + `"`, "upgrade held", changeHeld + " install -- held"},
		{"remove", "half", "", "remove half", "remove -- half"},
		{"remove", "foreign:i386", "", "remove foreign:i386", "remove -- foreign:i386"},
		{"purge", "left", "", "purge left", "purge -- left"},
		{"lock", "old", "", "lock old", "apt-mark hold -- old"},
		{"unlock", "held", "", "unlock held", "apt-mark unhold -- held"},
		{"reconfig", "old", "", "reconfigure old", "dpkg-reconfigure --frontend=noninteractive old:amd64"},
	} {
		t.Run(c.action+" "+c.name, func(t *testing.T) {
			m := debian(t)
			got, err := m.Take(aptProvider(), c.action, c.name, c.props)
			got = strings.Replace(got, downloading, "", 1)
			if got != c.changes || err != nil || !strings.HasSuffix(strings.Join(m.Started, "\n"), c.command) {
				t.Errorf("changes %q, error %v, started %q\nwant %q by ... %s", got, err, m.Started, c.changes, c.command)
			}
		})
	}
}

func TestAptRefuses(t *testing.T) {
	for _, c := range []struct {
		action, name, props, want string
		missing                   bool
	}{
		{"install", "nosuch", "", "cannot find package nosuch: apt's lists do not have it", true},
		{"install", "ne.", "", "cannot find package ne.", true},
		{"install", "old-", "", "cannot find package old-", true},
		{"install", "epoch", `"version": "1:1.2-3"`, "cannot find package epoch 1:1.2-3: apt knows of 2:1.2-3", true},
		{"install", "local", `"source": "/srv/none.deb"`, "cannot find file /srv/none.deb", true},
		{"lock", "new", "", "cannot find package new", true},
		{"install", "pager", "", "virtual package; name one of less, more", false},
		{"install", "mta", `"version": "4"`, "a virtual package has no version; name exim", false},
		{"install", "held", `"version": "2"`, "it is held", false},
		{"remove", "held", "", "it is held", false},
		{"install", "new", `"source": "/srv/local.deb"`, "that file holds local 3", false},
		{"install", "local", `"source": "/srv/local.deb", "version": "4"`, "that file holds local 3", false},
		{"install", "local", `"source": "/srv/local"`, "ends in .deb", false},
		{"install", "new=1", "", `give the version in "version"`, false},
		{"install", "/srv/local.deb", "", `give its file in "source"`, false},
		{"remove", "lib*", "", "a Debian name", false},
		{"remove", "~i", "", "a Debian name", false},
		{"install", "new/sid", "", "a Debian name", false},
		{"install", "new", `"options": "'open"`, "a quote is not closed", false},
	} {
		got, err := debian(t).Take(aptProvider(), c.action, c.name, c.props)
		_, missing := errors.AsType[*host.MissingError](err)
		if got != "" || err == nil || !strings.Contains(err.Error(), c.want) || missing != c.missing {
			t.Errorf("%s %s: changes %q, error %v (missing: %v), want %q", c.action, c.name, got, err, missing, c.want)
		}
	}
	if checkDebianName("--purge") == nil {
		t.Error("an option passed for a name")
	}
}

func TestAptFetchesMissingListsOnce(t *testing.T) {
	m := debian(t)
	if err := os.RemoveAll(m.Path(aptLists)); err != nil {
		t.Fatal(err)
	}
	if got, err := m.Take(aptProvider(), "install", "new", ""); got != "fetch the package lists; "+downloading+"install new" || err != nil {
		t.Errorf("changes %q, error %v", got, err)
	}
}

func TestAptReadsTheJournalOfAnInterruptedDpkg(t *testing.T) {
	m := debian(t)
	m.Write(dpkgUpdates+"/0000", stanza("old", "all", "2", "install ok unpacked"))
	m.Write(dpkgUpdates+"/tmp.i", "padding")
	if got, err := m.Take(aptProvider(), "install", "old", ""); got != "finish dpkg's interrupted work; "+downloading+"install old" || err != nil {
		t.Errorf("changes %q, error %v", got, err)
	}
}

func TestAptNamesTheDamagedLine(t *testing.T) {
	m := debian(t)
	m.Write(dpkgStatus, "Package: a\r\nStatus: install ok installed\r\n\r\nPackage: b\nStatus: inst")
	if _, err := m.Take(aptProvider(), "remove", "b", ""); err == nil || !strings.Contains(err.Error(), "line 5 is damaged") {
		t.Errorf("got %v", err)
	}
}

func TestAptGivesUpOnALockAtItsLimit(t *testing.T) {
	const lock = "/var/lib/dpkg/lock-frontend"
	m := debian(t)
	m.Write(lock, "")
	info, err := os.Stat(m.Path(lock))
	if err != nil {
		t.Fatal(err)
	}
	m.Write("/proc/locks", fmt.Sprintf("1: POSIX  ADVISORY  WRITE 812 fe:01:%d 0 EOF\n", info.Sys().(*syscall.Stat_t).Ino))
	m.Write("/proc/812/comm", "unattended-upgr\n")
	m.Write("/proc/812/fd/0", "")
	const brief = `"extra": {"lock_timeout": 0.01}`
	if got, err := m.Take(aptProvider(), "install", "new", brief); got != downloading+"install new" || err != nil {
		t.Errorf("the same inode number on another device: changes %q, error %v", got, err)
	}
	if err := os.Symlink(lock, m.Path("/proc/812/fd/4")); err != nil {
		t.Fatal(err)
	}
	got, err := m.Take(aptProvider(), "install", "new", brief)
	if got != "" || err == nil || !strings.Contains(err.Error(), "process 812 (unattended-upgr) holds "+lock) {
		t.Errorf("changes %q, error %v", got, err)
	}
}

func TestProvidersAreChosenByFamily(t *testing.T) {
	for family, want := range map[string]string{
		"Debian": "apt", "RedHat": "dnf", "Suse": "zypper", "Archlinux": "pacman", "Alpine": "apk", "Gentoo": "gentoo", "Solaris": "sun", "Darwin": "",
	} {
		got := ""
		for _, p := range Providers() {
			if p.Provides[0] != "package" {
				continue
			}
			if fits, _ := p.When(func(...string) (value.Value, error) { return value.String(family), nil }); fits {
				got += p.Name
			}
		}
		if got != want {
			t.Errorf("%s gets %q, want %q", family, got, want)
		}
	}
}
