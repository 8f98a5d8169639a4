package control

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"
)

const (
	socketName = "control.sock"
	// longestSocket is the longest path that every system lets a socket be reached by.
	longestSocket = 103
)

// ErrNoAgent says that nothing listens on the socket.
var ErrNoAgent = errors.New("no agent is running")

// reach calls use with a name for the socket that is short enough.
func (f Files) reach(use func(name string) error) error {
	if name := f.path(socketName); len(name) <= longestSocket {
		return use(name)
	}
	short, err := os.MkdirTemp("/tmp", "simmer") // $TMPDIR may be long too
	if err != nil {
		return fmt.Errorf("the socket's path is too long, and no shorter one can be made: %w", err)
	}
	defer func() { _ = os.RemoveAll(short) }()
	if err := os.Symlink(f.path(""), filepath.Join(short, "agent")); err != nil {
		return err
	}
	return use(filepath.Join(short, "agent", socketName))
}

// A Socket is the control socket, and the lock that lets one agent have it.
type Socket struct {
	*net.UnixListener
	path string
	lock *flock.Flock
}

// Listen claims the state directory for this agent. The claim dies with the process.
func (f Files) Listen() (*Socket, error) {
	if err := f.prepare(); err != nil {
		return nil, err
	}
	lock := flock.New(f.path("lock"), flock.SetFlag(os.O_RDWR|os.O_CREATE))
	s := &Socket{path: f.path(socketName), lock: lock}
	taken, err := lock.TryLock()
	if err == nil && !taken {
		err = errors.New(`another agent has it; see "simmer status"`)
	}
	if err == nil {
		_ = os.Remove(s.path) // a killed agent's; if it stays, the listen says so
		err = f.reach(func(name string) (err error) {
			s.UnixListener, err = net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: name})
			return err
		})
	}
	if err == nil {
		s.SetUnlinkOnClose(false)
		if err = os.Chmod(s.path, 0o600); err != nil {
			_ = s.Close()
		}
	}
	if err != nil {
		_ = lock.Unlock()
		return nil, f.explain(err)
	}
	return s, nil
}

// Release closes and removes the socket, and lets another agent start.
func (s *Socket) Release() {
	_ = s.Close() // its server may have done so
	_ = os.Remove(s.path)
	_ = s.lock.Unlock()
}

func (f Files) dial(ctx context.Context) (conn net.Conn, err error) {
	err = f.reach(func(name string) error {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", name)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, fmt.Errorf("%w with the state directory %s", ErrNoAgent, f)
	}
	return conn, f.explain(err)
}
