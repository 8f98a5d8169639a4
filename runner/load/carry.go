package load

import (
	"iter"
	"maps"
	"slices"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/providers"
	"simmer/providers/script"
	"simmer/resources"
)

// checkCarried makes sure now that a provider's actions will run without the repo.
func (ps *Providers) checkCarried(p *DeclaredProvider) {
	if len(p.actions) == 0 {
		return
	}
	refuse := func(name string, pos diag.Pos) {
		d := diag.New(pos, "not available to actions", "Provider %s runs again at its resource's turn, where there is no %s.", p.Name(), name).
			WithNote(p.Provider.Pos, "it is declared with actions here")
		if _, declared := ps.types.Origin(name); declared {
			d.Hint = "Propose the change with ctx.change(...), or declare resources in a function under expand."
		}
		ps.errs.Report(d.WithHint("Pass data in through a property."))
	}
	for _, m := range ps.modules.closure(p.module, map[*module]bool{}) {
		if m.dataRead.Name != "" {
			refuse(m.dataRead.Name, m.dataRead.Pos)
		}
	}
	for _, action := range p.order {
		for _, use := range ps.uses(p, action) {
			switch {
			case script.Offers(use):
			case ps.star.Globals.Lookup(use.Name) != nil:
				refuse(use.Name, use.Pos)
			default:
				ps.errs.ReportAt(use.Pos, "", ps.types.Unknown(use.Name, "function", ps.star.Globals.Known()))
			}
		}
	}
}

func (ps *Providers) uses(p *DeclaredProvider, action string) []eval.Use {
	fn := p.actions[action]
	if fn == nil {
		return nil
	}
	uses, known := ps.usesOf[fn]
	if !known {
		uses = eval.Uses(fn, ps.star.Files.Syntax)
		ps.usesOf[fn] = uses
	}
	return uses
}

// callsSuper reports whether an action of p may call ctx.super().
func (ps *Providers) callsSuper(p *DeclaredProvider, action string) bool {
	return slices.ContainsFunc(ps.uses(p, action), func(use eval.Use) bool { return use.Field == "super" })
}

// AsksWhatIsSet reports whether an action of p, or of an ancestor, may call is_set.
func (ps *Providers) AsksWhatIsSet(p *providers.Provider) bool {
	for _, ancestor := range p.Lineage() {
		declared := ps.Declaration(ancestor)
		if declared == nil {
			continue
		}
		for action := range declared.actions {
			if slices.ContainsFunc(ps.uses(declared, action), func(use eval.Use) bool { return use.Field == "is_set" }) {
				return true
			}
		}
	}
	return false
}

// Scripts returns what the plan must carry of the providers that its steps use.
func (ps *Providers) Scripts(used iter.Seq2[*resources.Type, *providers.Provider]) *providers.Scripts {
	s := &providers.Scripts{Types: map[string][]string{}}
	carried, seen := map[*providers.Provider]bool{}, map[*module]bool{}
	for t, provider := range used {
		if ps.Declaration(provider) == nil {
			continue
		}
		if s.Types[t.Name] == nil {
			s.Types[t.Name] = t.Props.Names()
		}
		if carried[provider] {
			continue
		}
		for _, p := range provider.Lineage() {
			if declared := ps.Declaration(p); declared != nil && !carried[p] {
				carried[p] = true
				ps.carry(s, declared, seen)
			}
		}
	}
	if len(s.Providers) == 0 {
		return nil
	}
	return s
}

func (ps *Providers) carry(s *providers.Scripts, p *DeclaredProvider, seen map[*module]bool) {
	entry := providers.Script{Name: p.Name(), Extends: p.extends, Expands: slices.Sorted(maps.Keys(p.Expand))}
	if len(p.actions) > 0 {
		entry.File = p.module.file
		for _, m := range ps.modules.closure(p.module, seen) {
			s.Files = append(s.Files, providers.File{Name: m.file, Text: ps.star.Files.Text(m.file), Loads: m.loads})
		}
	}
	s.Providers = append(s.Providers, entry)
}
