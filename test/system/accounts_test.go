//go:build system && linux

package system

import (
	"fmt"
	"strings"
	"testing"
)

const (
	annsKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"
	bobsKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4g"
)

// serverPackages make the one layer that the tests of accounts and system settings share.
func serverPackages() []string {
	return []string{"cron", "locales", "logrotate", "openssh-client", "postgresql", "procps", "sudo", "tzdata"}
}

func server(t *testing.T) machine { return withTools(t, serverPackages()...) }

func TestUser(t *testing.T) {
	m := server(t)
	m.honours(contract{
		recipe: `user("ann", uid = 4000, gid = "staff", comment = "-Ann O'Neil", home = "/srv/homes/ann", manage_home = True, shell = "/bin/bash",
			password = "$6$salt$hash", system = True, expire_date = "2040-01-02", inactive = 7, groups = ["adm"])`,
		state:  `getent passwd ann || :; getent shadow ann | cut -d: -f2,7,8; id -Gn ann 2>/dev/null || :; stat -c %U /srv/homes/* 2>/dev/null || :`,
		want:   "ann:x:4000:50:-Ann O'Neil:/srv/homes/ann:/bin/bash\n$6$salt$hash:7:25568\nstaff adm\nann",
		drift:  `usermod -u 4001 -g users -c x -s /bin/sh -p '$6$other' -e '' -f -1 -G '' -m -d /srv/homes/moved ann`,
		remove: `user("ann", action = "remove", manage_home = True)`,
	})

	const bob = `user("bob", manage_home = True, password = "$6$%s", action = ["create", "%s"])`
	const hash = "getent shadow bob | cut -d: -f2"
	m.sh("groupadd bob")
	m.settles(fmt.Sprintf(bob, "one", "lock"), "create user[bob]", "lock user[bob]")
	m.settles(fmt.Sprintf(bob, "two", "lock"), "create user[bob]")
	m.prints(hash, "!$6$two")
	m.sh("rm -r /home/bob")
	m.settles(fmt.Sprintf(bob, "two", "unlock"), "create user[bob]", "unlock user[bob]")
	m.prints(hash+"; stat -c %U:%G /home/bob", "$6$two\nbob:bob")

	m.settles(`user("daemon", action = "unlock")` + "\n" + `user("nosuch", action = "manage", shell = "/bin/sh")`)
	m.fails(`user("nosuch", action = "modify")`, "cannot find user nosuch")
	m.fails(`user("eve", comment = deferred(["printf", "a\\nroot"]))`, "must be one line")
}

func TestPasswordStaysOutOfArgumentsAndOutput(t *testing.T) {
	m := server(t)
	m.sh(`mkdir /spies; for tool in useradd usermod chpasswd; do
		printf '#!/bin/sh\necho "$0 $*" >>/spies/log\nexec /usr/sbin/%s "$@"\n' $tool >/spies/$tool; chmod +x /spies/$tool; done`)
	m.recipe(`user("ann", password = "$6$hush$hush")`)
	for _, flag := range []string{"--dry-run", "--verbose"} {
		r := m.converge("PATH=/spies:$PATH", flag)
		m.changed(r, "create user[ann]")
		if strings.Contains(r.whole.String(), "hush") {
			t.Errorf("the output has the hash\n%v", r.whole)
		}
	}
	m.prints("cat /spies/log; getent shadow ann | cut -d: -f2", "/spies/useradd --no-create-home -- ann\n/spies/chpasswd --encrypted\n$6$hush$hush")
}

func TestGroup(t *testing.T) {
	m := server(t)
	m.honours(contract{
		setup:  "useradd ann; useradd bob",
		recipe: `group("docker", gid = "9000", members = ["ann"], excluded_members = "bob")`,
		state:  "getent group docker || :",
		want:   "docker:x:9000:ann",
		drift:  "groupmod -g 9001 docker; gpasswd -M bob docker",
		remove: `group("docker", action = "remove")`,
	})
	m.fails(`group("new", members = ["nosuch"])`, "cannot find user nosuch")
	m.prints("getent group new || :", "")
}

