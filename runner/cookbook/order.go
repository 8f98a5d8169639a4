package cookbook

import (
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/runner/repo"
)

// A Set is the cookbooks that one node needs.
type Set struct {
	// Ordered is in load order.
	Ordered []*Cookbook

	repo   *repo.Repo
	byName map[string]*Cookbook
	reach  map[*Cookbook]map[string]bool
	faults diag.List
}

// Resolve orders the cookbooks that roots need. It walks roots and places each
// cookbook's dependencies first, recursively, in name order, skipping what is
// placed or being placed. So a circle of dependencies is legal, and of the many
// topological orders there is exactly one answer.
func Resolve(r *repo.Repo, roots []Dependency) (*Set, diag.List) {
	s := &Set{repo: r, byName: map[string]*Cookbook{}, reach: map[*Cookbook]map[string]bool{}}
	for _, root := range roots {
		s.place(root, nil)
	}
	return s, s.faults
}

func (s *Set) place(need Dependency, by *Cookbook) {
	c := s.byName[need.Name]
	if c == nil {
		dir := Root + "/" + need.Name
		if e, _, err := s.repo.Find(dir); err != nil || !e.IsDir {
			s.faults.Add(err)
			s.faults.Add(s.Missing(need.Name, need.Pos).WithNote(diag.Pos{}, "needed by: %s", by.Path(need.Name)))
			return
		}
		c = &Cookbook{Name: need.Name, Dir: dir, Via: by, NeededAt: need.Pos}
		s.byName[c.Name] = c
		s.faults.Add(c.readMetadata(s.repo))
		for _, dependency := range c.Depends {
			s.place(dependency, c)
		}
		s.Ordered = append(s.Ordered, c)
	}
	for _, constraint := range need.Constraints {
		if d := c.Check(constraint); d != nil {
			s.faults.Add(d.WithNote(diag.Pos{}, "needed by: %s", by.Path(c.Name)))
		}
	}
}

// Missing returns the error for a cookbook that the repo lacks.
func (s *Set) Missing(name string, pos diag.Pos) *diag.Diagnostic {
	return diag.New(pos, "missing cookbook", "There is no cookbook %q in %s/.", name, Root).
		WithHint(diag.Suggest(name, Names(s.repo))).WithHint("Add it there, or check --repo.")
}

// Check returns the error for a constraint that c does not meet, or nil.
func (c *Cookbook) Check(constraint Constraint) *diag.Diagnostic {
	if c.badVersion || constraint.Allows(c.Version) {
		return nil
	}
	return diag.New(constraint.Pos, "unmet version constraint", "%s must be %s, but the repo has %s.", c.Name, constraint.Text, c.Version).
		WithHint("Change the constraint, or the cookbook.").WithNote(c.VersionPos, "its version")
}

// Path returns the chain from the run list through c, which may be nil, to more.
func (c *Cookbook) Path(more ...string) string {
	for ; c != nil; c = c.Via {
		more = slices.Insert(more, 0, c.Name)
	}
	return "run list -> " + strings.Join(more, " -> ")
}

// Find returns the named cookbook, or nil if the node does not need it.
func (s *Set) Find(name string) *Cookbook { return s.byName[name] }

// Of returns the cookbook that holds a file of the repo, or nil.
func (s *Set) Of(file string) *Cookbook {
	name, _ := Split(file)
	return s.byName[name]
}

// Use returns the cookbook that the code at pos names, which must be the code's
// own or among its dependencies, direct or not. Code outside cookbooks, and that of
// one with UsesAny, may use any that the node needs.
func (s *Set) Use(name string, pos diag.Pos) (*Cookbook, error) {
	user, used := s.Of(pos.File), s.byName[name]
	switch {
	case used != nil && (user == nil || user.UsesAny || user == used || s.reaches(user)[name]):
		return used, nil
	case user == nil || !slices.Contains(Names(s.repo), name):
		return nil, s.Missing(name, pos)
	case user.UsesAny:
		return nil, diag.New(pos, "undeclared dependency", "No cookbook of this node depends on %s.", name).
			WithHint("Add it to depends, in the metadata of the cookbook that names it.")

	}
	return nil, user.Undeclared(name, pos)
}

func (s *Set) reaches(from *Cookbook) map[string]bool {
	if s.reach[from] == nil {
		seen := map[string]bool{}
		var visit func(c *Cookbook)
		visit = func(c *Cookbook) {
			for _, d := range c.Depends {
				if next := s.byName[d.Name]; next != nil && !seen[d.Name] {
					seen[d.Name] = true
					visit(next)
				}
			}
		}
		visit(from)
		s.reach[from] = seen
	}
	return s.reach[from]
}
