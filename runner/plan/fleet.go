package plan

import (
	"crypto/sha256"
	"encoding/json"
	"slices"

	"simmer/runner/peers"
)

// A Throttle bounds how many nodes of a fleet act on the steps inside it at once.
type Throttle struct {
	Name    string  `json:"name"`
	Max     int     `json:"max"`
	Until   []Guard `json:"until,omitempty"` // all must hold before the slot is freed
	Timeout float64 `json:"timeout"`         // seconds for Until to pass
	Wait    float64 `json:"wait"`            // seconds that a run waits for a slot
	Source  string  `json:"source"`
}

// Inside puts a step, with its parts, inside a throttle.
type Inside struct {
	Throttle string `json:"throttle"`
	Action   string `json:"action,omitempty"` // the one that is throttled; "" for all
}

// Covers reports whether the throttle applies to one of the step's actions.
func (in Inside) Covers(action string) bool { return in.Action == "" || in.Action == action }

// String names the throttle for people.
func (in Inside) String() string {
	if in.Action == "" {
		return in.Throttle
	}
	return in.Throttle + " (" + in.Action + ")"
}

// A HealthCheck must pass at the end of a run.
type HealthCheck struct {
	Name    string  `json:"name"`
	Check   []Guard `json:"check"`   // all must hold
	Timeout float64 `json:"timeout"` // seconds
	Source  string  `json:"source"`
}

// A Search is a question that the compile asked about other nodes.
type Search struct {
	Query peers.Query `json:"query"`
	Nodes []string    `json:"nodes"`
	Hash  string      `json:"hash"` // of the whole answer
}

// NewSearch returns the record of a query and its answer.
func NewSearch(q peers.Query, answer []peers.Peer) Search {
	s, h := Search{Query: q, Nodes: make([]string, len(answer))}, sha256.New()
	enc := json.NewEncoder(h)
	for i, peer := range answer {
		s.Nodes[i] = peer.Name
		_ = enc.Encode(peer) // plain data always encodes, and a hash takes all of it
	}
	s.Hash = hashName(h)
	return s
}

// Throttle returns the throttle with a name, or nil.
func (p *Plan) Throttle(name string) *Throttle {
	if i := slices.IndexFunc(p.Throttles, func(t Throttle) bool { return t.Name == name }); i >= 0 {
		return &p.Throttles[i]
	}
	return nil
}

// Checks returns a plan with only p's health checks, its throttles that have an Until,
// and the masks that their messages need. It is nil if there is nothing to check.
func (p *Plan) Checks() *Plan {
	throttles := slices.DeleteFunc(slices.Clone(p.Throttles), func(t Throttle) bool { return len(t.Until) == 0 })
	if len(throttles)+len(p.HealthChecks) == 0 {
		return nil
	}
	small := &Plan{Format: p.Format, Node: p.Node, Partial: true, Throttles: throttles, HealthChecks: p.HealthChecks, Masks: p.Masks}
	small.Seal()
	return small
}

// Card returns what the node makes known of itself once p has been carried out.
func (p *Plan) Card() peers.Card {
	card := peers.Card{
		Environment: p.Environment, Tags: append([]string{}, p.Tags...), Roles: append([]string{}, p.Roles...),
		Recipes: make([]string, len(p.Recipes)), Exports: peers.Data{Value: p.Exports.Map().Value()},
	}
	for i, r := range p.Recipes {
		card.Recipes[i] = r.Name
	}
	return card
}
