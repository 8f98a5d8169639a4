package history

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"simmer/runner/converge"
)

func record(steps ...*converge.Step) *Record {
	r := &Record{Cause: "schedule", Began: time.Now()}
	r.Finish(&converge.Result{Status: "ok", Steps: append(steps, &converge.Step{Status: converge.Unchanged})}, nil)
	return r
}

func wrote(path, diff string) *converge.Step {
	return &converge.Step{Resource: "file[" + path + "]", Status: converge.Changed, Changes: []converge.Change{{Op: "write", Paths: []string{path}, Diff: diff}}}
}

func add(t *testing.T, s Store, r *Record) {
	if err := s.Add(r); err != nil {
		t.Error(err)
	}
}

func ids(t *testing.T, s Store, q Query) (ids []int) {
	found, _, err := s.Find(q)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range found {
		ids = append(ids, r.ID)
	}
	return ids
}

func TestIdleRunsPushOutNoChange(t *testing.T) {
	s := Store{StateDir: t.TempDir(), Keep: 2}
	for range 3 {
		add(t, s, record(wrote("/a", "")))
	}
	for range keepQuiet + 2 {
		add(t, s, record())
	}
	if got := ids(t, s, Query{}); len(got) != keepQuiet+2 || !slices.Equal(got[keepQuiet-1:], []int{6, 3, 2}) {
		t.Errorf("kept %v", got)
	}
	if info, err := os.Stat(filepath.Join(s.folder(), "3.json")); err != nil || info.Mode() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestWritersShareNoID(t *testing.T) {
	s := Store{StateDir: t.TempDir(), Keep: 20}
	var writers sync.WaitGroup
	for range 6 {
		writers.Go(func() { add(t, s, record(wrote("/a", ""))) })
	}
	writers.Wait()
	if got := ids(t, s, Query{}); !slices.Equal(got, []int{6, 5, 4, 3, 2, 1}) {
		t.Errorf("got %v", got)
	}
}

func TestFindByPath(t *testing.T) {
	s, failed := Store{StateDir: t.TempDir(), Keep: 20}, &Record{}
	failed.Finish(nil, errors.New("no repo"))
	looked, removed := record(wrote("/etc/a", "")), wrote("/etc", "")
	looked.Result.DryRun, removed.Changes[0].Op = true, "remove"
	for _, r := range []*Record{
		record(wrote("/etc/a", "")), record(wrote("/etc/ab", "")), failed, looked,
		record(&converge.Step{Status: converge.Changed, Parts: []*converge.Step{wrote("/etc/a", "")}}), record(removed),
	} {
		add(t, s, r)
	}
	for path, want := range map[string][]int{"/etc/a": {6, 5, 1}, "/etc": {6, 5, 2, 1}, "/srv": nil} {
		if got := ids(t, s, Query{Path: path}); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", path, got, want)
		}
	}
}

func TestDamageIsToldAndPassedOver(t *testing.T) {
	s := Store{StateDir: t.TempDir(), Keep: 20}
	add(t, s, record(wrote("/a", "")))
	for name, text := range map[string]string{"2.json": `{"format": 1, "id`, "3.json": `{"format": 2}`, "4.json": `{"format": 1, "result": {"steps": [null]}}`} {
		if err := os.WriteFile(filepath.Join(s.folder(), name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	add(t, s, record(wrote("/a", "")))
	found, damage, err := s.Find(Query{})
	if err != nil || len(found) != 2 || found[0].ID != 5 || len(damage) != 3 || !strings.Contains(damage[1], "upgrade simmer") {
		t.Errorf("got %v, %q, %v", found, damage, err)
	}
}

func TestAHugeRecordLosesOnlyItsDiffs(t *testing.T) {
	s, r := Store{StateDir: t.TempDir(), Keep: 20}, record(wrote("/a", strings.Repeat("x", mostRecord)))
	add(t, s, r)
	found, _, _ := s.Find(Query{Path: "/a"})
	if len(found) != 1 || found[0].Result.Steps[0].Changes[0].Diff != "" || r.Result.Steps[0].Changes[0].Diff == "" {
		t.Errorf("found %d records, or the wrong diffs", len(found))
	}
}
