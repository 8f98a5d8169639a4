//go:build system && linux

package system

import (
	"fmt"
	"strings"
	"testing"

	"simmer/test/testhost"
	"simmer/test/tutorial"
)

func TestPush(t *testing.T) {
	testhost.InRoot(t, func() {
		machine{t, testhost.NewGuest(t)}.sh(operatorScript)
		ports := 2200
		for _, c := range []struct {
			name string
			test func(operator)
		}{
			{"twenty_hosts", pushToTwentyHosts},
			{"secrets", pushedSecrets},
			{"bad_hosts", pushToBadHosts},
			{"sudo_password", pushWithAPassword},
			{"signers_and_pauses", pushPastSignersAndPauses},
			{"lost_connection", pushLosesItsConnection},
			{"interrupt", pushIsInterrupted},
			{"sshd", pushChangesSSHD},
			{"sshd_by_commands", pushRevertsWhatNoUndoCould},
			{"login", pushIgnoresTheLogin},
			{"firewall", pushChangesTheFirewall},
			{"agent_that_fails", pushCannotInstallTheAgent},
			{"tutorial", wholeTutorial},
		} {
			t.Run(c.name, func(t *testing.T) { c.test(operator{machine{t, testhost.NewGuest(t)}, &ports}) })
		}
	}, func(r *testhost.Root) { r.CopyIn("../../docs/tutorial.md", "/srv/tutorial.md") }, sshPackages()...)
}

const nameRecipe = `file("/mnt/name", content = facts["networking"]["hostname"])` + "\n"

func pushToTwentyHosts(o operator) {
	var hosts string
	for i := 1; i <= 20; i++ {
		o.startHost(fmt.Sprint("web", i), "")
		hosts += fmt.Sprint(" web", i)
	}
	all := strings.Repeat("ok ", 20)
	o.site(nameRecipe)
	// This machine's own settings are not the hosts'.
	o.write("/etc/simmer/config.yaml", "node: operator\nrun_list: [missing]\n")
	defer o.sh("rm -r /etc/simmer")

	dry := o.sh(`simmer push --repo "$1" --dry-run web1 web2 web1`, o.repo())
	o.says(dry, "== web1 (", "+web2", "Dry run of web2", "2 hosts: 2 ok, 0 failed, 0 skipped.")
	for _, section := range strings.Split(dry, "== ")[1:] {
		o.says(section, "Dry run of "+section[:4])
	}
	o.sh("test ! -e /hosts/web1/mnt/name")

	for i, h := range o.ends(o.push(hosts), all).Hosts {
		if h.Copied != (i >= 2) || h.Result.Changed != 1 {
			o.Errorf("the first push gave %+v", h)
		}
		o.prints("cat /hosts/"+h.Host+"/mnt/name", h.Host)
	}
	o.prints("grep -c Accepted /hosts/web20/mnt/sshd.log", "1")
	o.prints("cmp /hosts/web20/opt/simmer/* /usr/local/bin/simmer; stat -c '%U %a' /hosts/web20/opt/simmer/*", "root 755")
	for _, h := range o.ends(o.push(hosts), all).Hosts {
		if h.Copied || h.Result.Changed != 0 {
			o.Errorf("the second push gave %+v", h)
		}
	}

	o.site(`execute("test $(hostname) != web3 && touch /mnt/second")`)
	o.ends(o.push("--parallel 1 --max-failures 1"+hosts), "ok ok failed "+strings.Repeat("skipped ", 17))
	o.prints("echo /hosts/*/mnt/second", "/hosts/web1/mnt/second /hosts/web2/mnt/second")
	o.ends(o.push("--parallel 2 web3 web4 web5"), "failed ok ok")
}

func pushedSecrets(o operator) {
	o.startHost("db", `echo 'Defaults log_input, log_output, !compress_io, iolog_dir=/mnt/sudo-io' >/etc/sudoers.d/log
		printf swordfish >/etc/private; chmod 600 /etc/private`)
	o.startHost("cache", "")
	o.site(`name = facts["networking"]["hostname"]
file("/etc/copy", content = machine.read("/etc/private") or "")
execute("cat >/dev/null; cat /proc/[0-9]*/cmdline >/mnt/arguments || true", input = secret(name))
execute("sha256sum >/mnt/sum", input = secret(name))`)
	o.secret("db", "swordfish")
	o.secret("cache", "marlin")
	o.ends(o.push("admin@db cache"), "ok ok")
	o.prints("cat /hosts/db/mnt/sum", o.sh("printf swordfish | sha256sum"))
	o.prints("cat /hosts/cache/mnt/sum", o.sh("printf marlin | sha256sum"))
	o.prints("cat /hosts/db/etc/copy", "swordfish")
	o.sh("grep -rq hello /hosts/db/mnt/sudo-io; grep -q receive /hosts/db/mnt/arguments")
	o.prints(`grep -rlE "swordfish|$(printf swordfish | base64)" /hosts/db/mnt /hosts/db/var /hosts/db/tmp /hosts/cache/var || true`, "")

	r := o.ends(o.push("db.alias"), "ok") // whose first label is the host's name
	o.says(r.Hosts[0].Node, "db")
	o.sh("ssh cache hostname db")
	r = o.ends(o.push("cache"), "failed")
	o.says(r.Hosts[0].Error, "refusing to send the secrets of node db", "db=cache")
	o.prints("cat /hosts/cache/mnt/sum", o.sh("printf marlin | sha256sum"))
	o.ends(o.push("db=cache"), "ok")
}

