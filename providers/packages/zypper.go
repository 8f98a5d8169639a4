package packages

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/etc"
	"simmer/resources"
)

// Some of zypper's statuses. Those from 100 only inform.
const (
	zypperNotRoot     = 5
	zypperReboot      = 102
	zypperRestart     = 103
	zypperNotFound    = 104
	zypperSkippedRepo = 106
)

func zypperProvider() *providers.Provider {
	d := driver[zypper]{checkRPMName, openZypper}
	actions := d.actions()
	actions["lock"], actions["unlock"] = d.action(zypper.lock), d.action(zypper.lock)
	return onFamily("Suse", &providers.Provider{
		Name: "zypper",
		Doc: "Manages packages with zypper, and agrees to their licences. " + rpmDoc + " One `zypper list-updates` serves every `upgrade`, " +
			"which passes over a locked package; any other change to one fails. A package that asks for a reboot counts as installed, and no reboot is made.",
		Extra: resources.Schema{
			{Name: "lock_timeout", Kind: resources.Duration, Default: value.Int(300), Doc: "How long to wait for another process that is using libzypp."},
		},
		Actions: actions,
	})
}

type zypper struct {
	rpmBase
	program []string // zypper, with its global options
}

func openZypper(_ context.Context, r request) (zypper, error) {
	global, err := providers.Words(r.Props.Get("global_options"))
	if err != nil {
		return zypper{}, fmt.Errorf("cannot split global_options into words: %w", err)
	}
	if r.Props.Get("gpg_check").Equal(value.Bool(false)) {
		global = append(global, "--no-gpg-checks")
	}
	r.env = []string{fmt.Sprint("ZYPP_LOCK_TIMEOUT=", int(resources.Seconds(r.Extra.Get("lock_timeout")).Seconds()))}
	b, err := openRPM(r, "zypper")
	return zypper{b, append([]string{"zypper", "--non-interactive"}, global...)}, err
}

// table returns the packages in the table that a query prints, in which the
// version is under the given heading.
func (z zypper) table(ctx context.Context, version string, args ...string) ([]entry, error) {
	argv := slices.Concat(z.program, []string{"--terse", "--no-abbrev", args[0]}, keepOptions(z.options, "--repo=", "-r="), args[1:])
	out, err := z.askOnce(ctx, argv, zypperNotFound, zypperSkippedRepo)
	var headings []string
	var entries []entry
	for line := range strings.Lines(out.Stdout) {
		cells := strings.Split(line, "|")
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		cell := func(heading string) string { return cells[slices.Index(headings, heading)] }
		if slices.Contains(cells, "Name") && slices.Contains(cells, "Arch") && slices.Contains(cells, version) {
			headings = cells
		} else if len(cells) == len(headings) {
			entries = append(entries, entry{name: cell("Name"), arch: cell("Arch"), version: cell(version)})
		}
	}
	return entries, err
}

func zypperSpec(w want, e entry) string { return e.name + archOf(w, e) + "=" + e.version }

func (z zypper) choose(ctx context.Context, w want, have []entry) (move, error) {
	if z.source != "" {
		return z.fromFile(ctx, z, w, have, false)
	}
	search := []string{"search", "--match-exact", "--case-sensitive", "--details", "--type", "package"}
	all := slices.Clone(search)
	for _, each := range z.wants {
		all = append(all, each.name)
		if strings.Contains(each.name, ".") { // what follows may be an architecture
			all = append(all, each.name[:strings.LastIndexByte(each.name, '.')])
		}
	}
	offers, err := z.table(ctx, "Version", all...)
	offers = slices.DeleteFunc(offers, func(e entry) bool { return e.name != w.name && archOf(w, e) == "" })
	if err == nil && len(offers) == 0 {
		offers, err = z.table(ctx, "Version", append(search, "--provides", w.name)...)
		for i := range offers {
			offers[i].virtual = true
		}
	}
	if err != nil {
		return move{}, err
	}
	return z.fromOffers("zypper", w, have, offers, zypperSpec)
}

func (z zypper) newer(ctx context.Context, w want, have []entry) (move, error) {
	if z.source != "" {
		return z.fromFile(ctx, z, w, have, true)
	}
	listed, err := z.table(ctx, "Available Version", "list-updates")
	updates := newInventory()
	for _, e := range listed {
		updates.add(e)
	}
	return fromUpdates(w, have, updates, zypperSpec), err
}

func (z zypper) install(ctx context.Context, moves []move) error {
	args := []string{"install", "--auto-agree-with-licenses", "--oldpackage"}
	tx, flags, err := solveEvicting("--force-resolution", func(flags []string) (transaction, error) {
		return z.solve(ctx, slices.Concat(args, flags), moves)
	})
	if err != nil {
		return err
	}
	return z.transact(ctx, slices.Concat(args, flags), moves, tx)
}

func (z zypper) remove(ctx context.Context, entries []entry) error {
	moves := removals(entries, func(e entry) string { return e.name + "." + e.arch + "=" + e.version })
	args := []string{"remove"}
	if !z.hasOption("--clean-deps", "-u") {
		args = append(args, "--no-clean-deps") // whatever zypp.conf says
	}
	tx, err := z.solve(ctx, args, moves)
	if err != nil {
		return err
	}
	return z.transact(ctx, args, moves, tx)
}

func (z zypper) lock(ctx context.Context, _ request) error {
	text, err := etc.Read(z.Host, "/etc/zypp/locks")
	if err != nil {
		return err
	}
	var locked []string
	for line := range strings.Lines(text) {
		locked = append(locked, field(line, "solvable_name:"))
	}
	return z.setLocks(ctx, locked, slices.Concat(z.program, []string{"addlock"}), slices.Concat(z.program, []string{"removelock"}))
}
