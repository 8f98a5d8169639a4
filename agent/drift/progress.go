package drift

import (
	"crypto/sha256"
	"fmt"

	"simmer/agent/control"
)

func shortHash(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, parts...))
	return fmt.Sprintf("%x", sum[:8])
}

// identity returns t's key in a Progress.
func (k *Tracker) identity(t *target) string {
	if len(t.purged) > 0 { // what a purge removes depends on every other step
		return shortHash(t.step.Key, k.plan.ID)
	}
	return shortHash(t.step.Digest(), t.step.Actions)
}

func (t *target) stamps() (stamps []stamp) {
	for _, path := range t.paths {
		stamps = append(stamps, stampOf(path))
	}
	return stamps
}

// Progress returns the steps that are followed. Only after real runs is that how the machine was left.
func (k *Tracker) Progress() control.Progress {
	progress := control.Progress{}
	for _, t := range k.targets {
		if !k.reached[t.key] {
			continue
		}
		left := control.Left{Things: t.things.left, Skipped: t.things.skipped}
		if !t.plain && k.own.explains(t) {
			left.Paths = shortHash(t.stamps())
		}
		progress[k.identity(t)] = left
	}
	return progress
}

// inherit follows the targets that an earlier run got through, and has them checked unless a run comes to them first.
func (k *Tracker) inherit(earlier control.Progress) {
	if len(earlier) == 0 {
		return
	}
	for _, t := range k.targets {
		if left, known := earlier[k.identity(t)]; known {
			k.assume(t, left)
		}
	}
}

// AssumeReached follows every step of a plan of which no run is known, and has each checked.
func (k *Tracker) AssumeReached() {
	for _, t := range k.targets {
		k.assume(t, control.Left{})
	}
	k.watchTargets()
}

func (k *Tracker) assume(t *target, left control.Left) {
	t.learn(nil)
	k.reached[t.key], k.unsure[t] = true, true
	if left.Paths != "" && left.Paths == shortHash(t.stamps()) {
		k.own.remember(t)
	}
	if t.things.probe != nil {
		t.things.left, t.things.skipped = left.Things, left.Skipped
		k.poller.Assume(t.things.probe, left.Things)
	}
	k.watcher.notify()
}
