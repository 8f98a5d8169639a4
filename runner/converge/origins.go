package converge

import (
	"context"
	"maps"
	"slices"
	"strings"

	"simmer/providers/host"
	"simmer/resources/claim"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// Provenance says where a run's plan comes from, and so which earlier plans it succeeds.
// What any other plan manages, the run neither purges nor prunes.
type Provenance struct {
	Repo    string // see state.Origin
	Variant string
	// OwnRepo says that Repo is the one that the machine is set up to follow.
	OwnRepo bool
	// TakeOver says that the plan succeeds all others.
	TakeOver bool
	// OwnPlan, which may be nil, returns the plan that the node would have had without
	// the Variant, or nil if it has none.
	OwnPlan func(context.Context) *plan.Plan
	// Transient says that the plan tells nothing of what the node has, as that of an undo does not. It is not recorded.
	Transient bool
}

// origins keeps the state directory's record of what each plan manages.
type origins struct {
	dir     *state.Dir
	whole   *plan.Plan // the run's, with the steps that a selection leaves out
	ownPlan func(context.Context) *plan.Plan

	id        string // of its origin, or empty for a plan that is not recorded
	own       state.ManagedHeader
	unsaved   bool
	succeeded []state.ManagedHeader // of the plans whose place this one takes
	headers   []state.ManagedHeader // of the others

	others []*otherPlan // nil until read
}

// openOrigins sorts the earlier plans into those that p succeeds and those that may still run.
func openOrigins(dir *state.Dir, p *plan.Plan, from Provenance) (*origins, error) {
	o := &origins{dir: dir, whole: p.Whole(), ownPlan: from.OwnPlan}
	o.own = state.ManagedHeader{
		Origin: state.Origin{Repo: from.Repo, Node: p.Node, Variant: from.Variant},
		Plan:   o.whole.ID, Touched: map[string][]state.Name{},
	}
	for _, book := range p.Cookbooks {
		o.own.Cookbooks = append(o.own.Cookbooks, book.Name)
	}
	o.id = o.own.Origin.ID()
	headers, err := dir.ManagedHeaders()
	if err != nil {
		return nil, err
	}
	if o.empty() || from.Transient {
		o.id, o.headers = "", headers
		return o, nil
	}

	o.unsaved = true
	for _, h := range headers {
		switch {
		case h.ID == o.id:
			o.unsaved = h.Damage != nil || h.Plan != o.own.Plan
			o.own.Swept = h.Swept
		case from.TakeOver || o.succeeds(h, from):
			o.succeeded = append(o.succeeded, h)
		default:
			o.headers = append(o.headers, h)
			continue
		}
		maps.Copy(o.own.Touched, h.Touched)
	}
	o.unsaved = o.unsaved || len(o.succeeded) > 0
	o.own.Swept = o.own.Swept && !o.unsaved
	return o, nil
}

// noteSwept records that all which simmer has made has been compared with the run's plan.
func (o *origins) noteSwept() {
	o.unsaved = o.unsaved || !o.own.Swept
	o.own.Swept = true
}

// empty reports whether the plan has no run list, and so tells nothing of what the node has.
func (o *origins) empty() bool { return len(o.whole.RunList) == 0 && len(o.whole.Steps) == 0 }

// succeeds reports whether the run's plan takes the place of one with another origin.
func (o *origins) succeeds(h state.ManagedHeader, from Provenance) bool {
	own, other := o.own.Origin, h.Origin
	switch {
	case h.Damage != nil || other.Node != own.Node:
		return false
	case own.Variant != "" && own.Variant != other.Variant:
		return false
	case other.Repo == own.Repo || from.OwnRepo && own.Variant == "":
		return true
	case !strings.HasPrefix(other.Repo, "/") || own.Repo == "":
		return false
	}
	_, there, err := o.dir.Machine.Follow(other.Repo)
	if err != nil {
		return false
	}
	if !there.Exists() { // it has moved, if this is the same code
		return slices.ContainsFunc(h.Cookbooks, func(name string) bool { return slices.Contains(o.own.Cookbooks, name) })
	}
	_, here, err := o.dir.Machine.Follow(host.Join("/", own.Repo))
	return err == nil && here.SameFile(there)
}

// save writes the run's record, if it has changed, and forgets the plans that it succeeds.
func (o *origins) save() error {
	if !o.unsaved || o.id == "" {
		return nil
	}
	if len(o.own.Touched) > 0 {
		present := map[string]bool{}
		for s := range o.whole.All() {
			present[s.Key] = true
		}
		maps.DeleteFunc(o.own.Touched, func(key string, paths []state.Name) bool { return !present[key] || len(paths) == 0 })
	}
	if err := o.dir.SaveManaged(o.own, managedBy(o.whole)); err != nil {
		return err
	}
	for _, h := range o.succeeded {
		if err := o.dir.ForgetManaged(h); err != nil {
			return err
		}
	}
	return nil
}

func managedBy(p *plan.Plan) (m state.Managed) {
	seen, wanted := map[state.Claim]bool{}, map[string]bool{}
	for s := range p.All() {
		for _, c := range s.Claims() {
			if stored := state.Stored(c); !seen[stored] {
				seen[stored] = true
				m.Claims = append(m.Claims, stored)
			}
		}
		if s.Owner != "" {
			wanted[s.Key] = true
		}
		for _, n := range s.Notifies {
			wanted[n.Target] = true
		}
	}
	m.Steps = make(map[string]string, len(wanted))
	for s := range p.All() {
		if wanted[s.Key] {
			m.Steps[s.Key] = s.Digest()
		}
	}
	return m
}

// remember notes that a step manages path, or with manages false that it has removed it.
func (o *origins) remember(key, path string, manages bool) (changed bool) {
	paths := o.own.Touched[key]
	i, known := slices.BinarySearch(paths, state.Name(path))
	switch {
	case manages && !known:
		o.own.Touched[key], o.unsaved = slices.Insert(paths, i, state.Name(path)), true
	case !manages && known:
		o.own.Touched[key], o.unsaved = slices.Delete(paths, i, i+1), true
	}
	return manages != known
}

func pathClaims(paths []state.Name) (claims []claim.Claim) {
	for _, path := range paths {
		claims = append(claims, claim.Claim{Thing: claim.Path, Name: string(path), Role: claim.Expects})
	}
	return claims
}

// otherPlans returns the plans that the run's does not succeed. It may have to compile one,
// so it is for when something is about to be taken away.
func (o *origins) otherPlans(ctx context.Context) []*otherPlan {
	if o.others != nil {
		return o.others
	}
	o.others = []*otherPlan{}
	usual := state.Origin{Repo: o.own.Origin.Repo, Node: o.own.Origin.Node}
	if o.ownPlan != nil {
		if p := o.ownPlan(ctx); p != nil {
			own := newOtherPlan(usual.ID(), "the node's own plan", true, managedBy(p))
			own.notifies = map[string][]plan.Notification{}
			for s := range p.All() {
				own.notifies[s.Key] = s.Notifies
			}
			o.others = append(o.others, own)
		}
	}
	for _, h := range o.headers {
		managed, err := o.dir.Managed(h)
		other := newOtherPlan(h.ID, h.Origin.String(), h.Origin == usual, managed)
		other.damage = err
		for _, paths := range h.Touched {
			other.claims = append(other.claims, pathClaims(paths)...)
		}
		o.others = append(o.others, other)
	}
	return o.others
}
