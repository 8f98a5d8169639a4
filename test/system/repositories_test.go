//go:build system && linux

package system

import (
	"fmt"
	"strings"
	"testing"
)

// signedRepository publishes the package "one" in /srv/signed, and leaves its key
// in /srv/keys: armored, binary, and where a key server would have it.
const signedRepository = `mkdir -p /srv/one/DEBIAN /srv/keys/pks /srv/signed/dists/stable/main/binary-all; cd /srv/signed
printf 'Package: one\nVersion: 1.0\nArchitecture: all\nMaintainer: t\nDescription: t\n' >/srv/one/DEBIAN/control
dpkg-deb --build /srv/one one.deb
sum() { sha256sum <"$1" | cut -d' ' -f1; }
list=main/binary-all/Packages
{ dpkg-deb --field one.deb; printf 'Filename: one.deb\nSize: %s\nSHA256: %s\n' "$(wc -c <one.deb)" "$(sum one.deb)"; } >dists/stable/$list
cd dists/stable
printf 'Suite: stable\nDate: %s\nArchitectures: all\nComponents: main\nSHA256:\n %s %s %s\n' "$(date -Ru)" "$(sum $list)" "$(wc -c <$list)" $list >/tmp/Release
for name in other signer; do gpg --batch --passphrase '' --quick-generate-key $name ed25519; done
gpg --local-user signer --clearsign --output InRelease /tmp/Release
gpg --export signer >/srv/keys/binary.asc; gpg --armor --export signer | tee /srv/keys/pks/lookup >/srv/keys/armored.gpg
gpg --export other >/srv/keys/other.gpg
`

const keyServer = `python3 -m http.server --bind 127.0.0.1 --directory /srv/keys 11371 >/dev/null 2>&1 &
until curl -s http://127.0.0.1:11371/ >/dev/null; do sleep 0.1; done;`

// partFails checks that a run fails in a resource's part, and says want. The next
// must too, though the repository's file is by then as it should be.
func partFails(m machine, before, want string) {
	m.Helper()
	for range 2 {
		if r := m.converge(before); r.Status != "failed" || !strings.Contains(r.whole.Stderr, want) {
			m.Errorf("no failure says %q\n%v", want, r.whole)
		}
	}
}

func TestAptRepository(t *testing.T) {
	m := withManagers(t)
	const (
		call      = `apt_repository("shop", uri = "file:/srv/signed", distribution = "stable", arch = "all", options = "lang=none", %s)`
		candidate = `apt-cache -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= policy one | sed -n 's/.*Candidate: //p'`
	)
	m.write("/etc/apt/sources.list.d/shop.list", "deb [signed-by=/etc/old.gpg] file:/srv/gone stable main\n")
	m.honours(contract{
		setup:  signedRepository,
		recipe: fmt.Sprintf(call, `key = "/srv/keys/armored.gpg"`), state: "ls /etc/apt/keyrings; " + candidate, want: "shop.gpg\n1.0",
		drift:  "rm /etc/apt/keyrings/shop.gpg",
		remove: `apt_repository("shop", action = "remove")`, scratch: []string{"/tmp"},
	})

	m.recipe(fmt.Sprintf(call, `key = "/srv/keys/other.gpg"`))
	partFails(m, "", "NO_PUBKEY")
	m.write(m.cookbook()+"/files/key.asc", m.sh("cat /srv/keys/armored.gpg"))
	m.walks(call, candidate,
		[2]string{`key = ["file:///srv/keys/other.gpg", "file:///srv/keys/binary.asc"]`, "1.0"},
		[2]string{`key = "key.asc", cookbook = "a"`, "1.0"},
		[2]string{fmt.Sprintf("key = %q", m.sh("cat /srv/keys/armored.gpg")), "1.0"},
	)
	m.recipe(fmt.Sprintf(call, `key = "/etc/passwd"`))
	partFails(m, "", "not an OpenPGP public key")

	fetching := func(name string) string {
		fingerprint := m.sh(`gpg --with-colons --fingerprint "$1" | grep -m1 ^fpr | cut -d: -f10`, name)
		return fmt.Sprintf(call, `keyserver = "hkp://127.0.0.1", key = "`+fingerprint+`"`)
	}
	m.recipe(fetching("other"))
	partFails(m, keyServer, "as the key")
	m.recipe(fetching("signer") + "\npackage('one')")
	m.changed(m.converge(keyServer), "add apt_repository[shop]", "install package[one]")
	m.changed(m.converge(""))
}

