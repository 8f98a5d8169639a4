package claim

import "testing"

func TestCanLockOut(t *testing.T) {
	for _, c := range []struct {
		thing Thing
		name  string
		want  bool
	}{
		{File, "/etc/ssh/sshd_config", true}, {Folder, "/etc/ssh/sshd_config.d", true}, {File, "/etc/ssh/ssh_config", false},
		{File, "/etc/systemd/system/ssh.socket.d/port.conf", true}, {File, "/etc/systemd/system/sshguard.service", false},
		{Unit, "ssh", true}, {Unit, "nftables.service", true}, {Unit, "nginx.service", false},
		{Package, "openssh-server", true}, {Package, "openssh-client", false}, {"firewall", "inet simmer", true},
	} {
		if got := (Claim{Thing: c.thing, Name: c.name, Role: Owns}).CanLockOut(); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
		if (Claim{Thing: c.thing, Name: c.name, Role: Uses}).CanLockOut() {
			t.Errorf("%+v counts though it is only read", c)
		}
	}
}
