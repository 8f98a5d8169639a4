package state

import "iter"

// These name the logs of what simmer has made that no whole owns.
const (
	MadeLog      = "made"      // what a plan still managed when that was last looked at
	UnmanagedLog = "unmanaged" // what none does
)

// Parts reads MadeLog or UnmanagedLog, oldest first.
func (d *Dir) Parts(name string) ([]*Part, error) {
	records, _, err := readLog[Part](&log{store: d.store, name: name})
	var parts []*Part
	for i := range records {
		if records[i].Step != nil {
			parts = append(parts, &records[i])
		}
	}
	return parts, err
}

// SetParts replaces MadeLog or UnmanagedLog.
func (d *Dir) SetParts(name string, parts []*Part) error {
	return rewriteLog(&log{store: d.store, name: name}, parts)
}

// AddMade adds to MadeLog. A part that is not Made says that its thing has been removed.
// The log is not synced: a record that a power cut loses is only never reported.
func (d *Dir) AddMade(parts iter.Seq[*Part]) error {
	const perWrite = 64
	l := &log{store: d.store, name: MadeLog}
	defer l.close()
	var batch []*Part
	for part := range parts {
		batch = append(batch, part)
		if len(batch) < perWrite {
			continue
		}
		if err := appendLog(l, batch...); err != nil {
			return err
		}
		batch = batch[:0]
	}
	if len(batch) == 0 {
		return nil
	}
	return appendLog(l, batch...)
}
