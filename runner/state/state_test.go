package state_test

import (
	"context"
	"os/exec"
	"sync"
	"testing"

	"simmer/runner/state"
)

// An agent starts health checks and reports beside its runs, and each shares the lock's file for a moment.
func TestLockIsFreeAtOnceWhileProgramsStart(t *testing.T) {
	dir := t.TempDir() + "/state"
	ctx, stop := context.WithCancel(t.Context())
	var starters sync.WaitGroup
	defer starters.Wait()
	defer stop()
	for range 4 {
		starters.Go(func() {
			for ctx.Err() == nil {
				_ = exec.Command("true").Run() // only its start matters
			}
		})
	}
	for range 300 {
		d, err := state.Open(ctx, dir, state.Options{})
		if err == nil {
			err = d.Close()
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}
