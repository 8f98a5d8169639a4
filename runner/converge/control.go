package converge

import (
	"context"
	"errors"
)

// control says whether a run may go on: it has not been asked to stop, nor been denied consent.
type control struct {
	stop   <-chan struct{}
	ask    func() error // Options.Consent; nil in a dry run, and once it is given
	denial error        // what ask answered
	report *reporter
}

var errInterrupted = errors.New("the run was interrupted")

// consent returns an error if the run may change nothing.
func (c *control) consent() error {
	if c.ask == nil || c.denial != nil {
		return c.denial
	}
	if err := c.ask(); err != nil {
		c.report.fail(err)
		c.denial, c.report.result.Interrupted = heldUp{err.Error()}, true
	} else {
		c.ask = nil
	}
	return c.denial
}

// cancelOnStop calls cancel if the run is asked to stop before ctx ends.
func (c *control) cancelOnStop(ctx context.Context, cancel func()) {
	select {
	case <-c.stop:
		cancel()
	case <-ctx.Done():
	}
}

// stopping reports whether the run has been asked to end.
func (c *control) stopping(ctx context.Context) bool {
	select {
	case <-c.stop:
	default:
		if c.denial == nil && (ctx.Err() == nil || errors.As(context.Cause(ctx), new(timeout))) {
			return false
		}
	}
	c.report.result.Interrupted = true
	return true
}
