package converge

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources/claim"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// A claimIndex knows what the plans of this machine manage, which purging and pruning spare.
type claimIndex struct {
	plan     *plan.Plan
	origins  *origins
	view     *host.View
	stateDir string
	effects  *effects
	report   *reporter
	steps    inspector

	paths          *claimedPaths // nil until something is to be removed
	askedProviders bool
	plain          *plan.Step // the last that was found to have no claim beyond the plan's
}

// An inspector looks at a step ahead of its turn, and says nothing of it.
type inspector interface {
	inspectEarly(ctx context.Context, s *plan.Step, action string) ([]providers.Proposal, error)
	resolveEarly(ctx context.Context, s *plan.Step, deferred value.Value) (value.Value, error)
}

// claimedPaths is what no purge or prune may take, as the machine stood at one point of the run.
type claimedPaths struct {
	asOf    int       // the length of the history up to which it is known to be right
	expires time.Time // after this it outlives no change, in case another program has moved a link
	own     *pathSet
	others  map[*otherPlan]*pathSet
	state   string // the state directory, of which only cache/ is the cookbooks'
}

// manages reports whether path, or something below it, is managed by any plan.
func (c *claimIndex) manages(ctx context.Context, path string) bool {
	if c.planManages(ctx, path) {
		return true
	}
	if !c.askedProviders {
		c.askProviders(ctx)
		return c.manages(ctx, path)
	}
	for _, other := range c.origins.otherPlans(ctx) {
		sets := c.paths.others
		if sets[other] == nil {
			sets[other] = newPathSet(ctx, c.view, other.claims)
		}
		if other.damage != nil || sets[other].covers(path) {
			c.spare(path, other)
			return true
		}
	}
	return false
}

// planManages is manages for the run's own plan alone, with the steps that it leaves out.
func (c *claimIndex) planManages(ctx context.Context, path string) bool {
	if c.paths == nil || c.paths.asOf != len(c.effects.history) { // a change may have moved a link
		c.paths = c.gather(ctx)
	}
	p := c.paths
	found := p.own.resolve(path)
	inState := p.state != "" && host.Within(found, p.state) && !strings.HasPrefix(found, state.CacheDir(p.state)+"/")
	return inState || p.own.covers(path)
}

// noteChange keeps the claimed paths beyond the change that has just joined the history, unless
// it may have moved one. To gather them again after each change would be quadratic.
func (c *claimIndex) noteChange(op host.Op) {
	p := c.paths
	if p == nil || p.asOf != len(c.effects.history)-1 || time.Now().After(p.expires) || !p.own.survives(op) {
		return
	}
	maps.DeleteFunc(p.others, func(_ *otherPlan, set *pathSet) bool { return !set.survives(op) })
	p.asOf++
}

func (c *claimIndex) gather(ctx context.Context) *claimedPaths {
	began := time.Now()
	claims := slices.Clone(c.origins.whole.LeftOut)
	for s := range c.origins.whole.All() {
		claims = append(claims, c.claimsOf(ctx, s)...)
		if c.plan.Scripted(s) {
			claims = append(claims, pathClaims(c.origins.own.Touched[s.Key])...)
		}
	}
	p := &claimedPaths{asOf: len(c.effects.history), own: newPathSet(ctx, c.view, claims), others: map[*otherPlan]*pathSet{}}
	if dir, err := filepath.Abs(c.stateDir); err == nil { // a purge must not take the backups that it makes
		p.state = p.own.follow(dir)
		p.own.add(dir)
		p.own.add(p.state)
	}
	p.expires = time.Now().Add(max(staleAfter, 10*time.Since(began))) // so gathering takes a tenth of the run at most
	return p
}

