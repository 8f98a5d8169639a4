package pure

import (
	"fmt"
	"net/netip"

	"go.starlark.net/starlark"

	"simmer/internal/eval"
	"simmer/internal/ipnet"
	"simmer/internal/value"
)

func ipModule() member {
	return member{
		usage: "ip",
		doc: "Does arithmetic on IPv4 and IPv6 addresses, which are strings. A network is written `10.0.0.0/24` or `10.0.0.0/255.255.255.0`, " +
			"and its address may be any inside it. A bare address is a network of one.",
		example: `ip.host(ip.subnet("10.0.0.0/16", 24, 7), 1)`, gives: `"10.0.7.1"`,
		members: ipMembers,
	}
}

func ipMembers() []member {
	text := func(f func(netip.Prefix) fmt.Stringer) func(*call) (starlark.Value, error) {
		return onNetwork(func(p netip.Prefix) starlark.Value { return starlark.String(f(p).String()) })
	}
	return []member{{
		usage: "ip.valid(text)", doc: "Whether text is an address or a network.",
		example: `ip.valid("10.0.0.256")`, gives: "False",
		run: onText("text", func(c *call, text string) (starlark.Value, error) {
			_, err := parseNetwork(c, text)
			return starlark.Bool(err == nil), nil
		}),
	}, {
		usage: "ip.version(network)", doc: "4 or 6.",
		example: `ip.version("2001:db8::1")`, gives: "6",
		run: onNetwork(func(p netip.Prefix) starlark.Value {
			if p.Addr().Is4() {
				return starlark.MakeInt(4)
			}
			return starlark.MakeInt(6)
		}),
	}, {
		usage: "ip.address(network)", doc: "The address alone, in its shortest form.",
		example: `ip.address("10.0.3.7/22")`, gives: `"10.0.3.7"`,
		run: text(func(p netip.Prefix) fmt.Stringer { return p.Addr() }),
	}, {
		usage: "ip.network(network)", doc: "A network's first address, with its prefix length.",
		example: `ip.network("10.0.3.7/255.255.252.0")`, gives: `"10.0.0.0/22"`,
		run: text(func(p netip.Prefix) fmt.Stringer { return p.Masked() }),
	}, {
		usage: "ip.netmask(network)", doc: "A network's mask, written as an address.",
		example: `ip.netmask("10.0.0.0/22")`, gives: `"255.255.252.0"`,
		run: text(func(p netip.Prefix) fmt.Stringer { return ipnet.Netmask(p) }),
	}, {
		usage: "ip.prefix(network)", doc: "A network's prefix length.",
		example: `ip.prefix("10.0.0.0/255.255.252.0")`, gives: "22",
		run: onNetwork(func(p netip.Prefix) starlark.Value { return starlark.MakeInt(p.Bits()) }),
	}, {
		usage: "ip.broadcast(network)", doc: "A network's last address.",
		example: `ip.broadcast("10.0.0.0/22")`, gives: `"10.0.3.255"`,
		run: text(func(p netip.Prefix) fmt.Stringer { return ipnet.Last(p) }),
	}, {
		usage: "ip.size(network)", doc: "The number of addresses in a network, its first and last included.",
		example: `ip.size("10.0.0.0/22")`, gives: "1024",
		run: onNetwork(func(p netip.Prefix) starlark.Value { return starlark.MakeBigInt(ipnet.Size(p)) }),
	}, {
		usage: "ip.contains(network, other)", doc: "Whether an address, or all of another network, lies in a network.",
		example: `ip.contains("10.0.0.0/8", "10.1.2.3")`, gives: "True",
		run: onNetworks(func(p, q netip.Prefix) bool { return p.Bits() <= q.Bits() && p.Overlaps(q) }),
	}, {
		usage: "ip.overlaps(network, other)", doc: "Whether two networks have an address in common.",
		example: `ip.overlaps("10.0.1.0/24", "10.0.0.0/16")`, gives: "True",
		run: onNetworks(netip.Prefix.Overlaps),
	}, {
		usage: "ip.host(network, index)", doc: "The address at an index in a network. 0 is its first, and -1 its last.",
		example: `ip.host("10.0.0.0/24", -2)`, gives: `"10.0.0.254"`,
		run: host,
	}, {
		usage: "ip.hosts(network)", doc: "The addresses of a network that hosts may have: all but the first and, in IPv4, the last. A network of one or two gives all of its own.",
		example: `ip.hosts("10.0.0.0/30")`, gives: `["10.0.0.1", "10.0.0.2"]`,
		run: onText("network", hosts),
	}, {
		usage: "ip.subnet(network, prefix, index)", doc: "Splits a network into those with a longer prefix, and gives the one at an index. -1 is the last.",
		example: `ip.subnet("2001:db8::/48", 64, 255)`, gives: `"2001:db8:0:ff::/64"`,
		run: subnet,
	}, {
		usage: "ip.is_private(network)", doc: "Whether a network lies in 10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16 or fc00::/7.",
		example: `ip.is_private("172.20.0.1")`, gives: "True",
		run: onNetwork(func(p netip.Prefix) starlark.Value {
			return starlark.Bool(p.Masked().Addr().IsPrivate() && ipnet.Last(p).IsPrivate())
		}),
	}, {
		usage: "ip.reverse(network)", doc: "The DNS name that holds the address's PTR record.",
		example: `ip.reverse("192.0.2.10")`, gives: `"10.2.0.192.in-addr.arpa"`,
		run: onNetwork(func(p netip.Prefix) starlark.Value { return starlark.String(ipnet.ReverseName(p.Addr())) }),
	}, {
		usage: "ip.to_int(network)", doc: "The address as a number.",
		example: `ip.to_int("10.0.0.1")`, gives: "167772161",
		run: onNetwork(func(p netip.Prefix) starlark.Value { return starlark.MakeBigInt(ipnet.Number(p.Addr())) }),
	}, {
		usage: "ip.sort(networks)", doc: "A new list of the addresses and networks in numeric order, IPv4 first.",
		example: `ip.sort(["10.0.0.10", "10.0.0.9"])`, gives: `["10.0.0.9", "10.0.0.10"]`,
		run: sortedBy("networks", parseNetwork, func(p, q netip.Prefix) int {
			if p.Addr() == q.Addr() {
				return p.Bits() - q.Bits()
			}
			return p.Addr().Compare(q.Addr())
		}),
	}}
}

