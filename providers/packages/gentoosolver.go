package packages

import (
	"context"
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
	simulation := emerge(p.request, append(mergeFlags(p.Turn), "--pretend", "--quiet"), moves)
	out, err := p.ask(ctx, simulation)
	if err != nil {
		return err
	}
	if out.Exit != 0 {
		failure := solverError(p.command(simulation), out)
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

// parseEmerge reads lines such as "[uninstall     ] mail-mta/exim-4.97-r1::gentoo".
func parseEmerge(text string) (tx transaction) {
	for line := range strings.Lines(text) {
		kind, rest, _ := strings.Cut(strings.TrimSpace(line), "] ")
		name, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
		name, _, _ = strings.Cut(name, ":")
		for i := range name {
			if name[i] == '-' && isGentooVersion(name[i+1:]) {
				name = name[:i]
				break
			}
		}
		switch {
		case strings.HasPrefix(kind, "[uninstall"):
			tx.removals = append(tx.removals, entry{name: name})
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

func (p portage) automatic(_ context.Context, _ want, e entry) (bool, error) {
	world, err := providers.Cached(p.Turn, "gentoo world", func() ([]string, error) {
		text, err := etc.Read(p.Host, portageWorld)
		return strings.Fields(text), err
	})
	listed := slices.ContainsFunc(world, func(line string) bool { return line == e.name || strings.HasPrefix(line, e.name+":") })
	return len(world) > 0 && !listed, err
}

func (portage) markCommand(names []string) []string {
	return append([]string{"emerge", "--ask=n", "--color=n", "--nospinner", "--noreplace", "--nodeps"}, names...)
}
