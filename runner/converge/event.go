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

func (r *run) emit(e Event) {
	if r.Events != nil {
		e.Done, e.Total = r.done, len(r.plan.Steps)
		if e.Kind == Finished {
			e.Touched = r.origins.own.Touched[e.Step.Key]
		}
		r.Events(e)
	}
}

func (r *run) warn(text string) {
	text = r.masks.Hide(text)
	r.result.Warnings = append(r.result.Warnings, text)
	r.emit(Event{Kind: Logged, Level: slog.LevelWarn, Text: text})
}
