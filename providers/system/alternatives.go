package system

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
)

// A linkGroup is what update-alternatives knows of one name.
type linkGroup struct {
	link, current string
	auto          bool
	priorities    map[string]string   // by path
	followers     map[string][]string // by path, as the arguments that install them
}

// parseLinkGroup reads --display, which Red Hat's tool has too, unlike --query.
func parseLinkGroup(name, text string) linkGroup {
	g := linkGroup{priorities: map[string]string{}, followers: map[string][]string{}}
	links, path := map[string]string{}, ""
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if rest, ok := strings.CutPrefix(line, "link currently points to "); ok {
			g.current = rest
		} else if rest, ok := strings.CutPrefix(line, "link "+name+" is "); ok {
			g.link = rest
		} else if rest, ok := strings.CutPrefix(line, "slave "); ok {
			follower, target, _ := strings.Cut(rest, " ")
			if link, ok := strings.CutPrefix(target, "is "); ok {
				links[follower] = link
			} else if follower = strings.TrimSuffix(follower, ":"); links[follower] != "" {
				g.followers[path] = append(g.followers[path], "--slave", links[follower], follower, target)
			}
		} else if i := strings.LastIndex(line, " - "); i > 0 && line[0] == '/' {
			path = line[:i]
			g.priorities[path] = line[strings.LastIndex(line, " ")+1:]
		} else if strings.HasPrefix(line, name+" - ") {
			g.auto = strings.Contains(line[len(name):], "auto")
		}
	}
	return g
}

func chooseAlternative(ctx context.Context, t *providers.Turn) error {
	tool := etc.Tool{Name: "update-alternatives", Package: "dpkg (chkconfig or update-alternatives on other systems)"}
	name, path := t.Props.Get("link_name").Str(), t.Props.Get("path").Str()
	out, err := tool.Query(ctx, t, "--display", name)
	// Status 2 is for every failure. Red Hat's tool says nothing of an unknown name.
	if unknown := out.Exit == 2 && (out.Stderr == "" || strings.Contains(out.Stderr, "no alternatives for")); err != nil || out.Exit != 0 && !unknown {
		return cmp.Or(err, out.Err())
	}
	g := parseLinkGroup(name, out.Stdout)
	_, offered := g.priorities[path]
	link := cmp.Or(t.Props.Get("link").Str(), g.link, "/usr/bin/"+name)
	switch {
	case t.Action == "remove" && offered:
		return tool.Propose(t, providers.Change{Summary: "withdraw " + path + " as " + name}, "--remove", name, path)
	case t.Action == "remove":
		return nil
	case t.Action != "install" && (len(g.priorities) == 0 || t.Action == "set" && !offered):
		return &host.MissingError{Need: "alternative", Name: strings.TrimSpace(name + " " + path), Hint: `install its package, or use the action "install" first`}
	}
	if err := checkLinkPlace(t, name, link); err != nil {
		return err
	}
	if err := g.offer(t, tool, name, link); err != nil {
		return err
	}
	switch {
	case t.Action == "set" && (g.auto || g.current != path):
		return tool.Propose(t, providers.Change{Summary: "choose " + name, From: g.current, To: path}, "--set", name, path)
	case t.Action == "auto" && !g.auto:
		return tool.Propose(t, providers.Change{Summary: "let priority choose " + name, From: g.current}, "--auto", name)
	case t.Proposed():
		return nil
	case g.link == "" && t.Props.Get("link").IsNull() && t.Action != "refresh": // Red Hat's tool does not say where it is
		return nil
	}
	return g.refresh(t, tool, name, link)
}

// checkLinkPlace refuses a file in the place of the link, which update-alternatives would leave there with a warning.
func checkLinkPlace(t *providers.Turn, name, link string) error {
	have, err := t.Host.Stat(link)
	if err == nil && have.Exists() && have.Kind != host.Symlink {
		err = fmt.Errorf("cannot choose %s: %s is a %s, where its link must go; delete that in an earlier step, or set another link",
			name, link, have.Kind)
	}
	return err
}

// offer proposes to install the program, if it is new or its priority or the name's link has changed.
func (g linkGroup) offer(t *providers.Turn, tool etc.Tool, name, link string) error {
	path := cmp.Or(t.Props.Get("path").Str(), g.current)
	priority, offered := g.priorities[path]
	want := cmp.Or(providers.Text(t.Props.Get("priority")), priority)
	if !offered && t.Action != "install" || priority == want && link == cmp.Or(g.link, link) {
		return nil
	}
	if there, err := t.Host.Exists(path); !there {
		return cmp.Or[error](err, &host.MissingError{Need: host.NeedFile, Name: path, Hint: "install it in an earlier step"})
	}
	change := providers.Change{Summary: "offer " + path + " as " + name, From: priority, To: want}
	return tool.Propose(t, change, append([]string{"--install", link, name, path, want}, g.followers[path]...)...)
}

func (g linkGroup) refresh(t *providers.Turn, tool etc.Tool, name, link string) error {
	_, have, err := t.Host.Follow(link)
	if err != nil {
		return err
	}
	if _, want, err := t.Host.Follow(host.Join("/", g.current)); err != nil || have.Exists() && have.SameFile(want) {
		return err
	}
	args := []string{"--set", name, g.current}
	if g.auto || g.current == "" {
		args = []string{"--auto", name}
	}
	return tool.Propose(t, providers.Change{Summary: "make the links of " + name + " again"}, args...)
}
