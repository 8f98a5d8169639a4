package runner

import (
	"context"
	"path/filepath"
	"strings"

	"simmer/runner/converge"
	"simmer/runner/plan"
)

// Origin says how a job stands to the other plans that have run on this machine.
type Origin struct {
	// Repo is what tells the job's repo from others, whatever folder it was fetched to.
	Repo string
	// OwnRepo says that the repo is the one that the machine is set up to follow.
	OwnRepo bool
	// OneOff says which of the job's choices were given for this run, and are no settings of the machine.
	OneOff OneOff
	// Sent says that the plan was compiled from Repo just now, on another machine.
	Sent bool
	// Transient says that the plan is a change by hand, which leaves nothing managed.
	Transient bool
	// TakeOver says that no other plan is used here any more.
	TakeOver bool `flag:"take-over" group:"by-hand" is:"flag-only" help:"make this the node's only plan, so that it purges and prunes what another repo, node name or run list managed here"`
}

// OneOff has a field for each choice of a Job that can take the place of the node's own.
type OneOff struct{ RunList, NodeFile, Environment bool }

// provenance returns where p, which the job is to converge, comes from.
func (j *Job) provenance(p *plan.Plan) converge.Provenance {
	from := converge.Provenance{Repo: j.Origin.Repo, OwnRepo: j.Origin.OwnRepo, TakeOver: j.Origin.TakeOver, Transient: j.Origin.Transient}
	switch {
	case j.Origin.Sent:
		from.Variant = p.Whole().Variant
	case j.Repo == "":
		from.Repo, from.OwnRepo, from.Variant = "", false, p.Whole().Variant
	case j.Origin.OneOff != OneOff{}:
		from.Variant, from.OwnPlan = j.variant(), j.ownPlan
	}
	if from.TakeOver {
		from.OwnPlan = nil
	}
	return from
}

func (j *Job) variant() string {
	var flags []string
	if j.Origin.OneOff.RunList && j.RunList != nil {
		flags = append(flags, "--run-list "+*j.RunList)
	}
	if j.Origin.OneOff.NodeFile {
		file, _ := filepath.Abs(j.NodeFile) // it has been read, so there is a working folder
		flags = append(flags, "-j "+file)
	}
	if j.Origin.OneOff.Environment {
		flags = append(flags, "--environment "+j.Environment)
	}
	return strings.Join(flags, " ")
}

// ownPlan returns the plan that the repo gives the node, or nil if it gives none that compiles.
// The state directory still knows what the last one that did compile manages.
func (j *Job) ownPlan(ctx context.Context) *plan.Plan {
	own := *j
	own.Print = nil
	if j.Origin.OneOff.RunList {
		own.RunList = nil
	}
	if j.Origin.OneOff.NodeFile {
		own.NodeFile = ""
	}
	if j.Origin.OneOff.Environment {
		own.Environment = ""
	}
	compiled, err := own.Compile(ctx)
	if err != nil {
		return nil
	}
	return compiled.Plan
}
