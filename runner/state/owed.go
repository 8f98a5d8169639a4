package state

import (
	"maps"
	"slices"
)

// A Notification is one that has been raised and not yet acted on.
type Notification struct {
	Target string `json:"target"` // a step's key
	Action string `json:"action"`
	Cause  string `json:"cause,omitempty"` // the resource that first raised it
	// Origin is the ID of the Origin whose plan the target is in. If it is empty, any plan may act on it.
	Origin string `json:"origin,omitempty"`
}

// Key is equal for two records of one notification.
func (n Notification) Key() Notification { return n.causedBy("") }

func (n Notification) causedBy(cause string) Notification {
	n.Cause = cause
	return n
}

// An owedRecord is one line of the log. A notification has one for each of its causes.
type owedRecord struct {
	Notification
	Cleared bool `json:"cleared,omitempty"`
}

type owedEntry struct {
	first  Notification
	causes map[string]bool
}

// A NotificationLog is the durable record of the notifications that are owed.
type NotificationLog struct {
	log     log
	entries []*owedEntry                // in the order raised, cleared ones too
	current map[Notification]*owedEntry // those that are still owed
}

func (o *NotificationLog) load() error {
	o.current = map[Notification]*owedEntry{}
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

func (o *NotificationLog) note(r owedRecord) {
	entry := o.current[r.Key()]
	switch {
	case r.Cleared:
		delete(o.current, r.Key())
	case entry != nil:
		entry.causes[r.Cause] = true
	default:
		entry = &owedEntry{first: r.Notification, causes: map[string]bool{r.Cause: true}}
		o.current[r.Key()], o.entries = entry, append(o.entries, entry)
	}
}

// Owed returns the notifications that are owed, oldest first.
func (o *NotificationLog) Owed() []Notification {
	var owed []Notification
	for _, entry := range o.entries {
		if o.current[entry.first.Key()] == entry {
			owed = append(owed, entry.first)
		}
	}
	return owed
}

// Causes returns the resources that have raised a notification, the first one first.
func (o *NotificationLog) Causes(n Notification) []string {
	entry := o.current[n.Key()]
	if entry == nil {
		return nil
	}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(entry.causes)), func(cause string) bool { return cause == entry.first.Cause })
	return append([]string{entry.first.Cause}, others...)
}

// records returns the shortest log that says what is owed.
func (o *NotificationLog) records() []Notification {
	var records []Notification
	for _, n := range o.Owed() {
		for _, cause := range o.Causes(n) {
			records = append(records, n.causedBy(cause))
		}
	}
	return records
}

func (o *NotificationLog) compact() error {
	if o.log.file == nil {
		return nil
	}
	return rewriteLog(&o.log, o.records())
}

// Owe records notifications, and returns once they would survive a power cut. A further
// cause of one that is owed already is not worth a sync.
func (o *NotificationLog) Owe(owed ...Notification) error {
	var unrecorded []Notification
	fresh := false
	for _, n := range owed {
		entry := o.current[n.Key()]
		if entry == nil || !entry.causes[n.Cause] {
			unrecorded = append(unrecorded, n)
		}
		fresh = fresh || entry == nil
	}
	if len(unrecorded) == 0 {
		return nil
	}
	if err := appendLog(&o.log, unrecorded...); err != nil {
		return err
	}
	if fresh {
		if err := o.log.sync(); err != nil {
			return err
		}
	}
	for _, n := range unrecorded {
		o.note(owedRecord{Notification: n})
	}
	return nil
}

// Replace owes others in place of n, which stays owed only for the causes in kept.
func (o *NotificationLog) Replace(n Notification, others []Notification, kept []string) error {
	o.note(owedRecord{Notification: n, Cleared: true})
	for _, cause := range kept {
		o.note(owedRecord{Notification: n.causedBy(cause)})
	}
	for _, other := range others {
		o.note(owedRecord{Notification: other})
	}
	return rewriteLog(&o.log, o.records())
}

// Clear forgets a notification, once every change so far is durable. The record
// itself is not synced: if a power cut loses it, the action only runs again.
func (o *NotificationLog) Clear(n Notification) error {
	if o.current[n.Key()] == nil {
		return nil
	}
	if err := o.log.store.machine.Sync(); err != nil {
		return err
	}
	record := owedRecord{Notification: n.Key(), Cleared: true}
	o.note(record)
	return appendLog(&o.log, record)
}
