package packages

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
)

const portageWorld = "/var/lib/portage/world"

// portage is what the gentoo provider asks of emerge's solver and of its world file.
type portage struct{ request }

// merge proposes the emerge that makes the moves, which uninstalls what they block.
// reflagged says that this turn has changed the flags, which a dry run holds back.
func (p portage) merge(ctx context.Context, moves []move, reflagged bool) error {
	moves, out, err := p.pretend(ctx, moves)
	if err != nil {
		return err
	}
	if out.Exit != 0 {
		failure := solverError(p.command(emerge(p.request, mergeFlags(p.Turn), moves)), out)
		failure.pending = reflagged
		return failure
	}
	tx := parseEmerge(out.Stdout)
	// The recipe may leave a category out, and emerge never does.
	tx.installs = slices.DeleteFunc(tx.installs, func(e entry) bool {
		return slices.ContainsFunc(moves, func(m move) bool { return parseAtom(m.name).name == parseAtom(e.name).name }) && !coveredBy(tx.removals, e)
	})
	run := host.Run{Command: p.command(emerge(p.request, mergeFlags(p.Turn), moves))}
	change, err := p.approve(ctx, "emerge", moves, run, tx, p.installed)
	if err == nil {
		p.Propose(change)
	}
	return err
}

// pretend asks what emerge would do. A rebuild names the installed version, which emerge passes
// over if its ebuild is gone, so it is then asked again for any. It returns the moves of the last try.
func (p portage) pretend(ctx context.Context, moves []move, flags ...string) ([]move, host.Output, error) {
	flags = slices.Concat(mergeFlags(p.Turn), []string{"--pretend", "--quiet"}, flags)
	out, err := p.ask(ctx, emerge(p.request, flags, moves))
	loose := slices.Clone(moves)
	built := parseEmerge(out.Stdout).installs
	for i, m := range loose {
		a := parseAtom(m.name)
		if !slices.ContainsFunc(built, func(e entry) bool { return parseAtom(e.name).name == a.name }) {
			loose[i].arg = a.at(m.to)
		}
	}
	if err != nil || slices.Equal(loose, moves) {
		return moves, out, err
	}
	out, err = p.ask(ctx, emerge(p.request, flags, loose))
	return loose, out, err
}

// depclean proposes to remove the packages, which are the exact versions, together, since one
// may need another. --unmerge would take one that others need. --depclean keeps it, and says why only if asked.
func (p portage) depclean(ctx context.Context, moves []move, exact []string) error {
	simulation := emerge(p.request, []string{"--depclean", "--pretend", "--verbose"}, moves)
	out, err := p.ask(ctx, simulation)
	if err != nil {
		return err
	}
	change := describe("remove", moves, host.Run{Command: p.command(emerge(p.request, []string{"--depclean"}, moves))})
	selected := strings.Fields(field(out.Stdout, "All selected packages:"))
	if !slices.ContainsFunc(exact, func(version string) bool { return !slices.Contains(selected, version) }) {
		p.Propose(change)
		return nil
	}
	var needs []string
	for line := range strings.Lines(out.Stdout) {
		if strings.Contains(line, " requires ") {
			needs = append(needs, strings.TrimSpace(line))
		}
	}
	if len(needs) == 0 {
		return solverError(p.command(simulation), out)
	}
	return unsolvable{error: fmt.Errorf("cannot %s: %s; remove what needs it first", change.Summary, strings.Join(needs, "; "))}
}

// parseEmerge reads lines such as "[uninstall     ] mail-mta/exim-4.97-r1::gentoo".
func parseEmerge(text string) (tx transaction) {
	for line := range strings.Lines(text) {
		kind, rest, _ := strings.Cut(strings.TrimSpace(line), "] ")
		name, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
		name, _, _ = strings.Cut(name, ":")
		version := ""
		for i := range name {
			if name[i] == '-' && isGentooVersion(name[i+1:]) {
				name, version = name[:i], name[i+1:]
				break
			}
		}
		switch {
		case strings.HasPrefix(kind, "[uninstall"):
			tx.removals = append(tx.removals, entry{name: name, version: version})
		case strings.HasPrefix(kind, "[ebuild"), strings.HasPrefix(kind, "[binary"):
			tx.installs = append(tx.installs, entry{name: name})
		}
	}
	return tx
}

// installed is a finder.
func (p portage) installed(_ context.Context, name string) (found []entry, err error) {
	have, err := builds(p.Turn, want{name: name})
	for _, b := range have {
		found = append(found, entry{name: b.category + "/" + parseAtom(name).name, version: b.version})
	}
	return found, err
}

func (p portage) automatic(_ context.Context, w want, e entry) (bool, error) {
	world, err := providers.Cached(p.Turn, "gentoo world", func() ([]string, error) {
		text, err := etc.Read(p.Host, portageWorld)
		return strings.Fields(text), err
	})
	if err != nil || len(world) == 0 {
		return false, err
	}
	slot := parseAtom(w.name).slot
	if slices.ContainsFunc(world, func(line string) bool {
		return line == e.name+":"+slot || slot == "" && strings.HasPrefix(line, e.name+":")
	}) {
		return false, nil
	}
	// The bare name keeps only the newest slot.
	all, err := builds(p.Turn, want{name: e.name})
	return !slices.Contains(world, e.name) || slot != "" && len(all) > 1, err
}

// markName keeps the slot, which the world file needs too.
func (portage) markName(w want, e entry) string {
	a := parseAtom(e.name)
	a.slot = parseAtom(w.name).slot
	return a.String()
}

func (portage) markCommand(names []string) []string {
	return append([]string{"emerge", "--ask=n", "--color=n", "--nospinner", "--noreplace", "--nodeps"}, names...)
}
