package compile

import (
	"slices"

	"simmer/internal/diag"
	"simmer/runner/interp"
)

// A frame says where the code that is running declares its resources.
type frame struct {
	recipe   *recipe
	scope    *scope
	labels   []string // the definitions that are running
	defaults []typeDefaults
	// from is the resource whose expansion has stepped out into the main order, if one has.
	from *resource
	// place is the one whose call this is, if any.
	place *place
}

// inScope runs work so that its mistakes name the resources which s is inside.
func (fr *frame) inScope(s *scope, work func()) {
	outer := fr.scope
	fr.scope = s
	work()
	fr.scope = outer
}

// reportConflict reports d at one declaration, with a note at the earlier one.
func (fr *frame) reportConflict(errs *interp.Reporter, at, first callSite, d *diag.Diagnostic) {
	first.scope.trace(d.WithNote(first.pos, "it was first declared here"))
	fr.inScope(at.scope, func() { errs.ReportAt(at.pos, "", d) })
}

// A scope is a list of sibling resources: the main order, or the parts of one
// action of its owner.
type scope struct {
	owner      *resource
	action     string
	prefix     string // of its resources' keys
	generation int    // how often its owner had been amended
	resources  []*resource
	last       map[string]*resource // by id, once there are too many to search
}

func (s *scope) add(r *resource) {
	r.index = len(s.resources)
	if s.owner == nil {
		r.recipe.own = append(r.recipe.own, r)
	}
	s.resources = append(s.resources, r)
	if s.last != nil {
		s.last[r.ID] = r
	}
}

// all returns the resources of s, which may be nil.
func (s *scope) all() []*resource {
	if s == nil {
		return nil
	}
	return s.resources
}

// own returns the last resource of s with an id, or nil.
func (s *scope) own(id string) *resource {
	const searched = 16
	if s.last == nil && len(s.resources) > searched {
		s.last = make(map[string]*resource, len(s.resources))
		for _, r := range s.resources {
			s.last[r.ID] = r
		}
	}
	if s.last != nil {
		return s.last[id]
	}
	for _, r := range slices.Backward(s.resources) {
		if r.ID == id {
			return r
		}
	}
	return nil
}

// find looks for an id in s, and then outward.
func (s *scope) find(id string) *resource {
	if r := s.own(id); r != nil || s.owner == nil {
		return r
	}
	return s.owner.scope.find(id)
}

// live reports whether s is still in the plan. The parts of a resource that is
// removed with its whole are not.
func (s *scope) live() bool {
	return s.owner == nil || s.owner.parts[s.action] == s && s.owner.scope.live()
}

// declared reports whether s runs in the main order, without being notified.
func (s *scope) declared() bool {
	return s.owner == nil || slices.Contains(s.owner.Actions, s.action) && s.owner.scope.declared()
}

// canRun reports whether s can run at all.
func (s *scope) canRun() bool {
	return s.owner == nil || slices.Contains(s.owner.needs(), s.action) && !s.owner.NeverActs() && s.owner.scope.canRun()
}

// trace notes in d the lines that declared the resources which s is inside.
func (s *scope) trace(d *diag.Diagnostic) {
	const most = 4
	for noted := 0; s != nil && s.owner != nil; s = s.owner.scope {
		r := s.owner
		sameLine := func(pos diag.Pos) bool { return pos.File == r.pos.File && pos.Line == r.pos.Line }
		if sameLine(d.Pos) || noted >= most && r.scope.owner != nil {
			continue
		}
		d.Notes = slices.DeleteFunc(slices.Clone(d.Notes), func(n diag.Note) bool { return sameLine(n.Pos) })
		d.WithNote(r.pos, "while expanding %s", r.ID)
		noted++
	}
}
