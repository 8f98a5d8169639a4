//go:build system && linux

package system

import (
	"strings"
	"testing"

	"simmer/test/testhost"
)

type pkg = testhost.Package

// debian returns a fresh root in which apt offers the packages.
func debian(t *testing.T, packages ...pkg) (machine, *testhost.Root) {
	t.Parallel()
	root := testhost.NewRoot(t)
	root.InstallSimmer()
	root.AddPackages(packages...)
	return machine{t, root}, root
}

func states(names string) string {
	return `dpkg-query -W -f '${Package} ${Version} ${db:Status-Status};' ` + names + ` 2>/dev/null || true`
}

func withConfig(name, version string) pkg {
	path := "/etc/" + name + ".conf"
	return pkg{Name: name, Version: version, Files: map[string]string{path: version + "\n"}, Conffiles: []string{path}}
}

func TestAptInstallsAListAndRepairsDrift(t *testing.T) {
	m, root := debian(t, pkg{Name: "one"}, pkg{Name: "two++"})
	const recipe = `package("both", package_name = ["one", "two++", "dpkg"])`
	m.recipe(recipe)
	for _, path := range root.Changed(func() { m.changed(m.converge("", "--dry-run"), "install package[both]") }) {
		if !strings.HasPrefix(path, "/var/cache") { // apt-cache keeps its index there
			t.Errorf("a dry run changed %s", path)
		}
	}
	m.settles(recipe, "install package[both]")
	m.sh("dpkg --purge one")
	m.settles(recipe, "install package[both]")
	m.prints(states("one two++"), "one 1.0 installed;two++ 1.0 installed;")

	m.sh("rm /usr/bin/apt* /usr/bin/dpkg*")
	m.changed(m.converge(""))
}

func TestAptNeighboursShareATransaction(t *testing.T) {
	m, _ := debian(t, pkg{Name: "one"}, pkg{Name: "two"}, pkg{Name: "three"}, pkg{Name: "four"}, pkg{Name: "five"})
	m.settles(`[package(name) for name in ["one", "dpkg", "two"]]
package("three", only_if = "dpkg --status two")`, "install package[one]", "install package[two]", "install package[three]")
	m.prints("grep -c ^Install: /var/log/apt/history.log", "2")

	m.recipe(`[package(name) for name in ["four", "absent", "five"]]`)
	m.failed(m.converge(""), "absent")
	m.prints(states("four five"), "four 1.0 installed;")
}

// holdLock holds dpkg's lock for a time in the background, and leaves a mark just
// before it lets go.
func holdLock(seconds string) string {
	return `rm -rf /srv/held; perl -e '
		open my $lock, ">", "/var/lib/dpkg/lock-frontend" or die;
		my $range = pack "ssx4qqix4", 1, 0, 0, 0, 0;
		fcntl $lock, 6, $range or die;
		mkdir "/srv/held"; sleep shift; mkdir "/srv/released"' ` + seconds + ` >/dev/null &
		until [ -e /srv/held ]; do sleep 0.1; done;`
}

func TestAptWaitsForTheLock(t *testing.T) {
	m, _ := debian(t, pkg{Name: "one", Scripts: map[string]string{"preinst": "test -e /srv/released"}})
	inode := m.sh("touch /var/lib/dpkg/lock-frontend; stat -c %i /var/lib/dpkg/lock-frontend")
	m.recipe(`package("one", extra = {"apt": {"lock_timeout": 1}})`)
	m.failed(m.converge(holdLock("200")), "(perl) holds /var/lib/dpkg/lock-frontend", "lock_timeout")

	m.recipe(`package("one")`)
	m.changed(m.converge(holdLock("20")), "install package[one]")
	m.recipe(`package("one", action = "lock")`) // apt-mark cannot wait by itself
	m.changed(m.converge(holdLock("3")), "lock package[one]")
	m.prints("stat -c %i /var/lib/dpkg/lock-frontend", inode)
}

func TestAptCountsNoRemnantAsInstalled(t *testing.T) {
	m, _ := debian(t, withConfig("left", "1.0"), pkg{Name: "half", Scripts: map[string]string{"postinst": "test -e /srv/works"}})
	const leave, spoil = "apt-get install -y left; dpkg --remove left", "rm -f /srv/works; ! apt-get install -y half"
	m.sh(leave)
	m.settles(`package("left", action = "remove")`)
	m.settles(`package("left")`, "install package[left]")
	m.sh(leave)
	m.settles(`package("left", action = "purge")`, "purge package[left]")
	m.sh("test ! -e /etc/left.conf")

	m.sh(spoil)
	m.prints(states("half"), "half 1.0 half-configured;")
	m.fails(`package("half")`, "post-installation script")
	m.settles(`package("half", action = "remove")`, "remove package[half]")
	m.sh(spoil + "; touch /srv/works")
	m.settles(`package("half")`, "install package[half]")
	m.prints(states("half left"), "half 1.0 installed;")
}

