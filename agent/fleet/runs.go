package fleet

import (
	"slices"
	"strings"
	"time"
)

// A Run is the gist of one.
type Run struct {
	Began   time.Time `json:"began"`
	Seconds float64   `json:"seconds"`
	Cause   string    `json:"cause"`
	DryRun  bool      `json:"dry_run,omitempty"`
	Changed int       `json:"changed"`
	Error   string    `json:"error,omitempty"` // empty unless it failed

	// These are set only in Runs.
	Revision string `json:"revision,omitempty"` // the start of its id
	Waits    bool   `json:"waits,omitempty"`    // for a throttle
	// Repeats counts the runs just before it that changed nothing and ended as it did, which it stands for.
	Repeats int `json:"repeats,omitempty"`
}

// Runs are a node's last runs and repairs, newest first.
type Runs []Run

// These keep a Status small.
const (
	MostRuns     = 5
	mostRunError = 160
)

// With returns runs after one more. Runs in a row that change nothing and end alike take
// one place, or a few quiet hours would push out all that is worth seeing.
func (runs Runs) With(r Run) Runs {
	if len(r.Error) > mostRunError {
		r.Error = strings.ToValidUTF8(r.Error[:mostRunError], "") + "..."
	}
	if len(runs) > 0 && r.repeats(runs[0]) {
		r.Repeats, runs = runs[0].Repeats+1, runs[1:]
	}
	return slices.Concat(Runs{r}, runs[:min(len(runs), MostRuns-1)])
}

func (r Run) repeats(last Run) bool {
	unchanged := r.Changed == last.Changed && (r.Changed == 0 || r.DryRun)
	return unchanged && r.Revision == last.Revision && r.Error == last.Error && r.DryRun == last.DryRun && r.Waits == last.Waits
}
