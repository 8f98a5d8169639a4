// Package providers is the contract between the runner and the code that knows
// how to carry a resource out. A provider reads the machine and proposes
// changes; only the runner acts on them, so no provider knows of dry runs.
package providers

import (
	"context"
	"slices"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/resources"
)

// An Action inspects the machine at a resource's turn, and proposes what must
// change.
type Action func(ctx context.Context, t *Turn) error

// Facts gives the fact at a path such as ("os", "family"), or null.
type Facts func(path ...string) (value.Value, error)

// A Provider carries out the actions of one or more resource types.
type Provider struct {
	Name     string
	Doc      string
	Provides []string  // type names; a subclass may leave them to its parent
	Parent   *Provider // the provider it extends

	// When says whether the provider fits a node. Without it a base provider
	// always does, and a subclass is chosen only by name.
	When    func(Facts) (bool, error)
	WhenDoc string // When in words, such as "os.family is Debian"

	Extra   resources.Schema // its own parameters, beside those it inherits
	Actions map[string]Action
	// Always names the actions that act each time they are taken, beyond those that the type names.
	Always []string
	// Join returns properties that stand for two resources in one transaction, or nil
	// if they cannot share one. A subclass does not inherit it.
	Join func(action string, first, second *value.Map) *value.Map
	// ReadsOnlyFiles says that an action needs nothing of its Turn but the properties,
	// their contents and the paths that they name, and lists no folder. The runner may
	// then ask it early, on another goroutine. A subclass does not inherit it.
	ReadsOnlyFiles func(action string, props *value.Map) bool

	Pos diag.Pos // where a cookbook declared it
}

// Lineage returns p's ancestors, the oldest first, and then p.
func (p *Provider) Lineage() []*Provider {
	if p == nil {
		return nil
	}
	return append(p.Parent.Lineage(), p)
}

// Serves reports whether p provides t, or a type that t extends.
func (p *Provider) Serves(t *resources.Type) bool {
	if len(p.Provides) == 0 && p.Parent != nil {
		return p.Parent.Serves(t)
	}
	return slices.ContainsFunc(p.Provides, t.Is)
}

// Owner returns the nearest of p and its ancestors that has the action, or nil.
func (p *Provider) Owner(action string) *Provider {
	for ; p != nil; p = p.Parent {
		if _, ok := p.Actions[action]; ok {
			return p
		}
	}
	return nil
}

// AlwaysActs reports whether p or one of its ancestors names the action in Always.
func (p *Provider) AlwaysActs(action string) bool {
	return p != nil && (slices.Contains(p.Always, action) || p.Parent.AlwaysActs(action))
}

// ExtraSchema returns the parameters that p takes, inherited ones too.
func (p *Provider) ExtraSchema() resources.Schema {
	if p.Parent == nil {
		return p.Extra
	}
	return p.Parent.ExtraSchema().With(p.Extra...)
}

// Receives returns what p gets of a resource's extra, which is keyed by provider
// name: its ancestors' entries and then its own in one map, with the defaults
// filled in. The resource's name, actions and position come from of.
func (p *Provider) Receives(extra *value.Map, of resources.Draft) (*value.Map, error) {
	schema := p.ExtraSchema()
	if len(schema) == 0 {
		return nil, nil
	}
	var faults diag.List
	d := of
	d.Label, d.Noun = "extra[\""+p.Name+"\"] of "+of.Label, "key"
	d.Props = &value.Map{}
	d.Report = func(_ string, fault *diag.Diagnostic) { faults.Add(fault) }
	for _, ancestor := range p.Lineage() {
		for key, v := range extra.Get(ancestor.Name).Map().All() {
			d.Props.Set(key, v)
		}
	}
	d.Complete(schema)
	return d.Props, faults.Err()
}
