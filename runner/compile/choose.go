package compile

import (
	"cmp"
	"fmt"
	"slices"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/resources"
)

// candidates returns the providers that serve t, in order.
func (c *compiler) candidates(t *resources.Type) []*providers.Provider {
	return slices.DeleteFunc(c.providers.All(), func(p *providers.Provider) bool { return !p.Serves(t) })
}

func providerNames(list []*providers.Provider) []string {
	names := make([]string, len(list))
	for i, p := range list {
		names[i] = p.Name
	}
	return names
}

// choose returns the named provider, or else the last that fits the node. It
// returns nil after a mistake.
func (c *compiler) choose(d *resources.Draft, t *resources.Type, name value.Value) *providers.Provider {
	if name.Str() != "" || t.Provider != "" {
		return c.named(d, "provider", t, cmp.Or(name.Str(), t.Provider), name.Origin)
	}
	if p := c.chosen[t]; p != nil {
		return p
	}
	fault := diag.New(d.Pos, "no provider", "No provider of %s fits this node.", t.Name)
	for _, p := range slices.Backward(c.candidates(t)) {
		why, err := c.passOver(p)
		if err != nil {
			c.report(err)
			return nil
		}
		if why == "" {
			c.chosen[t] = p
			return p
		}
		fault.WithNote(p.Pos, "%s: %s", p.Name, why)
	}
	slices.Reverse(fault.Notes)
	if len(fault.Notes) == 0 {
		fault.Hint = fmt.Sprintf("Declare one with provider(..., provides = %q).", t.Name)
	}
	c.reportAt(d.Pos, "", unlessEcho(c.loadingCutShort, fault.WithHint("Name one with provider = ..., or check the node's facts.")))
	return nil
}

// passOver says why p is not chosen unasked on this node, or "" if it is.
func (c *compiler) passOver(p *providers.Provider) (why string, err error) {
	switch {
	case p.When == nil && p.Parent != nil:
		return "it extends " + p.Parent.Name + " and has no when, so it is chosen only by name", nil
	case p.When == nil:
		return "", nil
	}
	read := &value.Map{}
	c.facts.witness = read
	fits, err := p.When(c.facts.at)
	c.facts.witness = nil
	if fits || err != nil {
		return "", err
	}
	why = "it is chosen when " + p.WhenDoc
	for name, v := range read.All() {
		why += fmt.Sprintf("; here %s is %s", name, v.Brief())
	}
	return why, nil
}

// named returns the provider that an argument written at origin names, if it serves t.
func (c *compiler) named(d *resources.Draft, argument string, t *resources.Type, name string, origin diag.Pos) *providers.Provider {
	p := c.findProvider(name)
	if p != nil && p.Serves(t) {
		c.reportAt(d.Pos, argument, c.mayUse(p.Pos, origin))
		return p
	}
	fault := diag.New(d.Pos, "unknown provider", "%s has no provider %q.", t.Name, name).
		WithHint(diag.Choices(name, providerNames(c.candidates(t))))
	if p != nil && p.Pos.File != "" {
		fault.WithNote(p.Pos, "%s provides another type", name)
	}
	if !isEcho(c.loadingCutShort && p == nil, fault) {
		d.Report(argument, fault)
	}
	return nil
}

// canTake returns an error if r's provider lacks an action that is asked at pos.
func (r *resource) canTake(action string, pos diag.Pos) error {
	if r.provider == nil || action == resources.Nothing || r.provider.Owner(action) != nil {
		return nil
	}
	d := diag.New(pos, "action has no provider", "Provider %s of %s has no action %q, and neither has any that it extends.", r.provider.Name, r.ID, action).
		WithHint("Use another action or provider.")
	if r.provider.Pos.File != "" {
		d.WithNote(r.provider.Pos, "%s is declared here", r.provider.Name)
	}
	return d
}

// checkExtra checks each provider's entry, whether or not this node chooses it.
func (c *compiler) checkExtra(owner *resources.Draft, t *resources.Type, extra value.Value) value.Value {
	switch {
	case extra.Holds(value.OpaqueKind):
		c.reportAt(owner.Pos, "extra", misplaced(extra))
		return emptyMap()
	case !extra.IsNull() && extra.Kind() != value.MapKind:
		owner.Fail("extra", "Write extra = {provider: {key: value}}.", "extra of %s must be a dict, not the %s %s.", owner.Label, extra.Kind(), extra.Brief())
		fallthrough
	case extra.Map().Len() == 0:
		return emptyMap()
	}
	checked := value.NewMap(extra.Map().Len())
	for name, entry := range extra.Map().All() {
		p := c.named(owner, "extra", t, name, entry.Origin)
		switch {
		case p == nil || entry.IsNull():
		case entry.Kind() != value.MapKind:
			owner.Fail("extra", "Write extra = {provider: {key: value}}.", "extra[%q] of %s must be a dict, not the %s %s.", name, owner.Label, entry.Kind(), entry.Brief())
		default:
			d := *owner
			d.Label, d.Noun, d.Props = fmt.Sprintf("extra[%q] of %s", name, owner.Label), "key", &value.Map{}
			d.Report = func(_ string, fault *diag.Diagnostic) { owner.Report("extra", fault) }
			schema := p.ExtraSchema()
			for key, v := range entry.Map().All() {
				if prop := schema.Find(key); prop != nil {
					c.set(&d, prop, v)
				} else {
					d.Unknown(key, schema.Names())
				}
			}
			checked.Set(name, d.Props.Value().At(entry.Origin))
		}
	}
	return checked.Value()
}
