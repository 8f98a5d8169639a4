package explain

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/terminal"
	"simmer/internal/value"
	"simmer/runner/compile"
	"simmer/runner/cookbook"
	"simmer/runner/plan"
)

// A resource is one step, with its place in the plan.
type resource struct {
	*compile.ResourceAccount
	shown    *plan.Step // redacted
	outer    *resource  // what it is a part of
	at       int        // its place among its siblings, from 0
	siblings []*plan.Step
	rank     int // its place in Explainer.resources
}

// String returns r's id, with a count if it is not the first of that id.
func (r *resource) String() string {
	if r.outer == nil {
		return r.Step.Key
	}
	return strings.TrimPrefix(r.Step.Key, r.PartOf+"/"+r.PartAction+"/")
}

func (e *Explainer) index(steps, shown []*plan.Step, outer *resource) {
	for i, s := range steps {
		r := &resource{ResourceAccount: e.account.Resources[s.Key], shown: shown[i], outer: outer, at: i, siblings: steps, rank: len(e.resources)}
		e.resources, e.byKey[s.Key] = append(e.resources, r), r
		if outer == nil {
			e.own[s.Recipe] = append(e.own[s.Recipe], r)
		}
		for _, action := range s.PartActionsInOrder() {
			e.index(s.Parts[action], shown[i].Parts[action], r)
		}
	}
}

// named returns the resources with an id, key or name. "#1" picks the first of an id.
func (e *Explainer) named(name string) (found []*resource) {
	for _, r := range e.resources {
		if s := r.Step; name == s.ID || name == s.Key || name == s.Name || name == r.shown.ID || name == r.shown.Key || name == s.Key+"#1" {
			found = append(found, r)
		}
	}
	return found
}

func (e *Explainer) findResources(name string) (answers []*Answer) {
	for _, r := range e.named(name) {
		answers = append(answers, e.resource(r))
	}
	return answers
}

func (e *Explainer) resource(r *resource) *Answer {
	a := &Answer{
		Kind: kindResource, Name: r.Step.Key, Step: r.at + 1,
		Why: e.trail(r), Position: e.position(r), Providers: r.providers(), Values: r.properties(), Relations: e.relations(r),
	}
	place := fmt.Sprintf("step %d of %d", r.at+1, len(r.siblings))
	if r.outer != nil {
		place = fmt.Sprintf("part %d of %d in %s of %s", r.at+1, len(r.siblings), r.PartAction, r.outer)
	}
	a.Summary = fmt.Sprintf("%s is %s, with action %s", r, place, strings.Join(r.Step.Actions, ", "))
	for _, action := range r.Step.PartActionsInOrder() {
		for _, s := range r.Step.Parts[action] {
			part := e.byKey[s.Key]
			a.Holds = append(a.Holds, line(part.Pos, "for %s: %s", action, part))
		}
	}
	return a
}

// trail returns the lines that lead from the run list to r.
func (e *Explainer) trail(r *resource) []Line {
	var lines []Line
	subject := r.Step.Recipe
	if r.outer == nil {
		lines = e.recipeTrail(e.recipes[subject])
	} else {
		lines, subject = e.trail(r.outer), r.PartAction+" of "+r.outer.String()
	}
	for _, call := range slices.Backward(r.Calls) {
		lines = append(lines, line(call.Pos, "%s calls %s", subject, call.Callee))
		subject = call.Callee
	}
	lines = append(lines, line(r.Pos, "%s declares %s", subject, r))
	for _, at := range r.AmendedAt {
		lines = append(lines, line(at, "it is amended here"))
	}
	return lines
}

