package converge

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"simmer/providers"
	"simmer/providers/host"
	"simmer/runner/plan"
)

// Working ahead does not show in what a run does. Only providers that read nothing
// but files are asked early, and any change discards their answers. All of it happens
// while the run itself waits, so nothing is shared with a step in progress.
const (
	leastBatch = 32
	mostBatch  = 2048
	mostStaged = 128
	// staleAfter bounds how old an answer may be, in case something else is changing files.
	staleAfter = 100 * time.Millisecond
)

// A lookahead inspects the steps to come, and stages their new files.
type lookahead struct {
	providers   *providers.Registry
	machine     *host.Machine
	journal     host.Journal
	effects     *effects
	secretFiles *secretFiles

	// steps is the main order with parts in place of their wholes. A nil stands for
	// anything that could see or do more than files, which staging does not pass.
	steps []*plan.Step
	at    int // the last one whose turn has come

	from    int    // where settled starts
	settled []bool // which steps had nothing to do
	asOf    int    // the length of the history then
	read    time.Time
	streak  int // the steps that have had nothing to do since the last change
}

// foreseeable reports whether s takes one action, by reading files alone.
func (a *lookahead) foreseeable(s *plan.Step) bool {
	if len(s.Actions) != 1 || s.Parts != nil || len(s.OnlyIf)+len(s.NotIf)+len(s.Overrides) > 0 {
		return false
	}
	p := a.providers.Find(s.Provider)
	return p != nil && p.ReadsOnlyFiles != nil && p.ReadsOnlyFiles(s.Actions[0], s.Props.Map()) && !s.Props.HasDeferred()
}

func (a *lookahead) lineUp(steps []*plan.Step) {
	for _, s := range steps {
		notifiesAtOnce := slices.ContainsFunc(s.Notifies, func(n plan.Notification) bool { return n.Timing.AtOnce() })
		foreseeable := a.foreseeable(s)
		// Nothing is staged for a step before it has its slot.
		if notifiesAtOnce || s.Throttles != nil || !foreseeable && (s.Parts == nil || s.Super != nil || len(s.OnlyIf)+len(s.NotIf) > 0) {
			a.steps = append(a.steps, nil)
		}
		if foreseeable {
			a.steps = append(a.steps, s)
		}
		for i := 0; i < len(s.Actions) && s.Parts != nil; i++ {
			if parts, expanded := s.Parts[s.Actions[i]]; expanded && !slices.Contains(s.Super, s.Actions[i]) {
				a.lineUp(parts)
			} else {
				a.steps = append(a.steps, nil)
			}
		}
		if notifiesAtOnce {
			a.steps = append(a.steps, nil)
		}
	}
}

// arrive finds s among the steps to come, and reports whether it is there.
func (a *lookahead) arrive(s *plan.Step) bool {
	if s.Parts != nil {
		return false
	}
	for i := a.at; i < len(a.steps); i++ {
		if a.steps[i] == s {
			a.at = i
			return true
		}
		if i == a.at+1 && !a.foreseeable(s) { // most turns are found at once, and need no such check
			break
		}
	}
	return false
}

// isSettled reports whether the step that has arrived is known to have nothing to do.
func (a *lookahead) isSettled(ctx context.Context, run providers.Run, now time.Time) bool {
	if a.asOf != len(a.effects.history) {
		a.settled, a.asOf, a.streak = nil, len(a.effects.history), 0
	}
	a.streak++
	if a.at >= a.from+len(a.settled) || now.Sub(a.read) > staleAfter {
		// In a run that keeps changing things, most of what is read ahead would be wasted.
		a.settled = nil
		if a.streak < leastBatch/4 && len(a.effects.history) > 0 {
			return false
		}
		a.readAhead(ctx, run, min(max(leastBatch, 8*a.streak), mostBatch))
	}
	return a.settled[a.at-a.from]
}

func (a *lookahead) readAhead(ctx context.Context, run providers.Run, count int) {
	const chunk = 8
	batch := a.steps[a.at:min(a.at+count, len(a.steps))]
	a.from, a.settled = a.at, make([]bool, len(batch))
	var next atomic.Int64
	work := func() {
		view := a.machine.Ahead()
		for first := int(next.Add(chunk)) - chunk; first < len(batch); first = int(next.Add(chunk)) - chunk {
			for i := first; i < min(first+chunk, len(batch)); i++ {
				if batch[i] != nil {
					proposals, err := a.peek(ctx, run, view, batch[i])
					a.settled[i] = err == nil && len(proposals) == 0
				}
			}
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(batch)/chunk, 8) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
	a.read = time.Now()
}

// peek returns what a foreseeable step would propose now.
func (a *lookahead) peek(ctx context.Context, run providers.Run, view *host.View, s *plan.Step) ([]providers.Proposal, error) {
	return (&providers.Turn{
		Resource: providers.Resource{ID: s.ID, Type: s.Type, Name: s.Name, Props: s.Props.Map()},
		Run:      run, Action: s.Actions[0], Host: view,
	}).Inspect(ctx, a.providers.Find(s.Provider))
}

// stage has the new file that the current step is about to write share its sync with
// those that directly follow.
func (a *lookahead) stage(ctx context.Context, run providers.Run, first host.Write) {
	if a.machine.Staged(first.Path) || !host.CanStage(first) {
		return
	}
	view := a.machine.Ahead()
	isNew := func(path string) bool {
		have, err := view.Stat(path)
		return err == nil && !have.Exists()
	}
	if !isNew(first.Path) {
		return
	}
	writes, rest := []host.Write{first}, a.steps[a.at+1:]
	for _, s := range rest[:min(len(rest), mostStaged-1)] {
		if s == nil {
			break
		}
		proposals, err := a.peek(ctx, run, view, s)
		if err == nil && len(proposals) == 0 {
			continue
		}
		if err != nil || len(proposals) > 1 {
			break
		}
		change, _ := a.secretFiles.protect(s, proposals[0].Change)
		write, ok := change.Op.(host.Write)
		if !ok || !host.CanStage(write) || !isNew(write.Path) {
			break
		}
		writes = append(writes, write)
	}
	if len(writes) > 1 {
		a.machine.Stage(ctx, writes, a.journal)
	}
}
