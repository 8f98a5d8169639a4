package state

// NoteRestored records, durably, paths that a restore is about to change with no
// journal to say whom to notify. The next converge finds that out from its plan.
func (d *Dir) NoteRestored(paths []Name) error {
	earlier, err := d.Restored()
	if err != nil {
		return err
	}
	return d.SetRestored(append(earlier, paths...))
}

// Restored returns the paths that NoteRestored was given, and no converge has dealt with.
func (d *Dir) Restored() ([]Name, error) {
	paths, _, err := readLog[Name](&log{store: d.store, name: "restored"})
	return paths, err
}

// SetRestored replaces those paths.
func (d *Dir) SetRestored(paths []Name) error {
	return rewriteLog(&log{store: d.store, name: "restored"}, paths)
}