func TestMembershipIsAddedUnlessExact(t *testing.T) {
	m := server(t)
	m.sh("groupadd docker; useradd -G sudo ann; useradd bob")
	m.settles("user('ann', groups = ['docker'])\ngroup('sudo', members = ['bob'], append = True)", "create user[ann]", "create group[sudo]")
	const state = "getent group sudo docker | cut -d: -f1,4"
	m.prints(state, "sudo:ann,bob\ndocker:ann")

	const exact = "user('ann', groups = ['docker'], append = False)\ngroup('sudo', members = [], append = False)"
	m.recipe(exact)
	for _, want := range []string{"take ann out of group sudo", "take bob out of group sudo"} {
		if dry := m.converge("", "--dry-run"); !strings.Contains(dry.whole.Stdout, want) {
			t.Errorf("a dry run does not say %q\n%v", want, dry.whole)
		}
	}
	m.settles(exact, "create user[ann]", "create group[sudo]")
	m.prints(state, "sudo:\ndocker:ann")
}

func TestAccountsResolveAtTheirTurn(t *testing.T) {
	m := server(t)
	m.reaches(contract{state: "stat -c '%U %g' /srv/owned 2>/dev/null || :"}, `group("app", gid = 9000)
user("app", gid = "9000", manage_home = True)
group("adm", members = ["app"])
file("/srv/owned", owner = "app", group = "9000")
ssh_authorized_key("ann", user = "app", key = "`+annsKey+`")
cron("job", user = "app", command = "true")
cron_d("job", user = "app", command = "true")`, "app 9000")

	// The stand-in is for a name service such as LDAP, which knows one more account.
	m.sh(`printf '#!/bin/sh\n[ "$*" = "passwd far" ] || exec /usr/bin/getent "$@"\necho far:x:7000:7000::/home/far:/bin/sh\n' >/usr/local/bin/getent; chmod +x /usr/local/bin/getent`)
	m.settles("user('far', shell = '/bin/sh')\nfile('/srv/far', owner = 'far')", "create file[/srv/far]")
	m.prints("stat -c %u /srv/far; grep -c ^far: /etc/passwd || :", "7000\n0")
	m.fails("user('far', shell = '/bin/bash')", "comes from a name service")
}

func TestSettledAccountsStartNoProcess(t *testing.T) {
	m := server(t)
	m.recipe(`group("team")
for i in range(30):
    user("u%d" % i, uid = 5000 + i, gid = "team", groups = ["adm"], password = "$6$a$b", shell = "/bin/sh", manage_home = True)
    ssh_authorized_key("ann", user = "u%d" % i, key = "` + annsKey + `")
group("staff", members = ["u1", "u2"])
user("gone", action = "remove")`)
	if r := m.converge(""); r.Status != "ok" {
		t.Fatal(r.whole)
	}
	if got := m.started("getent", "id", "useradd", "usermod", "userdel", "chpasswd", "gpasswd", "groupadd", "groupmod"); len(got) > 0 {
		t.Errorf("started %q, want nothing", got)
	}
}

func TestAuthorizedKey(t *testing.T) {
	m := server(t)
	const recipe = `ssh_authorized_key("ann", user = "app", key = "` + annsKey + `", options = ['command="echo a, b"', "no-pty"], action = %q)`
	m.honours(contract{
		setup:  "useradd -m app",
		recipe: fmt.Sprintf(recipe, "create"),
		state:  `cd /home/app; stat -c '%U %a' .ssh .ssh/* 2>/dev/null || exit 0; cat .ssh/*; ssh-keygen -lf .ssh/authorized_keys 2>/dev/null | cut -d' ' -f3`,
		want:   "app 700\napp 600\ncommand=\"echo a, b\",no-pty " + annsKey + " ann\nann",
		drift:  `cd /home/app/.ssh; chmod 777 . *; sed -i 's/,no-pty//' *`,
		remove: fmt.Sprintf(recipe, "delete"),
		gone:   "app 700\napp 600",
	})
	m.sh("mkdir -p /root/.ssh; rm -r /home/app/.ssh; ln -s /root/.ssh /home/app/.ssh; chown -h app /home/app/.ssh")
	m.fails(fmt.Sprintf(recipe, "create"), "a link on the way belongs to user")
	m.prints("ls /root/.ssh", "")
}

