package fleet

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"simmer/agent/fleet/etcd"
)

// A Copy holds the keys of some families, each in key order.
type Copy map[Family][]etcd.KV

// Copy reads whole families as they are at one moment, and returns etcd's revision at that moment.
func (f *Fleet) Copy(ctx context.Context, families ...Family) (Copy, int64, error) {
	_, revision, err := f.Read(ctx, f.One(Current))
	if err != nil {
		return nil, 0, err
	}
	lists, failures := make([][]etcd.KV, len(families)), make([]error, len(families))
	var listing sync.WaitGroup
	for i, family := range families {
		listing.Go(func() { lists[i], _, failures[i] = f.List(ctx, f.All(family), revision) })
	}
	listing.Wait()
	c := Copy{}
	for i, family := range families {
		c[family] = lists[i]
		if failures[i] != nil {
			return nil, 0, failures[i]
		}
	}
	return c, revision, nil
}

// A Mirror follows some families. Each is in step with itself, but one may be ahead of another.
type Mirror struct {
	// Changed has a value when there is something new to look at.
	Changed chan struct{}

	mu   sync.Mutex
	keys map[Family]map[string]etcd.KV
	err  error
}

// Mirror reads families, and then follows them until ctx ends.
func (f *Fleet) Mirror(ctx context.Context, families ...Family) (*Mirror, error) {
	c, revision, err := f.Copy(ctx, families...)
	if err != nil {
		return nil, err
	}
	m := &Mirror{Changed: make(chan struct{}, 1), keys: map[Family]map[string]etcd.KV{}}
	for family, kvs := range c {
		m.keys[family] = make(map[string]etcd.KV, len(kvs))
		for _, kv := range kvs {
			m.keys[family][kv.Key] = kv
		}
	}
	for _, family := range families {
		go func() {
			err := f.Watch(ctx, f.All(family), revision, func(events []etcd.Event) { m.apply(family, events, nil) })
			m.apply(family, nil, err)
		}()
	}
	return m, nil
}

func (m *Mirror) apply(family Family, events []etcd.Event, end error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, e := range events {
		if e.Deleted {
			delete(m.keys[family], e.Key)
		} else {
			m.keys[family][e.Key] = e.KV
		}
	}
	if m.err == nil {
		m.err = end
	}
	Ring(m.Changed)
}

// Copy returns the families as they stand. After an error the Mirror follows no more, and
// the caller needs a new one.
func (m *Mirror) Copy() (Copy, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := Copy{}
	for family, keys := range m.keys {
		c[family] = slices.SortedFunc(maps.Values(keys), func(a, b etcd.KV) int { return strings.Compare(a.Key, b.Key) })
	}
	return c, m.err
}

// Ring leaves a value in a channel that has room for one, unless one is there.
func Ring(bell chan<- struct{}) {
	select {
	case bell <- struct{}{}:
	default:
	}
}

// ByNode decodes the records of a family in which each node has one. It leaves out those
// that cannot be read.
func ByNode[T any](f *Fleet, c Copy, family Family) map[string]*T {
	records := make(map[string]*T, len(c[family]))
	for _, kv := range c[family] {
		if record, err := Decode[T](kv.Value); err == nil {
			node, _ := f.Split(family, kv.Key)
			records[node] = record
		}
	}
	return records
}

// Nodes returns the nodes that have a key in a family.
func (f *Fleet) Nodes(c Copy, family Family) map[string]bool {
	nodes := make(map[string]bool, len(c[family]))
	for _, kv := range c[family] {
		node, _ := f.Split(family, kv.Key)
		nodes[node] = true
	}
	return nodes
}
