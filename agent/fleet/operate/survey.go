// Package operate is an operator's side of a fleet: it surveys nodes, sends them orders,
// starts rollouts and enrols users. Nothing here has to keep running for a fleet to work.
package operate

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"simmer/agent/fleet"
	"simmer/internal/git"
	"simmer/internal/parallel"
)

// What can be said of a node. OK stands alone.
const (
	OK        = "ok"
	Silent    = "silent"
	Failing   = "failing"
	Unhealthy = "unhealthy"
	Drifted   = "drifted"
	Paused    = "paused"
	Frozen    = "frozen"
	Waiting   = "waiting"
)

// Conditions returns all that can be said of a node.
func Conditions() []string {
	return []string{OK, Failing, Unhealthy, Silent, Drifted, Paused, Frozen, Waiting}
}

// A Survey is a fleet at one moment. Its JSON is that of "fleet status --json".
type Survey struct {
	Format int       `json:"format"`
	Fleet  string    `json:"fleet"`
	Taken  time.Time `json:"taken"`
	// Error, in a survey that is followed, says why etcd does not answer. The rest is then as it last was.
	Error string `json:"error,omitempty"`

	// These are of the selected nodes.
	Counts    map[string]int `json:"counts"`    // by condition, and "all"
	Revisions []Share        `json:"revisions"` // the most common first
	Nodes     []*Node        `json:"nodes"`     // in name order

	// These are of the whole fleet.
	Slots   []Slot         `json:"slots"`
	Waiting map[string]int `json:"waiting"`           // how many nodes, by throttle
	Rollout *Rollout       `json:"rollout,omitempty"` // the last
	Past    []*Rollout     `json:"-"`                 // those before it, newest first

	all      []*Node
	targets  map[string]*fleet.Target
	reports  map[string]*fleet.Report
	course   fleet.Course
	revision int64 // etcd's
}

// A Share is how many nodes are on a revision.
type Share struct {
	Revision string `json:"revision"`
	git.Caption
	Nodes int `json:"nodes"`
}

// A Node is one member, as it last described itself.
type Node struct {
	Name       string   `json:"name"`
	Conditions []string `json:"state"`
	// Detail is the most pressing reason behind Conditions, on one line.
	Detail string `json:"detail,omitempty"`
	fleet.Status
	Holding []string `json:"holding,omitempty"` // the throttles in which it has a slot
	Part    *Part    `json:"rollout,omitempty"` // in the last rollout
}

// Is reports whether a condition holds of n.
func (n *Node) Is(condition string) bool { return slices.Contains(n.Conditions, condition) }

func (n *Node) held() bool { return n.Is(Paused) || n.Is(Frozen) }

// A Slot is one that is taken.
type Slot struct {
	Throttle string `json:"throttle"`
	Node     string `json:"node"`
	fleet.Slot
}

func families(s Selection) []fleet.Family {
	all := []fleet.Family{fleet.Statuses, fleet.Alive, fleet.Slots, fleet.Rollouts, fleet.Targets, fleet.Reports, fleet.Past}
	if len(s.Facts) > 0 {
		all = append(all, fleet.Facts)
	}
	return all
}

// Take surveys a fleet.
func Take(ctx context.Context, f *fleet.Fleet, s Selection) (*Survey, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	keys, revision, err := f.Copy(ctx, families(s)...)
	if err != nil {
		return nil, err
	}
	survey, err := compose(f, keys, s)
	if err != nil {
		return nil, err
	}
	survey.revision = revision
	return survey, s.unmatched(names(survey.all))
}

func names(nodes []*Node) []string {
	list := make([]string, len(nodes))
	for i, n := range nodes {
		list[i] = n.Name
	}
	return list
}

func compose(f *fleet.Fleet, keys fleet.Copy, s Selection) (v *Survey, err error) {
	v = &Survey{Format: fleet.Format, Fleet: f.Name, Taken: time.Now().UTC(), Counts: map[string]int{}, Revisions: []Share{}, Nodes: []*Node{}, Slots: []Slot{}, Waiting: map[string]int{}}
	if v.course, err = f.ReadCourse(keys[fleet.Rollouts]); err != nil {
		return nil, err
	}
	holding, stored := map[string][]string{}, map[string][]byte{}
	for _, kv := range keys[fleet.Slots] {
		var slot Slot
		if read, err := fleet.Decode[fleet.Slot](kv.Value); err == nil { // one that cannot be read is taken all the same
			slot.Slot = *read
		}
		slot.Node, slot.Throttle = f.Split(fleet.Slots, kv.Key)
		v.Slots, holding[slot.Node] = append(v.Slots, slot), append(holding[slot.Node], slot.Throttle)
	}
	slices.SortStableFunc(v.Slots, func(a, b Slot) int { return strings.Compare(a.Throttle, b.Throttle) })
	for _, kv := range keys[fleet.Facts] {
		name, _ := f.Split(fleet.Facts, kv.Key)
		stored[name] = kv.Value
	}
	alive, statuses := f.Nodes(keys, fleet.Alive), keys[fleet.Statuses]
	v.all = make([]*Node, len(statuses))
	picked := make([]bool, len(statuses))
	parallel.Each(len(statuses), func(i int) {
		name, _ := f.Split(fleet.Statuses, statuses[i].Key)
		v.all[i] = describe(name, statuses[i].Value, alive[name], holding[name], v.Taken)
		picked[i] = s.picks(v.all[i], stored[name])
	})
	for _, c := range Conditions() {
		v.Counts[c] = 0
	}
	for i, n := range v.all {
		for _, throttle := range n.Waiting {
			v.Waiting[throttle]++
		}
		if picked[i] {
			v.Nodes = append(v.Nodes, n)
			for _, c := range n.Conditions {
				v.Counts[c]++
			}
		}
	}
	v.targets = fleet.ByNode[fleet.Target](f, keys, fleet.Targets)
	v.reports, v.Past = fleet.ByNode[fleet.Report](f, keys, fleet.Reports), readPast(f, keys)
	v.describeRollout()
	v.shareCaptions()
	v.Counts["all"], v.Revisions = len(v.Nodes), shares(v.Nodes)
	return v, nil
}