// claimsOf returns a step's claims with their deferred text as it is now. Text that cannot
// be had yet stays claim.Any, so that all that it might stand for is spared.
func (c *claimIndex) claimsOf(ctx context.Context, s *plan.Step) []claim.Claim {
	return s.ResolvedClaims(func(deferred value.Value) (string, bool) {
		key := "deferred " + string(deferred.AppendExact(nil))
		plain, known := c.effects.cache[key].(value.Value)
		if !known {
			var err error
			if plain, err = c.steps.resolveEarly(ctx, s, deferred); err != nil {
				plain = value.Value{}
			}
			c.effects.cache[key] = plain
		}
		return plain.Str(), !plain.IsNull()
	})
}

// askProviders has the cookbooks' providers inspect the machine ahead of their turns, to
// learn the paths of those that have not run here yet. One with a guard may not be fit to.
func (c *claimIndex) askProviders(ctx context.Context) {
	c.askedProviders = true
	var ask func(steps []*plan.Step)
	ask = func(steps []*plan.Step) {
		for _, s := range steps {
			if len(s.OnlyIf)+len(s.NotIf) > 0 {
				continue
			}
			for _, action := range s.Actions {
				parts, expanded := s.Parts[action]
				ask(parts)
				if c.plan.Scripted(s) && !idle(s) && (!expanded || slices.Contains(s.Super, action)) {
					_, _ = c.steps.inspectEarly(ctx, s, action) // a failure is for its own turn to report
				}
			}
		}
	}
	ask(c.origins.whole.Steps)
}

// add says that s manages a path that its type has not declared.
func (c *claimIndex) add(s *plan.Step, path string) {
	c.origins.remember(s.Key, path, true)
	if c.paths != nil {
		c.paths.own.add(path)
	}
}

// noteTouched notes the paths of a change, for a step whose claims the plan alone does not tell.
func (c *claimIndex) noteTouched(s *plan.Step, op host.Op) {
	if op == nil || s == c.plain {
		return
	}
	if !c.plan.Scripted(s) && !s.Props.HasDeferred() {
		c.plain = s // it may have thousands of files, each of them a change
		return
	}
	claims := s.Claims()
	_, removed := op.(host.Remove)
	paths, _ := op.Touches()
	for _, path := range paths {
		declared := slices.ContainsFunc(claims, func(c claim.Claim) bool {
			return c.Fixed() && (host.Within(c.Name, path) || c.Thing == claim.Tree && host.Within(path, c.Name))
		})
		switch {
		case declared:
		case !removed && c.plan.Scripted(s):
			c.add(s, path)
		case c.origins.remember(s.Key, path, !removed) && removed:
			c.paths = nil
		}
	}
}

// wanted returns the claims that fit, of what any plan wants to be there. The error says that some plan's are missing.
func (c *claimIndex) wanted(ctx context.Context, fits func(claim.Claim) bool) (_ []claim.Claim, damage error) {
	claims := slices.Clone(c.origins.whole.LeftOut)
	var gather func(steps []*plan.Step)
	gather = func(steps []*plan.Step) {
		for _, s := range steps {
			if s.NeverActs() {
				continue
			}
			if slices.ContainsFunc(s.Claims(), fits) {
				claims = append(claims, c.claimsOf(ctx, s)...)
			}
			for _, action := range s.Actions {
				gather(s.Parts[action])
			}
		}
	}
	gather(c.origins.whole.Steps)
	for _, other := range c.origins.otherPlans(ctx) {
		claims = append(claims, other.claims...)
		if other.damage != nil {
			damage = fmt.Errorf("cannot tell what another plan manages: %w; "+
				"if that plan is no longer used, converge once with --take-over", other.damage)
		}
	}
	return slices.DeleteFunc(claims, func(c claim.Claim) bool { return c.Absent || !fits(c) }), damage
}

// declared returns the names of the things of a sort that any plan wants to be there.
func (c *claimIndex) declared(ctx context.Context, thing claim.Thing) []string {
	claims, _ := c.wanted(ctx, func(c claim.Claim) bool { return c.Thing == thing })
	var names []string
	for _, c := range claims {
		if c.Role == claim.Owns && c.Known() {
			names = append(names, c.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
