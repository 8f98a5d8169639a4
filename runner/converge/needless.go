package converge

import (
	"context"
	"slices"

	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources/claim"
	"simmer/runner/plan"
)

// laterSteps finds, in the node's whole plan, the steps that set a path after another does.
// It is built on first use, since a run with nothing to change needs none.
type laterSteps struct {
	*stepIndex
	view    *host.View
	folders map[string]string       // each without its links
	places  map[string]int          // by key
	paths   map[string][]*plan.Step // in order
	trees   map[string][]*plan.Step
}

func (l *laterSteps) gather(ctx context.Context, steps []*plan.Step) {
	for _, s := range steps {
		if idle(s) || s.NeverActs() {
			continue
		}
		l.places[s.Key] = len(l.places)
		expanded := true
		for _, action := range s.Actions {
			l.gather(ctx, s.Parts[action])
			expanded = expanded && s.Parts[action] != nil && !slices.Contains(s.Super, action)
		}
		for _, c := range s.Claims() {
			index := l.paths
			if c.Thing == claim.Tree || c.Absent && c.Recursive {
				index = l.trees
			}
			adjusts := c.Thing == claim.Tree || c.Adjusts
			sets := c.Decides() || c.Role == claim.Expects && (adjusts || c.Sets != nil || s.Custom())
			if expanded || !sets || !c.Thing.HasPath() || !c.Known() {
				continue
			}
			path := l.locate(ctx, c)
			if known := index[path]; len(known) == 0 || known[len(known)-1] != s {
				index[path] = append(known, s)
			}
		}
	}
}

// locate returns the path that a claim is on, with no link in it.
func (l *laterSteps) locate(ctx context.Context, c claim.Claim) string {
	path := c.Name
	if c.Home != "" {
		account, _ := l.view.User(ctx, c.Home) // one that is missing has no files yet
		path = host.Join(host.Join("/", account.Home), c.Name)
	}
	if c.Follows {
		found, _, _ := l.view.Follow(path) // the step's own turn reports a failure
		return found
	}
	return l.withoutLinks(path)
}

// withoutLinks returns path with no link in its folders.
func (l *laterSteps) withoutLinks(path string) string {
	folder, name := host.Split(path)
	if l.folders[folder] == "" {
		l.folders[folder], _, _ = l.view.Follow(folder)
	}
	return host.Join(l.folders[folder], name)
}

// after returns the steps that follow s and may set path, in order.
func (l *laterSteps) after(ctx context.Context, s *plan.Step, path string) []*plan.Step {
	if l.places == nil {
		l.places, l.paths, l.trees = map[string]int{}, map[string][]*plan.Step{}, map[string][]*plan.Step{}
		l.folders = map[string]string{}
		l.gather(ctx, l.plan.Steps)
	}
	path = l.withoutLinks(path)
	own, planned := l.places[s.Key]
	if !planned {
		return nil
	}
	byPlace := func(other *plan.Step, place int) int { return l.places[other.Key] - place }
	from := func(steps []*plan.Step) []*plan.Step {
		i, _ := slices.BinarySearchFunc(steps, own+1, byPlace)
		return steps[i:]
	}
	found := from(l.paths[path])
	for folder := path; folder != "/" && len(l.trees) > 0; folder, _ = host.Split(folder) {
		if more := from(l.trees[folder]); len(more) > 0 {
			found = slices.Concat(found, more)
			slices.SortFunc(found, func(a, b *plan.Step) int { return byPlace(a, l.places[b.Key]) })
		}
	}
	return found
}

// mostFollowed bounds the later edits of a file that each edit is tried against, since all
// pairs would be quadratic. It is listed in docs/reference/limits.md.
const mostFollowed = 32