func pushToBadHosts(o operator) {
	o.site(nameRecipe)
	o.write(o.cookbook()+"/facts.d/rack", "#!/bin/sh\necho rack=7\n")
	o.sh(`chmod +x "$1/facts.d/rack"`, o.cookbook())
	o.startHost("good", `mount -t tmpfs -o size=4k,noexec tmp /tmp; head -c 4096 /dev/zero >/tmp/filler
		echo 'Banner /etc/issue' >/etc/ssh/sshd_config.d/banner.conf
		echo 'printf "Welcome\n{no last newline"' >/home/admin/.bashrc`)
	o.startHost("changed", "rm /etc/ssh/ssh_host_*; ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key")
	o.startHost("plain", "")
	o.startHost("arm", `printf '#!/bin/sh\necho Linux riscv64\n' >/mnt/uname; chmod +x /mnt/uname; mount --bind /mnt/uname /usr/bin/uname`)
	o.startHost("full", "mount -t tmpfs -o size=1m,mode=755 opt /opt")
	o.startHost("noexec", "mount -t tmpfs -o noexec,mode=755 opt /opt")
	o.startHost("open", "chmod 777 /opt")
	o.startHost("damaged", `printf '#!/bin/sh\n/mnt/head "$@" | tr a b\n' >/mnt/bad; cp /usr/bin/head /mnt
		chmod +x /mnt/bad; mount --bind /mnt/bad /usr/bin/head`)
	cases := [][]string{
		{"ssh://127.0.0.1:1", "cannot connect", "Connection refused"},
		{"changed", "cannot connect", "HOST IDENTIFICATION HAS CHANGED"},
		{"careful@plain", "a password is required", "--ask-sudo-password"},
		{"guest@plain", "cannot become root"},
		{"nobody-at-all@plain", "Permission denied"},
		{"arm", "linux-riscv64", "--binaries"},
		{"full", "No space left", "--remote-dir"},
		{"noexec", "mounted noexec", "--remote-dir"},
		{"open", "others than root can write to /opt\n"},
		{"damaged", "arrived damaged"},
		{"-V", `cannot start with "-"`},
		{"root@-V", `cannot start with "-"`},
		{"'two words'", "is not a host"},
	}
	args := "--"
	for _, c := range cases {
		args += " " + c[0]
	}
	r := o.ends(o.push(args+" admin@good"), strings.Repeat("failed ", len(cases))+"ok")
	for i, c := range cases {
		o.says(r.Hosts[i].Error, c[1:]...)
	}
	for _, host := range []string{"plain", "arm", "full", "noexec", "open", "damaged"} {
		o.prints("ssh "+host+" find /opt /var/lib -type f", "")
	}
	o.ends(o.push("--remote-dir '/mnt/other place' noexec"), "ok")

	o.sh("echo 'sleep 20' >/home/guest/.bashrc")
	defer o.sh("rm /home/guest/.bashrc")
	o.says(o.ends(o.push("--connect-timeout 2s guest@plain"), "failed").Hosts[0].Error, "has not got as far as root in 6s")

	o.write(o.folder()+"/bin/simmer-linux-riscv64", "\x7fELF of another machine")
	o.says(o.ends(o.push("--binaries "+o.folder()+"/bin arm"), "failed").Hosts[0].Error, "does not run on the host")
	o.sh(`cp /usr/local/bin/simmer "$1/bin/simmer-linux-riscv64"`, o.folder())
	o.ends(o.push("--binaries "+o.folder()+"/bin --ssh 'ssh -J plain' arm"), "ok")
}

