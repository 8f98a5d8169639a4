//go:build system && linux

package system

import (
	"fmt"
	"strings"
	"testing"
)

// These tests change a declaration on a machine that has converged, or the world around it.

func TestArchiveAndKeyFollowTheirOwner(t *testing.T) {
	m, _ := debian(t)
	m.sh(`mkdir -p /srv/src/bin /srv/src/app/logs /srv/opt/bin; cd /srv/src; touch bin/run app/conf; ln -s conf app/link; tar -cf ../a.tar bin app`)
	const call = `archive_file("/srv/a.tar", destination = "/srv/opt", %[1]s)
archive_file("new", path = "/srv/a.tar", destination = "/srv/new", %[1]s)
openssl_x509_certificate("/srv/a.crt", common_name = "a", key_type = "ec", %[1]s)`
	const state = `cd /srv; stat -c %U:%G opt opt/bin | uniq; stat -c %U:%G opt/bin/run opt/app/* opt/app new new/bin a.crt a.key | uniq`
	m.walks(call, state,
		[2]string{`owner = "root"`, "root:root\nroot:root"},
		[2]string{`owner = "nobody"`, "root:root\nnobody:root"},
		[2]string{`owner = "nobody", group = "mail"`, "root:root\nnobody:mail"},
	)
}

func TestAptFollowsChangedAnswers(t *testing.T) {
	const confmodule = ". /usr/share/debconf/confmodule; "
	m, _ := debian(t,
		pkg{Name: "one", Scripts: map[string]string{"postinst": confmodule + `test ! -e /srv/broken
			db_get one/name; name=$RET; db_get one/secret; echo "$name $RET" >/srv/answer; db_set one/secret ''`}},
		pkg{Name: "stubborn", Scripts: map[string]string{"postinst": confmodule + `db_set stubborn/zone first`}},
	)
	const call = `package("one", extra = {"apt": {"debconf": ["one one/name string %s", "one one/secret password %s"]}})`
	for _, c := range [][2]any{{"a", "old"}, {"b", "old"}, {"b", "new"}} {
		m.settles(fmt.Sprintf(call, c[0], c[1]), "install package[one]")
		m.prints("cat /srv/answer", fmt.Sprint(c[0], " ", c[1]))
	}
	if started := m.started("debconf-set-selections", "dpkg-reconfigure", "apt-get", "dpkg"); len(started) > 0 {
		m.Errorf("with nothing to change, it started %q", started)
	}
	m.sh("echo one one/name string drift | debconf-set-selections; touch /srv/broken")
	m.failed(m.converge(""), "dpkg-reconfigure")
	m.sh("rm /srv/broken /srv/answer")
	m.changed(m.converge(""), "install package[one]")
	m.prints("cat /srv/answer", "b new")

	const stubborn = `package("stubborn", extra = {"apt": {"debconf": "stubborn stubborn/zone string %s"}})`
	m.settles(fmt.Sprintf(stubborn, "first"), "install package[stubborn]")
	m.fails(fmt.Sprintf(stubborn, "second"), "cannot change the answer to stubborn/zone in place")
}

func TestAptRenewsOldLists(t *testing.T) {
	m, _ := debian(t, pkg{Name: "one", Version: "2.0"}, pkg{Name: "two"})
	const age = `list=$(ls /var/lib/apt/lists/*srv_repo*Packages); perl -00 -pe "$1" $list >/tmp/list; rm $list; mv /tmp/list $list
		rm -f /var/cache/apt/*.bin; find /var/lib/apt -type f -exec touch -d '-30 days' {} +`
	m.sh(age, `s/2\.0/1.0/g`)
	m.settles(`package("one")`, "install package[one]")
	m.sh(age, `$_ = "" if /^Package: two/m`)
	m.settles(`package("two")`, "install package[two]")
	m.prints(states("one two"), "one 2.0 installed;two 1.0 installed;")
	m.sh("dpkg --purge two")
	m.fails(`package("two", action = "upgrade", options = "--only-upgrade")`, "still to do: upgrade two")
}

func TestAptUpdateAtEveryRun(t *testing.T) {
	m, _ := debian(t, pkg{Name: "one"})
	m.recipe(`apt_update("often", frequency = 0)`)
	for range 2 {
		m.changed(m.converge(""), "periodic apt_update[often]")
	}
}

