package packages

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/resources/claim"
)

const aptMarks = "/var/lib/apt/extended_states"

// transact returns the change in which apt-get makes the moves, once a simulation has shown
// that it takes no more than it may.
func (a *apt) transact(ctx context.Context, flags []string, verb string, moves []move) (providers.Change, error) {
	spared, err := a.sparingFlags(ctx)
	if err != nil {
		return providers.Change{}, err
	}
	flags = append(spared, flags...)
	// Without the last setting, a simulation writes a log.
	simulation := a.aptGet(slices.Concat(flags, []string{"--simulate", "-o", "Dir::Log::Planner="}), verb, moves).Command
	out, err := a.ask(ctx, simulation.Argv)
	if err != nil {
		return providers.Change{}, err
	}
	if out.Exit != 0 {
		return providers.Change{}, solverError(simulation, out)
	}
	tx := a.parseSimulation(out.Stdout)
	if len(tx.removals) == 0 && verb == "install" {
		flags = append([]string{"--no-remove"}, flags...) // in case the lists change meanwhile
	}
	return a.approve(ctx, a.Action, moves, a.aptGet(flags, verb, moves), tx, a.installed)
}

// sparingFlags keep apt from clearing unused packages away unless the options ask for that,
// and then from taking a declared one whose turn has not come yet.
func (a *apt) sparingFlags(ctx context.Context) ([]string, error) {
	flags := []string{"-o", "APT::Get::AutomaticRemove=false"}
	if !strings.Contains(strings.ToLower(strings.Join(a.options, " ")), "auto") { // it has several spellings
		return flags, nil
	}
	automatic, err := a.automaticPackages()
	for _, declared := range a.Declared(ctx, claim.Package) {
		name, _, _ := strings.Cut(declared, ":")
		if automatic[a.db.canonical(declared)] {
			flags = append(flags, "-o", "APT::NeverAutoRemove::=^"+regexp.QuoteMeta(name)+"$")
		}
	}
	return flags, err
}

// parseSimulation reads lines such as "Remv front [1]" and "Inst engine:i386 (2 stable [i386])".
func (a *apt) parseSimulation(text string) (tx transaction) {
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		e := entry{name: a.db.canonical(words[1])}
		switch words[0] {
		case "Inst":
			tx.installs = append(tx.installs, e)
		case "Remv", "Purg":
			tx.removals = append(tx.removals, e)
		}
	}
	return tx
}

// installed is a finder.
func (a *apt) installed(_ context.Context, name string) (found []entry, err error) {
	if have := a.db.find(name); have.present() {
		return []entry{{name: a.db.canonical(name), version: have.version}}, nil
	}
	for _, provider := range a.db.providersOf(name) {
		found = append(found, entry{name: provider, virtual: true})
	}
	return found, nil
}

// automaticPackages returns, by canonical name, those that autoremove may take.
func (a *apt) automaticPackages() (map[string]bool, error) {
	return providers.Cached(a.Turn, "apt marks", func() (map[string]bool, error) {
		text, err := etc.Read(a.Host, aptMarks)
		automatic := map[string]bool{}
		for stanza := range strings.SplitSeq(text, "\n\n") {
			if field(stanza, "Auto-Installed:") != "1" {
				continue
			}
			name := field(stanza, "Package:")
			if arch := field(stanza, "Architecture:"); !a.db.isNative(arch) {
				name += ":" + arch
			}
			automatic[name] = true
		}
		return automatic, err
	})
}

func (a *apt) automatic(_ context.Context, _ want, e entry) (bool, error) {
	automatic, err := a.automaticPackages()
	return automatic[e.name], err
}

func (*apt) markCommand(names []string) []string {
	return append([]string{"apt-mark", "manual", "--"}, names...)
}

// andMarking returns a decision that first marks the packages that are there already.
func andMarking(decide aptDecision) aptDecision {
	return func(a *apt, ctx context.Context) ([]providers.Change, error) {
		changes, err := decide(a, ctx)
		if err != nil {
			return nil, err
		}
		marks, err := a.marks(ctx, a, a.installed)
		return append(marks, changes...), err
	}
}

// solveFiles asks dpkg which packages the files would replace.
func (a *apt) solveFiles(ctx context.Context, moves []move) (tx transaction, err error) {
	// Its status tells nothing: a file may need an earlier one that was not really unpacked.
	out, err := a.ask(ctx, []string{"dpkg", "--dry-run", "--log=/dev/null", "--force-depends"}, a.options, []string{"--install", "--"}, arguments(moves))
	for line := range strings.Lines(out.Stdout + out.Stderr) {
		if rest, ok := strings.CutPrefix(line, "dpkg: yes, will remove "); ok {
			name, _, _ := strings.Cut(rest, " ")
			tx.removals = append(tx.removals, entry{name: a.db.canonical(name)})
		}
	}
	return tx, err
}
