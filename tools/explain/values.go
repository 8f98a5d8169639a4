package explain

import (
	"fmt"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/terminal"
	"simmer/internal/value"
	"simmer/runner/classify"
	"simmer/runner/compile"
	"simmer/runner/cookbook"
	"simmer/runner/hiera"
	"simmer/runner/node"
	"simmer/runner/peers"
	"simmer/runner/plan"
)

// setValue gives a its value. Where the winner is sensitive so are the losers, which
// no Masker knows: one may well be another node's password.
func (e *Explainer) setValue(a *Answer, noun string, v value.Value, sensitive bool) {
	a.Summary, a.Value = noun+" "+a.Name+" is", v
	if v.IsNull() {
		a.Summary += " None"
	}
	if !sensitive && redactValue(e.masker, v).Equal(v.Plain()) {
		return
	}
	hide := func(v *value.Value) {
		if !v.IsNull() {
			*v = value.String(plan.Hidden)
		}
	}
	hide(&a.Value)
	for i := range a.Candidates {
		hide(&a.Candidates[i].Value)
	}
}

// findParameters takes "recipe::name", or a bare name for every recipe that has it.
func (e *Explainer) findParameters(name string) (answers []*Answer) {
	recipes := e.account.Recipes
	if i := strings.LastIndex(name, "::"); i >= 0 {
		// One that a recipe has fixed with bind belongs to its parent.
		r := e.recipes[peers.FullRecipe(name[:i])]
		for name = name[i+2:]; r != nil && binding(r, name) == nil; {
			r = e.recipes[r.Inherits]
		}
		recipes = []*compile.RecipeAccount{r}
	}
	for _, r := range recipes {
		if b := binding(r, name); b != nil {
			answers = append(answers, e.parameter(r, b))
		}
	}
	return answers
}

func binding(r *compile.RecipeAccount, name string) *compile.Binding {
	for i := 0; r != nil && i < len(r.Params); i++ {
		if r.Params[i].Name == name {
			return r.Params[i]
		}
	}
	return nil
}

func (e *Explainer) parameter(r *compile.RecipeAccount, b *compile.Binding) *Answer {
	a := &Answer{Kind: kindParameter, Name: cookbook.ShortRecipe(r.Name) + "::" + b.Name}
	sensitive := b.Sensitive
	for i, o := range b.Offers {
		heirs := binding(e.recipes[o.Recipe], b.Name)
		sensitive = sensitive || heirs != nil && heirs.Sensitive || o.Answer != nil && o.Answer.Sensitive
		if o.Answer != nil {
			a.Candidates = append(a.Candidates, searched(o.Answer, i == b.Won)...)
			continue
		}
		l := line(o.Value.Origin, "%s", o.Layer)
		if o.Layer == compile.Default {
			l = line(o.Pos, "%s", o.Layer)
		}
		if o.Recipe != r.Name {
			l.Text += ", for " + o.Recipe
		}
		switch l.Used = i == b.Won; {
		case !o.Value.IsNull():
			l = l.with(o.Value)
		case l.Used:
			l.Text += ", computed"
		default:
			l.Text, l.minor = l.Text+": none", b.Won >= 0
		}
		a.Candidates = append(a.Candidates, l)
	}
	e.setValue(a, "Parameter", b.Value, sensitive)
	return a
}

// searched returns a line for each file that Hiera looked in.
func searched(answer *hiera.Answer, won bool) (lines []Line) {
	for _, c := range answer.Searched {
		text := fmt.Sprintf("Hiera's %s, level %s", answer.Key, c.Level)
		l := line(diag.Pos{File: c.File}, "%s: no such key", text)
		l.minor = true
		switch {
		case c.Found:
			l = line(c.Value.Origin, "%s", text).with(c.Value)
			if l.Used = won && c.Used; l.Used && answer.Merge.Strategy != hiera.First {
				l.Text += fmt.Sprintf(", %s merge", answer.Merge.Strategy)
			}
		case !c.Exists:
			l.Text = text + ": no such file"
		}
		lines = append(lines, l)
	}
	return lines
}

func (e *Explainer) findConstant(name string) []*Answer {
	v, set := e.plan.Constants.Map().Lookup(name)
	if !set {
		return nil
	}
	a := &Answer{Kind: kindConstant, Name: name, Why: []Line{line(v.Origin, "site.star sets it, and nothing can override it")}}
	if v.Origin.File == node.ENCFile {
		a.Why[0].Text = "the ENC's parameters set it, and nothing can override it"
	}
	e.setValue(a, "Constant", v, false)
	return []*Answer{a}
}

func (e *Explainer) findTag(name string) []*Answer {
	var why []Line
	for next := name; ; {
		i := slices.IndexFunc(e.account.Tags, func(t classify.Tag) bool { return t.Name == next })
		if i < 0 {
			break
		}
		t := e.account.Tags[i]
		l := line(t.Pos, "%s implies %s", t.ImpliedBy, t.Name)
		if t.ImpliedBy == "" && t.Pos.File == e.account.NodeFile.Path {
			l.Text = "the node's file has the tag " + t.Name
		} else if t.ImpliedBy == "" {
			l.Text = "site.star sets the tag " + t.Name
		}
		why, next = slices.Insert(why, 0, l), t.ImpliedBy
		if next == "" {
			return []*Answer{{Kind: kindTag, Name: name, Summary: fmt.Sprintf("Node %s has the tag %s", e.plan.Node, name), Why: why}}
		}
	}
	return nil
}

func (e *Explainer) findList(name string) []*Answer {
	list := e.account.Lists[name]
	if list == nil {
		return nil
	}
	a, items := &Answer{Kind: kindList, Name: name}, 0
	for _, c := range list.Contributions {
		l := line(c.Value.Origin, "a repeat")
		if !c.Repeat {
			items++
			l.Text, l.Used = fmt.Sprintf("item %d", items), true
		}
		if list.Sensitive || c.Sensitive {
			c.Value = value.String(plan.Hidden)
		} else if c.Key != "" {
			l.Text += ", key " + c.Key
		}
		a.Values = append(a.Values, l.with(c.Value))
	}
	a.Summary = fmt.Sprintf("List %s has %s", name, terminal.Count(items, "item"))
	if list.CollectedAt.File == "" {
		a.Summary += ", and nothing collects it"
	} else {
		a.Relations = []Line{line(list.CollectedAt, "first collects it")}
	}
	return []*Answer{a}
}
