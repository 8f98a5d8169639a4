//go:build system && linux

package system

import (
	"slices"
	"strings"
	"testing"
)

// withSSH returns a root that has an sshd, which is not running, and what guards it.
func withSSH(t *testing.T) machine {
	return withTools(t, sshPackages()...)
}

// neighbourScript starts a script whose root has a second network namespace beside it, and sshd on ports 22, 80 and 81.
// "reaches PORT..." prints those that the neighbour can connect to, by IPv4 and by IPv6. The ruleset ends with the script.
const neighbourScript = `cd "$1"
export SIMMER_REPO="$1/repo" SIMMER_STATE_DIR="$1/state" SIMMER_RUN_LIST=a
unshare --net sleep 300 & neighbour=$!
while test $(readlink /proc/$neighbour/ns/net) = $(readlink /proc/$$/ns/net); do sleep 0.01; done
there() { nsenter --net=/proc/$neighbour/ns/net "$@"; }
ip link add here type veth peer name there netns $neighbour
ip address add 192.0.2.1/24 dev here; ip address add 2001:db8::1/64 dev here nodad; ip link set here up
there sh -ec 'ip address add 192.0.2.2/24 dev there; ip address add 2001:db8::2/64 dev there nodad; ip link set there up'
mkdir -p /run/sshd; /usr/sbin/sshd -p 22 -p 80 -p 81
until there bash -c ': </dev/tcp/2001:db8::1/22' 2>/dev/null; do sleep 0.05; done
reaches() {
	for port do
		there timeout 0.7 bash -c ": </dev/tcp/192.0.2.1/$port" 2>/dev/null && echo $port/4
		there timeout 0.7 bash -c ": </dev/tcp/2001:db8::1/$port" 2>/dev/null && echo $port/6
	done | xargs
}
recipe() { printf '%s\n' "$@" >repo/cookbooks/a/recipes/default.star; }
changes() { simmer converge --json "$@" >report || cat report >&2; grep -o '"summary": "[^"]*firewall[^."]*"' report | cut -d'"' -f4 | xargs -d'\n'; }
`

// withNeighbour runs script after neighbourScript, and checks the lines that it prints.
func (m machine) withNeighbour(script string, want ...string) {
	m.Helper()
	m.recipe("")
	result := m.host.Run(neighbourScript+script, m.folder())
	if text := strings.Join(want, "\n") + "\n"; result.Status != 0 || result.Stdout != text {
		m.Errorf("want:\n%s\n%v", text, result)
	}
}

func TestFirewallFiltersAndIsRepaired(t *testing.T) {
	withSSH(t).withNeighbour(`
nft add table inet other
recipe 'firewall_rule("web", port = ["80-81", 80])' 'firewall("default", input = "reject")' 'firewall_rule("ssh", port = 22)' \
	'firewall_rule("no \" } $x\nflush ruleset", port = 81, source = "192.0.2.9/24", verdict = "reject", log = True)' \
	'firewall_rule("nobody", source = [])' 'firewall_rule("dns", port = 53, protocol = ["tcp", "udp"], interface = "veth*")'
changes --dry-run; nft list tables
changes; there ip neighbour flush all; reaches 22 80 81; changes
bash -c ': </dev/tcp/127.0.0.1/81'
nft list tables | xargs
nft flush ruleset; changes
nft insert rule inet simmer input accept; changes; reaches 81
nft add table inet other; changes

recipe 'firewall("default")' 'firewall_rule("ssh", port = 22, source = "192.0.2.2")'
changes; reaches 22
simmer undo >&2; reaches 22 80; simmer undo >&2; changes

nft flush ruleset; changes; simmer undo | grep '^Undid' >&2 || echo 'not said'; nft list tables | wc -l
recipe 'firewall("default", action = "delete")'
nft -f /etc/simmer-firewall.nft; changes; changes; nft list tables; find /etc -name 'simmer-firewall*'`,
		"load the firewall", "table inet other",
		"load the firewall", "22/4 22/6 80/4 80/6 81/6", "",
		"table inet other table inet simmer",
		"load the firewall, whose table is gone",
		"load the firewall, whose table is not as simmer loaded it", "81/6",
		"",
		"load the firewall", "22/4",
		"22/4 22/6 80/4 80/6", "",
		"load the firewall, whose table is gone", "0",
		"delete the firewall's table", "")
}

func TestFirewallDoesNotLockOut(t *testing.T) {
	withSSH(t).withNeighbour(`
refused() { recipe "$@"; simmer converge 2>&1 | grep -o 'sshd [a-z ]* port [0-9]*'; nft list tables; test ! -e /etc/simmer-firewall.nft; }
refused 'firewall("default")'
refused 'firewall("default")' 'firewall_rule("ssh", port = 22, protocol = "udp")' 'firewall_rule("none", port = 22, source = [])'
refused 'firewall("default", input = "accept")' 'firewall_rule("all", verdict = "drop")' 'firewall_rule("ssh", port = 22)'
kill $(cat /run/sshd.pid); echo 'Port 2222' >/etc/ssh/sshd_config.d/port.conf
while test -e /run/sshd.pid; do sleep 0.01; done
refused 'firewall("default")' 'firewall_rule("ssh", port = 22)'
recipe 'firewall("default", block_ssh = True, output = "drop", forward = "drop")'; changes`,
		"sshd listens on port 22", "sshd listens on port 22", "sshd listens on port 22", "sshd is set to listen on port 2222",
		"load the firewall")
}

