package hiera

import (
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/facts"
	"simmer/runner/node"
)

// A Scope is what "%{...}" can see.
type Scope struct {
	Node        string // trusted.certname
	Environment string
	Constants   *value.Map

	// Facts returns the fact at path, or null if there is none. It is asked for
	// no more than is used.
	Facts func(path ...string) (value.Value, error)

	// Caller returns a variable of the code that makes the lookup, or null. It hides all others, and may be nil.
	// name is as written, with any "::", up to the first dot.
	Caller func(name string) (value.Value, error)
}

// variable returns the value of a dotted name, or null. local hides the rest.
func (s Scope) variable(name string, local *value.Map, at diag.Pos) (value.Value, error) {
	parts, err := splitKey(name, at)
	if err != nil {
		return value.Value{}, err
	}
	v, isLocal := local.Lookup(parts[0].name)
	if !isLocal && s.Caller != nil {
		if v, err = s.Caller(parts[0].name); err != nil {
			return v, err
		}
		isLocal = !v.IsNull()
	}
	root, rest := strings.TrimPrefix(parts[0].name, "::"), parts[1:]
	constant, isConstant := s.Constants.Lookup(root)
	switch {
	case isLocal:
	case root == "facts":
		v, rest, err = s.fact(rest)
	case root == "trusted":
		hostname, domain, _ := strings.Cut(s.Node, ".")
		v = textMap("certname", s.Node, "hostname", hostname, "domain", domain)
	case root == "server_facts":
		v = textMap("environment", s.environment())
	case root == "environment":
		v = value.String(s.environment())
	case root == "clientcert":
		v = value.String(s.Node)
	case isConstant:
		v = constant
	default:
		parts[0] = keyPart{name: root}
		v, rest, err = s.fact(parts)
	}
	if err != nil {
		return v, err
	}
	if v, _, err = dig(v, rest, name); err != nil {
		diag.From(err)[0].Pos = at // facts have no line to blame
	}
	return v, err
}

// environment returns the node's. For a node that has none, a constant of that name stands in.
func (s Scope) environment() string {
	constant := s.Constants.Get("environment")
	if s.Environment == node.DefaultEnvironment && constant.Kind() == value.StringKind {
		return constant.Str()
	}
	return s.Environment
}

func textMap(pairs ...string) value.Value {
	m := &value.Map{}
	for pair := range slices.Chunk(pairs, 2) {
		m.Set(pair[0], value.String(pair[1]))
	}
	return m.Value()
}

// fact follows parts up to the first index, and returns those that are left.
func (s Scope) fact(parts []keyPart) (v value.Value, rest []keyPart, err error) {
	var path []string
	for rest = parts; len(rest) > 0 && !rest[0].isIndex; rest = rest[1:] {
		path = append(path, rest[0].name)
	}
	if s.Facts == nil {
		return v, rest, nil
	}
	v, err = s.Facts(path...)
	if err == nil && v.IsNull() && len(path) == 1 {
		v, err = facts.Flat(path[0], s.Facts)
	}
	return v, rest, err
}
