// Package stream carries a run's events, and then its outcome, to another process, as lines of JSON.
package stream

import (
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync"

	"simmer/runner/converge"
)

// mostBacklog is how far a client may fall behind a run before it misses events.
const mostBacklog = 16 << 20

// A message is one line of a run's stream. The last has a Record or an Error.
type message struct {
	Event string `json:"event,omitempty"`
	// Steps is the event's step, after those that it is a part of.
	Steps  []converge.Step  `json:"steps,omitempty"`
	Change *converge.Change `json:"change,omitempty"`
	Text   string           `json:"text,omitempty"`
	Level  slog.Level       `json:"level,omitempty"`
	Done   int              `json:"done,omitempty"`
	Total  int              `json:"total,omitempty"`

	Record json.RawMessage `json:"record,omitempty"`
	Error  string          `json:"error,omitempty"`
}

// eventNames is in the order of converge.Kind.
func eventNames() []string {
	return []string{"started", "changing", "printed", "applied", "logged", "retrying", "finished"}
}

// An Outbox stands between a run and a client, so that a slow reader holds up no run.
type Outbox struct {
	mu      sync.Mutex
	filled  sync.Cond
	lines   []byte
	done    bool
	dropped bool
}

// NewOutbox returns an empty Outbox.
func NewOutbox() *Outbox {
	o := new(Outbox)
	o.filled.L = &o.mu
	return o
}

// Event adds one.
func (o *Outbox) Event(e converge.Event) {
	m := message{Event: eventNames()[e.Kind], Change: e.Change, Text: e.Text, Level: e.Level, Done: e.Done, Total: e.Total}
	for s := e.Step; s != nil; s = s.Parent {
		step := *s
		step.Changes, step.Parts = nil, nil // each has had its own event
		m.Steps = slices.Insert(m.Steps, 0, step)
	}
	o.put(m, false)
}

// Finish ends the stream with the run's outcome, or with why it has none.
func (o *Outbox) Finish(outcome any, err error) {
	var m message
	if err == nil {
		m.Record, err = json.Marshal(outcome)
	}
	if err != nil {
		m.Error = err.Error()
	}
	o.put(m, true)
}

func (o *Outbox) put(m message, last bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	full := len(o.lines) > mostBacklog && !last
	if o.done || full && o.dropped {
		return
	}
	o.dropped = full
	if full {
		m = message{Event: "logged", Level: slog.LevelWarn, Text: `some of the run is not shown, since it was read too slowly; see "simmer history"`}
	}
	line, _ := json.Marshal(m) // it holds nothing that cannot be encoded
	o.lines, o.done = append(append(o.lines, line...), '\n'), last
	o.filled.Signal()
}

// Take waits for lines, and returns them. done says that they are the last.
func (o *Outbox) Take() (lines []byte, done bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.lines) == 0 {
		o.filled.Wait()
	}
	lines, o.lines = o.lines, nil
	return lines, o.done
}

// Follow turns a stream back into events, in which a step keeps one address from start to finish,
// and returns the outcome. If the stream breaks off, the error is io.ErrUnexpectedEOF.
func Follow[T any](stream *json.Decoder, events func(converge.Event)) (*T, error) {
	open := map[string]*converge.Step{}
	for {
		var m message
		if err := stream.Decode(&m); err != nil {
			return nil, io.ErrUnexpectedEOF
		}
		switch {
		case m.Error != "":
			return nil, errors.New(m.Error)
		case m.Record != nil:
			outcome := new(T)
			return outcome, json.Unmarshal(m.Record, outcome)
		}
		kind := slices.Index(eventNames(), m.Event)
		if kind < 0 { // from a later agent
			continue
		}
		e, name := converge.Event{Kind: converge.Kind(kind), Change: m.Change, Text: m.Text, Level: m.Level, Done: m.Done, Total: m.Total}, ""
		for _, step := range m.Steps {
			name += step.Key + "\x00" + step.Action + "\x00"
			if open[name] == nil {
				open[name] = new(converge.Step)
			}
			step.Parent, e.Step = e.Step, open[name]
			*e.Step = step
		}
		events(e)
		if e.Kind == converge.Finished {
			delete(open, name)
		}
	}
}
