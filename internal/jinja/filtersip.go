package jinja

import (
	"maps"
	"math/big"
	"net/netip"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/ipnet"
)

// ipFilters are those of the collection ansible.utils.
func ipFilters() []declaration {
	ofFamily := func(bits int) func(*call) val {
		return func(c *call) val { return ipaddr(c, c.subject, c.str(c.args[0]), bits) }
	}
	return []declaration{
		{"ipaddr(query='')", "Gives an address or network in its usual form, or false if the value is neither. Of a list it keeps those that pass. " +
			"`query` may be a network that the value must lie in, an index, or one of `" + strings.Join(ipQueryNames(), "`, `") + "`.",
			"{{ '192.0.2.7/24' | ipaddr('netmask') }}", ofFamily(0)},
		{"ipv4(query='')", "Is `ipaddr` for IPv4 alone.", "{{ ['192.0.2.7', '::1'] | ipv4 }}", ofFamily(32)},
		{"ipv6(query='')", "Is `ipaddr` for IPv6 alone.", "{{ ['192.0.2.7', '::1'] | ipv6 }}", ofFamily(128)},
		{"ipwrap", "Puts an IPv6 address, or each in a list, in brackets. Other values stay as they are.",
			"{{ '2001:db8::1' | ipwrap }}:443", ipwrap},
		{"ipmath(amount)", "Adds to an address.", "{{ '192.0.2.7' | ipmath(10) }}", func(c *call) val {
			if a, ok := parseAddress(c, c.subject, 0); ok {
				if sum, ok := ipnet.Add(a.Addr(), c.whole(c.args[0]).BigInt()); ok {
					return starlark.String(sum.String())
				}
			}
			panic(badValue("%s plus %s is not an address.", c.repr(c.subject), c.repr(c.args[0])))
		}},
	}
}

func ipTests() []declaration {
	test := func(bits int, networks bool) func(*call) val {
		return holds(func(c *call) bool {
			text, _ := c.plain(c.subject, "be an address").(starlark.String)
			host, _, _ := strings.Cut(string(text), "/")
			if !strings.Contains(host, ":") && strings.Count(host, ".") != 3 {
				return false
			}
			a, ok := parseAddress(c, c.subject, 0)
			return ok && (bits == 0 || a.Addr().BitLen() == bits) && (!a.isNetwork || networks && a.Masked() == a.Prefix)
		})
	}
	return []declaration{
		{"ip", "Holds for an address or a network.", "{{ '192.0.2.0/24' is ip }}", test(0, true)},
		{"ipv4", "Holds for an IPv4 address or network.", "{{ '192.0.2.7' is ipv4 }}", test(32, true)},
		{"ipv6", "Holds for an IPv6 address or network.", "{{ '::1' is ipv6 }}", test(128, true)},
		{"ip_address", "Holds for an address.", "{{ '192.0.2.7' is ip_address }}", test(0, false)},
	}
}

// An address is the input of ipaddr.
type address struct {
	netip.Prefix
	isNetwork bool // it was written with a "/"
	written   val
}

// parseAddress reads text or a number. A number is of the family with so many bits, or for 0 the smaller.
func parseAddress(c *call, v val, bits int) (address, bool) {
	v = c.plain(v, "be an address")
	if !truth(v) || !isText(v) && !isA[starlark.Int](v) {
		return address{}, false
	}
	text := c.str(v)
	if n, isNumber := versionPart(text).(starlark.Int); isNumber {
		a, ok := ipnet.Add(netip.IPv4Unspecified(), n.BigInt())
		if !ok || bits == 128 {
			a, ok = ipnet.Add(netip.IPv6Unspecified(), n.BigInt())
		}
		p := netip.PrefixFrom(a, a.BitLen())
		return address{Prefix: p, written: starlark.String(p.String())}, ok
	}
	p, ok := ipnet.Parse(text)
	host, _, isNetwork := strings.Cut(text, "/")
	if !ok && c.patterns.compile(`^\d+(\.\d+){0,2}$|^(\d+\.)*0\d[\d.]*$`, false, false).MatchString(host) {
		// Ansible's answer depends on the version of Python's netaddr.
		panic(badValue("%s is not a whole address, or has a leading zero.", brief(text)).WithHint("Write it like 10.1.0.0/16."))
	}
	return address{p, isNetwork, v}, ok && !strings.Contains(text, "%")
}

func ipwrap(c *call) val {
	wrap := func(v val) val {
		wrapped := ipaddr(c, v, "wrap", 0)
		if isList(v) || !truth(wrapped) {
			return v
		}
		return wrapped
	}
	if !isList(c.subject) {
		if usual := ipaddr(c, c.subject, "", 0); truth(usual) {
			return wrap(usual)
		}
		return c.subject
	}
	items := slices.Clone(c.items(c.subject))
	for i, item := range items {
		items[i] = wrap(item)
	}
	return starlark.NewList(items)
}

