package converge

import (
	"context"
)

// Slots is the fleet's count of who is inside each throttle. A slot is the node's, not the
// run's: it outlasts a crash, and only Release or an operator frees it.
type Slots interface {
	// Acquire returns once the node holds one of a throttle's slots, which it may already.
	// It tries at least once, and keeps trying until patience is closed or ctx ends. Its
	// error then says who is in the way. waiting is told the same whenever that changes.
	Acquire(ctx context.Context, throttle string, most int, patience <-chan struct{}, waiting func(why string)) error
	// Held returns the throttles in which the node holds a slot, in name order.
	Held(ctx context.Context) ([]string, error)
	// Release frees the node's slot, if Acquire or Held has shown it one.
	Release(ctx context.Context, throttle string) error
}
