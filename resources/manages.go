package resources

import (
	"slices"
	"strings"
	"sync"

	"simmer/internal/value"
	"simmer/resources/claim"
)

// Declared is a resource as its type's Manages function sees it.
type Declared struct {
	Name    string
	Actions []string
	Props   *value.Map
	// Resolve, which may be nil, returns deferred text as plain text, and whether it could.
	Resolve func(deferred value.Value) (string, bool)
}

// Claims returns what a resource of type t manages. The first claim is on its subject.
func (t *Type) Claims(r Declared) []claim.Claim {
	claims := Checked(t.Manages(r))
	if t.OnlyRemoves(r.Actions) {
		for i := range claims {
			claims[i].Absent = claims[i].Role != claim.Uses
		}
		return claims
	}
	for i := range t.Props {
		if p := &t.Props[i]; p.Names != "" && r.has(p.Name) {
			claims = append(claims, Declared{Props: r.Props}.each(claim.Uses, p.Names, p.Name, "")...)
		}
	}
	return claims
}

// OnlyRemoves reports whether actions do nothing but take a resource away.
func (t *Type) OnlyRemoves(actions []string) bool {
	return !slices.ContainsFunc(actions, func(action string) bool { return !slices.Contains(t.Removes, action) })
}

// Checked returns claims with their paths in canonical form, less those whose property is unset.
func Checked(claims []claim.Claim) []claim.Claim {
	kept := claims[:0]
	for _, c := range claims {
		if c.Thing.HasPath() && c.Home == "" {
			c.Name = canonicalPath(c.Name)
		}
		if c.Name != "" {
			kept = append(kept, c)
		}
	}
	return kept
}

// canonicalPath returns "" for what is not an absolute path.
func canonicalPath(path string) string {
	switch {
	case strings.HasPrefix(path, claim.Any):
		return path // deferred text may bring the first slash
	case strings.HasPrefix(path, "/"):
		return withoutEmptyNames(path)
	}
	return ""
}

var builtinByName = sync.OnceValue(func() map[string]*Type {
	types := map[string]*Type{}
	for _, t := range Builtin() {
		types[t.Name] = t
	}
	return types
})

// Find returns the built-in type with a name, or nil. Nobody may change it.
func Find(name string) *Type { return builtinByName()[name] }

// Inferred returns the claims of a cookbook's type that declares none: a thing of its own
// sort for each of names, and the use of each absolute path among its properties.
func Inferred(sort string, names value.Value, r Declared) []claim.Claim {
	var claims []claim.Claim
	for _, name := range names.Items() {
		thing := claim.Thing(sort + " resource")
		claims = append(claims, claim.Claim{Thing: thing, Name: Declared{}.Plain(name), Role: claim.Owns, Inferred: true})
	}
	for name, v := range r.Props.All() {
		for _, item := range v.Items() {
			if text := (Declared{}).Plain(item); strings.HasPrefix(text, "/") && !strings.Contains(text, "\n") {
				claims = append(claims, claim.Claim{Thing: claim.Path, Name: r.Plain(item), Role: claim.Expects, From: name})
			}
		}
	}
	return Checked(claims)
}

// Plain returns v as text, with claim.Any for deferred text that cannot be resolved.
func (r Declared) Plain(v value.Value) string {
	switch {
	case v.IsNull():
		return ""
	case v.Kind() != value.DeferredKind:
		return v.String()
	}
	if r.Resolve != nil {
		if text, resolved := r.Resolve(v); resolved {
			return text
		}
	}
	var text strings.Builder
	for _, piece := range v.Pieces() {
		if piece.Literal == "" {
			text.WriteString(claim.Any)
		}
		text.WriteString(piece.Literal)
	}
	return text.String()
}

func (r Declared) text(prop string) string { return r.Plain(r.Props.Get(prop)) }

func (r Declared) flag(prop string) bool { return r.Props.Get(prop).Bool() }

func (r Declared) has(prop string) bool { return !r.Props.Get(prop).IsNull() }

func (r Declared) takes(actions ...string) bool {
	return slices.ContainsFunc(r.Actions, func(action string) bool { return slices.Contains(actions, action) })
}

// part joins properties into a claim's Part. It resolves nothing, since no purge needs a part.
func (r Declared) part(props ...string) string {
	var words []string
	for _, prop := range props {
		var items []string
		for _, item := range r.Props.Get(prop).Items() {
			items = append(items, Declared{}.Plain(item))
		}
		words = append(words, strings.Join(items, "."))
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// claim returns a claim on the thing that a property names.
func (r Declared) claim(role claim.Role, thing claim.Thing, prop string, sets ...string) claim.Claim {
	return claim.Claim{Thing: thing, Name: r.text(prop), Role: role, From: prop, Sets: sets}
}

// each is claim for a property that may be a list.
func (r Declared) each(role claim.Role, thing claim.Thing, prop, part string, sets ...string) []claim.Claim {
	var claims []claim.Claim
	for _, item := range r.Props.Get(prop).Items() {
		claims = append(claims, claim.Claim{Thing: thing, Name: r.Plain(item), Part: part, Role: role, From: prop, Sets: sets})
	}
	return claims
}

// editing returns a claim on one part of the file that a property names.
func (r Declared) editing(prop, part string, sets ...string) claim.Claim {
	c := r.claim(claim.Edits, claim.File, prop, sets...)
	c.Part, c.Follows, c.Verify = part, r.flag("manage_symlink_source"), "verify"
	return c
}

// ownFile returns a claim on a file that the provider writes whole.
func ownFile(path string) claim.Claim {
	return claim.Claim{Thing: claim.File, Name: path, Role: claim.Owns, Follows: true}
}

// systemEntry returns a claim on one part of a file that the system names.
func systemEntry(path, part string, sets ...string) claim.Claim {
	return claim.Claim{Thing: claim.File, Name: path, Part: part, Role: claim.Edits, Sets: sets, Follows: true}
}

// using returns claims on paths that a provider reads, or that its tools keep.
func using(thing claim.Thing, paths ...string) []claim.Claim {
	claims := make([]claim.Claim, len(paths))
	for i, path := range paths {
		claims[i] = claim.Claim{Thing: thing, Name: path, Role: claim.Uses}
	}
	return claims
}

// managesNothing is the Manages function of a type that leaves nothing on the machine.
func managesNothing(Declared) []claim.Claim { return nil }
