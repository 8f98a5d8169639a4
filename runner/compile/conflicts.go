package compile

import (
	"fmt"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/resources"
	"simmer/resources/claim"
	"simmer/runner/plan"
)

// A claimant is a resource with one of its claims.
type claimant struct {
	resource *resource
	claim    claim.Claim
	at       int  // the resource's place in the run, parts counted too
	subject  bool // it is the resource's first claim
}

// A conflict is how two resources differ over one thing.
type conflict struct {
	plan.Override // what the earlier must leave to the later
	// presence says that one wants the thing there, or running, and the other does not.
	presence bool
	// edit says that the later edits a file that the earlier writes whole.
	edit bool
	// whole says that the later takes away the file that the earlier edits.
	whole bool
	// unsure says that only their names make it one thing.
	unsure bool
}

// conflictOf compares two claims on one thing. Its How, which completes the sentence
// "first and second ...", is empty if they agree.
func conflictOf(first, second claimant) conflict {
	a, b := first.resource, second.resource
	var c conflict
	if a == b || a.holds(b) {
		return c
	}
	if first.claim.Part != second.claim.Part {
		if second.claim.Absent && second.claim.Part == "" && !first.claim.Absent {
			c.How, c.Opposed, c.presence, c.whole = "differ on whether the file is there", a.finalActions(), true, true
		} else if first.decidesContent() || second.decidesContent() {
			c.How, c.edit = "both set its content", first.decidesContent()
		}
		return c
	}
	for _, x := range a.finalActions() {
		for _, y := range b.finalActions() {
			if opposes(first, second, x, y) && !slices.Contains(c.Opposed, x) {
				c.Opposed, c.presence = append(c.Opposed, x), true
				c.How = fmt.Sprintf("have the actions %s and %s", y, x)
			}
		}
	}
	switch {
	case c.presence && second.claim.Inferred:
		c.unsure = slices.ContainsFunc(b.typ.Props.Names(), func(name string) bool { return second.narrows(first, name) })
	case c.presence && (first.removesOther(second) || second.removesOther(first)):
		return conflict{}
	case c.presence, a.removes(a.lastAction()), b.removes(b.lastAction()):
	case kindOf(first.claim) != kindOf(second.claim):
		c.Opposed, c.How = a.finalActions(), "want different kinds of thing there"
	default:
		c.compareSettings(first, second)
	}
	return c
}

func opposes(first, second claimant, x, y string) bool {
	a, b := first.resource, second.resource
	if a.typ.HasAction(y) && b.typ.HasAction(x) && !first.claim.Thing.HasPath() {
		return a.typ.Opposes(x, y) && b.typ.Opposes(x, y)
	}
	return first.claim.Absent != second.claim.Absent && a.removes(x) != b.removes(y)
}

// removesOther reports whether c takes away only a version, or the like, that other does not ask for.
func (c claimant) removesOther(other claimant) bool {
	r := c.resource
	if !r.removes(r.lastAction()) || c.claim.Entire || c.claim.Thing.HasPath() {
		return false
	}
	return slices.ContainsFunc(slices.Concat(c.claim.Sets, r.typ.PerName), func(name string) bool { return c.narrows(other, name) })
}

// narrows reports whether c was given a property, and other has it differently.
func (c claimant) narrows(other claimant, name string) bool {
	given, p := c.setting(name), c.resource.typ.Props.Find(name)
	return p != nil && !given.IsNull() && !given.Equal(p.Default) && !given.Equal(other.setting(name))
}

// compareSettings finds the properties in which the two differ.
func (c *conflict) compareSettings(first, second claimant) {
	a, b := first.resource, second.resource
	var names []string
	for _, name := range sharedSettings(first, second) {
		x, y := first.setting(name), second.setting(name)
		bothSet := !x.IsNull() && !y.IsNull()
		if (bothSet || first.claim.Entire) && !x.Equal(y) {
			names = append(names, fmt.Sprintf("%q", name))
			c.leave(first, name, x)
		}
	}
	if names == nil {
		return
	}
	c.How = "differ in " + strings.Join(names, " and ")
	c.unsure = second.claim.Inferred
	// The later does the work only of those actions that it takes too.
	c.Replaced = slices.DeleteFunc(c.Replaced, func(action string) bool {
		return !slices.Contains(b.Actions, action) && a.typ.Decides[action] == ""
	})
}

