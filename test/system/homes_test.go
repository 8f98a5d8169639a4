//go:build system && linux

package system

import (
	"strings"
	"testing"
)

func TestHomeMovesOnlyIfItIsTheAccountsOwn(t *testing.T) {
	m := server(t)
	m.sh(`useradd -m ann; echo thesis >/home/ann/work
		useradd -m -d /srv/both one; useradd -d /srv/both two
		useradd -m -d /srv/team lead; useradd -m -d /srv/team/sam sam
		useradd -m mounted; mkdir /home/mounted/data /srv/data`)
	m.settles(`user("ann", home = "/srv/new/ann", manage_home = True)`, "create user[ann]")
	m.prints("cat /srv/new/ann/work; ls /home", "thesis\nmounted")
	m.fails(`user("ann", home = "/srv/new/ann/inner", manage_home = True)`, "into itself")

	m.settles(`[user(name, home = "/srv/new/" + name, manage_home = True) for name in ["daemon", "one"]]`, "create user[daemon]", "create user[one]")
	m.prints("stat -c %U /usr/sbin/useradd /srv/both/.profile /srv/new/daemon /srv/new/one | xargs", "root one daemon one")

	m.fails(`user("lead", home = "/srv/new/lead", manage_home = True)`, "it holds the home of sam")
	m.recipe(`user("mounted", home = "/srv/new/mounted", manage_home = True)`)
	m.failed(m.converge("mount --bind /srv/data /home/mounted/data;"), "it holds a mount at /home/mounted/data")
	m.prints("getent passwd lead mounted | cut -d: -f6 | xargs", "/srv/team /home/mounted")
}

func TestHomeIsDeletedOnlyIfItIsTheAccountsOwn(t *testing.T) {
	m := server(t)
	m.sh(`useradd -m ann; echo thesis >/home/ann/work; echo mail >/var/mail/ann; chown ann /var/mail/ann
		useradd -m -d /srv/team lead; useradd -m -d /srv/team/sam sam
		useradd -m mounted; mkdir /home/mounted/data /srv/data; touch /srv/data/kept
		useradd -d /opt greedy; chown greedy /opt
		useradd -d /home/linked linked; install -d -o linked /srv/target; ln -s /srv/target /home/linked`)
	names := []string{"ann", "lead", "mounted", "greedy", "linked", "daemon"}
	m.recipe(`[user(name, action = "remove", manage_home = True, force = True) for name in "` + strings.Join(names, " ") + `".split()]`)
	var removals []string
	for _, name := range names {
		removals = append(removals, "remove user["+name+"]")
	}
	m.changed(m.converge("mount --bind /srv/data /home/mounted/data;"), removals...)
	m.prints("getent passwd "+strings.Join(names, " ")+" || ls /home /var/mail | xargs", "/home: linked mounted /var/mail:")
	m.sh("ls /srv/team/sam/.profile /srv/data/kept /opt /srv/target /usr/sbin/useradd")

	m.sh(`for path in /home/ann /var/mail/ann; do simmer restore --state-dir "$1/state" $path; done`, m.folder())
	m.prints("cat /home/ann/work /var/mail/ann; ls /home/ann/.profile", "thesis\nmail\n/home/ann/.profile")
}

func TestPruningKeepsAHomeThatWasUsed(t *testing.T) {
	m := server(t)
	m.write(m.folder()+"/repo/nodes/default.json", `{"run_list": ["a"]}`)
	converge := "simmer converge --prune --repo " + m.folder() + "/repo --state-dir " + m.folder() + "/state"
	m.recipe(`owns(directory("/srv/site"), [user(name, manage_home = True) for name in ["ann", "bob", "eve"]])`)
	m.sh(converge + "; echo thesis >/home/ann/work; echo alias >>/home/eve/.profile")
	m.recipe(`directory("/srv/site")`)
	m.sh(converge)
	m.prints("ls /home | xargs; cat /home/ann/work; getent passwd bob || :", "ann eve\nthesis")
}
