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
	// OneOff says that RunList or NodeFile was given for this run, and is no setting of the machine.
	OneOff bool
	// TakeOver says that no other plan is used here any more.
	TakeOver bool
}

// provenance returns where p, which the job is to converge, comes from.
func (j *Job) provenance(p *plan.Plan) converge.Provenance {
	from := converge.Provenance{Repo: j.Origin.Repo, OwnRepo: j.Origin.OwnRepo, TakeOver: j.Origin.TakeOver}
	switch {
	case j.Repo == "":
		from.Repo, from.OwnRepo, from.Variant = "", false, p.Whole().Variant
	case j.Origin.OneOff:
		from.Variant, from.OwnPlan = j.variant(), j.ownPlan
	}
	if from.TakeOver {
		from.OwnPlan = nil
	}
	return from
}

func (j *Job) variant() string {
	var flags []string
	if j.RunList != nil {
		flags = append(flags, "--run-list "+*j.RunList)
	}
	if j.NodeFile != "" {
		file, _ := filepath.Abs(j.NodeFile) // it has been read, so there is a working folder
		flags = append(flags, "-j "+file)
	}
	return strings.Join(flags, " ")
}

// ownPlan returns the plan that the repo gives the node, or nil if it gives none that compiles.
// The state directory still knows what the last one that did compile manages.
func (j *Job) ownPlan(ctx context.Context) *plan.Plan {
	own := *j
	own.RunList, own.NodeFile, own.Print = nil, "", nil
	compiled, err := own.Compile(ctx)
	if err != nil {
		return nil
	}
	return compiled.Plan
}
