// Package trial converges a node in another root: for good, to build an image, or in an overlay, to see what would come of it.
package trial

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"simmer/runner"
	"simmer/runner/converge"
	"simmer/runner/plan"
	"simmer/tools/remote"
	"simmer/tools/sandbox"
)

// A Root is a sandbox in which a job's node is converged.
type Root struct {
	Runner runner.Runner
	Job    runner.Job
	// Warn is told of what the compile warns of, and of what the sandbox lacks.
	Warn func([]error)

	box     *sandbox.Sandbox
	options sandbox.Options
	masks   *plan.Masker // of all that its runs have hidden
	repeats bool         // the run is a trial's second
}

// Open makes the sandbox. The caller must Close it.
func (r *Root) Open(o sandbox.Options) (err error) {
	r.options, r.masks = o, &plan.Masker{}
	if r.box, err = sandbox.Open(o); err != nil {
		return err
	}
	for _, text := range r.box.Warnings {
		r.Warn([]error{errors.New(text)})
	}
	return nil
}

// Close ends all that runs in the root, and discards an overlay.
func (r *Root) Close() { r.box.Close() }

// command returns one for the sandbox. Of this process's environment it has only what concerns the terminal and the network.
func (r *Root) command(program string, args ...string) *exec.Cmd {
	env := []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root", "LANG=C.UTF-8", "SYSTEMD_OFFLINE=1"}
	passed := []string{"TERM"}
	if r.options.Root == "/" {
		passed = append(passed, "PATH", "HOME", "LANG")
	}
	if r.options.Network {
		passed = append(passed, "http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
	}
	for _, name := range passed {
		if text, set := os.LookupEnv(name); set {
			env = append(env, name+"="+text)
		}
	}
	// In a session of its own, a signal to its process group stays inside.
	return &exec.Cmd{Path: program, Args: append([]string{program}, args...), Env: env, Dir: "/", SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
}

// Converge compiles for the root as it now is, and converges it. soft and hard are as for runner.Run.Converge.
func (r *Root) Converge(soft, hard context.Context, o remote.Options) (result *converge.Result, err error) {
	// The repo's signature has been checked out here, and the root's own signers are for its agent.
	args := append(remote.ServerArguments(r.Runner), "--scratch=/run", "--signers=")
	if !r.options.Keep { // a pause is about the machine
		args = append(args, "--force")
	}
	if r.options.Root == "/" && r.Job.StateDir != "" && os.Getenv(OwnStateDir) == "" {
		args = append(args, "--state-dir", r.Job.StateDir)
	}
	var complaint bytes.Buffer
	server := r.command(sandbox.Self, args...)
	server.Stderr, server.WaitDelay = &complaint, waitForOutput
	to, toErr := server.StdinPipe()
	from, fromErr := server.StdoutPipe()
	if err := errors.Join(toErr, fromErr, r.box.Start(server)); err != nil {
		return nil, fmt.Errorf("cannot start simmer in the root: %w", err)
	}
	o.Offline, o.TellSensitive = true, true
	result, err = r.follow(soft, hard, from, to, o)
	_ = to.Close()
	ending := server.Wait()
	if errors.Is(err, remote.ErrLost) {
		return nil, fmt.Errorf("simmer has been ended inside the root (%w). %s", ending, strings.TrimSpace(complaint.String()))
	}
	return result, err
}

// OwnStateDir is a variable that says that the job's state directory is a user's own, and so not that of root in the sandbox.
const OwnStateDir = "SIMMER_TRIAL_OF_USER"

func (r *Root) follow(soft, hard context.Context, from io.Reader, to io.Writer, o remote.Options) (*converge.Result, error) {
	client, err := remote.Open(r.Job, from, to)
	if err != nil {
		return nil, err
	}
	p, warnings, err := client.Compile(soft, r.Runner)
	r.Warn(warnings)
	if err != nil {
		return nil, err
	}
	outcome, err := client.Converge(soft, hard, p, o)
	*r.masks = r.masks.With(slices.Concat(p.Masks, outcome.Sensitive)...)
	return outcome.Result, err
}

// Changes lists what differs in an overlay, but for simmer's own records.
func (r *Root) Changes() ([]sandbox.Change, error) {
	all, err := r.box.Changes()
	return slices.DeleteFunc(all, func(c sandbox.Change) bool {
		return slices.ContainsFunc([]string{runner.MachineStateDir, r.Job.StateDir}, func(dir string) bool {
			return c.Path == dir || strings.HasPrefix(c.Path, dir+"/")
		})
	}), err
}

// Check runs a shell command in the root, and masks what it prints. Its error says how it has failed.
func (r *Root) Check(ctx context.Context, script string, output io.Writer) error {
	cmd := r.command("/bin/sh", "-c", script)
	masked := &maskedWriter{to: output, masks: *r.masks}
	defer func() { _ = masked.flush() }()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = masked, masked, waitForOutput
	if err := r.box.Start(cmd); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}

// Shell gives the terminal to a shell in the root, until that ends.
func (r *Root) Shell() error {
	cmd := r.command("/bin/sh", "-c", `command -v bash >/dev/null && exec bash; exec sh`)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Stdin, os.Stdout, os.Stderr, nil
	if err := r.box.Start(cmd); err != nil {
		return fmt.Errorf("cannot start a shell in the root: %w", err)
	}
	_ = cmd.Wait() // its status is that of whatever was typed last
	return nil
}
