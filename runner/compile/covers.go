package compile

import (
	"slices"

	"simmer/internal/diag"
	"simmer/internal/value"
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
	covered := cv.resolver.resolve(ref, callSite{pos: check.pos, argument: name, scope: check.scope}).flatten()
	var ids []string
	for _, r := range covered {
		whole := check.scope.owner
		if r == check || r.holds(check) || whole != nil && !whole.holds(r) {
			fault := diag.New(check.pos, "invalid reference", "%s cannot cover %s.", check.ID, r.ID).
				WithHint("Declare the check after the resources that it covers, and not inside another resource than theirs.")
			cv.errs.ReportAt(check.pos, name, fault)
			return
		}
		if !slices.Contains(r.CheckedBy, check.Key) {
			r.CheckedBy, ids = append(r.CheckedBy, check.Key), append(ids, r.ID)
		}
	}
	check.Props.Map().Set(name, value.Strings(ids...).At(ref.Origin))
	cv.relations.relate("before", group{singles: covered}, group{singles: []*resource{check}}, check.pos)
}
