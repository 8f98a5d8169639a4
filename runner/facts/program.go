package facts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"simmer/internal/diag"
)

// Limits on each executable in facts.d.
const (
	programLimit = 30 * time.Second
	maxOutput    = 4 << 20 // bytes on stdout
	stderrShown  = 4 << 10 // the last bytes on stderr
)

// A tail keeps the last bytes written to it, and calls overflow, if set, when it
// drops some.
type tail struct {
	data     []byte
	size     int
	overflow func()
}

func (t *tail) Write(p []byte) (int, error) {
	t.data = append(t.data, p...)
	if len(t.data) > t.size {
		t.data = t.data[len(t.data)-t.size:]
		if t.overflow != nil {
			t.overflow()
		}
	}
	return len(p), nil
}

// run returns what a program prints. If it is stopped, so is its process group.
func run(ctx context.Context, program, shown string, limit time.Duration) ([]byte, error) {
	program, err := filepath.Abs(program) // so that PATH is never searched
	if err != nil {
		return nil, fmt.Errorf("cannot find %s: %w", shown, err)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer time.AfterFunc(limit, func() { stop(fmt.Errorf("it ran for more than %v", limit)) }).Stop()
	stdout := tail{size: maxOutput, overflow: func() { stop(fmt.Errorf("it printed more than %d MiB", maxOutput>>20)) }}
	stderr := tail{size: stderrShown}

	cmd := exec.CommandContext(ctx, program)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // a child left in the background may hold the pipes open
	err = cmd.Run()

	hint := "Run it by hand to see why, or remove it."
	var start *fs.PathError
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return stdout.data, nil
	case errors.Is(err, fs.ErrPermission):
		return nil, err
	case errors.As(err, &start):
		err, hint = start.Err, `Start it with a line such as "#!/bin/sh" that names an installed program, and end its lines with LF.`
	}
	d := diag.New(diag.Pos{File: shown}, "fact program failed", "The program gave no facts: %v.", err).WithHint(hint)
	if said := strings.TrimSpace(strings.ToValidUTF8(string(stderr.data), "")); said != "" {
		d.Detail += " It said:\n" + said
	}
	return nil, d
}
