//go:build system && linux

package system

import (
	"os"
	"testing"

	"simmer/test/testhost"
)

// ebuildRepository sets Portage up with a few packages that need no compiler.
const ebuildRepository = `repo=/var/db/repos/local
useradd --system --user-group portage; : >/opt/portage/cnf/repos.conf
printf '#!/bin/sh\nPYTHONPATH=/opt/portage/lib exec python3 /opt/portage/bin/emerge "$@"\n' >/usr/bin/emerge; chmod +x /usr/bin/emerge
ln -s python3 /usr/bin/python
mkdir -p $repo/profiles/default $repo/metadata /etc/portage /var/db/pkg /var/lib/portage /var/tmp/portage
echo local >$repo/profiles/repo_name; printf 'app-misc\napp-vim\n' >$repo/profiles/categories; echo amd64 >$repo/profiles/arch.list
printf 'masters =\nthin-manifests = true\n' >$repo/metadata/layout.conf
printf 'ARCH=amd64\nACCEPT_KEYWORDS=amd64\nCHOST=x86_64-pc-linux-gnu\n' >$repo/profiles/default/make.defaults
ln -s $repo/profiles/default /etc/portage/make.profile
printf '[DEFAULT]\nmain-repo = local\n[local]\nlocation = %s\n' $repo >/etc/portage/repos.conf
printf 'FEATURES="-sandbox -usersandbox -ipc-sandbox -network-sandbox -pid-sandbox -userpriv -news -merge-sync"\nCLEAN_DELAY=0\n' >/etc/portage/make.conf
ebuild() {
	mkdir -p $repo/$1
	printf 'EAPI=8\nDESCRIPTION=t\nSLOT=0\nKEYWORDS=amd64\nS=$WORKDIR\npkg_config() { touch /srv/configured; }\n%s\n' "$3" >$repo/$1/${1#*/}-$2.ebuild
}
ebuild app-misc/one 1.0 'IUSE="ldap +ipv6"'; ebuild app-misc/one 2.0-r1 'IUSE="ldap +ipv6"'; ebuild app-misc/one 3.0 'KEYWORDS=~amd64'
ebuild app-misc/lib 1 'SLOT=1/1.5'; ebuild app-misc/lib 2 'SLOT=2'
ebuild app-misc/front 1 'RDEPEND="app-misc/lib:1"'
ebuild app-misc/rival 1 'RDEPEND="!app-misc/lib:2"'
ebuild app-misc/screen 1; ebuild app-vim/screen 1
`

// TestPortage needs a checkout of Portage, which Debian does not package.
func TestPortage(t *testing.T) {
	checkout := os.Getenv("SIMMER_TEST_PORTAGE")
	if checkout == "" {
		t.Skip("set SIMMER_TEST_PORTAGE to a checkout of Portage")
	}
	gentoo := func(t *testing.T) machine {
		m := withTools(t, "bzip2", "python3")
		m.host.(*testhost.Root).CopyIn(checkout, "/opt/portage")
		m.sh(ebuildRepository)
		return m
	}
	const (
		call  = `package(%s, provider = "gentoo")`
		state = `cd /var/db/pkg; for p in */*; do [ ! -e $p ] || echo ${p#*/} $(grep -ow 'ldap\|ipv6' $p/USE); done | xargs`
		world = "xargs </var/lib/portage/world"
	)
	t.Run("versions", func(t *testing.T) {
		m := gentoo(t)
		m.walks(call, state,
			[2]string{`"one", version = "1.0-r0"`, "one-1.0 ipv6"},
			[2]string{`"app-misc/one", extra = {"gentoo": {"use": ["ldap", "-ipv6"]}}`, "one-1.0 ldap"},
			[2]string{`"app-misc/one", action = "upgrade", extra = {"gentoo": {"use": []}}`, "one-2.0-r1 ipv6"},
			[2]string{`"app-misc/one", action = "upgrade", extra = {"gentoo": {"keywords": "~amd64"}}`, "one-3.0"},
			[2]string{`"app-misc/one", version = "1.0"`, "one-1.0 ipv6"},
		)
		m.recipe(`package("one", provider = "gentoo", action = "reconfig")`)
		m.changed(m.converge(""), "reconfig package[one]")
		m.sh("test -e /srv/configured")
		m.sh("rm /var/db/repos/local/app-misc/one/one-1.0.ebuild")
		m.walks(call, state, [2]string{`"app-misc/one", extra = {"gentoo": {"use": ["ldap", "other"], "keywords": []}}`, "one-2.0-r1 ipv6 ldap"})
		m.walks(call, state+"; ls /etc/portage/package.use", [2]string{`"app-misc/one", action = "purge"`, ""})
	})
	t.Run("neighbours", func(t *testing.T) {
		m := gentoo(t)
		m.walks(call, state+";"+world,
			[2]string{`"app-misc/front"`, "front-1 lib-1\napp-misc/front"},
			[2]string{`"app-misc/lib:2"`, "front-1 lib-1 lib-2\napp-misc/front app-misc/lib:2"},
			[2]string{`"app-misc/lib:1"`, "front-1 lib-1 lib-2\napp-misc/front app-misc/lib:1 app-misc/lib:2"},
		)
		m.fails(`package("app-misc/lib:1", provider = "gentoo", action = "remove")`, "app-misc/front-1 requires")
		m.prints(world, "app-misc/front app-misc/lib:1 app-misc/lib:2")
		m.fails(`package("screen", provider = "gentoo")`, "ambiguous")
		m.fails(`package("nosuch", provider = "gentoo")`, "no ebuilds")
		m.sh("emerge --deselect app-misc/lib:2")
		m.fails(`package("app-misc/rival", provider = "gentoo")`, "would remove app-misc/lib too")
		m.walks(call, state,
			[2]string{`"app-misc/rival", allow_removal = "app-misc/lib"`, "front-1 lib-1 rival-1"},
			[2]string{`["app-misc/lib", "app-misc/front"], action = "remove"`, "rival-1"},
		)
	})
}
