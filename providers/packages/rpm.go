package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
)

const (
	rpmFormat = `%{NAME} %{ARCH} %{EPOCHNUM}:%{VERSION}-%{RELEASE}`
	rpmDoc    = "One `rpm -qa` tells what is installed. A name may end in an architecture, as `glibc.i686` does. " +
		"A `version` may leave out the epoch, the release or both, and then matches under any. `purge` is `remove`."
)

func checkRPMName(name string) error {
	if !isWord(name, "+-._():") {
		return errors.New(`name one package, or something that one provides, and give the version in "version"`)
	}
	return nil
}

// rpmBase is what rpm, dnf and zypper have in common.
type rpmBase struct{ request }

func openRPM(r request, program string) (rpmBase, error) {
	arches := r.Props.Get("arch").Strings()
	for i := range r.wants {
		if len(arches) > 0 && arches[min(i, len(arches)-1)] != "" {
			r.wants[i].name += "." + arches[min(i, len(arches)-1)]
		}
	}
	if err := r.need(program, program); err != nil {
		return rpmBase{}, err
	}
	return rpmBase{r}, r.need("rpm", "rpm")
}

// parseRPMs reads lines in rpmFormat, each perhaps followed by what it provides.
func parseRPMs(text string) inventory {
	in := newInventory()
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) >= 3 {
			in.add(rpmEntry(words), words[3:]...)
		}
	}
	return in
}

func rpmEntry(words []string) entry {
	return entry{name: words[0], arch: words[1], version: strings.TrimPrefix(words[2], "0:")}
}

func (b rpmBase) installed(ctx context.Context, name string) ([]entry, error) {
	in, err := providers.Cached(b.Turn, "rpm installed", func() (inventory, error) {
		out, err := b.ask(ctx, []string{"rpm", "--query", "--all", "--queryformat", rpmFormat + `[ %{PROVIDENAME}]\n`})
		if err != nil {
			return inventory{}, err
		}
		// rpm can fail to open its database, list nothing, and succeed.
		if out.Exit == 0 && strings.Contains(out.Stderr, "error: ") {
			return inventory{}, fmt.Errorf("cannot read rpm's database: %s", field(out.Stderr, "error:"))
		}
		return parseRPMs(out.Stdout), out.Err()
	})
	return in.find(name), err
}

func (rpmBase) matches(wanted, have string) bool { return rpmVersionMatches(wanted, have) }

func (b rpmBase) readFile(ctx context.Context) (entry, error) {
	text, err := b.askOfSource(ctx, "rpm", "--query", "--nosignature", "--nomanifest", "--queryformat", rpmFormat, "--package", b.source)
	if words := strings.Fields(text); err == nil && len(words) == 3 {
		return rpmEntry(words), nil
	} else if err == nil {
		err = fmt.Errorf("cannot read the package %s: rpm does not say what it holds", b.source)
	}
	return entry{}, err
}

// fromFile returns the move to the resource's source. With onlyNewer, or if
// downgrades are not allowed, an older file gives none.
func (b rpmBase) fromFile(ctx context.Context, m manager, w want, have []entry, onlyNewer bool) (move, error) {
	file, err := b.readFile(ctx)
	if err == nil {
		err = b.checkFile(m, w, file)
	}
	if err != nil || onlyNewer && slices.ContainsFunc(have, func(e entry) bool { return !e.virtual && compareRPMVersions(e.version, file.version) >= 0 }) {
		return move{}, err
	}
	return b.unlessDowngrade(have, move{name: w.name, to: file.version, arg: b.source}), nil
}

func (b rpmBase) unlessDowngrade(have []entry, m move) move {
	older := slices.ContainsFunc(have, func(e entry) bool { return !e.virtual && compareRPMVersions(m.to, e.version) < 0 })
	if older && b.Props.Get("allow_downgrade").Equal(value.Bool(false)) {
		b.Log(slog.LevelWarn, fmt.Sprintf("%s stays at %s, since %s is older and allow_downgrade is false", m.name, versions(have), m.to))
		return move{}
	}
	return m
}

// fromOffers returns the move that meets w, given the packages that have or else
// provide its name. spec writes one version as the program reads it.
func (b rpmBase) fromOffers(program string, w want, have, offers []entry, spec func(want, entry) string) (move, error) {
	switch all := names(offers); {
	case len(offers) == 0:
		return move{}, notOffered(w, program)
	case offers[0].virtual && (len(all) > 1 || w.version != ""):
		return move{}, fmt.Errorf("cannot %s %s: it is a virtual package; name %s", b.Action, strings.TrimSpace(w.name+" "+w.version), strings.Join(all, " or "))
	case offers[0].virtual:
		return move{name: all[0], arg: all[0]}, nil
	case w.version == "":
		return move{name: w.name, arg: w.name}, nil
	}
	fitting := slices.DeleteFunc(slices.Clone(offers), func(e entry) bool { return !rpmVersionMatches(w.version, e.version) })
	if len(fitting) == 0 {
		return move{}, notAtVersion(w, program, offers)
	}
	best := slices.MaxFunc(fitting, func(a, b entry) int { return compareRPMVersions(a.version, b.version) })
	return b.unlessDowngrade(have, move{name: w.name, to: best.version, arg: spec(w, best)}), nil
}

