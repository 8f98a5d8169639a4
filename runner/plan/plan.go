// Package plan is the data that passes from compile to converge: a tree of
// keyed steps and the contents they need. It knows nothing of cookbooks.
package plan

import (
	"iter"
	"maps"
	"slices"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/resources/claim"
)

// Format is the version of the plan's encoding.
const Format = 1

// A Plan is all that converging one node takes.
type Plan struct {
	Format      int      `json:"format"`
	ID          string   `json:"id"` // see Seal
	Node        string   `json:"node"`
	Environment string   `json:"environment"`
	RunList     []string `json:"run_list"`
	Partial     bool     `json:"partial,omitempty"` // it covers less than the node's whole run list
	// Variant names the flags that made it other than the node's own plan, if any did.
	Variant    string      `json:"variant,omitempty"`
	Roles      []string    `json:"roles"`
	Tags       []string    `json:"tags"`
	Constants  value.Value `json:"constants"`
	Cookbooks  []Cookbook  `json:"cookbooks"` // in load order
	Loaded     []string    `json:"loaded"`    // as each finished; recipes left out
	Attributes value.Value `json:"attributes"`
	Recipes    []Recipe    `json:"recipes"`          // as each began
	Steps      []*Step     `json:"resources"`        // in run order
	Facts      []Fact      `json:"facts"`            // as first read
	Inputs     []Input     `json:"inputs,omitempty"` // as first read
	Relations  []Relation  `json:"relations,omitempty"`

	Throttles    []Throttle    `json:"throttles,omitempty"`     // in name order
	HealthChecks []HealthCheck `json:"health_checks,omitempty"` // in written order
	Exports      value.Value   `json:"exports,omitzero"`        // a map, in written order
	Searches     []Search      `json:"searches,omitempty"`      // as first asked

	// CacheDir is what cookbooks were told that cache_dir is, if any asked.
	CacheDir string   `json:"cache_dir,omitempty"`
	Secrets  []Secret `json:"secrets,omitempty"`
	// Scripts holds the cookbooks' own providers, if the steps use any.
	Scripts *providers.Scripts `json:"scripts,omitempty"`
	// Masks are the values of sensitive properties and parameters. Nothing that
	// simmer prints may hold one.
	Masks []value.Value `json:"masks,omitempty"`
	// SecretBlobs holds the hashes of the contents that have a URL with a password.
	SecretBlobs []string `json:"secret_blobs,omitempty"`
	// Contents opens each blob that the steps name.
	Contents Contents `json:"-"`

	// LeftOut holds the claims of the steps that Select has left out, for a saved plan to spare.
	LeftOut []claim.Claim `json:"left_out,omitempty"`
	whole   *Plan
}

// Part returns a copy of p that has steps in place of its own.
func (p *Plan) Part(steps []*Step) *Plan {
	part := *p
	part.Partial, part.Steps, part.whole = true, steps, p.Whole()
	return &part
}

// WithChecks returns some of p's steps, and with them those that check their files or carry them out, in p's order.
func (p *Plan) WithChecks(steps []*Step) []*Step {
	wanted, given := map[string]bool{}, map[string]*Step{}
	walk(steps, func(s *Step) bool {
		for _, key := range s.CheckedBy {
			wanted[key] = true
		}
		if s.GatheredBy != "" {
			wanted[s.GatheredBy] = true
		}
		return true
	})
	if len(wanted) == 0 {
		return steps
	}
	for _, s := range steps {
		given[s.Key] = s
	}
	var all []*Step
	for _, s := range p.Steps {
		if wanted[s.Key] {
			all = append(all, s)
		} else if given[s.Key] != nil {
			all = append(all, given[s.Key])
		}
	}
	return all
}

// Whole returns the plan that p is a Part of, or else p. A saved plan knows of no other.
func (p *Plan) Whole() *Plan {
	if p.whole != nil {
		return p.whole
	}
	return p
}

// A Cookbook is one that the compile loaded.
type Cookbook struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// An Input is fetched data that the compile read.
type Input struct {
	Name string `json:"name"`
	Hash string `json:"hash"` // of its compact JSON
}

// A Recipe is one that ran.
type Recipe struct {
	Name   string      `json:"name"`
	Params value.Value `json:"params"`
	// Within names the recipe that it ran inside, unless the run list started it.
	Within string `json:"within,omitempty"`
	// IncludedBy names each recipe that includes it, whether or not it had
	// already run by then.
	IncludedBy []string `json:"included_by,omitempty"`
}

// A Relation says that every step of First comes before every step of Then. The
// order already honours it; a run needs it to tell what a failure holds up.
type Relation struct {
	Kind   string   `json:"kind"`  // "before" or "owns"
	First  []string `json:"first"` // keys, or "recipe[name]" for all that a recipe itself declares
	Then   []string `json:"then"`
	Source string   `json:"source"`
}

