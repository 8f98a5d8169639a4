package etc

import (
	"context"
	"fmt"
	"time"

	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources"
)

const (
	// StayUp is for how long a service must keep running before its start counts as a success.
	StayUp = time.Second
	// defaultStartTimeout is the start_timeout of a service that sets none.
	defaultStartTimeout = 10 * time.Second
	pollInterval        = 200 * time.Millisecond
)

// Watch proposes to have watch look at a service that has just been started.
func Watch(t *providers.Turn, name string, watch func(context.Context) error) {
	t.Propose(providers.Change{Summary: "see that " + name + " runs", Op: host.Contact{Do: watch}, Incidental: true})
}

// WatchStatus is Watch for a service of which only runs can tell. A script may return
// before its daemon is up, so runs is asked until start_timeout has passed.
func WatchStatus(t *providers.Turn, name string, runs func(context.Context) (bool, error)) {
	limit := defaultStartTimeout
	if given := t.Props.Get("start_timeout"); !given.IsNull() {
		limit = resources.Seconds(given)
	}
	Watch(t, name, func(ctx context.Context) error {
		deadline := time.Now().Add(limit)
		up, err := runs(ctx)
		for err == nil && !up {
			if time.Now().After(deadline) {
				return fmt.Errorf("%s does not run, %v after it was started; see its log, or if it is slow, raise start_timeout",
					name, limit)
			}
			if err := Sleep(ctx, pollInterval); err != nil {
				return err
			}
			up, err = runs(ctx)
		}
		if err != nil {
			return err
		}
		if err := Sleep(ctx, StayUp); err != nil {
			return err
		}
		if up, err := runs(ctx); up || err != nil {
			return err
		}
		return fmt.Errorf("%s stopped again right after it was started; see its log", name)
	})
}

// Sleep waits for d, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
