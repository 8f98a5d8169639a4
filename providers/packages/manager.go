package packages

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
)

// A manager is one turn of a package manager whose actions are all decided alike.
// apt, Portage and pkgadd differ too much to be among them.
type manager interface {
	// installed returns the packages that have the name, or else those that provide it.
	installed(ctx context.Context, name string) ([]entry, error)
	// matches reports whether an installed version is the wanted one, which is not empty.
	matches(wanted, have string) bool
	// choose returns the move that meets w, or the zero move to leave have as it is.
	choose(ctx context.Context, w want, have []entry) (move, error)
	// newer returns the move that upgrades have, or the zero move if it is the newest.
	newer(ctx context.Context, w want, have []entry) (move, error)
	// install and remove propose the commands.
	install(ctx context.Context, moves []move) error
	remove(ctx context.Context, entries []entry) error
}

// A completer is a manager for which a package at the right version may still lack something.
type completer interface {
	// complete returns the move that brings it, or the zero move.
	complete(ctx context.Context, w want, have []entry) (move, error)
}

// An entry is one installed or offered version of a package.
type entry struct {
	name, arch, version string
	virtual             bool // it was found by a name that it only provides
}

// An inventory holds entries under each name that they answer to.
type inventory struct{ real, provided map[string][]entry }

func newInventory() inventory { return inventory{map[string][]entry{}, map[string][]entry{}} }

// add takes the names that e provides, each perhaps with "=VERSION".
func (in inventory) add(e entry, provides ...string) {
	in.real[e.name] = append(in.real[e.name], e)
	if e.arch != "" {
		in.real[e.name+"."+e.arch] = append(in.real[e.name+"."+e.arch], e)
	}
	e.virtual = true
	for _, provided := range provides {
		name, _, _ := strings.Cut(provided, "=")
		in.provided[name] = append(in.provided[name], e)
	}
}

func (in inventory) find(name string) []entry {
	if found := in.real[name]; len(found) > 0 {
		return found
	}
	return in.provided[name]
}

// A driver makes a manager's actions.
type driver[M manager] struct {
	checkName func(string) error
	open      func(context.Context, request) (M, error)
}

func (d driver[M]) action(decide func(M, context.Context, request) error) providers.Action {
	return func(ctx context.Context, t *providers.Turn) error {
		r, err := newRequest(t, d.checkName)
		if err != nil {
			return err
		}
		if r.source != "" && len(r.wants) > 1 {
			return errors.New("cannot install several packages from one source: declare a resource for each file")
		}
		m, err := d.open(ctx, r)
		if err != nil {
			return err
		}
		return decide(m, ctx, r)
	}
}

// actions returns the four that every manager has.
func (d driver[M]) actions() map[string]providers.Action {
	install := d.action(func(m M, ctx context.Context, r request) error { return decideInstall(ctx, m, r) })
	remove := d.action(func(m M, ctx context.Context, r request) error { return decideRemove(ctx, m, r) })
	return map[string]providers.Action{"install": install, "upgrade": install, "remove": remove, "purge": remove}
}

func decideInstall(ctx context.Context, m manager, r request) error {
	if err := markInstalled(ctx, m, r); err != nil {
		return err
	}
	var moves []move
	for _, w := range r.wants {
		have, err := m.installed(ctx, w.name)
		if err != nil {
			return err
		}
		met := slices.ContainsFunc(have, func(e entry) bool { return w.version == "" || !e.virtual && m.matches(w.version, e.version) })
		redeclared := r.sourceChanged()
		var next move
		switch {
		case !met:
			have = slices.DeleteFunc(slices.Clone(have), func(e entry) bool { return e.virtual })
			next, err = m.choose(ctx, w, have)
		case redeclared:
			next, err = followSource(ctx, m, r, w, have)
		case r.Action == "upgrade" && w.version == "":
			next, err = newerOnce(ctx, m, r, w, have)
		}
		if c, ok := m.(completer); ok && met && next.arg == "" && err == nil {
			next, err = c.complete(ctx, w, have)
		}
		if err != nil {
			return err
		}
		if next.arg != "" {
			next.from = versions(have)
			moves = append(moves, next)
		}
	}
	if len(moves) == 0 {
		return nil
	}
	return m.install(ctx, moves)
}

