package compile

import (
	"container/heap"
	"slices"

	"simmer/internal/diag"
)

// placing is a resource's state while its scope is put in order.
type placing struct {
	index int    // its place in the written order
	after []need // what must come before it, beside what must come before its recipe

	begun, placed bool
	// hoistedFor is the resource that it was hoisted for, and hoistedBy the relation
	// that asked, or nil if it was taken along.
	hoistedFor *resource
	hoistedBy  *relation

	blocker *resource // one that it was found to need while that was being placed
	checked int       // the search that last found it free to move
}

// A unit is resources in written order that many others may need. They share its
// cursor, so that ordering two recipes costs their sum and not their product.
type unit struct {
	members []*resource
	next    int // the members before it are placed
	checked int
}

// first returns the earliest member that is not placed, or nil.
func (u *unit) first() *resource {
	for ; u.next < len(u.members); u.next++ {
		if r := u.members[u.next]; !r.placed {
			return r
		}
	}
	return nil
}

// A need is a unit that goes first. Without a relation it is only taken along.
type need struct {
	*unit
	by *relation
}

// A hoister orders one scope.
type hoister struct {
	c      *compiler
	order  []*resource
	path   []*resource // those being placed, each for the one before it
	search int
	along  map[alongKey][]*unit
}

type alongKey struct {
	recipe   *recipe
	includes int
}

// hoist walks the written order. A resource's unplaced prerequisites go first,
// recursively, in their written order, so that nothing moves unless it must.
func (c *compiler) hoist(s *scope) {
	h := hoister{c: c, order: make([]*resource, 0, len(s.resources)), along: map[alongKey][]*unit{}}
	for _, r := range s.resources {
		if !r.placed {
			h.place(r)
		}
	}
	s.resources = h.order
}

// needs returns what must come before r.
func needs(r *resource) []need {
	if r.scope.owner != nil {
		return r.after
	}
	r.recipe.after = slices.DeleteFunc(r.recipe.after, func(n need) bool { return n.first() == nil })
	if len(r.recipe.after) == 0 {
		return r.after
	}
	return slices.Concat(r.after, r.recipe.after)
}

func (h *hoister) place(r *resource) {
	r.begun, h.path = true, append(h.path, r)
	var pending queue
	for _, n := range needs(r) {
		pending.add(n)
	}
	if r.hoistedBy != nil && r.scope.owner == nil && (r.recipe != r.hoistedFor.recipe || r.recipe != h.path[0].recipe) {
		for _, u := range h.companions(r) {
			pending.add(need{unit: u})
		}
	}
	for heap.Init(&pending); len(pending) > 0; {
		n := pending[0]
		switch next := n.first(); {
		case next != nil && next.index != n.index: // its head has been placed since it was queued
			pending[0].index = next.index
			heap.Fix(&pending, 0)
		case next == nil || n.by == nil && (next.index >= r.index || h.blocked(next)):
			heap.Pop(&pending)
		case next.begun:
			h.c.report(h.cycle(next, n.by))
			heap.Pop(&pending)
		default:
			next.hoistedFor, next.hoistedBy = r, n.by
			h.place(next)
		}
	}
	r.placed, h.path, h.order = true, h.path[:len(h.path)-1], append(h.order, r)
}

// companions returns the resources of r's recipe, and of those that it had included
// when it declared r.
func (h *hoister) companions(r *resource) []*unit {
	count, _ := slices.BinarySearchFunc(r.recipe.includes, r.tick, func(i inclusion, tick int) int { return i.tick - tick })
	key := alongKey{r.recipe, count}
	units, known := h.along[key]
	if !known {
		var included []*recipe
		for _, i := range r.recipe.includes[:count] {
			included = append(included, i.recipe)
		}
		all, _ := reach(included, []*recipe{r.recipe})
		for _, member := range append(all, r.recipe) {
			units = append(units, &member.own)
		}
	}
	h.along[key] = slices.DeleteFunc(units, func(u *unit) bool { return u.first() == nil })
	return h.along[key]
}

// blocked reports whether r needs, through any others, one that is being placed.
func (h *hoister) blocked(r *resource) bool {
	h.search++
	return h.blocker(r) != nil
}

func (h *hoister) blocker(r *resource) *resource {
	switch {
	case r.placed || r.checked == h.search:
		return nil
	case r.begun:
		return r
	case r.blocker != nil && !r.blocker.placed:
		return r.blocker
	}
	r.checked, r.blocker = h.search, nil
	for _, n := range needs(r) {
		if n.first() == nil || n.checked == h.search {
			continue
		}
		n.checked = h.search
		for _, member := range n.members[n.next:] {
			if r.blocker = h.blocker(member); r.blocker != nil {
				return r.blocker
			}
		}
	}
	return nil
}

// cycle returns the error for the last of the path needing again, which is on it.
func (h *hoister) cycle(again *resource, by *relation) error {
	const shown = 12
	d := diag.New(by.pos, "circular order", "%s", again.ID).WithHint("Each of them must come before the next. Remove one of these relationships.")
	circle := h.path[slices.Index(h.path, again):]
	for i, r := range slices.Backward(circle) {
		if len(circle)-i > shown && i > 0 {
			if len(circle)-i == shown+1 {
				d.Detail += " -> ..."
			}
		} else if d.Detail += " -> " + r.ID; by != nil {
			d.WithNote(by.pos, "%s puts %s before %s", by.kind, again.ID, r.ID)
		}
		again, by = r, r.hoistedBy
	}
	d.Detail += "."
	return d
}

// A queue is a heap of needs, by the written place of the first resource that each waits for.
type queue []queued

type queued struct {
	need
	index int
}

func (q *queue) add(n need) {
	if first := n.first(); first != nil {
		*q = append(*q, queued{n, first.index})
	}
}

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(x any)   { *q = append(*q, x.(queued)) }

// Less puts a relation ahead of taking the same resource along, since it explains more.
func (q queue) Less(i, j int) bool {
	return q[i].index < q[j].index || q[i].index == q[j].index && q[i].by != nil && q[j].by == nil
}

func (q *queue) Pop() any {
	*q = (*q)[:len(*q)-1]
	return nil
}