// fromUpdates returns the move to the update that there is for one of have.
func fromUpdates(w want, have []entry, updates inventory, spec func(want, entry) string) move {
	for _, e := range have {
		for _, update := range updates.real[e.name] {
			if update.arch == e.arch || update.arch == "noarch" || e.arch == "noarch" {
				return move{name: e.name, to: update.version, arg: spec(w, update)}
			}
		}
	}
	return move{}
}

// archOf returns ".ARCH" if w asks for e's architecture by name.
func archOf(w want, e entry) string {
	if w.name == e.name+"."+e.arch {
		return "." + e.arch
	}
	return ""
}

func fullRPMName(e entry) string { return e.name + "-" + e.version + "." + e.arch }

// setLocks proposes to lock or unlock those of the packages that need it.
func (b rpmBase) setLocks(ctx context.Context, locked []string, lock, unlock []string) error {
	var moves []move
	for _, w := range b.wants {
		have, err := b.installed(ctx, w.name)
		if err != nil {
			return err
		}
		name, present := w.name, len(have) > 0 && !have[0].virtual
		if present {
			name = have[0].name // a lock holds every architecture
		}
		if slices.Contains(locked, name) == (b.Action == "lock") {
			continue
		}
		if b.Action == "lock" && !present {
			return &host.MissingError{Need: host.NeedPackage, Name: w.name, Hint: "only a real package that is installed can be locked"}
		}
		moves = append(moves, move{name: name, arg: name})
	}
	if b.Action == "unlock" {
		lock = unlock
	}
	if len(moves) > 0 {
		b.propose(moves, lock)
	}
	return nil
}

func rpmProvider() *providers.Provider {
	d := driver[rpm]{checkRPMName, openRPMFile}
	return &providers.Provider{
		Name: "rpm", Provides: []string{"rpm_package"},
		Doc:     "Installs one file with rpm, which fetches no dependencies. " + rpmDoc,
		Actions: d.actions(),
	}
}

type rpm struct{ rpmBase }

// openRPMFile takes from the source what the resource leaves out. A source that is
// gone matters only if the package has to be installed.
func openRPMFile(ctx context.Context, r request) (rpm, error) {
	b, err := openRPM(r, "rpm")
	if err != nil || r.source == "" || r.wants[0].name != "" && (r.wants[0].version != "" || r.Action != "install") {
		return rpm{b}, err
	}
	file, err := b.readFile(ctx)
	if _, gone := errors.AsType[*host.MissingError](err); gone && r.wants[0].name != "" {
		return rpm{b}, nil
	}
	w := &b.wants[0]
	w.name = cmp.Or(w.name, file.name)
	if w.version == "" && r.Action == "install" {
		w.version = file.version
	}
	return rpm{b}, err
}

func (p rpm) choose(ctx context.Context, w want, have []entry) (move, error) {
	if p.source == "" {
		return move{}, fmt.Errorf(`cannot install %s: rpm needs its file in "source"`, w.name)
	}
	return p.fromFile(ctx, p, w, have, false)
}

func (p rpm) newer(ctx context.Context, w want, have []entry) (move, error) {
	if p.source == "" {
		return p.choose(ctx, w, have)
	}
	return p.fromFile(ctx, p, w, have, true)
}

// install allows for the installed packages that the file obsoletes, which rpm erases.
func (p rpm) install(ctx context.Context, moves []move) error {
	text, err := p.askOfSource(ctx, "rpm", "--query", "--nosignature", "--nomanifest", "--obsoletes", "--package", p.source)
	if err != nil {
		return err
	}
	var tx transaction
	for line := range strings.Lines(text) {
		obsolete := parseRelation(line)
		have, err := p.installed(ctx, obsolete.name)
		if err != nil {
			return err
		}
		for _, e := range have {
			if !e.virtual && obsolete.admits(e.version, compareRPMVersions) {
				tx.removals = append(tx.removals, e)
			}
		}
	}
	run := host.Run{Command: p.command([]string{"rpm", "--upgrade", "--oldpackage"}, p.options, arguments(moves))}
	return p.proposeApproved(ctx, moves, run, tx, p.installed)
}

func (p rpm) remove(_ context.Context, entries []entry) error {
	p.propose(removals(entries, fullRPMName), []string{"rpm", "--erase"}, p.options)
	return nil
}