// leave has the first leave a property to the second: by not setting it, or if it cannot
// do without, by not taking the actions that need it.
func (c *conflict) leave(first claimant, name string, given value.Value) {
	r := first.resource
	p := r.typ.Props.Find(name)
	switch {
	case given.Equal(decidedByAction):
		c.Replaced = append(c.Replaced, r.lastAction())
	case p == nil || name == "content" && first.claim.Thing == claim.File: // the run compares the writes themselves
	case p.RequiredFor != nil:
		c.Replaced = append(c.Replaced, p.RequiredFor...)
	case first.claim.Entire || p.Required || !p.Default.IsNull() || p.DefaultFunc != nil || p.FromName:
		c.Replaced = append(c.Replaced, r.Actions...)
	default:
		c.Props = append(c.Props, name)
	}
}

// decidedByAction stands for a property that an action decides, as an upgrade does the version.
var decidedByAction = value.String(claim.Any)

// setting returns what the resource says of a property, for the one thing that it claims.
func (c claimant) setting(name string) value.Value {
	r := c.resource
	v := r.Props.Map().Get(name)
	if source := r.typ.Source; source != nil && (source.Form == resources.Tree || source.Form == resources.RenderedTree) && c.claim.From == source.From {
		root := r.Claims()[0].Name
		v = r.Props.Map().Get(source.Into).Map().Get(strings.TrimPrefix(c.claim.Name, root+"/"))
	}
	if item := c.item(); item >= 0 && v.Kind() == value.ListKind && slices.Contains(r.typ.PerName, name) {
		v = v.List()[min(item, len(v.List())-1)]
	}
	if !v.IsNull() && !v.Equal(value.String("")) || name == "content" && !v.IsNull() {
		return v
	}
	if r.typ.Decides[r.lastAction()] == name {
		return decidedByAction
	}
	return value.Value{}
}

// item returns the place of the claimed thing among several that the resource names, or -1.
func (c claimant) item() int {
	names := c.resource.Props.Map().Get(c.claim.From).List()
	if len(names) < 2 {
		return -1
	}
	return slices.IndexFunc(names, func(name value.Value) bool { return name.Str() == c.claim.Name })
}

// decidesContent reports whether the claim is on all that a file holds.
func (c claimant) decidesContent() bool {
	return c.claim.Thing == claim.File && c.claim.Part == "" && !c.claim.Absent &&
		slices.Contains(c.claim.Sets, "content") && !c.setting("content").IsNull()
}

// finalActions returns those of r's actions that none of its later ones undoes.
func (r *resource) finalActions() (final []string) {
	for i, action := range r.Actions {
		undone := slices.ContainsFunc(r.Actions[i+1:], func(later string) bool { return r.typ.Opposes(action, later) })
		if !undone && action != resources.Nothing {
			final = append(final, action)
		}
	}
	return final
}

func (r *resource) removes(action string) bool { return slices.Contains(r.typ.Removes, action) }

func (r *resource) lastAction() string { return r.Actions[len(r.Actions)-1] }

// holds reports whether part is among r's parts, at any depth.
func (r *resource) holds(part *resource) bool {
	whole := part.scope.owner
	return whole != nil && (whole == r || r.holds(whole))
}

func kindOf(c claim.Claim) claim.Thing {
	if c.Thing == claim.Tree {
		return claim.Folder
	}
	return c.Thing
}

// sharedSettings returns the properties by which both resources say what the thing must be.
// A cookbook's type does not tell which those are, so all count for what can be removed.
func sharedSettings(first, second claimant) []string {
	a, b := first.resource, second.resource
	related := a.typ.Is(b.typ.Name) || b.typ.Is(a.typ.Name)
	if related && (first.claim.Entire || second.claim.Inferred && len(b.typ.Removes) > 0) {
		return b.typ.Props.Names()
	}
	return slices.DeleteFunc(slices.Clone(second.claim.Sets), func(name string) bool { return !slices.Contains(first.claim.Sets, name) })
}
