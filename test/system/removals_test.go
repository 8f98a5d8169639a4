//go:build system && linux

package system

import (
	"strings"
	"testing"
)

// A solver is a package manager whose repository has these packages: shop needs lib, which
// needs core, and rival conflicts with shop.
type solver struct {
	resource  string // its type
	reset     string // leaves shop installed, with lib and core as its dependencies
	state     string // prints the names of those that are installed
	automatic string // prints those of them that are not marked as wanted
	cleaning  string // the option that removes unused dependencies too
}

// guardsRemovals checks that nothing goes that the recipe has not named or allowed.
func (m machine) guardsRemovals(s solver) {
	m.Helper()
	recipe := func(text string) string { return strings.ReplaceAll(text, "package(", s.resource+"(") }
	refuses := func(text string, want ...string) {
		m.Helper()
		m.recipe(recipe(text))
		m.failed(m.converge("", "--dry-run"), want...)
		m.failed(m.converge(""), want...)
	}
	reaches := func(text, predicted, want string) {
		m.Helper()
		m.recipe(recipe(text))
		if dry := m.converge("", "--dry-run"); dry.Status != "ok" || !strings.Contains(dry.whole.Stdout, predicted) {
			m.Errorf("a dry run does not say %q\n%v", predicted, dry.whole)
		}
		if r := m.converge(""); r.Status != "ok" {
			m.Fatal(r.whole)
		}
		m.prints(s.state, want)
	}

	m.sh(s.reset)
	refuses(`package("lib", action = "remove")`, `would remove shop too`, `allow_removal = ["shop"]`)
	refuses(`package("shop", action = "nothing")`+"\n"+`package("lib", action = "remove")`, `would remove shop too`)
	refuses(`package("lib", action = "remove")`+"\n"+`package("shop", action = "remove", only_if = "false")`, `would remove shop too`)
	refuses(`package("rival", allow_removal = "other")`, `would remove shop too`)
	refuses(`package("shop", action = "remove", options = "`+s.cleaning+`")`, "would remove core, lib too")
	refuses(`package("lib", action = "remove", allow_removal = True)`+"\n"+`package("shop")`, "shop, which the plan wants installed")
	m.prints(s.state, "core lib shop")

	reaches(`package("rival", allow_removal = "sh*")`, "install rival (also removes shop)", "core lib rival")
	reaches(`package("rival", action = "remove")`+"\n"+`package("core")`, "mark core as wanted", "core lib")
	m.prints(s.automatic, "lib")
	reaches(`package("shop")`, "install shop", "core lib shop")
	reaches(`package("lib", action = "remove")`+"\n"+`package("shop", action = "remove")`, "remove lib (also removes shop)", "core")
	reaches(`package("shop")`, "install shop (also installs lib)", "core lib shop")
}

func TestAptGuardsRemovals(t *testing.T) {
	m, _ := debian(t, pkg{Name: "core"}, pkg{Name: "lib", Control: "Depends: core"}, pkg{Name: "shop", Control: "Depends: lib\nProvides: store"},
		pkg{Name: "rival", Control: "Conflicts: shop\nReplaces: shop"})
	const state = `dpkg-query -W -f '${db:Status-Status} ${Package}\n' core lib rival shop 2>/dev/null | sed -n 's/^installed //p' | xargs`
	m.guardsRemovals(solver{
		resource: "apt_package", state: state, automatic: "apt-mark showauto core lib", cleaning: "--autoremove",
		reset: `apt-get install -y shop; apt-get autoremove -y; echo 'APT::Get::AutomaticRemove "true";' >/etc/apt/apt.conf.d/clean`,
	})
	m.fails(`dpkg_package("/srv/repo/rival_1.0_all.deb")`, "would remove shop too")
	m.fails(`package("store")`+"\n"+`package("lib", action = "remove", allow_removal = True)`, "shop, which the plan wants installed")
	m.fails(`dpkg_package("shop", source = "/srv/repo/shop_1.0_all.deb")`+"\n"+`package("rival", allow_removal = True)`, "which the plan wants")

	// A declared package is spared before its turn has marked it.
	m.settles(`package("shop", action = "remove", options = "--autoremove")`+"\n"+`package("lib")`, "remove package[shop]")
	m.prints(state, "core lib")

	m.recipe(`package("shop")` + "\n" + `package("rival", allow_removal = True)`)
	m.failed(m.converge(""), "shop, which the plan wants installed")
}

const rpmRivals = rpmRepository + `build core 1 ''; build lib 1 'Requires: core'; build shop 1 'Requires: lib'
build rival 1 'Conflicts: shop'; build heir 1 'Obsoletes: real < 2'; createrepo_c --quiet /srv/rpms
`

func (m machine) guardsRPMs(s solver) {
	m.Helper()
	s.state = `rpm -qa --qf '%{NAME}\n' core lib rival shop | sort | xargs`
	m.guardsRemovals(s)
	m.sh("rpm --install /srv/rpms/noarch/real-*")
	m.fails(s.resource+`("heir")`, "would remove real too")
	m.fails(`rpm_package("/srv/rpms/noarch/heir-1-1.noarch.rpm")`, "would remove real too")
	m.settles(s.resource+`("heir", allow_removal = ["real"])`, "install "+s.resource+"[heir]")
}

func TestDnfGuardsRemovals(t *testing.T) {
	m := withDnf(t)
	m.sh(rpmRivals + dnfSetup + `printf '[local]\nbaseurl=file:///srv/rpms\ngpgcheck=0\n' >/etc/yum.repos.d/local.repo`)
	m.guardsRPMs(solver{
		resource: "dnf_package", reset: "dnf -y install shop", cleaning: "--setopt=clean_requirements_on_remove=True",
		automatic: `dnf -q repoquery --installed --qf '%{name} %{reason}' | sed -n 's/ dependency//p'`,
	})
}

func TestZypperGuardsRemovals(t *testing.T) {
	m := withManagers(t)
	m.sh(rpmRivals + `printf '[main]\ngpgcheck=off\nsolver.cleandepsOnRemove=true\n' >/etc/zypp/zypp.conf; zypper addrepo --no-gpgcheck /srv/rpms local`)
	m.guardsRPMs(solver{
		resource: "zypper_package", reset: "zypper -n install shop", cleaning: "--clean-deps",
		automatic: `grep -x -e core -e lib /var/lib/zypp/AutoInstalled`,
	})
}

func TestPacmanGuardsRemovals(t *testing.T) {
	m := withManagers(t)
	m.sh(pacmanRepository + `build core 1-1 ''; build lib 1-1 'depend = core'; build shop 1-1 'depend = lib'; build rival 1-1 'conflict = shop<2'
		printf '%%DEPENDS%%\ncore\n\n' >>local/lib-1-1/desc; printf '%%DEPENDS%%\nlib\n\n' >>local/shop-1-1/desc
		printf '%%CONFLICTS%%\nshop<2\n\n' >>local/rival-1-1/desc; cd local; tar -czf ../mine.db *`)
	m.guardsRemovals(solver{
		resource: "pacman_package", reset: "pacman -Sy --noconfirm shop", cleaning: "-ns",
		state: "pacman -Qq | xargs", automatic: "pacman -Qqd",
	})
	m.fails(`pacman_package("rival", source = "/srv/arch/rival-1-1.pkg.tar.gz")`, "would remove shop too")
}
