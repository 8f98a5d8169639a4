// Package firewall provides a packet filter, as one table of nftables.
package firewall

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
	"simmer/resources"
	"simmer/resources/claim"
)

var nft = etc.Tool{Name: "nft", Package: "nftables"}

// Providers returns fresh values of this package's providers.
func Providers() []*providers.Provider {
	return []*providers.Provider{{
		Name: "firewall", Provides: []string{"firewall"},
		Doc:     "Runs `nft`: once to list the table, and for a change, to check and to load it.",
		Actions: map[string]providers.Action{"create": create, "delete": remove},
	}, {
		Name: "firewall_rule", Provides: []string{"firewall_rule"},
		Doc:     "Leaves the rule to the run's `firewall`. If the run has none, it changes the one that the machine has.",
		Actions: map[string]providers.Action{"create": editRule, "delete": editRule},
	}}
}

func create(ctx context.Context, t *providers.Turn) error {
	want := &ruleset{
		Input: t.Props.Get("input").Str(), Forward: t.Props.Get("forward").Str(), Output: t.Props.Get("output").Str(),
		BlockSSH: t.Props.Get("block_ssh").Bool(),
	}
	mentioned := map[string]bool{}
	for _, item := range t.Props.Get("rules").List() {
		gathered := resources.GatheredFrom(item)
		mentioned[gathered.Name] = true
		if gathered.Removed {
			continue
		}
		r, err := newRule(gathered.Name, gathered.Props)
		if err != nil {
			return err
		}
		want.rules = append(want.rules, r)
	}
	have, err := stored(t)
	if err != nil {
		return err
	}
	if have != nil { // a run of part of the run list must not close the ports of the rest
		left := slices.DeleteFunc(have.rules, func(r rule) bool { return mentioned[r.Name] })
		if len(left) > 0 {
			declared := t.Declared(ctx, claim.FirewallRule)
			want.rules = append(want.rules, slices.DeleteFunc(left, func(r rule) bool { return !slices.Contains(declared, r.Name) })...)
		}
	}
	if err := apply(ctx, t, want); err != nil {
		return err
	}
	return loadAtBoot(t, t.Props.Get("at_boot").Bool())
}

// stored returns the ruleset in the machine's file, or nil.
func stored(t *providers.Turn) (*ruleset, error) {
	script, err := etc.Read(t.Host, resources.FirewallFile)
	return parse(script), err
}

// editRule takes the turn of a rule that no firewall of its plan has gathered.
func editRule(ctx context.Context, t *providers.Turn) error {
	s, err := stored(t)
	if err != nil || s == nil && t.Action == "delete" {
		return err
	}
	if s == nil {
		return errors.New(`this machine has no firewall to hold the rule; declare firewall("default") in a recipe of its run list`)
	}
	s.without(t.Name)
	if t.Action == "create" {
		r, err := newRule(t.Name, t.Props)
		if err != nil {
			return err
		}
		s.rules = append(s.rules, r)
	}
	return apply(ctx, t, s)
}

// apply proposes that the file and the kernel hold s.
func apply(ctx context.Context, t *providers.Turn, s *ruleset) error {
	script := s.script()
	old, err := etc.Read(t.Host, resources.FirewallFile)
	if err != nil {
		return err
	}
	listing, loaded := "", true
	if t.Live("load the firewall") {
		if listing, err = list(ctx, t); err != nil {
			return err
		}
		loaded = slices.Contains(knownListings(t), pairing(script, listing))
	}
	if old != script || !loaded {
		if err := s.checkSSH(t.Host, t.Offline()); err != nil {
			return err
		}
		if err := check(ctx, t, script); err != nil {
			return err
		}
	}
	if err := etc.Put(t, resources.FirewallFile, script, host.Meta{Mode: new(uint32(0o600))}); err != nil || loaded {
		return err
	}
	change := providers.Change{Summary: "load the firewall"}
	switch {
	case old != script:
	case listing == "":
		change.Summary += ", whose table is gone"
	default:
		change.Summary += ", whose table is not as simmer loaded it"
	}
	if err := load(t, change, script, listing); err != nil {
		return err
	}
	t.Propose(providers.Change{Summary: "read it back", Incidental: true, Op: host.Contact{Do: func(ctx context.Context) error {
		return rememberListing(ctx, t, script)
	}}})
	return nil
}

// check has nft judge a script, and load nothing.
func check(ctx context.Context, t *providers.Turn, script string) error {
	command, err := nft.Command(t, "-c", "-f", "-")
	if err != nil || t.Offline() { // even a check talks to the kernel
		return err
	}
	command.Stdin = script
	if err := t.Host.Check(ctx, command); err != nil {
		return fmt.Errorf("cannot use the rules, so the firewall stays as it is: %w", err)
	}
	return nil
}

// load proposes to run a script, in place of the table that listing shows.
func load(t *providers.Turn, change providers.Change, script, listing string) error {
	change.Replaces = &providers.LiveState{Thing: claim.Firewall, State: listing}
	return nft.Feed(t, change, script, "-f", "-")
}

// list returns the live table without its counts, or "" if there is none.
func list(ctx context.Context, t *providers.Turn) (string, error) {
	out, err := nft.Query(ctx, t, "--stateless", "list table "+resources.FirewallTable)
	switch {
	case err != nil:
		return "", err
	case out.Exit == 1 && strings.Contains(out.Stderr, "No such file or directory"):
		return "", nil
	}
	return out.Stdout, out.Err()
}

// nft lists a table in other words than those that it was loaded in, which differ by version. So the live
// table is compared with what nft listed right after the load. A few pairs are kept, for the sake of an undo.
const (
	listingsNote = "firewall listings"
	listingsKept = 16
)

func pairing(script, listing string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(script+"\x00"+listing)))
}

func knownListings(t *providers.Turn) []string {
	return strings.Fields(string(t.Scratch.Recall(listingsNote)))
}

func rememberListing(ctx context.Context, t *providers.Turn, script string) error {
	listing, err := list(ctx, t)
	if err != nil {
		return err
	}
	if listing == "" {
		return errors.New("the table was gone right after it was loaded; see whether another program flushes the ruleset")
	}
	latest := pairing(script, listing)
	known := slices.DeleteFunc(knownListings(t), func(other string) bool { return other == latest })
	known = append(known[max(0, len(known)-listingsKept):], latest)
	t.Scratch.Remember(listingsNote, []byte(strings.Join(known, "\n")))
	return nil
}

func remove(ctx context.Context, t *providers.Turn) error {
	if err := loadAtBoot(t, false); err != nil {
		return err
	}
	if err := etc.Own(t, resources.FirewallFile, ""); err != nil {
		return err
	}
	if !t.Live("delete the firewall's table") {
		return nil
	}
	err := Restore(ctx, t, "")
	if missing, ok := errors.AsType[*host.MissingError](err); ok && missing.Need == host.NeedTool && !t.Proposed() {
		return nil
	}
	return err
}

// Restore proposes to make the live table what a providers.LiveState has recorded.
func Restore(ctx context.Context, t *providers.Turn, listing string) error {
	now, err := list(ctx, t)
	if err != nil || now == listing {
		return err
	}
	if t.ReadBack && now != "" && listing != "" { // nft does not list every listing that it loads in the same words
		return nil
	}
	change := providers.Change{Summary: "put back the firewall's table"}
	if listing == "" {
		change.Summary = "delete the firewall's table"
	}
	return load(t, change, deleteTable+listing, now)
}
