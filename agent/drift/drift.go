// Package drift notices when what a plan manages is changed between runs. An event or a probe only
// makes a step a suspect. A dry run of the suspects says which have drifted, and a run of
// just those repairs them. The caller does the running.
package drift

import (
	"log/slog"
	"slices"
	"time"

	"simmer/agent/control"
	"simmer/agent/drift/probe"
	"simmer/runner/converge"
	"simmer/runner/plan"
)

// pollEvery is how often every path is checked while some folders cannot be watched.
const pollEvery = time.Minute

// A Tracker follows one plan at a time. It is for one goroutine to use.
type Tracker struct {
	log     *slog.Logger
	watcher *watcher
	poller  *probe.Poller
	own     ownWork

	plan    *plan.Plan
	targets []*target
	byKey   map[string]*target
	reached map[string]bool  // by the last run of the whole plan, or as they now are by an earlier one
	unsure  map[*target]bool // those that are to be checked though no event names them
	waiting map[*target]bool
	records map[string]*driftRecord

	postponed map[*target]postponement
	grown     []*target // those with paths that are not watched yet
	remounted []string  // the mount points that have changed, which makes no event

	blind    error // why some folders are not watched
	nextPoll time.Time
}

// A driftRecord is the recent past of a step that has drifted.
type driftRecord struct {
	control.Drift
	open    bool      // it has not been put right
	repeats int       // how many times it has drifted in a row
	last    time.Time // its latest drift, or the end of its hold
}

// New returns a Tracker that watches up to limit folders.
func New(log *slog.Logger, limit int) *Tracker {
	k := &Tracker{log: log, watcher: newWatcher(limit), own: ownWork{left: map[string]stamp{}}, records: map[string]*driftRecord{}}
	k.poller = probe.New("", k.watcher.notify)
	return k
}

// Close ends the watching.
func (k *Tracker) Close() {
	k.watcher.folders.Close()
	k.poller.Close()
}

// Wake delivers when Suspects may have something new.
func (k *Tracker) Wake() <-chan struct{} { return k.watcher.wake }

// Follow turns to a plan. If it is to be run, its events go to Observe, and Follow comes first so
// that an edit during the run is not missed. The steps in earlier are followed even if no run reaches them.
func (k *Tracker) Follow(p *plan.Plan, earlier control.Progress) {
	k.plan, k.targets = p, targetsOf(p)
	k.byKey, k.reached, k.waiting = map[string]*target{}, map[string]bool{}, map[*target]bool{}
	k.own, k.postponed, k.grown = ownWork{left: map[string]stamp{}}, map[*target]postponement{}, nil
	k.unsure, k.remounted = map[*target]bool{}, nil
	k.poller.Close()
	k.poller = probe.New("", k.watcher.notify)
	for _, t := range k.targets {
		k.byKey[t.key] = t
		if len(t.things.claims) > 0 {
			t.things.probe = k.poller.Add(t.things.claims)
		}
	}
	k.inherit(earlier)
	k.poller.Start()
	for key, c := range k.records {
		c.open = false
		if k.byKey[key] == nil {
			delete(k.records, key)
		} else if !c.HeldUntil.IsZero() { // the run is its repair, and a next edit is held at once
			c.HeldUntil, c.last = time.Time{}, time.Now()
		}
	}
	// A mount over a watched folder makes no event, so every watch is made anew.
	k.watcher.folders.Forget("/")
	k.watchTargets()
	for path := range k.watcher.take().moved { // the run answers the rest
		k.watcher.changed(path, true)
	}
}

func (k *Tracker) watchTargets() {
	err := k.watcher.watchTargets(k.targets)
	if err != nil && k.blind == nil {
		k.log.Warn("some paths cannot be watched, so all are checked each minute", "error", err)
		k.nextPoll = time.Now()
	}
	k.blind = err
}

// Observe takes the events of a run of the plan, or of a repair. Only a step that a run has
// got through is followed, so a repair never passes a failure.
func (k *Tracker) Observe(e converge.Event, dry bool) {
	var t *target
	if e.Kind == converge.Started || e.Kind == converge.Finished {
		t = k.byKey[e.Step.Key]
	}
	if t != nil && e.Step.HeldUp {
		t = nil
	}
	if t != nil {
		k.observeStep(e, t, dry)
	}
	k.own.observe(e, t, dry)
}

// observeStep takes the start or the end of t's turn.
func (k *Tracker) observeStep(e converge.Event, t *target, dry bool) {
	if t.things.probe != nil {
		k.observeThings(e, t, dry)
	}
	if e.Kind != converge.Finished {
		return
	}
	if e.Step.NotifiedBy == "" {
		delete(k.unsure, t)
		k.reached[t.key] = k.reached[t.key] || e.Step.Status != converge.Failed
	}
	if t.learn(e.Touched) {
		k.grown = append(k.grown, t)
		k.watcher.notify()
	}
}

