//go:build system && linux

package system

import "testing"

// pacmanRepository builds a few packages into /srv/arch, and lists the newest.
const pacmanRepository = `mkdir -p /srv/arch/local /var/lib/pacman; cd /srv/arch
build() {
	printf 'pkgname = %s\npkgver = %s\narch = any\n%s\n' "$@" >.PKGINFO
	tar -czf "$1-$2.pkg.tar.gz" .PKGINFO
	rm -rf local/"$1"-*; mkdir "local/$1-$2"
	printf '%%FILENAME%%\n%s\n\n%%NAME%%\n%s\n\n%%VERSION%%\n%s\n\n%%ARCH%%\nany\n\n%%CSIZE%%\n%s\n\n' \
		"$1-$2.pkg.tar.gz" "$1" "$2" "$(wc -c <"$1-$2.pkg.tar.gz")" >"local/$1-$2/desc"
}
build one 1.0-1 ''; build one 2.0-1 ''; build real 1-1 'provides = virtual'
printf '%%PROVIDES%%\nvirtual\n\n' >>local/real-1-1/desc
(cd local; tar -czf ../mine.db *)
printf '[options]\nSigLevel = Never\n[mine]\nServer = file:///srv/arch\n' >/etc/pacman.conf
`

func TestPacman(t *testing.T) {
	m := withManagers(t)
	const state, old = "pacman --query 2>/dev/null | xargs", "/srv/arch/one-1.0-1.pkg.tar.gz"
	m.honours(contract{
		setup:  pacmanRepository + "pacman --query || true",
		recipe: `package("one", version = "2.0", provider = "pacman")`, state: state, want: "one 2.0-1",
		drift:  "pacman --upgrade --noconfirm " + old,
		remove: `pacman_package("one", action = "purge")`,
	})
	m.walks("pacman_package(%s)", state, [2]string{`"one", source = "` + old + `"`, "one 1.0-1"})
	m.sh(`sed -i '1a IgnorePkg = one' /etc/pacman.conf`)
	m.settles(`pacman_package("one", action = "upgrade")`)
	m.sh(`sed -i /IgnorePkg/d /etc/pacman.conf`)
	m.walks("pacman_package(%s)", state,
		[2]string{`["one", "virtual"], action = "upgrade"`, "one 2.0-1 real 1-1"},
		[2]string{`"one", source = "` + old + `", action = "upgrade"`, "one 2.0-1 real 1-1"},
	)
	m.fails(`pacman_package("nosuch")`, "cannot find package nosuch")
	m.fails(`pacman_package("one", version = "1.0")`, "pacman knows of 2.0-1")
}