// followers returns the later steps that may undo the turn's change to path.
func (y *yielder) followers(ctx context.Context, path string) []*plan.Step {
	t := y.turn
	later := y.run.later.after(ctx, t.of, path)
	subject := t.subject()
	isKnown := func(s *plan.Step) bool {
		return slices.ContainsFunc(t.of.Overrides, func(o plan.Override) bool { return o.By == s.Key })
	}
	switch {
	case len(later) > mostFollowed && t.onlyEdits(path):
		if t.of.Overrides == nil {
			return nil
		}
		return slices.DeleteFunc(slices.Clone(later), func(s *plan.Step) bool { return !isKnown(s) })
	case !t.isCertain() && subject.Decides() && !slices.ContainsFunc(later, isKnown):
		return nil // its guard says when it is needed
	}
	return later
}

// onlyEdits reports whether the turn's step has just a part of the file at path, as a line has, or a mount in /etc/fstab.
func (t *turn) onlyEdits(path string) bool {
	edits := func(c claim.Claim) bool { return c.Role == claim.Edits }
	return edits(t.subject()) || t.subject().Name != path && slices.ContainsFunc(t.of.Claims(), edits)
}

// subject returns the step's first claim, or the zero one if it has none.
func (t *turn) subject() claim.Claim {
	if t.firstClaim == nil {
		t.firstClaim = &append(t.of.Claims(), claim.Claim{})[0]
	}
	return *t.firstClaim
}

func (t *turn) isCertain() bool { return t == nil || t.of.Unguarded() && t.whole.isCertain() }

// withoutNeedless drops the changes to files that later steps would only undo.
func (y *yielder) withoutNeedless(ctx context.Context, proposals []providers.Proposal) []providers.Proposal {
	if !y.givesWay() || y.run.opts.TakeBack != nil || !counts(proposals) {
		return proposals
	}
	// Steps in between may need what is new. So that is left out only where it is all that there is to do.
	if y.createsOnlyWhatGoes(ctx, proposals) {
		return slices.DeleteFunc(slices.Clone(proposals), func(p providers.Proposal) bool { return p.Round == nil && !p.Parts })
	}
	kept := make([]providers.Proposal, 0, len(proposals))
	isNeedless := y.judgeTogether(ctx, proposals)
	for _, p := range proposals {
		meta, _ := p.Change.Op.(host.SetMeta)
		needless, judged := isNeedless[meta.Path]
		if needless {
			continue
		}
		if !judged && p.Counts() && p.Change.Op != nil {
			p.Change = y.needed(ctx, p.Change)
			if p.Change.Op == nil {
				continue
			}
		}
		kept = append(kept, p)
	}
	if counts(kept) {
		return kept
	}
	// The groundwork and the checks were for what has been dropped.
	return slices.DeleteFunc(kept, func(p providers.Proposal) bool { return p.Round == nil && !p.Parts })
}

// createsOnlyWhatGoes reports whether the proposals of a step that fills a folder only put back
// some of its files, all of which later steps take away.
func (y *yielder) createsOnlyWhatGoes(ctx context.Context, proposals []providers.Proposal) bool {
	t := y.turn
	var goes func(op host.Op) bool
	goes = func(op host.Op) bool {
		switch op := op.(type) {
		case host.Batch:
			return !slices.ContainsFunc(op.Ops, func(one host.Op) bool { return !goes(one) })
		case host.Write, host.Link, host.Mkdir:
			paths, _ := op.Touches()
			return paths[0] != t.subject().Name && y.isTakenAway(ctx, paths[0])
		}
		return false
	}
	fills := t.subject().Thing == claim.Tree || t.subject().Thing == claim.Folder
	return fills && !slices.ContainsFunc(proposals, func(p providers.Proposal) bool { return p.Counts() && !goes(p.Change.Op) })
}

// isTakenAway reports whether nothing is at path, and the last later step that sets it takes it away.
func (y *yielder) isTakenAway(ctx context.Context, path string) bool {
	later := y.followers(ctx, path)
	if have, err := y.run.machine.Stat(path); err != nil || have.Exists() || len(later) == 0 {
		return false
	}
	last := later[len(later)-1]
	subject := last.Claims()[0]
	if !subject.Absent || subject.Part != "" || !y.run.willAct(ctx, last) {
		return false
	}
	y.leaveTo(last)
	y.postpone(last, plan.Override{By: last.Key, Temporary: true})
	return true
}