func (e *Explainer) position(r *resource) []Line {
	lines := e.hoists(r, nil)
	if len(lines) > 0 {
		lines[0].Text = strings.TrimPrefix(lines[0].Text, r.String()+" is ")
	}
	var around []string
	if r.at > 0 {
		around = append(around, "after "+e.byKey[r.siblings[r.at-1].Key].String())
	}
	if r.at+1 < len(r.siblings) {
		around = append(around, "before "+e.byKey[r.siblings[r.at+1].Key].String())
	}
	if len(lines) == 0 {
		ahead := 0
		for _, s := range r.siblings[:r.at] {
			if e.byKey[s.Key].Written > r.Written {
				ahead++
			}
		}
		lines = append(lines, note("where it was written"))
		if ahead > 0 {
			lines[0].Text += ", behind " + terminal.Count(ahead, "hoisted resource")
		}
	}
	for _, text := range around {
		lines = append(lines, note("just %s", text))
	}
	return lines
}

// providers tells of the chosen one first, and then of the rest, highest first.
func (r *resource) providers() []Line {
	var chosen Line
	var others []Line
	unasked := "" // the one that would be chosen if none were named
	for _, p := range slices.Backward(r.Providers) {
		if unasked == "" && p.PassedOver == "" {
			unasked = p.Name
		}
		if p.Name != r.Step.Provider {
			l := line(p.Pos, "not %s: %s", p.Name, p.PassedOver)
			if p.PassedOver == "" {
				l.Text = fmt.Sprintf("not %s, though it fits this node", p.Name)
			}
			l.minor = p.PassedOver != "" && p.Pos.File == "" // other systems' built-in ones
			others = append(others, l)
			continue
		}
		why := "it is the last that fits this node"
		switch {
		case len(r.Providers) == 1:
			why = "it is the only one"
		case r.outer != nil && r.Pos == r.outer.Pos && r.Step.ID == r.outer.Step.ID:
			why = r.outer.Step.Provider + " calls ctx.super()"
		case r.Type.Provider == p.Name:
			why = "type " + r.Type.Name + " names it"
		case unasked != p.Name || r.Type.Provider != "":
			why = "the resource or its defaults name it"
		case p.When != "":
			why = "it is chosen when " + p.When
		}
		chosen = line(p.Pos, "%s: %s", p.Name, why)
	}
	chosen.Used = true
	return append([]Line{chosen}, others...)
}

func (r *resource) properties() (lines []Line) {
	for name, v := range r.shown.Props.Map().All() {
		origin, prop := r.Step.Props.Map().Get(name).Origin, r.Type.Props.Find(name)
		l := line(origin, "%s", name).with(v)
		switch {
		case prop != nil && prop.FromName && v.String() == r.shown.Name:
			l.Text, l.minor = name+", from its name", true
		case origin.File == "" || prop == nil:
			l.Text, l.minor = name+", filled in", true
		case origin == prop.Pos:
			l.Text += ", by default"
		case slices.ContainsFunc(r.AmendedAt, func(at diag.Pos) bool { return at.File == origin.File && at.Line == origin.Line }):
			l.Text += ", amended"
		case r.isDefault(origin):
			l.Text += ", from defaults"
		}
		lines = append(lines, l)
	}
	for provider, entry := range r.shown.Extra.Map().All() {
		for key, v := range entry.Map().All() {
			written, _ := r.Step.Extra.Dig(provider, key)
			lines = append(lines, line(written.Origin, "extra for %s: %s", provider, key).with(v))
		}
	}
	guards := func(name string, all []plan.Guard) {
		for _, g := range all {
			switch {
			case g.Fixed != nil:
				lines = append(lines, line(r.Pos, "%s", name).with(value.Bool(*g.Fixed)))
			case g.Exists.IsNull():
				lines = append(lines, line(r.Pos, "%s", name).with(g.Command))
			default:
				lines = append(lines, line(r.Pos, "%s exists", name).with(g.Exists))
			}
		}
	}
	guards("only_if", r.shown.OnlyIf)
	guards("not_if", r.shown.NotIf)
	return lines
}

// isDefault reports whether a value written at origin came to r through defaults(...).
// Starlark gives arguments the position of their call, and YAML gives each its own line.
func (r *resource) isDefault(origin diag.Pos) bool {
	if r.outer != nil && r.Pos == r.outer.Pos {
		return r.outer.isDefault(origin)
	}
	return path.Ext(origin.File) == ".star" && (origin.File != r.Pos.File || origin.Line != r.Pos.Line)
}

