//go:build system && linux

package e2e

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

func TestASecondSignalEndsARunWhoseOutputNobodyReads(t *testing.T) {
	t.Parallel()
	n := newDaemonNode(t, `execute("seq 10000; echo full > @/steps; seq 1000000")`)
	unread, output, err := os.Pipe()
	must(t, err)
	defer func() { _, _ = unread.Close(), output.Close() }()
	p := exec.Command(n.program, "converge")
	p.Dir, p.Env, p.Stdout, p.Stderr = n.dir, append(os.Environ(), n.env...), output, output
	must(t, p.Start())
	n.await("steps", "full")
	must(t, p.Process.Signal(syscall.SIGTERM))
	must(t, p.Process.Signal(syscall.SIGINT)) // a second SIGTERM could be merged with the first
	watchdog := time.AfterFunc(time.Minute, func() { _ = p.Process.Kill() })
	if err := p.Wait(); !watchdog.Stop() || p.ProcessState.ExitCode() != 1 {
		t.Errorf("it ended with %v", err)
	}
}
