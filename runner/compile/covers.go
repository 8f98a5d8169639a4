package compile

import (
	"slices"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/resources/claim"
	"simmer/runner/interp"
)

// coverage holds what each config_check covers, until those resources are declared.
type coverage struct {
	errs      *interp.Reporter
	frame     *frame
	resolver  *resolver
	relations *relations

	pending []cover
}

type cover struct {
	check *resource
	ref   value.Value
}

// take moves the references that r covers out of its properties, which hold only data.
func (cv *coverage) take(r *resource, given *value.Map) {
	ref := given.Get(r.typ.Covers)
	if r.typ.Covers == "" || ref.IsNull() {
		return
	}
	cv.pending = append(cv.pending, cover{r, ref})
	given.Set(r.typ.Covers, value.List().At(ref.Origin))
}

// resolve names the check in each resource that it covers, and has those come before it.
func (cv *coverage) resolve() {
	for _, c := range cv.pending {
		if c.check.scope.live() {
			cv.frame.inScope(c.check.scope, func() { cv.resolveOne(c.check, c.ref) })
		}
	}
}

func (cv *coverage) resolveOne(check *resource, ref value.Value) {
	name := check.typ.Covers
	named := cv.resolver.resolve(ref, callSite{pos: check.pos, argument: name, scope: check.scope})
	covered := named.flatten()
	var ids []string
	for _, r := range covered {
		whole := check.scope.owner
		if r == check || r.holds(check) || whole != nil && !whole.holds(r) {
			fault := diag.New(check.pos, "invalid reference", "%s cannot cover %s.", check.ID, r.ID).
				WithHint("Declare the check after the resources that it covers, and not inside another resource than theirs.")
			cv.errs.ReportAt(check.pos, name, fault)
			return
		}
		if !r.writesFiles() && slices.Contains(named.singles, r) && !r.NeverActs() {
			fault := diag.New(check.pos, "invalid reference", "%s cannot cover %s, whose changes cannot be put back.", check.ID, r.ID).
				WithHint("Cover the files that it leads to, such as the link to a checkout, and declare it before the check.")
			cv.errs.ReportAt(check.pos, name, fault)
		}
		if !slices.Contains(r.CheckedBy, check.Key) {
			r.CheckedBy, ids = append(r.CheckedBy, check.Key), append(ids, r.ID)
		}
	}
	check.Props.Map().Set(name, value.Strings(ids...).At(ref.Origin))
	cv.relations.relate("before", group{singles: covered}, group{singles: []*resource{check}}, check.pos)
}

// writesFiles reports whether r changes files itself, and not through a tool.
func (r *resource) writesFiles() bool {
	return r.Custom() || slices.ContainsFunc(r.Claims(), func(c claim.Claim) bool {
		if c.Thing == claim.Tree {
			return c.Role == claim.Expects && c.From != "" && r.Claims()[0].Thing == claim.Tree
		}
		return c.Thing.HasPath() && c.Decides()
	})
}

// shareChecks has each resource that sets a covered file meet that file's checks too.
func (cv *coverage) shareChecks(all []*resource) {
	if len(cv.pending) == 0 {
		return
	}
	checks := map[string][]string{} // by path
	for _, r := range all {
		for whole := r; whole != nil; whole = whole.scope.owner {
			for _, path := range r.pathsSet() {
				checks[path] = append(checks[path], whole.CheckedBy...)
			}
		}
	}
	for _, r := range all {
		for _, path := range r.pathsSet() {
			r.CheckedBy = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.CheckedBy, checks[path]))))
		}
	}
}

func (r *resource) pathsSet() (paths []string) {
	for _, c := range r.Claims() {
		if c.Fixed() && (c.Decides() || c.Sets != nil) {
			paths = append(paths, c.Name)
		}
	}
	return paths
}
