package jinja

import "go.starlark.net/starlark"

type statement interface {
	exec(r *renderer, s *scope) flow
}

// A flow says how a statement ended. It is also the statement that ends so.
type flow uint8

const (
	flowOn flow = iota
	flowBreak
	flowContinue
	flowReturn
)

func (f flow) exec(*renderer, *scope) flow { return f }

type textRun struct {
	at   place
	text string
}

func (t *textRun) exec(r *renderer, _ *scope) flow {
	if !r.out.muted {
		r.at = t.at
		r.out.write(t.text)
		r.charge(len(t.text) / bytesPerStep)
	}
	return flowOn
}

type printTag struct {
	at    place
	value expr
}

func (t *printTag) exec(r *renderer, s *scope) flow {
	if !r.out.muted {
		v := r.eval(t.value, s)
		r.at = t.at
		r.print(r.out, r.meanings.printable(v))
	}
	return flowOn
}

type doTag struct{ value expr }

func (t *doTag) exec(r *renderer, s *scope) flow {
	r.eval(t.value, s)
	return flowOn
}

// A returnTag ends a macro. Without a value, the macro gives what it has rendered so far.
type returnTag struct{ value expr }

func (t *returnTag) exec(r *renderer, s *scope) flow {
	if t.value != nil {
		r.returned = r.eval(t.value, s)
	}
	return flowReturn
}

type ifTag struct{ branches []branch }

type branch struct {
	at   place
	test expr // nil for "else"
	body []statement
}

func (t *ifTag) exec(r *renderer, s *scope) flow {
	for i := range t.branches {
		b := &t.branches[i]
		r.at = b.at
		if b.test == nil || r.meanings.truth(r.eval(b.test, s)) {
			return r.exec(b.body, s)
		}
	}
	return flowOn
}

// A target is a variable, a field of a namespace, or several targets.
type target struct {
	at          place
	name, field string
	parts       []*target
}

func (t *target) assign(r *renderer, s *scope, v val) {
	switch {
	case t.parts != nil:
		r.at = t.at
		items := r.items(v)
		if len(items) != len(t.parts) {
			panic(badValue("%d names cannot take %s of length %d.", len(t.parts), aType(v), len(items)).
				WithHint("To loop over a dict's keys and values, use its .items()."))
		}
		for i, part := range t.parts {
			part.assign(r, s, items[i])
		}
	case t.field != "":
		r.at = t.at
		ns, ok := r.lookup(t.name, s).(*fields)
		if !ok || ns.kind != namespaceKind {
			panic(wrongType("%s is not a namespace, so its fields cannot be set.", t.name).WithHint("Make it with {% set " + t.name + " = namespace() %}."))
		}
		ns.set(t.field, v)
	default:
		s.set(t.name, v)
	}
}

type setTag struct {
	target *target
	value  expr
}

func (t *setTag) exec(r *renderer, s *scope) flow {
	t.target.assign(r, s, r.eval(t.value, s))
	return flowOn
}

type withTag struct {
	sets []setTag
	body []statement
}

func (t *withTag) exec(r *renderer, s *scope) flow {
	inner := s.child()
	for _, set := range t.sets {
		set.target.assign(r, inner, r.eval(set.value, s))
	}
	return r.exec(t.body, inner)
}

// A captureTag is the block form of "set", or without a target, "filter".
type captureTag struct {
	target  *target
	filters []*application
	body    []statement
}

func (t *captureTag) exec(r *renderer, s *scope) (f flow) {
	if t.target == nil && r.out.muted {
		return flowOn
	}
	inner := s.child()
	v := r.capture(func() { f = r.exec(t.body, inner) })
	if f != flowOn {
		return f
	}
	for _, filter := range t.filters {
		v = filter.filter(r, inner, v)
	}
	if t.target == nil {
		r.print(r.out, v)
	} else {
		t.target.assign(r, s, v)
	}
	return flowOn
}

type forTag struct {
	at              place
	target          *target
	items, test     expr
	recursive       bool
	body, otherwise []statement
}

func (t *forTag) exec(r *renderer, s *scope) flow {
	items := r.eval(t.items, s)
	r.at = t.at
	return t.run(r, s, items, 0)
}

func (t *forTag) run(r *renderer, s *scope, items val, depth int) flow {
	l := &loop{r: r, tag: t, outer: s, depth: depth}
	if list, ok := items.(*starlark.List); ok {
		l.source = list // as in Python, the loop sees what its body appends
	} else {
		l.source = starlark.Tuple(r.items(items))
	}
	inner := s.child()
	finishedTurn := false // Jinja2 takes the else branch unless a turn ran to its end
	for ; l.has(l.index); l.index++ {
		r.at = t.at
		r.charge(turnSteps)
		inner.variables = append(inner.variables[:0], variable{"loop", l})
		t.target.assign(r, inner, l.item(l.index))
		f := r.exec(t.body, inner)
		finishedTurn = finishedTurn || f == flowOn
		if f == flowReturn {
			return f
		}
		if f == flowBreak {
			break
		}
	}
	if finishedTurn || t.otherwise == nil {
		return flowOn
	}
	return r.exec(t.otherwise, s.child())
}
