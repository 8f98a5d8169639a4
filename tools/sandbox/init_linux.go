package sandbox

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// initName is the name under which this program is a sandbox's first process.
const initName = "simmer-init"

// ServeInit returns at once, unless this process is a sandbox's first. That one mounts /proc, adopts the
// orphans, and ends when its input closes. The kernel then kills the others, also if their owner was killed.
func ServeInit() {
	if os.Args[0] != initName || len(os.Args) != 2 || os.Getpid() != 1 {
		return
	}
	signal.Ignore() // which for SIGCHLD has the kernel reap the orphans
	if err := mount("proc", os.Args[1], "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	fmt.Println()
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
}

type initProcess struct {
	cmd       *exec.Cmd
	input     io.Closer
	namespace *os.File
}

// startInit starts one, which mounts its /proc at a folder.
func startInit(proc string) (*initProcess, error) {
	cmd := &exec.Cmd{Path: Self, Args: []string{initName, proc}, Env: []string{}, Dir: "/"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID, Setsid: true}
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, cmd.Start()); err != nil {
		return nil, fmt.Errorf("cannot start the first process of the new root: %w", err)
	}
	p := &initProcess{cmd: cmd, input: input}
	complaint, err := bufio.NewReader(output).ReadString('\n')
	if complaint != "\n" {
		return p, fmt.Errorf("the first process of the new root has failed: %w", errors.Join(errors.New(strings.TrimSpace(complaint)), err))
	}
	p.namespace, err = os.Open(proc + "/1/ns/pid")
	return p, err
}

// join has the commands that this thread starts be among p's processes.
func (p *initProcess) join() error {
	defer func() { _ = p.namespace.Close() }()
	return unix.Setns(int(p.namespace.Fd()), unix.CLONE_NEWPID)
}

// stop ends p, which may be nil, and so all the sandbox's processes.
func (p *initProcess) stop() {
	if p != nil {
		_ = p.input.Close()
		_ = p.cmd.Wait() // it has nothing to tell
	}
}
