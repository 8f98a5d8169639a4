package packages

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"simmer/providers"
	"simmer/providers/host"
)

func pacmanProvider() *providers.Provider {
	d := driver[pacman]{checkPacmanName, func(_ context.Context, r request) (pacman, error) {
		r.env = []string{"COLUMNS"} // or else it folds long lines
		return pacman{r}, r.need("pacman", "pacman")
	}}
	actions := d.actions()
	actions["install"] = fetchingFirst(actions["install"])
	actions["upgrade"] = actions["install"]
	return onFamily("Archlinux", &providers.Provider{
		Name: "pacman",
		Doc: "Manages packages with pacman. One query tells what is installed. A repository holds one version of each package, " +
			"so another `version` needs a `source`; it may leave out the epoch, the release or both. `upgrade` passes over what `IgnorePkg` names, and there is no `lock`.\n\n" +
			"Package lists are fetched when the machine has none, and are otherwise used as they are, since Arch does not support upgrading only some packages from newer lists.",
		Actions: actions,
	})
}

func checkPacmanName(name string) error {
	if !isWord(name, "+-._@") {
		return errors.New(`name one package, and give the version in "version"`)
	}
	return nil
}

// errNoDatabases has the turn fetch pacman's lists, and decide again.
var errNoDatabases = errors.New("pacman has no package lists; check /etc/pacman.conf")

func fetchingFirst(install providers.Action) providers.Action {
	return func(ctx context.Context, t *providers.Turn) error {
		if err := install(ctx, t); !errors.Is(err, errNoDatabases) {
			return err
		}
		r, err := newRequest(t, checkPacmanName)
		if err == nil {
			t.Propose(providers.Change{Summary: "fetch the package lists", Op: host.Run{Command: r.command(pacman{r}.query("--sync", "--refresh"))}, Incidental: true})
			t.Then(install)
		}
		return err
	}
}

type pacman struct{ request }

func (p pacman) query(args ...string) []string {
	return slices.Concat([]string{"pacman", "--noconfirm", "--color=never"}, keepOptions(p.options, "--config=", "--dbpath=", "--root="), args)
}

// records returns what is installed.
func (p pacman) records(ctx context.Context) ([]pacmanRecord, error) {
	argv := p.query("--query", "--info")
	return providers.Cached(p.Turn, strings.Join(argv, " "), func() ([]pacmanRecord, error) {
		out, err := p.ask(ctx, argv)
		if err != nil || out.Stdout == "" && !strings.Contains(out.Stderr, "error:") { // it fails when nothing is installed
			return nil, err
		}
		return parsePacmanRecords(out.Stdout), out.Err()
	})
}

func (p pacman) installed(ctx context.Context, name string) ([]entry, error) {
	in, err := providers.Cached(p.Turn, strings.Join(p.query("inventory"), " "), func() (inventory, error) {
		in := newInventory()
		records, err := p.records(ctx)
		for _, r := range records {
			in.add(r.entry, r.provides...)
		}
		return in, err
	})
	return in.find(name), err
}

func (pacman) matches(wanted, have string) bool { return rpmVersionMatches(wanted, have) }

// comparePacmanVersions is rpm's order, but a letter straight after a digit starts a prerelease.
func comparePacmanVersions(a, b string) int {
	mark := func(version string) string {
		var marked []byte
		for i, c := range []byte(version) {
			if i > 0 && unicode.IsLetter(rune(c)) && unicode.IsDigit(rune(version[i-1])) {
				marked = append(marked, '~')
			}
			marked = append(marked, c)
		}
		return string(marked)
	}
	return compareRPMVersions(mark(a), mark(b))
}

func parsePacmanList(text string) (entries []entry) {
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) == 2 && strings.Contains(words[1], "-") { // not "loading packages..."
			entries = append(entries, entry{name: words[0], version: words[1]})
		}
	}
	return entries
}