func onNetwork(f func(netip.Prefix) starlark.Value) func(*call) (starlark.Value, error) {
	return onText("network", func(c *call, text string) (starlark.Value, error) {
		p, err := parseNetwork(c, text)
		if err != nil {
			return nil, err
		}
		return f(p), nil
	})
}

func onNetworks(f func(p, q netip.Prefix) bool) func(*call) (starlark.Value, error) {
	return func(c *call) (starlark.Value, error) {
		var a, b string
		if err := c.unpack("network", &a, "other", &b); err != nil {
			return nil, err
		}
		p, err := parseNetwork(c, a)
		if err != nil {
			return nil, err
		}
		q, err := parseNetwork(c, b)
		return starlark.Bool(f(p, q)), err
	}
}

func parseNetwork(c *call, text string) (netip.Prefix, error) {
	if p, ok := ipnet.Parse(text); ok {
		return p, nil
	}
	return netip.Prefix{}, c.invalid(`Write it like "10.0.0.1", "10.0.0.0/24" or "2001:db8::/32", with no leading zeros.`, "%.80q is not an address or a network", text)
}

func host(c *call) (starlark.Value, error) {
	var text string
	var index starlark.Int
	if err := c.unpack("network", &text, "index", &index); err != nil {
		return nil, err
	}
	p, err := parseNetwork(c, text)
	if err != nil {
		return nil, err
	}
	part, ok := ipnet.Nth(p, p.Addr().BitLen(), index.BigInt())
	if !ok {
		return nil, c.invalid("Use a smaller index or a larger network.", "%s has %s addresses, so none at index %s", text, ipnet.Size(p), index)
	}
	return starlark.String(part.Addr().String()), nil
}

func subnet(c *call) (starlark.Value, error) {
	var text string
	var bits int
	var index starlark.Int
	if err := c.unpack("network", &text, "prefix", &bits, "index", &index); err != nil {
		return nil, err
	}
	p, err := parseNetwork(c, text)
	if err != nil {
		return nil, err
	}
	if bits < p.Bits() || bits > p.Addr().BitLen() {
		return nil, c.invalid("Give the subnet's whole prefix length.", "the prefix for %s must be from %d to %d, not %d", text, p.Bits(), p.Addr().BitLen(), bits)
	}
	part, ok := ipnet.Nth(p, bits, index.BigInt())
	if !ok {
		return nil, c.invalid("Use a smaller index or a longer prefix.", "%s has %s such subnets, so none at index %s", text, ipnet.Count(p, bits), index)
	}
	return starlark.String(part.String()), nil
}

func hosts(c *call, text string) (starlark.Value, error) {
	const mostBits = 16
	p, err := parseNetwork(c, text)
	if err != nil {
		return nil, err
	}
	bits := p.Addr().BitLen() - p.Bits()
	if bits > mostBits {
		return nil, eval.Limit("Use ip.host or ip.contains.", "%s has more than %d addresses.", text, 1<<mostBits)
	}
	var all []string
	for a := p.Masked().Addr(); p.Contains(a); a = a.Next() {
		all = append(all, a.String())
	}
	if bits > 1 {
		all = all[1:]
		if p.Addr().Is4() {
			all = all[:len(all)-1]
		}
	}
	return eval.FromValue(value.Strings(all...)), eval.Of(c.thread).Charge(len(all))
}
