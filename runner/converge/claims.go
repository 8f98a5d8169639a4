package converge

import (
	"path/filepath"
	"slices"
	"strings"

	"simmer/providers/host"
	"simmer/resources/claim"
)

// claims holds the paths of the plan, as written and with the links among their
// folders followed, since a purge may know a folder by either name.
type claims struct {
	paths   map[string]bool // with all their parents
	trees   []string
	state   string            // the state directory, of which only cache/ is the cookbooks'
	folders map[string]string // where each leads
	view    *host.View
	asOf    int // the length of the history when they were gathered
}

// Manages implements providers.Run.
func (r *run) Manages(path string) bool {
	if r.managed == nil || r.managed.asOf != len(r.history) { // a change may have moved a link
		r.managed = r.gatherClaims()
	}
	c := r.managed
	return slices.ContainsFunc([]string{path, c.resolve(path)}, func(path string) bool {
		return c.paths[path] || c.state != "" && host.Within(path, c.state) && !strings.HasPrefix(path, c.state+"/cache/") ||
			slices.ContainsFunc(c.trees, func(tree string) bool { return host.Within(path, tree) })
	})
}

func (r *run) gatherClaims() *claims {
	c := &claims{paths: map[string]bool{}, folders: map[string]string{}, view: r.machine.View, asOf: len(r.history)}
	if own, err := filepath.Abs(r.StateDir); err == nil { // a purge must not take the backups that it makes
		c.add(own)
		c.add(c.follow(own))
		c.state = c.follow(own)
	}
	for s := range r.plan.All() {
		for _, claimed := range s.Claims() {
			if !claimed.Fixed() {
				continue
			}
			c.add(claimed.Name)
			if claimed.Follows || claimed.Thing == claim.Tree {
				c.add(c.follow(claimed.Name))
			}
			if claimed.Thing == claim.Tree && !claimed.Absent {
				c.trees = append(c.trees, claimed.Name, c.follow(claimed.Name))
			}
		}
	}
	return c
}

func (c *claims) add(path string) {
	for _, p := range []string{path, c.resolve(path)} {
		for ; !c.paths[p]; p, _ = host.Split(p) {
			c.paths[p] = true
		}
	}
}

// resolve follows the links on the way to path, but not one at its end.
func (c *claims) resolve(path string) string {
	folder, name := host.Split(path)
	return host.Join(c.follow(folder), name)
}

func (c *claims) follow(path string) string {
	if _, known := c.folders[path]; !known {
		c.folders[path] = path
		if found, _, err := c.view.Follow(path); err == nil {
			c.folders[path] = found
		}
	}
	return c.folders[path]
}