// A Step is one declared resource.
type Step struct {
	ID       string      `json:"id"`  // "type[name]", which may repeat
	Key      string      `json:"key"` // unique in the plan, and stable from run to run
	Type     string      `json:"type"`
	Name     string      `json:"name"`
	Actions  []string    `json:"action"` // taken in turn; may be just "nothing"
	Provider string      `json:"provider"`
	Props    value.Value `json:"properties"` // a map, checked and with its defaults; unset ones are absent
	Extra    value.Value `json:"extra"`      // a map by provider name, of only what was written
	Source   string      `json:"source"`     // "cookbook/recipes/name.star:line"
	Recipe   string      `json:"recipe"`
	// Labels names the definitions that it was declared through, outermost first.
	Labels []string `json:"labels,omitempty"`

	// Received is what a cookbook's provider gets of Extra, with its defaults. They
	// are filled in while compiling, since they may be functions.
	Received value.Value `json:"received,omitzero"`
	// Rendered maps each template that a property names to its text, for a
	// cookbook's provider that inspects the machine.
	Rendered value.Value `json:"rendered,omitzero"`

	OnlyIf        []Guard `json:"only_if,omitempty"`
	NotIf         []Guard `json:"not_if,omitempty"`
	IgnoreFailure bool    `json:"ignore_failure,omitempty"`
	Retries       int     `json:"retries,omitempty"`
	RetryDelay    float64 `json:"retry_delay,omitempty"` // seconds
	Timeout       float64 `json:"timeout,omitempty"`     // seconds for one try; zero means no limit
	Sensitive     bool    `json:"sensitive,omitempty"`
	// Private says that the recipe itself called the step, or a whole around it, sensitive.
	// All that it writes then counts as a secret.
	Private bool `json:"private,omitempty"`
	// Hides names the sensitive properties and extras that are set. While it runs,
	// a step that has any is treated as Sensitive.
	Hides []string `json:"hides,omitempty"`
	// Throttles is in name order. Those of the wholes that it is a part of apply too.
	Throttles []Inside `json:"throttles,omitempty"`

	// Notifies is in the order declared, subscriptions among them.
	Notifies []Notification `json:"notifies,omitempty"`
	// Overrides tells of the later steps that set differently what this one does.
	Overrides []Override `json:"overridden,omitempty"`
	// CheckedBy holds the keys of the steps that must accept its files before they stand.
	CheckedBy []string `json:"checked_by,omitempty"`
	// GatheredBy is the key of the step that carries this one out, or of the whole around that step.
	GatheredBy string `json:"gathered_by,omitempty"`
	// Parts holds, for each action that is made of other resources, the steps
	// that stand in for the provider. The step's guards, retries and
	// notifications wrap them all, and it has changed when one of them has.
	Parts map[string][]*Step `json:"parts,omitempty"`
	// Owner names the whole that owns the step. Removal is the actions that take the
	// step away once it has left the plan.
	Owner   string   `json:"owner,omitempty"`
	Removal []string `json:"removal,omitempty"`
	// Super lists the actions whose parts are an ancestor's. The provider takes
	// the turn, and they run where it calls ctx.super().
	Super []string `json:"super,omitempty"`

	// The rest is set only for a cookbook's type. See Claims and Shows.

	// Extends names its nearest built-in ancestor, or else its oldest one.
	Extends string `json:"extends,omitempty"`
	// Subject is the property that names what it manages, where Name does not.
	Subject string `json:"subject,omitempty"`
	// Manages is what its manages function returned, and Absent says that it only takes that away.
	Manages value.Value `json:"manages,omitzero"`
	Absent  bool        `json:"absent,omitempty"`
	// Defaulted names the properties that it was not given, if its provider asks.
	Defaulted []string `json:"defaulted,omitempty"`
	// Shown names the properties of a sensitive step that may be shown all the same.
	Shown []string `json:"shown,omitempty"`
}

// A Guard is a condition checked at a step's turn. Exactly one of its first three fields is set.
type Guard struct {
	Command value.Value `json:"command,omitzero"` // text for /bin/sh; true if it exits 0
	Exists  value.Value `json:"exists,omitzero"`  // a path; true if it leads to something
	Fixed   *bool       `json:"fixed,omitempty"`
	// Once, unless zero, numbers a guard that a removed whole shares with its parts.
	// The main order checks it once, since removing a part may change the answer.
	Once int `json:"once,omitempty"`
}

// OfflineMark is a path that no machine has. As a not_if it keeps its step out of images and trials.
const OfflineMark = "/run/simmer/offline"

// Timing says when a notification is acted on.
type Timing string

// The timings. The first three are Chef's, and InOrder is when Puppet refreshes.
const (
	Delayed     Timing = "delayed"
	Immediately Timing = "immediately"
	Before      Timing = "before"
	InOrder     Timing = "in_order"
)

// AtOnce reports whether the action is taken beside its cause's own, and not queued.
func (t Timing) AtOnce() bool { return t == Immediately || t == Before }

// A Notification asks an action of another step when its holder changes.
type Notification struct {
	Action string `json:"action"`
	Target string `json:"target"` // the key of a step anywhere in the tree
	Timing Timing `json:"timing"`
	Source string `json:"source"`
	// Once, unless zero, numbers a before notification that a removed whole shares with its
	// parts. The first of them that changes sends it.
	Once int `json:"once,omitempty"`
}

// All yields every step of the tree, each before its parts.
func (p *Plan) All() iter.Seq[*Step] {
	return func(yield func(*Step) bool) { walk(p.Steps, yield) }
}

func walk(steps []*Step, yield func(*Step) bool) bool {
	for _, s := range steps {
		if !yield(s) {
			return false
		}
		for _, action := range s.PartActions() {
			if !walk(s.Parts[action], yield) {
				return false
			}
		}
	}
	return true
}

// PartActions returns the keys of Parts in byte order.
func (s *Step) PartActions() []string {
	if len(s.Parts) == 0 {
		return nil
	}
	return slices.Sorted(maps.Keys(s.Parts))
}

// PartActionsInOrder returns the keys of Parts as the step takes them, and then those that wait to be notified.
func (s *Step) PartActionsInOrder() (actions []string) {
	for _, action := range slices.Concat(s.Actions, s.PartActions()) {
		if _, expanded := s.Parts[action]; expanded && !slices.Contains(actions, action) {
			actions = append(actions, action)
		}
	}
	return actions
}
