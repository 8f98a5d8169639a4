package operate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"simmer/agent/fleet"
	"simmer/agent/fleet/etcd"
)

// Pick is Take for a command that acts, to which a selection of no nodes is a mistake.
func Pick(ctx context.Context, f *fleet.Fleet, s Selection) (*Survey, error) {
	v, err := Take(ctx, f, s)
	switch {
	case err != nil:
		return nil, err
	case len(v.all) == 0:
		return nil, fmt.Errorf("the fleet %q has no nodes; start an agent with the same fleet settings", f.Name)
	case len(v.Nodes) == 0:
		return nil, fmt.Errorf(`none of the fleet's %d nodes matches %s; see "simmer fleet status"`, len(v.all), s)
	}
	return v, nil
}

// writeAll makes writes in as few transactions as etcd allows, and reports whether the
// conditions held for them all.
func writeAll(ctx context.Context, f *fleet.Fleet, when []etcd.Cond, ops []etcd.Op) (bool, error) {
	errRefused := errors.New("a condition does not hold")
	batches := slices.Collect(slices.Chunk(ops, etcd.MaxOps))
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var writers sync.WaitGroup
	var next atomic.Int64
	for range 8 { // so that they share etcd's syncs
		writers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(batches)) && ctx.Err() == nil; i = next.Add(1) - 1 {
				result, err := f.Txn(ctx, when, batches[i]...)
				for try := 0; try < 2 && errors.Is(err, etcd.ErrDown); try++ { // the first nodes' answers may be crowding it out
					result, err = f.Txn(ctx, when, batches[i]...)
				}
				if err != nil {
					fail(err)
				} else if !result.OK {
					fail(errRefused)
				}
			}
		})
	}
	writers.Wait()
	if err := context.Cause(ctx); !errors.Is(err, errRefused) {
		return err == nil, err
	}
	return false, nil
}

// How an order has fared with one node.
const (
	Done       = "done"
	Begun      = "started"
	Refused    = "failed"
	Unanswered = "unanswered"
	Absent     = "silent"
)

// A Reply is what one node has made of an order.
type Reply struct {
	Node    string         `json:"node"`
	Status  string         `json:"status"`
	Outcome string         `json:"outcome,omitempty"`
	Error   string         `json:"error,omitempty"`
	Changes []fleet.Change `json:"changes,omitempty"`
	Omitted int            `json:"omitted,omitempty"`
}

func replyOf(node string, a *fleet.Answer) Reply {
	r := Reply{Node: node, Status: Begun, Outcome: a.Outcome, Error: a.Error, Changes: a.Changes, Omitted: a.Omitted}
	if a.Error != "" {
		r.Status = Refused
	} else if a.Done {
		r.Status = Done
	}
	return r
}

// Replies are in the order of their nodes' names.
type Replies []Reply

// OK reports whether each node that could be reached has taken the order, and not failed.
func (rs Replies) OK() bool {
	return !slices.ContainsFunc(rs, func(r Reply) bool { return r.Status == Refused || r.Status == Unanswered })
}

// A Dispatch is an order, and how long to wait for what comes of it.
type Dispatch struct {
	Kind  string
	Order fleet.Order
	// ToTheEnd waits for each run to end, and not only to be accepted.
	ToTheEnd bool
	Timeout  time.Duration
}

// Send gives an order to the selected nodes, and waits for their answers. A silent node
// obeys each pause and each end of one when it returns, and is asked for nothing else.
func Send(ctx context.Context, f *fleet.Fleet, s Selection, d Dispatch) (Replies, error) {
	v, err := Pick(ctx, f, s)
	if err != nil {
		return nil, err
	}
	var lease int64
	if d.Kind != fleet.PauseOrder { // a node that is cut off must not run for it long after
		if lease, err = f.Grant(ctx, max(d.Timeout, time.Minute)); err != nil {
			return nil, err
		}
	}
	d.Order.ID, d.Order.Among = rand.Text(), len(v.Nodes)
	order, replies := fleet.Encode(d.Order), make(Replies, len(v.Nodes))
	var longer map[string]fleet.Order
	if d.Kind == fleet.PauseOrder {
		longer, err = withUnanswered(ctx, f, d.Order)
		if err != nil {
			return nil, err
		}
	}
	var puts []etcd.Op
	for i, n := range v.Nodes {
		replies[i] = (Reply{Node: n.Name, Status: Unanswered})
		if n.Is(Silent) {
			replies[i].Status = Absent
		}
		if own, differs := longer[n.Name]; differs {
			puts = append(puts, etcd.Put(f.Key(fleet.Orders, n.Name, d.Kind), fleet.Encode(own), lease))
		} else if !n.Is(Silent) || d.Kind == fleet.PauseOrder {
			puts = append(puts, etcd.Put(f.Key(fleet.Orders, n.Name, d.Kind), order, lease))
		}
	}
	if len(puts) == 0 {
		return nil, errors.New(`each of those nodes is silent; see "simmer fleet status"`)
	}
	if d.Kind == fleet.PreviewOrder {
		puts = append(puts, etcd.Put(f.Key(fleet.Previewed), fleet.Encode(fleet.Preview{ID: d.Order.ID, Revision: d.Order.Revision, Began: v.Taken}), 0))
	}
	if _, err := writeAll(ctx, f, nil, puts); err != nil {
		return nil, fmt.Errorf("some nodes may have the order, and others not: %w", err)
	}
	return replies, replies.collect(ctx, f, d, v.revision)
}

