package facts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"simmer/internal/diag"
	"simmer/internal/process"
)

// Limits on each executable in facts.d.
const (
	programLimit = 30 * time.Second
	maxOutput    = 4 << 20 // bytes on stdout
)

// run returns what a program prints. If it is stopped, so is its process group.
func run(ctx context.Context, program, shown string, limit time.Duration, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it ran for more than %v", limit))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	var stdout []byte
	var stderr process.Tail
	p := process.Process{Path: program, Argv: append([]string{program}, args...), Env: os.Environ()}
	p.Output = func(stream process.Stream, data []byte) {
		switch {
		case stream == process.Stderr:
			stderr.Add(data)
		case len(stdout)+len(data) > maxOutput:
			stop(fmt.Errorf("it printed more than %d MiB", maxOutput>>20))
		default:
			stdout = append(stdout, data...)
		}
	}
	exit, err := p.Run(ctx)

	hint := "Run it by hand to see why, or remove it."
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.Is(err, fs.ErrPermission):
		return nil, &fs.PathError{Op: "run", Path: program, Err: err}
	case err != nil:
		hint = `Start it with a line such as "#!/bin/sh" that names an installed program, and end its lines with LF.`
	case exit != 0:
		err = errors.New(process.Status(exit))
	default:
		return stdout, nil
	}
	d := diag.New(diag.Pos{File: shown}, "fact program failed", "The program gave no facts: %v.", err).WithHint(hint)
	if said := strings.TrimSpace(strings.ToValidUTF8(stderr.String(), "")); said != "" {
		d.Detail += " It said:\n" + said
	}
	return nil, d
}
