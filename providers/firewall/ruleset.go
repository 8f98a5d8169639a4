package firewall

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"simmer/internal/value"
	"simmer/providers/etc"
	"simmer/resources"
)

// A ruleset is all that the table is made from.
type ruleset struct {
	Input    string `json:"input"`
	Forward  string `json:"forward"`
	Output   string `json:"output"`
	BlockSSH bool   `json:"block_ssh,omitempty"`
	rules    []rule
}

// A rule is a firewall_rule. A nil list matches any packet, and an empty one none.
type rule struct {
	Name        string         `json:"name"`
	Chain       string         `json:"chain"`
	Verdict     string         `json:"verdict"`
	Position    int            `json:"position"`
	Protocols   []string       `json:"protocol,omitzero"`
	Ports       []string       `json:"port,omitzero"`
	SourcePorts []string       `json:"source_port,omitzero"`
	Sources     []netip.Prefix `json:"source,omitzero"`
	Targets     []netip.Prefix `json:"destination,omitzero"`
	Interface   string         `json:"interface,omitempty"`
	ToInterface string         `json:"to_interface,omitempty"`
	Log         bool           `json:"log,omitempty"`
}

// newRule checks props again, since some may have been deferred.
func newRule(name string, props *value.Map) (rule, error) {
	if err := resources.Recheck("firewall_rule", props); err != nil {
		return rule{}, fmt.Errorf("%s: %w", resources.ID("firewall_rule", name), err)
	}
	r := rule{
		Name: name, Chain: props.Get("chain").Str(), Verdict: props.Get("verdict").Str(),
		Position: int(props.Get("position").Int()), Log: props.Get("log").Bool(),
		Protocols: listOf(props.Get("protocol"), func(name string) string { return name }),
		Ports:     listOf(props.Get("port"), portsText), SourcePorts: listOf(props.Get("source_port"), portsText),
		Sources: listOf(props.Get("source"), networkOf), Targets: listOf(props.Get("destination"), networkOf),
		Interface: props.Get("interface").Str(), ToInterface: props.Get("to_interface").Str(),
	}
	if r.Protocols == nil && (r.Ports != nil || r.SourcePorts != nil) {
		r.Protocols = []string{"tcp"}
	}
	return r, nil
}

// listOf returns nil only for a property that is unset.
func listOf[T comparable](v value.Value, convert func(string) T) []T {
	if v.IsNull() {
		return nil
	}
	list, seen := []T{}, map[T]bool{}
	for _, item := range v.Items() {
		converted := convert(item.String())
		if !seen[converted] {
			list, seen[converted] = append(list, converted), true
		}
	}
	return list
}

func portsText(checked string) string {
	ports, _ := resources.ParsePorts(checked)
	if ports.First == ports.Last {
		return strconv.Itoa(int(ports.First))
	}
	return fmt.Sprintf("%d-%d", ports.First, ports.Last)
}

func networkOf(checked string) netip.Prefix {
	network, _ := resources.ParseNetwork(checked)
	return network
}

// without takes out the rule with a name.
func (s *ruleset) without(name string) {
	s.rules = slices.DeleteFunc(s.rules, func(r rule) bool { return r.Name == name })
}

// ordered returns the rules of a chain. Their order does not depend on that of the recipes.
func (s *ruleset) ordered(chain string) []rule {
	rules := slices.DeleteFunc(slices.Clone(s.rules), func(r rule) bool { return r.Chain != chain })
	verdicts := []string{"drop", "reject", "accept"}
	slices.SortFunc(rules, func(a, b rule) int {
		byVerdict := slices.Index(verdicts, a.Verdict) - slices.Index(verdicts, b.Verdict)
		return cmp.Or(a.Position-b.Position, byVerdict, strings.Compare(a.Name, b.Name))
	})
	return rules
}

// deleteTable removes the table whether or not it is there. What follows it in a script is in the same transaction.
const deleteTable = "table " + resources.FirewallTable + "\ndelete table " + resources.FirewallTable + "\n"

// These start the comments from which parse reads a ruleset back.
const (
	policyMark = "# firewall "
	ruleMark   = "# firewall_rule "
)

// script returns the text for "nft -f".
func (s *ruleset) script() string {
	var b strings.Builder
	b.WriteString(etc.Managed + deleteTable + "\n" + policyMark + encode(s) + "\n")
	b.WriteString("table " + resources.FirewallTable + " {\n")
	s.writeChain(&b, "input", s.Input)
	s.writeChain(&b, "forward", s.Forward)
	s.writeChain(&b, "output", s.Output)
	b.WriteString("}\n")
	return b.String()
}

func encode(v any) string {
	data, _ := json.Marshal(v) // it holds only text, numbers and addresses
	return string(data)
}

// parse returns the ruleset that a script was made from, or nil if it does not say.
func parse(script string) *ruleset {
	var s ruleset
	for line := range strings.Lines(script) {
		line = strings.TrimSpace(line)
		if text, found := strings.CutPrefix(line, policyMark); found && json.Unmarshal([]byte(text), &s) != nil {
			return nil
		}
		if text, found := strings.CutPrefix(line, ruleMark); found {
			var r rule
			if json.Unmarshal([]byte(text), &r) != nil {
				return nil
			}
			s.rules = append(s.rules, r)
		}
	}
	if s.Input == "" {
		return nil
	}
	return &s
}