// withUnanswered returns a PauseOrder as it must be for each node that has yet to obey earlier ones.
func withUnanswered(ctx context.Context, f *fleet.Fleet, order fleet.Order) (map[string]fleet.Order, error) {
	keys, _, err := f.Copy(ctx, fleet.Orders, fleet.Answers)
	if err != nil {
		return nil, err
	}
	answered := map[string]string{}
	for _, kv := range keys[fleet.Answers] {
		node, kind := f.Split(fleet.Answers, kv.Key)
		if kind != fleet.PauseOrder {
			continue
		}
		if a, err := fleet.Decode[fleet.Answer](kv.Value); err == nil {
			answered[node] = a.ID
		}
	}
	orders := map[string]fleet.Order{}
	for _, kv := range keys[fleet.Orders] {
		node, kind := f.Split(fleet.Orders, kv.Key)
		if kind != fleet.PauseOrder {
			continue
		}
		if replaced, err := fleet.Decode[fleet.Order](kv.Value); err == nil && replaced.ID != answered[node] {
			orders[node] = order.After(replaced, answered[node], time.Now())
		}
	}
	return orders, nil
}

// collect fills in the replies as they come, until all have or the time runs out.
func (rs Replies) collect(ctx context.Context, f *fleet.Fleet, d Dispatch, since int64) error {
	awaited := map[string]*Reply{}
	for i, r := range rs {
		if r.Status == Unanswered {
			awaited[r.Node] = &rs[i]
		}
	}
	if len(awaited) == 0 {
		return nil
	}
	ctx, end := context.WithTimeout(ctx, d.Timeout)
	defer end()
	err := f.Watch(ctx, f.All(fleet.Answers), since, func(events []etcd.Event) {
		for _, e := range events {
			node, _ := f.Split(fleet.Answers, e.Key)
			if a, err := fleet.Decode[fleet.Answer](e.Value); err == nil && a.ID == d.Order.ID && awaited[node] != nil {
				if !d.ToTheEnd && a.Outcome != "" { // a quick node must read like the others
					a = &fleet.Answer{}
				}
				*awaited[node] = replyOf(node, a)
				if a.Done || !d.ToTheEnd {
					delete(awaited, node)
				}
			}
		}
		if len(awaited) == 0 {
			end()
		}
	})
	for _, r := range awaited {
		r.Status = Unanswered
	}
	if ctx.Err() != nil {
		return nil
	}
	return fmt.Errorf("the order is sent, but the answers cannot be read: %w", err)
}

// LastPreview returns the last dry run of a rollout, with the replies that it has had.
func LastPreview(ctx context.Context, f *fleet.Fleet) (*fleet.Preview, Replies, error) {
	keys, _, err := f.Copy(ctx, fleet.Previewed, fleet.Answers)
	if err != nil {
		return nil, nil, err
	}
	preview, err := fleet.First[fleet.Preview](keys[fleet.Previewed])
	if err == nil && preview == nil {
		err = errors.New(`the fleet has had no dry run; start one with "simmer fleet rollout REV --dry-run"`)
	}
	if err != nil {
		return nil, nil, err
	}
	replies := Replies{}
	for _, kv := range keys[fleet.Answers] {
		node, _ := f.Split(fleet.Answers, kv.Key)
		if a, err := fleet.Decode[fleet.Answer](kv.Value); err == nil && a.ID == preview.ID {
			replies = append(replies, replyOf(node, a))
		}
	}
	return preview, replies, nil
}
