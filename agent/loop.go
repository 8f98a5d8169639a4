package agent

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"time"

	"simmer/agent/control"
	"simmer/agent/drift"
	"simmer/agent/fleet/member"
	"simmer/agent/schedule"
	"simmer/runner"
)

// longestSleep bounds how late a jump of the clock is noticed. Timers do not follow one.
const longestSleep = 30 * time.Second

// A loop is the goroutine that runs, and what only it may touch.
type loop struct {
	*Agent
	soft, hard context.Context // the first ends a run between steps, and the second at once
	self       *self
	reports    *reporter

	conf      *Config
	timetable schedule.Timetable
	owed      string // the cause of a run that is due whatever the timetable says
	missed    bool   // a pause or a freeze window has held back a run
	retrying  bool   // a repair has failed, and the timetable has a run for that

	fleet          *member.Member // nil without one
	endHealthWatch func()         // nil unless the agent itself tries the health checks

	tracker   *drift.Tracker // nil if drift is off
	followed  *runner.Run    // what the tracker follows
	applied   bool           // it has been run, and not only as a dry run
	watching  bool           // there has been a run or a watchPast since the watching last had to begin anew
	unwatched string         // why the last watchPast failed, until a plan is followed
	past      control.Applied
}

// run returns once soft has ended, or with ErrReplaced.
func (l *loop) run() error {
	defer l.stopTracking()
	defer l.leaveFleet()
	defer l.stopHealth()
	l.adopt()
	if l.conf.RunAtStart {
		l.owed = "start"
	}
	timer := time.NewTimer(longestSleep)
	defer timer.Stop()
	for l.soft.Err() == nil {
		l.adopt()
		if l.self.replaced(l.hard, l.conf.Log) && l.soft.Err() == nil {
			return ErrReplaced
		}
		wake := l.runWhatIsDue(time.Now())
		timer.Reset(min(time.Until(wake), longestSleep))
		var drifting <-chan struct{}
		if l.tracker != nil {
			drifting = l.tracker.Wake()
		}
		select {
		case <-l.soft.Done():
		case <-timer.C:
		case <-l.wakeUps:
		case r := <-l.requests:
			l.adopt()
			l.answer(r)
		case <-drifting:
			l.settle()
			l.checkDrift()
		}
	}
	return nil
}

// adopt takes up the latest settings.
func (l *loop) adopt() {
	old, c := l.conf, l.config.Load()
	if c == old {
		return
	}
	l.conf = c
	s, _ := l.Status()
	// A reload that leaves the schedule alone must not put off a run that is due.
	offset := schedule.Offset(c.Node, c.Splay)
	if t := &l.timetable; old == nil || t.Schedule.String() != c.Schedule.String() || t.Offset != offset || t.Backoff != c.Backoff {
		l.timetable = schedule.Timetable{Schedule: c.Schedule, Offset: offset, Backoff: c.Backoff}
		l.timetable.Plan(time.Now(), s.Failures)
	}
	if old == nil || old.Drift != c.Drift || old.WatchLimit != c.WatchLimit || old.Source != c.Source {
		l.stopTracking()
		if c.Drift != Off {
			l.tracker = drift.New(c.Log, c.WatchLimit)
		}
		if old != nil && c.Drift != Off && c.RunAtStart {
			l.owed = "reload"
		}
	}
	if old == nil || old.Source != c.Source {
		l.loadPast()
	}
	if old == nil || !reflect.DeepEqual(old.Fleet.Config(), c.Fleet.Config()) {
		l.joinFleet()
		if old != nil && c.RunAtStart { // the plan may search, and only a run can say what to publish
			l.owed = "reload"
		}
	}
	l.update(func(s *control.Status) { s.Source, s.Schedule, s.DriftMode = c.Source, c.Schedule.String(), c.Drift })
}

func (l *loop) joinFleet() {
	l.leaveFleet()
	l.watching = false
	if l.conf.Fleet != nil {
		l.stopHealth()
		l.fleet = member.Start(l.conf.Fleet, l.Agent)
	}
}

func (l *loop) leaveFleet() {
	if l.fleet != nil {
		l.fleet.Stop()
	}
	l.fleet = nil
}

func (l *loop) stopTracking() {
	if l.tracker != nil {
		l.tracker.Close()
	}
	if l.followed != nil {
		l.followed.Close()
	}
	l.tracker, l.followed = nil, nil
	l.applied, l.watching = false, false
}

// held says why nothing may change now, or returns "".
func (l *loop) held(now time.Time) (why string, paused bool) {
	var pause *control.Pause
	until := l.config.Load().Freeze.Until(now)
	l.update(func(s *control.Status) {
		s.SetPauses(s.Pauses.Holding(now))
		pause, s.FrozenUntil = s.Paused, until
	})
	switch {
	case pause != nil:
		return "the agent is " + pause.String(), true
	case !until.IsZero():
		return "a freeze window lasts until " + until.Local().Format(time.DateTime), false
	}
	return "", false
}

// runWhatIsDue does what is due, and returns when to look again.
func (l *loop) runWhatIsDue(now time.Time) (wake time.Time) {
	why, paused := l.held(now)
	cause := l.owed
	switch due, retry := l.timetable.Due(now); {
	case cause != "":
	case !now.Before(due) && retry:
		cause = "retry"
	case !now.Before(due):
		cause = "schedule"
	case why == "" && l.missed:
		cause = "resume"
	}
	if !l.watching && (cause == "" || why != "") {
		l.watchPast(paused)
		return now
	}
	l.owed = ""
	switch {
	case cause != "" && paused:
		l.conf.Log.Info("skipping a run, since "+why, "cause", cause)
		l.missed = true
		l.timetable.Plan(now, 0)
	case cause != "":
		l.converge(&request{Request: control.Request{Reason: why}}, cause, why != "")
		return now
	case l.tracker != nil && !l.tracker.Next().IsZero() && !now.Before(l.tracker.Next()):
		l.checkDrift()
		return now
	}
	wake, _ = l.timetable.Due(now)
	l.describe()
	s, _ := l.Status()
	others := []time.Time{s.FrozenUntil}
	for _, pause := range s.Pauses {
		others = append(others, pause.Until)
	}
	if l.tracker != nil {
		others = append(others, l.tracker.Next())
	}
	for _, t := range others {
		if !t.IsZero() && t.Before(wake) {
			wake = t
		}
	}
	return wake
}

// describe brings the status up to date with what only the loop knows.
func (l *loop) describe() {
	l.update(func(s *control.Status) {
		s.NextRun, _ = l.timetable.Due(time.Now())
		if l.tracker != nil {
			l.tracker.Describe(s)
			s.WatchErr = cmp.Or(l.unwatched, s.WatchErr)
		} else {
			s.Watched, s.WatchedThings, s.Drifted, s.WatchErr = 0, 0, nil, ""
		}
	})
}

func (l *loop) answer(r *request) {
	defer close(r.done)
	if why, _ := l.held(time.Now()); why != "" && !r.Force && !r.DryRun {
		r.err = fmt.Errorf("%w: %s; add --force to run all the same, or --dry-run", control.ErrHeld, why)
		return
	}
	r.record = l.converge(r, cmp.Or(r.Cause, "trigger"), false)
}
