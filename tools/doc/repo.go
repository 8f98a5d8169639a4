package doc

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"simmer/runner"
	"simmer/runner/compile"
	"simmer/runner/cookbook"
)

// Of documents simmer and a job's repo, or with a nil job only what is built in.
// given, unless it is nil, replaces the node's facts.
func Of(ctx context.Context, job *runner.Job, given compile.Facts, commands *cobra.Command) (*Reference, error) {
	catalog, err := catalogOf(ctx, job, given)
	if err != nil {
		return nil, err
	}
	return New(catalog, commands), nil
}

func catalogOf(ctx context.Context, job *runner.Job, given compile.Facts) (*compile.Catalog, error) {
	if job == nil || lacksCookbooks(job.Repo) {
		return BuiltIn(ctx)
	}
	in, err := job.Input(ctx)
	if err != nil {
		return nil, err
	}
	in.Print = nil
	if given != nil {
		in.Facts = given
	}
	return compile.Describe(ctx, in)
}

// lacksCookbooks reports whether dir is there and is no repo. One that is missing is a mistake.
func lacksCookbooks(dir string) bool {
	_, dirErr := os.Stat(dir)
	_, err := os.Lstat(filepath.Join(dir, cookbook.Root))
	return dirErr == nil && errors.Is(err, os.ErrNotExist)
}