func TestAPackageFollowsItsFile(t *testing.T) {
	m, _ := debian(t, pkg{Name: "one"}, pkg{Name: "one", Version: "2.0"})
	m.sh("cp /srv/repo/one_1.0* /srv/1.deb; cp /srv/repo/one_2.0* /srv/2.deb")
	m.walks(`package("one", source = "/srv/%s.deb")`, states("one"),
		[2]string{"1", "one 1.0 installed;"}, [2]string{"2", "one 2.0 installed;"}, [2]string{"1", "one 1.0 installed;"})
	m.sh("apt-get install -y one")
	m.changed(m.converge(""))
}

func TestAptRepositoryAmongOthers(t *testing.T) {
	m := withManagers(t)
	const (
		call  = `apt_repository("shop", uri = "file:/srv/signed", arch = "all", %s)`
		good  = `distribution = "stable", key = "/srv/keys/armored.gpg"`
		entry = "deb [signed-by=/srv/keys/other.gpg] file:///srv/signed/ stable main\n"
		state = "cd /etc/apt; cat keyrings/* sources.list.d/* | cksum"
	)
	m.sh(signedRepository + `echo 'Acquire::Retries "0";' >/etc/apt/apt.conf.d/quick`)
	m.write("/etc/apt/sources.list.d/down.list", "deb [trusted=yes] file:/srv/gone ./\n")
	m.write("/etc/apt/sources.list.d/puppet.list", "# This file is managed by Puppet.\r\n"+entry)
	m.write("/etc/apt/sources.list.d/chef.sources", "Types: deb\nURIs: file:/srv/signed\nSuites: stable\nComponents: main\n")
	m.settles(fmt.Sprintf(call, good)+"\npackage('one')", "add apt_repository[shop]", "install package[one]")
	m.prints("ls /etc/apt/sources.list.d | grep 'down\\|puppet\\|chef\\|shop' | xargs", "down.list shop.sources")

	before := m.sh(state)
	for props, complaint := range map[string]string{
		`distribution = "stable", key = "/srv/keys/other.gpg"`:    "NO_PUBKEY",
		`distribution = "stabel", key = "/srv/keys/armored.gpg"`:  "does not have a Release file",
		good + `, options = "signed-by=relative", trusted = True`: "could not read its sources",
	} {
		m.recipe(fmt.Sprintf(call, props))
		partFails(m, "", complaint)
		m.prints(state, before)
	}

	m.settles(`apt_repository("shop", action = "remove")`, "remove apt_repository[shop]")
	m.write("/etc/apt/sources.list.d/mixed.list", strings.Replace(entry, "///", "/", 1)+"deb [trusted=yes] file:/srv/more ./\n")
	m.recipe(fmt.Sprintf(call, good))
	partFails(m, "", "mixed.list has the same repository")
	m.prints("apt-cache policy >/dev/null; ls /etc/apt/keyrings", "")
}

func TestAptRepositoryRenewsAnExpiredKey(t *testing.T) {
	m := withManagers(t)
	const gpg = "gpg --quiet --batch --pinentry-mode loopback --passphrase '' "
	const past, publish = gpg + "--faked-system-time 20200101T000000 ", "; gpg --armor --export >/srv/keys/pks/lookup"
	id := m.sh("mkdir -p /srv/keys/pks;" + past + "--quick-generate-key vendor ed25519 cert 2021-01-01" + publish +
		"; gpg --with-colons --fingerprint | grep -m1 ^fpr | cut -d: -f10")
	m.recipe(`apt_repository("v", uri = "file:/srv/debs", distribution = "./", keyserver = "hkp://127.0.0.1", cache_rebuild = False, key = "` + id + `")`)
	m.changed(m.converge(keyServer), "add apt_repository[v]")
	m.changed(m.converge(keyServer))
	for _, renewal := range []string{
		gpg + "--faked-system-time 20200201T000000 --quick-set-expire $1 never;" + gpg + "--faked-system-time 20200301T000000 --quick-add-key $1 ed25519 sign 2021-01-01",
		gpg + "--quick-add-key $1 ed25519 sign never",
	} {
		m.sh(renewal+publish, id)
		m.changed(m.converge(keyServer), "add apt_repository[v]")
		m.sh("gpg --export | cmp - /etc/apt/keyrings/v.gpg")
	}
	if r := m.converge(""); r.Status != "ok" || strings.Contains(r.whole.Stderr, "expired") {
		m.Errorf("it asked for a key that is valid\n%v", r.whole)
	}
}

