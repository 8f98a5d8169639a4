package operate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/crypto/ssh"

	"simmer/agent/fleet"
	"simmer/agent/fleet/etcd"
	"simmer/agent/source"
)

// A Pace says how carefully a rollout goes.
type Pace struct {
	Stages        Stages
	Soak, Timeout time.Duration
	MaxFailures   Amount
	By            string
}

// A draft is a rollout that is not yet in etcd.
type draft struct {
	*Survey
	rollout fleet.Rollout
	moves   map[string]fleet.Target // of its nodes, with no stages yet
}

func newDraft(v *Survey, pace Pace) *draft {
	d := &draft{Survey: v, moves: map[string]fleet.Target{}, rollout: fleet.Rollout{
		ID: 1, Soak: pace.Soak.Seconds(), Timeout: pace.Timeout.Seconds(), Base: v.course.Usual(), Started: fleet.Act{By: pace.By, At: time.Now().UTC()},
	}}
	if v.course.Rollout != nil {
		d.rollout.ID = v.course.ID + 1
	}
	return d
}

// settled returns a node's Target before the draft gives it a part.
func (d *draft) settled(n *Node) fleet.Target {
	if t := d.targets[n.Name]; t != nil {
		return d.course.Settle(t)
	}
	if usual := d.course.Usual(); usual != "" {
		return fleet.Target{Home: usual}
	}
	// It has been following its source, and may have moved since it last spoke.
	return fleet.Target{Home: cmp.Or(n.Revision, d.rollout.Base), Hold: true}
}

// stage gives each node its stage.
func (d *draft) stage(pace Pace) (err error) {
	var ready []string
	for _, n := range d.all {
		if _, moves := d.moves[n.Name]; moves && !n.Is(Silent) && !n.Is(Paused) && !n.Is(Frozen) {
			ready = append(ready, n.Name)
		}
	}
	if len(ready) == 0 && !d.rollout.Rollback {
		return errors.New(`no node could take it now, since each is silent, paused or frozen; see "simmer fleet status"`)
	}
	if pace.Timeout <= 0 {
		return errors.New("--stage-timeout must be more than zero")
	}
	if d.rollout.Stages, err = pace.Stages.sizes(len(ready)); err != nil {
		return err
	}
	d.rollout.MaxFailures = int(pace.MaxFailures.of(len(ready)))
	inStableOrder(ready)
	stages := map[string]int{}
	for stage, size := range d.rollout.Stages {
		for _, name := range ready[:size] {
			stages[name] = stage
		}
		ready = ready[size:]
	}
	for name, t := range d.moves {
		var staged bool
		if t.Stage, staged = stages[name]; !staged {
			t.Stage = len(d.rollout.Stages)
		}
		t.Rollout = d.rollout.ID
		d.moves[name] = t
	}
	return nil
}

// commit writes the Targets, which move nobody, and then in one step the rollout, which does.
func (d *draft) commit(ctx context.Context, f *fleet.Fleet) error {
	errRival := errors.New(`somebody else has changed the rollout meanwhile; see "simmer fleet rollout status"`)
	preparing, current, record := f.Key(fleet.Preparing), f.Key(fleet.Current), fleet.Encode(d.rollout)
	unchanged := etcd.ModifiedAt(current, d.course.Modified)
	claim, err := f.Txn(ctx, []etcd.Cond{unchanged}, etcd.Put(preparing, fleet.Encode(d.rollout.Started), 0))
	if err != nil || !claim.OK {
		return cmp.Or(err, errRival)
	}
	var puts []etcd.Op
	for name, t := range d.targets {
		if _, moves := d.moves[name]; !moves && t.Rollout != 0 {
			puts = append(puts, etcd.Put(f.Key(fleet.Targets, name), fleet.Encode(d.course.Settle(t)), 0))
		}
	}
	for name, t := range d.moves {
		puts = append(puts, etcd.Put(f.Key(fleet.Targets, name), fleet.Encode(t), 0))
	}
	fences := []etcd.Cond{unchanged, etcd.ModifiedAt(preparing, claim.Revision)}
	if ok, err := writeAll(ctx, f, fences, puts); !ok {
		return cmp.Or(err, errRival)
	}
	result, err := f.Txn(ctx, fences, etcd.Put(current, record, 0), etcd.Delete(etcd.Key(preparing)),
		etcd.Delete(f.All(fleet.Stewards)), etcd.Delete(f.All(fleet.Verdicts)), etcd.Delete(f.All(fleet.Reports)))
	if err != nil {
		return fmt.Errorf(`%w; the rollout may have started all the same, so see "simmer fleet rollout status"`, err)
	}
	if !result.OK { // it may have been this very write, which went through on an earlier try
		if got, _, err := f.Read(ctx, etcd.Key(current)); err != nil || len(got[0]) == 0 || !bytes.Equal(got[0][0].Value, record) {
			return cmp.Or(err, errRival)
		}
	}
	return nil
}

