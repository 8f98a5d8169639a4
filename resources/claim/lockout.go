package claim

import (
	"slices"
	"strings"
)

// SSHUnits returns the names under which systems run sshd, the sockets first.
func SSHUnits() []string { return []string{"ssh.socket", "sshd.socket", "ssh.service", "sshd.service"} }

// CanLockOut reports whether a change to the thing can keep new ssh connections from the machine:
// it is sshd or a firewall, or a part of their configuration.
func (c Claim) CanLockOut() bool {
	switch {
	case c.Role == Uses:
		return false
	case c.Thing == "firewall":
		return true
	case c.Thing == Unit:
		return unitCanLockOut(c.Name) || unitCanLockOut(c.Name+".service")
	case c.Thing == Package:
		return slices.Contains([]string{"openssh-server", "openssh", "firewalld", "ufw", "iptables-persistent"}, c.Name)
	}
	return c.Thing.HasPath() && c.Home == "" && PathCanLockOut(c.Name)
}

func unitCanLockOut(name string) bool {
	firewalls := []string{
		"nftables.service", "firewalld.service", "ufw.service",
		"iptables.service", "ip6tables.service", "netfilter-persistent.service",
	}
	return slices.Contains(SSHUnits(), name) || slices.Contains(firewalls, name)
}

// PathCanLockOut is CanLockOut for a path.
func PathCanLockOut(path string) bool {
	if rest, ok := strings.CutPrefix(path, "/etc/systemd/system/"); ok {
		unit, _, _ := strings.Cut(rest, "/")
		return unitCanLockOut(strings.TrimSuffix(unit, ".d"))
	}
	starts := []string{
		"/etc/ssh/sshd_config", "/etc/ssh/ssh_host_", "/usr/local/etc/ssh/sshd_config", "/etc/pam.d/sshd",
		"/etc/default/ssh", "/etc/sysconfig/ssh", "/etc/conf.d/sshd", "/etc/hosts.allow", "/etc/hosts.deny",
		"/etc/nftables", "/etc/sysconfig/nftables", "/etc/iptables/", "/etc/sysconfig/iptables", "/etc/sysconfig/ip6tables",
		"/etc/firewalld/", "/etc/ufw/", "/etc/default/ufw",
	}
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(path, start) })
}
