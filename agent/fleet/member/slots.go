package member

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"simmer/agent/fleet"
	"simmer/agent/fleet/etcd"
	"simmer/runner/converge"
)

var _ converge.Slots = (*Node)(nil)

// A room is every throttle's holders at one moment. Those who wait write nothing, so it
// is small however long the queue.
type room struct {
	*Node
	slots    []etcd.KV
	revision int64
}

func (n *Node) room(ctx context.Context) (room, error) {
	got, revision, err := n.Read(ctx, n.All(fleet.Slots))
	if n.note(ctx, err) != nil {
		return room{}, err
	}
	return room{n, got[0], revision}, nil
}

// admits returns nil if the node holds a slot, or may take one. While nodes disagree on a
// throttle's maximum, as they do when a rollout changes it, the least counts.
func (r room) admits(throttle string, most int) error {
	var holders []string
	for _, kv := range r.slots {
		switch node, name := r.Split(fleet.Slots, kv.Key); {
		case name != throttle:
		case node == r.conf.Node:
			return nil
		default:
			holders = append(holders, node)
			if slot, err := fleet.Decode[fleet.Slot](kv.Value); err == nil {
				most = min(most, max(slot.Max, 1))
			}
		}
	}
	switch n := len(holders); {
	case n < most:
		return nil
	case n > 3:
		return fmt.Errorf("it is held by %s and %d more", strings.Join(holders[:3], ", "), n-3)
	}
	return errors.New("it is held by " + strings.Join(holders, ", "))
}

// alone reports whether it is known that no other node is inside a throttle.
func (n *Node) alone(ctx context.Context, throttle string) bool {
	r, err := n.room(ctx)
	return err == nil && r.admits(throttle, 1) == nil
}

// A queuer spreads out the nodes that wait for one slot. Each time that it wakes in vain
// it sleeps longer, so a crowd thins its own reads, and a lone waiter is quick.
type queuer struct{ spread time.Duration }

func (q *queuer) wait(ctx context.Context, r room) bool {
	if r.Node != nil {
		watch, end := context.WithCancel(ctx)
		_ = r.Watch(watch, r.All(fleet.Slots), r.revision, func([]etcd.Event) { end() }) // after a failure too, it is time to look again
		end()
	}
	q.spread = min(max(q.spread*3/2, 20*time.Millisecond), 10*time.Second)
	return sleep(ctx, rand.N(q.spread))
}

// Acquire implements converge.Slots.
func (n *Node) Acquire(ctx context.Context, throttle string, most int, patience <-chan struct{}, waiting func(why string)) error {
	first, cancel := n.briefly(ctx)
	defer cancel()
	r, why := n.claim(first, throttle, most)

	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	go func() {
		select {
		case <-patience:
			giveUp()
		case <-ctx.Done():
		}
	}()
	for q, told := new(queuer), ""; why != nil; {
		if why.Error() != told {
			told = why.Error()
			waiting(told)
		}
		if !q.wait(ctx, r) {
			break
		}
		// A claim that is cut off may still land. The node then holds the slot for its next run.
		next, err := n.claim(ctx, throttle, most)
		if err != nil && ctx.Err() != nil {
			break
		}
		r, why = next, err
	}
	return why
}

// claim takes a slot if there is room. The write goes through only if nobody has claimed
// any slot since the count was made, which is what keeps the count true.
func (n *Node) claim(ctx context.Context, throttle string, most int) (room, error) {
	n.mu.Lock()
	clash := n.clash
	n.mu.Unlock()
	if clash != nil {
		return room{}, clash
	}
	key := n.Key(fleet.Slots, n.conf.Node, throttle)
	for try := 1; ; try++ {
		r, err := n.room(ctx)
		if err == nil {
			err = r.admits(throttle, most)
		}
		if err != nil {
			return r, err
		}
		slot, had := fleet.Encode(fleet.Slot{Max: most, Since: time.Now().UTC()}), int64(0)
		if i := slices.IndexFunc(r.slots, func(kv etcd.KV) bool { return kv.Key == key }); i >= 0 {
			// It is written again all the same, which voids any release that is still on its way.
			slot, had = r.slots[i].Value, r.slots[i].Modified
		}
		result, err := n.Txn(ctx, []etcd.Cond{etcd.UnchangedSince(n.All(fleet.Slots), r.revision), etcd.ModifiedAt(key, had)}, etcd.Put(key, slot, 0))
		switch {
		case n.note(ctx, err) != nil:
			return room{}, err
		case result.OK:
			n.mu.Lock()
			n.claims[throttle] = result.Revision
			n.mu.Unlock()
			return r, nil
		case try == 5:
			return room{}, errors.New("other nodes keep getting in first")
		}
	}
}

// Held implements converge.Slots.
func (n *Node) Held(ctx context.Context) ([]string, error) {
	var got [][]etcd.KV
	err := n.trouble()
	if err == nil {
		got, _, err = n.Read(ctx, n.Under(fleet.Slots, n.conf.Node))
		err = n.note(ctx, err)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.inDoubt = err != nil; n.inDoubt {
		return nil, err
	}
	clear(n.claims)
	for _, kv := range got[0] {
		_, throttle := n.Split(fleet.Slots, kv.Key)
		n.claims[throttle] = kv.Modified
	}
	return slices.Sorted(maps.Keys(n.claims)), nil
}

// Release implements converge.Slots.
func (n *Node) Release(ctx context.Context, throttle string) error {
	n.mu.Lock()
	claimed, held := n.claims[throttle]
	n.mu.Unlock()
	if !held {
		return nil
	}
	key := n.Key(fleet.Slots, n.conf.Node, throttle)
	result, err := n.Txn(ctx, []etcd.Cond{etcd.ModifiedAt(key, claimed)}, etcd.Delete(etcd.Key(key)))
	err = n.note(ctx, err)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.inDoubt = n.inDoubt || !result.OK
	if err == nil {
		delete(n.claims, throttle)
	}
	return err
}

// awaitVacancy reports whether one of the throttles has come to have room for the node.
func (n *Node) awaitVacancy(ctx context.Context, waits []converge.Wait) bool {
	for q := new(queuer); ; {
		r, err := n.room(ctx)
		if err == nil && slices.ContainsFunc(waits, func(w converge.Wait) bool { return r.admits(w.Throttle, w.Max) == nil }) {
			return true
		}
		if !q.wait(ctx, r) {
			return false
		}
	}
}
