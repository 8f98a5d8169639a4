package operate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"simmer/agent/fleet"
	"simmer/agent/fleet/etcd"
	"simmer/runner"
	"simmer/runner/peers"
)

// SaveFacts writes the selected nodes' facts and cards into a repo, and returns their
// names. skipped has a reason for each node that has none to give.
func SaveFacts(ctx context.Context, f *fleet.Fleet, s Selection, repo string) (saved []string, skipped []error, err error) {
	v, err := Pick(ctx, f, s)
	if err != nil {
		return nil, nil, err
	}
	for batch := range slices.Chunk(names(v.Nodes), 512) {
		// Saving a large fleet may take longer than etcd keeps its history, so each batch has its own moment.
		_, now, err := f.Read(ctx, f.One(fleet.Preparing))
		var all, cards [][]byte
		if err == nil {
			all, err = f.Fetch(ctx, fleet.Facts, batch, now)
		}
		if err == nil {
			cards, err = f.Fetch(ctx, fleet.Cards, batch, now)
		}
		if err != nil {
			return saved, skipped, err
		}
		for i, name := range batch {
			facts, card, err := readPeer(name, all[i], cards[i])
			if err != nil {
				skipped = append(skipped, fmt.Errorf("nothing is saved of %s: %w", name, err))
				continue
			}
			if err := runner.SavePeer(repo, name, facts.Value, card); err != nil {
				return saved, skipped, err
			}
			saved = append(saved, name)
		}
	}
	return saved, skipped, nil
}

func readPeer(name string, storedFacts, storedCard []byte) (facts *peers.Data, card *peers.Card, err error) {
	if err := fleet.CheckName("a node", name); err != nil {
		return nil, nil, err
	}
	if storedFacts == nil {
		return nil, nil, errors.New("it has not published its facts yet")
	}
	if facts, err = fleet.Decode[peers.Data](storedFacts); err != nil || storedCard == nil {
		return facts, nil, err
	}
	c, err := fleet.Decode[fleet.Card](storedCard)
	if err != nil || c.Forgotten {
		return facts, nil, err
	}
	return facts, &c.Card, nil
}

// Free takes a slot from its holder.
func Free(ctx context.Context, f *fleet.Fleet, throttle, node string) error {
	key := f.Key(fleet.Slots, node, throttle)
	got, _, err := f.Read(ctx, etcd.Key(key))
	if err != nil {
		return err
	}
	if len(got[0]) == 0 {
		return fmt.Errorf(`%s holds no slot of the throttle %q; see "simmer fleet throttle"`, node, throttle)
	}
	result, err := f.Txn(ctx, []etcd.Cond{etcd.ModifiedAt(key, got[0][0].Modified)}, etcd.Delete(etcd.Key(key)))
	if err != nil || result.OK {
		return err
	}
	if got, _, err = f.Read(ctx, etcd.Key(key)); err == nil && len(got[0]) > 0 {
		err = fmt.Errorf("%s has just begun to act in that slot again, so it keeps it", node)
	}
	return err
}

// tombstoneLasts is long enough for each node that searches to have run.
const tombstoneLasts = 24 * time.Hour

// Forget removes silent nodes from the fleet, from its searches and from its throttles. With
// users, it deletes those too.
func Forget(ctx context.Context, f *fleet.Fleet, s Selection, users bool) (forgotten []*Node, err error) {
	if s.String() == "" {
		return nil, errors.New("name the nodes to forget, or select them, as with --state silent")
	}
	v, err := Pick(ctx, f, s)
	if err != nil {
		return nil, err
	}
	running := func(n *Node) error {
		return fmt.Errorf("the agent of %s is running, and would only join again; stop it first", n.Name)
	}
	if i := slices.IndexFunc(v.Nodes, func(n *Node) bool { return !n.Is(Silent) }); i >= 0 {
		return nil, running(v.Nodes[i])
	}
	lease, err := f.Grant(ctx, tombstoneLasts)
	if err != nil {
		return nil, err
	}
	for _, n := range v.Nodes {
		if users { // first, so that after a failure the node is still there to be named
			if err := revoke(ctx, f, n.Name); err != nil {
				return forgotten, err
			}
		}
		ops := []etcd.Op{etcd.Put(f.Key(fleet.Cards, n.Name), fleet.Encode(fleet.Card{Forgotten: true}), lease)}
		for _, family := range []fleet.Family{fleet.Statuses, fleet.Facts, fleet.Reports, fleet.Targets} {
			ops = append(ops, etcd.Delete(f.One(family, n.Name)))
		}
		for _, family := range []fleet.Family{fleet.Slots, fleet.Orders, fleet.Answers} {
			ops = append(ops, etcd.Delete(f.Under(family, n.Name)))
		}
		if result, err := f.Txn(ctx, []etcd.Cond{etcd.Absent(f.One(fleet.Alive, n.Name))}, ops...); err != nil {
			return forgotten, err
		} else if !result.OK {
			return forgotten, running(n)
		}
		forgotten = append(forgotten, n)
	}
	return forgotten, nil
}
