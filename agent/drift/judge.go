package drift

import (
	"sync"
	"time"

	"simmer/agent/schedule"
	"simmer/runner/converge"
)

const (
	// A step is fought over once it has drifted so many times, each within calm of the last.
	fightAfter  = 5
	calm        = time.Minute
	firstHold   = 10 * time.Second
	longestHold = 30 * time.Minute
)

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
			t.pathsChanged = false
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
		// A probe also reports changes to other things of its sort, which say nothing new of this one.
		repeated := c.open && s.Error == c.Error && (s.Error != "" || !t.pathsChanged && c.HeldUntil.IsZero())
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
			t.pathsChanged = t.pathsChanged && c.open
		}
	}
}
