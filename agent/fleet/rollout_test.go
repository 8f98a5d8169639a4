package fleet

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func course(state string, stage int) Course {
	return Course{Rollout: &Rollout{ID: 2, Revision: "new", Base: "base", Stages: []int{1, 2, 2}}, Progress: Progress{Rollout: 2, State: state, Stage: stage}}
}

func TestDestination(t *testing.T) {
	target := func(rollout, stage int, hold bool) *Target {
		return &Target{Rollout: rollout, Stage: stage, To: "new", Home: "home", Hold: hold}
	}
	selective, back := course(Done, 2), course(Halted, 0)
	selective.Selection, back.Rollback = "web1", true
	for name, c := range map[string]struct {
		course     Course
		target     *Target
		here, want string
	}{
		"no rollout yet":                    {Course{}, nil, "here", ""},
		"its stage is open":                 {course(Running, 1), target(2, 1, false), "here", "new"},
		"its stage is not":                  {course(Running, 1), target(2, 2, false), "here", "home"},
		"and it is astray":                  {course(Running, 1), target(2, 2, true), "here", "here"},
		"and has been wiped":                {course(Running, 1), target(2, 2, true), "", "home"},
		"it moved before the halt":          {course(Halted, 1), target(2, 1, false), "new", "new"},
		"it had not moved by the halt":      {course(Halted, 1), target(2, 1, false), "home", "home"},
		"or by the abort":                   {course(Aborted, 1), target(2, 0, false), "home", "home"},
		"it was silent at the start":        {course(Running, 2), target(2, 3, false), "home", "home"},
		"and the rollout is done":           {course(Done, 2), target(2, 3, false), "home", "new"},
		"its rollout never began":           {course(Done, 2), target(3, 0, false), "here", "home"},
		"it is new":                         {course(Running, 2), nil, "", "base"},
		"and the whole fleet has moved":     {course(Done, 2), nil, "base", "new"},
		"and only some have":                {selective, nil, "", "base"},
		"it is late for a halted rollback":  {back, target(2, 3, true), "here", "new"},
		"etcd has lost all but its target":  {Course{}, target(2, 0, true), "here", "here"},
		"it is left out of a later rollout": {course(Done, 2), &Target{Home: "home"}, "here", "home"},
	} {
		got := c.course.Destination(c.target, c.here)
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		// Preparing the next rollout must move nobody, whether or not that then begins.
		if c.target != nil && c.course.Rollout != nil && !c.course.Active() {
			settled := c.course.Settle(c.target)
			settled.Rollout, settled.To = 9, "next"
			if after := c.course.Destination(&settled, c.here); after != got {
				t.Errorf("%s: once settled it belongs on %q, and before on %q", name, after, got)
			}
		}
	}
}

func TestJudge(t *testing.T) {
	// Each word is a node of the stages 0, 1, 1, 2, 2: its phase, then ? if it is silent and ! if it is overdue.
	for _, c := range []struct {
		stage, allowed int
		rollback       bool
		nodes, want    string
	}{
		{0, 0, false, "- - - - -", "no news"},
		{0, 0, false, "soaking - - - -", "no news"},
		{0, 0, false, "passed - - - -", "running 1, 0 failed"},
		{0, 0, false, "passed? - - - -", "no news"},
		{0, 0, false, "passed?! - - - -", "halted 0, 1 failed"},
		{0, 0, false, "passed! - - - -", "running 1, 0 failed"},
		{0, 3, false, "failed - - - -", "halted 0, 1 failed"},
		{1, 0, false, "passed failed soaking - -", "halted 1, 1 failed"},
		{1, 1, false, "passed failed soaking - -", "no news"},
		{1, 1, false, "passed failed passed - -", "running 2, 1 failed"},
		{1, 0, false, "failed passed passed - -", "halted 1, 1 failed"},
		{1, 0, false, "passed passed passed failed -", "running 2, 0 failed"},
		{2, 1, false, "passed failed passed passed converging!", "halted 2, 2 failed"},
		{2, 0, false, "passed passed passed passed passed", "done 2, 0 failed"},
		{0, 0, true, "failed - - - -", "running 1, 1 failed"},
		{2, 0, true, "failed passed passed passed -", "no news"},
		{2, 0, true, "failed passed passed passed passed", "halted 2, 1 failed"},
	} {
		at := course(Running, c.stage)
		at.MaxFailures, at.Rollback = c.allowed, c.rollback
		var nodes []Standing
		for i, word := range strings.Fields(c.nodes) {
			nodes = append(nodes, Standing{
				Node: fmt.Sprint(i), Stage: (i + 1) / 2, Report: Report{Phase: strings.Trim(word, "-?!")},
				Silent: strings.Contains(word, "?"), Overdue: strings.Contains(word, "!"),
			})
		}
		got := "no news"
		if next, news := at.Judge(nodes, time.Now()); news {
			got = fmt.Sprintf("%s %d, %d failed", next.State, next.Stage, next.Failed)
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	if next, _ := course(Running, 0).Judge([]Standing{{Node: "a", Stage: 1}}, time.Now()); next.State != Halted {
		t.Errorf("with its canary forgotten, the rollout is %s at stage %d", next.State, next.Stage)
	}
}
