package drift

import (
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"simmer/internal/value"
	"simmer/runner/converge"
	"simmer/runner/plan"
)

// following returns a Tracker of the files a and b, after a run that got through both.
func following(t *testing.T, limit int) (k *Tracker, dir string, log *strings.Builder) {
	dir, log = t.TempDir(), new(strings.Builder)
	k = New(slog.New(slog.NewTextHandler(log, nil)), limit)
	t.Cleanup(k.Close)
	p := new(plan.Plan)
	for _, name := range []string{"a", "b"} {
		props := value.NewMap(1)
		props.Set("path", value.String(dir+"/"+name))
		p.Steps = append(p.Steps, &plan.Step{Key: name, Type: "file", Actions: []string{"create"}, Props: props.Value()})
	}
	k.Follow(p, nil)
	for _, s := range p.Steps {
		k.Observe(converge.Event{Kind: converge.Finished, Step: &converge.Step{Key: s.Key, Status: converge.Unchanged}}, false)
	}
	return k, dir, log
}

func active(c *Check) (keys string) {
	for i := 0; c != nil && i < len(c.Plan.Steps); i++ {
		if s := c.Plan.Steps[i]; s.Actions[0] != "nothing" && c.Plan.Partial {
			keys += s.Key
		}
	}
	return keys
}

func TestAnOverflowRechecksEverything(t *testing.T) {
	k, _, log := following(t, 0)
	k.watcher.folders.Lost(errors.New("overflow"))
	<-k.Wake()
	if got := active(k.Suspects(time.Now())); got != "ab" || !strings.Contains(log.String(), "events were lost") {
		t.Errorf("checked %q, and logged %q", got, log)
	}
	if got := active(k.Suspects(time.Now())); got != "" {
		t.Errorf("checked %q again", got)
	}
}

func TestWithoutWatchesEverythingIsPolled(t *testing.T) {
	k, _, log := following(t, 1)
	for range 3 {
		now := k.Next()
		if early, due := active(k.Suspects(now.Add(-time.Second))), active(k.Suspects(now)); early != "" || due != "ab" || k.Next().Sub(now) != pollEvery {
			t.Fatalf("checked %q early and %q on time; the next is in %v", early, due, k.Next().Sub(now))
		}
	}
	if strings.Count(log.String(), "cannot be watched") != 1 {
		t.Errorf("logged %q", log)
	}
}

func TestHoldsGrowWhileAFightLastsAndEndWithIt(t *testing.T) {
	k, _, _ := following(t, 0)
	changed := &converge.Result{Steps: []*converge.Step{{Key: "a", Status: converge.Changed}}}
	now := time.Now()
	// edit returns how long the repair of one edit had to wait.
	edit := func() time.Duration {
		k.watcher.seen.suspects[k.byKey["a"]] = false
		for began := now; ; now = k.Next() {
			if drifted, _ := k.Judge(k.Suspects(now), changed, now); drifted != nil {
				k.Repaired(drifted, changed)
				return now.Sub(began) / time.Second
			}
		}
	}
	var waits []time.Duration
	for range 15 {
		waits = append(waits, edit())
	}
	now = now.Add(calm)
	waits = append(waits, edit())
	if !slices.Equal(waits, []time.Duration{0, 0, 0, 0, 0, 10, 20, 40, 80, 160, 320, 640, 1280, 1800, 1800, 0}) {
		t.Errorf("waited %d seconds", waits)
	}
}
