package state

import "slices"

// A Debt is a notification that has been raised and not yet acted on.
type Debt struct {
	Target string `json:"target"` // a step's key
	Action string `json:"action"`
	Cause  string `json:"cause,omitempty"` // the resource that first raised it
}

type owedRecord struct {
	Debt
	Cleared bool `json:"cleared,omitempty"`
}

type owedLog struct {
	log
	debts   []owedRecord      // in the order raised, cleared ones too
	current map[[2]string]int // where debts holds each that is still owed
}

func (o *owedLog) load() error {
	o.current = map[[2]string]int{}
	records, damaged, err := readLog[owedRecord](&o.log)
	for _, r := range records {
		o.note(r)
	}
	if err == nil && (damaged || len(records) > len(o.current)) {
		err = rewriteLog(&o.log, o.outstanding())
	}
	return err
}

func (o *owedLog) has(d Debt) bool {
	_, owed := o.current[[2]string{d.Target, d.Action}]
	return owed
}

func (o *owedLog) note(r owedRecord) {
	key := [2]string{r.Target, r.Action}
	switch i, owed := o.current[key]; {
	case owed && r.Cleared:
		o.debts[i].Cleared = true
		delete(o.current, key)
	case !owed && !r.Cleared:
		o.current[key] = len(o.debts)
		o.debts = append(o.debts, r)
	}
}

func (o *owedLog) outstanding() []Debt {
	var debts []Debt
	for _, r := range o.debts {
		if !r.Cleared {
			debts = append(debts, r.Debt)
		}
	}
	return debts
}

func (o *owedLog) compact() error {
	if o.file == nil {
		return nil
	}
	return rewriteLog(&o.log, o.outstanding())
}

// Owed returns the notifications that are owed, oldest first.
func (d *Dir) Owed() []Debt { return d.owed.outstanding() }

// Owe records notifications, and returns once they would survive a power cut.
func (d *Dir) Owe(debts ...Debt) error {
	fresh := slices.DeleteFunc(slices.Clone(debts), d.owed.has)
	if len(fresh) == 0 {
		return nil
	}
	if err := appendLog(&d.owed.log, fresh...); err != nil {
		return err
	}
	if err := d.owed.sync(); err != nil {
		return err
	}
	for _, debt := range fresh {
		d.owed.note(owedRecord{Debt: debt})
	}
	return nil
}

// Clear forgets a notification, once every change so far is durable. The record
// itself is not synced: if a power cut loses it, the action only runs again.
func (d *Dir) Clear(debt Debt) error {
	if !d.owed.has(debt) {
		return nil
	}
	if err := d.Machine.Sync(); err != nil {
		return err
	}
	record := owedRecord{Debt: Debt{Target: debt.Target, Action: debt.Action}, Cleared: true}
	d.owed.note(record)
	return appendLog(&d.owed.log, record)
}