// neighbourDiscovery comes before the rules, since IPv6 does not work without it.
const neighbourDiscovery = "icmpv6 type { nd-router-solicit, nd-router-advert, nd-neighbor-solicit, nd-neighbor-advert, " +
	"mld-listener-query, mld-listener-report, mld2-listener-report } accept"

// essentials returns what a chain lets through before its rules, and after them.
func essentials(chain string) (before, after []string) {
	const established = "ct state established,related accept"
	icmp := oneOf("meta l4proto", protocolNumbers([]string{"icmp", "igmp"})) + "accept"
	switch chain {
	case "input":
		const dhcp6 = "ip6 daddr fe80::/64 udp sport 547 udp dport 546 accept"
		return []string{`iif "lo" accept`, established, neighbourDiscovery},
			[]string{icmp, "meta nfproto ipv4 udp sport 67 udp dport 68 accept", dhcp6}
	case "output":
		const dhcp6 = "meta nfproto ipv6 udp sport 546 udp dport 547 accept"
		return []string{`oif "lo" accept`, established, neighbourDiscovery},
			[]string{icmp, "meta nfproto ipv4 udp sport 68 udp dport 67 accept", dhcp6}
	}
	return []string{established}, nil
}

func (s *ruleset) writeChain(b *strings.Builder, chain, policy string) {
	rules := s.ordered(chain)
	if policy == "accept" && len(rules) == 0 {
		return
	}
	lines, after := essentials(chain)
	for _, r := range rules {
		lines = append(append(lines, ruleMark+encode(r)), r.statements()...)
	}
	if policy != "accept" {
		lines = append(lines, after...)
	}
	if policy == "reject" { // a chain's own policy cannot reject
		lines, policy = append(lines, "ct state invalid drop", "reject"), "drop"
	}
	fmt.Fprintf(b, "\tchain %s {\n\t\ttype filter hook %[1]s priority 0; policy %s;\n", chain, policy)
	for _, line := range lines {
		b.WriteString("\t\t" + line + "\n")
	}
	b.WriteString("\t}\n")
}

// statements returns r in nft's language.
func (r rule) statements() (lines []string) {
	for _, match := range r.matches() {
		if r.Log {
			lines = append(lines, fmt.Sprintf(`%slimit rate 10/minute log prefix "%s: "`, match, label(r.Name)))
		}
		lines = append(lines, fmt.Sprintf(`%scounter %s comment "%s"`, match, r.Verdict, label(r.Name)))
	}
	return lines
}

// matches returns an expression for each family of addresses that r can match.
func (r rule) matches() (matches []string) {
	for _, list := range [][]string{r.Protocols, r.Ports, r.SourcePorts} {
		if list != nil && len(list) == 0 {
			return nil
		}
	}
	var interfaces string
	switch {
	case r.Interface == "":
	case r.Chain == "output":
		interfaces = `oifname "` + r.Interface + `" `
	default:
		interfaces = `iifname "` + r.Interface + `" `
	}
	if r.ToInterface != "" {
		interfaces += `oifname "` + r.ToInterface + `" `
	}
	transport := oneOf("meta l4proto", protocolNumbers(r.Protocols)) + oneOf("th sport", r.SourcePorts) + oneOf("th dport", r.Ports)
	if r.Sources == nil && r.Targets == nil {
		return []string{interfaces + transport}
	}
	for _, family := range []string{"ip", "ip6"} {
		sources, targets := inFamily(r.Sources, family), inFamily(r.Targets, family)
		if (sources != nil || r.Sources == nil) && (targets != nil || r.Targets == nil) {
			matches = append(matches, interfaces+oneOf(family+" saddr", sources)+oneOf(family+" daddr", targets)+transport)
		}
	}
	return matches
}

// protocolNumbers spares nft /etc/protocols, which a small system lacks.
func protocolNumbers(names []string) (numbers []string) {
	known := map[string][]string{
		"icmp": {"1", "58"}, "igmp": {"2"}, "tcp": {"6"}, "udp": {"17"}, "gre": {"47"},
		"esp": {"50"}, "ah": {"51"}, "ospf": {"89"}, "vrrp": {"112"}, "sctp": {"132"},
	}
	for _, name := range names {
		numbers = append(numbers, known[name]...)
	}
	return numbers
}

func inFamily(networks []netip.Prefix, family string) (texts []string) {
	for _, network := range networks {
		if network.Addr().Is4() == (family == "ip") {
			texts = append(texts, network.String())
		}
	}
	return texts
}

func oneOf(field string, items []string) string {
	switch len(items) {
	case 0:
		return ""
	case 1:
		return field + " " + items[0] + " "
	}
	return field + " { " + strings.Join(items, ", ") + " } "
}

// label returns a name as nft can quote it. Its strings have no escapes, and a limit of 128 bytes.
func label(name string) string {
	const longest = 120
	plain := strings.Map(func(c rune) rune {
		if c < ' ' || c > '~' || strings.ContainsRune(`"\$`, c) {
			return '_'
		}
		return c
	}, name)
	return plain[:min(len(plain), longest)]
}