// needed returns as much of a change as makes a difference to the end of the run. That may have no Op.
func (y *yielder) needed(ctx context.Context, c providers.Change) providers.Change {
	switch op := c.Op.(type) {
	case host.Batch:
		var kept []host.Op
		for _, one := range op.Ops {
			if rest := y.needed(ctx, providers.Change{Op: one}); rest.Op != nil {
				kept = append(kept, rest.Op)
			}
		}
		c.Op = nil
		if kept != nil {
			c.Op = host.Batch{Root: op.Root, Ops: kept}
		}
	case host.Write:
		lesser := []host.Op{nil}
		if op.Meta != (host.Meta{}) {
			lesser = append(lesser, host.SetMeta{Path: op.Path, Kind: host.Regular, Meta: op.Meta})
		}
		c.Op = y.least(ctx, op.Path, op, lesser...)
		if _, onlyMeta := c.Op.(host.SetMeta); onlyMeta {
			c.Summary = "change " + op.Path
		}
	case host.Link, host.SetMeta, host.Remove:
		paths, _ := op.Touches()
		c.Op = y.least(ctx, paths[0], op, nil)
	}
	return c
}

// least returns the first of the lesser Ops, among which nil is none, after which the later
// steps leave path as they would after op. Failing that, it returns op.
func (y *yielder) least(ctx context.Context, path string, op host.Op, lesser ...host.Op) host.Op {
	// Steps in between may need what is new, and an emptied folder is not the one that was there.
	have, err := y.run.machine.Stat(path)
	if err != nil || !have.Exists() || touches(op) || ctx.Err() != nil {
		return op
	}
	if _, removes := op.(host.Remove); removes && have.Kind == host.Folder {
		if names, err := y.run.machine.List(path); err != nil || len(names) > 0 {
			return op
		}
	}
	later := y.actingFollowers(ctx, path)
	if len(later) == 0 {
		return op
	}
	want, undoers := y.run.outcome(ctx, path, op, later)
	if len(undoers) == 0 {
		return op
	}
	for _, candidate := range lesser {
		if got, _ := y.run.outcome(ctx, path, candidate, later); got == want {
			for _, s := range undoers {
				y.leaveTo(s)
			}
			return candidate
		}
	}
	return op
}

// actingFollowers returns the followers that can be counted on to act.
func (y *yielder) actingFollowers(ctx context.Context, path string) []*plan.Step {
	return slices.DeleteFunc(slices.Clone(y.followers(ctx, path)), func(s *plan.Step) bool {
		// A guard that asks about the file may skip its step only because that step has had its way.
		return !s.AsksOfItself() && !y.run.willAct(ctx, s)
	})
}

// judgeTogether reports, by path, whether later steps would undo a change of owner or mode. Paths that have the same
// followers share their trials, since trying a step that covers a tree once for each path would be quadratic.
// A path that shares with no other is left out.
func (y *yielder) judgeTogether(ctx context.Context, proposals []providers.Proposal) map[string]bool {
	type group struct {
		later []*plan.Step
		ops   []host.Op
	}
	var groups []*group
	byFollowers := map[string]*group{}
	for _, p := range proposals {
		op, isMeta := p.Change.Op.(host.SetMeta)
		if !isMeta || op.Touch || !p.Counts() {
			continue
		}
		later, key := y.actingFollowers(ctx, op.Path), ""
		for _, s := range later {
			key += s.Key + "\x00"
		}
		if byFollowers[key] == nil {
			byFollowers[key] = &group{later: later}
			groups = append(groups, byFollowers[key])
		}
		byFollowers[key].ops = append(byFollowers[key].ops, op)
	}
	isNeedless := map[string]bool{}
	for _, g := range groups {
		if len(g.ops) == 1 || len(g.later) == 0 {
			continue
		}
		with, undoers := y.run.tryAll(ctx, host.Batch{Root: "/", Ops: g.ops}, g.later, "")
		without, _ := y.run.tryAll(ctx, nil, g.later, "")
		dropsAny := false
		for _, op := range g.ops {
			path := op.(host.SetMeta).Path
			end := endingOn(with, path)
			isNeedless[path] = len(undoers) > 0 && end.known && end == endingOn(without, path)
			dropsAny = dropsAny || isNeedless[path]
		}
		for _, s := range undoers {
			if dropsAny {
				y.leaveTo(s)
			}
		}
	}
	return isNeedless
}

