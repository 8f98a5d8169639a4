package resources

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"simmer/internal/value"
	"simmer/resources/claim"
)

// What a firewall keeps on the machine.
const (
	FirewallTable  = "inet simmer"
	FirewallFile   = "/etc/simmer-firewall.nft"
	FirewallUnit   = "/etc/systemd/system/simmer-firewall.service"
	FirewallLink   = "/etc/systemd/system/sysinit.target.wants/simmer-firewall.service"
	FirewallDropIn = "/etc/systemd/system/nftables.service.d/simmer-firewall.conf"
)

func firewallType() *Type {
	policy := func(name, byDefault, doc string) Prop {
		return Prop{Name: name, Kind: String, OneOf: choices("accept", "drop", "reject"), Default: value.String(byDefault), Doc: doc}
	}
	return &Type{
		Name: "firewall",
		Doc: "Filters packets with nftables, in the table `" + FirewallTable + "`, now and at each boot. " +
			"At its turn it loads every `firewall_rule` of the run, as one transaction. " +
			"Loopback, established connections and ICMP pass without a rule.",
		Actions: []Action{
			{"create", "Has `nft` check the rules, writes them to `" + FirewallFile + "`, and loads them if the live table differs."},
			{"delete", "Removes the table, the file and the unit."},
		},
		Removes: []string{"delete"},
		Gathers: Gathering{Type: "firewall_rule", Into: "rules"},
		Props: Schema{
			policy("input", "drop", "What happens to a packet for this machine that no rule matches."),
			policy("output", "accept", "The same, for a packet from this machine."),
			policy("forward", "accept", "The same, for a packet that it routes, such as a container's."),
			switchProp("block_ssh", "Says that no rule is meant to let connections reach sshd. Without it, such a firewall is refused."),
			{Name: "at_boot", Kind: Bool, Default: value.Bool(true), Doc: "Whether a systemd unit loads the rules at boot."},
			{Name: "rules", Kind: List, Check: filledByCompiler("firewall_rule"), Doc: "Filled in by the compiler."},
		},
		Manages: func(Declared) []claim.Claim {
			sets := []string{"input", "output", "forward", "at_boot"}
			return []claim.Claim{
				{Thing: claim.Firewall, Name: FirewallTable, Role: claim.Owns, Sets: sets, Entire: true},
				ownFile(FirewallFile), ownFile(FirewallUnit), ownFile(FirewallDropIn),
				{Thing: claim.Link, Name: FirewallLink, Role: claim.Owns},
			}
		},
		Example: `package("nftables")
firewall("default")
firewall_rule("ssh", port = 22)`,
	}
}

func filledByCompiler(typ string) func(value.Value) error {
	return func(value.Value) error {
		return &Mismatch{Problem: "is filled in by the compiler", Hint: "Declare each with " + typ + "(...)."}
	}
}

// ruleMatches are the properties that choose a rule's packets.
var ruleMatches = []string{"port", "source_port", "protocol", "source", "destination", "interface", "to_interface"}

func firewallRuleType() *Type {
	ports := func(name, doc string) Prop {
		return Prop{Name: name, Kind: Int | String | List, Of: Int | String, Check: checkEach(ParsePorts), Doc: doc}
	}
	addresses := func(name, doc string) Prop {
		return Prop{Name: name, Kind: String | List, Of: String, Check: checkEach(ParseNetwork), Doc: doc}
	}
	return &Type{
		Name: "firewall_rule",
		Doc: "One rule of the `firewall`, which may be declared before or after it, in any recipe. " +
			"A rule that leaves the plan leaves the firewall. An empty list matches nothing.",
		Actions: []Action{{"create", "Has the firewall hold it."}, {"delete", "Takes out a rule of this name that was declared earlier."}},
		Removes: []string{"delete"},
		Props: Schema{
			ports("port", "The destination ports. A range is written `\"8000-8100\"`."),
			{
				Name: "protocol", Kind: String | List, Of: String,
				OneOf: choices("tcp", "udp", "sctp", "icmp", "igmp", "gre", "esp", "ah", "ospf", "vrrp"),
				Doc:   "The protocols. With a port the default is `tcp`, and otherwise any. `icmp` is that of IPv6 too.",
			},
			addresses("source", "The addresses or networks that packets come from, IPv4 or IPv6."),
			addresses("destination", "The addresses or networks that they go to."),
			ports("source_port", "The source ports."),
			{Name: "interface", Kind: String, Check: checkInterface, Doc: "The interface that they arrive on, or for `output` leave by. It may end in `*`."},
			{Name: "to_interface", Kind: String, Check: checkInterface, Doc: "For `forward`, the interface that they leave by."},
			{Name: "chain", Kind: String, OneOf: choices("input", "output", "forward"), Default: value.String("input"), Doc: "Which packets it sees."},
			{Name: "verdict", Kind: String, OneOf: choices("accept", "drop", "reject"), Default: value.String("accept"), Doc: "What happens to them."},
			{
				Name: "position", Kind: Int, Default: value.Int(50), Check: between(0, 9999),
				Doc: "The first rule that matches decides. Lower positions come first, and within one, `accept` comes last.",
			},
			switchProp("log", "Writes up to 10 matches a minute to the kernel's log, under the rule's name."),
		},
		Validate: validateFirewallRule,
		Manages: func(r Declared) []claim.Claim {
			sets := append([]string{"chain", "verdict", "position", "log"}, ruleMatches...)
			own := claim.Claim{Thing: claim.FirewallRule, Name: r.Name, Role: claim.Owns, Sets: sets, Entire: true}
			table := claim.Claim{Thing: claim.Firewall, Name: FirewallTable, Role: claim.Expects}
			return append([]claim.Claim{own, table}, using(claim.File, FirewallFile)...)
		},
		Example: `firewall_rule("web", port = [80, 443])
firewall_rule("dns", port = 53, protocol = ["tcp", "udp"], source = ["10.0.0.0/8", "fd00::/8"])`,
	}
}

