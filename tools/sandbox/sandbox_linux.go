package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"
)

// A Sandbox is a thread that has entered the namespaces, and starts each command. The rest of the process stays outside.
type Sandbox struct {
	// Warnings name the mounts that it lacks.
	Warnings []string

	work   chan func()
	point  string // the empty folder that it was built on
	init   *initProcess
	layers []layer
}

// Open makes a Sandbox. The process must be root, if only in its own user namespace. See AsRoot.
func Open(o Options) (*Sandbox, error) {
	root, err := filepath.EvalSymlinks(o.Root)
	if err == nil {
		o.Root, err = filepath.Abs(root)
	}
	if info, _ := os.Stat(o.Root); err != nil || info == nil || !info.IsDir() {
		return nil, fmt.Errorf("cannot use %s as a root: it is no folder; make one with a tool such as mmdebstrap", o.Root)
	}
	s := &Sandbox{work: make(chan func())}
	if s.point, err = os.MkdirTemp("", "simmer-root-"); err != nil {
		return nil, err
	}
	go func() {
		runtime.LockOSThread() // for good, so that the thread ends with the goroutine
		for work := range s.work {
			work()
		}
	}()
	err = s.inside(func() error { return s.enter(o) })
	_ = os.Remove(s.point) // nothing is mounted on it any more, or else Close comes first
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Sandbox) inside(work func() error) error {
	done := make(chan error)
	s.work <- func() { done <- work() }
	return <-done
}

// Start starts a command in the sandbox. Its Path is not looked up.
func (s *Sandbox) Start(cmd *exec.Cmd) error { return s.inside(cmd.Start) }

// Close kills what still runs in the sandbox, and discards an overlay.
func (s *Sandbox) Close() {
	s.init.stop()
	for _, l := range s.layers {
		l.close()
	}
	close(s.work)
}

// enter takes the calling thread into a new sandbox.
func (s *Sandbox) enter(o Options) (err error) {
	namespaces := unix.CLONE_NEWNS | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC
	if !o.Network {
		namespaces |= unix.CLONE_NEWNET
	}
	if err := unix.Unshare(namespaces); err != nil {
		return fmt.Errorf("cannot make namespaces: %w; in a container, that needs CAP_SYS_ADMIN", err)
	}
	if err := errors.Join(mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""), mount("simmer", s.point, "tmpfs", 0, "mode=700")); err != nil {
		return err
	}
	b := builder{scratch: s.point, merged: filepath.Join(s.point, "root")}
	err = b.build(o)
	s.layers, s.Warnings = b.layers, b.warnings
	if err != nil {
		return err
	}
	if s.init, err = startInit(filepath.Join(b.merged, "proc")); err != nil {
		return err
	}
	for _, step := range []func() error{
		func() error { return protectProc(b.merged) },
		func() error { return pivot(b.merged) },
		s.init.join,
		func() error { return setUp(o) },
		func() error { return dropPowers(o.Network) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func pivot(root string) error {
	if err := unix.Chdir(root); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return fmt.Errorf("cannot change the root: %w; this does not work inside a chroot", err)
	}
	return errors.Join(unix.Unmount(".", unix.MNT_DETACH), unix.Chdir("/"))
}

// setUp gives the sandbox its root's host name, and a loopback device that is up.
func setUp(o Options) error {
	written, _ := os.ReadFile("/etc/hostname") // without one, the name stays
	if name := strings.Fields(string(written)); o.Root != "/" && len(name) > 0 {
		_ = unix.Sethostname([]byte(name[0])) // likewise with one that is too long
	}
	if o.Network {
		return nil
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	loopback, _ := unix.NewIfreq("lo") // the name is short enough
	loopback.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback)
}
