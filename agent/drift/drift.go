// Package drift notices when what a plan manages is changed between runs. An event only
// makes a step a suspect. A dry run of the suspects says which have drifted, and a run of
// just those repairs them. The caller does the running.
package drift

import (
	"log/slog"
	"slices"
	"sync"
	"time"

	"simmer/agent/control"
	"simmer/agent/schedule"
	"simmer/runner/converge"
	"simmer/runner/plan"
)

const (
	// pollEvery is how often everything is checked while some folders cannot be watched.
	pollEvery = time.Minute
	// A step is fought over once it has drifted so many times, each within calm of the last.
	fightAfter  = 5
	calm        = time.Minute
	firstHold   = 10 * time.Second
	longestHold = 30 * time.Minute
)

// A Tracker follows one plan at a time. It is for one goroutine to use.
type Tracker struct {
	log     *slog.Logger
	watcher *watcher
	own     ownWork

	plan    *plan.Plan
	targets []*target
	byKey   map[string]*target
	reached map[string]bool // by the last run of the whole plan
	waiting map[*target]bool
	records map[string]*driftRecord

	postponed map[*target]postponement
	grown     []*target // those with paths that are not watched yet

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
	return &Tracker{log: log, watcher: newWatcher(limit), own: ownWork{left: map[string]stamp{}}, records: map[string]*driftRecord{}}
}

// Close ends the watching.
func (k *Tracker) Close() { k.watcher.folders.Close() }

// Wake delivers when Suspects may have something new.
func (k *Tracker) Wake() <-chan struct{} { return k.watcher.wake }

// Follow turns to a plan that is about to be run whole, with its events given to Observe.
// It comes first so that an edit during the run is not missed.
func (k *Tracker) Follow(p *plan.Plan) {
	k.plan, k.targets = p, targetsOf(p)
	k.byKey, k.reached, k.waiting = map[string]*target{}, map[string]bool{}, map[*target]bool{}
	k.own, k.postponed, k.grown = ownWork{left: map[string]stamp{}}, map[*target]postponement{}, nil
	for _, t := range k.targets {
		k.byKey[t.key] = t
	}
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

// Observe takes the events of a run of the whole plan, or of a repair. Only a step that
// such a run has got through is followed, so a repair never passes a failure.
func (k *Tracker) Observe(e converge.Event, dry bool) {
	var t *target
	if e.Kind == converge.Finished {
		t = k.byKey[e.Step.Key]
	}
	if t != nil && e.Step.NotifiedBy == "" && e.Step.Status != converge.Failed && !e.Step.HeldUp {
		k.reached[t.key] = true
	}
	if t != nil && t.learn(e.Touched) {
		k.grown = append(k.grown, t)
		k.watcher.notify()
	}
	k.own.observe(e, t, dry)
}

// Next returns when Suspects will have something with no event, or the zero time.
func (k *Tracker) Next() (next time.Time) {
	if k.blind != nil {
		next = k.nextPoll
	}
	for t := range k.waiting {
		if until := k.records[t.key].HeldUntil; next.IsZero() || until.Before(next) {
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
	chosen := map[*plan.Step]bool{}
	for _, t := range targets {
		chosen[t.step] = true
	}
	return &Check{narrow(k.plan, chosen), targets}
}

// Suspects returns the steps that are worth a dry run, or nil.
func (k *Tracker) Suspects(now time.Time) *Check {
	seen := k.watcher.take()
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
		c := k.records[t.key]
		p, postponed := k.postponed[t]
		switch {
		case postponed && now.Before(p.until) && p.until.Sub(now) <= longestDelay:
		case postponed:
			p.until = now.Add(longestDelay) // in case the dry run cannot judge it
			k.postponed[t] = p
			suspects = append(suspects, t)
		case len(t.paths) == 0 || !k.reached[t.key] || !suspect && !all && !k.waiting[t]:
		case c != nil && now.Before(c.HeldUntil) && c.HeldUntil.Sub(now) <= longestHold:
			k.waiting[t] = true
		case inside || k.waiting[t] || !k.own.explains(t):
			delete(k.waiting, t)
			suspects = append(suspects, t)
		}
	}
	return k.check(suspects)
}

// outcomes returns the records of a run's declared actions by key, the worst for each.
func outcomes(steps []*converge.Step, into map[string]*converge.Step) map[string]*converge.Step {
	for _, s := range steps {
		if s.NotifiedBy != "" {
			continue
		}
		if known := into[s.Key]; known == nil || known.Status != converge.Failed && (s.Status == converge.Failed || s.Status == converge.Changed) {
			into[s.Key] = s
		}
		outcomes(s.Parts, into)
	}
	return into
}

// Judge takes the dry run of suspects. It returns those that can be repaired, or nil, and
// whether there is news.
func (k *Tracker) Judge(suspects *Check, dry *converge.Result, now time.Time) (drifted *Check, news bool) {
	found := outcomes(dry.Steps, map[string]*converge.Step{})
	var repairable []*target
	installing := sync.OnceValue(func() string { return packageActivity(now) })
	for _, t := range suspects.targets {
		s, c := found[t.key], k.records[t.key]
		if s == nil || s.HeldUp { // another's failure hides it, and the next event or run will tell
			continue
		}
		if s.Status != converge.Changed && s.Status != converge.Failed {
			delete(k.postponed, t)
			if c != nil {
				c.open, c.HeldUntil = false, time.Time{}
			}
			continue
		}
		if k.postpone(t, s, installing, now) {
			continue
		}
		if c == nil {
			c = &driftRecord{}
			k.records[t.key] = c
		}
		if !c.open {
			c.Since = now
		}
		repeated := c.open && s.Error != "" && s.Error == c.Error
		c.Resource, c.Error, c.open = s.Resource, s.Error, true
		if repeated {
			c.HeldUntil = time.Time{}
			continue
		}
		news = true
		if k.countDrift(c, now) {
			k.waiting[t] = true
		} else if s.Status == converge.Changed {
			repairable = append(repairable, t)
		}
	}
	return k.check(repairable), news
}

// countDrift counts one drift, and reports whether the step is to be left alone for a while.
// When a hold has ended, the step gets one repair before the next and longer one.
func (k *Tracker) countDrift(c *driftRecord, now time.Time) (held bool) {
	if !c.HeldUntil.IsZero() {
		c.HeldUntil, c.last = time.Time{}, now
		return false
	}
	if now.Sub(c.last) >= calm {
		c.repeats = 0
	}
	c.repeats, c.last = c.repeats+1, now
	if c.repeats <= fightAfter {
		return false
	}
	hold := schedule.Backoff{First: firstHold, Most: longestHold}.After(c.repeats - fightAfter)
	c.HeldUntil = now.Add(hold)
	k.log.Warn("something else keeps changing a resource, which is left alone for a while", "resource", c.Resource, "for", hold)
	return true
}

// Repaired takes the run of what had drifted.
func (k *Tracker) Repaired(drifted *Check, result *converge.Result) {
	found := outcomes(result.Steps, map[string]*converge.Step{})
	for _, t := range drifted.targets {
		if s, c := found[t.key], k.records[t.key]; s != nil {
			c.open, c.Error = s.Status == converge.Failed || s.HeldUp, s.Error
		}
	}
}

// Describe fills in what a status says of drift.
func (k *Tracker) Describe(s *control.Status) {
	s.Watched, s.Drifted, s.WatchErr = 0, nil, ""
	for _, t := range k.targets {
		if k.reached[t.key] {
			s.Watched += len(t.paths)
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
