package publish

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"simmer/internal/diag"
	"simmer/internal/parallel"
	"simmer/runner/fetch"
	"simmer/runner/repo"
)

// factsDir is the folder of a repo that holds its nodes' saved facts.
const factsDir = "facts"

// Plans publishes NODE.release for each facts/NODE.json of the repo, or for the job's node
// if it names one. If any node does not compile, it publishes nothing. stateDir is the
// nodes' state directory, which a plan that uses cache_dir depends on.
func Plans(ctx context.Context, o Options, stateDir string) (*Result, error) {
	p, err := begin(ctx, o, o.Out)
	if err != nil {
		return nil, err
	}
	nodes := []string{o.Job.Node}
	if o.Job.Node == "" {
		nodes = repo.New(os.DirFS(o.Job.Repo)).Stems(factsDir, ".json")
	}
	if len(nodes) == 0 {
		return nil, diag.New(diag.Pos{}, "no saved facts", "There is no %s/NODE.json in %s.", factsDir, o.Job.Repo).
			WithHint(`Save each node's there, from what "simmer facts --json" prints on it.`)
	}
	p.Job.StateDir, p.Job.Print = stateDir, nil
	return p.commit(nodes, func(dir string) error {
		errs, searched := make([]error, len(nodes)), make([]bool, len(nodes))
		parallel.Each(len(nodes), func(i int) { searched[i], errs[i] = p.plan(ctx, dir, nodes[i]) })
		for i, node := range nodes {
			if searched[i] {
				p.result.Searched = append(p.result.Searched, node)
			}
		}
		return firstFailure(nodes, errs)
	})
}

func (p *publisher) plan(ctx context.Context, dir, node string) (searched bool, err error) {
	job := p.Job
	job.Node, job.FactsFile = node, filepath.Join(job.Repo, factsDir, node+".json")
	compiled, err := job.Compile(ctx)
	if err != nil {
		return false, err
	}
	return len(compiled.Plan.Searches) > 0, p.add(dir, fetch.PlanRelease, node, ".plan", compiled.Plan.Encode)
}

// firstFailure shows one node's mistakes, since the others' are most often the same.
func firstFailure(nodes []string, errs []error) error {
	var faults diag.List
	var failed []string
	for i, err := range errs {
		if err == nil {
			continue
		}
		failed = append(failed, nodes[i])
		if len(failed) == 1 {
			faults.Add(err)
		}
	}
	if failed == nil {
		return nil
	}
	detail := "The plan of " + failed[0] + " fails"
	if len(failed) > 1 {
		detail += fmt.Sprintf(", and so do those of %d more, such as %s", len(failed)-1, failed[1])
	}
	return append(faults, diag.New(diag.Pos{}, "nothing is published", "%s.", detail))
}
