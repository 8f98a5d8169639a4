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
	folders map[string]string // where each of the claims' leads
	asked   map[string]string // the same for other folders, until the next change
	basis   basis
}

func newPathSet(ctx context.Context, view *host.View, claims []claim.Claim) *pathSet {
	s := &pathSet{
		view: view, paths: map[string]bool{}, trees: map[string]bool{},
		folders: map[string]string{}, asked: map[string]string{}, basis: newBasis(view),
	}
	patterns := map[string]bool{}
	for _, c := range claims {
		if c.Home != "" {
			s.basis.readsFile(s.follow("/etc/passwd"))
			s.basis.readsFile(s.follow("/etc/nsswitch.conf"))
		}
		name := locate(ctx, view, c)
		switch {
		case name == "" || patterns[name]:
		case strings.Contains(name, claim.Any):
			patterns[name], s.basis.unknown = true, true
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
	folder, name := host.Split(path)
	addWithParents(s.paths, path)
	addWithParents(s.paths, host.Join(s.follow(folder), name))
}

func addWithParents(paths map[string]bool, path string) {
	for ; !paths[path]; path, _ = host.Split(path) {
		paths[path] = true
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
	if _, known := s.asked[folder]; !known {
		s.asked[folder] = folder
		if found, _, err := s.view.Follow(folder); err == nil {
			s.asked[folder] = found
		}
	}
	return host.Join(s.asked[folder], name)
}

// follow returns where a path leads on which the set depends.
func (s *pathSet) follow(path string) string {
	if _, known := s.folders[path]; !known {
		s.folders[path] = s.basis.follow(path)
	}
	return s.folders[path]
}

// survives reports whether the set is still right after op, which has just been applied.
func (s *pathSet) survives(op host.Op) bool {
	s.asked = map[string]string{}
	return !s.basis.changedBy(op)
}
