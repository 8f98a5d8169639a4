package converge

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/providers/host"
	"simmer/resources/claim"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// claimedPaths is what no purge or prune may take, as the machine stood at one point of the run.
type claimedPaths struct {
	asOf   int // the length of the history then
	own    *pathSet
	others map[*otherPlan]*pathSet
	state  string // the state directory, of which only cache/ is the cookbooks'
}

// Manages implements providers.Run.
func (r *run) Manages(ctx context.Context, path string) bool {
	if r.planManages(ctx, path) {
		return true
	}
	if !r.askedProviders {
		r.askProviders(ctx)
		return r.Manages(ctx, path)
	}
	for _, other := range r.origins.otherPlans(ctx) {
		sets := r.claimed.others
		if sets[other] == nil {
			sets[other] = newPathSet(ctx, r.machine.View, other.claims)
		}
		if other.damage != nil || sets[other].covers(path) {
			r.spare(path, other)
			return true
		}
	}
	return false
}

// planManages is Manages for the run's own plan alone, with the steps that it leaves out.
func (r *run) planManages(ctx context.Context, path string) bool {
	if r.claimed == nil || r.claimed.asOf != len(r.history) { // a change may have moved a link
		r.claimed = r.gatherClaims(ctx)
	}
	c := r.claimed
	found := c.own.resolve(path)
	inState := c.state != "" && host.Within(found, c.state) && !strings.HasPrefix(found, state.CacheDir(c.state)+"/")
	return inState || c.own.covers(path)
}

func (r *run) gatherClaims(ctx context.Context) *claimedPaths {
	claims := slices.Clone(r.origins.whole.LeftOut)
	for s := range r.origins.whole.All() {
		claims = append(claims, r.claimsOf(ctx, s)...)
		if r.plan.Scripted(s) {
			claims = append(claims, pathClaims(r.origins.own.Touched[s.Key])...)
		}
	}
	c := &claimedPaths{asOf: len(r.history), own: newPathSet(ctx, r.machine.View, claims), others: map[*otherPlan]*pathSet{}}
	if dir, err := filepath.Abs(r.StateDir); err == nil { // a purge must not take the backups that it makes
		c.state = c.own.follow(dir)
		c.own.add(dir)
		c.own.add(c.state)
	}
	return c
}

// claimsOf returns a step's claims with their deferred text as it is now. Text that cannot
// be had yet stays claim.Any, so that all that it might stand for is spared.
func (r *run) claimsOf(ctx context.Context, s *plan.Step) []claim.Claim {
	return s.ResolvedClaims(func(deferred value.Value) (string, bool) {
		key := "deferred " + string(deferred.AppendExact(nil))
		plain, known := r.cache[key].(value.Value)
		if !known {
			var err error
			if plain, err = r.newTurn(s, "", nil).resolve(ctx, deferred); err != nil {
				plain = value.Value{}
			}
			r.cache[key] = plain
		}
		return plain.Str(), !plain.IsNull()
	})
}

// askProviders has the cookbooks' providers inspect the machine ahead of their turns, to
// learn the paths of those that have not run here yet. One with a guard may not be fit to.
func (r *run) askProviders(ctx context.Context) {
	r.askedProviders = true
	var ask func(steps []*plan.Step)
	ask = func(steps []*plan.Step) {
		for _, s := range steps {
			if len(s.OnlyIf)+len(s.NotIf) > 0 {
				continue
			}
			for _, action := range s.Actions {
				parts, expanded := s.Parts[action]
				ask(parts)
				if r.plan.Scripted(s) && !idle(s) && (!expanded || slices.Contains(s.Super, action)) {
					t := r.newTurn(s, action, nil)
					t.silent = true
					_, _ = t.inspect(ctx) // a failure is for its own turn to report
				}
			}
		}
	}
	ask(r.origins.whole.Steps)
}

// Claim implements providers.Run.
func (t *turn) Claim(path string) {
	t.origins.remember(t.of.Key, path, true)
	if t.claimed != nil {
		t.claimed.own.add(path)
	}
}

// rememberTouched notes the paths of a change, for a step whose claims the plan alone does not tell.
func (t *turn) rememberTouched(op host.Op) {
	if op == nil || !t.plan.Scripted(t.of) && !t.of.Props.HasDeferred() {
		return
	}
	claims := t.of.Claims()
	_, removed := op.(host.Remove)
	paths, _ := op.Touches()
	for _, path := range paths {
		declared := slices.ContainsFunc(claims, func(c claim.Claim) bool {
			return c.Fixed() && (host.Within(c.Name, path) || c.Thing == claim.Tree && host.Within(path, c.Name))
		})
		if !declared {
			t.origins.remember(t.of.Key, path, !removed)
		}
	}
}

// Declared implements providers.Run.
func (r *run) Declared(ctx context.Context, thing claim.Thing) []string {
	claims := slices.Clone(r.origins.whole.LeftOut)
	var gather func(steps []*plan.Step)
	gather = func(steps []*plan.Step) {
		for _, s := range steps {
			if neverActs(s) {
				continue
			}
			if slices.ContainsFunc(s.Claims(), func(c claim.Claim) bool { return c.Thing == thing }) {
				claims = append(claims, r.claimsOf(ctx, s)...)
			}
			for _, action := range s.Actions {
				gather(s.Parts[action])
			}
		}
	}
	gather(r.origins.whole.Steps)
	for _, other := range r.origins.otherPlans(ctx) {
		claims = append(claims, other.claims...)
	}
	var names []string
	for _, c := range claims {
		if c.Thing == thing && c.Role == claim.Owns && !c.Absent && c.Known() {
			names = append(names, c.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// neverActs reports whether a guard that was known while compiling skips s.
func neverActs(s *plan.Step) bool {
	fixedAt := func(answer bool) func(plan.Guard) bool {
		return func(g plan.Guard) bool { return g.Fixed != nil && *g.Fixed == answer }
	}
	return slices.ContainsFunc(s.OnlyIf, fixedAt(false)) || slices.ContainsFunc(s.NotIf, fixedAt(true))
}
