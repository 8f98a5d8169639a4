package claim

import "testing"

func TestLockout(t *testing.T) {
	for _, c := range []struct {
		thing Thing
		name  string
		want  Lockout
	}{
		{File, "/etc/ssh/sshd_config", BySSHD},
		{Folder, "/etc/ssh/sshd_config.d", BySSHD},
		{File, "/etc/ssh/ssh_config", NoLockout},
		{File, "/etc/systemd/system/ssh.socket.d/port.conf", BySSHD},
		{File, "/etc/systemd/system/sshguard.service", NoLockout},
		{Unit, "ssh", BySSHD},
		{Unit, "nftables.service", ByFirewall},
		{Unit, "nginx.service", NoLockout},
		{Package, "openssh-server", BySSHD},
		{Package, "openssh-client", NoLockout},
		{Firewall, "inet simmer", ByFirewall},
	} {
		if got := (Claim{Thing: c.thing, Name: c.name, Role: Owns}).Lockout(); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
		if (Claim{Thing: c.thing, Name: c.name, Role: Uses}).Lockout() != NoLockout {
			t.Errorf("%+v counts though it is only read", c)
		}
	}
}