func TestAptSourceFollowsItsKeys(t *testing.T) {
	m := withManagers(t)
	m.sh(signedRepository)
	const (
		call = `apt_source("/etc/apt/sources.list.d/shop.sources", auth_file = "/etc/apt/auth.conf.d/shop.conf",
content = "Types: deb\nURIs: file:/srv/signed\nSuites: stable\nComponents: main\nSigned-By: /etc/apt/keyrings/shop.gpg\n",
keyring = "/etc/apt/keyrings/shop.gpg", %s)`
		owners = "gpg --show-keys --with-colons /etc/apt/keyrings/shop.gpg | grep ^uid | cut -d: -f10 | sort | xargs"
	)
	content := func(name string) string {
		return fmt.Sprintf("key_content = %q", m.sh(`gpg --armor --export "$1"`, name))
	}
	m.walks(call, owners,
		[2]string{content("signer"), "signer"},
		[2]string{content("other"), "other"},
		[2]string{content("other") + `, key_file = "/srv/keys/binary.asc"`, "other signer"},
	)
}

func TestAptPreference(t *testing.T) {
	m, _ := debian(t, pkg{Name: "one++", Version: "1.0"}, pkg{Name: "one++", Version: "2.0"})
	m.honours(contract{
		recipe: `apt_preference("one++", pin = "version 1.*", pin_priority = 700)`,
		state:  `apt-cache policy one++ | sed -n 's/.*Candidate: //p'`, want: "1.0",
		drift:  "sed -i s/700/100/ /etc/apt/preferences.d/*",
		remove: `apt_preference("one++", action = "remove")`, gone: "2.0",
	})
}

func TestYumRepository(t *testing.T) {
	m := withDnf(t)
	m.honours(contract{
		setup:  rpmRepository + dnfSetup,
		recipe: `yum_repository("shop", baseurl = ["file:///srv/rpms"], gpgcheck = False, exclude = "real two", options = {"timeout": 5})`,
		state:  "dnf --quiet repoquery --queryformat '%{name}' | xargs", want: "one",
		drift:  "sed -i /exclude/d /etc/yum.repos.d/shop.repo",
		remove: `yum_repository("shop", action = "delete")`,
	})
	m.recipe(`yum_repository("shop", baseurl = "file:///srv/gone")`)
	partFails(m, "", "Failed to download metadata")
}

func TestRefusesBadPackagesAndUnits(t *testing.T) {
	m := withTools(t)
	for _, c := range [][2]string{
		{`dnf_package("-y")`, `does not start with "-"`},
		{`pip_package("a", version = ">=1")`, "one exact version"},
		{`dpkg_package("a")`, "1 packages and 0 files"},
		{`dnf_package("a", flush_cache = {})`, `use the action "flush_cache"`},
		{`systemd_unit("a", action = "create", content = {"Service": {"A": "b\nUser=root"}})`, "one line"},
		{`systemd_unit("a", action = "delete", drop_in = "../b")`, "plain file name"},
		{`apt_repository("../a", uri = "file:/a")`, "only letters"},
		{`apt_repository("a", uri = "file:/a\nTrusted: yes")`, "no spaces"},
		{`apt_repository("a", uri = "file:/a", key = "0xDEADBEEF")`, "whole fingerprint"},
		{`apt_repository("a", uri = "file:/a", key = "a.asc")`, "add cookbook"},
		{`apt_repository("a", uri = "file:/a", distribution = False, components = ["main"])`, "no components"},
		{`apt_preference("a", pin = "1.0", pin_priority = 1)`, "must start with"},
		{`apt_preference("a", pin = "version 1", pin_priority = 0)`, "not 0"},
		{`yum_repository("a")`, "needs baseurl"},
		{`yum_repository("a", baseurl = "file:///a", description = "b\ngpgcheck=0")`, "one line"},
		{`yum_repository("a", baseurl = "file:///a", keepalive = True)`, "no such setting"},
	} {
		m.recipe(c[0])
		r := m.converge("")
		if len(r.Steps) > 0 || !strings.Contains(r.whole.Stderr, c[1]) || !strings.Contains(r.whole.Stderr, "recipes/default.star:1") {
			m.Errorf("%s is not refused with %q\n%v", c[0], c[1], r.whole)
		}
	}
}
