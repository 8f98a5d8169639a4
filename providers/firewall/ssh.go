package firewall

import (
	"fmt"
	"net/netip"
	"slices"

	"simmer/providers/host"
	"simmer/providers/sshd"
	"simmer/resources"
)

// checkSSH returns an error if s would keep every other machine from sshd, now or after its next start.
func (s *ruleset) checkSSH(view *host.View, offline bool) error {
	if s.BlockSSH {
		return nil
	}
	var running sshd.Server
	if !offline {
		running = sshd.Running(view)
	}
	if err := s.requireOne(running.Ports, "listens on"); err != nil {
		return err
	}
	if running.Overridden || !sshd.Installed(view) {
		return nil
	}
	return s.requireOne(sshd.ReadConfig(view).Ports(), "is set to listen on")
}

func (s *ruleset) requireOne(ports []int, verb string) error {
	if len(ports) == 0 || slices.ContainsFunc(ports, s.admits) {
		return nil
	}
	return fmt.Errorf("the firewall would lock you out: sshd %s port %d, and no connection could reach it; "+
		`declare firewall_rule("ssh", port = %[2]d) ahead of any rule that drops it, or if that is meant, give the firewall block_ssh = True`,
		verb, ports[0])
}

// admits reports whether some other machine can open a TCP connection to a port.
func (s *ruleset) admits(port int) bool {
	for _, r := range s.ordered("input") {
		switch {
		case !r.covers(port):
		case r.Verdict == "accept":
			return true
		case r.Interface == "" && r.SourcePorts == nil && everywhere(r.Sources) && everywhere(r.Targets):
			return false
		}
	}
	return s.Input == "accept"
}

// covers reports whether r matches some connection from another machine to a TCP port.
func (r rule) covers(port int) bool {
	holds := func(text string) bool {
		ports, _ := resources.ParsePorts(text)
		return int(ports.First) <= port && port <= int(ports.Last)
	}
	remote := func(network netip.Prefix) bool { return !network.Addr().IsLoopback() }
	return r.matches() != nil && r.Interface != "lo" &&
		(r.Protocols == nil || slices.Contains(r.Protocols, "tcp")) &&
		(r.Ports == nil || slices.ContainsFunc(r.Ports, holds)) &&
		(r.Sources == nil || slices.ContainsFunc(r.Sources, remote))
}

// everywhere reports whether networks leave out no IPv4 address, since few machines are reached by IPv6 alone.
func everywhere(networks []netip.Prefix) bool {
	return networks == nil || slices.Contains(networks, netip.PrefixFrom(netip.IPv4Unspecified(), 0))
}
