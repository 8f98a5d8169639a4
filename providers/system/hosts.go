package system

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
)

// selfAddress is where Debian has a machine without a fixed address find its own name.
const selfAddress = "127.0.1.1"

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

// withHost gives want's first name its line, and takes it off the others of its
// address family. The old line's aliases and comment stay unless keep says otherwise.
func withHost(lines []string, want hostsLine, present bool, keep func(old hostsLine) hostsLine) (kept []string) {
	for _, line := range lines {
		have := parseHostsLine(line)
		i := have.find(want.names[0])
		switch {
		case i < 0 || want.address != "" && strings.Contains(have.address, ":") != strings.Contains(want.address, ":"):
			kept = append(kept, line)
		case i > 0 || have.find("localhost") > 0: // the line is not this name's alone
			have.names = slices.Delete(have.names, i, i+1)
			kept = append(kept, have.String())
		case present:
			if text := keep(have).String(); text != have.String() {
				line = text
			}
			kept, present = append(kept, line), false
		}
	}
	if present {
		kept = append(kept, want.String())
	}
	return kept
}

// merged returns what to make of the name's old line: want, with what the resource
// leaves unset as it was.
func merged(t *providers.Turn, want hostsLine) func(hostsLine) hostsLine {
	return func(old hostsLine) hostsLine {
		for _, name := range old.names {
			if t.Props.Get("aliases").IsNull() && want.find(name) < 0 {
				want.names = append(want.names, name)
			}
		}
		if t.Props.Get("comment").IsNull() {
			want.comment = old.comment
		}
		return want
	}
}

func editHosts(_ context.Context, t *providers.Turn) error {
	want := hostsLine{
		address: t.Props.Get("ip_address").Str(), comment: strings.TrimSpace(t.Props.Get("comment").Str()),
		names: append([]string{t.Props.Get("hostname").Str()}, t.Props.Get("aliases").Strings()...),
	}
	return etc.Edit(t, t.Props.Get("path").Str(), func(lines []string) []string {
		return withHost(lines, want, t.Action == "create", merged(t, want))
	})
}

func setHostname(_ context.Context, t *providers.Turn) error {
	name := t.Props.Get("hostname").Str()
	live, err := t.Host.ReadFile("/proc/sys/kernel/hostname")
	if err != nil {
		return err
	}
	old := strings.TrimSpace(string(live))
	short, _, _ := strings.Cut(name, ".")
	want := hostsLine{address: t.Props.Get("ipaddress").Str()}
	for _, other := range append([]string{cmp.Or(t.Props.Get("fqdn").Str(), name), name, short}, t.Props.Get("aliases").Strings()...) {
		if want.find(other) < 0 {
			want.names = append(want.names, other)
		}
	}
	// The name resolves before it is the machine's, or sudo and others would stall on it.
	err = etc.Edit(t, "/etc/hosts", func(lines []string) []string {
		for _, line := range lines {
			if have := parseHostsLine(line); want.address == "" && have.find(want.names[0]) == 0 {
				want.address = have.address
			}
		}
		want.address = cmp.Or(want.address, selfAddress)
		lines = slices.DeleteFunc(lines, func(line string) bool {
			have := parseHostsLine(line)
			return have.address == selfAddress && have.find(want.names[0]) != 0 && (have.find(old) >= 0 || have.find(name) >= 0)
		})
		return withHost(lines, want, true, merged(t, want))
	})
	err = errors.Join(err, etc.Put(t, "/etc/hostname", name+"\n", host.Meta{}))
	if err != nil || old == name {
		return err
	}
	return etc.Tool{Name: "hostname", Package: "hostname"}.Propose(t, providers.Change{Summary: "set the host name", From: old, To: name}, name)
}
