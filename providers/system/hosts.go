package system

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/resources"
)

const hostsFile = "/etc/hosts"

// A hostsLine is an entry of /etc/hosts. Its first name is the canonical one.
type hostsLine struct {
	address string
	names   []string
	comment string
}

func parseHostsLine(line string) hostsLine {
	entry, comment, _ := strings.Cut(line, "#")
	if words := strings.Fields(entry); len(words) >= 2 {
		return hostsLine{words[0], words[1:], strings.TrimSpace(comment)}
	}
	return hostsLine{}
}

func (h hostsLine) String() string {
	return strings.TrimSuffix(h.address+"\t"+strings.Join(h.names, " ")+" # "+h.comment, " # ")
}

func (h hostsLine) find(name string) int {
	return slices.IndexFunc(h.names, func(other string) bool { return strings.EqualFold(name, other) })
}

// withoutNames returns an entry's line less the names for which gone holds, or "" if
// that leaves none. The rest keeps its spacing and comment.
func withoutNames(line string, gone func(name string) bool) string {
	h := parseHostsLine(line)
	if !slices.ContainsFunc(h.names, func(name string) bool { return !gone(name) }) {
		return ""
	}
	indent, rest, _ := strings.Cut(line, h.address)
	kept, firstGap := indent+h.address, ""
	for i, name := range h.names {
		var gap string
		gap, rest, _ = strings.Cut(rest, name)
		if i == 0 {
			firstGap = gap
		}
		if !gone(name) {
			kept += cmp.Or(firstGap, gap) + name
			firstGap = ""
		}
	}
	return kept + rest
}

// A hostsEdit is what one resource wants of /etc/hosts. It moves and removes only
// the names that the resource gives; their neighbours keep their address.
type hostsEdit struct {
	want    hostsLine
	present bool
	// setsAliases says that want has all the names of its line, and setsComment its comment.
	setsAliases, setsComment bool
	canonical                bool // the name must be first on its line
	// shared, which may be nil, reports whether an alias is to stay at another address too.
	shared func(alias, address string) bool
}

func sameAddress(a, b string) bool {
	address := net.ParseIP(a)
	return address != nil && address.Equal(net.ParseIP(b))
}

func (e hostsEdit) isNamed(name string) bool { return e.want.find(name) >= 0 }

// concerns reports whether a line has the name: anywhere in the address's family, or
// for a removal at the address, if one is given.
func (e hostsEdit) concerns(have hostsLine) bool {
	switch {
	case have.find(e.want.names[0]) < 0:
		return false
	case e.present:
		return strings.Contains(have.address, ":") == strings.Contains(e.want.address, ":")
	}
	return e.want.address == "" || sameAddress(have.address, e.want.address)
}

// adopt returns have as the name's own line, if it can be that without moving a neighbour.
func (e hostsEdit) adopt(have hostsLine) (hostsLine, bool) {
	isFirst, stays := have.find(e.want.names[0]) == 0, sameAddress(have.address, e.want.address)
	if stays && !isFirst {
		return have, !e.canonical && !e.setsAliases && !e.setsComment
	}
	neighbours := slices.DeleteFunc(slices.Clone(have.names), e.isNamed)
	dropsLocalhost := e.setsAliases && slices.Contains(neighbours, "localhost")
	if len(neighbours) > 0 && !stays || dropsLocalhost {
		return have, false
	}
	line := e.want
	if stays {
		line.address = have.address
	}
	if !e.setsAliases {
		line.names = slices.Concat(line.names, neighbours)
	}
	if !e.setsComment {
		line.comment = have.comment
	}
	return line, true
}

// withoutAliases returns a line that lacks the name, less the aliases to which it gives another
// address of the same family, or "" if that leaves no name.
func (e hostsEdit) withoutAliases(line string) string {
	have := parseHostsLine(line)
	moves := func(name string) bool {
		return e.isNamed(name) && name != "localhost" && (e.shared == nil || !e.shared(name, have.address))
	}
	sameFamily := strings.Contains(have.address, ":") == strings.Contains(e.want.address, ":")
	if !e.present || !sameFamily || sameAddress(have.address, e.want.address) || !slices.ContainsFunc(have.names, moves) {
		return line
	}
	return withoutNames(line, moves)
}

// isMentionedIn reports whether one of the names is a word of line. It is much cheaper than parsing that.
func (e hostsEdit) isMentionedIn(line string) bool {
	entry, _, _ := strings.Cut(line, "#")
	for word := range strings.FieldsSeq(entry) {
		if e.isNamed(word) {
			return true
		}
	}
	return false
}

func (e hostsEdit) apply(lines []string) []string {
	kept, lacking := make([]string, 0, len(lines)+1), e.present
	for _, line := range lines {
		if !e.isMentionedIn(line) {
			kept = append(kept, line)
			continue
		}
		have := parseHostsLine(line)
		if !e.concerns(have) {
			if rest := e.withoutAliases(line); rest != "" || line == "" {
				kept = append(kept, rest)
			}
			continue
		}
		if own, fits := e.adopt(have); lacking && fits {
			if own.String() != have.String() {
				line = own.String()
			}
			kept, lacking = append(kept, line), false
		} else if rest := withoutNames(line, e.isNamed); rest != "" {
			kept = append(kept, rest)
		}
	}
	if lacking {
		kept = append(kept, e.want.String())
	}
	return kept
}

func editHosts(ctx context.Context, t *providers.Turn) error {
	aliases, comment := t.Props.Get("aliases"), t.Props.Get("comment")
	edit := hostsEdit{
		want: hostsLine{
			address: t.Props.Get("ip_address").Str(), comment: strings.TrimSpace(comment.Str()),
			names: append([]string{t.Props.Get("hostname").Str()}, aliases.Strings()...),
		},
		present: t.Action == "create", setsAliases: !aliases.IsNull(), setsComment: !comment.IsNull(),
	}
	file := t.Props.Get("path").Str()
	var fault error
	edit.shared = func(alias, address string) bool {
		if file == hostsFile && slices.Contains(t.Declared(ctx, resources.OwnName), alias) {
			fault = fmt.Errorf("cannot give %s the address %s: the hostname resource gives it %s; "+
				"set ipaddress there, or take it out of aliases", alias, edit.want.address, address)
		}
		return slices.ContainsFunc(t.Peers(), func(peer providers.Resource) bool {
			names := hostsLine{names: peer.Props.Get("aliases").Strings()}
			return !peer.Removed && peer.Props.Get("path").Str() == file &&
				sameAddress(peer.Props.Get("ip_address").Str(), address) && names.find(alias) >= 0
		})
	}
	if err := etc.Edit(t, file, edit.apply); err != nil {
		return err
	}
	return fault
}