func shares(nodes []*Node) []Share {
	counts, captions := map[string]int{}, map[string]git.Caption{}
	for _, n := range nodes {
		counts[n.Revision]++
		captions[n.Revision] = n.Caption
	}
	list := []Share{}
	for _, revision := range slices.Sorted(maps.Keys(counts)) {
		list = append(list, Share{revision, captions[revision], counts[revision]})
	}
	slices.SortStableFunc(list, func(a, b Share) int { return b.Nodes - a.Nodes })
	return list
}

func describe(name string, stored []byte, alive bool, holding []string, now time.Time) *Node {
	n := &Node{Name: name, Holding: holding}
	var failure string
	if status, err := fleet.Decode[fleet.Status](stored); err != nil {
		failure = "cannot read its status: " + err.Error()
	} else {
		n.Status = *status
	}
	if n.LastRun != nil {
		failure = n.LastRun.Error
	}
	if n.Stale != "" && failure == "" {
		failure = "on its last good revision: " + n.Stale
	}
	if n.ConfigErr != "" && failure == "" {
		failure = "its new settings were refused: " + n.ConfigErr
	}
	if n.FactsErr != "" && failure == "" {
		failure = "its facts cannot be gathered: " + n.FactsErr
	}
	add := func(condition string, is bool, detail func() string) {
		if is {
			n.Conditions = append(n.Conditions, condition)
			n.Detail = cmp.Or(n.Detail, oneLine(detail()))
		}
	}
	n.Running = n.Running && alive
	add(Silent, !alive, func() string { return "" })
	add(Failing, failure != "", func() string { return failure })
	add(Unhealthy, n.Unhealthy != "", func() string { return n.Unhealthy })
	add(Paused, n.Paused.Holds(now), n.Paused.String)
	add(Frozen, n.FrozenUntil.After(now), func() string { return "frozen until " + n.FrozenUntil.Local().Format(time.DateTime) })
	add(Waiting, len(n.Waiting) > 0, func() string { return "waits for the throttle " + strings.Join(n.Waiting, ", ") })
	add(Drifted, n.Drift > 0, func() string { return strings.Join(n.Drifted, ", ") + " drifted" })
	add(OK, len(n.Conditions) == 0, func() string { return "" })
	return n
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// pulse is how often a survey that is followed checks that etcd still answers.
const pulse = 3 * time.Second

// Follow calls tell with a survey, and again after each change, until tell returns false or
// ctx ends. Only a failure of the first is an error: later ones are in Survey.Error.
func Follow(ctx context.Context, f *fleet.Fleet, s Selection, tell func(*Survey) bool) error {
	if err := s.Check(); err != nil {
		return err
	}
	var last *Survey
	var mistake error
	for {
		err := follow(ctx, f, s, func(v *Survey) bool {
			if last == nil {
				mistake = s.unmatched(names(v.all))
			}
			last = v
			return mistake == nil && tell(v)
		})
		if err == nil || ctx.Err() != nil {
			return mistake
		} else if last == nil {
			return err
		}
		if outdated := *last; !errors.Is(err, errGap) && outdated.Error != err.Error() {
			outdated.Error, last = err.Error(), &outdated
			if !tell(last) {
				return nil
			}
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
}

var errGap = errors.New("the watch has lost its place")

func follow(ctx context.Context, f *fleet.Fleet, s Selection, tell func(*Survey) bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	mirror, err := f.Mirror(ctx, families(s)...)
	if err != nil {
		return err
	}
	check := time.NewTicker(pulse)
	defer check.Stop()
	for {
		began := time.Now()
		keys, err := mirror.Copy()
		if err != nil {
			return errors.Join(errGap, err)
		}
		survey, err := compose(f, keys, s)
		if err != nil || !tell(survey) {
			return err
		}
		// A busy fleet gets a fifth of one core.
		rested := time.After(max(100*time.Millisecond, 4*time.Since(began)))
		for changed := (<-chan struct{})(mirror.Changed); changed != nil || rested != nil; {
			select {
			case <-changed:
				changed = nil
			case <-rested:
				rested = nil
			case <-check.C:
				if _, _, err := f.Read(ctx, f.One(fleet.Preparing)); err != nil {
					return err
				}
			case <-ctx.Done():
				return nil
			}
		}
	}
}
