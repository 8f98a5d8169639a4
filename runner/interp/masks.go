package interp

import (
	"slices"
	"strings"

	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/resources"
	"simmer/runner/plan"
)

// shortestDerived is the least length of text that is sensitive for what it was made of.
// Shorter text would be found everywhere.
const shortestDerived = 8

// Masks gathers the sensitive values of a compile, with what code has made of them.
type Masks struct {
	Values []value.Value

	machine *eval.Machine
	known   map[string]bool // by their JSON
	masker  plan.Masker
	masked  int // how many of Values masker has

	files    []string        // the texts of private files
	excerpts map[string]bool // what code has taken from those
}

func (m *Masks) remember(v value.Value) {
	key := string(v.AppendJSON(nil))
	if v.IsNull() || m.known[key] || v.Holds(value.OpaqueKind) {
		return
	}
	if m.known == nil {
		m.known = map[string]bool{}
	}
	m.known[key], m.Values = true, append(m.Values, v)
}

// Masker returns what hides the values so far.
func (m *Masks) Masker() plan.Masker {
	m.masker, m.masked = m.masker.With(m.Values[m.masked:]...), len(m.Values)
	return m.masker
}

// derive makes result sensitive if it encodes an input that holds a sensitive value. A
// result that still shows that value is masked by it, and one that is only picked from
// the inputs encodes nothing.
func (m *Masks) derive(result string, inputs []string) {
	picked := func(input string) bool { return strings.Contains(input, result) }
	if len(result) < shortestDerived || slices.ContainsFunc(inputs, picked) {
		return
	}
	masker := m.Masker()
	if slices.ContainsFunc(inputs, masker.Finds) && !masker.ShowsPlainly(result) {
		m.remember(value.String(result))
	}
}

// AddIfSensitive keeps a value out of all output, if its Prop is sensitive.
func (m *Masks) AddIfSensitive(p *resources.Prop, v value.Value) {
	if p.Sensitive {
		m.Add(v)
	}
}

// Add keeps a value out of all output, with what code makes of it from now on.
func (m *Masks) Add(v value.Value) {
	m.remember(v)
	m.machine.OnDerive = m.derive
}
