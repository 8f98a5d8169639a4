// Package nodedata serves what code reads from outside its cookbook: facts, inputs, data bags,
// secrets and other nodes. Each type records what was read, for the plan.
package nodedata

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/runner/facts"
	"simmer/runner/interp"

	"simmer/runner/plan"
)

// FactSource gives a node's top-level facts, gathering each when it is first asked for.
type FactSource interface {
	Get(name string) (value.Value, bool, error)
	Names() ([]string, error)
	// Private reports whether a read of the machine has an answer that other users cannot have.
	Private(name string) bool
	// Warnings returns those about the files that facts have been read from.
	Warnings() diag.List
}

// Facts reads facts, and records each leaf that was read.
type Facts struct {
	// Trace, unless it is nil, takes each leaf that is read, by its dotted path.
	Trace *value.Map
	// ReadAll says that what was computed depends on which facts there are.
	ReadAll bool

	errs     *interp.Reporter
	source   FactSource
	read     []plan.Fact
	seen     map[string]bool // false for a branch
	branches [][]string      // the dicts that were only stepped through
}

// NewFacts returns the Facts of source.
func NewFacts(errs *interp.Reporter, source FactSource) *Facts {
	return &Facts{errs: errs, source: source, read: []plan.Fact{}, seen: map[string]bool{}}
}

// Builtins returns facts and flat_fact.
func (f *Facts) Builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage:   `facts["os"]["family"]`,
		Doc:     "What is known of the machine, under Facter's names, as a read-only dict like `node`. Each fact is gathered when it is first read, and the plan records those that were.",
		Example: "if facts[\"os\"][\"family\"] == \"Debian\":\n    log(\"This node uses apt.\")",
		Where:   interp.Anywhere, Value: func() starlark.Value { return eval.NewView("facts", f, nil) },
	}, {
		Usage:   "flat_fact(name)",
		Doc:     "The fact for which one of Facter's flat names stands, such as `osfamily` or `ipaddress_eth0`, or `None`.",
		Example: `log(flat_fact("osfamily"))`,
		Where:   interp.Anywhere &^ interp.InTemplate, Call: f.flat,
	}}
}

func (f *Facts) flat(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var name string
	if err := eval.Unpack("flat_fact", args, kwargs, "name", &name); err != nil {
		return nil, err
	}
	v, err := facts.Flat(name, f.At)
	return eval.Frozen(v), err
}

// Get implements eval.Tree.
func (f *Facts) Get(path []string, whole bool) (value.Value, bool, error) {
	v, found, err := f.find(path)
	if err != nil {
		f.errs.Report(err)
		return v, false, eval.ErrReported
	}
	if f.Trace != nil && v.Kind() != value.MapKind {
		f.Trace.Set(strings.Join(path, "."), v)
	}
	key := strings.Join(path, "\x00")
	switch recorded, met := f.seen[key]; {
	case len(path) == 0:
		f.ReadAll = true
	case !recorded && (whole || v.Kind() != value.MapKind):
		f.seen[key] = true
		f.read = append(f.read, plan.Fact{Path: slices.Clone(path), Value: v, Absent: !found, FromRepo: f.fromRepo(path)})
	case !met:
		f.seen[key], f.branches = false, append(f.branches, slices.Clone(path))
	}
	return v, found, nil
}

func (f *Facts) fromRepo(path []string) bool {
	top, _, _ := f.source.Get(path[0]) // it has just been read
	return interp.InCookbook(top.Origin)
}

// Recorded returns the facts that were read. It adds the dicts whose presence no
// recorded leaf vouches for, as after: if "ec2" in facts.
func (f *Facts) Recorded() []plan.Fact {
	for _, path := range slices.Backward(f.branches) {
		below := func(fact plan.Fact) bool {
			return !fact.Absent && len(fact.Path) >= len(path) && slices.Equal(fact.Path[:len(path)], path)
		}
		if !slices.ContainsFunc(f.read, below) {
			f.read = append(f.read, plan.Fact{Path: path, Value: interp.EmptyMap(), Branch: true, FromRepo: f.fromRepo(path)})
		}
	}
	return f.read
}

func (f *Facts) find(path []string) (value.Value, bool, error) {
	if len(path) > 0 {
		top, found, err := f.source.Get(path[0])
		if !found {
			return top, false, err
		}
		v, found := top.Dig(path[1:]...)
		return v, found, nil
	}
	names, err := f.source.Names()
	all := value.NewMap(len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		var v value.Value
		var found bool
		if v, found, err = f.Get(names[i:i+1], true); found {
			all.Set(names[i], v)
		}
	}
	return all.Value(), true, err
}

// Keys implements eval.Tree.
func (f *Facts) Keys(path []string) []string {
	if len(path) == 0 {
		names, _ := f.source.Names()
		return names
	}
	v, _, _ := f.find(path)
	return v.Map().Keys()
}

// At returns the fact at path, or null.
func (f *Facts) At(path ...string) (value.Value, error) {
	v, _, err := f.Get(path, true)
	return v, err
}
