package jinja

import (
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
)

// A macroTag defines a macro. As an expression, it is the body of a call block.
type macroTag struct {
	name   string
	params []binding
	uses   specials
	body   []statement
}

// specials records the names whose mere use makes a macro take more arguments.
type specials struct{ caller, varargs, kwargs bool }

func (s *specials) note(name string) {
	s.caller = s.caller || name == "caller"
	s.varargs = s.varargs || name == "varargs"
	s.kwargs = s.kwargs || name == "kwargs"
}

func (m *macroTag) exec(r *renderer, s *scope) flow {
	s.set(m.name, m.eval(r, s))
	return flowOn
}

func (m *macroTag) eval(r *renderer, s *scope) val {
	meanings := r.meanings
	f := r.function(m.name, func(args starlark.Tuple, kwargs []starlark.Tuple) val {
		inner := m.bind(r, s, args, kwargs)
		r.enter(m.name)
		r.meanings = meanings
		text := r.capture(func() { r.exec(m.body, inner) })
		r.leave()
		if given := r.returned; given != nil {
			r.returned = nil
			return given
		}
		return text
	})
	f.macro = m
	return f
}

func (m *macroTag) bind(r *renderer, outer *scope, args starlark.Tuple, kwargs []starlark.Tuple) *scope {
	s := outer.child()
	s.variables = make([]variable, len(m.params))
	given := min(len(args), len(m.params))
	for i, param := range m.params {
		s.variables[i].name = param.name
		if i < given {
			s.variables[i].value = args[i]
		}
	}
	if m.uses.varargs {
		s.set("varargs", args[given:])
	} else if len(args) > given {
		panic(badCall("%s takes at most %d arguments, not %d.", m.name, len(m.params), len(args)).WithHint("Remove the others."))
	}
	if m.uses.caller && indexOf(m.params, "caller") < 0 {
		s.set("caller", r.absent(m.name+" was not called by a {% call %} block, so it has no caller."))
	}
	var extra *starlark.Dict
	if m.uses.kwargs {
		extra = &starlark.Dict{}
		s.set("kwargs", extra)
	}
	for _, pair := range kwargs {
		name := string(pair[0].(starlark.String))
		switch i := indexOf(m.params, name); {
		case i >= given || i < 0 && name == "caller" && m.uses.caller:
			s.set(name, pair[1])
		case extra != nil:
			check(extra.SetKey(pair[0], pair[1]))
		case i < 0 && name == "caller":
			panic(badCall("%s does not use the body of a call block.", m.name).WithHint("Put {{ caller() }} in the macro."))
		default:
			panic(misnamed(m.name, m.params, name))
		}
	}
	m.fillDefaults(r, s)
	return s
}

// fillDefaults goes from left to right, since a default may read the parameters
// before it. To it, those that are still to come are undefined.
func (m *macroTag) fillDefaults(r *renderer, s *scope) {
	var open []int
	for i, param := range m.params {
		if s.variables[i].value == nil {
			s.variables[i].value = r.absent(m.name + " was called without its argument " + brief(param.name) + ".")
			open = append(open, i)
		}
	}
	at := r.at
	for _, i := range open {
		if e := m.params[i].value; e != nil {
			s.variables[i].value = r.eval(e, s)
		}
	}
	r.at = at
}

func (m *macroTag) field(name string) val {
	switch name {
	case "name":
		return starlark.String(m.name)
	case "arguments":
		return starlark.Tuple(stringValues(namesOf(m.params)))
	case "caller":
		return starlark.Bool(m.uses.caller)
	case "catch_varargs":
		return starlark.Bool(m.uses.varargs)
	case "catch_kwargs":
		return starlark.Bool(m.uses.kwargs)
	}
	return nil
}

func indexOf(params []binding, name string) int {
	return slices.IndexFunc(params, func(b binding) bool { return b.name == name })
}

func namesOf(params []binding) []string {
	names := make([]string, len(params))
	for i, param := range params {
		names[i] = param.name
	}
	return names
}

// misnamed returns the error for a named argument that has no free parameter.
func misnamed(callee string, params []binding, name string) *diag.Diagnostic {
	if indexOf(params, name) >= 0 {
		return badCall("%s is given %q twice.", callee, name).WithHint("Remove one.")
	}
	return fault("unknown argument", "%s has no argument %q.", callee, name).WithHint(diag.Choices(name, namesOf(params)))
}