func TestAptRecoversFromAKilledDpkg(t *testing.T) {
	// The script's parent is the dpkg that runs it.
	const once = "[ -e /srv/$DPKG_MAINTSCRIPT_NAME ] || { touch /srv/$DPKG_MAINTSCRIPT_NAME; kill -9 $PPID; }"
	m, _ := debian(t, pkg{Name: "one", Scripts: map[string]string{"preinst": once, "postinst": once}})
	m.fails(`package("one")`, "dpkg exited unexpectedly")
	m.prints(states("one"), "one 1.0 half-installed;")
	m.fails(`package("one")`, "dpkg exited unexpectedly")
	m.prints(states("one"), "one 1.0 half-configured;")
	m.settles(`package("one")`, "install package[one]")
	m.prints(states("one"), "one 1.0 installed;")
}

func TestAptVersionsAndEpochs(t *testing.T) {
	m, _ := debian(t, pkg{Name: "one", Version: "2:1.2-3"}, pkg{Name: "one", Version: "2:1.3-1"}, pkg{Name: "one", Version: "1.0"})
	m.settles(`package("one", version = "1.2-3")`, "install package[one]")
	m.settles(`package("one", version = "2:1.2-3")`)
	m.fails(`package("one", version = "1:1.2-3")`, "apt knows of 2:1.3-1, 2:1.2-3, 1.0")
	m.settles(`package("one", action = "upgrade")`, "upgrade package[one]")
	m.prints(states("one"), "one 2:1.3-1 installed;")
	m.settles(`package("one", version = "1.0")`, "install package[one]")
	m.prints(states("one"), "one 1.0 installed;")
}

func TestAptUnderAFrenchLocale(t *testing.T) {
	m, _ := debian(t, pkg{Name: "one"}, pkg{Name: "one", Version: "2.0"}, pkg{Name: "two", Control: "Provides: any"})
	const french = "LC_ALL=fr_FR.UTF-8 LANGUAGE=fr"
	m.sh("cp -r /usr/lib/locale/C.utf8 /usr/lib/locale/fr_FR.utf8; apt-get install -y one=1.0")
	m.sh(french + " apt-cache policy one | grep Installé")
	m.recipe("package('one', action = 'upgrade')\npackage('any')")
	m.changed(m.converge(french), "upgrade package[one]", "install package[any]")
	m.changed(m.converge(french))
	m.recipe(`package("one", action = "remove", options = "--nonsense")`)
	m.failed(m.converge(french), "is not understood")
}

func TestAptNames(t *testing.T) {
	m, _ := debian(t, pkg{Name: "one", Control: "Provides: sole, shared, real"}, pkg{Name: "two", Control: "Provides: shared"}, pkg{Name: "real"})
	m.fails(`package("shared")`, "name one of one, two")
	m.settles(`package("sole")`, "install package[sole]")
	m.settles(`package("shared")`)
	m.settles(`package("real")`, "install package[real]")
	// apt-get would take these as a pattern, and as an order to remove.
	m.fails(`package("tw.")`, "cannot find package tw.")
	m.fails(`package("one-")`, "cannot find package one-")
	m.prints(states("one real two"), "one 1.0 installed;real 1.0 installed;")
}

func TestAptArchitectures(t *testing.T) {
	m, _ := debian(t, pkg{Name: "one"}, pkg{Name: "lib", Architecture: "s390x", Control: "Multi-Arch: same"})
	m.sh("dpkg --add-architecture s390x; apt-get update")
	m.settles(`package("lib:s390x", action = ["install", "lock"])`, "install package[lib:s390x]", "lock package[lib:s390x]")
	m.settles(`package("lib")`)
	m.settles(`package("lib:s390x", action = ["unlock", "purge"])`, "unlock package[lib:s390x]", "purge package[lib:s390x]")
	m.settles(`package("one", package_name = "one:`+m.sh("dpkg --print-architecture")+`")`, "install package[one]")
}

func TestAptHolds(t *testing.T) {
	m, _ := debian(t, pkg{Name: "one"}, pkg{Name: "one", Version: "2.0"})
	const pinned = `package("one", version = "1.0", action = ["install", "lock"])`
	m.recipe(pinned)
	m.changed(m.converge("", "--dry-run"), "install package[one]", "lock package[one]")
	m.settles(pinned, "install package[one]", "lock package[one]")
	m.settles(`package("one", action = "upgrade")`)
	m.fails(`package("one", version = "2.0")`, "it is held")
	m.recipe(`package("one", action = ["unlock", "purge"])`)
	m.changed(m.converge("", "--dry-run"), "unlock package[one]", "purge package[one]")
	m.settles(`package("one", action = ["unlock", "upgrade"])`, "unlock package[one]", "upgrade package[one]")
	m.prints("apt-mark showhold", "")
}

