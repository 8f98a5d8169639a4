//go:build system && linux

package system

import (
	"fmt"
	"strings"
	"testing"
)

// keyOf returns another public key for each digit.
func keyOf(digit int) string {
	return fmt.Sprintf("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4%d", digit)
}

// people returns a recipe in which each person has an account, a key for it and for root, and sudo.
func people(names ...string) string {
	var b strings.Builder
	for _, name := range names {
		n := int(name[0] - 'a')
		fmt.Fprintf(&b, `user(%q, uid = %d, manage_home = True)
ssh_authorized_key(%[1]q, user = %[1]q, key = %[3]q)
ssh_authorized_key("%[1]s as root", user = "root", key = %[3]q)
sudo(%[1]q, users = [%[1]q], nopasswd = True)
`, name, 2000+n, keyOf(n))
	}
	return b.String()
}

const access = `(getent passwd | awk -F: '$3 >= 1000 && $3 < 60000 { print $1 }'; ls /etc/sudoers.d; cat /root/.ssh/* | cut -d' ' -f3-) | xargs`

func TestPurgesTakeWhoeverHasLeft(t *testing.T) {
	m := withSSH(t)
	const (
		first = `purge_users("people", min_uid = 2000, max_uid = 2999, keep = ["guest*"])
purge_authorized_keys("root")
`
		last = `directory("/etc/sudoers.d", purge = True)`
	)
	m.honours(contract{
		setup: `useradd -u 1500 outside; useradd -u 2500 guest1; useradd -m -u 2501 stray; mkdir -p /root/.ssh
			printf '# a b note\r\nfrom="a b" ` + keyOf(8) + ` old' >/root/.ssh/authorized_keys2`,
		recipe: first + people("ann", "bob") + last,
		state:  access + ` | tr -d '\r'; ls /home | xargs`,
		want:   "outside guest1 ann bob ann bob ann as root bob as root b note\nann bob stray",
		drift:  "echo '" + keyOf(9) + " planted' >>/root/.ssh/authorized_keys; useradd -u 2600 planted; touch /etc/sudoers.d/planted",
		remove: first + people("bob") + last,
		gone:   "outside guest1 bob bob bob as root b note\nann bob stray",
	})
	if got := m.started("userdel", "visudo", "getent"); len(got) > 0 {
		t.Errorf("a run with nothing to change started %q", got)
	}

	// What the rest of the node's run list declares is spared.
	m.write(m.cookbook()+"/recipes/purge.star", first+last)
	m.changed(m.converge("", "--run-list", "a::purge"))

	m.sh("useradd -m -u 2700 late")
	m.settles(`purge_users("homes too", min_uid = 2700, manage_home = True)`, "purge purge_users[homes too]")
	m.prints("ls /home | xargs", "ann bob stray")
}

