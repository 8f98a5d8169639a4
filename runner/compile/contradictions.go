package compile

import (
	"fmt"
	"slices"

	"simmer/internal/diag"
	"simmer/resources"
)

// A subject is one thing on the machine that resources may manage.
type subject struct{ kind, name string }

// warnOfContradictions warns of two resources that would undo each other's work
// on every run. One with a guard may be meant for another case, so is let be.
func (c *compiler) warnOfContradictions() {
	const compared = 8 // earlier claims on one subject; all pairs would be quadratic
	claims := make(map[subject][]*resource, len(c.resources))
	for _, r := range c.resources {
		if len(r.typ.Removes) == 0 || !r.certain() || r.scope.owner != nil && r.scope.owner.ID == r.ID {
			continue
		}
		for _, s := range r.subjects() {
			earlier := claims[s]
			for _, other := range slices.Backward(earlier[max(0, len(earlier)-compared):]) {
				if how := contradiction(other, r); how != "" {
					c.reportAt(r.pos, "", diag.New(r.pos, "resources contradict each other", "%s and the earlier %s %s.", r.ID, other.ID, how).
						WithHint("Each run will change it twice. Keep one, or give them guards.").WithNote(other.pos, "the earlier one").AsWarning())
					break
				}
			}
			claims[s] = append(earlier, r)
		}
	}
}

// certain reports whether r acts in every run that reaches it.
func (r *resource) certain() bool {
	whole := r.scope.owner
	return len(r.OnlyIf)+len(r.NotIf) == 0 && r.Actions[len(r.Actions)-1] != resources.Nothing &&
		(whole == nil || whole.Actions[len(whole.Actions)-1] == r.scope.action && whole.certain())
}

func (r *resource) subjects() []subject {
	root := r.typ
	for root.Parent != nil {
		root = root.Parent
	}
	i := slices.IndexFunc(root.Props, func(p resources.Prop) bool { return p.FromName })
	if i < 0 {
		return []subject{{root.Name, r.Name}}
	}
	kind := root.Name + root.Scope(r.Props.Map())
	if root.Props[i].Kind == resources.Path && root.Pos.File == "" {
		kind = "" // built-in types share the file system
	}
	var subjects []subject
	for _, name := range r.Props.Map().Get(root.Props[i].Name).Strings() {
		subjects = append(subjects, subject{kind, name})
	}
	return subjects
}

// contradiction completes the sentence "a and b ...", or returns "".
func contradiction(a, b *resource) string {
	last := func(r *resource) string { return r.Actions[len(r.Actions)-1] }
	for _, x := range a.Actions {
		for _, y := range b.Actions {
			if b.typ.Opposes(x, y) && a.Provider == b.Provider {
				return fmt.Sprintf("have the actions %s and %s", y, x)
			}
		}
	}
	for _, r := range []*resource{a, b} {
		if slices.Contains(r.typ.Removes, last(r)) || last(r) == "create_if_missing" {
			return ""
		}
	}
	if nature(a.typ) != nature(b.typ) {
		return "want different kinds of thing there"
	}
	settings := []string{"content", "owner", "group", "mode", "to", "version"}
	if b.typ.Pos.File != "" {
		settings = b.typ.Props.Names()
	}
	for _, name := range settings {
		x, y := a.Props.Map().Get(name), b.Props.Map().Get(name)
		if !x.IsNull() && !y.IsNull() && !x.Equal(y) {
			return fmt.Sprintf("differ in %q", name)
		}
	}
	return ""
}

// nature tells a folder and a link from a file.
func nature(t *resources.Type) string {
	switch {
	case t.Is("directory") || t.Is("remote_directory") || t.Is("mount"):
		return "folder"
	case t.Is("link"):
		return "link"
	}
	return ""
}
