package safety

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"simmer/providers/host"
	"simmer/runner/converge"
	"simmer/runner/state"
	"simmer/runner/undo"
)

func (s *scene) undo(sys host.System, run int) (*undo.Result, error) {
	return s.job.Undo(context.Background(), run, converge.Options{State: state.Options{System: sys, Wait: lockWait}})
}

// deploy starts afresh, and makes the deployment run 1.
func (s *scene) deploy(t tester) {
	t.Helper()
	s.reset(t, before)
	result, err := s.converge(host.SystemFunc(unsynced), converge.Options{})
	if err != nil || !result.OK() || result.Run != 1 {
		t.Fatalf("the deployment fails: %v %+v", err, result)
	}
}

// undoCalls returns how many system calls the undo of the deployment makes.
func (s *scene) undoCalls(t tester) int {
	t.Helper()
	s.deploy(t)
	var count counter
	result, err := s.undo(host.SystemFunc(func(c host.Call) (host.Reply, error) {
		count.next()
		return unsynced(c)
	}), 1)
	if err != nil || !result.OK() {
		t.Fatalf("the undo fails: %v %q", err, failures(result))
	}
	return count.next()
}

// undoRecovers checks what an undo that was cut short has left, and that another completes it.
func (s *scene) undoRecovers(t tester, what string) {
	t.Helper()
	for name, got := range scan(t, s.root) {
		whole := got == before[name] || got == after[name] || got == "d 700"
		if !whole && !strings.HasPrefix(name, "loaded-") && !strings.Contains(name, ".simmer-") {
			t.Fatalf("after %s, %s is %q: neither old nor new", what, name, got)
		}
	}
	result, err := s.undo(host.SystemFunc(unsynced), 1)
	if err != nil || !result.OK() || len(result.Owed) > 0 {
		t.Fatalf("after %s, the next undo fails: %v %q", what, err, failures(result))
	}
	got := scan(t, s.root)
	// A power cut may lose the name of a temporary file.
	maps.DeleteFunc(got, func(name, _ string) bool {
		return strings.Contains(name, ".simmer-") && strings.HasPrefix(what, "a power cut")
	})
	if !maps.Equal(got, before) {
		t.Fatalf("after %s, the next undo leaves\n%q, want\n%q\nand it reports %+v", what, got, before, result.Left)
	}
}

// failFrom returns a System whose calls fail from a moment on, or with once only at it.
func failFrom(moment int, once bool, fault error) host.System {
	var count counter
	return host.SystemFunc(func(c host.Call) (host.Reply, error) {
		if n := count.next(); n == moment || n > moment && !once {
			return fail(c, fault)
		}
		return unsynced(c)
	})
}

// TestUndoIsCutShort has an undo crash, or meet a full disk, at each system call.
func TestUndoIsCutShort(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.compile(t, deployment)
	calls := s.undoCalls(t)
	for _, moment := range moments(calls, size(12, calls), 11) {
		s.deploy(t)
		_, _ = s.undo(failFrom(moment, false, unix.EIO), 1)
		s.undoRecovers(t, fmt.Sprintf("a crash at call %d", moment))
		s.deploy(t)
		_, _ = s.undo(failFrom(moment, true, unix.ENOSPC), 1)
		s.undoRecovers(t, fmt.Sprintf("a full disk at call %d", moment))
	}
}

// TestUndoOfACrashedRun takes back a deployment that died at each system call.
func TestUndoOfACrashedRun(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.compile(t, deployment)
	calls := s.calls(t)
	for _, moment := range moments(calls, size(25, calls), 12) {
		s.reset(t, before)
		_, _ = s.converge(failFrom(moment, false, unix.EIO), converge.Options{})
		result, err := s.undo(host.SystemFunc(unsynced), 0)
		if err == nil && !result.OK() {
			t.Fatalf("after a crash at call %d, the undo fails: %q", moment, failures(result))
		}
		// There is nothing to undo of a run that died before its first change.
		if got := scan(t, s.root); !maps.Equal(got, before) {
			t.Fatalf("after a crash at call %d, the undo (%v) leaves\n%q, want\n%q", moment, err, got, before)
		}
	}
}

// TestUndoGoesOnAfterACrash checks that a second undo, with no run named, finishes the first.
func TestUndoGoesOnAfterACrash(t *testing.T) {
	s := newScene(t)
	s.compile(t, deployment)
	calls := s.undoCalls(t)
	s.deploy(t)
	_, _ = s.undo(failFrom(calls/2, false, unix.EIO), 0)
	if got := scan(t, s.root); maps.Equal(got, before) || maps.Equal(got, after) {
		t.Fatalf("the crash did not come halfway: %q", got)
	}
	result, err := s.undo(host.SystemFunc(unsynced), 0)
	if got := scan(t, s.root); err != nil || result.Undoes != 1 || !maps.Equal(got, before) {
		t.Fatalf("the second undo (%v) leaves %q", err, got)
	}
}
