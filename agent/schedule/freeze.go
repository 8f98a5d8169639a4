package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// A Freeze is the windows in which nothing may change. Each is "CRON for DURATION", or
// "TIME to TIME". It is a flag's value.
type Freeze []window

type window struct {
	text        string
	opens       Schedule
	length      time.Duration // zero for a window that comes once
	from, until time.Time
}

// Until returns the end of the window that now is in, or the zero time.
func (f Freeze) Until(now time.Time) (end time.Time) {
	// Windows that overlap count as one. They may do so for ever, hence the bound.
	for range 1000 {
		later := now
		for _, w := range f {
			if w.length > 0 {
				w.from = w.opens.Next(now.Add(-w.length))
				w.until = w.from.Add(w.length)
			}
			if !w.from.After(now) && w.until.After(later) {
				later = w.until
			}
		}
		if later.Equal(now) {
			break
		}
		now, end = later, later
	}
	return end
}

// Set adds windows, between which are commas. A cron field may hold commas too, so only
// one that follows a whole window counts.
func (f *Freeze) Set(text string) error {
	pending := ""
	for piece := range strings.SplitSeq(text, ",") {
		pending += piece
		if !strings.Contains(pending, " for ") && !strings.Contains(pending, " to ") {
			pending += ","
			continue
		}
		w, err := parseWindow(strings.TrimSpace(pending))
		if err != nil {
			return err
		}
		*f, pending = append(*f, w), ""
	}
	if strings.Trim(pending, ", ") != "" {
		return errors.New(`must be like "0 17 * * FRI for 63h", or like "2026-12-20 to 2027-01-04"`)
	}
	return nil
}

func parseWindow(text string) (w window, err error) {
	w.text = text
	if opens, length, found := strings.Cut(text, " for "); found {
		if w.length, _ = time.ParseDuration(strings.TrimSpace(length)); w.length <= 0 {
			return w, fmt.Errorf(`has %q where a length such as "90m" or "63h" belongs`, length)
		}
		w.opens, err = Parse(opens)
		return w, err
	}
	from, until, _ := strings.Cut(text, " to ")
	if w.from, err = parseTime(from); err != nil {
		return w, err
	}
	if w.until, err = parseTime(until); err == nil && !w.until.After(w.from) {
		err = errors.New("must end after it begins")
	}
	return w, err
}

func parseTime(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly, "2006-01-02 15:04", "2006-01-02T15:04"} {
		if t, err := time.ParseInLocation(layout, strings.TrimSpace(text), time.Local); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf(`has %q where a time such as "2026-12-20" or "2026-12-20T17:00:00Z" belongs`, text)
}

func (f Freeze) String() string {
	var texts []string
	for _, w := range f {
		texts = append(texts, w.text)
	}
	return strings.Join(texts, ",")
}

// Type implements pflag.Value. Its ending lets a config file give a list.
func (Freeze) Type() string { return "windowSlice" }