// sshd serves one login on its standard input, and logs whether it could use the key's options.
func TestKeyOptionsAsSSHDReadsThem(t *testing.T) {
	m := withServers(t)
	m.sh("cd /root; ssh-keygen -q -t ed25519 -N '' -f k")
	const refuses = `cd /root; mkdir -p /run/sshd; echo "$1 $(cat k.pub)" >keys; : >log
		ssh -i k -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null \
			-o ProxyCommand='/usr/sbin/sshd -i -f /dev/null -h /root/k -E /root/log -o LogLevel=DEBUG -o AuthorizedKeysFile=/root/keys' \
			here true >/dev/null 2>&1 || :
		grep -q 'trying public key file' log
		grep -q 'bad key options\|invalid from criteria\|principals on non-CA' log && echo true || echo false`
	for _, option := range strings.Fields(`No-X11-Forwarding no-touch-required verify-required no-ptty no-restrict no-pty="a" command
		expiry-time="20991231Z" expiry-time="2099-12-31" permitopen="[::1]:22" permitopen="a:ssh" permitopen="a" permitlisten="80"
		environment="A=" environment="A" tunnel="1" tunnel="x" principals="a"`) {
		m.recipe(fmt.Sprintf("ssh_authorized_key('a', user = 'root', key = %q, options = [%q])", annsKey, option))
		refused := m.host.Run(`simmer compile --run-list a --repo "$1/repo"`, m.folder()).Status != 0
		if bySSHD := m.sh(refuses, option); bySSHD != fmt.Sprint(refused) {
			t.Errorf("%s: refused by sshd: %s, by simmer: %v", option, bySSHD, refused)
		}
	}
}

func TestOneKeyForTwoSources(t *testing.T) {
	m := server(t)
	line := func(name, options string) string {
		return fmt.Sprintf("ssh_authorized_key(%q, user = 'root', key = %q, options = [%s])\n", name, annsKey, options)
	}
	const lines = "cut -d' ' -f1 /root/.ssh/authorized_keys | xargs"
	lab := line("lab", `'from="192.0.2.2"'`)
	m.settles(line("any", "'restrict'")+line("office", `'from="192.0.2.1"'`)+lab,
		"create ssh_authorized_key[any]", "create ssh_authorized_key[office]", "create ssh_authorized_key[lab]")
	m.prints(lines, "from=192.0.2.1 from=192.0.2.2 restrict")
	m.settles(lab, "create ssh_authorized_key[lab]")
	m.prints(lines, "from=192.0.2.2")
}

func TestKnownHost(t *testing.T) {
	m := server(t)
	const recipe = `ssh_known_hosts_entry("git.example.com", port = 2222, hash_entries = True, key = "` + annsKey + `", action = %q)`
	m.honours(contract{
		setup:  "echo 'other,[git.example.com]:2222 " + bobsKey + "' >/etc/ssh/ssh_known_hosts",
		recipe: fmt.Sprintf(recipe, "create"),
		state:  `cd /etc/ssh; ssh-keygen -F '[git.example.com]:2222' -f ssh_known_hosts | grep -v '^#' | cut -d' ' -f2-; grep -v '^|' ssh_known_hosts`,
		want:   annsKey + "\nother " + bobsKey,
		drift:  "sed -i 's/R4f$/R4g/' /etc/ssh/ssh_known_hosts",
		remove: fmt.Sprintf(recipe, "delete"),
		gone:   "other " + bobsKey,
	})
	// The root has a network of its own, on which nothing listens.
	m.fails(`ssh_known_hosts_entry("127.0.0.1", key_type = "ed25519")`, "the host did not offer one")
}

