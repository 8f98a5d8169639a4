package compile

import (
	"context"
	"fmt"
	"slices"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/runner/interp"
)

// hindsight is what one pass of a compile has learned too late to act on. The compile then
// starts again with it, so that the order of two lines does not decide the result.
type hindsight struct {
	// offers holds, by recipe and parameter, the values of heirs that run after their parent.
	offers map[[2]string][]Offer
	// dropped holds the expansions whose effects were taken, and that then left the plan.
	dropped map[string]bool
	grown   bool // this pass has added something
}

// maxPasses bounds how often a compile starts again. It is listed in docs/reference/limits.md.
const maxPasses = 8

func newHindsight() *hindsight {
	return &hindsight{offers: map[[2]string][]Offer{}, dropped: map[string]bool{}}
}

// compileWithHindsight compiles until a pass learns nothing new, and returns that pass.
func compileWithHindsight(ctx context.Context, in Input) (*compiler, error) {
	learned := newHindsight()
	for pass := 1; ; pass++ {
		c := newCompiler(in, learned)
		err := c.star.Watch(ctx, c.compile)
		switch {
		case c.star.Machine.Stopped() || !learned.grown:
			return c, err
		case pass == maxPasses:
			return c, eval.Limit("Amend and remove fewer resources that include recipes.", "The plan has not settled after %d passes.", pass)
		}
		learned.grown = false
	}
}

// An effect is something that an expansion does outside its own parts.
type effect struct {
	what  string // completes "it would ..."
	pos   diag.Pos
	scope *scope
	taken bool
}

// effects lets only those expansions contribute and include that are sure to run.
type effects struct {
	errs      *interp.Reporter
	frame     *frame
	hindsight *hindsight

	all []effect
}

// allow notes an effect of the running code, and reports whether to take it.
func (ef *effects) allow(pos diag.Pos, format string, args ...any) bool {
	s := ef.frame.scope
	if s.owner == nil {
		return true
	}
	taken := s.alwaysRuns()
	for outer := s; outer.owner != nil; outer = outer.owner.scope {
		taken = taken && !ef.hindsight.dropped[outer.identity()]
	}
	ef.all = append(ef.all, effect{fmt.Sprintf(format, args...), pos, s, taken})
	return taken
}

// check compares each effect with what has become of its resource.
func (ef *effects) check() {
	for _, e := range ef.all {
		s := e.scope
		switch runs := s.live() && s.canRun(); {
		case runs && !s.alwaysRuns():
			ef.frame.inScope(s, func() { ef.errs.ReportAt(e.pos, "", e.doubt()) })
		case !runs && e.taken:
			ef.hindsight.dropped[s.identity()], ef.hindsight.grown = true, true
		}
	}
}

func (e effect) doubt() error {
	s := e.scope
	for s.owner.Unguarded() && slices.Contains(s.owner.Actions, s.action) {
		s = s.owner.scope
	}
	const summary = "only a run can tell"
	if s.owner.Unguarded() {
		return diag.New(e.pos, summary, "This would %s now, but %s of %s runs only if it is notified.", e.what, s.action, s.owner.ID).
			WithHint("Do it in the recipe, or in an action that the resource is declared with.")
	}
	return diag.New(e.pos, summary, "This would %s now, but a guard of %s is asked only at its turn.", e.what, s.owner.ID).
		WithHint("Give it a guard that is known while compiling, such as machine.exists(...), or do this in the recipe.")
}

// alwaysRuns reports whether s runs in every run that reaches it.
func (s *scope) alwaysRuns() bool {
	return s.owner == nil || slices.Contains(s.owner.Actions, s.action) && s.owner.Unguarded() && s.owner.scope.alwaysRuns()
}

// identity names an expansion from one pass to the next.
func (s *scope) identity() string { return fmt.Sprint(s.prefix, s.generation) }
