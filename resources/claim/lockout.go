package claim

import (
	"slices"
	"strings"
)

// A Lockout names what a change to a thing could keep new ssh connections out with.
type Lockout uint8

// The sorts of Lockout.
const (
	NoLockout Lockout = iota
	BySSHD
	ByFirewall
)

// SSHUnits returns the names under which systems run sshd, the sockets first.
func SSHUnits() []string { return []string{"ssh.socket", "sshd.socket", "ssh.service", "sshd.service"} }

// Lockout says whether the thing is sshd or a firewall, or a part of the configuration of one.
func (c Claim) Lockout() Lockout {
	switch {
	case c.Role == Uses:
		return NoLockout
	case c.Thing == Firewall:
		return ByFirewall
	case c.Thing == Unit:
		return max(unitLockout(c.Name), unitLockout(c.Name+".service"))
	case c.Thing == Package && slices.Contains([]string{"openssh-server", "openssh"}, c.Name):
		return BySSHD
	case c.Thing == Package && slices.Contains([]string{"firewalld", "ufw", "iptables-persistent"}, c.Name):
		return ByFirewall
	case c.Thing.HasPath() && c.Home == "":
		return pathLockout(c.Name)
	}
	return NoLockout
}

func unitLockout(name string) Lockout {
	firewalls := []string{
		"nftables.service", "firewalld.service", "ufw.service",
		"iptables.service", "ip6tables.service", "netfilter-persistent.service",
	}
	switch {
	case slices.Contains(SSHUnits(), name):
		return BySSHD
	case slices.Contains(firewalls, name):
		return ByFirewall
	}
	return NoLockout
}

func pathLockout(path string) Lockout {
	if rest, ok := strings.CutPrefix(path, "/etc/systemd/system/"); ok {
		unit, _, _ := strings.Cut(rest, "/")
		return unitLockout(strings.TrimSuffix(unit, ".d"))
	}
	startsWith := func(starts ...string) bool {
		return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(path, start) })
	}
	switch {
	case startsWith("/etc/ssh/sshd_config", "/etc/ssh/ssh_host_", "/usr/local/etc/ssh/sshd_config", "/etc/pam.d/sshd",
		"/etc/default/ssh", "/etc/sysconfig/ssh", "/etc/conf.d/sshd"):
		return BySSHD
	case startsWith("/etc/nftables", "/etc/sysconfig/nftables", "/etc/iptables/", "/etc/sysconfig/iptables",
		"/etc/sysconfig/ip6tables", "/etc/firewalld/", "/etc/ufw/", "/etc/default/ufw", "/etc/hosts.allow", "/etc/hosts.deny"):
		return ByFirewall
	}
	return NoLockout
}