func TestPurgesKeepAWayIn(t *testing.T) {
	m := withSSH(t)
	m.sh(`useradd -m ann; useradd -m bob; useradd -m -s /usr/sbin/nologin robot; useradd -m -e 2001-01-01 past
		for name in ann bob robot past; do mkdir /home/$name/.ssh; echo "$1" >/home/$name/.ssh/authorized_keys; done
		mkdir -p /root/.ssh; echo "command=\"/bin/backup\" $1" >/root/.ssh/authorized_keys
		groupadd ops; gpasswd -M ann,robot,past ops; gpasswd -a bob sudo
		printf 'User_Alias OPS = %%ops\nOPS ALL = (ALL:ALL) \\\n NOPASSWD: ALL\n' >/etc/sudoers.d/ops`, keyOf(1))
	before := m.sh(access)
	for _, recipe := range []string{
		`purge_users("all", keep = ["bob", "robot", "past"])`, `purge_authorized_keys("ann")`, `directory("/etc/sudoers.d", purge = True)`,
		`purge_authorized_keys("ann", path = "/home/ann/.ssh/authorized_keys")`,
	} {
		m.fails(recipe, "no way to log in and become root, which only ann can now", "allow_lockout")
		m.failed(m.converge("", "--dry-run"), "only ann")
	}
	m.fails(`purge_users("all")`, "no way to log in, which only ann, bob can now")
	m.prints(access, before)

	// A password gives bob the rights of the group sudo, but only while sshd lets him in.
	m.sh(`usermod -p '$6$a$b' bob; echo 'DenyUsers b*' >/etc/ssh/sshd_config.d/deny.conf`)
	m.fails(`purge_authorized_keys("ann")`, "only ann")
	m.sh("rm /etc/ssh/sshd_config.d/deny.conf")
	m.settles(`purge_authorized_keys("ann")`, "purge purge_authorized_keys[ann]")

	m.sh("echo '@include /etc/sudoers.d/ops' >>/etc/sudoers; echo >/etc/sudoers.d/ops; chmod 440 /etc/sudoers.d/ops")
	m.fails(`directory("/etc/sudoers.d", purge = True)`, "/etc/sudoers.d/ops")
	m.sh("visudo -c")

	m.settles(`purge_users("all", allow_lockout = True)`+"\n"+`file("/srv/kept", owner = "robot")`,
		"create file[/srv/kept]", "purge purge_users[all]")
	m.prints("getent passwd ann bob past robot | cut -d: -f1", "robot")
}

func TestPurgesFindKeysThroughMatchBlocks(t *testing.T) {
	m := withSSH(t)
	m.sh(`useradd -m ann; mkdir /etc/ssh/keys; cd /etc/ssh/keys; for file in own by-group-ann others; do echo "$1" >$file; done
		printf 'Match User %s\n AuthorizedKeysFile /etc/ssh/keys/%s\n' bob others eve,ann own >/etc/ssh/sshd_config.d/match.conf
		printf 'Match Group ann\n AuthorizedKeysFile /etc/ssh/keys/by-group-%%u\n' >>/etc/ssh/sshd_config.d/match.conf`, keyOf(1))
	m.fails(`purge_authorized_keys("ann")`, "only ann")
	m.settles(`purge_authorized_keys("ann", allow_lockout = True)`, "purge purge_authorized_keys[ann]")
	m.prints(`grep -rl ssh- /etc/ssh/keys`, "/etc/ssh/keys/others")
}

func TestWhatIsNoLongerManagedIsReported(t *testing.T) {
	m := withSSH(t)
	const converge = `cd "$1"; export SIMMER_REPO=repo SIMMER_STATE_DIR=state
		simmer converge $2 >&2; simmer status | sed -n 's/^UNMANAGED \(.*\), created.*/\1/p'`
	m.write(m.folder()+"/repo/nodes/default.json", `{"run_list": ["a"]}`)
	lists := func(recipe, flag string, want ...string) {
		t.Helper()
		m.recipe(recipe)
		if got := m.sh(converge, m.folder(), flag); got != strings.Join(want, "\n") {
			t.Fatalf("status lists:\n%s\nwant %q", got, want)
		}
	}
	const others = `group("crew")
cron_d("job", command = "true")
cron("nightly", command = "true", hour = 1)
`
	lists(people("ann", "bob")+others, "")
	lists(people("bob"), "", "user[ann]", "ssh_authorized_key[ann]", "ssh_authorized_key[ann as root]",
		"file[/etc/sudoers.d/ann] of sudo[ann]", "group[crew]", "cron_d[job]", "cron[nightly]")
	lists(people("bob"), "--prune-all")
	m.prints(access+"; getent group crew || ls /etc/cron.d/job 2>/dev/null || crontab -l | grep nightly || ls /home | xargs", "bob README bob bob as root\nann bob")

	// Once his sudo rule has gone, his key for root is the last way to become root.
	lists(`log("nobody")`, "--prune-all", "ssh_authorized_key[bob as root]")
	m.prints(access, "README bob as root")
}