func TestSudo(t *testing.T) {
	m := server(t)
	m.honours(contract{
		setup: "useradd ann",
		recipe: `sudo("ann.ops", users = "ann", groups = ["staff"], runas = "root", nopasswd = True, defaults = ["!requiretty"], env_keep_add = ["EDITOR"],
			commands = ["/usr/bin/echo a,b c=d:e #f", "WEB"], command_aliases = [{"name": "web", "command_list": ["/usr/bin/true"]}])`,
		state:   `may() { sudo -l -U ann "$@" 2>/dev/null || :; }; may /usr/bin/echo a,b c=d:e '#f'; may /usr/bin/echo a,b c=d:e; may /usr/bin/true; stat -c %a /etc/sudoers.d/ann* 2>/dev/null || :`,
		want:    "/usr/bin/echo a,b c=d:e #f\n/usr/bin/true\n440",
		drift:   "echo 'ann ALL=(ALL) ALL' >/etc/sudoers.d/ann__ops",
		remove:  `sudo("ann.ops", action = "delete")`,
		scratch: []string{"/run"},
	})
	m.write(m.cookbook()+"/templates/rule.j2", "{{ who }} ALL=(ALL) /usr/bin/id\n")
	m.settles(`sudo("ann", template = "rule.j2", variables = {"who": "ann"})`, "create sudo[ann]")
	m.recipe(`sudo("ann", users = ["ann"], commands = ["not a path"])`)
	if r := m.converge(""); r.Status != "failed" || !strings.Contains(r.whole.Stdout, "verify rejected") {
		t.Errorf("visudo did not refuse the file\n%v", r.whole)
	}
	m.prints("cd /etc/sudoers.d; ls -A; cat ann", "README\nann\nann ALL=(ALL) /usr/bin/id")
}

func TestSudoIsCheckedWhole(t *testing.T) {
	m := server(t)
	m.sh("useradd ann; useradd bob; useradd eve; echo 'domain admins:x:5000:eve' >>/etc/group")
	rule := func(name, user, alias string) string {
		return fmt.Sprintf("sudo(%q, users = %q, commands = ['GO'], command_aliases = [{'name': %q, 'command_list': ['/usr/bin/id']}])\n",
			name, user, alias)
	}
	refused := func(recipe, want string) {
		t.Helper()
		const state = "cd /etc/sudoers.d; ls -A; cat *"
		before := m.sh(state)
		m.recipe(recipe)
		if r := m.converge(""); r.Status != "failed" || !strings.Contains(r.whole.Stdout, want) {
			t.Errorf("%s does not fail with %q\n%v", recipe, want, r.whole)
		}
		m.prints(state, before)
	}
	refused(rule("b", "bob", "OTHER"), "referenced but not defined")
	m.settles(rule("b", "bob", "OTHER")+rule("m", "ann", "GO"), "create sudo[b]", "create sudo[m]")
	refused(rule("b", "bob", "GO"), "already defined")
	refused(rule("z", "bob", "GO"), "already defined")

	// Neither another file's fault nor Puppet's old rule outlasts a change of rights.
	m.write("/etc/sudoers.d/broken", "not a rule\n")
	m.write("/etc/sudoers.d/10_ad", "# This file is managed by Puppet; changes may be overwritten\neve ALL=(ALL) /usr/bin/env\n")
	m.settles(`sudo("ad", users = "CORP\\eve", groups = ["domain admins"], commands = ["/usr/bin/w"], defaults = ["!lecture"])`, "create sudo[ad]")
	m.prints("sudo -l -U eve 2>/dev/null | grep -o '/usr/bin/[a-z]*$\\|!lecture' | xargs", "!lecture /usr/bin/w")
	m.prints("grep -c '^CORP\\\\\\\\eve ' /etc/sudoers.d/ad", "1")

	m.sh("sed -i /includedir/d /etc/sudoers")
	refused(rule("m", "ann", "GO"), "sudo does not read that folder")
	m.sh("echo '#include local' >>/etc/sudoers; echo '@includedir /etc/sudoers.d/' >/etc/local")
	m.settles(rule("m", "ann", "GO"))
}

func TestMissingToolsNameTheirPackages(t *testing.T) {
	m := withTools(t)
	m.sh("rm -f /usr/bin/crontab /usr/sbin/useradd")
	for recipe, want := range map[string]string{
		`sudo("a", users = "root")`:          "package sudo",
		`cron("a", command = "true")`:        "package cron",
		`cron_d("a", command = "true")`:      "package cron",
		`timezone("Europe/Madrid")`:          "package tzdata",
		`locale("a", lang = "es_ES.UTF-8")`:  "package locales",
		`ssh_known_hosts_entry("localhost")`: "package openssh-client",
		`user("ann")`:                        "package passwd",
	} {
		m.recipe(recipe)
		if r := m.converge("", "--dry-run"); r.Status != "failed" || !strings.Contains(r.whole.Stdout, want) {
			t.Errorf("%s does not fail with %q\n%v", recipe, want, r.whole)
		}
		m.recipe("package('nginx-light')\n" + recipe)
		if r := m.converge("", "--dry-run"); r.Status != "ok" {
			t.Errorf("after a pending package, a dry run of %s fails\n%v", recipe, r.whole)
		}
	}
}

