//go:build system && linux

package system

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"simmer/test/testhost"
)

const gitServer = `[Service]
ExecStart=/usr/bin/git daemon --listen=127.0.0.1 --reuseaddr --export-all --base-path=/srv/git
[Install]
WantedBy=multi-user.target
`

// TestPackagedAgent follows one machine from installing the deb to purging it.
func TestPackagedAgent(t *testing.T) {
	testhost.NeedLongTests(t)
	stages := func(all ...func(machine)) func() {
		return func() {
			m := machine{t, testhost.NewGuest(t)}
			for _, stage := range all {
				stage(m)
				if t.Failed() {
					t.FailNow()
				}
			}
		}
	}
	testhost.AcrossReboot(t,
		func(root *testhost.Root) {
			for _, version := range []string{"1.0.0", "1.0.1"} {
				root.CopyIn(buildPackage(t, "deb", version), "/srv/debs/"+version+".deb")
			}
			root.WriteFile("/etc/systemd/system/git-server.service", gitServer, 0o644)
			root.Must(`mkdir /opt/loose; mv /usr/local/bin/simmer /opt/loose
				git init -q -b main /srv/git/site; systemctl enable git-server; systemctl disable apt-daily.timer apt-daily-upgrade.timer`)
		},
		stages(debInstalls, agentFollowsCommits, agentRepairsAndRecovers, agentUpgradesItself),
		func() { testhost.NewGuest(t).Run("systemctl reboot") },
		stages(agentReturnsAfterReboot, oneshotConverges, purgeLeavesFiles, looseBinaryIsAService),
		"git")
}

func TestPackagedRPM(t *testing.T) {
	testhost.NeedLongTests(t)
	root := testhost.NewRoot(t, "createrepo-c", "dnf", "dnf-plugins-core", "rpm")
	root.CopyIn(buildPackage(t, "rpm", "1.0.0"), "/srv/old.rpm")
	root.CopyIn(buildPackage(t, "rpm", "1.0.1"), "/srv/new.rpm")
	m := machine{t, root}
	const enabled = "find /etc/systemd -name 'simmer*' | wc -l"
	m.prints("rpm -i --force-debian /srv/old.rpm; simmer --version | cut -d' ' -f1-3; "+enabled, "simmer version 1.0.0\n0")
	m.sh("echo 'repo: /srv/site' >/etc/simmer/config.yaml; systemctl enable simmer; rpm -U --force-debian /srv/new.rpm")
	m.prints("simmer --version | cut -d' ' -f1-3; cat /etc/simmer/config.yaml; "+enabled, "simmer version 1.0.1\nrepo: /srv/site\n1")
	m.prints("rpm -e --force-debian simmer; test ! -e /usr/bin/simmer; "+enabled, "0")
}

// buildPackage returns the path of a package that is built from this checkout.
func buildPackage(t *testing.T, format, version string) string {
	t.Helper()
	dir := t.TempDir()
	out, err := exec.Command("go", "-C", "../../packaging/build", "run", ".", "-arch", "amd64", "-format", format, "-version", version, "-o", dir).CombinedOutput()
	found, _ := filepath.Glob(filepath.Join(dir, "*."+format))
	if err != nil || len(found) != 1 {
		t.Fatalf("cannot build the package: %v\n%s", err, out)
	}
	return found[0]
}

// eventually waits for a script to succeed.
func eventually(m machine, script string) {
	m.Helper()
	began := time.Now()
	for m.host.Run(script).Status != 0 {
		if time.Since(began) > 90*time.Second {
			m.Fatalf("never true: %s\n%v", script, m.host.Run("journalctl -u simmer -n 60; simmer status"))
		}
		time.Sleep(time.Second)
	}
	m.Logf("after %.0f s: %s", time.Since(began).Seconds(), script)
}

// commitMotd commits a recipe that puts text in /srv/motd, and then does more.
func commitMotd(m machine, text, more string) {
	m.Helper()
	m.sh(`cd /srv/git/site; mkdir -p cookbooks/a/recipes; printf 'name: a\nversion: 1.0.0\n' >cookbooks/a/metadata.yaml
		printf %s "$1" >cookbooks/a/recipes/default.star; git add .; git -c user.name=a -c user.email=a@example.com commit -qm a`,
		fmt.Sprintf("file('/srv/motd', content = %q)\n%s", text, more))
}

func configureAgent(m machine, schedule string) {
	m.Helper()
	m.write("/etc/simmer/config.yaml", "repo: git://127.0.0.1/site\nrun_list: a\nsplay: 0s\nschedule: '@every "+schedule+"'\n")
}

func statusHas(pattern string) string { return "simmer status --json | grep -Eq '" + pattern + "'" }

const agentPID = "systemctl show --value -p MainPID simmer"

