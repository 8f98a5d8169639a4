// Package history keeps the record of past runs in the state directory, and shows it.
// Results are masked before they get here, so no record holds a secret.
package history

import (
	"iter"
	"slices"
	"time"

	"simmer/internal/git"
	"simmer/providers/host"
	"simmer/runner/converge"
)

// Format is the version of a Record's JSON.
const Format = 1

// A Record is one run, or one attempt at a run.
type Record struct {
	Format int `json:"format"`
	ID     int `json:"id"` // counts up from 1; zero if it could not be stored
	// Cause is "start", "schedule", "retry", "trigger", "resume", "reload" or "drift" for the
	// agent's runs, "rollout", "rollback", "preview", "throttle" or "search" for those that its
	// fleet calls for, and otherwise the command's name.
	Cause       string    `json:"cause"`
	Reason      string    `json:"reason,omitempty"` // what a person gave, or why it was a dry run
	Node        string    `json:"node"`
	Status      string    `json:"status"` // "ok" or "failed"
	Began       time.Time `json:"began"`
	Seconds     float64   `json:"seconds"`
	Revision    string    `json:"revision,omitempty"`
	git.Caption           // of Revision
	Stale       string    `json:"stale,omitempty"` // why that was the last good revision, and not a new one
	Error       string    `json:"error,omitempty"` // why the run could not begin
	// Result leaves out the steps that had nothing to do. It is nil if the run could not begin.
	Result *converge.Result `json:"result,omitempty"`
}

// Finish completes r with what a converge returned.
func (r *Record) Finish(result *converge.Result, err error) {
	r.Format, r.Status, r.Seconds = Format, "failed", time.Since(r.Began).Seconds()
	r.Began = r.Began.UTC()
	if err != nil {
		r.Error = err.Error()
		return
	}
	kept := *result
	kept.Steps = eventful(result.Steps)
	r.Result, r.Node, r.Status = &kept, result.Node, result.Status
}

func eventful(steps []*converge.Step) []*converge.Step {
	kept := []*converge.Step{}
	for _, s := range steps {
		if s.Status == converge.Changed || s.Status == converge.Failed || s.HeldUp {
			step := *s
			step.Parts, step.Parent = eventful(s.Parts), nil
			kept = append(kept, &step)
		}
	}
	return kept
}

// OK reports whether the run began, and ended with no failure that counts.
func (r *Record) OK() bool { return r.Status == "ok" }

// OnlyWaits reports whether a throttle held something back, and nothing else went wrong.
func (r *Record) OnlyWaits() bool { return r.Result != nil && r.Result.OnlyWaits() }

// DryRun reports whether the run only looked.
func (r *Record) DryRun() bool { return r.Result != nil && r.Result.DryRun }

// Quiet reports whether the run found nothing to do, and nothing went wrong.
func (r *Record) Quiet() bool { return r.OK() && r.Result != nil && len(r.Result.Steps) == 0 }

// Steps yields the steps that changed or failed, each before its parts.
func (r *Record) Steps() iter.Seq[*converge.Step] {
	return func(yield func(*converge.Step) bool) {
		if r.Result != nil {
			walk(r.Result.Steps, yield)
		}
	}
}

func walk(steps []*converge.Step, yield func(*converge.Step) bool) bool {
	for _, s := range steps {
		if !yield(s) || !walk(s.Parts, yield) {
			return false
		}
	}
	return true
}

// Brief returns r with its counts and its first failure, and no steps.
func (r *Record) Brief() *Record {
	brief := *r
	if r.Result != nil {
		result := *r.Result
		result.Steps, result.ChangedAgain, result.Error = []*converge.Step{}, nil, r.Failure()
		brief.Result = &result
	}
	return &brief
}

// Failure says what went wrong first, if anything.
func (r *Record) Failure() string {
	if r.Result == nil || r.OK() {
		return r.Error
	}
	for s := range r.Steps() {
		if s.Status == converge.Failed && !s.Ignored && !slices.ContainsFunc(s.Parts, func(part *converge.Step) bool { return part.Status == converge.Failed }) {
			return s.Resource + ": " + s.Error
		}
	}
	if r.Result.Error == "" && r.Result.Interrupted {
		return "the run was interrupted"
	}
	return r.Result.Error
}

// About returns r with only the changes to a path and what is under it, or nil if it has none.
// Of dry runs only a finding of drift counts, since that tells when something else changed it.
func (r *Record) About(path string) *Record {
	if r.Result == nil || r.DryRun() && r.Cause != "drift" {
		return nil
	}
	about, result := *r, *r.Result
	about.Result, result.Steps = &result, nil
	for s := range r.Steps() {
		step := *s
		step.Parts, step.Changes = nil, slices.DeleteFunc(slices.Clone(s.Changes), func(c converge.Change) bool {
			return !slices.ContainsFunc(c.Paths, func(p string) bool { return host.Within(p, path) || c.Op == "remove" && host.Within(path, p) })
		})
		if len(step.Changes) > 0 {
			result.Steps = append(result.Steps, &step)
		}
	}
	if result.Steps == nil {
		return nil
	}
	return &about
}
