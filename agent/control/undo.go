package control

import (
	"context"
	"fmt"
	"time"

	"simmer/runner/undo"
)

// PauseForUndo keeps a running agent from converging again, and waits for the run that it has begun.
// run is the number of the journal to undo. paused is called once the agent is paused.
func (c Client) PauseForUndo(ctx context.Context, run int, by string, wait time.Duration, paused func()) error {
	status, err := c.Status(ctx)
	if err != nil || status.State == Stopped {
		return err
	}
	if status.State != Running { // or else the last run is not known yet
		if files, err := undo.ChangesFiles(ctx, run, string(c.Files)); err != nil || !files {
			return err
		}
	}
	status, err = c.Pause(ctx, Pause{Reason: "so that an undo holds", By: by, Since: time.Now()})
	if err != nil {
		return fmt.Errorf("cannot pause the agent, so nothing was undone: %w", err)
	}
	paused()
	for deadline := time.Now().Add(wait); status.State == Running; {
		if time.Now().After(deadline) {
			return fmt.Errorf("the agent is still busy with a run after %v; try again later, or raise --lock-wait", wait)
		}
		time.Sleep(50 * time.Millisecond)
		if status, err = c.Status(ctx); err != nil {
			return err
		}
	}
	return nil
}
