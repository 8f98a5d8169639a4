package converge

import (
	"context"
	"fmt"

	"simmer/resources/claim"
	"simmer/runner/plan"
)

// Some steps reach further than their claims tell: a package brings others, and an account or a
// setting has several spellings. So once one of them has changed, the run reads back those of
// its sort that came before.

// sortOf returns the sort of things that a change to the claim's may affect, or "".
func sortOf(c claim.Claim) string {
	switch {
	case c.Role == claim.Edits && c.Home == "":
		return c.Part
	case c.Role != claim.Owns:
		return ""
	case c.Thing == claim.Package:
		return "packages"
	case c.Thing == claim.User || c.Thing == claim.Group:
		return "accounts"
	}
	return ""
}

// noteChanged remembers a turn of the main order that has changed something.
func (t *turn) noteChanged() {
	if t.run.dry || t.record.Status != Changed || t.record.NotifiedBy != "" || t.of.Parts != nil {
		return
	}
	if sort := sortOf(t.subject()); sort != "" {
		t.run.lastChanged[sort] = t.of
	}
}

// checkUndone fails the run if a step has undone an earlier one, in a way that the plan could not tell.
func (r *run) checkUndone(ctx context.Context) {
	if len(r.lastChanged) == 0 || !r.result.OK() || r.result.NotRun > 0 || r.control.stopping(ctx) {
		return
	}
	var check func(records []*Step)
	check = func(records []*Step) {
		for _, record := range records {
			check(record.Parts)
			s := r.index.find(record.Key)
			if s == nil || s.Parts != nil || record.NotifiedBy != "" || record.Status != Changed && record.Status != Unchanged {
				continue
			}
			t := r.newTurn(s, record.Action, nil)
			sort := sortOf(t.subject())
			switch later := r.lastChanged[sort]; {
			case later == s:
				delete(r.lastChanged, sort)
			case later != nil && t.isFinal() && record.LeftTo == nil:
				r.report.fail(t.undoneBy(ctx, later))
			}
		}
	}
	check(r.result.Steps)
}

// isFinal reports whether the state that the turn reaches is meant to last.
func (t *turn) isFinal() bool {
	s := t.of
	return s.Unguarded() && s.Overrides == nil && !s.IgnoreFailure && !s.Props.HasDeferred() && !t.alwaysActs() &&
		s.Actions[len(s.Actions)-1] == t.record.Action
}

func (t *turn) undoneBy(ctx context.Context, later *plan.Step) error {
	t.silent, t.provider.resolved = true, t.provider.declaredValues()
	left, err := t.provider.remaining(ctx)
	if err == nil && len(left) == 0 {
		return nil
	}
	if err == nil {
		err = t.unsettled(left)
	}
	why, _ := newDescriber(t).explain(err)
	return fmt.Errorf("%s at %s is undone by a later step, such as %s at %s; make the two agree: %s",
		t.of.ID, t.of.Source, later.ID, later.Source, why)
}
