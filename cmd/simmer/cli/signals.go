package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// lastGrace is how long a run has to end after the second interrupt. It is more than killing a command takes.
const lastGrace = 5 * time.Second

// interrupts watches for Ctrl-C and its like. The first ends soft, which is for
// work that can stop at any time or between steps, and the second ends hard.
func (c *call) interrupts() (soft, hard context.Context, release func()) {
	hard, endHard := context.WithCancelCause(context.Background())
	soft, endSoft := context.WithCancelCause(hard)
	signals := make(chan os.Signal, 4)
	// A reader that goes away, such as head, must not end a run in mid-step.
	// Ignoring SIGPIPE instead would be inherited by commands.
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		cause := errors.New("the run was interrupted")
		for s := range signals {
			switch {
			case s == syscall.SIGPIPE:
			case soft.Err() == nil:
				endSoft(cause)
				// A write blocks for as long as nobody reads the output, as behind a pager.
				go c.console.Log.Warn("stopping after this step; interrupt again to kill its command")
			case s != syscall.SIGHUP: // a closing terminal may send it twice
				endHard(cause)
				// The run may be stuck in such a write. To exit loses no more than a crash would.
				time.AfterFunc(lastGrace, func() { os.Exit(1) })
			}
		}
	}()
	return soft, hard, func() {
		signal.Stop(signals)
		close(signals)
		endHard(nil)
	}
}

// untilInterrupted lets a signal end git, which has a session of its own.
func (c *call) untilInterrupted() (context.Context, context.CancelFunc) {
	return signal.NotifyContext(c.cmd.Context(), os.Interrupt, syscall.SIGTERM)
}
