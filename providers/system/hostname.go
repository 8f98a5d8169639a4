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

// withoutOwnNames takes the machine's names, with any domain, off the lines of
// selfAddress that are not already the one for fqdn.
func withoutOwnNames(lines []string, fqdn string, names ...string) (kept []string) {
	short := func(name string) string {
		first, _, _ := strings.Cut(strings.ToLower(name), ".")
		return first
	}
	isOwn := func(name string) bool {
		isSame := func(own string) bool { return short(own) == short(name) }
		return short(name) != "localhost" && slices.ContainsFunc(names, isSame)
	}
	for _, line := range lines {
		if have := parseHostsLine(line); have.address != selfAddress || have.find(fqdn) == 0 {
			kept = append(kept, line)
		} else if rest := withoutNames(line, isOwn); rest != "" {
			kept = append(kept, rest)
		}
	}
	return kept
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
	err = etc.Edit(t, hostsFile, func(lines []string) []string {
		for _, line := range lines {
			if have := parseHostsLine(line); want.address == "" && have.find(want.names[0]) == 0 {
				want.address = have.address
			}
		}
		want.address = cmp.Or(want.address, selfAddress)
		edit := hostsEdit{want: want, present: true, setsAliases: !t.Props.Get("aliases").IsNull(), canonical: true}
		edit.shared = func(alias, _ string) bool { return !slices.Contains(t.Props.Get("aliases").Strings(), alias) }
		return edit.apply(withoutOwnNames(lines, want.names[0], old, name))
	})
	err = errors.Join(err, etc.Put(t, "/etc/hostname", name+"\n", host.Meta{}))
	if err != nil || old == name || !t.Live("set the host name to "+name) {
		return err
	}
	return etc.Tool{Name: "hostname", Package: "hostname"}.Propose(t, providers.Change{Summary: "set the host name", From: old, To: name}, name)
}
