package compile

import (
	"fmt"
	"slices"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/resources"
	"simmer/resources/claim"
)

// A claimant is a resource with one of its claims.
type claimant struct {
	resource *resource
	claim    claim.Claim
}

// warnOfConflicts warns of two resources that would undo each other's work on every run.
// One with a guard may be meant for another case, so is let be.
func (fn *finisher) warnOfConflicts() {
	claimants := make(map[claim.ID][]claimant, len(fn.tree.all))
	for _, r := range fn.tree.all {
		if !r.certain() || r.scope.owner != nil && r.scope.owner.ID == r.ID {
			continue
		}
		warned := false
		for _, claimed := range r.Claims() {
			if !claimed.Decides() || !claimed.Known() {
				continue
			}
			id, later := claimed.ID(), claimant{r, claimed}
			if !warned {
				warned = fn.warnOfConflict(claimants[id], later)
			}
			claimants[id] = append(claimants[id], later)
		}
	}
}

// warnOfConflict warns of the last of earlier that conflicts with later, and reports whether one does.
func (fn *finisher) warnOfConflict(earlier []claimant, later claimant) bool {
	const compared = 8 // all pairs would be quadratic
	r := later.resource
	for _, other := range slices.Backward(earlier[max(0, len(earlier)-compared):]) {
		how := conflict(other, later)
		if how == "" {
			continue
		}
		warning := diag.New(r.pos, "resources contradict each other", "%s and the earlier %s %s.", r.ID, other.resource.ID, how).
			WithHint("Each run will change it twice. Keep one, or give them guards.").
			WithNote(other.resource.pos, "the earlier one")
		fn.errs.ReportAt(r.pos, "", warning.AsWarning())
		return true
	}
	return false
}

// certain reports whether r acts in every run that reaches it.
func (r *resource) certain() bool {
	whole := r.scope.owner
	return len(r.OnlyIf)+len(r.NotIf) == 0 && r.lastAction() != resources.Nothing &&
		(whole == nil || whole.lastAction() == r.scope.action && whole.certain())
}

func (r *resource) lastAction() string { return r.Actions[len(r.Actions)-1] }

// conflict completes the sentence "first and second ...", or returns "".
func conflict(first, second claimant) string {
	a, b := first.resource, second.resource
	if a == b || a.holds(b) {
		return ""
	}
	for _, x := range a.Actions {
		for _, y := range b.Actions {
			if b.typ.Opposes(x, y) && a.Provider == b.Provider {
				return fmt.Sprintf("have the actions %s and %s", y, x)
			}
		}
	}
	if slices.Contains(a.typ.Removes, a.lastAction()) || slices.Contains(b.typ.Removes, b.lastAction()) {
		return ""
	}
	if kindOf(first.claim) != kindOf(second.claim) {
		return "want different kinds of thing there"
	}
	for _, name := range sharedSettings(first, second) {
		x, y := a.Props.Map().Get(name), b.Props.Map().Get(name)
		if !x.IsNull() && !y.IsNull() && !x.Equal(y) {
			return fmt.Sprintf("differ in %q", name)
		}
	}
	return ""
}

// holds reports whether part is among r's parts, at any depth.
func (r *resource) holds(part *resource) bool {
	whole := part.scope.owner
	return whole != nil && (whole == r || r.holds(whole))
}

func kindOf(c claim.Claim) claim.Thing {
	if c.Thing == claim.Tree {
		return claim.Folder
	}
	return c.Thing
}

// sharedSettings returns the properties by which both resources say what the thing must be.
// A cookbook's type does not tell which those are, so all count for what can be removed.
func sharedSettings(first, second claimant) []string {
	a, b := first.resource, second.resource
	related := a.typ.Is(b.typ.Name) || b.typ.Is(a.typ.Name)
	if related && b.Custom() && len(b.typ.Removes) > 0 {
		return b.typ.Props.Names()
	}
	return slices.DeleteFunc(slices.Clone(second.claim.Sets), func(name string) bool { return !slices.Contains(first.claim.Sets, name) })
}

// An emptyEnded is a path that was written with an empty last name, which its canonical form has lost.
type emptyEnded struct{ written, canonical string }

// noteEmptyEnded keeps those of r's paths whose last name is empty. props has them in canonical form.
func (r *resource) noteEmptyEnded(given, props *value.Map) {
	for i := range r.typ.Props {
		p := &r.typ.Props[i]
		if p.Kind&resources.Path == 0 {
			continue
		}
		written := given.Get(p.Name).Str()
		if written == "" && p.FromName {
			written = r.Name
		}
		if resources.EndsInEmptyName(written) {
			r.emptyEnded = append(r.emptyEnded, emptyEnded{written, props.Get(p.Name).Str()})
		}
	}
}

// checkDeletes refuses a recursive delete of a path such as "/srv/sites/" + "", where a
// name that came out empty would take the whole of its parent.
func (fn *finisher) checkDeletes() {
	for _, r := range fn.tree.all {
		deletes := slices.ContainsFunc(r.needs(), func(action string) bool { return slices.Contains(r.typ.Removes, action) })
		if !deletes || !r.scope.live() || !r.scope.canRun() {
			continue
		}
		for _, claimed := range r.Claims() {
			if claimed.Recursive {
				fn.checkDelete(r, claimed.Name)
			}
		}
	}
}

// checkDelete looks at the wholes around r too, which may have been given the path.
func (fn *finisher) checkDelete(r *resource, path string) {
	for given := r; given != nil; given = given.scope.owner {
		i := slices.IndexFunc(given.emptyEnded, func(e emptyEnded) bool { return e.canonical == path })
		if i < 0 {
			continue
		}
		fault := diag.New(given.pos, "path ends in an empty name", "%s would delete all of %s, and its path %q may have lost its last name.",
			r.ID, path, given.emptyEnded[i].written)
		fn.errs.ReportAt(given.pos, "", fault.WithHint(`Check what is joined to it. To delete that folder itself, leave out the "/" at its end.`))
		return
	}
}