func TestFirewallKeepsTheRulesOfOtherRuns(t *testing.T) {
	withSSH(t).withNeighbour(`
echo 'firewall("default", input = "reject"); firewall_rule("ssh", port = 22)' >repo/cookbooks/a/recipes/base.star
echo 'firewall_rule("more", port = 81)' >repo/cookbooks/a/recipes/more.star
simmer converge --run-list a::more 2>&1 | grep -o 'has no firewall'
unset SIMMER_RUN_LIST; mkdir repo/nodes; echo '{"run_list": ["a"]}' >repo/nodes/default.json
recipe 'include_recipe("a::base")' 'firewall_rule("web", port = 80)'
changes --only a
changes --run-list a::base; changes --run-list a::more; reaches 80 81
changes; reaches 80 81

mkdir spy; printf '#!/bin/sh\necho "${0##*/} $*" >>%s/spied; PATH=${PATH#*:} exec "${0##*/}" "$@"\n' "$1" >spy/nft
chmod +x spy/nft; cp spy/nft spy/systemctl; PATH=$1/spy:$PATH simmer converge >&2; cat spied`,
		"has no firewall", "load the firewall",
		"", "load the firewall", "80/4 80/6 81/4 81/6",
		"load the firewall", "80/4 80/6",
		"nft --stateless list table inet simmer")
}

func TestFirewallChainsAndPositions(t *testing.T) {
	withSSH(t).withNeighbour(`
recipe 'firewall("default", input = "accept", output = "reject", forward = "drop", at_boot = False)' \
	'firewall_rule("closed", port = [80, 81], verdict = "reject")' \
	'firewall_rule("exception", port = 81, destination = "2001:db8::1", source_port = "1024-65535", position = 10)' \
	'firewall_rule("out", chain = "output", interface = "here", port = 7)' \
	'firewall_rule("routed", chain = "forward", interface = "here", to_interface = "eth*")'
changes; reaches 22 80 81; find /etc/systemd -name 'simmer-firewall*'
bash -c ': </dev/tcp/192.0.2.2/7' 2>/dev/null || nft list chain inet simmer output | grep -o 'dport 7 counter packets 1'
nft --stateless list chain inet simmer forward | grep -o -e 'policy drop' -e 'iifname.*accept'`,
		"load the firewall", "22/4 22/6 81/6", "dport 7 counter packets 1",
		"policy drop", `iifname "here" oifname "eth*" counter accept`)
}

func TestFirewallInATrialIsWrittenAndNotLoaded(t *testing.T) {
	m := withSSH(t)
	r := try(m, sshOnly)
	if r.Status != "ok" || !slices.Contains(r.paths(), "added /etc/simmer-firewall.nft") || !slices.Contains(r.skipped(), "load the firewall") {
		t.Errorf("want the file written, and the load skipped\n%v", r.whole)
	}
}

func TestFirewallThatNftRefusesChangesNothing(t *testing.T) {
	m := withSSH(t)
	m.write("/usr/local/sbin/nft", "#!/bin/sh\ntest $1 != -c || { echo no such hook >&2; exit 1; }\nexec /usr/sbin/nft \"$@\"\n")
	m.sh("chmod +x /usr/local/sbin/nft")
	m.fails(sshOnly, "the firewall stays as it is", "no such hook")
	m.prints("find /etc -name 'simmer-firewall*'", "")
}

const sshOnly = `firewall("default")` + "\n" + `firewall_rule("ssh", port = 22)`

func TestAgentRepairsAFlushedRuleset(t *testing.T) {
	withSSH(t).withAgent(sshOnly, `
nft flush ruleset
repaired nft list table inet simmer
repairs`, "firewall[default]")
}

const hasSSHRule = "nft list table inet simmer | grep -c 'dport 22'"

func firewallUnderSystemd(m machine) {
	m.recipe(sshOnly)
	m.changed(m.converge(""), "create firewall[default]")
	m.sh("nft flush ruleset")
	m.changed(m.converge(""), "create firewall[default]")
	// Debian's own service flushes the ruleset each time.
	m.prints("for verb in start reload stop; do systemctl $verb nftables; "+hasSSHRule+"; done", "1\n1\n1")
	m.prints("nft flush ruleset; systemctl start simmer-firewall; "+hasSSHRule, "1")
	m.sh("nft flush ruleset") // the other tests of this boot need no firewall
}

func firewallBeforeReboot(m machine) {
	m.sh("systemctl enable nftables")
	m.settles(sshOnly, "create firewall[default]")
}

func firewallAfterReboot(m machine) {
	m.prints("systemctl is-active simmer-firewall nftables; "+hasSSHRule, "active\nactive\n1")
	before := strings.TrimSuffix(m.folder(), "_after_reboot")
	m.prints("simmer converge --run-list a --repo "+before+"/repo --state-dir "+before+`/state --json | grep -c '"status": "changed"' || :`, "0")
}