func (e *Explainer) relations(r *resource) (lines []Line) {
	// Of a notification the plan has only its source, which starts at the cookbook.
	notice := func(n plan.Notification, format string, other *resource) {
		lines = append(lines, Line{Source: cookbook.Root + "/" + n.Source, Text: fmt.Sprintf(format, other, n.Action, n.Timing)})
	}
	for _, other := range e.resources {
		for _, n := range other.Step.Notifies {
			if n.Target == r.Step.Key {
				notice(n, "notified by %s: %s, %s", other)
			}
		}
	}
	for _, n := range r.Step.Notifies {
		if target := e.byKey[n.Target]; target != nil {
			notice(n, "notifies %s: %s, %s", target)
		}
	}
	lines = append(lines, e.overrides(r)...)
	for whole := r; whole != nil; whole = whole.outer {
		lines = append(lines, e.throttles(r, whole)...)
	}
	if r.Removed {
		lines = append(lines, line(r.OwnedAt, "removed with %s, which owns it", r.Whole))
	} else if r.Whole != "" {
		lines = append(lines, line(r.OwnedAt, "owned by %s", r.Whole))
	}
	for _, other := range e.resources {
		if other.Whole == r.Step.Key {
			lines = append(lines, line(other.OwnedAt, "owns %s", other))
		}
	}
	return append(lines, e.orderings(r.handles())...)
}

// overrides tells of the steps that set differently what r does, and of those that check its files.
func (e *Explainer) overrides(r *resource) (lines []Line) {
	for _, other := range e.resources {
		for _, o := range other.Step.Overrides {
			if o.By == r.Step.Key {
				lines = append(lines, line(other.Pos, "wins over the earlier %s: they %s", other, o.How))
			}
		}
	}
	for _, o := range r.Step.Overrides {
		later := e.byKey[o.By]
		lines = append(lines, line(later.Pos, "gives way to the later %s: they %s", later, o.How))
	}
	for _, key := range r.Step.CheckedBy {
		lines = append(lines, line(e.byKey[key].Pos, "checked by %s", e.byKey[key]))
	}
	return lines
}

// throttles tells of those that r is inside because whole, which may be r, is.
func (e *Explainer) throttles(r, whole *resource) (lines []Line) {
	part := r
	for part != whole && part.outer != whole {
		part = part.outer
	}
	for _, in := range whole.Step.Throttles {
		t := e.plan.Throttle(in.Throttle)
		l := Line{Source: cookbook.Root + "/" + t.Source, Text: fmt.Sprintf("inside throttle %s, %s at a time", in, terminal.Count(t.Max, "node"))}
		if whole != r {
			l.Text += ", as a part of " + whole.String()
		}
		if whole == r || in.Covers(part.PartAction) {
			lines = append(lines, l)
		}
	}
	return lines
}

// handles returns what stands for r in a relation.
func (r *resource) handles() []string {
	if r.outer != nil {
		return []string{r.Step.Key}
	}
	return []string{r.Step.Key, plan.RecipeKey(r.Step.Recipe)}
}

// orderings returns the calls of before that name one of keys.
func (e *Explainer) orderings(keys []string) (lines []Line) {
	among := func(key string) bool { return slices.Contains(keys, key) }
	for _, rel := range e.account.Relations {
		switch {
		case rel.Kind != "before":
		case slices.ContainsFunc(rel.First, among):
			lines = append(lines, line(rel.Pos, "must come before %s", e.side(rel.Then)))
		case slices.ContainsFunc(rel.Then, among):
			lines = append(lines, line(rel.Pos, "must come after %s", e.side(rel.First)))
		}
	}
	return lines
}

// side names one side of a relation.
func (e *Explainer) side(keys []string) string {
	names := slices.Clone(keys)
	for i, key := range names {
		if r := e.byKey[key]; r != nil {
			names[i] = r.String()
		}
	}
	return terminal.List(names, 3)
}
