package packages

import (
	"slices"
	"strings"
	"testing"

	"simmer/test/testhost/standin"
)

func TestOrdersVersions(t *testing.T) {
	for _, c := range []struct {
		compare func(a, b string) int
		rising  string
	}{
		{compareRPMVersions, "1.0~rc1-1 1.0-1 1.0-1.el9 1.0-2 1.0-10 1.0^git1-1 1.0a-1 1.0.1-1 1.9-1 1.010-1 1:0.1-1 10:0-1"},
		{comparePips, "0.9 1.0.dev1 1.0a1 1.0b2 1.0rc1 1.0 1.0+cpu 1.0.post1 1.0.1"},
		{comparePacmanVersions, "1.0a-1 1.0beta-1 1.0rc-1 1.0-1 1.0-2 1.0.a-1 1.0.1-1 1:0-1"},
		{compareGems, "0.9 1.0.beta 1.0.rc1 1.0 1.0.1 1.10"},
	} {
		rising := strings.Fields(c.rising)
		for i, a := range rising {
			for j, b := range rising {
				if got := c.compare(a, b); (got < 0) != (i < j) || (got > 0) != (i > j) {
					t.Errorf("%s against %s gives %d", a, b, got)
				}
			}
		}
	}
}

func TestMatchesRPMVersions(t *testing.T) {
	for wanted, want := range map[string]bool{"1.2": true, "1.2-3": true, "2:1.2": true, "2:1.2-3": true, "1": false, "1.2-4": false, "0:1.2-3": false} {
		if got := rpmVersionMatches(wanted, "2:1.2-3"); got != want {
			t.Errorf("%s: got %v", wanted, got)
		}
	}
}

func TestReadsDnf(t *testing.T) {
	updates := parseDnfUpdates("\npython3.11.x86_64  3.11.7-1.el9  appstream\nlong-name.noarch\n    2:1.0-2  my-repo.1\nObsoleting Packages\nnew.noarch 1-1 base\n")
	got := slices.Concat(updates.find("python3.11"), updates.find("long-name"), updates.find("new"))
	if want := []entry{{name: "python3.11", arch: "x86_64", version: "3.11.7-1.el9"}, {name: "long-name", arch: "noarch", version: "2:1.0-2"}}; !slices.Equal(got, want) {
		t.Errorf("updates are %v", got)
	}
	locks := parseDnfLocks("a-b-0:1.0-1.*\n!c-0:1-1.*\n# Added by 'versionlock add' on 2025-01-01\nPackage name: d\nevr = 1-1\n")
	if !slices.Equal(locks, []string{"a-b", "d"}) {
		t.Errorf("locks are %q", locks)
	}
}

func TestKeepsTheOptionsThatAQueryTakes(t *testing.T) {
	got := keepOptions(strings.Fields("--repo a --best --repo=b -C --repos c --repo"), "--repo=", "-C")
	if want := strings.Fields("--repo a --repo=b -C --repo"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestRefusesWhatIsNotOnePackage(t *testing.T) {
	for name, check := range map[string]func(string) error{"rpm": checkRPMName, "pacman": checkPacmanName, "apk": checkApkName, "gem": checkGemName, "pip": checkPipName} {
		for _, bad := range []string{"", "-y", "--root=/", "a b", "a\nb", "a*", "a>=1", "/a", "@group", "a[", "a[]"} {
			if check(bad) == nil {
				t.Errorf("%s takes %q", name, bad)
			}
		}
	}
}

func TestNamesThePackageOfAMissingTool(t *testing.T) {
	want := map[string]string{"dnf": "dnf", "rpm": "rpm", "zypper": "zypper", "pacman": "pacman", "apk": "apk-tools", "gentoo": "sys-apps/portage", "gem": "ruby", "pip": "python3"}
	for _, p := range Providers() {
		if want[p.Name] == "" {
			continue
		}
		if _, err := standin.New(t, nil).Take(p, "install", "a", ""); err == nil || !strings.Contains(err.Error(), "install the package "+want[p.Name]+" ") {
			t.Errorf("%s: %v", p.Name, err)
		}
	}
}

func TestReadsOnlyWholePublicKeys(t *testing.T) {
	const (
		key   = "\x98\x03\x04ab" + "\xcd\x01u"
		armor = "\ufeff-----BEGIN PGP PUBLIC KEY BLOCK-----\r\nComment: x\r\n\r\nmAMEYWLN\r\nAXU=\r\n=AAAA\r\n-----END PGP PUBLIC KEY BLOCK-----"
	)
	for _, form := range []string{key, armor} {
		if packets, fingerprints, err := readPublicKeys([]byte(form)); string(packets) != key || len(fingerprints) != 1 || err != nil {
			t.Errorf("%q gives %q, %q, %v", form, packets, fingerprints, err)
		}
	}
	for _, bad := range []string{"", "<html>", key[:1], key[:4], key[:7], armor[:70], "\x94\x01\x04", key + "\x9c\x01\x04", "\xcd\x01u", "\xc6\xff\xff\xff\xff\xff", "\x9b"} {
		if _, _, err := readPublicKeys([]byte(bad)); err == nil {
			t.Errorf("%q passes for a key", bad)
		}
	}
}
