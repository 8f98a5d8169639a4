package schedule

import (
	"testing"
	"time"
)

// FuzzSchedule checks that a schedule which is accepted has a next time, and that this lies ahead.
func FuzzSchedule(f *testing.F) {
	f.Add("TZ=Europe/Berlin 30 2 */3 1-6 mon,fri", uint32(1711846800))
	f.Add("@every 90m", uint32(0))
	f.Fuzz(func(t *testing.T, text string, seconds uint32) {
		_, _ = parseWindow(text)
		now := time.Unix(int64(seconds>>1), 0)
		if s, err := Parse(text); err == nil && !s.Next(now).After(now) {
			t.Errorf("after %v, %q comes at %v", now, text, s.Next(now))
		}
	})
}
