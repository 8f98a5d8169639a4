package packages

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
)

const (
	apkRecords = "/lib/apk/db/installed"
	apkWorld   = "/etc/apk/world"
)

func apkProvider() *providers.Provider {
	d := driver[apk]{checkApkName, func(_ context.Context, r request) (apk, error) { return apk{r}, r.need("apk", "apk-tools") }}
	return onFamily("Alpine", &providers.Provider{
		Name: "apk",
		Doc: "Manages packages with apk. It reads apk's records itself, so with nothing to change only `upgrade` starts a process. " +
			"A `version` is whole, as in `1.2.5-r0`, and apk keeps the package at it until an `upgrade` without one; there is no `lock`. " +
			"A `source` is installed only when the package is missing or not at `version`. Removing a package that another needs fails.\n\n" +
			"It is tested against a stand-in for apk, not on Alpine.",
		Actions: d.actions(),
	})
}

func checkApkName(name string) error {
	if !isWord(name, "+-._:") {
		return errors.New(`name one package, or something that one provides, and give the version in "version"`)
	}
	return nil
}

type apk struct{ request }

func (a apk) installed(_ context.Context, name string) ([]entry, error) {
	in, err := providers.Cached(a.Turn, "apk installed", func() (inventory, error) {
		text, err := a.Host.ReadFile(apkRecords)
		if errors.Is(err, fs.ErrNotExist) {
			err = &host.MissingError{Need: host.NeedFile, Name: apkRecords, Hint: "provider apk needs a machine that apk manages"}
		}
		in := newInventory()
		for block := range strings.SplitSeq(string(text), "\n\n") {
			in.add(entry{name: field(block, "P:"), version: field(block, "V:")}, strings.Fields(field(block, "p:"))...)
		}
		return in, err
	})
	return in.find(name), err
}

func (apk) matches(wanted, have string) bool { return wanted == have }

func (a apk) query(args ...string) []string {
	return slices.Concat([]string{"apk"}, keepOptions(a.options, "--repository=", "-X=", "--repositories-file=", "--no-cache", "--allow-untrusted"), args)
}

func (a apk) choose(_ context.Context, w want, _ []entry) (move, error) {
	m := move{name: w.name, to: w.version, arg: w.name}
	switch {
	case a.source != "":
		m.arg = a.source
		return m, a.needSource()
	case w.version != "":
		m.arg += "=" + w.version
	}
	return m, nil
}

func (a apk) newer(ctx context.Context, _ want, have []entry) (move, error) {
	if a.source != "" {
		return move{}, errors.New(`cannot upgrade from a source with apk: give the file's version in "version"`)
	}
	outdated, err := a.askOnce(ctx, a.query("version", "--limit", "<"))
	if err != nil {
		return move{}, err
	}
	for _, e := range have {
		if !slices.Contains(strings.Fields(outdated.Stdout), e.name+"-"+e.version) {
			continue
		}
		// Another package may hold it back, which only the solver knows.
		plan, err := a.askOnce(ctx, a.query("add", "--simulate", "--upgrade", e.name))
		if err != nil {
			return move{}, err
		}
		if _, rest, ok := strings.Cut(plan.Stdout, fmt.Sprintf(" Upgrading %s (%s -> ", e.name, e.version)); ok {
			to, _, _ := strings.Cut(rest, ")")
			return move{name: e.name, to: to, arg: e.name}, nil
		}
	}
	return move{}, nil
}

func (a apk) install(ctx context.Context, moves []move) error {
	argv := []string{"apk", "add", "--no-progress"}
	if a.Action == "upgrade" {
		argv = append(argv, "--upgrade")
	}
	return a.transact(ctx, argv, moves)
}

// transact simulates a command, and then proposes it.
func (a apk) transact(ctx context.Context, argv []string, moves []move) error {
	simulation := slices.Concat(argv, []string{"--simulate"}, a.options, arguments(moves))
	simulation = slices.DeleteFunc(simulation, func(word string) bool { return word == "-q" || word == "--quiet" })
	out, err := a.ask(ctx, simulation)
	if err != nil {
		return err
	}
	if out.Exit != 0 {
		failure := solverError(a.command(simulation), out)
		failure.pending = a.source != "" && saysNoFile(out.Stdout+out.Stderr)
		return failure
	}
	var tx transaction
	for line := range strings.Lines(out.Stdout) {
		_, step, _ := strings.Cut(line, ") ") // as in "(1/2) Purging curl (8.5.0-r0)"
		words := strings.Fields(step)
		switch {
		case len(words) < 2 || line[0] != '(':
		case words[0] == "Purging":
			tx.removals = append(tx.removals, entry{name: words[1]})
		default:
			name, _, _ := strings.Cut(words[1], "@")
			tx.installs = append(tx.installs, entry{name: name})
		}
	}
	for _, m := range moves {
		if argv[1] == "del" && !coveredBy(tx.removals, entry{name: m.name}) { // apk would keep it, and succeed
			return unsolvable{error: fmt.Errorf("cannot remove %s: another package needs it; remove that one first", m.name)}
		}
	}
	return a.proposeApproved(ctx, moves, host.Run{Command: a.command(argv, a.options, arguments(moves))}, tx, a.installed)
}

// automatic looks in apk's world, outside which a package stays only while another needs it.
func (a apk) automatic(_ context.Context, w want, e entry) (bool, error) {
	world, err := providers.Cached(a.Turn, "apk world", func() (map[string]bool, error) {
		text, err := etc.Read(a.Host, apkWorld)
		world := map[string]bool{}
		for word := range strings.FieldsSeq(text) {
			world[word[:strings.IndexAny(word+"=", "<=>~@")]] = true
		}
		return world, err
	})
	return len(world) > 0 && !world[w.name] && !world[e.name], err
}

func (a apk) markCommand(names []string) []string {
	return append(a.query("add", "--no-progress"), names...)
}

func (a apk) remove(ctx context.Context, entries []entry) error {
	argv := []string{"apk", "del", "--no-progress"}
	if a.Action == "purge" {
		argv = append(argv, "--purge")
	}
	return a.transact(ctx, argv, removals(entries, byName))
}
