// Package fleet is what a fleet's nodes and its operators agree on: the keys in etcd, the
// records under them, and the rules of a rollout. Package member is a node's side, and
// package operate an operator's.
package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"simmer/agent/fleet/etcd"
)

// A Config says how to reach a fleet. Without Endpoints, there is none.
type Config struct {
	etcd.Config
	Name string // one etcd can hold many fleets
}

// On reports whether c names a fleet.
func (c Config) On() bool { return len(c.Endpoints) > 0 }

// A Fleet is a connection to one. It is safe for concurrent use.
type Fleet struct {
	*etcd.Client
	Name string
}

// Open checks c. It connects to nothing until it is used.
func Open(c Config) (*Fleet, error) {
	if !c.On() {
		return nil, errors.New("no fleet is configured; name its etcd with --fleet, or with fleet in the config file")
	}
	if err := CheckName("a fleet", c.Name); err != nil {
		return nil, err
	}
	client, err := etcd.New(c.Config)
	if err != nil {
		return nil, fmt.Errorf("cannot use the fleet's settings: %w", err)
	}
	return &Fleet{client, c.Name}, nil
}

// CheckName refuses a name that could not be one part of a key, or a file's name.
func CheckName(of, name string) error {
	if name == "" || len(name) > 240 || name[0] == '.' || !utf8.ValidString(name) ||
		strings.ContainsFunc(name, func(r rune) bool { return r == '/' || unicode.IsSpace(r) || unicode.IsControl(r) }) {
		return fmt.Errorf("%q cannot name %s: use up to 240 bytes, with no slash, space or leading dot", name, of)
	}
	return nil
}

// A Family is the keys that hold one kind of record. The node's name comes straight after
// it, since etcd grants permissions by prefix, and a node may write only its own.
type Family string

// The families that nodes write.
const (
	Alive    Family = "alive/"            // NODE: a Presence, under the agent's lease
	Statuses Family = "status/"           // NODE: a Status
	Facts    Family = "facts/"            // NODE: all its facts
	Cards    Family = "cards/"            // NODE: a Card
	Slots    Family = "slots/"            // NODE/THROTTLE: a Slot
	Answers  Family = "answers/"          // NODE/KIND: an Answer
	Reports  Family = "reports/"          // NODE: a Report
	Stewards Family = "rollout/steward/"  // NODE: a Presence, under the steward's lease
	Verdicts Family = "rollout/progress/" // NODE: a Progress
)

// The families that operators write. The last three are single keys.
const (
	Orders    Family = "orders/"         // NODE/KIND: an Order
	Targets   Family = "targets/"        // NODE: a Target
	Past      Family = "past/"           // NUMBER: a rollout that has been replaced, as package operate describes it
	Current   Family = "rollout/current" // the Rollout
	Preparing Family = "preparing"       // fences the writing of Targets
	Previewed Family = "previewed"       // the last Preview
)

// Rollouts spans Current, Stewards and Verdicts. Every agent watches it, so it changes
// only a few times in a rollout.
const Rollouts Family = "rollout/"

// Root returns what all of the fleet's keys start with.
func (f *Fleet) Root() string { return "/simmer/" + f.Name + "/" }

// Key returns a record's key.
func (f *Fleet) Key(family Family, names ...string) string {
	return f.Root() + string(family) + strings.Join(names, "/")
}

// One spans a record.
func (f *Fleet) One(family Family, names ...string) etcd.Span {
	return etcd.Key(f.Key(family, names...))
}

// All spans a family.
func (f *Fleet) All(family Family) etcd.Span { return etcd.Prefix(f.Key(family)) }

// Under spans a node's records, in a family where it has several.
func (f *Fleet) Under(family Family, node string) etcd.Span {
	return etcd.Prefix(f.Key(family, node, ""))
}

// Split returns the node that a key of family is about, and the rest of its name. It is
// the key, and never the value, that says who wrote a record.
func (f *Fleet) Split(family Family, key string) (node, rest string) {
	node, rest, _ = strings.Cut(strings.TrimPrefix(key, f.Key(family)), "/")
	return node, rest
}

// Format is the version of every record, in etcd and in the state directory.
const Format = 1

type stored[T any] struct {
	Format int `json:"format"`
	Value  *T  `json:"value"`
}

// Encode returns a record as it is stored.
func Encode[T any](record T) []byte {
	data, err := json.Marshal(stored[T]{Format, &record})
	if err != nil {
		panic(err) // our own records hold only text, numbers and times
	}
	return data
}

// Decode reads what Encode wrote. Its error says what is wrong with "it".
func Decode[T any](data []byte) (*T, error) {
	var s stored[T]
	switch err := json.Unmarshal(data, &s); {
	case s.Format > Format:
		return nil, fmt.Errorf("it has format %d, and this simmer reads up to %d; upgrade simmer", s.Format, Format)
	case err != nil || s.Format < 1 || s.Value == nil:
		return nil, errors.New("it is damaged")
	}
	return s.Value, nil
}

// First decodes the first of kvs, or returns nil if there is none.
func First[T any](kvs []etcd.KV) (*T, error) {
	if len(kvs) == 0 {
		return nil, nil
	}
	record, err := Decode[T](kvs[0].Value)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s in etcd: %w", kvs[0].Key, err)
	}
	return record, nil
}

// Read gets several spans as they are at one moment, and returns etcd's revision at that moment.
func (f *Fleet) Read(ctx context.Context, spans ...etcd.Span) ([][]etcd.KV, int64, error) {
	ops := make([]etcd.Op, len(spans))
	for i, s := range spans {
		ops[i] = etcd.Get(s)
	}
	result, err := f.Txn(ctx, nil, ops...)
	return result.Got, result.Revision, err
}

// Fetch returns the values that the nodes have in a family at a revision, in their order.
// It is nil for one that has none.
func (f *Fleet) Fetch(ctx context.Context, family Family, nodes []string, revision int64) ([][]byte, error) {
	const batch = 64 // an answer must fit in memory even if each is as large as it may be
	values := make([][]byte, 0, len(nodes))
	for len(values) < len(nodes) {
		var ops []etcd.Op
		for _, node := range nodes[len(values):min(len(values)+batch, len(nodes))] {
			ops = append(ops, etcd.GetAt(f.One(family, node), revision))
		}
		result, err := f.Txn(ctx, nil, ops...)
		if err != nil {
			return nil, err
		}
		for _, kvs := range result.Got {
			values = append(values, append(kvs, etcd.KV{})[0].Value)
		}
	}
	return values, nil
}