func TestAptInstallsAFile(t *testing.T) {
	m, _ := debian(t, pkg{Name: "lib"}, pkg{Name: "one", Control: "Depends: lib"}, pkg{Name: "one", Version: "2.0"})
	m.sh(`cd /srv/repo; mv one_* /srv; sed -i '/^Package: one$/,/^$/d' Packages; apt-get update`)
	m.fails(`package("lib", source = "/srv/one_1.0_all.deb")`, "that file holds one 1.0")
	m.fails(`package("one", source = "/srv/none.deb")`, "cannot find file /srv/none.deb")
	m.recipe("link('/srv/new.deb', to = '/srv/one_1.0_all.deb')\npackage('one', source = '/srv/new.deb')")
	m.changed(m.converge("", "--dry-run"), "create link[/srv/new.deb]", "install package[one]")
	m.settles(`package("one", source = "/srv/one_1.0_all.deb")`, "install package[one]")
	m.settles(`package("one", source = "/srv/one_2.0_all.deb", action = "upgrade")`, "upgrade package[one]")
	m.settles(`package("one", source = "/srv/one_1.0_all.deb", action = "upgrade")`)
	m.prints(states("lib one"), "lib 1.0 installed;one 2.0 installed;")
}

func TestAptKeepsChangedConfiguration(t *testing.T) {
	m, _ := debian(t, withConfig("one", "1.0"), withConfig("one", "2.0"), withConfig("one", "3.0"))
	m.sh("apt-get install -y one=1.0; echo mine >/etc/one.conf")
	m.settles(`package("one", version = "2.0")`, "install package[one]")
	m.prints("cat /etc/one.conf", "mine")
	m.settles(`package("one", version = "3.0", overwrite_config_files = True)`, "install package[one]")
	m.prints("cat /etc/one.conf", "3.0")
}

func TestAptFetchesListsWhenThereAreNone(t *testing.T) {
	m, _ := debian(t, pkg{Name: "one"})
	m.sh("rm -r /var/lib/apt/lists/*")
	m.recipe(`package("one")`)
	m.changed(m.converge("", "--dry-run"), "install package[one]")
	m.prints("ls /var/lib/apt/lists", "")
	m.settles(`package("one")`, "install package[one]")
}

func TestAptExtras(t *testing.T) {
	m, _ := debian(t, pkg{Name: "friend"}, pkg{Name: "two"}, pkg{Name: "two", Version: "2.0"}, pkg{
		Name: "one", Control: "Recommends: friend",
		Scripts: map[string]string{"postinst": `. /usr/share/debconf/confmodule; db_get one/name; echo "$RET $MARK" >/srv/answer`},
	})
	m.settles(`package("one", environment = {"MARK": "x"}, extra = {"apt": {"install_recommends": False, "debconf": ["one one/name string first"]}})`,
		"install package[one]")
	m.prints("cat /srv/answer;"+states("friend"), "first x\nfriend  not-installed;")

	m.write(m.cookbook()+"/templates/one.seed", "one one/name string {{ name }}\n")
	m.recipe(`package("one", action = "reconfig", response_file = "one.seed", response_file_variables = {"name": "second"})`)
	m.changed(m.converge(""), "reconfig package[one]")
	m.prints("cat /srv/answer", "second")

	m.sh(`mkdir /srv/backports; cd /srv/repo; cp two_2.0* ../backports
		perl -00 -ne 'print if /two_2/' Packages >../backports/Packages; perl -00 -i -ne 'print unless /two_2/' Packages
		cd ../backports; printf 'Suite: backports\nNotAutomatic: yes\nDate: Sat, 01 Jan 2000 00:00:00 UTC\nSHA256:\n %s %s Packages\n' \
			"$(sha256sum <Packages | cut -c-64)" "$(wc -c <Packages)" >Release
		echo 'deb [trusted=yes] file:/srv/backports ./' >>/etc/apt/sources.list; apt-get update`)
	m.settles(`package("two", action = "upgrade")`, "upgrade package[two]")
	m.prints(states("two"), "two 1.0 installed;")
	m.fails(`package("two", action = "upgrade", default_release = "nosuch")`, "cannot find release nosuch")
	m.settles(`package("two", action = "upgrade", extra = {"apt": {"target_release": "backports"}})`, "upgrade package[two]")
	m.prints(states("two"), "two 2.0 installed;")
}

func TestServiceWithoutSystemd(t *testing.T) {
	m, _ := debian(t)
	m.fails(`service("web", action = "start")`, "it is not running here")
	m.settles(`service("web", action = "start", start_command = "touch /srv/up", status_command = "test -e /srv/up")`, "start service[web]")
}
