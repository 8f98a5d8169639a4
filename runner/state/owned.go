package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"simmer/providers/host"
	"simmer/runner/plan"
)

// Owned is the record of the parts that wholes own, with all that it takes to
// remove each once no cookbook mentions it.
type Owned struct {
	Parts []*Part `json:"parts"` // in the order that they were first made
	// Plans holds, without steps, the plans whose providers the parts need.
	Plans map[string]*plan.Plan `json:"plans,omitempty"`

	stored []byte
}

// A Part is one owned step.
type Part struct {
	Step *plan.Step `json:"step"`
	Plan string     `json:"plan,omitempty"` // a key of Plans
	// Made says that the step found nothing to remove before it first changed. It is
	// the evidence for what is not a file, of which there is a record by path.
	Made bool `json:"made,omitempty"`
	// Superseded says that the plan's step of this id has come to stand for something else.
	Superseded bool `json:"superseded,omitempty"`
}

// Owned reads the record of owned parts. If it is damaged, no part is known, which
// only means that none is pruned.
func (d *Dir) Owned() (*Owned, error) {
	data, err := d.Machine.ReadFile(d.store.file("owned"))
	if errors.Is(err, fs.ErrNotExist) {
		return &Owned{}, nil
	}
	if err != nil {
		return nil, err
	}
	owned := &Owned{stored: data}
	err = json.Unmarshal(data, owned)
	for _, part := range owned.Parts {
		if part == nil || part.Step == nil {
			err = errors.New("a part has no step")
		}
	}
	if err != nil {
		d.Damage = append(d.Damage, fmt.Sprintf("%s is damaged, so earlier orphans are forgotten: %v", d.store.file("owned"), err))
		return &Owned{stored: data}, nil
	}
	return owned, nil
}

// SaveOwned writes the record, if it has changed.
func (d *Dir) SaveOwned(owned *Owned) error {
	if d.store.dry || len(owned.Parts) == 0 && owned.stored == nil {
		return nil
	}
	if len(owned.Parts) == 0 {
		return d.store.apply(host.Remove{Path: d.store.file("owned")})
	}
	data, err := encodeLines([]*Owned{owned})
	if err != nil || bytes.Equal(data, owned.stored) {
		return err
	}
	return d.store.write(d.store.file("owned"), host.Content{Text: string(data)})
}
