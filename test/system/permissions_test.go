//go:build system && linux

package system

import "testing"

func TestPermissions(t *testing.T) {
	m := withTools(t, "acl")
	const acls = `getfacl --omit-header --absolute-names --no-effective /srv/t /srv/t/sub/data | xargs`
	m.sh(`mkdir -p /srv/t/sub; touch /srv/t/sub/data /srv/t/suid /srv/out; chmod 4755 /srv/t/suid; ln -s /srv/out /srv/t/link; setfacl -m u:games:rwx /srv/t/sub/data`)
	before := m.sh(acls)
	m.settles(`permissions("/srv/t", owner = "daemon", group = "mail", mode = "go-w,o=", acl = ["group:adm:rwX", "user:nobody:r"],
    default_acl = ["group:adm:rX"], recursive = True)`, "set permissions[/srv/t]")
	m.prints(acls, "user::rwx user:nobody:r-- group::r-x group:adm:rwx mask::rwx other::--- "+
		"default:user::rwx default:group::r-x default:group:adm:r-x default:mask::r-x default:other::--- "+
		"user::rw- user:nobody:r-- group::r-- group:adm:rw- mask::rw- other::---")
	m.prints(`stat -c '%U:%G %a' /srv/t/suid /srv/out; stat -c %U /srv/t/link`, "daemon:mail 770\nroot:root 644\ndaemon")

	m.sh(`simmer undo --state-dir ` + m.folder() + `/state`)
	m.prints(acls, before)

	m.settles(`permissions("/srv/t/sub/data", acl = [])`, "set permissions[/srv/t/sub/data]")
	m.prints(`getfacl --omit-header --absolute-names /srv/t/sub/data | xargs`, "user::rw- group::r-- other::r--")
	m.settles(`permissions("/srv/t/sub", mode = "0700", files_mode = "0600", recursive = True)`, "set permissions[/srv/t/sub]")
	m.prints(`stat -c %a /srv/t/sub /srv/t/sub/data`, "700\n600")
	m.fails(`permissions("/usr", owner = "daemon", recursive = True)`, "it is a system folder")
	m.fails(`permissions("/srv/t", acl = ["user:nobdy:r"])`, "nobdy")

	// Of two resources that give one file its owner, the later has its way.
	m.recipe(`file("/srv/t/own", owner = "games")` + "\n" + `permissions("/srv/t", owner = "daemon", recursive = True)`)
	m.converge("")
	m.changed(m.converge(""))
	m.prints(`stat -c %U /srv/t/own`, "daemon")
}

func TestPermissionsKeepToWhatIsDeclared(t *testing.T) {
	m := withTools(t, "acl")
	acl := func(path string) string {
		return `getfacl --omit-header --absolute-names --no-effective ` + path + ` | xargs`
	}

	// Hard links within the tree go along. A bind mount is not entered, and the loss of a set-id bit is shown.
	m.sh(`mkdir -p /srv/t/a /srv/t/bound /srv/other; touch /srv/t/a/f /srv/t/suid; ln /srv/t/a/f /srv/t/g; chmod 4755 /srv/t/suid`)
	m.prints(`mount --bind /srv/other /srv/t/bound
simmer resource permissions /srv/t owner=daemon recursive=true | grep -o 'mode 4755.*'; umount /srv/t/bound
stat -c %U /srv/t/g /srv/other`, "mode 4755 -> owner daemon, mode 0755)\ndaemon\nroot")

	// What the old mask withheld does not come into force.
	m.sh(`touch /srv/masked; setfacl -m g::rw,u:games:rw,m::r /srv/masked; mkdir /srv/d; setfacl -m u:games:rwx,m::rx /srv/d`)
	m.settles(`permissions("/srv/masked", acl = [])`, "set permissions[/srv/masked]")
	m.prints(acl("/srv/masked"), "user::rw- group::r-- other::r--")
	const handsOn = `permissions("/srv/d", default_acl = ["group:adm:rwX"])`
	m.settles(handsOn, "set permissions[/srv/d]")
	m.prints(`stat -c %a /srv/d`, "755")

	// A file that is born under the default ACL is as it should be, and does not become executable.
	m.settles(`permissions("/srv/d", acl = ["group:adm:rwX"], default_acl = ["group:adm:rwX"], recursive = True)`, "set permissions[/srv/d]")
	m.sh(`touch /srv/d/new`)
	m.changed(m.converge(""))

	// An ACL and another resource's mode settle in one run, in either order.
	m.sh(`touch /srv/first /srv/second /srv/third`)
	m.recipe(`file("/srv/first", mode = "0600")
permissions("/srv/first", acl = ["user:games:r"])
permissions("/srv/second", acl = ["user:games:r"])
file("/srv/second", mode = "0660")
permissions("/srv/third", acl = ["user:games:r"])
permissions("later", path = "/srv/third", acl = ["user:mail:r"])`)
	m.converge("")
	m.changed(m.converge(""))
	m.prints(`getfacl --absolute-names /srv/first /srv/second /srv/third | grep '^user:[a-z]' | xargs`, "user:games:r-- user:games:r-- user:mail:r--")
}

func swapDevice(m machine) {
	m.sh(`modprobe loop; truncate -s 4M /srv/blank /srv/full; mkfs.minix /srv/full; losetup /dev/loop6 /srv/blank; losetup /dev/loop7 /srv/full`)
	m.settles(`swap_device("/dev/loop6", persist = True)`, "create swap_device[/dev/loop6]")
	m.prints(`swapon --show=NAME --noheadings; grep loop /etc/fstab`, "/dev/loop6\n/dev/loop6 none swap defaults 0 0")
	m.settles(`swap_device("/dev/loop6", action = "remove")`, "remove swap_device[/dev/loop6]")
	m.fails(`swap_device("/dev/loop7")`, "it holds minix")
	m.sh(`wipefs -q --all /dev/loop7`)
	m.fails(`swap_device("/dev/loop7")`, "is not blank")
	m.prints(`swapon --show=NAME --noheadings; grep -c loop /etc/fstab || :; losetup -D`, "0")
}
