//go:build system && linux

package system

import (
	"testing"

	"simmer/test/testhost"
)

// deskScript makes a network namespace for the operator, since a firewall passes loopback.
// The operator's simmer and keys are where the host's agent does not look.
const deskScript = `mkdir /desk
mv /usr/local/bin/simmer /desk
ip netns add desk
ip link add uplink type veth peer name desk netns desk
ip address add 192.0.2.1/24 dev uplink
ip link set uplink up
ip -n desk address add 192.0.2.2/24 dev desk
ip -n desk link set desk up
ssh-keygen -q -t ed25519 -N '' -f /desk/key
useradd -m admin
echo 'admin ALL=NOPASSWD: ALL' >/etc/sudoers.d/admin
install -D -o admin /desk/key.pub /home/admin/.ssh/authorized_keys
echo "192.0.2.1 $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >/desk/known_hosts
cat >/etc/ssh/ssh_config <<EOF
Host testhost
  HostName 192.0.2.1
  User admin
  IdentityFile /desk/key
  UserKnownHostsFile /desk/known_hosts
  KexAlgorithms curve25519-sha256
EOF
printf '#!/bin/sh\nSIMMER_IDENTITY=/desk/key SIMMER_STATE_DIR=/desk/state exec ip netns exec desk /desk/simmer "$@"\n' >/usr/local/sbin/simmer
chmod +x /usr/local/sbin/simmer
systemctl start ssh`

func TestPushToABootedHost(t *testing.T) {
	testhost.NeedLongTests(t)
	testhost.InParallelGuest(t, func() {
		machine{t, testhost.NewGuest(t)}.sh(deskScript)
		for _, c := range []struct {
			name string
			test func(operator)
		}{
			{"sshd", revertsADeadSSHD},
			{"firewall", revertsAFirewall},
			{"agent", installsTheAgent},
		} {
			t.Run(c.name, func(t *testing.T) { c.test(operator{machine: machine{t, testhost.NewGuest(t)}}) })
		}
	}, append(sshPackages(), "iproute2")...)
}

func (o operator) reverts(recipe string) {
	o.Helper()
	o.site(recipe)
	r := o.ends(o.push("--confirm-within 10s testhost"), "failed")
	if h := r.Hosts[0]; h.Reverted == nil || h.Reverted.Error != "" {
		o.Fatalf("the run was not reverted\n%v", r.whole)
	}
	o.sh("ip netns exec desk ssh testhost true")
}

func revertsADeadSSHD(o operator) {
	before := o.sh("cat /etc/ssh/sshd_config")
	// sshd -t accepts this, and the reload then ends sshd.
	o.reverts(`address = setting("address", path = "/etc/ssh/sshd_config", key = "ListenAddress", value = "192.0.2.99")
notify(address, service("ssh", action = "nothing"), action = "reload")`)
	o.prints("cat /etc/ssh/sshd_config", before)
}

func revertsAFirewall(o operator) {
	const open = "firewall('default')\nfirewall_rule('ssh', port = 22, source = '192.0.2.2')"
	const shut = "firewall('default')\nfirewall_rule('ssh', port = 22, source = '192.0.2.99')"
	o.reverts(shut)
	o.prints("nft list ruleset; test ! -e /etc/simmer-firewall.nft", "")

	o.site(open)
	if r := o.ends(o.push("testhost"), "ok"); !r.Hosts[0].Confirmed {
		o.Errorf("the run was not confirmed\n%v", r.whole)
	}
	const rules = "nft --stateless list ruleset; cat /etc/simmer-firewall.nft"
	before := o.sh(rules)
	o.reverts(shut)
	o.prints(rules, before)

	// This one cuts the open connection too.
	o.reverts(`file("/etc/nftables.conf", content = """flush ruleset
table inet strict { chain input { type filter hook input priority 0; policy drop; }; }
""")
service("nftables", action = "start")`)
	o.prints(rules, before)
}

func installsTheAgent(o operator) {
	o.site(`file("/etc/token", content = secret("token"))`)
	o.sh(`mkdir "$1/secrets"; cp /desk/key.pub "$1/secrets/recipients"
		for name in token other; do printf swordfish | simmer secret set --repo "$1" $name; done
		echo "you@example.com $(cat /desk/key.pub)" >/desk/signers`, o.repo())
	const flags = "--install-agent --agent-repo /srv/www/bundle.release --agent-signers /desk/signers testhost"
	r := o.ends(o.push(flags), "ok")
	if got := r.Hosts[0].Written; len(got) != 2 || got[1] != "secrets/token.age" {
		o.Errorf("it wrote %q", got)
	}
	o.sh(`simmer publish --repo "$1" --key /desk/key /srv/www; rm /etc/token; /usr/local/bin/simmer trigger`, o.repo())
	o.prints("systemctl is-enabled simmer; systemctl is-active simmer; cat /etc/token", "enabled\nactive\nswordfish")

	const process = "systemctl show -p MainPID simmer"
	before := o.sh(process)
	if r := o.ends(o.push("--allow-unsigned "+flags), "ok"); r.Hosts[0].Written != nil {
		o.Errorf("a second push wrote %q", r.Hosts[0].Written)
	}
	o.prints(process, before)
}
