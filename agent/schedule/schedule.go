// Package schedule says when the agent runs, and when it may change nothing. It is
// arithmetic on times that it is given, and reads no clock but to check an expression.
package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// everyHour has a bit for each hour of a cron expression's day.
const everyHour = 1<<24 - 1

// A Schedule is a cron expression or an interval. It is a flag's value, so that a
// mistake in one is reported where it was written.
type Schedule struct {
	text  string
	every time.Duration
	cron  *cron.SpecSchedule
	zone  *time.Location
}

// Parse reads "@every 30m", "@daily" and its like, or five cron fields. "TZ=ZONE" may
// come first. Its error continues a sentence that starts with "It".
func Parse(text string) (Schedule, error) {
	s, fields := Schedule{text: text, zone: time.Local}, strings.Fields(text)
	if len(fields) > 0 {
		if key, name, found := strings.Cut(fields[0], "="); found && (key == "TZ" || key == "CRON_TZ") {
			zone, err := time.LoadLocation(name)
			if err != nil || name == "" {
				return s, fmt.Errorf("names the unknown time zone %q; write one such as Europe/Berlin, and install tzdata", name)
			}
			s.zone, fields = zone, fields[1:]
		}
	}
	switch {
	case len(fields) > 0 && fields[0] == "@every":
		s.every, _ = time.ParseDuration(strings.Join(fields[1:], " ")) // a mistake leaves zero
		if s.every < time.Second {
			return s, errors.New(`needs an interval of a second or more, as in "@every 30m"`)
		}
		return s, nil
	// The parser panics on a zone that nothing follows, so it is shown none.
	case len(fields) != 5 && (len(fields) != 1 || fields[0][0] != '@'), strings.Contains(fields[0], "="):
		return s, errors.New(`needs five cron fields, as in "TZ=UTC 30 2 * * *", or an interval, as in "@every 30m"`)
	}
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return s, fmt.Errorf("is no cron expression: %w", err)
	}
	s.cron = parsed.(*cron.SpecSchedule)
	s.cron.Location = time.UTC
	if s.steady() {
		s.cron.Location = s.zone
	}
	if s.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return s, errors.New("names a day that never comes")
	}
	return s, nil
}

// steady reports whether s is a rhythm, and not an appointment at some hour of the day.
func (s Schedule) steady() bool { return s.cron == nil || s.cron.Hour&everyHour == everyHour }

// Next returns the first time of s after t. An hour of the day comes once on the days
// when the clocks change: at the change if they skip it, and the first time if they repeat it.
func (s Schedule) Next(t time.Time) time.Time {
	switch {
	case s.cron == nil:
		return t.Truncate(s.every).Add(s.every)
	case s.steady():
		return s.cron.Next(t)
	}
	_, offset := t.In(s.zone).Zone()
	for dial := t.UTC().Add(time.Duration(offset) * time.Second); ; {
		if dial = s.cron.Next(dial); dial.IsZero() {
			return dial
		}
		if next := s.firstShowing(dial); next.After(t) {
			return next
		}
	}
}

// firstShowing returns when the zone's clocks first show dial, or pass it.
func (s Schedule) firstShowing(dial time.Time) time.Time {
	var t time.Time
	for _, side := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := dial.Add(side).In(s.zone).Zone()
		t = dial.Add(-time.Duration(offset) * time.Second).In(s.zone)
		if _, actual := t.Zone(); actual == offset {
			return t
		}
	}
	_, change := t.ZoneBounds()
	return change
}

func (s Schedule) String() string { return s.text }

// Type implements pflag.Value.
func (Schedule) Type() string { return "schedule" }

// Set implements pflag.Value.
func (s *Schedule) Set(text string) error {
	parsed, err := Parse(text)
	if err == nil {
		*s = parsed
	}
	return err
}

// Every returns the Schedule of an interval.
func Every(interval time.Duration) Schedule {
	text := interval.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	return Schedule{text: "@every " + text, every: interval}
}
