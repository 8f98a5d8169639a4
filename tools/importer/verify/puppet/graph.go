package puppet

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"simmer/internal/lazy"
)

// A vertex is a resource. A container has two: one before all that it holds, and one after.
type vertex struct {
	resource *resource
	incoming []edge
}

// An edge leads to the vertex that holds it.
type edge struct {
	from      *vertex
	refreshes bool
}

// A graph is Puppet's expanded relationship graph.
type graph struct {
	catalog    *Catalog
	start, end map[*resource]*vertex
	related    map[[2]*resource]bool // the first directly before the second
	sorted     []*vertex             // each after all that it depends on
}

func newGraph(c *Catalog) (*graph, error) {
	g := &graph{
		catalog: c, related: map[[2]*resource]bool{},
		start: map[*resource]*vertex{}, end: map[*resource]*vertex{},
	}
	for _, r := range c.resources {
		g.start[r] = &vertex{resource: r}
		g.end[r] = g.start[r]
		if r.isContainer() {
			g.end[r] = &vertex{resource: r, incoming: []edge{{from: g.start[r]}}}
		}
	}
	for _, r := range c.resources {
		for _, content := range r.contents {
			g.start[content].incoming = append(g.start[content].incoming, edge{g.start[r], true})
			g.end[r].incoming = append(g.end[r].incoming, edge{g.end[content], true})
		}
		if err := g.addExplicit(r); err != nil {
			return nil, err
		}
	}
	for _, r := range c.resources {
		g.addAutomatic(r)
	}
	return g, g.sort()
}

func (g *graph) relate(first, then *resource, refreshes bool) {
	g.related[[2]*resource{first, then}] = true
	g.start[then].incoming = append(g.start[then].incoming, edge{g.end[first], refreshes})
}

func (g *graph) addExplicit(r *resource) error {
	for _, name := range []string{"require", "subscribe", "before", "notify"} {
		for _, reference := range texts(r.get(name)) {
			other := g.catalog.resolve(reference)
			switch {
			case other == nil:
				return fmt.Errorf("%s names %s in %s, and there is no such resource", r, reference, name)
			case name == "require" || name == "subscribe":
				g.relate(other, r, name == "subscribe")
			default:
				g.relate(r, other, name == "notify")
			}
		}
	}
	return nil
}

// addAutomatic adds the edges that r's type makes, except where the manifest says the opposite.
func (g *graph) addAutomatic(r *resource) {
	add := func(first, then *resource) {
		if first != nil && first != then && !g.related[[2]*resource{then, first}] {
			g.relate(first, then, false)
		}
	}
	for _, first := range g.catalog.autorequires(r) {
		add(first, r)
	}
	if r.Type != "Mount" {
		return
	}
	for _, other := range g.catalog.resources {
		if isFile(other) && strings.HasPrefix(other.name(), r.name()+"/") {
			add(r, other)
		}
	}
}

func isFile(r *resource) bool { return r.Type == "File" || r.Type == "Concat_file" }

// program matches a path at the start of a line of a command.
var program = lazy.Regexp(`(?m)^(/\S+)|^"([^"]+)"`)

// autorequires returns what r's type requires by itself. Some entries may be nil.
func (c *Catalog) autorequires(r *resource) (required []*resource) {
	byName := func(typ string, names ...string) {
		for _, name := range names {
			if typ != "File" || path.IsAbs(name) {
				required = append(required, c.find(typ, name))
			}
		}
	}
	byAttribute := func(typ string, attributes ...string) {
		for _, attribute := range attributes {
			byName(typ, texts(r.get(attribute))...)
		}
	}
	switch r.Type {
	case "File", "Concat_file":
		above := parents(r.name())
		nearest := slices.IndexFunc(above, func(folder string) bool { return c.find("File", folder) != nil })
		if nearest >= 0 {
			byName("File", above[nearest])
		}
		byAttribute("File", "target", "ensure")
		byAttribute("User", "owner")
		byAttribute("Group", "group")
	case "Exec":
		byAttribute("File", "cwd")
		byAttribute("User", "user")
		commands := []string{r.name()}
		for _, command := range slices.Concat(r.get("onlyif").Items(), r.get("unless").Items()) {
			words := texts(command)
			commands = append(commands, words[:min(len(words), 1)]...)
		}
		for _, found := range program().FindAllStringSubmatch(strings.Join(commands, "\n"), -1) {
			byName("File", found[1]+found[2])
		}
	case "User":
		byAttribute("Group", "gid", "groups")
		for _, group := range c.resources {
			gid := texts(group.get("gid"))
			if group.Type == "Group" && len(gid) > 0 && slices.Equal(gid, texts(r.get("gid"))) {
				return append(required, group)
			}
		}
	case "Package":
		byAttribute("File", "responsefile", "adminfile", "source")
	case "Cron", "Ssh_authorized_key":
		byAttribute("User", "user")
	case "Mount":
		byName("Mount", parents(r.name())...)
	case "File_line":
		byAttribute("File", "path")
	case "Ini_setting":
		byName("File", path.Dir(r.get("path").Str()))
	case "Apt_key":
		byAttribute("File", "source")
	}
	return required
}

// parents returns the folders above an absolute path, the nearest first.
func parents(name string) (folders []string) {
	for path.IsAbs(name) && name != "/" {
		name = path.Dir(name)
		folders = append(folders, name)
	}
	return folders
}

func (g *graph) sort() error {
	entered, done := map[*vertex]bool{}, map[*vertex]bool{}
	var visit func(v *vertex) error
	visit = func(v *vertex) error {
		if done[v] {
			return nil
		}
		if entered[v] {
			return fmt.Errorf("%s depends on itself", v.resource)
		}
		entered[v] = true
		for _, e := range v.incoming {
			if err := visit(e.from); err != nil {
				return err
			}
		}
		done[v] = true
		g.sorted = append(g.sorted, v)
		return nil
	}
	for _, r := range g.catalog.resources {
		if err := visit(g.end[r]); err != nil {
			return err
		}
	}
	return nil
}
