package undo

import (
	"context"
	"errors"
	"slices"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
	"simmer/runner/converge"
	"simmer/runner/facts"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// providerName has a space, so that no cookbook's provider has it.
const providerName = "take back"

// A task is one undo or restore.
type task struct {
	dir      *state.Dir
	run      *state.Run // whose plan answers the notifications
	items    []*item    // in the order in which the run changed them
	byPath   map[string]*item
	commands []state.Command
	live     []state.Replaced
	held     []Held
	inodes   map[string]map[uint64][]string // by folder; see untouchedNames
	altered  map[uint64]presence            // by inode; see noteAltered

	steps    []*plan.Step
	turns    []providers.Action // of each step
	deferred bool               // see deferNotifications
	result   Result
}

func newTask(dir *state.Dir, run *state.Run) *task {
	return &task{
		dir: dir, run: run,
		byPath: map[string]*item{}, inodes: map[string]map[uint64][]string{}, altered: map[uint64]presence{},
	}
}

func (t *task) add(it *item) {
	t.items = append(t.items, it)
	t.byPath[it.path] = it
}

// takeBack makes a task under the state directory's lock, and carries it out.
func takeBack(ctx context.Context, o converge.Options, action string, prepare func(*state.Dir) (*task, error)) (*Result, error) {
	dir, err := open(ctx, o)
	if err != nil {
		return nil, err
	}
	t, err := prepare(dir)
	if err == nil {
		err = t.joinHardLinks()
	}
	if err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	p := t.plan(action)
	registered := o.Providers
	o.Providers = func(ctx context.Context, p *plan.Plan) (*providers.Registry, error) {
		registry, err := registered(ctx, p)
		if err == nil {
			registry.Add(&providers.Provider{Name: providerName, Actions: map[string]providers.Action{action: t.take}})
		}
		return registry, err
	}
	o.TakeBack, o.KeepGoing = &converge.TakeBack{State: dir, Run: t.result.Undoes}, true
	if t.result.Result, err = converge.Run(ctx, p, o); err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	t.sumUp()
	return &t.result, nil
}

// open lets a request to stop end the wait for the lock.
func open(ctx context.Context, o converge.Options) (*state.Dir, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-o.Stop:
			cancel(errors.New("the run was interrupted"))
		case <-ctx.Done():
		}
	}()
	return state.Open(ctx, o.StateDir, o.State)
}

func (t *task) take(ctx context.Context, turn *providers.Turn) error {
	if err := t.turns[turn.Props.Get("turn").Int()](ctx, turn); err != nil {
		return err
	}
	return t.deferNotifications(turn)
}

// plan returns a step for each item, then one for each folder's metadata, each held file and the
// firewall, and then the steps that they may notify.
func (t *task) plan(action string) *plan.Plan {
	undone := t.undoneActions()
	ordered := t.ordered()
	for _, it := range ordered {
		t.addStep(it, action, undone, func(_ context.Context, turn *providers.Turn) error { return t.putBack(turn, it) })
	}
	// A folder's mode may forbid filling it, and filling it moves its time.
	for _, it := range slices.Backward(ordered) {
		if it.was == host.Folder {
			t.addStep(it, action, undone, func(_ context.Context, turn *providers.Turn) error { return t.finishFolder(turn, it) })
		}
	}
	t.addHeldSteps(action)
	t.addLiveSteps(action)
	var p plan.Plan
	if t.run.Plan != nil {
		p = *t.run.Plan
	}
	for s := range p.All() {
		s.Notifies = withoutUndone(s.Notifies, undone)
	}
	if p.Node = t.run.Node; p.Node == "" {
		p.Node = facts.Hostname()
	}
	steps := slices.Concat(t.steps, p.Steps)
	p.Steps = nil // as a part of nothing, the plan says nothing of what the node manages
	return p.Part(steps)
}

func (t *task) addStep(it *item, action string, undone map[state.Action]bool, take providers.Action) {
	props := &value.Map{}
	props.Set("turn", value.Int(int64(len(t.turns))))
	cause := it.cause()
	s := &plan.Step{
		ID: cause.Resource, Key: action + " " + cause.Resource, Source: cause.Source,
		Actions: []string{action}, Provider: providerName, Props: props.Value(),
	}
	for _, cause := range it.change.Causes {
		for _, n := range withoutUndone(cause.Notifies, undone) {
			if n.Timing == plan.Immediately { // a service must not see some files old and others new
				n.Timing = plan.Delayed
			}
			if !slices.Contains(s.Notifies, n) {
				s.Notifies = append(s.Notifies, n)
			}
		}
	}
	t.steps, t.turns = append(t.steps, s), append(t.turns, take)
}

// undoneActions returns the actions whose files are being taken back. To notify one
// would only write those files again.
func (t *task) undoneActions() map[state.Action]bool {
	undone := map[state.Action]bool{}
	for _, it := range t.items {
		for _, cause := range it.change.Causes {
			for _, action := range cause.Actions {
				undone[action] = true
			}
		}
	}
	return undone
}

func withoutUndone(all []plan.Notification, undone map[state.Action]bool) []plan.Notification {
	return slices.DeleteFunc(slices.Clone(all), func(n plan.Notification) bool {
		return undone[state.Action{Key: n.Target, Action: n.Action}]
	})
}

// ordered returns the items in the run's order, which is that of their notifications. But
// a folder comes back before what it holds, one that must go is emptied first, and a file
// comes back before the hard links to it.
func (t *task) ordered() (ordered []*item) {
	children := map[string][]*item{}
	for _, it := range t.items {
		folder, _ := host.Split(it.path)
		children[folder] = append(children[folder], it)
	}
	placed := map[*item]bool{}
	var place func(*item)
	place = func(it *item) {
		if placed[it] {
			return
		}
		placed[it] = true
		folder, _ := host.Split(it.path)
		if parent := t.byPath[folder]; parent != nil && parent.was == host.Folder {
			place(parent)
		}
		for _, alias := range it.aliases {
			if alias.keptInode() && !it.keptInode() {
				place(alias)
			}
		}
		if it.was != host.Folder {
			for _, child := range children[it.path] {
				place(child)
			}
		}
		ordered = append(ordered, it)
	}
	for _, it := range t.items {
		place(it)
	}
	return ordered
}

// sumUp completes the result with what has come back and what has not.
func (t *task) sumUp() {
	changed := map[string]bool{}
	notified := map[state.Action]bool{}
	for _, s := range t.result.Steps {
		if s.NotifiedBy != "" {
			notified[state.Action{Key: s.Key, Action: s.Action}] = true
			continue
		}
		for _, change := range s.Changes {
			for _, path := range change.Paths {
				changed[path] = true
			}
		}
	}
	t.result.Paths = len(changed)
	for _, it := range t.items {
		switch {
		case it.left != "":
			t.result.Left = append(t.result.Left, Left{Resource: it.cause().Resource, Path: it.path, Reason: it.left})
		case changed[it.path] && it.was != host.Absent:
			t.result.Restored = append(t.result.Restored, it.backup)
		}
	}
	for _, c := range t.commands {
		if !t.putsBack(c) && !slices.ContainsFunc(c.Cause.Actions, func(a state.Action) bool { return notified[a] }) {
			left := Left{Resource: c.Cause.Resource, Command: c.Summary, Reason: "it is no change to a file"}
			t.result.Left = append(t.result.Left, left)
		}
	}
}
