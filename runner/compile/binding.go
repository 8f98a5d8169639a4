package compile

import (
	"fmt"
	"slices"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/resources"
	"simmer/runner/classify"
	"simmer/runner/cookbook"
	"simmer/runner/hiera"
	"simmer/runner/node"
)

// A Layer is one source of parameters. Lower ones win.
type Layer uint8

// The layers.
const (
	Explicit Layer = iota // include_recipe, run or bind
	FromENC
	FromHiera
	Default
)

func (l Layer) String() string { return [...]string{"explicit", "ENC", "Hiera", "default"}[l] }

// An Offer is one place where a parameter's value might be.
type Offer struct {
	Layer  Layer
	Recipe string        // the one that it is meant for: the parameter's own, or an heir
	Value  value.Value   // null if it is not there; with its origin
	Answer *hiera.Answer // for FromHiera, with every file searched
	Pos    diag.Pos      // of a default's declaration
}

// A Binding tells how one parameter got its value.
type Binding struct {
	Name      string
	Value     value.Value
	Sensitive bool // it holds for the offers too
	// Offers is in order of rank. Unless Input.Explain is set, it may lack those
	// below the one that won.
	Offers []Offer
	Won    int // an index into Offers, or -1
}

// supply gives a recipe explicit values. If it has run, they must be those it ran with.
func (bd *binder) supply(name string, values *value.Map) {
	r := bd.recipes.byName[name]
	bound := r != nil && (r.params != nil && r.params.done || r.params == nil && !r.running && !r.failed)
	for key, v := range values.All() {
		if !bound || v.Holds(value.OpaqueKind) {
			bd.given.Supply(name, key, v)
		} else if prop := bd.checkKnown(r, key, v.Origin); prop != nil && !bd.recipes.describing {
			bd.checkAgrees(r, prop, []Offer{{Layer: Explicit, Recipe: name, Value: v}})
		}
	}
}

// checkAgrees checks that r, which has run, would have got the same value had it seen offers.
func (bd *binder) checkAgrees(r *recipe, prop *resources.Prop, offers []Offer) {
	b := r.params.bindings[prop.Name]
	i := slices.IndexFunc(offers, func(o Offer) bool { return !o.Value.IsNull() })
	if i < 0 || b.Won >= 0 && b.Offers[b.Won].Layer < offers[i].Layer {
		return
	}
	v, before := offers[i].Value, bd.errs.Mistakes
	d := bd.errs.Draft("recipe "+r.name, "parameter", r.params.pos, nil)
	bd.accept(d, prop, v)
	bd.props.Complete(d, resources.Schema{*prop})
	if bd.errs.Mistakes > before || d.Props.Get(prop.Name).Equal(b.Value) {
		return
	}
	if key := [2]string{r.name, prop.Name}; bd.inheriting && bd.hindsight.offers[key] == nil {
		bd.hindsight.offers[key], bd.hindsight.grown = offers[i:i+1], true
	}
	fault := diag.New(v.Origin, "parameter comes too late", "Recipe %s has run with %s = %s, so it cannot have %s.",
		r.name, prop.Name, b.Value.Brief(), v.Brief()).
		WithHint("Give the value where every includer gets it: with run(...) in site.star, or in Hiera.").WithNote(r.entry.Pos, "it ran from here")
	if heir := offers[i].Recipe; heir != r.name {
		fault.Hint = fmt.Sprintf("Have %s agree with the other heirs of %s, or give the value to %[2]s itself.", heir, r.name)
	}
	if b.Sensitive {
		fault.Detail = fmt.Sprintf("Recipe %s has run with another %s.", r.name, prop.Name)
	}
	if b.Won >= 0 && b.Value.Origin != r.entry.Pos {
		fault.WithNote(b.Value.Origin, "its value is from here")
	}
	bd.errs.ReportAt(v.Origin, prop.Name, fault)
}

// accept checks a value, and reports a mistake at the line that wrote it.
func (bd *binder) accept(d *resources.Draft, prop *resources.Prop, v value.Value) {
	at := *d
	if v.Origin.File != "" {
		at.Pos = v.Origin
	}
	at.Report = func(name string, fault *diag.Diagnostic) {
		bd.errs.ReportAt(at.Pos, name, fault.WithNote(prop.Pos, "%q is declared here", prop.Name))
	}
	bd.props.Set(&at, prop, v)
}