func debInstalls(m machine) {
	m.sh("dpkg -i /srv/debs/1.0.0.deb")
	m.prints("simmer --version | cut -d' ' -f1-3; simmer service status || echo $?; systemctl is-enabled simmer || :", "simmer version 1.0.0\nstopped\n3\ndisabled")
	m.prints("dpkg-query -Wf '${Conffiles}' simmer | cut -d' ' -f2", "/etc/simmer/config.yaml")
	m.sh("cd /usr/share; ls man/man1/simmer-agent.1.gz bash-completion/completions/simmer zsh/vendor-completions/_simmer fish/vendor_completions.d/simmer.fish")
	m.prints("systemd-analyze verify --man=no /usr/lib/systemd/system/simmer* 2>&1", "")
}

func agentFollowsCommits(m machine) {
	commitMotd(m, "one", "")
	configureAgent(m, "10s")
	m.sh("systemctl enable --now simmer")
	eventually(m, "grep -qx one /srv/motd")
	commitMotd(m, "two", "")
	eventually(m, "grep -qx two /srv/motd")
	eventually(m, statusHas(`"cause": ?"schedule"`))
	commitMotd(m, "broken", "file(")
	eventually(m, statusHas(`"stale":`))
	m.prints("cat /srv/motd; simmer status --check >/dev/null || echo $?", "two1")
}

func agentRepairsAndRecovers(m machine) {
	configureAgent(m, "24h") // from here on, no scheduled run can pass for a repair
	m.sh("systemctl reload simmer")
	eventually(m, statusHas(`"schedule": ?"@every 24h`)+" && "+statusHas(`"state": ?"idle"`))
	m.sh("echo mine >/srv/motd")
	eventually(m, "grep -qx two /srv/motd")

	// The step outlives the agent, as a package manager must.
	commitMotd(m, "three", `execute("touch /srv/begun; sleep 10; touch /srv/ended", not_if = exists("/srv/begun"))`)
	m.sh("simmer trigger >/dev/null 2>&1 &")
	eventually(m, "test -e /srv/begun")
	old := m.sh(agentPID)
	m.sh(`kill -9 "$1"`, old)
	eventually(m, "test -e /srv/ended")
	eventually(m, "systemctl -q is-active simmer && test $("+agentPID+") != "+old+" && "+statusHas(`"state": ?"idle"`))
	m.sh("simmer status --check")
}

func agentUpgradesItself(m machine) {
	pid := m.sh(agentPID)
	commitMotd(m, "four", "dpkg_package('simmer', source = '/srv/debs/1.0.1.deb')\nfile('/srv/after-upgrade')")
	m.sh("simmer trigger; test -e /srv/after-upgrade")
	eventually(m, statusHas(`"version": ?"1.0.1"`)+" && systemctl -q is-active simmer")
	m.prints(agentPID+"; dpkg-query -Wf '${Version} ${Status}\n' simmer; grep -c ^repo /etc/simmer/config.yaml", pid+"\n1.0.1 install ok installed\n1")
	commitMotd(m, "five", "")
}

func agentReturnsAfterReboot(m machine) {
	eventually(m, "systemctl -q is-active simmer git-server && simmer trigger && grep -qx five /srv/motd")
	m.prints("simmer service status; simmer --version | cut -d' ' -f1-3", "running\nsimmer version 1.0.1")
}

func oneshotConverges(m machine) {
	m.prints("simmer service stop; echo mine >/srv/motd; systemctl start simmer-converge; cat /srv/motd", "stopped\nfive")
	m.prints("simmer service start; systemctl start simmer-converge.timer", "running")
}

func purgeLeavesFiles(m machine) {
	const backups = "find /var/lib/simmer/backups -type f | sort"
	pid, before := m.sh(agentPID), m.sh(backups)
	m.sh(`dpkg --purge simmer; test ! -e "/proc/$1"; test ! -e /usr/bin/simmer; test ! -e /etc/simmer/config.yaml`, pid)
	m.prints("cat /srv/motd; find /etc/systemd -name 'simmer*'; systemctl list-units --state=active --no-legend 'simmer*'", "five")
	m.prints(backups, before)
	if before == "" {
		m.Error("there are no backups")
	}
}

func looseBinaryIsAService(m machine) {
	const service = "/opt/loose/simmer service "
	m.prints(service+"install 2>&1 | grep -c 'set repo in'; "+service+"status || :", "1\nnot installed")
	m.write("/srv/100% {mine}.yaml", "repo: git://127.0.0.1/site\nrun_list: a\n")
	m.prints("rm /srv/motd; "+service+"install --config '/srv/100% {mine}.yaml'; "+service+"start; systemctl is-enabled simmer", "stopped\nrunning\nenabled")
	eventually(m, "grep -qx five /srv/motd")
	m.prints(service+"uninstall; find /etc/systemd -name 'simmer*'", "not installed")
}
