package plandiff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"simmer/runner"
	"simmer/runner/fetch"
	"simmer/runner/plan"
)

// Run compares two sides, each a plan file, a folder or a git revision of r's repo. With all it
// compares every node. warn is told what a side has had to do without.
func Run(ctx context.Context, r runner.Runner, sides [2]string, all bool, warn func([]error)) (*Report, error) {
	var jobs [2]runner.Job
	var plans [2]*plan.Plan
	repo, node := r.Settings().Job.Repo, r.Settings().Job.Node
	r.Print = nil
	for i, side := range sides {
		info, err := os.Stat(side)
		switch {
		case err == nil && !info.IsDir():
			p, file, err := runner.OpenPlan(side)
			if err != nil {
				return nil, err
			}
			defer func() { _ = file.Close() }()
			plans[i], node = p, cmp.Or(node, p.Node)
			continue
		case err != nil && !fetch.Plain(repo):
			const why = "it is no file or folder, and revisions are read from a clone; name one with --repo"
			return nil, fmt.Errorf("cannot find %s: %s", side, why)
		case err != nil:
			side, err = Checkout(ctx, repo, side)
			if err != nil {
				return nil, err
			}
			defer func() { _ = os.RemoveAll(side) }()
		}
		policy, err := r.CheckoutOf(ctx, side)
		if err != nil {
			return nil, err
		}
		warn(policy.Warnings)
		jobs[i] = policy.Job
	}
	if all && (plans[0] != nil || plans[1] != nil) {
		return nil, errors.New("cannot compare all nodes of a plan file, which is for one; name two folders or revisions")
	}
	if all {
		return allNodes(ctx, jobs[0], jobs[1])
	}
	for i := range plans {
		if plans[i] == nil {
			compiled, err := jobs[i].For(node).Compile(ctx)
			if err != nil {
				return nil, err
			}
			plans[i] = compiled.Plan
		}
	}
	return one(plans[0], plans[1]), nil
}