func TestDnfSuccessorsAndSkips(t *testing.T) {
	m := withDnf(t)
	m.write("/etc/yum.repos.d/puppet.repo", "[shop]\nbaseurl=file:///srv/gone\n\n# Kept.\n[other]\nenabled=0\n")
	m.sh(rpmRepository + dnfSetup + `rpm --install /srv/rpms/noarch/two-* /srv/rpms/noarch/real-*; echo strict=0 >>/etc/dnf/dnf.conf
		build second 3 'Obsoletes: two < 2:2
Provides: two'; build a-successor-with-a-name-so-long-that-dnf-folds-its-row 2 'Obsoletes: real < 2'; build broken 1 'Requires: absent'
		createrepo_c --quiet /srv/rpms`)
	m.settles(`yum_repository("shop", baseurl = "file:///srv/rpms", gpgcheck = False, timeout = 120)`, "create yum_repository[shop]")
	m.prints("cd /etc/yum.repos.d; grep ^timeout shop.repo; xargs <puppet.repo", "timeout=120\n# Kept. [other] enabled=0")
	m.walks(`dnf_package(%s, action = "upgrade")`, rpmState,
		[2]string{`["two", "real"]`, "a-successor-with-a-name-so-long-that-dnf-folds-its-row-2 second-3"})
	m.fails(`dnf_package("broken")`, "nothing provides absent")
}

const moreWheels = `python3 -c '
import zipfile
def wheel(name, version, *more):
    with zipfile.ZipFile(f"/srv/wheels/{name}-{version}-py3-none-any.whl", "w") as wheel:
        info = f"{name}-{version}.dist-info/"
        wheel.writestr(info + "METADATA", "\n".join(["Metadata-Version: 2.1", "Name: " + name, "Version: " + version, *more, ""]))
        wheel.writestr(info + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(info + "RECORD", "")
wheel("tasks", "2024.1.5rc1", "Provides-Extra: db", "Requires-Dist: driver[fast]; extra == \"db\"")
wheel("driver", "1", "Provides-Extra: fast", "Requires-Dist: one-thing; extra == \"fast\"")'
`

func TestPipFollowsItsDeclaration(t *testing.T) {
	m := withManagers(t)
	const (
		call  = `pip_package(%s, virtualenv = "/srv/v", options = "--no-index --find-links /srv/wheels")`
		state = `ls /srv/v/lib/python3.1?/site-packages | grep -io '^\(tasks\|driver\|one_thing\)-' | xargs`
		all   = "One_Thing- driver- tasks-"
	)
	m.sh(wheels + moreWheels)
	m.walks(call, state, [2]string{`"tasks", version = "v2024.01.05-RC.1"`, "tasks-"}, [2]string{`"tasks[db]"`, all})
	m.sh("rm -r /srv/v/lib/python3*/site-packages/One_Thing-*")
	m.walks(call, state, [2]string{`"tasks[db]"`, all})

	m.fails(`pip_package("driver", action = "upgrade", virtualenv = "/srv/v", source = "http://127.0.0.1:9/simple", environment = {"PIP_RETRIES": "0"})`,
		"cannot tell whether driver has a newer version")
	const target = `pip_package("one-thing", version = "%s", virtualenv = "/srv/v", options = "--no-index -f /srv/wheels --target /srv/lib")`
	m.settles(fmt.Sprintf(target, "1"), "install pip_package[one-thing]")
	m.fails(fmt.Sprintf(target, "2"), "in place")
	m.sh(`printf '#!/bin/sh\necho 3.99.\n' >/srv/python3.99; chmod +x /srv/python3.99`)
	m.fails(`pip_package("driver", virtualenv = "/srv/v", python = "/srv/python3.99")`, "cannot change the Python of /srv/v in place")

	m.sh("mv /srv/v/lib/python3.* /srv/v/lib/python3.1; ln -sf /usr/bin/python3.1 /srv/v/bin/python3")
	m.walks(call, state, [2]string{`"driver"`, "driver-"})
}
