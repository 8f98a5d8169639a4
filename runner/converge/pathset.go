package converge

import (
	"context"
	"slices"
	"strings"

	"simmer/providers/host"
	"simmer/resources/claim"
)

// A pathSet holds claimed paths, both as written and with the links among their folders
// followed, since a purge may know a folder by either name.
type pathSet struct {
	view    *host.View
	paths   map[string]bool // with all their parents
	trees   map[string]bool
	folders map[string]string // where each leads
}

func newPathSet(ctx context.Context, view *host.View, claims []claim.Claim) *pathSet {
	s := &pathSet{view: view, paths: map[string]bool{}, trees: map[string]bool{}, folders: map[string]string{}}
	patterns := map[string]bool{}
	for _, c := range claims {
		name := locate(ctx, view, c)
		switch {
		case name == "" || patterns[name]:
		case strings.Contains(name, claim.Any):
			patterns[name] = true
			for _, path := range s.expand("/", strings.Split(name[1:], "/")) {
				s.claim(c, path)
			}
		default:
			s.claim(c, name)
		}
	}
	return s
}

// locate returns the absolute path of a claim, which may be a pattern, or "" if it has none.
func locate(ctx context.Context, view *host.View, c claim.Claim) string {
	name := c.Name
	if c.Home != "" {
		if strings.Contains(c.Home, claim.Any) {
			return ""
		}
		account, err := view.User(ctx, c.Home)
		if err != nil || account.Home == "" { // an account that is not there yet has no files
			return ""
		}
		name = strings.TrimSuffix(host.Join(account.Home, name), "/.")
	}
	if !c.Thing.HasPath() || !strings.HasPrefix(name, "/") {
		return ""
	}
	return name
}

// expand returns the paths below folder whose names fit patterns, one for each level.
func (s *pathSet) expand(folder string, patterns []string) (paths []string) {
	if len(patterns) == 0 {
		if there, err := s.view.Stat(folder); err != nil || there.Exists() {
			return []string{folder}
		}
		return nil
	}
	if !strings.Contains(patterns[0], claim.Any) {
		return s.expand(host.Join(folder, patterns[0]), patterns[1:])
	}
	names, _ := s.view.List(folder) // nothing can be purged from a folder that cannot be listed
	for _, name := range names {
		if claim.Fits(patterns[0], name) {
			paths = append(paths, s.expand(host.Join(folder, name), patterns[1:])...)
		}
	}
	return paths
}

func (s *pathSet) claim(c claim.Claim, path string) {
	s.add(path)
	if c.Follows || c.Thing == claim.Tree {
		s.add(s.follow(path))
	}
	if c.Thing == claim.Tree && !c.Absent {
		s.trees[path], s.trees[s.follow(path)] = true, true
	}
}

func (s *pathSet) add(path string) {
	for _, p := range []string{path, s.resolve(path)} {
		for ; !s.paths[p]; p, _ = host.Split(p) {
			s.paths[p] = true
		}
	}
}

// covers reports whether path is claimed, holds something that is, or lies in a claimed tree.
func (s *pathSet) covers(path string) bool {
	return slices.ContainsFunc([]string{path, s.resolve(path)}, func(path string) bool {
		if s.paths[path] {
			return true
		}
		for path != "/" {
			path, _ = host.Split(path)
			if s.trees[path] {
				return true
			}
		}
		return false
	})
}

// resolve follows the links on the way to path, but not one at its end.
func (s *pathSet) resolve(path string) string {
	folder, name := host.Split(path)
	return host.Join(s.follow(folder), name)
}

func (s *pathSet) follow(path string) string {
	if _, known := s.folders[path]; !known {
		s.folders[path] = path
		if found, _, err := s.view.Follow(path); err == nil {
			s.folders[path] = found
		}
	}
	return s.folders[path]
}
