package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"simmer/internal/atomicfile"
	"simmer/internal/diag"
	"simmer/runner/facts"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// WritePlan saves a plan. Only its owner can read the file, since a plan holds the
// node's data, sensitive properties too.
func WritePlan(path string, p *plan.Plan) error { return atomicfile.Write(path, 0o600, p.Encode) }

// OpenPlan reads and checks a saved plan. Its contents can be read until it is closed.
func OpenPlan(path string) (*plan.Plan, io.Closer, error) {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil, nil, fmt.Errorf("cannot read the plan %s: it is not a regular file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the plan: %w", err)
	}
	var p *plan.Plan
	if info, err = f.Stat(); err == nil {
		p, err = plan.Decode(f, info.Size())
	}
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("%s: %w", path, err), f.Close())
	}
	return p, f, nil
}

// Fits returns an error unless a plan that was compiled earlier, or elsewhere, is one
// that this node would compile now, as far as can be told without the repo.
func (j *Job) Fits(ctx context.Context, p *plan.Plan) error {
	here := *j
	here.Repo = ""
	known, err := here.Facts(ctx)
	if err != nil {
		return err
	}
	var faults diag.List
	name := j.nodeName(known)
	if short, _, _ := strings.Cut(name, "."); p.Node != name && p.Node != short {
		faults.Add(diag.New(diag.Pos{}, "plan is for another node", "It was compiled for %s, and this is %s.", p.Node, name).
			WithHint("Compile one for this node, or if this is that node pass --node " + p.Node + "."))
	}
	if dir := state.CacheDir(j.StateDir); p.CacheDir != "" && p.CacheDir != dir {
		faults.Add(diag.New(diag.Pos{}, "plan is for another state directory", "Its cache_dir is %s, and here it is %s.", p.CacheDir, dir).
			WithHint("Give compile and apply the same --state-dir."))
	}
	masker := plan.NewMasker(p.Masks)
	stale := diag.New(diag.Pos{}, "facts have changed", "The plan was compiled for facts that do not hold here:").WithHint("Compile it again with this machine's facts.")
	// What a cookbook's facts.d gave cannot be asked again without the repo.
	changed := slices.DeleteFunc(p.StaleFacts(known.Get, facts.Volatile), func(f plan.StaleFact) bool { return f.FromRepo && f.Now.IsNull() })
	for _, f := range changed {
		if f.Err != nil {
			return f.Err
		}
		was, now := f.Value.Brief(), f.Now.Brief()
		switch {
		case f.Private || known.Private(f.Path[0]):
			was, now = plan.Hidden, plan.Hidden
		case f.Absent:
			was = "absent"
		case f.Now.IsNull():
			now = "absent"
		}
		stale.Detail += masker.Hide(fmt.Sprintf("\n  %s was %s, and is %s", strings.Join(f.Path, "."), was, now))
	}
	if len(changed) > 0 {
		faults.Add(stale)
	}
	return faults.Err()
}