func validateFirewallRule(d *Draft) {
	has := func(name string) bool { return !d.Props.Get(name).IsNull() }
	if slices.Contains(d.Actions, "create") && d.Props.Get("verdict").Str() == "accept" && !slices.ContainsFunc(ruleMatches, has) {
		d.Fail("", "Give it a port, a source or an interface.", "%s would accept every packet.", d.Label)
	}
	if has("to_interface") && d.Props.Get("chain").Str() != "forward" {
		d.Fail("to_interface", `Use interface, or add chain = "forward".`, "%s does not see forwarded packets.", d.Label)
	}
	if from, to := families(d.Props.Get("source")), families(d.Props.Get("destination")); from != 0 && to != 0 && from&to == 0 {
		d.Fail("destination", "Give both addresses of one family.", "%s would match nothing, since no packet goes between IPv4 and IPv6.", d.Label)
	}
	for _, protocol := range d.Props.Get("protocol").Strings() {
		if (has("port") || has("source_port")) && !slices.Contains([]string{"tcp", "udp", "sctp"}, protocol) {
			d.Fail("protocol", "Give that protocol a rule of its own.", "%s names a port, but %s has none.", d.Label, protocol)
		}
	}
}

// families returns a bit for IPv4 and one for IPv6, if networks has any of that family.
func families(networks value.Value) (bits uint8) {
	for _, text := range networks.Strings() {
		switch network, err := ParseNetwork(text); {
		case err != nil: // it is deferred, or has been reported
			return 0
		case network.Addr().Is4():
			bits |= 1
		default:
			bits |= 2
		}
	}
	return bits
}

// checkEach returns a Check that has parse accept each item.
func checkEach[T any](parse func(string) (T, error)) func(value.Value) error {
	return func(v value.Value) error {
		for _, item := range v.Items() {
			if _, err := parse(item.String()); err != nil {
				return err
			}
		}
		return nil
	}
}

// Ports is a range of ports, with both its ends.
type Ports struct{ First, Last uint16 }

// ParsePorts reads a port, or a range such as "8000-8100".
func ParsePorts(text string) (Ports, error) {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, firstErr := strconv.ParseUint(strings.TrimSpace(from), 10, 16)
	last, lastErr := strconv.ParseUint(strings.TrimSpace(to), 10, 16)
	if firstErr != nil || lastErr != nil || first == 0 || first > last {
		const hint = `Write a number from 1 to 65535, a range such as "8000-8100", or a list of them.`
		return Ports{}, &Mismatch{Problem: fmt.Sprintf("cannot be %q", text), Hint: hint}
	}
	return Ports{uint16(first), uint16(last)}, nil
}

// ParseNetwork reads a network, or an address as the network of it alone.
func ParseNetwork(text string) (netip.Prefix, error) {
	trimmed := strings.TrimSpace(text)
	if address, err := netip.ParseAddr(trimmed); err == nil && address.Zone() == "" {
		address = address.Unmap()
		return netip.PrefixFrom(address, address.BitLen()), nil
	}
	network, err := netip.ParsePrefix(trimmed)
	if err != nil {
		const hint = `Write an address or a network, such as "192.0.2.0/24". A host name cannot be looked up at boot.`
		return network, &Mismatch{Problem: fmt.Sprintf("cannot be %q", text), Hint: hint}
	}
	return network.Masked(), nil
}

func checkInterface(v value.Value) error {
	const longest = 15
	name := strings.TrimSuffix(v.Str(), "*")
	if len(v.Str()) > longest || !only(name, alphanumeric+"_-.@") {
		return &Mismatch{Problem: "cannot be " + v.Brief(), Hint: `Write it like "eth0" or "veth*", in at most 15 characters.`}
	}
	return nil
}
