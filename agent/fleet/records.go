package fleet

import (
	"slices"
	"strings"
	"time"

	"simmer/agent/control"
	"simmer/internal/git"
	"simmer/runner/peers"
)

// A Presence says that an agent is running.
type Presence struct {
	Instance string `json:"instance"` // tells apart two state directories that have one node's name
}

// Labels are what a node's last compile made of it.
type Labels struct {
	Environment string   `json:"environment,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	Roles       []string `json:"roles,omitempty"`
}

// A Status is how a node stands. It is kept small, since a survey reads every one.
type Status struct {
	Labels
	Version     string `json:"version,omitempty"`
	Revision    string `json:"revision,omitempty"`
	git.Caption        // of Revision
	Pin         string `json:"pin,omitempty"`
	Signed      bool   `json:"signed,omitempty"`  // it takes only signed revisions
	Running     bool   `json:"running,omitempty"` // a run has been going for some seconds

	LastRun     *Run           `json:"last_run,omitempty"`
	Runs        Runs           `json:"runs,omitempty"`
	Failures    int            `json:"failures,omitempty"`
	Stale       string         `json:"stale,omitempty"`
	ConfigErr   string         `json:"config_error,omitempty"`
	FactsErr    string         `json:"facts_error,omitempty"`
	Unhealthy   string         `json:"unhealthy,omitempty"` // the check that fails
	Paused      *control.Pause `json:"paused,omitempty"`
	FrozenUntil time.Time      `json:"frozen_until,omitzero"`
	Drift       int            `json:"drift,omitempty"`   // resources that have drifted
	Drifted     []string       `json:"drifted,omitempty"` // the first few of them
	Waiting     []string       `json:"waiting,omitempty"` // the throttles that have no room for it
	Owed        int            `json:"owed,omitempty"`    // notifications
}

// A Card is what search goes by.
type Card struct {
	peers.Card
	// Facts is a hash of the node's steady facts, so that a card changes whenever an answer does.
	Facts string `json:"facts"`
	// Forgotten stands in for the card of a node that an operator has removed. A card
	// that is merely missing may have been lost with etcd's data.
	Forgotten bool `json:"forgotten,omitempty"`
}

// A Slot is a node's place inside a throttle. It has no lease, so that a node that dies keeps it.
type Slot struct {
	Max   int       `json:"max"`
	Since time.Time `json:"since"`
}

// The kinds of Order. A later one of a kind replaces an earlier, but see Order.Earlier.
const (
	TriggerOrder = "trigger"
	PauseOrder   = "pause" // also ends one
	PreviewOrder = "preview"
)

// An Order is an operator's word to one node, which obeys it once.
type Order struct {
	ID      string          `json:"id"`
	Request control.Request `json:"request,omitzero"`
	Pause   *control.Pause  `json:"pause,omitempty"`
	// All makes the end of a pause end those that were made on the node too.
	All bool `json:"all,omitempty"`
	// Earlier, for a PauseOrder, has those before it that the node had not answered, oldest first.
	Earlier []Order `json:"earlier,omitempty"`
	// Revision and Among are for a preview: what to try, and how many nodes were asked.
	Revision string `json:"revision,omitempty"`
	Among    int    `json:"among,omitempty"`
}

// Resumes returns the kind of the pauses that a PauseOrder with no Pause ends.
func (o *Order) Resumes() control.PauseKind {
	if o.All {
		return control.AnyKind
	}
	return control.ByFleet
}

// After returns the PauseOrder o as it is to replace another, of which the node has answered the one
// with the id answered. It keeps each earlier order that would still have an effect.
func (o Order) After(replaced *Order, answered string, now time.Time) Order {
	o.Earlier = slices.DeleteFunc(replaced.Unanswered(answered), func(earlier Order) bool {
		if earlier.Pause != nil {
			return o.Pause == nil || !earlier.Pause.Holds(now)
		}
		return o.Pause == nil && (o.All || !earlier.All)
	})
	return o
}

// Unanswered returns o and its Earlier, oldest first, from after the last that has one of some ids.
func (o *Order) Unanswered(answered ...string) []Order {
	last := *o
	last.Earlier = nil
	var orders []Order
	for _, order := range append(slices.Clone(o.Earlier), last) {
		orders = append(orders, order)
		if slices.Contains(answered, order.ID) {
			orders = nil
		}
	}
	return orders
}

// An Answer is what has come of an Order so far.
type Answer struct {
	ID      string   `json:"id"`
	Done    bool     `json:"done"`
	Outcome string   `json:"outcome,omitempty"`
	Error   string   `json:"error,omitempty"`
	Changes []Change `json:"changes,omitempty"` // of a dry run
	Omitted int      `json:"omitted,omitempty"` // changes that did not fit
}

// A Change is one that a dry run found.
type Change struct {
	Resource string `json:"resource"`
	Summary  string `json:"summary"`
	Diff     string `json:"diff,omitempty"`
}

// A Preview is a dry run of a revision on some nodes, whose Answers have its ID.
type Preview struct {
	ID       string    `json:"id"`
	Revision string    `json:"revision"`
	Began    time.Time `json:"began"`
}

// Clip cuts a reason down to one line that a record may carry. The node's history has all of it.
func Clip(text string) string {
	const most = 400
	var kept []string
	for line := range strings.Lines(text) {
		// A diagnostic's quoted source and its caret mean nothing on one line.
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(strings.TrimLeft(line, "0123456789 "), "|") {
			if n := len(kept); n > 0 && !strings.ContainsAny(kept[n-1][len(kept[n-1])-1:], ".:;") {
				kept[n-1] += ":"
			}
			kept = append(kept, line)
		}
	}
	if text = strings.Join(kept, " "); len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "..."
	}
	return text
}
