package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/crypto/ssh"

	"simmer/agent/fleet"
	"simmer/runner/fetch"
)

// A Retreat says who goes back in a rollback, and where to.
type Retreat struct {
	// Selection, unless it is empty, takes the place of the last rollout's.
	Selection Selection
	// To, unless it is "", takes the place of the revision that each node had before.
	To string
	// Key, which may be nil, signs for nodes that have trusted signers.
	Key ssh.Signer
}

// Rollback returns the nodes that the last rollout has moved, and aborts it if it is
// running. It is a rollout itself, which no failure stops, and Rollback returns its id.
func Rollback(ctx context.Context, f *fleet.Fleet, r Retreat, pace Pace) (int, error) {
	// It is drafted twice, so that one that cannot work leaves the rollout running.
	d, err := draftRollback(ctx, f, r, pace)
	if err == nil && d.course.Active() {
		if err = Abort(ctx, f, pace.By); err == nil || errors.As(err, new(ended)) {
			d, err = draftRollback(ctx, f, r, pace)
		}
	}
	if err != nil {
		return 0, err
	}
	return d.rollout.ID, d.commit(ctx, f)
}

func draftRollback(ctx context.Context, f *fleet.Fleet, r Retreat, pace Pace) (*draft, error) {
	v, err := Pick(ctx, f, r.Selection)
	if err != nil {
		return nil, err
	}
	c := v.course
	if c.Rollout == nil {
		return nil, ErrNoRollout
	}
	if r.To == "" && slices.ContainsFunc(slices.Collect(maps.Values(v.targets)), func(t *fleet.Target) bool { return t.Rollout > c.ID }) {
		return nil, errors.New("a later rollout was cut off before it began, and has overwritten where nodes came from; name the revision with --to")
	}
	d := newDraft(v, pace)
	d.rollout.Rollback, d.rollout.Selection = true, cmp.Or(r.Selection.String(), c.Selection)
	everyone := d.rollout.Selection == "" || r.Selection.String() != "" && len(v.Nodes) == len(v.all)
	from, to, signed := map[string]bool{c.Revision: true}, map[string]bool{}, false
	if everyone { // those that join later go back too
		d.rollout.Base = cmp.Or(r.To, c.Base)
		to[d.rollout.Base] = true
	}
	for _, n := range v.Nodes {
		if home := r.home(c, n, v.targets[n.Name]); home != "" {
			d.moves[n.Name] = fleet.Target{To: home, Home: home, Hold: true}
			from[n.Revision], from[n.Pin], to[home], signed = true, true, true, signed || n.Signed
		}
	}
	homes := set(to)
	switch {
	case len(d.moves) == 0:
		return nil, r.needless(v)
	case r.To == "" && r.Selection.String() == "" && !c.Rollback && slices.Equal(homes, []string{c.Revision}):
		return nil, fmt.Errorf("its nodes had that same revision before rollout %d; name an earlier one with --to", c.ID)
	case r.Key != nil:
		d.addLatecomers(from, to)
		if d.rollout.Permit, err = fetch.SignPermit(r.Key, set(from), set(to), time.Now(), 0); err != nil {
			return nil, err
		}
	case signed:
		return nil, errNeedsKey
	}
	if len(homes) == 1 {
		d.rollout.Revision = homes[0]
	}
	return d, d.stage(pace)
}

var errNeedsKey = errors.New("these nodes have trusted signers, and go back only on a signer's word; name an SSH key with --key")

// permitAutoRollback signs in advance for the way back of each node that would need it.
func (d *draft) permitAutoRollback(pace Pace) (err error) {
	from, to := map[string]bool{d.rollout.Revision: true}, map[string]bool{}
	for _, n := range d.Nodes {
		if t := d.moves[n.Name]; n.Signed && t.CanRollBack() {
			from[n.Revision], from[n.Pin], to[t.Home] = true, true, true
		}
	}
	if len(to) == 0 {
		return nil
	}
	if pace.Key == nil {
		return fmt.Errorf("cannot use --auto-rollback: %w", errNeedsKey)
	}
	d.addLatecomers(from, to)
	lasts := time.Duration(len(d.rollout.Stages)) * (pace.Soak + pace.Timeout)
	d.rollout.Permit, err = fetch.SignPermit(pace.Key, set(from), set(to), time.Now(), lasts)
	return err
}

// addLatecomers adds the way back of each node that has yet to use the permit which a new one replaces.
func (d *draft) addLatecomers(from, to map[string]bool) {
	oldFrom, oldTo := d.course.Permit.Claims(time.Now())
	for _, n := range d.all {
		if t := d.settled(n); !t.Hold && n.Revision != t.Home && slices.Contains(oldFrom, n.Revision) && slices.Contains(oldTo, t.Home) {
			from[n.Revision], to[t.Home] = true, true
		}
	}
}

// home returns the revision that a selected node goes back to, or "" if it stays. t may be nil.
func (r Retreat) home(c fleet.Course, n *Node, t *fleet.Target) string {
	before := c.Base // for one that has joined since
	if t != nil {
		before = t.Home
	}
	home := cmp.Or(r.To, before)
	concerned := r.Selection.String() != "" || t != nil && t.Rollout >= c.ID || c.Selection == "" && (t == nil || r.To != "")
	// One whose turn has come may have moved since it last spoke.
	astir := c.Reached(t) && (!c.Rollback || c.Progress.State != fleet.Done)
	if !concerned || !astir && home == before && home == n.Revision && home == cmp.Or(n.Pin, home) {
		return ""
	}
	return home
}

// needless says why a rollback would move no node.
func (r Retreat) needless(v *Survey) error {
	astray := names(where(v.Nodes, func(n *Node) bool {
		t := v.targets[n.Name]
		return t != nil && t.Home != "" && n.Revision != t.Home
	}))
	switch c := v.course; {
	case r.To != "":
		return fmt.Errorf("each of those nodes is on %s already; to return others, select them", short(r.To))
	case r.Selection.String() != "":
		return errors.New("each of those nodes is on the revision of its last rollout that was done; to go further back, add --to")
	case len(astray) > 0:
		return fmt.Errorf(`rollout %d has no node left to return, but an earlier one has moved %s; select those, as in "simmer fleet rollout rollback %s"`, c.ID, some(astray), astray[0])
	case c.Rollback:
		return fmt.Errorf("rollout %d has already returned each node; to go further back, add --to", c.ID)
	default:
		return fmt.Errorf("rollout %d has moved no node that had an earlier revision; to name one, add --to", c.ID)
	}
}

func set(members map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(members)), func(s string) bool { return s == "" })
}
