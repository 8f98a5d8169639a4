package facts

import (
	"cmp"
	"maps"
	"math"
	"net/netip"
	"slices"
	"strings"

	"simmer/internal/value"
)

// A link is a network interface.
type link struct {
	name, mac string
	mtu       int64
	addresses []netip.Prefix
}

func (m *machine) networking() value.Value {
	links := m.links()
	primary := m.primary(links)
	all, interfaces := fields{}, fields{}
	for _, l := range links {
		f := fields{"mac": known(l.mac), "mtu": value.Int(l.mtu)}
		f.bind("", l.addresses, netip.Addr.Is4)
		f.bind("6", l.addresses, netip.Addr.Is6)
		interfaces[l.name] = f.value()
		if l.name == primary {
			maps.Copy(all, f)
			delete(all, "bindings")
			delete(all, "bindings6")
		}
	}
	host, domain, fqdn := m.names()
	maps.Copy(all, fields{
		"hostname": value.String(host), "domain": known(domain), "fqdn": value.String(fqdn),
		"interfaces": interfaces.value(), "primary": known(primary),
	})
	return all.value()
}

// bind records the addresses of one family, and the first that is not local (or
// else the first) as the main one.
func (f fields) bind(suffix string, addresses []netip.Prefix, inFamily func(netip.Addr) bool) {
	addresses = slices.DeleteFunc(slices.Clone(addresses), func(p netip.Prefix) bool { return !inFamily(p.Addr()) })
	if len(addresses) == 0 {
		return
	}
	bindings := make([]value.Value, len(addresses))
	for i, p := range addresses {
		bindings[i] = binding(p)
	}
	main := bindings[max(0, slices.IndexFunc(addresses, isReachable))].Map()
	f["bindings"+suffix], f["ip"+suffix], f["scope6"] = value.List(bindings...), main.Get("address"), main.Get("scope6")
	f["netmask"+suffix], f["network"+suffix] = main.Get("netmask"), main.Get("network")
}

func binding(p netip.Prefix) value.Value {
	a := p.Addr()
	ones, _ := netip.AddrFromSlice(slices.Repeat([]byte{0xff}, a.BitLen()/8))
	f := fields{
		"address": value.String(a.String()), "network": value.String(p.Masked().Addr().String()),
		"netmask": value.String(netip.PrefixFrom(ones, p.Bits()).Masked().Addr().String()),
	}
	switch bytes := a.As16(); {
	case a.Is4():
	case a.IsLoopback():
		f["scope6"] = value.String("host")
	case a.IsLinkLocalUnicast():
		f["scope6"] = value.String("link")
	case bytes[0] == 0xfe && bytes[1] >= 0xc0:
		f["scope6"] = value.String("site")
	default:
		f["scope6"] = value.String("global")
	}
	return f.value()
}

func isReachable(p netip.Prefix) bool {
	a := p.Addr()
	return !a.IsLoopback() && !a.IsLinkLocalUnicast() && (a.Is4() || !a.IsPrivate())
}

// primary returns the interface of the cheapest default route, or else the first
// that other machines could reach.
func (m *machine) primary(links []link) string {
	name, cheapest := "", int64(math.MaxInt64)
	for line := range strings.Lines(m.read("proc/net/route")) {
		f := strings.Fields(line) // interface, destination, gateway, flags, references, use, metric, mask
		if len(f) >= 8 && f[0] != "*" && f[1] == "00000000" && f[7] == "00000000" && leadingInt(f[6]) < cheapest {
			name, cheapest = f[0], leadingInt(f[6])
		}
	}
	for _, l := range links {
		if name == "" && slices.ContainsFunc(l.addresses, isReachable) {
			name = l.name
		}
	}
	return name
}

// names finds the domain where the resolver would, short of asking DNS.
func (m *machine) names() (host, domain, fqdn string) {
	host, domain, _ = strings.Cut(m.uname().node, ".")
	if domain == "" {
		domain = m.hostsDomain(host)
	}
	if domain == "" {
		domain = m.resolverDomain()
	}
	if domain = strings.TrimSuffix(domain, "."); domain == "" {
		return host, "", host
	}
	return host, domain, host + "." + domain
}

// hostsDomain returns the domain of host's canonical name in /etc/hosts.
func (m *machine) hostsDomain(host string) string {
	for line := range strings.Lines(m.read("etc/hosts")) {
		line, _, _ = strings.Cut(line, "#")
		if f := strings.Fields(line); len(f) > 1 {
			if first, domain, _ := strings.Cut(f[1], "."); domain != "" && strings.EqualFold(first, host) {
				return domain
			}
		}
	}
	return ""
}

func (m *machine) resolverDomain() string {
	first := map[string]string{}
	for line := range strings.Lines(m.read("etc/resolv.conf")) {
		if f := strings.Fields(line); len(f) > 1 && first[f[0]] == "" {
			first[f[0]] = f[1]
		}
	}
	return cmp.Or(first["domain"], first["search"])
}