func pushWithAPassword(o operator) {
	o.startHost("strict", "")
	o.site(nameRecipe + `file("/etc/ssh/sshd_config.d/quiet.conf", content = "PrintLastLog no\n")`)
	r := o.ends(o.push("--ask-sudo-password careful@strict <<EOF\nwrong\nEOF"), "failed")
	o.says(r.Hosts[0].Error, "sudo has refused the password")
	r = o.ends(o.push("--ask-sudo-password --parallel 1 careful@strict admin@strict root@strict <<EOF\nsesame\nEOF"), "ok ok ok")
	if !r.Hosts[0].Confirmed || r.Hosts[1].Confirmed {
		o.Errorf("only the run that changes sshd is confirmed\n%v", r.whole)
	}
}

func pushPastSignersAndPauses(o operator) {
	o.startHost("signed", "mkdir /etc/simmer; echo 'signers: /etc/simmer/signers' >/etc/simmer/config.yaml")
	o.site(nameRecipe)
	o.ends(o.push("--dry-run signed"), "ok")
	o.says(o.ends(o.push("signed"), "failed").Hosts[0].Error, "--allow-unsigned")
	o.sh("ssh signed simmer pause --reason lunch")
	o.says(o.ends(o.push("--allow-unsigned signed"), "failed").Hosts[0].Error, "lunch", "--force")
	o.sh("test ! -e /hosts/signed/mnt/name")
	o.ends(o.push("--allow-unsigned --force signed"), "ok")
}

// heldRecipe stops in its first step until /mnt/go is there.
const heldRecipe = `execute("touch /mnt/began; until [ -e /mnt/go ]; do sleep 0.05; done; seq 100000")
file("/mnt/after", content = "")
`

func pushLosesItsConnection(o operator) {
	o.startHost("far", "")
	o.site(heldRecipe + `file("/etc/ssh/sshd_config.d/quiet.conf", content = "PrintLastLog no\n")`)
	o.write(o.folder()+"/ssh", `echo $$ >/hosts/far/ssh.pid; exec ssh "$@"`)
	said := o.sh(await+`simmer push --repo "$1/repo" --confirm-within 1s --ssh "sh $1/ssh" far 2>&1 &
		await test -e /hosts/far/mnt/began
		kill -KILL $(cat /hosts/far/ssh.pid)
		wait $! || echo "status $?"
		touch /hosts/far/mnt/go
		await sh -c 'ssh far simmer history | grep undo'`, o.folder())
	o.says(said, "lost the connection during the run", "status 1")
	o.says(o.sh("ssh far simmer history /mnt/after"), "push", "undo")
	o.sh("test ! -e /hosts/far/etc/ssh/sshd_config.d/quiet.conf")
}

func pushIsInterrupted(o operator) {
	o.startHost("slow", "")
	o.site(heldRecipe)
	said := o.sh(await+`env --default-signal=INT setsid simmer push --repo "$1/repo" --parallel 1 slow web1 >"$1/log" 2>&1 &
		await test -e /hosts/slow/mnt/began
		kill -INT -$!
		await grep 'stopping after' "$1/log"
		sleep 1
		touch /hosts/slow/mnt/go
		wait $! || echo "status $?"
		tail "$1/log"`, o.folder())
	o.says(said, "Interrupted on slow", "Skipped, since the push was interrupted: web1", "status 1")
	o.sh("test ! -e /hosts/slow/mnt/after")
}

func pushChangesSSHD(o operator) {
	o.startHost("gate", "mount --bind /bin/false /usr/bin/systemctl") // which shutdown is too
	recipe := func(line string) string {
		return nameRecipe + `conf = file("/etc/ssh/sshd_config.d/access.conf", content = "` + line + `\n")
reload = execute("kill -HUP $(cat /mnt/sshd.pid); sleep 0.2", action = "nothing", environment = {"TOKEN": secret("token")})
notify(conf, reload, action = "run")`
	}
	o.secret("token", "swordfish")
	// A master connection gets in whatever has changed, and so must not count.
	const shared = "--ssh 'ssh -o ControlMaster=auto -o ControlPath=/run/master -o ControlPersist=60' "
	o.site(recipe("DenyUsers admin") + "\nreboot('after the change', action = 'request_reboot')")
	r := o.ends(o.push(shared+"--confirm-within 4s admin@gate"), "failed")
	if h := r.Hosts[0]; h.Reverted == nil || h.Reverted.Error != "" || h.Confirmed {
		o.Fatalf("the run was not reverted\n%v", r.whole)
	}
	o.says(r.whole.Stderr, "Permission denied", "waits for a run that succeeds")
	o.sh("test ! -e /hosts/gate/etc/ssh/sshd_config.d/access.conf; test ! -e /hosts/gate/mnt/name; ssh admin@gate true")

	o.site(recipe("DenyUsers guest") + "\nreboot('after the change', action = 'cancel')")
	r = o.ends(o.push(shared+"admin@gate"), "ok")
	if !r.Hosts[0].Confirmed {
		o.Errorf("the run was not confirmed\n%v", r.whole)
	}
	o.prints("ssh guest@gate true || echo denied; ls /hosts/gate/opt/simmer | wc -l", "denied\n1")

	o.site(recipe("DenyUsers admin"))
	o.ends(o.push("--confirm-within 0 admin@gate"), "ok")
}