func (p pacman) fromFile(ctx context.Context, w want) (move, error) {
	text, err := p.askOfSource(ctx, p.query("--query", "--file", p.source)...)
	if err != nil {
		return move{}, err
	}
	held := parsePacmanList(text)
	if len(held) != 1 {
		return move{}, fmt.Errorf("cannot read the package %s: pacman does not say what it holds", p.source)
	}
	return move{name: w.name, to: held[0].version, arg: p.source}, p.checkFile(p, w, held[0])
}

func (p pacman) askLists(ctx context.Context, args ...string) (host.Output, error) {
	out, err := p.askOnce(ctx, p.query(args...), 1)
	if strings.Contains(out.Stderr, "use '-Sy' to download") {
		return out, errNoDatabases
	}
	return out, err
}

func (p pacman) choose(ctx context.Context, w want, _ []entry) (move, error) {
	if p.source != "" {
		return p.fromFile(ctx, w)
	}
	out, err := p.askLists(ctx, "--sync", "--nodeps", "--nodeps", "--print", "--print-format", "%n %v", w.name)
	switch offers := parsePacmanList(out.Stdout); {
	case err != nil:
		return move{}, err
	case strings.Contains(out.Stderr, "target not found"):
		// --print keeps quiet about a list that is missing.
		if _, err := p.askLists(ctx, "--query", "--upgrades"); err != nil {
			return move{}, err
		}
		return move{}, notOffered(w, "pacman")
	case out.Exit != 0:
		return move{}, out.Err()
	case len(offers) != 1 || offers[0].name != w.name && w.version != "":
		return move{}, fmt.Errorf("cannot %s %s: it is a group or a virtual package; name %s", p.Action, w.name, strings.Join(names(offers), ", "))
	case w.version != "" && !p.matches(w.version, offers[0].version):
		return move{}, notAtVersion(w, "pacman", offers)
	default:
		return move{name: offers[0].name, to: offers[0].version, arg: offers[0].name}, nil
	}
}

func (p pacman) newer(ctx context.Context, w want, have []entry) (move, error) {
	if p.source != "" {
		m, err := p.fromFile(ctx, w)
		if err != nil || comparePacmanVersions(m.to, have[0].version) <= 0 {
			return move{}, err
		}
		return m, nil
	}
	out, err := p.askLists(ctx, "--query", "--upgrades")
	if err == nil && strings.Contains(out.Stderr, "error:") {
		err = out.Err()
	}
	for line := range strings.Lines(out.Stdout) {
		// "NAME OLD -> NEW", and then "[ignored]" if it is.
		if words := strings.Fields(line); len(words) == 4 && slices.Contains(names(have), words[0]) {
			return move{name: words[0], to: words[3], arg: words[0]}, err
		}
	}
	return move{}, err
}

func (p pacman) install(ctx context.Context, moves []move) error {
	verb := "--sync"
	if p.source != "" {
		verb = "--upgrade"
	}
	tx, err := p.solveInstall(ctx, verb, moves)
	if err != nil {
		return err
	}
	argv := []string{"pacman", verb, "--noconfirm", "--noprogressbar"}
	if len(tx.removals) > 0 {
		argv = append(argv, "--ask=4") // yes to removing what conflicts
	}
	return p.proposeApproved(ctx, moves, host.Run{Command: p.command(argv, p.options, arguments(moves))}, tx, p.installed)
}

func (p pacman) remove(ctx context.Context, entries []entry) error {
	moves := removals(entries, byName)
	tx, flags, err := p.solveRemove(ctx, moves)
	if err != nil {
		return err
	}
	argv := append([]string{"pacman", "--remove", "--noconfirm", "--noprogressbar"}, flags...)
	if p.Action == "purge" {
		argv = append(argv, "--nosave")
	}
	return p.proposeApproved(ctx, moves, host.Run{Command: p.command(argv, p.options, arguments(moves))}, tx, p.installed)
}