// offers returns where r's parameter might be, in order of rank. Within a layer,
// the heirs that expose it go first.
func (bd *binder) offers(r *recipe, name string) (offers []Offer) {
	chain := []*recipe{r}
	for heir := r.heir; heir != nil && heir.params.inherits && !heir.params.fixed(name); heir = heir.heir {
		chain = slices.Insert(chain, 0, heir)
	}
	for layer := Explicit; layer <= Default; layer++ {
		for _, o := range bd.hindsight.offers[[2]string{r.name, name}] {
			if o.Layer == layer {
				offers = append(offers, o)
			}
		}
		for _, member := range chain {
			o := Offer{Layer: layer, Recipe: member.name}
			prop := member.params.own.Find(name)
			switch layer {
			case Explicit:
				o.Value = bd.given.Of(member.name).Explicit.Get(name)
			case FromENC:
				o.Value = bd.given.Of(member.name).ENC.Get(name)
			case FromHiera:
				if !bd.explain && slices.ContainsFunc(offers, func(o Offer) bool { return !o.Value.IsNull() }) {
					return offers
				}
				answer, err := bd.hiera.Lookup(cookbook.ShortRecipe(member.name)+"::"+name, nil)
				if err != nil {
					// A compile that only explains must not fail where the real one does not look.
					if !slices.ContainsFunc(offers, func(o Offer) bool { return !o.Value.IsNull() }) {
						bd.errs.Report(err)
					}
					continue
				}
				o.Value, o.Answer = answer.Value, answer
			case Default:
				if prop == nil {
					continue
				}
				o.Value, o.Pos = prop.Default, prop.Pos
			}
			offers = append(offers, o)
		}
	}
	return offers
}

// bind puts in d the value that wins, unless that is left to prop's own default.
func (bd *binder) bind(r *recipe, d *resources.Draft, prop *resources.Prop) *Binding {
	before := bd.errs.Mistakes
	b := &Binding{Name: prop.Name, Offers: bd.offers(r, prop.Name), Won: -1}
	for i, o := range b.Offers {
		switch {
		case o.Value.IsNull():
		case b.Won < 0:
			b.Won, b.Sensitive = i, o.Answer != nil && o.Answer.Sensitive
		case o.Layer == Explicit && !o.Value.Equal(b.Offers[b.Won].Value):
			bd.errs.ReportAt(o.Value.Origin, prop.Name, classify.Clash(r.name, prop.Name, o.Value, b.Offers[b.Won].Value))
		}
	}
	for heir := r.heir; heir != nil && heir.params.inherits; heir = heir.heir {
		if own := heir.params.own.Find(prop.Name); own != nil && own.Sensitive && b.Won >= 0 {
			bd.star.Masks.Add(b.Offers[b.Won].Value)
		}
	}
	switch {
	case b.Won >= 0 && (b.Offers[b.Won].Layer != Default || b.Offers[b.Won].Recipe != r.name):
		bd.accept(d, prop, b.Offers[b.Won].Value)
	case b.Won < 0 && prop.DefaultFunc != nil:
		b.Won = len(b.Offers) - 1
	case b.Won < 0 && prop.Required:
		if bd.errs.Mistakes == before {
			bd.errs.ReportAt(prop.Pos, "", bd.missingParameter(r, b, prop))
		}
		d.Props.Set(prop.Name, value.Value{})
	}
	return b
}

func (bd *binder) missingParameter(r *recipe, b *Binding, prop *resources.Prop) error {
	d := diag.New(prop.Pos, "missing parameter", "Recipe %s needs %q, and none of these has it:", r.name, b.Name).
		WithHint("Give it in one of those places, or give it a default.").WithNote(r.entry.Pos, "%s runs from here", r.name)
	for _, o := range b.Offers {
		switch {
		case o.Layer == Explicit:
			d.Detail += fmt.Sprintf("\n  include_recipe or run, for %s", o.Recipe)
		case o.Layer == FromENC && !bd.hasENC:
			d.Detail += "\n  the " + node.ENCFile + ", of which there is none"
		case o.Layer == FromENC:
			d.Detail += fmt.Sprintf("\n  the ENC's class %s", o.Recipe)
		case o.Layer == FromHiera && len(o.Answer.Searched) == 0:
			d.Detail += fmt.Sprintf("\n  Hiera's %s: there is no hiera.yaml", o.Answer.Key)
		case o.Layer == FromHiera:
			for _, file := range o.Answer.Searched {
				d.Detail += fmt.Sprintf("\n  Hiera's %s in %s", o.Answer.Key, file.File)
				if !file.Exists {
					d.Detail += ", which is absent"
				}
			}
		}
	}
	return d
}
