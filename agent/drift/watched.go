package drift

import (
	"context"
	"path/filepath"
	"slices"

	"simmer/providers/host"
	"simmer/resources"
	"simmer/resources/claim"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// A target is a step that manages paths or other things, and has no parts that could be run alone.
type target struct {
	step    *plan.Step
	key     string // as records show it
	paths   []string
	inHomes []claim.Claim // those whose paths are known once their accounts are there
	purged  []string      // those of paths whose every entry concerns it
	follows bool          // what a link at one of its paths leads to concerns it too
	// plain says that it never finds work in what it has just written, so that a look
	// at its own writes is harmless.
	plain bool

	things things
	// pathsChanged says that its paths are under suspicion, and not only its other things.
	pathsChanged bool
}

// targetsOf returns the plan's targets, in order.
func targetsOf(p *plan.Plan) (targets []*target) {
	masker := plan.NewMasker(p.Masks)
	var visit func(steps []*plan.Step)
	visit = func(steps []*plan.Step) {
		for _, s := range steps {
			var claims []claim.Claim
			inspects := false
			for _, action := range s.Actions {
				if parts, expanded := s.Parts[action]; expanded && s.Super == nil {
					visit(parts)
				} else if action != resources.Nothing {
					claims, inspects = append(claims, watchedClaims(s, action)...), true
				}
			}
			if !inspects {
				continue
			}
			t := newTarget(s, masker.Hide(s.Key), claims)
			if len(claims)+len(t.things.claims) > 0 || p.Scripted(s) {
				targets = append(targets, t)
			}
		}
	}
	visit(p.Steps)
	linkNamesakes(targets)

	users := map[string]int{}
	for _, t := range targets {
		for _, path := range t.paths {
			users[path]++
		}
	}
	for _, t := range targets {
		t.plain = t.plain && !slices.ContainsFunc(t.paths, func(path string) bool { return users[path] > 1 })
	}
	return targets
}

func newTarget(s *plan.Step, key string, claims []claim.Claim) *target {
	t := &target{step: s, key: key, plain: len(s.Actions) == 1 && s.Received.IsNull() && !s.Props.HasDeferred()}
	t.things = thingsOf(s)
	for _, c := range claims {
		t.plain = t.plain && c.Exact
		t.follows = t.follows || c.Follows
		if c.Fixed() {
			t.paths = append(t.paths, c.Name)
		}
		if c.Home != "" && c.Known() {
			t.inHomes = append(t.inHomes, c)
		}
		if c.Fixed() && c.Purges {
			t.purged = append(t.purged, c.Name)
		}
	}
	slices.Sort(t.paths)
	t.paths = slices.Compact(t.paths)
	return t
}

// learn adds the paths that only a run can tell, and reports whether any is new.
func (t *target) learn(touched []state.Name) bool {
	var paths []string
	for _, path := range touched {
		paths = append(paths, string(path))
	}
	for _, c := range t.inHomes {
		account, err := host.NewView(host.OS()).User(context.Background(), c.Home)
		if err == nil && account.Home != "" {
			paths = append(paths, filepath.Join("/", account.Home, c.Name))
		}
	}
	before := len(t.paths)
	for _, path := range paths {
		if !slices.Contains(t.paths, path) {
			t.paths, t.plain = append(t.paths, path), false
		}
	}
	return len(t.paths) > before
}

// watchedClaims returns the claims on paths of one action of a step, and of its parts, whose drift it would repair.
func watchedClaims(s *plan.Step, action string) []claim.Claim {
	claims := slices.DeleteFunc(s.Claims(), func(c claim.Claim) bool {
		return c.Role == claim.Uses || !c.Thing.HasPath()
	})
	for _, part := range s.Parts[action] {
		for _, action := range part.Actions {
			claims = append(claims, watchedClaims(part, action)...)
		}
	}
	return claims
}
