package compile

import (
	"slices"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/resources"
)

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
