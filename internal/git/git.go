// Package git runs the git program. Settings and credentials reach it through its
// environment, since anyone can list a process's arguments.
package git

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"simmer/internal/process"
)

// ErrNotInstalled means that there is no git in PATH.
var ErrNotInstalled = errors.New("the git program is not installed")

// Environment returns the changes to simmer's environment that every git needs. A bare name
// unsets a variable: a git hook that runs simmer has set those for another repository.
func Environment() []string {
	return []string{
		"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
		"GIT_COMMON_DIR", "GIT_NAMESPACE", "GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE",
		"GIT_TERMINAL_PROMPT=0", "LC_ALL=C",
	}
}

// A Command says how to run git.
type Command struct {
	Dir    string   // a folder in a working tree, unless Env names a GIT_DIR
	Env    []string // applied after Environment, and of the same form
	Config []Setting
	Stdin  string
	Stdout io.Writer // nil drops the output
}

// Run runs git with args. If git fails, the error is what it printed on stderr.
func (c Command) Run(ctx context.Context, args ...string) error {
	program, err := exec.LookPath("git")
	if err != nil {
		return ErrNotInstalled
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	p := process.Process{Path: program, Argv: append([]string{"git"}, args...), Dir: c.Dir, Env: os.Environ(), Stdin: c.Stdin}
	for _, setting := range slices.Concat(Environment(), c.Env, Config(os.Getenv("GIT_CONFIG_COUNT"), c.Config)) {
		p.Setenv(setting)
	}
	stdout := cmp.Or(c.Stdout, io.Discard)
	var stderr process.Tail
	p.Output = func(stream process.Stream, data []byte) {
		if stream == process.Stderr {
			stderr.Add(data)
		} else if _, err := stdout.Write(data); err != nil {
			stop(err)
		}
	}
	exit, err := p.Run(ctx)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil && exit != 0:
		return errors.New(cmp.Or(strings.TrimSpace(stderr.String()), process.Status(exit)))
	}
	return err
}

// Output is Run for a git that prints one value. It returns that without the space around it.
func (c Command) Output(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	c.Stdout = &out
	err := c.Run(ctx, args...)
	return strings.TrimSpace(out.String()), err
}
