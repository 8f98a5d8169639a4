package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/settings"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
	"simmer/runner/classify"
	"simmer/runner/compile"
	"simmer/runner/node"
)

// classify runs the external node classifier with the node's name.
func (j *Job) classify(ctx context.Context, name string) (*compile.ENC, error) {
	fail := func(hint, format string, args ...any) *diag.Diagnostic {
		return diag.New(diag.Pos{File: node.ENCFile}, "ENC failed", format, args...).WithHint(hint)
	}
	argv, err := j.encCommand()
	if err != nil {
		return nil, fail("Quote it as for a shell.", "--enc is not a command: %v.", err)
	}
	limit := cmp.Or(j.ENCTimeout, settings.Defaults[Job]().ENCTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it ran for more than %v, which --enc-timeout sets", limit))
	defer cancel()
	command := host.Command{Argv: append(argv, name)}
	out, err := host.NewView(host.OS()).Query(ctx, command)
	if err == nil {
		err = out.Err()
	}
	if err == nil {
		return &compile.ENC{Output: []byte(out.Stdout), Stderr: out.Stderr}, nil
	}
	d := fail("Run it by hand to see why.", "It did not classify %s: %v.", name, err)
	if failed, ok := errors.AsType[*host.CommandError](err); ok {
		d.Detail += classify.Said(cmp.Or(out.Stderr, failed.Output))
	}
	return nil, d
}

// encCommand splits the command into words, unless it is the name of a file as it
// stands. A relative program that is not there is looked for in the repo.
func (j *Job) encCommand() ([]string, error) {
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	argv := []string{j.ENC}
	if !exists(j.ENC) {
		var err error
		if argv, err = providers.Words(value.String(j.ENC)); err != nil || len(argv) == 0 {
			return nil, cmp.Or(err, errors.New("it is empty"))
		}
	}
	if !strings.Contains(argv[0], "/") || filepath.IsAbs(argv[0]) {
		return argv, nil
	}
	if inRepo := filepath.Join(j.Repo, argv[0]); !exists(argv[0]) && exists(inRepo) {
		argv[0] = inRepo
	}
	program, err := filepath.Abs(argv[0])
	argv[0] = program
	return argv, err
}
