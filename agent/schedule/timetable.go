package schedule

import (
	"crypto/sha256"
	"encoding/binary"
	"time"
)

// correction is how far back the clock must go to count as having been wrong, so that
// an appointment that has been kept is kept again.
const correction = 3 * time.Hour

// Offset returns a node's share of a splay, which is the same every time.
func Offset(node string, splay time.Duration) time.Duration {
	if splay <= 0 {
		return 0
	}
	sum := sha256.Sum256([]byte(node))
	return time.Duration(binary.BigEndian.Uint64(sum[:]) % uint64(splay)).Truncate(time.Millisecond)
}

// A Backoff spaces out the runs that follow a failure.
type Backoff struct {
	First   time.Duration `flag:"backoff" group:"agent" is:"machine" default:"30s" help:"the wait after a failed run, which doubles with each failure in a row"`
	Most    time.Duration `flag:"max-backoff" group:"agent" is:"machine" default:"15m0s" help:"the longest wait after a failed run"`
	Retries int           `flag:"retries" group:"agent" is:"machine" default:"3" help:"how many times to try a failed run again without waiting for the schedule"`
}

// After returns the wait after so many failures in a row.
func (b Backoff) After(failures int) time.Duration {
	wait := min(b.First, b.Most)
	for ; failures > 1 && wait > 0 && wait < b.Most; failures-- {
		wait += min(wait, b.Most-wait)
	}
	return wait
}

// A Timetable holds the time of one node's next run. It goes by the wall clock, which may jump.
type Timetable struct {
	Schedule Schedule
	Offset   time.Duration
	Backoff  Backoff

	due, seen time.Time
	retry     bool
}

func (t *Timetable) after(now time.Time) time.Time {
	return t.Schedule.Next(now.Add(-t.Offset)).Add(t.Offset)
}

// Plan sets the next run, when the last one has ended as the latest of so many failures.
// Times that have passed are dropped, so however many were missed, one run makes up for them.
func (t *Timetable) Plan(now time.Time, failures int) {
	now = now.Round(0) // a monotonic reading would hide a jump
	t.seen, t.retry = now, failures > 0 && failures <= t.Backoff.Retries
	if failures > 0 {
		now = now.Add(t.Backoff.After(failures))
	}
	t.due = now
	if !t.retry {
		t.due = t.after(now)
	}
}

// Due returns the time of the next run, and whether it is a retry.
func (t *Timetable) Due(now time.Time) (due time.Time, retry bool) {
	now = now.Round(0)
	switch back := t.seen.Sub(now); {
	case back <= 0:
	case t.retry:
		t.due = t.due.Add(-back)
	case t.Schedule.steady() || back > correction:
		t.due = t.after(now)
	}
	t.seen = now
	return t.due, t.retry
}
