package schedule

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"
)

func at(t *testing.T, text string) time.Time {
	t.Helper()
	when, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		t.Fatal(err)
	}
	return when
}

func parsed(t *testing.T, text string) Schedule {
	t.Helper()
	s, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestNext(t *testing.T) {
	for name, c := range map[string]struct {
		schedule, from string
		want           []string // in UTC
	}{
		"a skipped 02:30 comes at the change": {"TZ=Europe/Berlin 30 2 * * *", "2026-03-28 00:00", []string{"03-28 01:30", "03-29 01:00", "03-30 00:30"}},
		"a repeated 02:30 comes once":         {"TZ=Europe/Berlin 30 2 * * *", "2026-10-24 00:00", []string{"10-24 00:30", "10-25 00:30", "10-26 01:30"}},
		"from inside the repeated hour":       {"TZ=Europe/Berlin 30 2 * * *", "2026-10-25 01:10", []string{"10-26 01:30"}},
		"west of Greenwich, in spring":        {"CRON_TZ=America/New_York 30 2 * * *", "2026-03-07 12:00", []string{"03-08 07:00", "03-09 06:30"}},
		"west of Greenwich, in autumn":        {"TZ=America/New_York 30 1 * * *", "2026-10-31 12:00", []string{"11-01 05:30", "11-02 06:30"}},
		"a skipped midnight":                  {"TZ=America/Santiago @daily", "2026-09-05 12:00", []string{"09-06 04:00", "09-07 03:00"}},
		"several skipped times are one":       {"TZ=Europe/Berlin 10,40 2 * * *", "2026-03-29 00:00", []string{"03-29 01:00", "03-30 00:10"}},
		"a rhythm goes on through a repeat":   {"TZ=Europe/Berlin 30 * * * *", "2026-10-25 00:00", []string{"10-25 00:30", "10-25 01:30", "10-25 02:30"}},
		"an interval keeps its beat":          {"@every 20m", "2026-01-01 00:07", []string{"01-01 00:20", "01-01 00:40"}},
		"a leap day":                          {"TZ=UTC 0 0 29 2 *", "2026-01-01 00:00", []string{"02-29 00:00"}},
	} {
		s, now := parsed(t, c.schedule), at(t, c.from)
		var got []string
		for range c.want {
			now = s.Next(now)
			got = append(got, now.UTC().Format("01-02 15:04"))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"TZ=UTC": "five cron fields", "CRON_TZ=UTC ": "five cron fields", "": "five cron fields", "TZ=": "unknown time zone",
		"TZ=UTC TZ=UTC": "five cron fields", "TZ=UTC TZ=UTC * * * *": "five cron fields", "* * * * * *": "five cron fields",
		"TZ=Mars/Olympus @daily": "unknown time zone", "61 * * * *": "no cron expression", "@often": "no cron expression",
		"@every": "interval", "@every 0s": "interval", "@every -5m": "interval", "@every 10ms": "interval", "@every 5m 3": "interval",
		"0 0 30 2 *": "never comes", ", * * * *": "never comes", "0 , * * *": "never comes", "*/0 * * * *": "no cron expression",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestWhateverParsesMovesForward(t *testing.T) {
	words := rapid.SampledFrom(strings.Fields("* * * * ? 0 2 30 */7 1-5 5-1 1,2 - / TZ=UTC TZ=Australia/Lord_Howe TZ= @every @daily 5m FRI"))
	rapid.Check(t, func(t *rapid.T) {
		s, err := Parse(strings.Join(rapid.SliceOfN(words, 0, 6).Draw(t, "words"), " "))
		now := time.Unix(rapid.Int64Range(1.7e9, 1.9e9).Draw(t, "now"), 0)
		if err == nil && !s.Next(now).After(now) {
			t.Fatalf("%v after %v is %v", s, now, s.Next(now))
		}
	})
}

func TestSplayIsStableAndSpread(t *testing.T) {
	if got := Offset("web1", time.Hour); got != Offset("web1", time.Hour) || Offset("web1", 0) != 0 {
		t.Errorf("the offset %v is not stable", got)
	}
	var minutes [10]int
	for i := range 1000 {
		minutes[Offset(fmt.Sprint("web", i), 10*time.Minute)/time.Minute]++
	}
	if slices.Min(minutes[:]) < 60 {
		t.Errorf("nodes by minute: %v", minutes)
	}
}

// TestClockJumps looks at a timetable each minute, as the agent would, and moves the clock once.
func TestClockJumps(t *testing.T) {
	for name, c := range map[string]struct {
		schedule, jumpAt string
		jump             time.Duration
		want             string
	}{
		"forward over many":         {"@every 20m", "02:10", time.Hour, "02:00 03:10 03:20 03:40 04:00"},
		"forward over 02:30":        {"TZ=UTC 30 2 * * *", "02:10", time.Hour, "03:10"},
		"back over 02:30":           {"TZ=UTC 30 2 * * *", "02:40", -time.Hour, "02:30"},
		"back, and a rhythm stays":  {"@every 1h", "02:10", -2 * time.Hour, "02:00 01:00 02:00"},
		"back a year, from a fault": {"TZ=UTC 30 2 * * *", "02:10", -365 * 24 * time.Hour, "02:30"},
	} {
		table, now := Timetable{Schedule: parsed(t, c.schedule)}, at(t, "2026-06-01 01:50")
		table.Plan(now, 0)
		var runs []string
		for tick, jump := 0, c.jump; tick < 140 && (c.jump < 0 || now.Hour() < 4); tick++ {
			if now = now.Add(time.Minute); now.Format("15:04") == c.jumpAt {
				now, jump = now.Add(jump), 0
			}
			if due, _ := table.Due(now); !now.Before(due) {
				runs = append(runs, now.Format("15:04"))
				table.Plan(now, 0)
			}
		}
		if got := strings.Join(runs, " "); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestFreeze(t *testing.T) {
	var f Freeze
	if err := f.Set("TZ=UTC 0 9 * * 1,3 for 2h,2026-06-01T10:30:00Z to 2026-06-01T12:00:00Z"); err != nil || len(f) != 2 {
		t.Fatalf("got %v, %v", f, err)
	}
	for now, want := range map[string]string{
		"06-01 08:59": "", "06-01 09:00": "06-01 12:00", "06-01 11:59": "06-01 12:00", "06-01 12:00": "",
		"06-02 09:30": "", "06-03 10:59": "06-03 11:00", "06-03 11:00": "",
	} {
		got := ""
		if until := f.Until(at(t, "2026-"+now)); !until.IsZero() {
			got = until.UTC().Format("01-02 15:04")
		}
		if got != want {
			t.Errorf("at %s it lasts until %q, want %q", now, got, want)
		}
	}
	for _, text := range []string{"0 9 * * *", "TZ=UTC for 1h", "@daily for ever", "@daily for -1h", "2026-02-02 to 2026-02-01", "now to 2030-01-01"} {
		if new(Freeze).Set(text) == nil {
			t.Errorf("%q is accepted", text)
		}
	}
	var always Freeze
	if err := always.Set("@hourly for 2h"); err != nil || always.Until(time.Now()).IsZero() {
		t.Errorf("windows that always overlap do not hold: %v", err)
	}
}