func ipaddr(c *call, v val, query string, bits int) val {
	c.descend()
	defer func() { c.depth-- }()
	if isList(v) {
		var answers []val
		for _, item := range c.items(v) {
			answers = append(answers, ipaddr(c, item, query, bits))
		}
		return keep(answers, truth)
	}
	c.charge(callSteps)
	a, ok := parseAddress(c, v, bits)
	if !ok || bits != 0 && a.Addr().BitLen() != bits {
		return starlark.False
	}
	if size := ipnet.Number(a.Addr()).BitLen(); a.Addr().Is6() && 16 < size && size <= 32 {
		panic(badValue("%s is an IPv4-compatible address, which has no one spelling.", a.Addr()).
			WithHint("Use the IPv4 address itself."))
	}
	if ask := ipQueries()[query]; ask != nil {
		return ask(a)
	}
	if index, ok := new(big.Int).SetString(query, 10); ok || query == "" {
		if query == "" || a.IsSingleIP() {
			return a.usualForm()
		}
		host, ok := ipnet.Nth(a.Prefix, a.Addr().BitLen(), index)
		return textIf(ok, netip.PrefixFrom(host.Addr(), a.Bits()).String(), starlark.False)
	}
	if network, ok := ipnet.Parse(query); ok {
		if network.Bits() <= a.Bits() && network.Overlaps(a.Prefix) {
			return a.written
		}
		return starlark.None
	}
	panic(badValue("ipaddr has no query %s.", brief(query)).WithHint(diag.Choices(query, ipQueryNames())))
}

func textIf(holds bool, text string, otherwise val) val {
	if holds {
		return starlark.String(text)
	}
	return otherwise
}

func (a address) usualForm() val {
	return textIf(a.isNetwork, a.String(), starlark.String(a.Addr().String()))
}

// isFirst reports whether a is the address that names its network.
func (a address) isFirst() bool { return a.Masked() == a.Prefix }

// isHost reports whether a names a host, as the first address of an IPv4 /31 does too.
func (a address) isHost() bool {
	return !a.isFirst() || a.IsSingleIP() || a.Addr().Is4() && !a.hasBroadcast()
}

// hasBroadcast reports whether a's network has more than two addresses.
func (a address) hasBroadcast() bool { return a.Addr().BitLen()-a.Bits() > 1 }

// usable returns the first or last address that a host may have.
func (a address) usable(last bool) val {
	if !a.isNetwork {
		panic(badValue("%s is not a network.", a.Addr()).WithHint("Give its prefix length too."))
	}
	low, high := a.Masked().Addr(), ipnet.Last(a.Prefix)
	if a.hasBroadcast() {
		low, high = low.Next(), high.Prev()
	}
	if last {
		low = high
	}
	return textIf(!a.IsSingleIP(), low.String(), starlark.None)
}

func ipQueryNames() []string { return slices.Sorted(maps.Keys(ipQueries())) }

// ipQueries gives None or False where a query does not apply, as Ansible does.
func ipQueries() map[string]func(address) val {
	text := func(s interface{ String() string }) val { return starlark.String(s.String()) }
	where := func(test func(netip.Addr) bool) func(address) val {
		return func(a address) val {
			if test(a.Addr()) {
				return a.written
			}
			return starlark.None
		}
	}
	alone := func(a address) val {
		return textIf(a.isHost() || a.Addr().Is6(), a.Addr().String(), starlark.None)
	}
	withPrefix := func(a address) val {
		atEnd := a.isFirst() || a.Addr() == ipnet.Last(a.Prefix)
		return textIf(!atEnd || !a.hasBroadcast(), a.String(), starlark.False)
	}
	subnet := func(a address) val { return text(a.Masked()) }
	hostmask := func(a address) val {
		zero := netip.PrefixFrom(a.Addr(), 0).Masked().Addr()
		return text(ipnet.Last(netip.PrefixFrom(zero, a.Bits())))
	}
	return map[string]func(address) val{
		"address": alone, "ip": alone, "address/prefix": withPrefix, "host/prefix": withPrefix,
		"subnet": subnet, "network/prefix": subnet, "hostmask": hostmask, "wildcard": hostmask,
		"bool":         func(address) val { return starlark.True },
		"broadcast":    func(a address) val { return textIf(a.hasBroadcast(), ipnet.Last(a.Prefix).String(), starlark.None) },
		"cidr":         func(a address) val { return text(a.Prefix) },
		"first_usable": func(a address) val { return a.usable(false) },
		"last_usable":  func(a address) val { return a.usable(true) },
		"host":         func(a address) val { return textIf(a.isHost(), a.String(), starlark.None) },
		"net":          func(a address) val { return textIf(a.isFirst() && !a.IsSingleIP(), a.String(), starlark.None) },
		"netmask":      func(a address) val { return text(ipnet.Netmask(a.Prefix)) },
		"network":      func(a address) val { return text(a.Masked().Addr()) },
		"prefix":       func(a address) val { return integer(a.Bits()) },
		"revdns":       func(a address) val { return starlark.String(ipnet.ReverseName(a.Addr()) + ".") },
		"size":         func(a address) val { return starlark.MakeBigInt(ipnet.Size(a.Prefix)) },
		"link-local":   where(netip.Addr.IsLinkLocalUnicast),
		"loopback":     where(netip.Addr.IsLoopback),
		"multicast":    where(netip.Addr.IsMulticast),
		"type": func(a address) val {
			return textIf(a.isFirst() && !a.IsSingleIP(), "network", starlark.String("address"))
		},
		"int": func(a address) val {
			n := starlark.MakeBigInt(ipnet.Number(a.Addr()))
			return textIf(a.isNetwork, n.String()+"/"+integer(a.Bits()).String(), n)
		},
		"version": func(a address) val {
			if a.Addr().Is4() {
				return integer(4)
			}
			return integer(6)
		},
		"wrap": func(a address) val {
			wrapped := "[" + a.Addr().String() + "]"
			if a.isNetwork {
				wrapped += "/" + integer(a.Bits()).String()
			}
			return textIf(a.Addr().Is6(), wrapped, a.written)
		},
	}
}
