package compile

import (
	"fmt"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// A site is where a reference was written.
type site struct {
	pos      diag.Pos
	argument string
	scope    *scope
	optional bool
}

// settle does what had to wait for the last recipe. Resolving a notification may
// expand its target, which declares more resources, notifications and contributions.
func (c *compiler) settle() {
	c.recipesEnded = true
	for insist := false; len(c.notices)+len(c.waiting)+len(c.ownerships) > 0 && !c.machine.Stopped(); {
		declared := len(c.resources)
		c.resolveOwnerships(insist)
		notices := slices.DeleteFunc(c.notices, func(n notice) bool { return !n.scope.live() })
		c.notices = nil
		var early []notice // their ends may be parts that are not there yet
		for _, n := range notices {
			if insist || c.resolves(n.from, n.site) && c.resolves(n.to, n.site) {
				c.inScope(n.scope, func() { c.resolveNotice(n) })
			} else {
				early = append(early, n)
			}
		}
		if len(c.notices) == 0 {
			c.resumeWaiting()
		}
		insist = len(early) == len(notices) && len(c.resources) == declared && len(c.waiting) == 0
		c.notices = append(early, c.notices...)
	}
	c.indexParts()
	c.resources = slices.DeleteFunc(c.resources, func(r *resource) bool { return !r.scope.live() })
	c.indexed = len(c.resources)
}

// resumeWaiting hands out collected lists. Resources that have parts go first, since
// those may still contribute.
func (c *compiler) resumeWaiting() {
	waiting := c.waiting
	c.waiting = nil
	var plain []*resource
	for _, r := range waiting {
		if !r.scope.live() {
			continue
		}
		if c.declaration(r.provider) != nil {
			c.resume(r)
		} else {
			plain = append(plain, r)
		}
	}
	if len(plain) < len(waiting) {
		c.waiting = append(plain, c.waiting...)
		return
	}
	for _, r := range plain {
		c.resume(r)
	}
}

// find returns the resource that an id means in a scope, or nil: the last of its
// own, then of those around it, and failing that the last part of any resource.
func (c *compiler) find(id string, from *scope) *resource {
	if r := from.find(id); r != nil {
		return r
	}
	c.indexParts()
	return c.inner[id]
}

func (c *compiler) indexParts() {
	for _, r := range c.resources[c.indexed:] {
		if r.scope.owner != nil && (c.inner[r.ID] == nil || r.scope.declared()) {
			c.inner[r.ID] = r
		}
	}
	c.indexed = len(c.resources)
}

// recipeIn returns the name in a reference of the form "recipe[name]".
func recipeIn(id string) (name string, ok bool) {
	name, ok = strings.CutPrefix(id, "recipe[")
	return strings.TrimSuffix(name, "]"), ok && strings.HasSuffix(id, "]")
}

// resolves reports whether every id in ref has been declared.
func (c *compiler) resolves(ref value.Value, at site) bool {
	return !slices.ContainsFunc(ref.Items(), func(item value.Value) bool {
		_, isRecipe := recipeIn(item.Str())
		return item.Str() != "" && !isRecipe && c.find(item.Str(), at.scope) == nil
	})
}

// resolve returns what a handle, an id, a recipe or a list of them names.
func (c *compiler) resolve(ref value.Value, at site) (named group) {
	if ref.Kind() == value.ListKind {
		for _, item := range ref.List() {
			g := c.resolve(item, at)
			named.singles, named.recipes = append(named.singles, g.singles...), append(named.recipes, g.recipes...)
		}
		return named
	}
	id := ref.Str()
	if name, isRecipe := recipeIn(id); isRecipe {
		return c.resolveRecipe(name, at)
	}
	r, isHandle := ref.Opaque().(*resource)
	if !isHandle {
		r = c.find(id, at.scope)
	}
	switch {
	case r != nil && r.scope.live():
		named.singles = []*resource{r}
	case r != nil || isBroken(ref):
	case !strings.Contains(id, "[") || !strings.HasSuffix(id, "]"):
		c.reportAt(at.pos, at.argument, diag.New(at.pos, "invalid reference", "%s does not name a resource.", ref.Brief()).
			WithHint(`Write "type[name]" or "recipe[name]", or pass what the declaration returned.`))
	case !at.optional:
		c.reportAt(at.pos, at.argument, c.unknownTarget(id, at.pos))
	}
	return named
}

func (c *compiler) resolveRecipe(name string, at site) group {
	it, err := parseRecipe(name, at.pos)
	if r := c.recipes[it.String()]; r != nil && err == nil {
		return group{recipes: []*recipe{r}}
	}
	if err == nil && !at.optional {
		var known []string
		for _, r := range c.recipeOrder {
			known = append(known, r.name, strings.TrimSuffix(r.name, "::default"))
		}
		err = unlessEcho(c.recipesCutShort, diag.New(at.pos, "unknown recipe", "This node does not run recipe %s.", it).
			WithHint(diag.Suggest(name, known)).WithHint("Include it, or pass optional = True."))
	}
	c.reportAt(at.pos, at.argument, err)
	return group{}
}

func (c *compiler) unknownTarget(id string, pos diag.Pos) error {
	named := func(name string) bool { return strings.HasSuffix(id, "["+name+"]") }
	if c.faults.Full() || slices.ContainsFunc(c.lostNames, named) {
		return nil
	}
	d := diag.New(pos, "unknown resource", "Nothing declares %s.", id)
	if typ, _, _ := strings.Cut(id, "["); c.definitions[typ] != nil {
		return d.WithHint(typ + " is a definition, which has no identity. Name a resource that it declares.")
	}
	ids := make([]string, len(c.resources))
	for i, r := range c.resources {
		ids[i] = r.ID
		if named(r.Name) {
			d.Hint = fmt.Sprintf("Did you mean %q?", r.ID)
		}
	}
	if near := diag.Suggest(id, ids); near != "" {
		d.Hint = near
	}
	return unlessEcho(c.recipesCutShort, d.WithHint("Declare it, or include the recipe that does."))
}
