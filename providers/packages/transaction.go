package packages

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"simmer/internal/glob"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources/claim"
)

// A transaction is what a package manager's solver says that a command would do. An entry's
// architecture and version are empty where they tell no two installed packages apart.
type transaction struct{ installs, removals []entry }

// A finder returns the installed packages that have a name, or else those that provide it.
type finder func(ctx context.Context, name string) ([]entry, error)

// covers reports whether e, from a transaction, stands for an installed package.
func (e entry) covers(have entry) bool {
	return e.name == have.name && (e.arch == "" || e.arch == have.arch) && (e.version == "" || e.version == have.version)
}

func coveredBy(entries []entry, have entry) bool {
	return slices.ContainsFunc(entries, func(e entry) bool { return e.covers(have) })
}

// approve returns the change in which run makes the moves, with all else that tx does in its
// summary. It refuses a transaction that takes away more than the recipe allows.
func (r request) approve(ctx context.Context, verb string, moves []move, run host.Run, tx transaction, find finder) (providers.Change, error) {
	named := func(e entry) bool {
		return slices.ContainsFunc(moves, func(m move) bool { return m.name == e.name || m.name == e.name+"."+e.arch })
	}
	gone := r.removedEarlier()
	others := slices.DeleteFunc(slices.Clone(tx.removals), func(e entry) bool {
		replaced := slices.ContainsFunc(tx.installs, func(next entry) bool { return next.name == e.name })
		return named(e) || replaced || slices.Contains(gone, e)
	})
	change := describe(verb, moves, run)
	if len(others) > 0 {
		if err := r.checkRemovals(ctx, others, len(tx.installs) > 0, find); err != nil {
			return change, fmt.Errorf("cannot %s: %w", change.Summary, err)
		}
	}
	var notes []string
	if added := names(slices.DeleteFunc(slices.Clone(tx.installs), named)); len(added) > 0 {
		notes = append(notes, "installs "+strings.Join(added, ", "))
	}
	if len(others) > 0 {
		notes = append(notes, "removes "+strings.Join(names(others), ", "))
	}
	if len(notes) > 0 {
		change.Summary += " (also " + strings.Join(notes, "; ") + ")"
	}
	r.Cache()[removalsKey(run)] = tx.removals
	return change, nil
}

// proposeApproved proposes what approve returns, with the resource's action as its verb.
func (r request) proposeApproved(ctx context.Context, moves []move, run host.Run, tx transaction, find finder) error {
	change, err := r.approve(ctx, r.Action, moves, run, tx, find)
	if err == nil {
		r.Propose(change)
	}
	return err
}

func removalsKey(run host.Run) string { return "packages removed by " + run.String() }

// removedEarlier returns the packages that a dry run's earlier commands would have removed,
// and that the solver still sees. A real command empties the cache.
func (r request) removedEarlier() (gone []entry) {
	for _, op := range r.History() {
		if run, ok := op.(host.Run); ok {
			removals, _ := r.Cache()[removalsKey(run)].([]entry)
			gone = append(gone, removals...)
		}
	}
	return gone
}

// checkRemovals judges the packages that would go without the resource's naming them.
func (r request) checkRemovals(ctx context.Context, going []entry, installing bool, find finder) error {
	var wanted []entry
	for _, name := range r.Declared(ctx, claim.Package) {
		have, _ := find(ctx, name) // a name that means nothing to this manager protects nothing
		stays := slices.ContainsFunc(have, func(e entry) bool { return !coveredBy(going, e) })
		// What is being installed may be the next provider of a virtual package.
		if len(have) > 0 && !stays && (!have[0].virtual || !installing) {
			wanted = append(wanted, have...)
		}
	}
	if len(wanted) > 0 {
		return fmt.Errorf("that would remove %s, which the plan wants installed; take one of the two out of the plan",
			strings.Join(names(wanted), ", "))
	}
	planned := r.plannedRemovals(ctx, find)
	unnamed := names(slices.DeleteFunc(slices.Clone(going), func(e entry) bool {
		return r.allowsRemoval(e) || slices.ContainsFunc(planned, e.covers)
	}))
	if len(unnamed) > 0 {
		return fmt.Errorf("that would remove %s too; if that is meant, add allow_removal = [\"%s\"]",
			strings.Join(unnamed, ", "), strings.Join(unnamed, `", "`))
	}
	return nil
}

// plannedRemovals returns the installed packages that the plan removes by name.
func (r request) plannedRemovals(ctx context.Context, find finder) (planned []entry) {
	for _, peer := range r.Peers() {
		if !peer.Removed {
			continue
		}
		versions := peer.Props.Get("version").Strings()
		for i, name := range peer.Props.Get("package_name").Strings() {
			have, _ := find(ctx, name) // without it, the removal needs allow_removal
			for _, e := range have {
				if !e.virtual && (i >= len(versions) || rpmVersionMatches(versions[i], e.version)) {
					planned = append(planned, e)
				}
			}
		}
	}
	return planned
}

func (r request) allowsRemoval(e entry) bool {
	allowed := r.Props.Get("allow_removal")
	if allowed.Kind() == value.BoolKind {
		return allowed.Bool()
	}
	return slices.ContainsFunc(allowed.Strings(), func(pattern string) bool {
		byName, _ := glob.Match(pattern, e.name) // the compiler has checked the pattern
		return byName || pattern == e.name+"."+e.arch
	})
}

// An unsolvable is a solver's failure. A dry run allows for it, since an earlier step may
// bring a repository or remove what is in the way.
type unsolvable struct {
	error
	pending bool // it is known to hang on a change that a dry run held back
}

func (e unsolvable) Unwrap() []error {
	return []error{e.error, &host.MissingError{Need: "solution", Pending: e.pending}}
}

// solverError returns the failure of a simulation, with what it said as its output.
func solverError(c host.Command, out host.Output) unsolvable {
	return unsolvable{error: &host.CommandError{Command: c.String(), Exit: out.Exit, Output: out.Stdout + out.Stderr}}
}

// solveEvicting is for a manager that fails on a conflict unless it gets the flag evict. It
// returns the transaction, and the flags with which that comes about.
func solveEvicting(evict string, solve func(flags []string) (transaction, error)) (transaction, []string, error) {
	tx, err := solve(nil)
	if err == nil {
		return tx, nil, nil
	}
	if forced, again := solve([]string{evict}); again == nil && len(forced.removals) > 0 && len(forced.installs) > 0 {
		return forced, []string{evict}, nil
	}
	return tx, nil, err
}

// A relation is a name with perhaps a range of versions, such as "old<2".
type relation struct{ name, operator, version string }

func parseRelation(text string) relation {
	text = strings.Join(strings.Fields(text), "")
	at := strings.IndexAny(text, "<=>")
	if at < 0 {
		return relation{name: text}
	}
	version := strings.TrimLeft(text[at:], "<=>")
	return relation{text[:at], text[at : len(text)-len(version)], version}
}

// admits reports whether a version, which may be empty, is in the range.
func (r relation) admits(version string, compare func(a, b string) int) bool {
	if r.operator == "" || version == "" {
		return r.operator == ""
	}
	if !strings.Contains(r.version, "-") { // it holds for any release
		version, _, _ = strings.Cut(version, "-")
	}
	order := compare(version, r.version)
	return order < 0 && strings.Contains(r.operator, "<") || order == 0 && strings.Contains(r.operator, "=") ||
		order > 0 && strings.Contains(r.operator, ">")
}
