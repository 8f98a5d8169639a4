package undo

import (
	"context"

	"simmer/providers"
	"simmer/providers/host"
)

// A Held is a file as it was before a run, which the caller has kept in memory. An undo puts
// it back even if it has no backup, or a command has changed it. What it replaces is backed up.
type Held struct {
	Path   string
	Absent bool
	Text   string
	Meta   host.Meta
}

// addHeldSteps adds a step for each held file. It has nothing to do where the journal was enough.
func (t *task) addHeldSteps(action string) {
	undone := t.undoneActions()
	for _, held := range t.held {
		it := t.byPath[held.Path]
		if it == nil {
			it = &item{path: held.Path}
		}
		t.addStep(it, action, undone, func(_ context.Context, turn *providers.Turn) error {
			it.left = ""
			return held.putBack(turn, it.backups())
		})
	}
}

func (h Held) putBack(turn *providers.Turn, backups int) error {
	have, err := turn.Host.Stat(h.Path)
	switch {
	case err != nil, h.Absent && (!have.Exists() || have.Kind == host.Folder):
		return err
	case h.Absent:
		turn.Propose(providers.Change{Summary: "delete " + h.Path, Op: host.Remove{Path: h.Path, Backups: backups}})
		return nil
	}
	content := host.Content{Text: h.Text, Secret: true} // it may be a host key
	if have.Kind == host.Regular && have.UID == *h.Meta.UID && have.GID == *h.Meta.GID && have.Mode == *h.Meta.Mode {
		if same, err := turn.Host.Holds(h.Path, content); err != nil || same {
			return err
		}
	}
	write := host.Write{Path: h.Path, Content: content, Meta: h.Meta, Backups: backups}
	turn.Propose(providers.Change{Summary: "put back " + h.Path, Op: write})
	return nil
}
