package state

import (
	"maps"
	"slices"
)

// A Debt is a notification that has been raised and not yet acted on.
type Debt struct {
	Target string `json:"target"` // a step's key
	Action string `json:"action"`
	Cause  string `json:"cause,omitempty"` // the resource that first raised it
	// Origin is the ID of the Origin whose plan the target is in. If it is empty, any plan may act on it.
	Origin string `json:"origin,omitempty"`
}

// Key is equal for two records of one debt.
func (d Debt) Key() Debt { return d.causedBy("") }

func (d Debt) causedBy(cause string) Debt {
	d.Cause = cause
	return d
}

// An owedRecord is one line of the log. A debt has one for each of its causes.
type owedRecord struct {
	Debt
	Cleared bool `json:"cleared,omitempty"`
}

type owedEntry struct {
	first  Debt
	causes map[string]bool
}

type owedLog struct {
	log
	entries []*owedEntry        // in the order raised, cleared ones too
	current map[Debt]*owedEntry // those that are still owed
}

func (o *owedLog) load() error {
	o.current = map[Debt]*owedEntry{}
	records, damaged, err := readLog[owedRecord](&o.log)
	if err != nil {
		return err
	}
	for _, r := range records {
		o.note(r)
	}
	if live := o.records(); damaged || len(records) > len(live) {
		return rewriteLog(&o.log, live)
	}
	return nil
}

func (o *owedLog) note(r owedRecord) {
	entry := o.current[r.Key()]
	switch {
	case r.Cleared:
		delete(o.current, r.Key())
	case entry != nil:
		entry.causes[r.Cause] = true
	default:
		entry = &owedEntry{first: r.Debt, causes: map[string]bool{r.Cause: true}}
		o.current[r.Key()], o.entries = entry, append(o.entries, entry)
	}
}

func (o *owedLog) outstanding() []Debt {
	var debts []Debt
	for _, entry := range o.entries {
		if o.current[entry.first.Key()] == entry {
			debts = append(debts, entry.first)
		}
	}
	return debts
}

// causes returns the resources that have raised a debt, the first one first.
func (o *owedLog) causes(d Debt) []string {
	entry := o.current[d.Key()]
	if entry == nil {
		return nil
	}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(entry.causes)), func(cause string) bool { return cause == entry.first.Cause })
	return append([]string{entry.first.Cause}, others...)
}

// records returns the shortest log that says what is owed.
func (o *owedLog) records() []Debt {
	var records []Debt
	for _, d := range o.outstanding() {
		for _, cause := range o.causes(d) {
			records = append(records, d.causedBy(cause))
		}
	}
	return records
}

func (o *owedLog) compact() error {
	if o.file == nil {
		return nil
	}
	return rewriteLog(&o.log, o.records())
}

// Owed returns the notifications that are owed, oldest first.
func (d *Dir) Owed() []Debt { return d.owed.outstanding() }

// Causes returns every resource that has raised a notification that is owed.
func (d *Dir) Causes(debt Debt) []string { return d.owed.causes(debt) }

// Owe records notifications, and returns once they would survive a power cut. A further
// cause of one that is owed already is not worth a sync.
func (d *Dir) Owe(debts ...Debt) error {
	var unrecorded []Debt
	fresh := false
	for _, debt := range debts {
		entry := d.owed.current[debt.Key()]
		if entry == nil || !entry.causes[debt.Cause] {
			unrecorded = append(unrecorded, debt)
		}
		fresh = fresh || entry == nil
	}
	if len(unrecorded) == 0 {
		return nil
	}
	if err := appendLog(&d.owed.log, unrecorded...); err != nil {
		return err
	}
	if fresh {
		if err := d.owed.sync(); err != nil {
			return err
		}
	}
	for _, debt := range unrecorded {
		d.owed.note(owedRecord{Debt: debt})
	}
	return nil
}

// Replace owes others in place of debt, which stays owed only for the causes in kept.
func (d *Dir) Replace(debt Debt, others []Debt, kept []string) error {
	d.owed.note(owedRecord{Debt: debt, Cleared: true})
	for _, cause := range kept {
		d.owed.note(owedRecord{Debt: debt.causedBy(cause)})
	}
	for _, other := range others {
		d.owed.note(owedRecord{Debt: other})
	}
	return rewriteLog(&d.owed.log, d.owed.records())
}

// Clear forgets a notification, once every change so far is durable. The record
// itself is not synced: if a power cut loses it, the action only runs again.
func (d *Dir) Clear(debt Debt) error {
	if d.owed.current[debt.Key()] == nil {
		return nil
	}
	if err := d.Machine.Sync(); err != nil {
		return err
	}
	record := owedRecord{Debt: debt.Key(), Cleared: true}
	d.owed.note(record)
	return appendLog(&d.owed.log, record)
}
