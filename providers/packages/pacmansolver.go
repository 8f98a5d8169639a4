package packages

import (
	"context"
	"slices"
	"strings"
)

// A pacmanRecord is what pacman's --info says of one package.
type pacmanRecord struct {
	entry
	provides, conflicts, replaces []string
	dependency                    bool // it was installed only because another needs it
}

func parsePacmanRecords(text string) (records []pacmanRecord) {
	for block := range strings.SplitSeq(strings.TrimSpace(text), "\n\n") {
		value := func(label string) string { return strings.TrimSpace(strings.TrimPrefix(field(block, label), ":")) }
		list := func(label string) []string {
			return slices.DeleteFunc(strings.Fields(value(label)), func(word string) bool { return word == "None" })
		}
		records = append(records, pacmanRecord{
			entry:    entry{name: value("Name"), version: value("Version")},
			provides: list("Provides"), conflicts: list("Conflicts With"), replaces: list("Replaces"),
			dependency: strings.Contains(value("Install Reason"), "dependency"),
		})
	}
	return records
}

// meets reports whether r is, or provides, one of the relations.
func (r pacmanRecord) meets(relations []string) bool {
	for _, text := range relations {
		wanted := parseRelation(text)
		for _, offered := range append([]string{r.name + "=" + r.version}, r.provides...) {
			name, version, _ := strings.Cut(offered, "=")
			if name == wanted.name && wanted.admits(version, comparePacmanVersions) {
				return true
			}
		}
	}
	return false
}

// targets returns the packages of a transaction, as pacman's --print lists them.
func (p pacman) targets(ctx context.Context, args []string, moves []move) ([]entry, error) {
	argv := slices.Concat(p.query(args...), []string{"--print", "--print-format", "%n %v"}, arguments(moves))
	out, err := p.ask(ctx, argv)
	if err == nil && out.Exit != 0 {
		err = solverError(p.command(argv), out)
	}
	return parsePacmanList(out.Stdout), err
}

// solveInstall works the conflicts out itself, since --print does not look for them.
func (p pacman) solveInstall(ctx context.Context, verb string, moves []move) (tx transaction, err error) {
	args := append([]string{verb}, keepOptions(p.options, "--nodeps", "-d", "-dd", "--needed", "--ignore=", "--assume-installed=")...)
	upgradesAll := slices.ContainsFunc(p.options, func(word string) bool { return word == "--sysupgrade" || hasShortFlag(word, "u") })
	if upgradesAll {
		args = append(args, "--sysupgrade")
	}
	if tx.installs, err = p.targets(ctx, args, moves); err != nil {
		return tx, err
	}
	coming, err := p.describeAll(ctx, tx.installs, moves)
	if err != nil {
		return tx, err
	}
	installed, err := p.records(ctx)
	for _, old := range installed {
		evicts := func(next pacmanRecord) bool {
			return old.meets(next.conflicts) || next.meets(old.conflicts) || upgradesAll && old.meets(next.replaces)
		}
		if !slices.Contains(names(tx.installs), old.name) && slices.ContainsFunc(coming, evicts) {
			tx.removals = append(tx.removals, old.entry)
		}
	}
	return tx, err
}

// describeAll returns the records of packages that are about to be installed.
func (p pacman) describeAll(ctx context.Context, coming []entry, moves []move) (records []pacmanRecord, err error) {
	var queries [][]string
	listed := names(coming)
	if p.source != "" {
		queries = append(queries, p.query("--query", "--info", "--file", p.source))
		listed = slices.DeleteFunc(listed, func(name string) bool { return name == moves[0].name })
	}
	if len(listed) > 0 {
		queries = append(queries, append(p.query("--sync", "--info"), listed...))
	}
	for _, argv := range queries {
		out, err := p.askOnce(ctx, argv)
		if err != nil {
			return nil, err
		}
		records = append(records, parsePacmanRecords(out.Stdout)...)
	}
	return records, nil
}

// solveRemove returns the transaction, and the flag that it needs if it takes dependents along.
func (p pacman) solveRemove(ctx context.Context, moves []move) (tx transaction, flags []string, err error) {
	args := []string{"--remove"}
	for _, word := range p.options { // all but --nosave, which --print refuses
		if hasShortFlag(word, "n") {
			word = strings.ReplaceAll(word, "n", "")
		}
		if word != "-" && word != "--nosave" {
			args = append(args, word)
		}
	}
	if tx.removals, err = p.targets(ctx, args, moves); err == nil {
		return tx, nil, nil
	}
	if cascade, again := p.targets(ctx, append(args, "--cascade"), moves); again == nil {
		return transaction{removals: cascade}, []string{"--cascade"}, nil
	}
	return tx, nil, err
}

// hasShortFlag reports whether word is a run of one-letter flags, such as -yu, with the letter.
func hasShortFlag(word, letter string) bool {
	return strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.Contains(word, letter)
}

func (p pacman) automatic(ctx context.Context, _ want, e entry) (bool, error) {
	records, err := p.records(ctx)
	return slices.ContainsFunc(records, func(r pacmanRecord) bool { return r.name == e.name && r.dependency }), err
}

func (p pacman) markCommand(names []string) []string {
	return append(p.query("--database", "--asexplicit"), names...)
}
