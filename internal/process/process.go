// Package process runs a program to its end. The program gets a session and a process
// group of its own, so the terminal's Ctrl-C does not reach it and it cannot prompt there.
// When its context ends, the whole group is killed.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	killGrace  = 2 * time.Second        // between SIGTERM and SIGKILL
	drainGrace = 100 * time.Millisecond // for output that outlasts the process
	maxPipe    = 1 << 20                // the most that a pipe holds
)

// Stream says which of a command's outputs some bytes came from.
type Stream uint8

// The streams.
const (
	Stdout Stream = iota
	Stderr
)

// A Process is a program to run, with everything looked up.
type Process struct {
	Path       string
	Argv       []string
	Env        []string
	Dir        string
	Credential *syscall.Credential // nil to stay the same user
	Stdin      string
	// Output takes each piece of output. Calls never overlap, and none comes
	// after Run returns.
	Output func(Stream, []byte)
	// Started, which may be nil, is told the id of the process.
	Started func(pid int)
}

// Setenv sets a variable if given "NAME=value", and unsets it if given a bare "NAME".
func (p *Process) Setenv(setting string) {
	name, _, set := strings.Cut(setting, "=")
	prefix := name + "="
	p.Env = slices.DeleteFunc(p.Env, func(s string) bool { return strings.HasPrefix(s, prefix) })
	if set {
		p.Env = append(p.Env, setting)
	}
}

// Getenv returns a variable of the process, or "".
func (p *Process) Getenv(name string) string {
	for _, s := range p.Env {
		if text, ok := strings.CutPrefix(s, name+"="); ok {
			return text
		}
	}
	return ""
}

// Run returns the exit status, or minus the number of the signal that ended the process.
// It fails only if the process cannot start or ctx ends first.
func (p *Process) Run(ctx context.Context) (int, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	proc, ours, err := start(p)
	if err != nil {
		return 0, err
	}
	if p.Started != nil {
		p.Started(proc.Pid)
	}
	stdin, outputs := ours[0], ours[1:]
	go func() {
		_, _ = stdin.WriteString(p.Stdin) // a command need not read it all
		_ = stdin.Close()
	}()
	var pumps sync.WaitGroup
	var turn sync.Mutex
	for i, pipe := range outputs {
		pumps.Go(func() {
			pump(pipe, func(data []byte) {
				turn.Lock()
				defer turn.Unlock()
				p.Output(Stream(i), data)
			})
		})
	}
	exit, err := await(ctx, proc)
	_ = stdin.Close()
	for _, pipe := range outputs {
		_ = pipe.SetReadDeadline(time.Now().Add(drainGrace)) // fails if it has ended already
	}
	pumps.Wait()
	return exit, err
}

// Status puts what Run returns into words.
func Status(exit int) string {
	if exit < 0 {
		return "signal: " + syscall.Signal(-exit).String()
	}
	return fmt.Sprint("exit status ", exit)
}

// start returns the process and our ends of its three standard pipes.
func start(p *Process) (proc *os.Process, ours []*os.File, err error) {
	var theirs []*os.File
	defer func() {
		if err != nil {
			theirs = append(theirs, ours...)
		}
		for _, f := range theirs {
			_ = f.Close()
		}
	}()
	for i := range 3 {
		r, w, err := os.Pipe()
		if err != nil {
			return nil, ours, err
		}
		if i == 0 {
			r, w = w, r
		}
		ours = append(ours, r)
		theirs = append(theirs, w)
	}
	proc, err = os.StartProcess(p.Path, p.Argv, &os.ProcAttr{
		Dir: p.Dir, Env: append([]string{}, p.Env...), Files: theirs,
		Sys: &syscall.SysProcAttr{Setsid: true, Credential: p.Credential},
	})
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		err = pathErr.Err
	}
	return proc, ours, err
}

func await(ctx context.Context, proc *os.Process) (int, error) {
	group := -proc.Pid
	var state *os.ProcessState
	var err error
	done := make(chan struct{})
	go func() {
		state, err = proc.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-ctx.Done():
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
			_ = syscall.Kill(group, signal) // the group may be gone
			select {
			case <-done:
			case <-time.After(killGrace): // even SIGKILL waits for a dead mount
			}
		}
		return -int(syscall.SIGKILL), ctx.Err()
	}
	if err != nil {
		return 0, err
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return -int(status.Signal()), nil
	}
	return state.ExitCode(), nil
}

// pump passes on what comes through pipe until its end or its deadline. The
// deadline means that a daemon holds the other end: pump then takes what is
// already in the pipe, and leaves the rest to be thrown away, since closing the
// pipe would kill the daemon at its next write.
func pump(pipe *os.File, take func([]byte)) {
	buf := make([]byte, 4<<10) // most commands print little
	for {
		n, err := pipe.Read(buf)
		if n > 0 {
			take(buf[:n])
		}
		if n == len(buf) && n < 32<<10 {
			buf = make([]byte, 32<<10)
		}
		if errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
		if err != nil {
			_ = pipe.Close()
			return
		}
	}
	_ = pipe.SetReadDeadline(time.Time{})
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Read(func(fd uintptr) bool {
			for total := 0; total < maxPipe; {
				n, _ := syscall.Read(int(fd), buf)
				if n <= 0 {
					break
				}
				take(buf[:n])
				total += n
			}
			return true
		})
	}
	go func() {
		_, _ = io.Copy(io.Discard, pipe)
		_ = pipe.Close()
	}()
}
