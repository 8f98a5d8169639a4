package operate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/crypto/ssh"

	"simmer/agent/fleet"
	"simmer/agent/fleet/etcd"
	"simmer/internal/git"
)

// A Pace says how carefully a rollout goes.
type Pace struct {
	Stages        Stages
	Soak, Timeout time.Duration
	MaxFailures   Amount
	By            string

	// These are only for Start.
	Caption git.Caption
	// AutoRollback has each node that fails go back by itself. Key, which may be nil, signs for those that have trusted signers.
	AutoRollback bool
	Key          ssh.Signer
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
		// A node that has missed a rollback needs its permit, whatever has been rolled out since.
		if from, _ := v.course.Permit.Claims(time.Now()); from != nil {
			d.rollout.Permit = v.course.Permit
		}
	}
	return d
}

// settled returns a node's Target before the draft gives it a part.
func (d *draft) settled(n *Node) fleet.Target {
	if t := d.targets[n.Name]; t != nil {
		return d.settle(n.Name, t)
	}
	if usual := d.course.Usual(); usual != "" {
		return fleet.Target{Home: usual}
	}
	// It has been following its source, and may have moved since it last spoke.
	return fleet.Target{Home: cmp.Or(n.Revision, d.rollout.Base), Hold: true}
}

// settle keeps a node that has rolled itself back, or is about to, off the revision that it failed on.
func (d *draft) settle(node string, t *fleet.Target) fleet.Target {
	return d.course.Settle(d.course.Goal(node, t, d.reports[node]))
}

// stage gives each node its stage.
func (d *draft) stage(pace Pace) (err error) {
	var ready, held []string
	for _, n := range d.all {
		switch _, moves := d.moves[n.Name]; {
		case !moves:
		case n.held():
			held = append(held, n.Name)
		case !n.Is(Silent):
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
	if !d.rollout.Rollback && len(held) > slices.Max(d.rollout.Stages) {
		return fmt.Errorf("%d nodes are paused or frozen (%s), and would all move at once, which is more than any stage; resume them, or leave them out with --state ok", len(held), some(held))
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
	// A rival's Targets have this same id, so none may be left that the survey did not show.
	claim, err := f.Txn(ctx, []etcd.Cond{unchanged, etcd.UnchangedSince(f.All(fleet.Targets), d.revision)}, etcd.Put(preparing, fleet.Encode(d.rollout.Started), 0))
	if err != nil || !claim.OK {
		return cmp.Or(err, errRival)
	}
	var puts []etcd.Op
	for name, t := range d.targets {
		if _, moves := d.moves[name]; !moves && t.Rollout != 0 {
			puts = append(puts, etcd.Put(f.Key(fleet.Targets, name), fleet.Encode(d.settle(name, t)), 0))
		}
	}
	for name, t := range d.moves {
		puts = append(puts, etcd.Put(f.Key(fleet.Targets, name), fleet.Encode(t), 0))
	}
	fences := []etcd.Cond{unchanged, etcd.ModifiedAt(preparing, claim.Revision)}
	if ok, err := writeAll(ctx, f, fences, puts); !ok {
		return cmp.Or(err, errRival)
	}
	replace := []etcd.Op{
		etcd.Put(current, record, 0), etcd.Delete(etcd.Key(preparing)),
		etcd.Delete(f.All(fleet.Stewards)), etcd.Delete(f.All(fleet.Verdicts)), etcd.Delete(f.All(fleet.Reports)),
	}
	if d.Rollout != nil {
		replace = append(replace, archive(f, *d.Rollout))
	}
	result, err := f.Txn(ctx, fences, replace...)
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
	d.rollout.Caption, d.rollout.AutoRollback = pace.Caption, pace.AutoRollback
	for _, share := range v.Revisions {
		if d.rollout.Selection == "" { // from now on, a new node does not take the newest revision either
			d.rollout.Base = cmp.Or(d.rollout.Base, share.Revision)
		}
	}
	for _, n := range v.Nodes {
		t := d.settled(n)
		t.To, t.AutoRollback = revision, pace.AutoRollback
		d.moves[n.Name] = t
	}
	if err := d.stage(pace); err != nil {
		return 0, err
	}
	if err := d.permitAutoRollback(pace); err != nil {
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
