package load

import (
	"cmp"
	"fmt"
	"slices"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/resources"
	"simmer/runner/interp"
)

// Candidates returns the providers that serve t, in order.
func (ps *Providers) Candidates(t *resources.Type) []*providers.Provider {
	return slices.DeleteFunc(ps.Registry.All(), func(p *providers.Provider) bool { return !p.Serves(t) })
}

func providerNames(list []*providers.Provider) []string {
	names := make([]string, len(list))
	for i, p := range list {
		names[i] = p.Name
	}
	return names
}

// Choose returns the named provider, or else the last that fits the node. It
// returns nil after a mistake.
func (ps *Providers) Choose(d *resources.Draft, t *resources.Type, name value.Value) *providers.Provider {
	if name.Str() != "" || t.Provider != "" {
		return ps.Named(d, "provider", t, cmp.Or(name.Str(), t.Provider), name.Origin)
	}
	if p := ps.chosen[t]; p != nil {
		return p
	}
	fault := diag.New(d.Pos, "no provider", "No provider of %s fits this node.", t.Name)
	for _, p := range slices.Backward(ps.Candidates(t)) {
		why, err := ps.PassOver(p)
		if err != nil {
			ps.errs.Report(err)
			return nil
		}
		if why == "" {
			ps.chosen[t] = p
			return p
		}
		fault.WithNote(p.Pos, "%s: %s", p.Name, why)
	}
	slices.Reverse(fault.Notes)
	if len(fault.Notes) == 0 {
		fault.Hint = fmt.Sprintf("Declare one with provider(..., provides = %q).", t.Name)
	}
	ps.errs.ReportAt(d.Pos, "", interp.UnlessEcho(ps.errs.LoadingCutShort, fault.WithHint("Name one with provider = ..., or check the node's facts.")))
	return nil
}

// PassOver says why p is not chosen unasked on this node, or "" if it is.
func (ps *Providers) PassOver(p *providers.Provider) (why string, err error) {
	switch {
	case p.When == nil && p.Parent != nil:
		return "it extends " + p.Parent.Name + " and has no when, so it is chosen only by name", nil
	case p.When == nil:
		return "", nil
	}
	read := &value.Map{}
	ps.facts.Trace = read
	fits, err := p.When(ps.facts.At)
	ps.facts.Trace = nil
	if fits || err != nil {
		return "", err
	}
	why = "it is chosen when " + p.WhenDoc
	for name, v := range read.All() {
		why += fmt.Sprintf("; here %s is %s", name, v.Brief())
	}
	return why, nil
}

// Named returns the provider that an argument written at origin names, if it serves t.
func (ps *Providers) Named(d *resources.Draft, argument string, t *resources.Type, name string, origin diag.Pos) *providers.Provider {
	p := ps.Find(name)
	if p != nil && p.Serves(t) {
		ps.errs.ReportAt(d.Pos, argument, ps.star.MayUse(p.Pos, origin))
		return p
	}
	fault := diag.New(d.Pos, "unknown provider", "%s has no provider %q.", t.Name, name).
		WithHint(diag.Choices(name, providerNames(ps.Candidates(t))))
	if p != nil && p.Pos.File != "" {
		fault.WithNote(p.Pos, "%s provides another type", name)
	}
	if !interp.IsEcho(ps.errs.LoadingCutShort && p == nil, fault) {
		d.Report(argument, fault)
	}
	return nil
}

// CheckExtra checks each provider's entry, whether or not this node chooses it.
func (ps *Providers) CheckExtra(owner *resources.Draft, t *resources.Type, extra value.Value) value.Value {
	switch {
	case extra.Holds(value.OpaqueKind):
		ps.errs.ReportAt(owner.Pos, "extra", interp.Misplaced(extra))
		return interp.EmptyMap()
	case !extra.IsNull() && extra.Kind() != value.MapKind:
		owner.Fail("extra", "Write extra = {provider: {key: value}}.",
			"extra of %s must be a dict, not the %s %s.", owner.Label, extra.Kind(), extra.Brief())
		fallthrough
	case extra.Map().Len() == 0:
		return interp.EmptyMap()
	}
	checked := value.NewMap(extra.Map().Len())
	for name, entry := range extra.Map().All() {
		p := ps.Named(owner, "extra", t, name, entry.Origin)
		switch {
		case p == nil || entry.IsNull():
		case entry.Kind() != value.MapKind:
			owner.Fail("extra", "Write extra = {provider: {key: value}}.",
				"extra[%q] of %s must be a dict, not the %s %s.", name, owner.Label, entry.Kind(), entry.Brief())
		default:
			d := *owner
			d.Label, d.Noun, d.Props = fmt.Sprintf("extra[%q] of %s", name, owner.Label), "key", &value.Map{}
			d.Report = func(_ string, fault *diag.Diagnostic) { owner.Report("extra", fault) }
			schema := p.ExtraSchema()
			for key, v := range entry.Map().All() {
				if prop := schema.Find(key); prop != nil {
					ps.props.Set(&d, prop, v)
				} else {
					d.Unknown(key, schema.Names())
				}
			}
			checked.Set(name, d.Props.Value().At(entry.Origin))
		}
	}
	return checked.Value()
}

// Expander returns the declaration whose expand function makes the parts for an action
// of provider, if one does. It is an ancestor's if the action gets there through ctx.super().
func (ps *Providers) Expander(provider *providers.Provider, action string) (p *DeclaredProvider, inherited bool) {
	for owner := provider.Owner(action); ; owner, inherited = owner.Parent.Owner(action), true {
		p = ps.Declaration(owner)
		switch {
		case p == nil || p.Expand[action] != nil:
			return p, inherited
		case !ps.callsSuper(p, action):
			return nil, false
		}
	}
}
