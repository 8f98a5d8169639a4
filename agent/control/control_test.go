package control

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
	"time"

	"simmer/runner/history"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAResumeEndsItsOwnKind(t *testing.T) {
	all := Pauses{{Kind: ByNode, Reason: "node"}, {Kind: ByFleet, Reason: "fleet"}, {Reason: "of no known kind"}}
	for kind, want := range map[PauseKind]string{ByNode: "fleet", ByFleet: "node", AnyKind: ""} {
		got := ""
		for _, p := range all.Resumed(kind) {
			got += p.Reason
		}
		if got != want {
			t.Errorf("a resume of kind %q leaves %q, want %q", kind, got, want)
		}
	}
}

func TestOnlyALongerCopyReplacesAPause(t *testing.T) {
	hour, day := time.Now().Add(time.Hour), time.Now().Add(24*time.Hour)
	for name, c := range map[string]struct {
		first, second Pause
		count         int
		until         time.Time
	}{
		"the same":         {Pause{}, Pause{}, 1, time.Time{}},
		"longer":           {Pause{Until: hour}, Pause{Until: day}, 1, day},
		"with no end":      {Pause{Until: hour}, Pause{}, 1, time.Time{}},
		"shorter":          {Pause{Until: day}, Pause{Until: hour}, 2, day},
		"after no end":     {Pause{}, Pause{Until: hour}, 2, time.Time{}},
		"another person's": {Pause{By: "a", Until: hour}, Pause{By: "b", Until: day}, 2, day},
		"another kind":     {Pause{Kind: ByFleet}, Pause{Kind: ByNode}, 2, time.Time{}},
	} {
		got := Pauses{c.first}.With(c.second)
		if len(got) != c.count || !got.Longest().Until.Equal(c.until) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestPausesMadeAtOnceAreAllKept(t *testing.T) {
	files := Files(t.TempDir())
	var people sync.WaitGroup
	for i := range 8 {
		people.Go(func() {
			if err := files.Pause(Pause{By: fmt.Sprint(i)}); err != nil {
				t.Error(err)
			}
		})
	}
	people.Wait()
	if got, err := files.Pauses(); len(got) != 8 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestHealthy(t *testing.T) {
	now := time.Now()
	for name, c := range map[string]struct {
		change func(*Status)
		want   bool
	}{
		"sound":               {func(*Status) {}, true},
		"dead":                {func(s *Status) { s.Died = true }, false},
		"no run":              {func(s *Status) { s.LastRun = nil }, false},
		"a little late":       {func(s *Status) { s.NextRun = now.Add(-time.Minute) }, true},
		"overdue":             {func(s *Status) { s.NextRun = now.Add(-time.Hour) }, false},
		"late, but paused":    {func(s *Status) { s.NextRun, s.Paused = now.Add(-time.Hour), &Pause{} }, true},
		"in a long run":       {func(s *Status) { s.State, s.Since = Running, now.Add(-time.Hour) }, true},
		"in a run that hangs": {func(s *Status) { s.State, s.Since = Running, now.Add(-3*time.Hour) }, false},
		"not watching":        {func(s *Status) { s.WatchErr = "no watches are left" }, false},
	} {
		s := Status{State: Idle, LastRun: &history.Record{Status: "ok"}}
		c.change(&s)
		if s.Healthy(now) != c.want {
			t.Errorf("%s: got %v", name, !c.want)
		}
	}
}

func TestAStoppedAgentIsOverdueUntilSomethingElseRuns(t *testing.T) {
	files := Files(t.TempDir())
	must(t, files.SetStatus(Status{NextRun: time.Now().Add(-time.Hour)}))
	must(t, os.WriteFile(string(files)+"/lock", nil, 0o600)) // as an undo does
	for _, want := range []bool{true, false} {
		s, err := files.Status()
		must(t, err)
		if s.Overdue(time.Now()) != want {
			t.Errorf("overdue is %v", !want)
		}
		run := &history.Record{Format: history.Format, Status: "ok", Began: time.Now()}
		history.Store{StateDir: string(files)}.SetUnrecorded(run)
	}
}

func TestARequestIsNotObeyedOnceItsClientHasGivenUp(t *testing.T) {
	for _, route := range []string{"pause", "resume", "pin"} {
		request := httptest.NewRequest(http.MethodPost, "/v1/"+route, nil)
		request.Header.Set(deadlineHeader, time.Now().Add(-time.Second).Format(time.RFC3339Nano))
		answer := httptest.NewRecorder()
		Routes(nil, "", http.NotFoundHandler()).ServeHTTP(answer, request) // to obey, it would need an agent
		if answer.Code != http.StatusRequestTimeout {
			t.Errorf("%s: got %d", route, answer.Code)
		}
	}
}
