package compile

import (
	"maps"
	"slices"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/providers"
	"simmer/providers/script"
)

// A dataRead is a use of what a plan does not carry, by a file as it loads.
type dataRead struct {
	name string
	pos  diag.Pos
}

// noteDataRead records that the file which is loading depends on the repo's data.
func (c *compiler) noteDataRead(name string) {
	if n := len(c.loading); n > 0 && c.loading[n-1].dataRead == nil {
		c.loading[n-1].dataRead = &dataRead{name, c.machine.Caller()}
	}
}

// closure returns m and all that it loads, each after those that it loads.
func (c *compiler) closure(m *module, seen map[*module]bool) (all []*module) {
	if m == nil || seen[m] {
		return nil
	}
	seen[m] = true
	for _, label := range slices.Sorted(maps.Keys(m.loads)) {
		all = append(all, c.closure(c.modules[m.loads[label]], seen)...)
	}
	return append(all, m)
}

// checkCarried makes sure now that a provider's actions will run without the repo.
func (c *compiler) checkCarried(p *declaredProvider) {
	if len(p.actions) == 0 {
		return
	}
	refuse := func(name string, pos diag.Pos) {
		d := diag.New(pos, "not available to actions", "Provider %s runs again at its resource's turn, where there is no %s.", p.name, name).
			WithNote(p.provider.Pos, "it is declared with actions here")
		if c.callable(name) {
			d.Hint = "Propose the change with ctx.change(...), or declare resources in a function under expand."
		}
		c.report(d.WithHint("Pass data in through a property."))
	}
	for _, m := range c.closure(p.module, map[*module]bool{}) {
		if m.dataRead != nil {
			refuse(m.dataRead.name, m.dataRead.pos)
		}
	}
	for _, action := range p.order {
		for _, use := range c.uses(p, action) {
			switch {
			case script.Offers(use):
			case c.Lookup(use.Name) != nil:
				refuse(use.Name, use.Pos)
			default:
				c.reportAt(use.Pos, "", c.unknownType(use.Name, "function", c.Known()))
			}
		}
	}
}

func (c *compiler) uses(p *declaredProvider, action string) []eval.Use {
	fn := p.actions[action]
	if fn == nil {
		return nil
	}
	uses, known := c.usesOf[fn]
	if !known {
		uses = eval.Uses(fn, c.source)
		c.usesOf[fn] = uses
	}
	return uses
}

// callsSuper reports whether an action of p may call ctx.super().
func (c *compiler) callsSuper(p *declaredProvider, action string) bool {
	return slices.ContainsFunc(c.uses(p, action), func(use eval.Use) bool { return use.Field == "super" })
}

// scripts returns what the plan must carry of the providers that its steps use.
func (c *compiler) scripts() *providers.Scripts {
	s := &providers.Scripts{Types: map[string][]string{}}
	carried, seen := map[*providers.Provider]bool{}, map[*module]bool{}
	for _, r := range c.resources {
		if c.declaration(r.provider) == nil {
			continue
		}
		if s.Types[r.typ.Name] == nil {
			s.Types[r.typ.Name] = r.typ.Props.Names()
		}
		if carried[r.provider] {
			continue
		}
		for _, p := range r.provider.Lineage() {
			if declared := c.declaration(p); declared != nil && !carried[p] {
				carried[p] = true
				c.carry(s, declared, seen)
			}
		}
	}
	if len(s.Providers) == 0 {
		return nil
	}
	return s
}

func (c *compiler) carry(s *providers.Scripts, p *declaredProvider, seen map[*module]bool) {
	entry := providers.Script{Name: p.name, Extends: p.extends, Expands: slices.Sorted(maps.Keys(p.expand))}
	if len(p.actions) > 0 {
		entry.File = p.module.file
		for _, m := range c.closure(p.module, seen) {
			s.Files = append(s.Files, providers.File{Name: m.file, Text: c.text(m.file), Loads: m.loads})
		}
	}
	s.Providers = append(s.Providers, entry)
}
