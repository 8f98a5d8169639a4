package packages

import (
	"context"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
)

const dnfHasUpdates = 100

func dnfProvider() *providers.Provider {
	d := driver[dnf]{checkRPMName, func(_ context.Context, r request) (dnf, error) {
		b, err := openRPM(r, "dnf")
		return dnf{b}, err
	}}
	actions := d.actions()
	actions["lock"], actions["unlock"] = d.action(dnf.lock), d.action(dnf.lock)
	actions["flush_cache"] = d.action(dnf.flush)
	return onFamily("RedHat", &providers.Provider{
		Name: "dnf",
		Doc: "Manages packages with dnf. " + rpmDoc + " One `dnf check-update` serves every `upgrade`, which passes over a locked package, and follows one that another obsoletes. " +
			"`lock` and `unlock` need dnf's versionlock plugin. A virtual package is installed when one of its providers is, and removing it removes none of them.",
		Actions: actions,
	})
}

type dnf struct{ rpmBase }

// query returns a command line with the options that choose repositories.
func (d dnf) query(args ...string) []string {
	kept := keepOptions(d.options, "--enablerepo=", "--disablerepo=", "--repo=", "--repoid=", "--repofrompath=", "--setopt=", "--releasever=",
		"--config=", "-c=", "--exclude=", "-x=", "--disableexcludes=", "--disableplugin=", "--noplugins", "--nogpgcheck", "--refresh", "--cacheonly", "-C")
	return slices.Concat([]string{"dnf", "--quiet", "--assumeyes"}, kept, args)
}

func dnfSpec(w want, e entry) string { return e.name + "-" + e.version + archOf(w, e) }

func (d dnf) choose(ctx context.Context, w want, have []entry) (move, error) {
	if d.source != "" {
		return d.fromFile(ctx, d, w, have, false)
	}
	// dnf is slow to start, so one query asks for all of the resource's names.
	repoquery := d.query("repoquery", "--available", "--queryformat", `%{name} %{arch} %{epoch}:%{version}-%{release}\n`)
	all := slices.Clone(repoquery)
	for _, each := range d.wants {
		all = append(all, each.name)
	}
	out, err := d.askOnce(ctx, all)
	if err != nil {
		return move{}, err
	}
	offers := parseRPMs(out.Stdout).real[w.name]
	if d.Action == "upgrade" && w.version == "" {
		if replaced, err := d.isReplaced(ctx, w, offers); replaced || err != nil {
			return move{}, err
		}
	}
	if len(offers) == 0 {
		if out, err = d.askOnce(ctx, append(repoquery, "--whatprovides", w.name)); err != nil {
			return move{}, err
		}
		offers = parseRPMs(strings.ReplaceAll(out.Stdout, "\n", " "+w.name+"\n")).provided[w.name]
	}
	return d.fromOffers("dnf", w, have, offers, dnfSpec)
}

func (d dnf) newer(ctx context.Context, w want, have []entry) (move, error) {
	if d.source != "" {
		return d.fromFile(ctx, d, w, have, true)
	}
	out, err := d.askOnce(ctx, d.query("check-update"), dnfHasUpdates)
	successors := parseDnfObsoletes(out.Stdout)
	for _, e := range have {
		if next, ok := successors[e.name]; ok && next.name != e.name {
			return move{name: e.name, to: next.name + " " + next.version, arg: next.name + "-" + next.version}, err
		}
	}
	return fromUpdates(w, have, parseDnfUpdates(out.Stdout), dnfSpec), err
}

// parseDnfObsoletes returns, by the name of an installed package, the one that replaces it.
// check-update lists each of those, and then, indented, what it replaces.
func parseDnfObsoletes(text string) map[string]entry {
	successors := map[string]entry{}
	_, text, _ = strings.Cut(text, "Obsoleting ")
	_, text, _ = strings.Cut(text, "\n")
	var next entry
	var row []string // a long name spreads one over several lines
	indented := false
	for line := range strings.Lines(text) {
		if len(row) == 0 {
			indented = line[0] == ' '
		}
		row = append(row, strings.Fields(line)...)
		if len(row) < 3 {
			continue
		}
		dot := max(0, strings.LastIndexByte(row[0], '.'))
		e := rpmEntry([]string{row[0][:dot], row[0][dot+1:], row[1]})
		if indented {
			successors[e.name] = next
		} else {
			next = e
		}
		row = nil
	}
	return successors
}

// isReplaced reports whether an installed package obsoletes the newest of offers, which are
// those of w. An upgrade that has led to it is then done, though nothing provides the old name.
func (d dnf) isReplaced(ctx context.Context, w want, offers []entry) (bool, error) {
	out, err := d.askOnce(ctx, []string{"rpm", "--query", "--obsoletes", "--whatobsoletes", w.name}, 1)
	for line := range strings.Lines(out.Stdout) {
		obsolete := parseRelation(line)
		escapes := func(e entry) bool { return !obsolete.admits(e.version, compareRPMVersions) }
		if obsolete.name == w.name && !slices.ContainsFunc(offers, escapes) {
			return true, err
		}
	}
	return false, err
}

// parseDnfUpdates reads "NAME.ARCH VERSION REPOSITORY", which a long name spreads
// over two lines.
func parseDnfUpdates(text string) inventory {
	updates := newInventory()
	text, _, _ = strings.Cut(text, "Obsoleting ")
	words := strings.Fields(text)
	for i := 0; i+2 < len(words); i++ {
		dot := strings.LastIndexByte(words[i], '.')
		if version := words[i+1]; dot > 0 && strings.Contains(version, "-") {
			updates.add(rpmEntry([]string{words[i][:dot], words[i][dot+1:], version}))
			i += 2
		}
	}
	return updates
}

func (d dnf) install(ctx context.Context, moves []move) error {
	tx, flags, err := solveEvicting("--allowerasing", func(flags []string) (transaction, error) { return d.solve(ctx, "install", flags, moves) })
	if err != nil {
		return err
	}
	return d.transact(ctx, "install", flags, moves, tx)
}

func (d dnf) remove(ctx context.Context, entries []entry) error {
	moves := removals(entries, fullRPMName)
	tx, err := d.solve(ctx, "remove", nil, moves)
	if err != nil {
		return err
	}
	return d.transact(ctx, "remove", nil, moves, tx)
}

func (d dnf) flush(context.Context, request) error {
	d.Propose(providers.Change{Summary: "expire dnf's cached lists", Op: host.Run{Command: d.command(d.query("clean", "expire-cache"))}})
	return nil
}

func (d dnf) lock(ctx context.Context, _ request) error {
	out, err := d.askOnce(ctx, d.query("versionlock", "list"))
	if strings.Contains(out.Stderr, "No such command") {
		return &host.MissingError{Need: "dnf plugin", Name: "versionlock", Hint: "install the package python3-dnf-plugin-versionlock in an earlier step"}
	} else if err != nil {
		return err
	}
	return d.setLocks(ctx, parseDnfLocks(out.Stdout), d.query("versionlock", "add"), d.query("versionlock", "delete"))
}

// parseDnfLocks reads dnf 4's "NAME-EPOCH:VERSION-RELEASE.*" and dnf 5's "Package name: NAME".
func parseDnfLocks(text string) []string {
	var locked []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if name, ok := strings.CutPrefix(line, "Package name: "); ok {
			locked = append(locked, name)
		} else if parts := strings.Split(line, "-"); len(parts) >= 3 && !strings.ContainsAny(line, " !#") {
			locked = append(locked, strings.TrimPrefix(strings.Join(parts[:len(parts)-2], "-"), "0:"))
		}
	}
	return locked
}
