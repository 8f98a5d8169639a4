package converge

import (
	"slices"
	"strings"

	"simmer/runner/state"
)

// Format is the version of a Result's JSON.
const Format = 1

// A Result is the record of one run. Nothing in it holds a sensitive value.
type Result struct {
	Format      int    `json:"format"`
	Status      string `json:"status"` // "ok" or "failed"
	Plan        string `json:"plan"`
	Node        string `json:"node"`
	DryRun      bool   `json:"dry_run"`
	Interrupted bool   `json:"interrupted,omitempty"`
	Run         int    `json:"run,omitempty"` // its number for undo, if it changed something

	// The counts are of Steps, in which an expanded resource stands once.
	Changed   int `json:"changed"`
	Unchanged int `json:"unchanged"`
	Skipped   int `json:"skipped"`
	Failed    int `json:"failed"`
	Ignored   int `json:"ignored"` // failures under ignore_failure, which Failed leaves out
	NotRun    int `json:"not_run"` // resources that the main order did not reach

	// Unchecked counts the checks that a dry run could not make. A step names its own in Unchecked,
	// or in Reason if it is Assumed.
	Unchecked int `json:"unchecked,omitempty"`

	Seconds float64              `json:"seconds"`
	Steps   []*Step              `json:"steps"`          // as each finished, notified ones too
	Owed    []state.Notification `json:"owed,omitempty"` // what the next run will start its queue with
	// ChangedAgain holds the steps that changed or failed in the second run of VerifyIdempotent.
	ChangedAgain []*Step   `json:"changed_again,omitempty"`
	Reboot       string    `json:"reboot,omitempty"` // why the run ends in a reboot, if it does
	Orphans      []Orphan  `json:"orphans,omitempty"`
	Unmanaged    []Orphan  `json:"unmanaged,omitempty"`
	Waiting      []Wait    `json:"waiting,omitempty"` // the throttles that gave the run no slot
	Holding      []string  `json:"holding,omitempty"` // those in which the node keeps its slot
	Forgone      []Forgone `json:"forgone,omitempty"` // what an offline run has skipped
	Warnings     []string  `json:"warnings,omitempty"`
	Error        string    `json:"error,omitempty"` // a failure that is no step's
}

// A Wait is a throttle that gave a run no slot.
type Wait struct {
	Throttle string `json:"throttle"`
	Max      int    `json:"max"`
	Reason   string `json:"reason"` // who or what is in the way
}

// OnlyWaits reports whether something waits for a slot, and nothing else went wrong.
func (r *Result) OnlyWaits() bool {
	return len(r.Waiting) > 0 && r.Failed == 0 && !r.Interrupted && !r.hasError()
}

// hasError reports whether Error says more than that the run waits.
func (r *Result) hasError() bool { return r.Error != "" && !strings.HasPrefix(r.Error, waitsError) }

// OK reports whether the run reached its end with no failure that counts.
func (r *Result) OK() bool { return r.Failed == 0 && !r.Interrupted && r.Error == "" }

// ExitCode returns 0 or 1, or if detailed is set Puppet's codes: 2 for changes,
// 4 for failures, and 6 for both.
func (r *Result) ExitCode(detailed bool) int {
	code := 0
	if detailed && r.anyChange() {
		code = 2
	}
	switch {
	case r.OK():
		return code
	case detailed:
		return code + 4
	}
	return 1
}

// anyChange reports whether the run changed anything, in a step that then failed too.
func (r *Result) anyChange() bool {
	return r.Changed > 0 || slices.ContainsFunc(r.Steps, func(s *Step) bool { return s.PartlyDone })
}

// Status says how one action of one resource went.
type Status string

// The statuses. In a dry run, Changed means that it would.
const (
	Changed   Status = "changed"
	Unchanged Status = "unchanged"
	Skipped   Status = "skipped"
	Failed    Status = "failed"
)

// A Step is the record of one action of one resource.
type Step struct {
	Resource   string   `json:"resource"`
	Action     string   `json:"action"`
	Status     Status   `json:"status"`
	Key        string   `json:"key"`
	Source     string   `json:"source"`
	NotifiedBy string   `json:"notified_by,omitempty"`
	Pruned     bool     `json:"pruned,omitempty"`  // it is the removal of an orphan
	Changes    []Change `json:"changes,omitempty"` // those that were completed
	Messages   []string `json:"messages,omitempty"`
	Unchecked  []string `json:"unchecked,omitempty"` // what a dry run could not check
	// Reason says why it was skipped, or what a dry run had to assume.
	Reason  string   `json:"reason,omitempty"`
	LeftTo  []string `json:"left_to,omitempty"` // the later steps that set what this one has left alone
	Assumed bool     `json:"assumed,omitempty"` // a dry run cannot tell what will change
	HeldUp  bool     `json:"held_up,omitempty"` // it was skipped because of a failure
	Waits   string   `json:"waits,omitempty"`   // the throttle in which it needs a slot to go on
	Error   string   `json:"error,omitempty"`
	Output  string   `json:"output,omitempty"` // the last of what a failed command printed
	Ignored bool     `json:"ignored,omitempty"`
	Tries   int      `json:"tries,omitempty"`   // if more than one
	Seconds float64  `json:"seconds,omitempty"` // if it changed something, or took a millisecond
	Parts   []*Step  `json:"parts,omitempty"`
	// PartlyDone says that a step of the main order completed a change which stands, though its status is not Changed.
	PartlyDone bool `json:"partly_done,omitempty"`

	// Parent is the expanded resource that it is a part of, or nil.
	Parent *Step `json:"-"`

	changed bool // some change was completed, whatever the status
}

// A Change is one thing that was done, or that a dry run would do.
type Change struct {
	Summary string `json:"summary"`
	// Op is "write", "mkdir", "remove", "link", "metadata" or "run", or empty if
	// the change touches nothing.
	Op    string   `json:"op,omitempty"`
	Paths []string `json:"paths,omitempty"`
	From  string   `json:"from,omitempty"`
	To    string   `json:"to,omitempty"`
	Diff  string   `json:"diff,omitempty"` // unified
	Note  string   `json:"note,omitempty"` // how it was done, or why there is no diff
}

func (r *Result) add(s *Step) {
	r.Steps = append(r.Steps, s)
	s.PartlyDone = s.changed && s.Status != Changed
	switch {
	case s.Ignored:
		r.Ignored++
	case s.Status == Failed:
		r.Failed++
	case s.Status == Changed:
		r.Changed++
	case s.Status == Skipped:
		r.Skipped++
	default:
		r.Unchanged++
	}
}

// repeat takes in a second run, which should have had nothing to do.
func (r *Result) repeat(again *Result) {
	var names []string
	for _, s := range again.Steps {
		if s.Status == Changed || s.Status == Failed && !s.Ignored {
			r.ChangedAgain, names = append(r.ChangedAgain, s), append(names, s.Resource+" ("+s.Source+")")
		}
	}
	r.Seconds, r.Owed, r.Interrupted, r.Error = r.Seconds+again.Seconds, again.Owed, again.Interrupted, again.Error
	r.Waiting, r.Holding = again.Waiting, again.Holding
	if len(names) > 0 {
		r.Error = "the run is not idempotent; these did not settle: " + strings.Join(names, ", ")
	}
	if !r.OK() {
		r.Status = "failed"
	}
}
