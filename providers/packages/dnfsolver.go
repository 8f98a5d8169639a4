package packages

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
)

// Where dnf 4 and dnf 5 record why each package was installed.
const (
	dnfHistory  = "/var/lib/dnf/history.sqlite"
	dnf5Reasons = "/usr/lib/sysimage/libdnf5/packages.toml"
)

// arguments returns a dnf command, less its --assumeyes. Unless the options say otherwise,
// unused dependencies stay, and a package that cannot be installed is an error that says why.
func (d dnf) arguments(verb string, flags []string, moves []move) []string {
	return slices.Concat([]string{"--setopt=clean_requirements_on_remove=False", "--setopt=strict=True", verb}, flags, d.options, arguments(moves))
}

func (d dnf) transact(ctx context.Context, verb string, flags []string, moves []move, tx transaction) error {
	run := host.Run{Command: d.command([]string{"dnf", "--assumeyes"}, d.arguments(verb, flags, moves))}
	if err := d.proposeApproved(ctx, moves, run, tx, d.installed); err != nil {
		return err
	}
	d.Next(d.noteReasons)
	return nil
}

// noteReasons follows a change, and spares the next run from starting dnf.
func (d dnf) noteReasons(ctx context.Context, _ *providers.Turn) error {
	_, err := d.dependencies(ctx)
	return err
}

// solve has dnf show a transaction, and decline it.
func (d dnf) solve(ctx context.Context, verb string, flags []string, moves []move) (transaction, error) {
	argv := append([]string{"dnf", "--assumeno", "--color=never"}, d.arguments(verb, flags, moves)...)
	argv = slices.DeleteFunc(argv, func(word string) bool { return slices.Contains([]string{"-q", "--quiet", "-y", "--assumeyes"}, word) })
	out, err := d.ask(ctx, argv)
	table, _, shown := strings.Cut(out.Stdout, "\nTransaction Summary")
	switch {
	case err != nil || shown:
		return parseDnfTransaction(table), err
	case out.Exit == 0, strings.Contains(out.Stderr, "superuser privileges"): // the real command could remove nothing
		return transaction{}, nil
	}
	return transaction{}, solverError(d.command(argv), out)
}

// parseDnfTransaction reads dnf's table. Under headings such as "Removing dependent packages:"
// it has rows of "NAME ARCH VERSION ...", which may be folded.
func parseDnfTransaction(table string) (tx transaction) {
	var heading string
	var row []string
	flush := func() {
		switch {
		case len(row) < 3:
		case row[0] == "replacing" && len(row) == 3: // dnf 4 writes NAME.ARCH
			dot := max(0, strings.LastIndexByte(row[1], '.'))
			tx.removals = append(tx.removals, rpmEntry([]string{row[1][:dot], row[1][dot+1:], row[2]}))
		case row[0] == "replacing":
			tx.removals = append(tx.removals, rpmEntry(row[1:]))
		case strings.HasPrefix(heading, "Removing"):
			tx.removals = append(tx.removals, rpmEntry(row))
		case slices.Contains([]string{"Installing", "Upgrading", "Downgrading", "Reinstalling"}, heading):
			tx.installs = append(tx.installs, rpmEntry(row))
		}
		row = nil
	}
	for line := range strings.Lines(table) {
		words := strings.Fields(line)
		switch {
		case len(words) == 0:
		case line[0] != ' ':
			flush()
			heading = strings.TrimSuffix(words[0], ":")
		case line[1] != ' ' || words[0] == "replacing":
			flush()
			row = words
		default:
			row = append(row, words...)
		}
	}
	flush()
	return tx
}

// dnfReasons is the note that saves asking dnf while its records are unchanged.
type dnfReasons struct {
	Stamp        string
	Dependencies []string
}

// dependencies returns the names of the packages that autoremove may take.
func (d dnf) dependencies(ctx context.Context) ([]string, error) {
	const key = "dnf reasons"
	return providers.Cached(d.Turn, key, func() ([]string, error) {
		var note dnfReasons
		_ = json.Unmarshal(d.Scratch.Recall(key), &note) // without one, dnf is asked
		switch d.reasonsStamp() {
		case "":
			return nil, nil
		case note.Stamp:
			return note.Dependencies, nil
		}
		out, err := d.ask(ctx, d.query("repoquery", "--installed", "--queryformat", `%{name} %{reason}\n`))
		if err != nil {
			return nil, err
		}
		if out.Exit != 0 {
			return nil, out.Err()
		}
		note = dnfReasons{Stamp: d.reasonsStamp()}
		for line := range strings.Lines(out.Stdout) {
			name, reason, _ := strings.Cut(line, " ")
			if strings.Contains(strings.ToLower(reason), "dependency") {
				note.Dependencies = append(note.Dependencies, name)
			}
		}
		data, err := json.Marshal(note)
		d.Scratch.Remember(key, data)
		return note.Dependencies, err
	})
}

// reasonsStamp changes when dnf's records do. It is empty if there are none.
func (d dnf) reasonsStamp() (stamp string) {
	for _, path := range []string{dnfHistory, dnfHistory + "-wal", dnf5Reasons} {
		if info, _ := d.Host.Stat(path); info.Size > 0 { // a query touches an empty log
			stamp += fmt.Sprintln(path, info.Size, info.ModTime.UnixNano())
		}
	}
	return stamp
}

func (d dnf) automatic(ctx context.Context, _ want, e entry) (bool, error) {
	dependencies, err := d.dependencies(ctx)
	return slices.Contains(dependencies, e.name), err
}

func (d dnf) markCommand(names []string) []string {
	reason := "install"
	if five, _ := d.Host.Exists(dnf5Reasons); five {
		reason = "user"
	}
	return append(d.query("mark", reason), names...)
}