// touches reports whether op is there to set a file's time, which no outcome shows.
func touches(op host.Op) bool {
	meta, ok := op.(host.SetMeta)
	return ok && meta.Touch
}

// An ending is what a path comes to. The zero ending is one that cannot be foreseen.
type ending struct {
	known bool
	host.Fingerprint
}

// outcome tries op, which may be nil, and then the later steps, on a view of its own. It
// returns what path comes to, and the steps that changed it.
func (r *run) outcome(ctx context.Context, path string, op host.Op, later []*plan.Step) (ending, []*plan.Step) {
	trial, changers := r.tryAll(ctx, op, later, r.later.withoutLinks(path))
	end := endingOn(trial, path)
	if !end.known {
		return end, nil
	}
	return end, changers
}

// tryAll returns a machine of its own on which op, which may be nil, and then the later steps have been tried, and
// the steps that changed it. It is nil if they cannot be foreseen. For onlyPath, see providers.Turn.
func (r *run) tryAll(ctx context.Context, op host.Op, later []*plan.Step, onlyPath string) (*host.Machine, []*plan.Step) {
	trial := r.machine.Fork()
	if op != nil {
		if _, err := trial.Apply(ctx, op, host.NoJournal{}, nil); err != nil {
			return nil, nil
		}
	}
	var changers []*plan.Step
	for _, s := range later {
		for _, action := range s.Actions {
			changed, foreseen := r.try(ctx, trial, s, action, onlyPath)
			if !foreseen {
				return nil, nil
			}
			if changed {
				changers = append(changers, s)
			}
		}
	}
	return trial, changers
}

// endingOn returns what path has come to on a trial machine, which may be nil.
func endingOn(trial *host.Machine, path string) ending {
	if trial == nil {
		return ending{}
	}
	have, err := trial.Stat(path)
	if err != nil {
		return ending{}
	}
	xattrs, _ := trial.Xattrs(path, have.Kind) // where they cannot be read, no step can have set them
	end := ending{known: true, Fingerprint: host.NewFingerprint(have, xattrs)}
	if end.Hash, err = trial.DigestOf(path, have); err != nil {
		return ending{}
	}
	return end
}

// try takes a step's action on a trial machine, and reports whether that changed it, and
// whether that shows all that the action would do to path, or to anything if path is "".
func (r *run) try(ctx context.Context, trial *host.Machine, s *plan.Step, action, path string) (changed, foreseen bool) {
	if provider := r.providers.Find(s.Provider); provider.Owner(action) == nil || s.Parts[action] != nil {
		return false, s.Parts[action] == nil
	}
	t := r.silentTurn(s, action)
	if t.yielder.applyOverrides(ctx) { // it gives way to another in its turn
		return false, true
	}
	t.provider.trial = &trialView{view: trial.View, cache: map[string]any{}, path: path}
	proposals, err := t.provider.inspect(ctx)
	if err != nil {
		return false, false
	}
	for _, p := range proposals {
		if !p.Counts() || p.Change.Op == nil {
			continue
		}
		if !onlyFiles(p.Change.Op) {
			if !t.subject().Thing.HasPath() { // such as the start of a unit whose file it has written
				continue
			}
			return false, false
		}
		if _, err := trial.Apply(ctx, p.Change.Op, host.NoJournal{}, nil); err != nil {
			return false, false
		}
		changed = true
	}
	return changed, true
}

// A trialView stands in for the machine, and for what is known of it, while a step is only tried.
type trialView struct {
	view  *host.View
	cache map[string]any
	path  string // see providers.Turn.OnlyPath
}