// newerOnce is m.newer, but asks no server when the turn is read back: an upgrade is then
// still to do only if the package is as it was.
func newerOnce(ctx context.Context, m manager, r request, w want, have []entry) (move, error) {
	type upgrade struct{ From, Name, To, Arg string }
	key := "upgrade " + r.ID + " " + w.name
	var last upgrade
	if r.ReadBack {
		_ = json.Unmarshal(r.Scratch.Recall(key), &last) // without one, it has just been installed
		if last.From != fmt.Sprint(have) {
			return move{}, nil
		}
		return move{name: last.Name, to: last.To, arg: last.Arg}, nil
	}
	next, err := m.newer(ctx, w, have)
	if next.arg != "" || r.Scratch.Recall(key) != nil {
		note, _ := json.Marshal(upgrade{fmt.Sprint(have), next.name, next.to, next.arg}) // it holds nothing that JSON cannot
		r.Scratch.Remember(key, note)
	}
	return next, err
}

func decideRemove(ctx context.Context, m manager, r request) error {
	var going []entry
	for _, w := range r.wants {
		have, err := m.installed(ctx, w.name)
		if err != nil {
			return err
		}
		for _, e := range have {
			if !e.virtual && (w.version == "" || m.matches(w.version, e.version)) && !slices.Contains(going, e) {
				going = append(going, e)
			}
		}
	}
	if len(going) == 0 {
		return nil
	}
	return m.remove(ctx, going)
}

// removals returns the moves that take entries away, each told to the manager by arg.
func removals(entries []entry, arg func(entry) string) []move {
	moves := make([]move, len(entries))
	for i, e := range entries {
		moves[i] = move{name: e.name, from: e.version, arg: arg(e)}
	}
	return moves
}

func byName(e entry) string { return e.name }

func versions(entries []entry) string {
	var all []string
	for _, e := range entries {
		if !slices.Contains(all, e.version) {
			all = append(all, e.version)
		}
	}
	return strings.Join(all, ", ")
}

func names(entries []entry) []string {
	all := make([]string, len(entries))
	for i, e := range entries {
		all[i] = e.name
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// need checks that a program is there, and else names the package that brings it.
func (r request) need(program, pkg string) error {
	_, err := r.Host.LookPath(program)
	return providers.Brings(err, pkg)
}

// propose asks for the command that makes the moves.
func (r request) propose(moves []move, argv ...[]string) {
	r.Propose(describe(r.Action, moves, host.Run{Command: r.command(append(argv, arguments(moves))...)}))
}

// askOnce is ask, remembered until the run changes something: a file that was
// written since, such as a repository's, may change the answer. The statuses are
// those, beside 0, that are no failure.
func (r request) askOnce(ctx context.Context, argv []string, statuses ...int) (host.Output, error) {
	c := r.command(argv)
	key := fmt.Sprintf("%s %d %q %q %s", argv[0], len(r.History()), argv, c.Env, c.User)
	return providers.Cached(r.Turn, key, func() (host.Output, error) {
		out, err := r.ask(ctx, argv)
		if err != nil || slices.Contains(statuses, out.Exit) {
			return out, err
		}
		return out, out.Err()
	})
}

// checkFile refuses a source that is not what w names, since it would be
// installed on every run.
func (r request) checkFile(m manager, w want, file entry) error {
	if w.name != file.name && w.name != file.name+"."+file.arch || w.version != "" && !m.matches(w.version, file.version) {
		return fmt.Errorf("cannot install %s from %s: that file holds %s %s", strings.TrimSpace(w.name+" "+w.version), r.source, file.name, file.version)
	}
	return nil
}

// notOffered is the error for a name that a manager's repositories lack.
func notOffered(w want, program string) error {
	return &host.MissingError{Need: host.NeedPackage, Name: w.name, Hint: program + " has no repository with it; check the name, or add its repository in an earlier step"}
}

// notAtVersion is the error for a version that is not among the offers.
func notAtVersion(w want, program string, offers []entry) error {
	return &host.MissingError{Need: host.NeedPackage, Name: w.name + " " + w.version, Hint: program + " knows of " + versions(offers)}
}

// keepOptions returns those options that are one of flags, with their values, so
// that a query sees what the change will. A query would refuse the rest. A flag
// that ends in "=" takes a value.
func keepOptions(options []string, flags ...string) []string {
	var kept []string
	for i := 0; i < len(options); i++ {
		name, _, joined := strings.Cut(options[i], "=")
		switch takesValue := slices.Contains(flags, name+"="); {
		case takesValue && !joined && i+1 < len(options):
			kept = append(kept, options[i], options[i+1])
			i++
		case takesValue || slices.Contains(flags, name):
			kept = append(kept, options[i])
		}
	}
	return kept
}
