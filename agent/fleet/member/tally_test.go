package member

import (
	"fmt"
	"strings"
	"testing"

	"simmer/agent/fleet"
)

// TestTally plays rollouts to node a, and then to b and c, in which a stage has 660 seconds.
// A moment gives the phase of each node that has reported.
func TestTally(t *testing.T) {
	type moment struct {
		seconds     int
		nodes, want string
	}
	for name, moments := range map[string][]moment{
		"stage by stage": {
			{1, "a:soaking", "running 1"},
			{2, "a:passed", "running 2"},
			{3, "a:passed b:passed", "running 2"},
			{4, "a:passed b:passed c:passed", "done 2"},
		},
		"a failure halts it":          {{1, "a:failed", "halted 1 a"}},
		"an earlier stage fails late": {{1, "a:passed", "running 2"}, {2, "a:failed b:passed c:passed", "halted 2 a"}},
		"a failure is not taken back": {{1, "b:failed", "running 1"}, {2, "a:passed b:passed", "running 2"}, {3, "", "halted 2 b"}},
		"a node never begins":         {{659, "", "running 1"}, {660, "", "halted 1 a"}},
		"getting further buys time":   {{600, "a:converging", "running 1"}, {1259, "", "running 1"}, {1260, "", "halted 1 a"}},
		"going in circles buys none": {
			{0, "a:soaking", "running 1"},
			{300, "a:converging", "running 1"},
			{600, "a:soaking", "running 1"},
			{660, "a:soaking", "halted 1 a"},
		},
		"a node passes and falls silent": {{0, "a:passed a:silent", "running 1"}, {660, "a:silent", "halted 1 a"}},
		"a node is forgotten":            {{1, "a:passed", "running 2"}, {2, "b:passed c:forgotten", "done 2"}},
		"the canary is forgotten":        {{1, "a:forgotten", "halted 1"}},
		"a report of another rollout":    {{1, "a:outdated", "running 1"}},
	} {
		t.Run(name, func(t *testing.T) {
			targets := map[string]*fleet.Target{
				"a": nil, // it cannot be read
				"b": {Rollout: 7, Stage: 1}, "c": {Rollout: 7, Stage: 1},
				"paused": {Rollout: 7, Stage: 2}, "unselected": {},
			}
			tally := newTally(viewOf(fleet.Running, 0).course, targets, start)
			for _, m := range moments {
				targeted, alive, reports := observed(targets, m.nodes)
				tally.observe(targeted, alive, reports, at(m.seconds))
				next, news := tally.decide(at(m.seconds))
				if news {
					tally.advance(next, at(m.seconds))
				}
				got := fmt.Sprint(next.State, " ", next.Stage+1)
				for _, failure := range next.Failures {
					got += " " + failure.Node
				}
				if got != m.want {
					t.Fatalf("at %d s with %q: got %s, want %s", m.seconds, m.nodes, got, m.want)
				}
			}
		})
	}
}

func observed(targets map[string]*fleet.Target, nodes string) (targeted, alive map[string]bool, reports map[string]*fleet.Report) {
	targeted, alive, reports = map[string]bool{}, map[string]bool{}, map[string]*fleet.Report{}
	for name := range targets {
		targeted[name], alive[name] = true, true
	}
	for _, word := range strings.Fields(nodes) {
		switch name, phase, _ := strings.Cut(word, ":"); phase {
		case "silent":
			alive[name] = false
		case "forgotten":
			targeted[name] = false
		case "outdated":
			reports[name] = &fleet.Report{Rollout: 6, Phase: fleet.Passed}
		default:
			reports[name] = &fleet.Report{Rollout: 7, Phase: phase}
		}
	}
	return targeted, alive, reports
}
