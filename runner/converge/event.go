package converge

import (
	"log/slog"

	"simmer/runner/state"
)

// An Event is one thing that happened in a run. Events are the only way that a
// run speaks, and sensitive values are masked before they become one.
type Event struct {
	Kind   Kind
	Step   *Step   // the record so far; nil for what concerns the whole run
	Change *Change // for Changing and Applied
	Text   string
	Level  slog.Level // for Logged
	// Touched, for Finished, holds the paths that the step manages beyond those that the
	// plan alone tells. They are not masked, and are never encoded.
	Touched []state.Name `json:"-"`
	// Done and Total count the resources of the main order.
	Done, Total int
	// DryRun is set by the agent, which may make a dry run of one that a client asked for.
	DryRun bool `json:",omitempty"`
}

// Kind says what an Event tells.
type Kind uint8

// The kinds of Event.
const (
	Started  Kind = iota // Step begins
	Changing             // Change is about to be made
	Printed              // a running command printed the line Text
	Applied              // Change has been made
	Logged               // Text is a message at Level
	Retrying             // a try failed, and Text says why and what comes next
	Finished             // Step is complete
)

// A reporter is how every part of a run speaks: it sends the events, and keeps the
// warnings and the error in the Result.
type reporter struct {
	result      *Result
	masks       *masking
	events      func(Event) // may be nil
	done, total int
}

func (r *reporter) emit(e Event) {
	if r.events != nil {
		e.Done, e.Total = r.done, r.total
		r.events(e)
	}
}

// info tells of the whole run.
func (r *reporter) info(text string) {
	r.emit(Event{Kind: Logged, Level: slog.LevelInfo, Text: r.masks.Hide(text)})
}

// say adds a message to a step's record.
func (r *reporter) say(record *Step, text string) {
	text = r.masks.Hide(text)
	record.Messages = append(record.Messages, text)
	r.emit(Event{Kind: Logged, Step: record, Level: slog.LevelInfo, Text: text})
}

func (r *reporter) warn(text string) {
	text = r.masks.Hide(text)
	r.result.Warnings = append(r.result.Warnings, text)
	r.emit(Event{Kind: Logged, Level: slog.LevelWarn, Text: text})
}

// fail records the first error that is no step's. It outranks a wait for a slot.
func (r *reporter) fail(err error) {
	if err != nil && !r.result.hasError() {
		r.result.Error = r.masks.Hide(err.Error())
	}
}

// failToo is fail for an error that no earlier one explains.
func (r *reporter) failToo(err error) {
	if r.result.hasError() {
		r.result.Error += "\n" + r.masks.Hide(err.Error())
	}
	r.fail(err)
}