func TestADryRunSeesPendingAccounts(t *testing.T) {
	m := server(t)
	const sound = `group("oncall")
user("mira", groups = ["oncall"], manage_home = True)
group("oncall")
cron("job", user = "mira", command = "true")
execute("true", user = "mira", not_if = "true")
`
	const plain = `group("oncall")
user("mira", groups = ["oncall"])
`
	m.recipe(sound + `file("/srv/hers", owner = "mira", group = "oncall")`)
	dry := m.converge("", "--dry-run")
	for _, want := range []string{"add mira to group oncall", "owner mira, group oncall"} {
		if dry.Status != "ok" || !strings.Contains(dry.whole.Stdout, want) {
			t.Errorf("a dry run does not say %q\n%v", want, dry.whole)
		}
	}
	if got := strings.Count(dry.whole.Stdout, "create group oncall"); got != 1 {
		t.Errorf("the group is made %d times\n%v", got, dry.whole)
	}
	for mistake, want := range map[string]string{
		`user("noor", groups = ["oncal"])`:                                                "cannot find group oncal",
		`group("adm", members = ["mria"], append = True)`:                                 "cannot find user mria",
		`file("/srv/hers", owner = "mria")`:                                               "cannot find user mria",
		`file("/srv/nowhere/hers")`:                                                       "cannot find folder /srv/nowhere",
		`user("daemon", action = "remove")` + "\n" + `file("/srv/its", owner = "daemon")`: "cannot find user daemon",
	} {
		m.recipe(plain + mistake)
		if dry := m.converge("", "--dry-run"); dry.Status == "ok" || !strings.Contains(dry.whole.Stdout, want) {
			t.Errorf("a dry run of %s does not fail with %q\n%v", mistake, want, dry.whole)
		}
	}

	// A command may make any account, so the dry run says that it cannot tell.
	m.recipe(`execute("groupadd late")` + "\n" + `user("noor", groups = ["late"])`)
	if dry := m.converge("", "--dry-run"); dry.Status != "ok" || !strings.Contains(dry.whole.Stdout, `"unchecked": 1`) {
		t.Errorf("a dry run does not count the check that it could not make\n%v", dry.whole)
	}
}

func TestTheLaterAccountWins(t *testing.T) {
	m := server(t)
	m.sh("groupadd docker; groupadd ops; useradd ann; useradd bob; useradd eve")
	m.recipe(`user("ann", shell = "/bin/sh", comment = "Ann", groups = ["docker", "ops"])
user("ann", shell = "/bin/bash")
group("docker", members = ["eve"], append = False)
user("bob", groups = ["docker"])
user("new", uid = 4100, shell = "/bin/sh")
user("new", shell = "/bin/bash")
user("eve", action = "lock")
user("leaver", groups = ["ops"], manage_home = True)
ssh_authorized_key("k", user = "leaver", key = "` + annsKey + `")
cron("job", user = "leaver", command = "true")
group("staff", members = ["leaver", "bob"], append = True)
user("leaver", action = "remove")
group("gone")
user("bob", groups = ["gone"])
group("gone", action = "remove")
cron("job", command = "true", mailto = "a@a.test")
cron("job", command = "true")`)
	if r := m.converge(""); r.Status != "ok" {
		t.Fatal(r.whole)
	}
	m.changed(m.converge(""))
	m.prints("getent passwd ann new | cut -d: -f1,5,7; id -u new; getent group docker ops gone | cut -d: -f1,4",
		"ann:Ann:/bin/bash\nnew::/bin/bash\n4100\ndocker:eve,bob\nops:ann")
	m.prints("crontab -l | grep -c MAILTO || :", "0")
}
