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

func swapDevice(m machine) {
	m.sh(`modprobe loop; truncate -s 4M /srv/blank /srv/full; mkfs.ext2 -q /srv/full; losetup /dev/loop6 /srv/blank; losetup /dev/loop7 /srv/full`)
	m.settles(`swap_device("/dev/loop6", persist = True)`, "create swap_device[/dev/loop6]")
	m.prints(`swapon --show=NAME --noheadings; grep loop /etc/fstab`, "/dev/loop6\n/dev/loop6 none swap defaults 0 0")
	m.settles(`swap_device("/dev/loop6", action = "remove")`, "remove swap_device[/dev/loop6]")
	m.fails(`swap_device("/dev/loop7")`, "it holds ext2")
	m.sh(`wipefs -q --all /dev/loop7`)
	m.fails(`swap_device("/dev/loop7")`, "is not blank")
	m.prints(`swapon --show=NAME --noheadings; grep -c loop /etc/fstab || :; losetup -D`, "0")
}
