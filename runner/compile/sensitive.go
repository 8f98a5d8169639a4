package compile

import (
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/resources"
	"simmer/runner/plan"
)

// masks gathers the sensitive values of a compile, with what code has made of them.
type masks struct {
	values []value.Value
	known  map[string]bool // by their JSON
	masker *plan.Masker    // nil after a change
}

func (m *masks) add(v value.Value) {
	key := string(v.AppendJSON(nil))
	if v.IsNull() || m.known[key] || v.Holds(value.OpaqueKind) {
		return
	}
	if m.known == nil {
		m.known = map[string]bool{}
	}
	m.known[key], m.values, m.masker = true, append(m.values, v), nil
}

func (m *masks) current() plan.Masker {
	if m.masker == nil {
		m.masker = new(plan.NewMasker(m.values))
	}
	return *m.masker
}

// derive makes result sensitive if it encodes an input that holds a sensitive value. A
// result that still shows that value is masked by it, and one that is only picked from
// the inputs encodes nothing.
func (m *masks) derive(result string, inputs []string) {
	const shortest = 8 // a shorter one would be found everywhere
	picked := func(input string) bool { return strings.Contains(input, result) }
	if len(result) < shortest || slices.ContainsFunc(inputs, picked) {
		return
	}
	masker := m.current()
	if slices.ContainsFunc(inputs, masker.Finds) && !masker.ShowsPlainly(result) {
		m.add(value.String(result))
	}
}

// conceal keeps a value out of all output, if its Prop is sensitive.
func (c *compiler) conceal(p *resources.Prop, v value.Value) {
	if p.Sensitive {
		c.mask(v)
	}
}

func (c *compiler) mask(v value.Value) {
	c.masks.add(v)
	c.plan.Masks = c.masks.values
	c.machine.OnDerive = func(result string, inputs []string) {
		c.masks.derive(result, inputs)
		c.plan.Masks = c.masks.values
	}
}
