package plan

import (
	"crypto/sha256"
	"slices"
	"strconv"

	"simmer/internal/value"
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
	// Where holds the conditions by which the compile narrowed the answer down to Nodes.
	Where []string `json:"where,omitempty"`
	Nodes []string `json:"nodes"`
	Hash  string   `json:"hash"` // of the whole answer
}

// NewSearch returns the record of a query and its answer.
func NewSearch(q peers.Query, answer []peers.Peer) Search {
	s, h := Search{Query: q, Nodes: make([]string, len(answer))}, sha256.New()
	var buf []byte
	for i, peer := range answer {
		s.Nodes[i], buf = peer.Name, peer.Value().AppendExact(buf[:0])
		h.Write(buf)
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

// Checks are the part of a plan that is tried between runs.
type Checks struct {
	Health    []HealthCheck
	Throttles []Throttle // those that have an Until
	Masks     []value.Value
	// Discreet says that the plan handles text which only a run can recognise and hide.
	Discreet bool
}

// Checks returns nil if p has nothing to check.
func (p *Plan) Checks() *Checks {
	throttles := slices.DeleteFunc(slices.Clone(p.Throttles), func(t Throttle) bool { return len(t.Until) == 0 })
	if len(throttles)+len(p.HealthChecks) == 0 {
		return nil
	}
	c := &Checks{p.HealthChecks, throttles, p.Masks, len(p.Secrets) > 0}
	for s := range p.All() {
		c.Discreet = c.Discreet || s.Sensitive || s.Hides != nil
	}
	return c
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

// An Entry is a throttle, a health check or an export, in the form that tools show.
type Entry struct {
	ID       string // "throttle[name]", "health_check[name]" or "export[key]"
	Source   string // "" for an export
	Settings *value.Map
}

// Coordination returns p's throttles, health checks and exports. It hides nothing.
func (p *Plan) Coordination() (entries []Entry) {
	add := func(kind, name, source string) *value.Map {
		entries = append(entries, Entry{kind + "[" + name + "]", source, &value.Map{}})
		return entries[len(entries)-1].Settings
	}
	duration := func(seconds float64) value.Value {
		return value.String(strconv.FormatFloat(seconds, 'f', -1, 64) + "s")
	}
	for _, t := range p.Throttles {
		m := add("throttle", t.Name, t.Source)
		m.Set("max", value.Int(int64(t.Max)))
		m.Set("wait", duration(t.Wait))
		if len(t.Until) > 0 {
			m.Set("until", Written(t.Until))
		}
		m.Set("timeout", duration(t.Timeout))
	}
	for _, h := range p.HealthChecks {
		m := add("health_check", h.Name, h.Source)
		m.Set("check", Written(h.Check))
		m.Set("timeout", duration(h.Timeout))
	}
	for key, v := range p.Exports.Map().All() {
		add("export", key, "").Set("value", v)
	}
	return entries
}

// Written returns guards as a list of bools, commands and ["exists", path].
func Written(guards []Guard) value.Value {
	items := make([]value.Value, len(guards))
	for i, g := range guards {
		switch {
		case g.Fixed != nil:
			items[i] = value.Bool(*g.Fixed)
		case g.Exists.IsNull():
			items[i] = g.Command
		default:
			items[i] = value.List(value.String("exists"), g.Exists)
		}
	}
	return value.List(items...)
}

// ThrottleNames returns the throttles that s itself is inside, as people read them.
func (s *Step) ThrottleNames() []string {
	names := make([]string, len(s.Throttles))
	for i, in := range s.Throttles {
		names[i] = in.String()
	}
	return names
}