// No undo repeats these commands or takes them back, so the revert must see to sshd and its files itself.
func pushRevertsWhatNoUndoCould(o operator) {
	o.startHost("door", `echo 'Include /etc/access' >/etc/ssh/sshd_config.d/more.conf; echo '# open' >/etc/access`)
	const (
		dropIn = "/etc/ssh/sshd_config.d/access.conf"
		deny   = `file("` + dropIn + `", content = "DenyUsers admin\n")` + "\n"
		reload = "\n" + `execute("kill -HUP $(cat /mnt/sshd.pid); sleep 0.2")`
		files  = "cd /hosts/door/etc; ls -l --time-style=+ access ssh/sshd_config*; cksum access ssh/sshd_config ssh/sshd_config.d/*"
	)
	before := o.sh(files)
	for _, recipe := range []string{
		deny + `execute("kill $(cat /mnt/sshd.pid); sleep 0.2")`,
		deny + `execute("echo UseDNS no >>` + dropIn + `")` + reload,
		`execute("echo DenyUsers admin >` + dropIn + `; echo UseDNS no >>/etc/ssh/sshd_config")` + reload,
		`file("/etc/access", content = "DenyUsers admin\n", mode = "0600", backup = False)` + reload,
	} {
		o.site(recipe)
		if r := o.ends(o.push("--confirm-within 1s admin@door"), "failed"); r.Hosts[0].Reverted == nil || r.Hosts[0].Reverted.Error != "" {
			o.Fatalf("%s\nwas not reverted\n%v", recipe, r.whole)
		}
		o.prints("ssh admin@door true >/dev/null; "+files, before)
	}
}

func pushIgnoresTheLogin(o operator) {
	o.startHost("picky", "echo 'umask 077' >/mnt/bashrc; mount --bind /mnt/bashrc /home/admin/.bashrc")
	o.site(`file("/mnt/plain", content = "")` + "\n" + `execute("pwd >/mnt/folder")`)
	o.ends(o.push("admin@picky"), "ok")
	o.prints("stat -c %a /hosts/picky/mnt/plain; cat /hosts/picky/mnt/folder", "644\n/")

	o.sh("truncate -s 1M /hosts/picky/opt/simmer/simmer-*")
	if r := o.ends(o.push("admin@picky"), "ok"); !r.Hosts[0].Copied {
		o.Errorf("the short copy was not replaced\n%v", r.whole)
	}
}

// The root has a network of its own, and so its own ruleset.
func pushChangesTheFirewall(o operator) {
	o.startHost("wall", "")
	o.sh("nft add table inet other")
	defer o.sh("nft flush ruleset")
	before := o.sh("nft list ruleset")
	o.site(fmt.Sprintf(`conf = file("/etc/nftables.conf", content = """flush ruleset
table inet strict { chain input { type filter hook input priority 0; tcp dport %d drop; }; }
""")
execute("nft -f /etc/nftables.conf")`, *o.ports))
	r := o.ends(o.push("--confirm-within 1s wall"), "failed")
	if h := r.Hosts[0]; h.Reverted == nil || h.Reverted.Error != "" {
		o.Fatalf("the run was not reverted\n%v", r.whole)
	}
	o.prints("nft list ruleset; cmp /etc/nftables.conf /hosts/wall/etc/nftables.conf", before)
}

func pushCannotInstallTheAgent(o operator) {
	o.startHost("bare", "mkdir /etc/simmer; echo 'splay: 1m' >/etc/simmer/config.yaml; mount -t tmpfs -o size=4k bin /usr/local/bin")
	o.site(nameRecipe)
	o.write(o.folder()+"/signers", "you@example.com "+o.sh("cat /root/.ssh/id_ed25519.pub"))
	r := o.ends(o.push("--install-agent --agent-repo /srv/site --agent-signers "+o.folder()+"/signers bare"), "failed")
	o.says(r.Hosts[0].Error, "cannot install the agent")
	o.prints("ssh bare 'cat /etc/simmer/*; ls -A /usr/local/bin'", "splay: 1m")
}

func wholeTutorial(o operator) {
	o.startHost("learner", "")
	o.Setenv("TARGET", "admin@learner")
	tutorial.Run(o.T, "/srv/tutorial.md")
	o.prints("grep password /hosts/learner/var/lib/simmer/cache/hello/app.conf", "password = swordfish")
}
