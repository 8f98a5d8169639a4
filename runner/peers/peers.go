// Package peers is what a recipe can learn of other nodes: the question that search asks,
// and what answers it.
package peers

import (
	"slices"
	"strconv"
	"strings"

	"simmer/internal/value"
)

// The folders of a repo in which NAME.json holds what was saved of node NAME.
const (
	FactsDir   = "facts"   // what "simmer facts --json" printed there
	ExportsDir = "exports" // its Card, and a "format"
)

// Format is the version of the files in ExportsDir.
const Format = 1

// A Card is what a node makes known of itself after a run that succeeded.
type Card struct {
	Environment string   `json:"environment"`
	Tags        []string `json:"tags"`
	Roles       []string `json:"roles"`
	Recipes     []string `json:"recipes"` // each that ran, as "cookbook::recipe"
	Exports     Data     `json:"exports"` // a map
}

// A Peer is a node as search gives it.
type Peer struct {
	Name string `json:"name"`
	Card
	Facts Data `json:"facts"` // a map, without those that change by themselves
}

// Value returns p as recipes see it: a map that has every key, and no null under one.
func (p Peer) Value() value.Value {
	m := value.NewMap(7)
	m.Set("name", value.String(p.Name))
	m.Set("environment", value.String(p.Environment))
	m.Set("tags", value.Strings(p.Tags...))
	m.Set("roles", value.Strings(p.Roles...))
	m.Set("recipes", value.Strings(p.Recipes...))
	m.Set("facts", p.Facts.Map().Value())
	m.Set("exports", p.Exports.Map().Value())
	return m.Value()
}

// Data is a value that is stored as plain JSON. Unlike a plan's encoding, that has no way
// to spell a deferred command or a secret, so what another node wrote is only ever data.
type Data struct{ value.Value }

// MarshalJSON implements json.Marshaler.
func (d Data) MarshalJSON() ([]byte, error) { return d.AppendJSON(nil), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (d *Data) UnmarshalJSON(text []byte) (err error) {
	d.Value, err = value.ParseJSON("", text)
	return err
}

// A Query picks the nodes that meet each of its fields that is set.
type Query struct {
	Tag         string `json:"tag,omitempty"`
	Role        string `json:"role,omitempty"`
	Recipe      string `json:"recipe,omitempty"`  // "cookbook" stands for "cookbook::default"
	Exports     string `json:"exports,omitempty"` // a key that they export
	Environment string `json:"environment,omitempty"`
}

// String returns q as a recipe writes it.
func (q Query) String() string {
	var args []string
	for _, arg := range [][2]string{{"tag", q.Tag}, {"role", q.Role}, {"recipe", q.Recipe}, {"exports", q.Exports}, {"environment", q.Environment}} {
		if arg[1] != "" {
			args = append(args, arg[0]+" = "+strconv.Quote(arg[1]))
		}
	}
	return "search(" + strings.Join(args, ", ") + ")"
}

// Matches reports whether q picks the node that has c.
func (q Query) Matches(c Card) bool {
	has := func(list []string, want string) bool { return want == "" || slices.Contains(list, want) }
	_, exported := c.Exports.Map().Lookup(q.Exports)
	return has(c.Tags, q.Tag) && has(c.Roles, q.Role) && has(c.Recipes, FullRecipe(q.Recipe)) &&
		(q.Exports == "" || exported) && (q.Environment == "" || q.Environment == c.Environment)
}

// FullRecipe returns a recipe's name as a Card has it.
func FullRecipe(name string) string {
	if name == "" || strings.Contains(name, "::") {
		return name
	}
	return name + "::default"
}

// A Snapshot is a fleet at one moment.
type Snapshot interface {
	// Search returns the nodes that q picks, in name order. It fails if it does not know.
	Search(q Query) ([]Peer, error)
}

// A List is a Snapshot of the nodes in it, which must be in name order.
type List []Peer

// Search implements Snapshot.
func (l List) Search(q Query) ([]Peer, error) {
	return slices.DeleteFunc(slices.Clone(l), func(p Peer) bool { return !q.Matches(p.Card) }), nil
}
