//go:build system && linux

package system

import (
	"testing"
)

// agentScript starts a script that has an agent running on the test's recipe, in the folder $1.
// "repaired COMMAND..." waits for a command to succeed, and "repairs" prints the resources that each repair changed.
const agentScript = `cd "$1"
export SIMMER_REPO="$1/repo" SIMMER_STATE_DIR="$1/state" SIMMER_RUN_LIST=a SIMMER_SCHEDULE='@every 100000h' SIMMER_BACKOFF=1h
repaired() {
	limit=$(($(date +%s) + 90))
	while test $(date +%s) -lt $limit; do eval "$*" >/dev/null 2>&1 && return; sleep 0.25; done
	echo "gave up waiting for: $*" >&2; exit 1
}
start() { simmer agent "$@" >>log 2>&1 & agent=$!; repaired 'simmer status | grep "^Agent *idle"'; }
stop() { kill $agent; wait $agent; }
repairs() {
	stop
	# The log has a line for each change, so a resource's lines within one run count once.
	sed -n '/cause=start/,$p' log | grep -oE '(resource|run)=[^ ]*' | uniq | sed -n 's/^resource=//p' | xargs
}
trap 'kill $agent 2>/dev/null || :; cat log >&2' EXIT
start
repaired simmer status --check
`

// withAgent runs script after agentScript, and checks what it prints.
func (m machine) withAgent(recipe, script, want string) {
	m.Helper()
	m.recipe(recipe)
	result := m.host.Run(agentScript+script, m.folder())
	if result.Status != 0 || result.Stdout != want+"\n" {
		m.Errorf("want %q\n%v", want, result)
	}
}

func driftUnderSystemd(m machine) {
	const stays = "[Service]\nExecStart=/bin/sleep 1000\n[Install]\nWantedBy=multi-user.target\n"
	m.write("/usr/lib/systemd/system/kept.service", stays)
	m.write("/usr/lib/systemd/system/banned.service", stays)
	m.write("/usr/lib/systemd/system/frail.service", "[Unit]\nStartLimitIntervalSec=0\n"+
		"[Service]\nExecStart=/bin/sh -c 'while test ! -e /srv/ill; do sleep 1; done; sleep 3; exit 1'\n")
	m.sh("ln -s kept.service /usr/lib/systemd/system/nickname.service; systemctl daemon-reload")
	m.withAgent(`service("nickname", action = ["enable", "start"])
service("banned", action = "stop")
service("frail", action = "start")
user("drifter", shell = "/bin/sh")
sysctl("vm.swappiness", value = 17)`, `
swappy='test $(cat /proc/sys/vm/swappiness) = 17'
systemctl stop kept; systemctl start banned; usermod -s /bin/bash drifter; echo 60 >/proc/sys/vm/swappiness
repaired systemctl is-active kept
repaired '! systemctl is-active banned'
repaired "grep '^drifter:.*:/bin/sh$' /etc/passwd"
repaired "$swappy"
rm /etc/systemd/system/multi-user.target.wants/kept.service
repaired test -L /etc/systemd/system/multi-user.target.wants/kept.service

repaired 'simmer status | grep "^Agent *idle"'
simmer pause >&2; stop; systemctl kill kept; start
echo 60 >/proc/sys/vm/swappiness
repaired 'test $(simmer status | grep -c DRIFTED) = 2'
systemctl is-active kept || :
simmer resume >&2
repaired systemctl is-active kept
repaired "$swappy"

repaired simmer status --check
touch /srv/ill
repaired 'grep -E "left alone.*frail|ERR .*frail" log'
simmer status --check >&2 || echo fails`, "inactive\nfails")
}

func TestAccountDriftWaitsForTheOperator(t *testing.T) {
	m, _ := debian(t)
	m.withAgent(`group("crew", gid = 4000)`+"\n"+`user("ann", shell = "/bin/sh")`+"\n"+`user("gone", action = "remove")`, `
useradd bystander; groupmod -g 4001 crew
repaired grep ^crew:x:4000 /etc/group
useradd gone
repaired '! id gone'
printf '%s\0' $$ >/etc/passwd.lock; sed -i '/^ann:/s,/bin/sh,/bin/bash,' /etc/passwd
sleep 4; getent passwd ann | cut -d: -f7; rm /etc/passwd.lock
repaired "grep '^ann:.*:/bin/sh$' /etc/passwd"
repairs`, "/bin/bash\ngroup[crew] user[gone] user[ann]")
}

func TestPackageDriftIsRepairedAndNothingIsUpgraded(t *testing.T) {
	m, _ := debian(t, pkg{Name: "one"}, pkg{Name: "banned"}, pkg{Name: "fresh", Version: "1.0"}, pkg{Name: "fresh", Version: "2.0"})
	m.withAgent(`package("one")`+"\n"+`package("fresh", action = "upgrade")`+"\n"+`package("banned", action = "remove")`, `
has() { dpkg-query -W -f '${db:Status-Status}' $1 | grep -x installed; }
apt-get install -y --allow-downgrades fresh=1.0 >&2; dpkg --purge one >&2
repaired has one
repaired 'simmer status | grep "^Agent *idle"'
cd /tmp; apt-get download banned >&2; dpkg --unpack banned*.deb >&2; cd "$1"
sleep 4; dpkg --configure banned >&2
repaired '! has banned'
dpkg-query -W -f '${Version}\n' fresh
repairs`, "1.0\npackage[one] package[banned]")
}

func TestRPMDriftIsRepaired(t *testing.T) {
	m := withDnf(t)
	m.sh(rpmRepository + dnfSetup + `printf '[local]\nbaseurl=file:///srv/rpms\ngpgcheck=0\n' >/etc/yum.repos.d/local.repo`)
	// If a query changed the database's times, each check would lead to another.
	m.withAgent(`dnf_package("one", only_if = "echo >>/srv/checks")`, `
rpm --erase one
repaired test -n '"$(rpm -qa one)"'
sleep 4; before=$(wc -l </srv/checks); rpm -qa >&2; sleep 4; test $before = $(wc -l </srv/checks)
repairs`, "dnf_package[one]")
}

func TestMountDriftIsRepairedWithWhatItHolds(t *testing.T) {
	m, _ := debian(t)
	m.sh("mkdir '/srv/a b'")
	m.withAgent(`mount("scratch", mount_point = "/srv/a b", device = "none", fstype = "tmpfs", options = "noexec")
file("held", path = "/srv/a b/held", content = "good")`, `
good="grep -x good '/srv/a b/held'"
mount -o remount,exec '/srv/a b'
repaired "grep 'a.040b .*noexec' /proc/self/mountinfo"
repaired 'simmer status | grep "^Agent *idle"'
umount '/srv/a b'
repaired "$good"
grep -c 'a.040b' /proc/self/mountinfo
echo bad >'/srv/a b/held'
repaired "$good"
repairs`, "1\nmount[scratch] mount[scratch] file[held] file[held]")
}
