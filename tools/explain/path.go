package explain

import (
	"path"
	"slices"
	"strings"

	"simmer/resources/claim"
)

// claims returns the paths and whole trees that r names, less those that it hides.
func (r *resource) claims() (paths, trees []string) {
	for _, c := range r.shown.Claims() {
		switch {
		case !c.Fixed() || c.Role == claim.Uses && c.From == "":
		case c.Thing == claim.Tree:
			trees = append(trees, c.Name)
		default:
			paths = append(paths, c.Name)
		}
	}
	return paths, trees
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
		claims := r.Step.Claims()
		if how := manages(claims, name); how != "" {
			a.Why = append(a.Why, line(r.Pos, "%s %s", r, how))
			managers = append(managers, r)
			continue
		}
		for _, c := range claims {
			switch {
			case !c.Fixed() || c.Role == claim.Uses || c.From == "" || !inside(name, c.Name):
			case c.Purges:
				a.Relations = append(a.Relations, line(r.Pos, "%s purges %s of what nothing manages", r, c.Name))
			case len(c.Name) > len(folder):
				nearest, folder = r, c.Name
			}
		}
		paths, trees := r.claims()
		if slices.ContainsFunc(append(paths, trees...), func(p string) bool { return inside(p, name) }) {
			a.Holds = append(a.Holds, line(r.Pos, "%s", r))
		}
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

// manages says in words how one of claims covers a path, or returns "".
func manages(claims []claim.Claim, name string) string {
	for _, c := range claims {
		switch {
		case !c.Thing.HasPath() || c.Home != "":
		case c.Thing == claim.Tree && (c.Name == name || inside(name, c.Name)):
			return "fills " + c.Name
		case c.Name != name:
		case c.From == "source" && c.Role == claim.Expects:
			return "copies it from its source"
		case c.From == "" && c.Role == claim.Uses:
			return "uses it"
		case c.From != "" && c.From != "path":
			return "names it as its " + c.From
		default:
			return "names it"
		}
	}
	return ""
}
