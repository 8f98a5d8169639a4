package host

import "context"

// Batch is many changes to files that people see as one, such as the entries of
// an archive. They are applied in order, up to the first that fails.
type Batch struct {
	Root string // the folder that they all lie in
	Ops  []Op
}

// Contact deals with something that is neither a file nor a command: it sends a
// request, or waits for another process. A dry run holds it back.
type Contact struct {
	Do func(context.Context) error
}

// Touches implements Op.
func (o Batch) Touches() ([]string, bool) { return []string{o.Root}, false }

// Touches implements Op. The other party may do anything.
func (Contact) Touches() ([]string, bool) { return nil, true }

func (m *Machine) applyAll(ctx context.Context, batch Batch, j Journal) (all Outcome, err error) {
	for _, op := range batch.Ops {
		if ctx.Err() != nil {
			return all, context.Cause(ctx)
		}
		one, err := m.Apply(ctx, op, j, nil)
		all.Changed = all.Changed || one.Changed
		if err != nil {
			return all, err
		}
	}
	return all, nil
}

func (a *act) contact(ctx context.Context, op Contact) error {
	if err := a.Sync(); err != nil {
		return err
	}
	err := op.Do(ctx)
	a.Changed = err == nil
	return err
}
