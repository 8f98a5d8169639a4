package drift

import (
	"cmp"
	"slices"

	"simmer/agent/drift/probe"
	"simmer/providers/host"
	"simmer/resources"
	"simmer/resources/claim"
	"simmer/runner/converge"
	"simmer/runner/plan"
)

// things is what a target manages that has no path: services, accounts, packages, mounts and kernel settings.
type things struct {
	claims  []claim.Claim
	actions []string     // those that put them back
	later   []*target    // the later steps that manage one of them too
	probe   *probe.Probe // nil if there are no claims

	// left is their fingerprint as the step last left them, or "". To find them so again is no drift,
	// even if the step would act: a service that does its job and exits is not started after each exit.
	left    string
	skipped bool // by a guard, at its last turn
}

func thingsOf(s *plan.Step) (th things) {
	var replacements map[string]string
	for _, c := range s.Claims() {
		if c.Role != claim.Uses && probe.Covers(c) {
			th.claims = append(th.claims, c)
			if c.Upkeep != nil {
				replacements = c.Upkeep
			}
		}
	}
	for _, action := range s.Actions {
		action = cmp.Or(replacements[action], action)
		if action != resources.Nothing && !s.AlwaysActs(action) && !slices.Contains(th.actions, action) {
			th.actions = append(th.actions, action)
		}
	}
	if th.actions == nil {
		return things{}
	}
	return th
}

// linkNamesakes tells each target of the later ones that manage one of its things.
func linkNamesakes(targets []*target) {
	earlier := map[claim.ID][]*target{}
	for _, t := range targets {
		for _, c := range t.things.claims {
			for _, other := range earlier[c.ID()] {
				other.things.later = append(other.things.later, t)
			}
			earlier[c.ID()] = append(earlier[c.ID()], t)
		}
	}
}

// upkeep returns the actions that repair t's things, or nil. It leaves out those that a later step
// undoes, such as the stop of a service that the plan starts again after an upgrade.
func (t *target) upkeep() (actions []string) {
	declared := resources.Find(cmp.Or(t.step.Extends, t.step.Type))
	for i, action := range t.things.actions {
		opposed := func(other string) bool { return declared != nil && declared.Opposes(action, other) }
		undoes := func(later *target) bool {
			if later == t || later.things.skipped {
				return false
			}
			if declared == nil {
				return later.step.Absent != t.step.Absent
			}
			return slices.ContainsFunc(later.things.actions, opposed)
		}
		if !slices.ContainsFunc(t.things.later, undoes) && !slices.ContainsFunc(t.things.actions[i+1:], opposed) {
			actions = append(actions, action)
		}
	}
	return actions
}

// observeThings keeps what a run does to t's things from counting as drift. e is its start or its end.
func (k *Tracker) observeThings(e converge.Event, t *target, dry bool) {
	th, notified := &t.things, e.Step.NotifiedBy != ""
	switch {
	case e.Kind == converge.Started && !notified: // a change from here on may come too late for the step to see
		th.left = k.poller.Read(th.probe)
	case e.Kind == converge.Started:
	case e.Step.Status == converge.Changed && !dry:
		th.left = k.poller.Read(th.probe)
		k.noteMounts(t)
	case notified:
	case e.Step.Status == converge.Failed:
		k.poller.Read(th.probe)
		th.left = ""
	case e.Step.Status != converge.Unchanged:
		th.left = ""
	}
	if e.Kind == converge.Finished && !notified {
		th.skipped = e.Step.Status == converge.Skipped
	}
}

// changedThings returns the targets whose things may have drifted.
func (k *Tracker) changedThings() map[*target]bool {
	changed := map[*target]bool{}
	for _, t := range k.targets {
		if t.things.probe == nil || !k.poller.Changed(t.things.probe) {
			continue
		}
		asLeft := k.poller.Read(t.things.probe) == t.things.left
		if !k.reached[t.key] || t.upkeep() == nil {
			continue
		}
		record := k.records[t.key]
		changed[t] = !asLeft || record != nil && record.open
		if points := t.mountPoints(); points != nil { // the watches under them are of other folders now
			for _, point := range points {
				k.watcher.folders.Forget(point)
			}
			k.watchTargets()
		}
	}
	return changed
}

func (t *target) mountPoints() (points []string) {
	for _, c := range t.things.claims {
		if c.Thing == claim.Mount {
			points = append(points, c.Name)
		}
	}
	return points
}

// noteMounts has what is under t's mount points watched anew and checked, since it is now other files.
func (k *Tracker) noteMounts(t *target) {
	for _, point := range t.mountPoints() {
		k.remounted = append(k.remounted, point)
		k.watcher.notify()
	}
}

// doubtWithin has the targets with a path under a folder checked.
func (k *Tracker) doubtWithin(folder string) {
	for _, t := range k.targets {
		if slices.ContainsFunc(t.paths, func(path string) bool { return host.Within(path, folder) }) {
			k.unsure[t] = true
		}
	}
}
