package explain

import (
	"path"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/resources"
)

// claims returns the paths and whole trees that r names, less those that it hides.
func (r *resource) claims() (paths, trees []string) {
	return resources.Claims(r.Step.Type, r.shown.Props.Map())
}

func inside(name, folder string) bool {
	return name != folder && strings.HasPrefix(name, strings.TrimSuffix(folder, "/")+"/")
}

// findPath goes by the plan alone, and so serves for any node: it follows no link.
func (e *Explainer) findPath(name string) []*Answer {
	if !path.IsAbs(name) {
		return nil
	}
	name = path.Clean(name)
	a := &Answer{Kind: kindPath, Name: name}
	var managers []*resource
	var nearest *resource // manages the innermost folder around it
	folder := ""
	for _, r := range e.resources {
		props := r.Step.Props.Map()
		paths, trees := resources.Claims(r.Step.Type, props)
		root := path.Clean(props.Get("path").Str())
		tree := slices.IndexFunc(trees, func(tree string) bool { return name == tree || inside(name, tree) })
		switch {
		case slices.Contains(paths, name) && inside(name, root) && props.Get("files").Kind() == value.MapKind:
			a.Why = append(a.Why, line(r.Pos, "%s copies it from its source", r))
		case slices.Contains(paths, name):
			a.Why = append(a.Why, line(r.Pos, "%s names it%s", r, naming(props, name)))
		case tree >= 0:
			a.Why = append(a.Why, line(r.Pos, "%s fills %s", r, trees[tree]))
		default:
			if inside(name, root) && props.Get("purge").Bool() {
				a.Relations = append(a.Relations, line(r.Pos, "%s purges %s of what nothing manages", r, root))
			} else if inside(name, root) && len(root) > len(folder) {
				nearest, folder = r, root
			}
			if shown, trees := r.claims(); slices.ContainsFunc(append(shown, trees...), func(p string) bool { return inside(p, name) }) {
				a.Holds = append(a.Holds, line(r.Pos, "%s", r))
			}
			continue
		}
		managers = append(managers, r)
	}
	if len(managers) == 0 {
		if nearest != nil {
			a.Relations = append(a.Relations, line(nearest.Pos, "it lies in the folder of %s", nearest))
		}
		if len(a.Relations)+len(a.Holds) == 0 {
			return nil
		}
		a.Summary = "No resource manages " + name + " itself"
		return []*Answer{a}
	}
	a.Summary, a.Relations = "Path "+name+" is managed", nil
	answers := []*Answer{a}
	for _, r := range managers {
		answers = append(answers, e.resource(r))
	}
	if len(managers) == 1 && managers[0].Step.Name == name && len(a.Holds) == 0 {
		return answers[1:] // the path would add nothing
	}
	return answers
}

// naming says which property holds a path, if that is not the usual one.
func naming(props *value.Map, name string) string {
	for key, v := range props.All() {
		if v.Str() == name && key != "path" {
			return " as its " + key
		}
	}
	return ""
}