// Recheck makes a suspect of each step whose drift has not been repaired.
func (k *Tracker) Recheck() {
	for _, t := range k.targets {
		if c := k.records[t.key]; c != nil && c.open && c.Error == "" {
			c.open, k.waiting[t] = false, true
			k.watcher.notify()
		}
	}
}

// Next returns when Suspects will have something with no event, or the zero time.
func (k *Tracker) Next() (next time.Time) {
	if k.blind != nil {
		next = k.nextPoll
	}
	for t := range k.waiting {
		if until := k.records[t.key].HeldUntil; !until.IsZero() && (next.IsZero() || until.Before(next)) {
			next = until
		}
	}
	for _, p := range k.postponed {
		if next.IsZero() || p.until.Before(next) {
			next = p.until
		}
	}
	return next
}

// A Check is some steps that may have drifted, or have.
type Check struct {
	// Plan runs just those steps, in order, with their notifications.
	Plan    *plan.Plan
	targets []*target
}

func (k *Tracker) check(targets []*target) *Check {
	if len(targets) == 0 {
		return nil
	}
	chosen := map[*plan.Step][]string{}
	for _, t := range targets {
		chosen[t.step] = t.step.Actions
		if !t.pathsChanged {
			chosen[t.step] = t.upkeep()
		}
	}
	return &Check{narrow(k.plan, chosen), targets}
}

// BeyondFiles reports whether some of its steps manage things other than paths.
func (c *Check) BeyondFiles() bool {
	return slices.ContainsFunc(c.targets, func(t *target) bool { return t.things.probe != nil })
}

// Suspects returns the steps that are worth a dry run, or nil.
func (k *Tracker) Suspects(now time.Time) *Check {
	seen := k.watcher.take()
	changedThings := k.changedThings()
	for _, point := range k.remounted {
		seen.moved[point] = true
		k.doubtWithin(point)
	}
	k.remounted = nil
	all := seen.lost != nil || k.blind != nil && !now.Before(k.nextPoll)
	if seen.lost != nil {
		k.log.Warn("some file events were lost, so everything is checked", "error", seen.lost)
		k.watcher.folders.Forget("/")
	}
	for path := range seen.moved {
		k.watcher.folders.Forget(path)
	}
	if all || len(seen.moved) > 0 || len(k.grown) > 0 {
		k.watchTargets()
	}
	for _, t := range k.grown { // it may have been changed before it was watched
		seen.suspects[t] = seen.suspects[t] || !k.own.explains(t)
	}
	k.grown = nil
	if all {
		k.nextPoll = now.Add(pollEvery)
	}
	var suspects []*target
	for _, t := range k.targets {
		inside, suspect := seen.suspects[t]
		suspect = k.reached[t.key] && len(t.paths) > 0 && (suspect || all || k.unsure[t]) && (inside || !k.own.explains(t))
		t.pathsChanged = t.pathsChanged || suspect
		c := k.records[t.key]
		p, postponed := k.postponed[t]
		switch {
		case postponed && now.Before(p.until) && p.until.Sub(now) <= longestDelay:
		case postponed:
			p.until = now.Add(longestDelay) // in case the dry run cannot judge it
			k.postponed[t] = p
			suspects = append(suspects, t)
		case !suspect && !changedThings[t] && !k.waiting[t]:
		case c != nil && now.Before(c.HeldUntil) && c.HeldUntil.Sub(now) <= longestHold:
			k.waiting[t] = true
		default:
			delete(k.waiting, t)
			suspects = append(suspects, t)
		}
	}
	clear(k.unsure)
	return k.check(suspects)
}

// Describe fills in what a status says of drift.
func (k *Tracker) Describe(s *control.Status) {
	s.Watched, s.WatchedThings, s.Drifted, s.WatchErr = 0, 0, nil, ""
	for _, t := range k.targets {
		if k.reached[t.key] {
			s.Watched += len(t.paths)
			s.WatchedThings += len(t.things.claims)
		}
		if p, postponed := k.postponed[t]; postponed {
			s.Drifted = append(s.Drifted, control.Drift{Resource: t.key, Since: p.since, Error: "its repair waits, since " + p.reason})
		} else if c := k.records[t.key]; c != nil && c.open {
			s.Drifted = append(s.Drifted, c.Drift)
		}
	}
	s.Drifted = slices.Clip(s.Drifted)
	if k.blind != nil {
		s.WatchErr = k.blind.Error()
	}
}