// Start begins a rollout of a revision to the selected nodes, and returns its id. The agents do the rest.
func Start(ctx context.Context, f *fleet.Fleet, revision string, s Selection, pace Pace) (int, error) {
	v, err := Pick(ctx, f, s)
	if err != nil {
		return 0, err
	}
	if v.course.Active() {
		return 0, fmt.Errorf(`rollout %d is still running; wait for it, or end it with "simmer fleet rollout abort"`, v.course.ID)
	}
	d := newDraft(v, pace)
	d.rollout.Revision, d.rollout.Selection = revision, s.String()
	for _, share := range v.Revisions {
		if d.rollout.Selection == "" { // from now on, a new node does not take the newest revision either
			d.rollout.Base = cmp.Or(d.rollout.Base, share.Revision)
		}
	}
	for _, n := range v.Nodes {
		t := d.settled(n)
		t.To = revision
		d.moves[n.Name] = t
	}
	if err := d.stage(pace); err != nil {
		return 0, err
	}
	return d.rollout.ID, d.commit(ctx, f)
}

// ErrNoRollout says that a fleet has never had one.
var ErrNoRollout = errors.New(`the fleet has had no rollout; start one with "simmer fleet rollout REV"`)

// Abort ends the running rollout, and leaves each node where it is.
func Abort(ctx context.Context, f *fleet.Fleet, by string) error {
	act := fleet.Act{By: by, At: time.Now().UTC()}
	for {
		got, revision, err := f.Read(ctx, f.All(fleet.Rollouts))
		if err != nil {
			return err
		}
		c, err := f.ReadCourse(got[0])
		switch {
		case err != nil:
			return err
		case c.Rollout == nil:
			return ErrNoRollout
		case c.Aborted != nil && c.Aborted.At.Equal(act.At):
			return nil
		case !c.Active():
			return ended{c}
		}
		c.Aborted = &act
		_, err = f.Txn(ctx, []etcd.Cond{etcd.UnchangedSince(f.All(fleet.Rollouts), revision)},
			etcd.Put(f.Key(fleet.Current), fleet.Encode(*c.Rollout), 0), etcd.Delete(f.All(fleet.Stewards)))
		if err != nil {
			return err
		}
	}
}

type ended struct{ fleet.Course }

func (e ended) Error() string {
	return fmt.Sprintf("rollout %d is not running, but %s", e.ID, e.Progress.State)
}

// A Retreat says where a rollback goes.
type Retreat struct {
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
	v, err := Take(ctx, f, Selection{})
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
	if d.rollout.Rollback, d.rollout.Selection, d.rollout.Base = true, c.Selection, c.Base; c.Selection == "" {
		d.rollout.Base = cmp.Or(r.To, c.Base)
	}
	from, to, signed := map[string]bool{c.Revision: true}, map[string]bool{d.rollout.Base: c.Selection == ""}, 0
	for _, n := range v.all {
		t, home := v.targets[n.Name], ""
		switch {
		case t != nil && t.Rollout >= c.ID:
			home = cmp.Or(r.To, t.Home)
		case t == nil && c.Selection == "": // it has joined since
			home = d.rollout.Base
		}
		returned := c.Rollback && c.Progress.State == fleet.Done
		if home == "" || (returned || !c.Reached(t)) && cmp.Or(n.Pin, home) == home && n.Revision == home {
			continue
		}
		d.moves[n.Name] = fleet.Target{To: home, Home: home, Hold: true}
		if from[n.Revision], from[n.Pin], to[home] = true, true, true; n.Signed {
			signed++
		}
	}
	homes := set(to)
	switch {
	case len(d.moves) == 0 && c.Rollback:
		return nil, fmt.Errorf("rollout %d has already returned each node; to go further back, add --to", c.ID)
	case len(d.moves) == 0:
		return nil, fmt.Errorf("rollout %d has moved no node that had an earlier revision; to name one, add --to", c.ID)
	case r.To == "" && !c.Rollback && slices.Equal(homes, []string{c.Revision}):
		return nil, fmt.Errorf("its nodes had that same revision before rollout %d; name an earlier one with --to", c.ID)
	case r.Key != nil:
		if d.rollout.Permit, err = source.SignPermit(r.Key, set(from), homes, time.Now()); err != nil {
			return nil, err
		}
	case signed > 0:
		return nil, errors.New("these nodes have trusted signers, and go back only on a signer's word; name an SSH key with --key")
	}
	if len(homes) == 1 {
		d.rollout.Revision = homes[0]
	}
	return d, d.stage(pace)
}

func set(members map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(members)), func(s string) bool { return s == "" || !members[s] })
}
