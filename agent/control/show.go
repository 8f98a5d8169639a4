package control

import (
	"fmt"
	"strings"
	"time"

	"simmer/internal/terminal"
	"simmer/runner/history"
	"simmer/runner/report"
)

// Show prints a status, with what needs a person in capitals.
func Show(c *report.Console, s Status, now time.Time) {
	row := func(style terminal.Style, label, format string, args ...any) {
		for line := range strings.SplitSeq(strings.TrimRight(fmt.Sprintf(format, args...), "\n"), "\n") {
			fmt.Fprintln(c.Out, c.Colors.Paint(style, fmt.Sprintf("%-10s", label))+terminal.Safe(line))
			label = ""
		}
	}
	when := func(t time.Time) string {
		gap, text := now.Sub(t).Round(time.Second), t.Local().Format(time.DateTime)
		if gap < 0 {
			return fmt.Sprintf("%s (in %v)", text, -gap)
		}
		return fmt.Sprintf("%s (%v ago)", text, gap)
	}
	const plain = terminal.Faint
	if s.Node != "" {
		row(plain, "Node", "%s", s.Node)
	}
	switch {
	case s.Died:
		row(terminal.Red, "DEAD", "the agent is not running, and did not stop in good order")
	case s.State == Stopped:
		row(plain, "Agent", "not running")
	default:
		row(plain, "Agent", "%s since %s, process %d, version %s", s.State, when(s.Since), s.PID, s.Version)
	}
	for _, pause := range s.Pauses {
		row(terminal.Yellow, "PAUSED", "%v", &pause)
	}
	if !s.FrozenUntil.IsZero() {
		row(terminal.Yellow, "FROZEN", "runs only report until %s", when(s.FrozenUntil))
	}
	for _, r := range [][2]string{{"Source", s.Source}, {"Revision", s.Captioned(history.Short(s.Revision))}, {"Pinned", s.Pin}} {
		if r[1] != "" {
			row(plain, r[0], "%s", r[1])
		}
	}
	if s.Stale != "" {
		since := ""
		if !s.StaleSince.IsZero() {
			since = " since " + when(s.StaleSince)
		}
		row(terminal.Red, "STALE", "on the last good revision%s, because:\n%s", since, s.Stale)
	}
	if s.Unhealthy != "" {
		row(terminal.Red, "UNHEALTHY", "%s", s.Unhealthy)
	}
	if s.ConfigErr != "" {
		row(terminal.Red, "CONFIG", "the new settings were refused, and the old ones hold:\n%s", s.ConfigErr)
	}
	if f := s.Fleet; f != nil && f.Error != "" {
		row(terminal.Red, "FLEET", "out of touch with %s since %s:\n%s", f.Name, when(f.Since), f.Error)
	} else if f != nil {
		row(plain, "Fleet", "%s", f.Name)
	}
	r := s.LastRun
	if r == nil {
		row(plain, "Last run", "none is recorded")
	} else {
		row(plain, "Last run", "%s, %s: %s", when(r.Began), r.Cause, r.Outcome())
	}
	if r != nil && !r.OK() && !r.OnlyWaits() {
		row(terminal.Red, "FAILED", "%s in a row; the last:\n%s", terminal.Count(max(s.Failures, 1), "run"), r.Failure())
		if !s.LastSuccess.IsZero() {
			row(plain, "Last good", "%s", when(s.LastSuccess))
		}
	}
	if r := s.LastRun; r != nil && r.Result != nil {
		for _, w := range r.Result.Waiting {
			row(terminal.Yellow, "WAITING", "for the throttle %s: %s", w.Throttle, w.Reason)
		}
		for _, name := range r.Result.Holding {
			row(terminal.Yellow, "HOLDING", "a slot of the throttle %s", name)
		}
		for _, orphan := range r.Result.Orphans {
			if orphan.Status != "removed" {
				row(terminal.Yellow, "ORPHAN", "%s, declared by %s", orphan.Label(), orphan.Source)
			}
		}
	}
	for _, debt := range s.Owed {
		row(terminal.Yellow, "OWED", "%s of %s, since %s changed", debt.Action, debt.Target, debt.Cause)
	}
	for _, thing := range s.Unmanaged {
		row(terminal.Yellow, "UNMANAGED", "%s, created by %s", thing.Label(), thing.Source)
	}
	if s.Overdue(now) {
		row(terminal.Red, "OVERDUE", "a run was due at %s, by %s", when(s.NextRun), s.Schedule)
	} else if !s.NextRun.IsZero() && s.State != Stopped {
		row(plain, "Next run", "%s, by %s", when(s.NextRun), s.Schedule)
	}
	if s.DriftMode != "" {
		watched := terminal.Count(s.Watched, "path")
		if s.WatchedThings > 0 {
			watched += " and " + terminal.Count(s.WatchedThings, "other thing")
		}
		row(plain, "Drift", "%s, watching %s", s.DriftMode, watched)
	}
	if s.WatchErr != "" {
		row(terminal.Yellow, "POLLING", "%s", s.WatchErr)
	}
	for _, d := range s.Drifted {
		switch {
		case !d.HeldUntil.IsZero():
			row(terminal.Red, "FIGHT", "%s keeps being changed by something else; left alone until %s", d.Resource, when(d.HeldUntil))
		case d.Error != "":
			row(terminal.Red, "DRIFTED", "%s since %s: %s", d.Resource, when(d.Since), d.Error)
		default:
			row(terminal.Yellow, "DRIFTED", "%s since %s", d.Resource, when(d.Since))
		}
	}
}
