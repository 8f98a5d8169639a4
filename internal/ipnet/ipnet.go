// Package ipnet does the arithmetic on networks that net/netip lacks. A network's
// address may be any inside it.
package ipnet

import (
	"fmt"
	"math/big"
	"net/netip"
	"slices"
	"strings"
)

// Parse reads "10.0.0.0/24", "10.0.0.0/255.255.255.0", or a bare address, which is a network of one.
func Parse(text string) (netip.Prefix, bool) {
	if p, err := netip.ParsePrefix(text); err == nil {
		return p, true
	}
	address, maskText, hasMask := strings.Cut(text, "/")
	if a, err := netip.ParseAddr(address); err == nil {
		mask, _ := netip.ParseAddr(maskText)
		for bits := a.BitLen(); bits >= 0; bits-- {
			if p := netip.PrefixFrom(a, bits); !hasMask || Netmask(p) == mask {
				return p, true
			}
		}
	}
	return netip.Prefix{}, false
}

// Number returns a as a number.
func Number(a netip.Addr) *big.Int { return new(big.Int).SetBytes(a.AsSlice()) }

// Add returns the address that is n after a, and whether a's family has one.
func Add(a netip.Addr, n *big.Int) (netip.Addr, bool) {
	sum := new(big.Int).Add(Number(a), n)
	if sum.Sign() < 0 || sum.BitLen() > a.BitLen() {
		return netip.Addr{}, false
	}
	return netip.AddrFromSlice(sum.FillBytes(a.AsSlice()))
}

// Count returns how many networks with so many bits p splits into.
func Count(p netip.Prefix, bits int) *big.Int {
	return new(big.Int).Lsh(big.NewInt(1), uint(bits-p.Bits()))
}

// Size returns how many addresses p has.
func Size(p netip.Prefix) *big.Int { return Count(p, p.Addr().BitLen()) }

// Netmask returns p's mask as an address.
func Netmask(p netip.Prefix) netip.Addr {
	ones := Last(netip.PrefixFrom(p.Addr(), 0))
	return netip.PrefixFrom(ones, p.Bits()).Masked().Addr()
}

// Last returns p's last address.
func Last(p netip.Prefix) netip.Addr {
	last, _ := Nth(p, p.Addr().BitLen(), big.NewInt(-1))
	return last.Addr()
}

// Nth returns one of the networks with so many bits that p splits into, and
// whether index names one. -1 is the last.
func Nth(p netip.Prefix, bits int, index *big.Int) (netip.Prefix, bool) {
	count, n := Count(p, bits), new(big.Int).Set(index)
	if n.Sign() < 0 {
		n.Add(n, count)
	}
	if n.Sign() < 0 || n.Cmp(count) >= 0 {
		return p, false
	}
	a, ok := Add(p.Masked().Addr(), n.Lsh(n, uint(p.Addr().BitLen()-bits)))
	return netip.PrefixFrom(a, bits), ok
}

// ReverseName returns the DNS name of a's PTR record, without a final dot.
func ReverseName(a netip.Addr) string {
	var name []byte
	for _, b := range slices.Backward(a.AsSlice()) {
		if a.Is4() {
			name = fmt.Appendf(name, "%d.", b)
		} else {
			name = fmt.Appendf(name, "%x.%x.", b&0xf, b>>4)
		}
	}
	if a.Is4() {
		return string(name) + "in-addr.arpa"
	}
	return string(name) + "ip6.arpa"
}
