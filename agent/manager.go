package agent

import (
	"fmt"
	"net"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A Manager is the systemd that started the agent. A nil one is told nothing.
type Manager struct {
	socket   string
	watchdog time.Duration
	name     string // of the system unit whose main process this is
}

// FindManager reads the service manager's variables, and takes them out of the
// environment, so that no command that a run starts speaks for the agent.
func FindManager() *Manager {
	m, me := &Manager{socket: os.Getenv("NOTIFY_SOCKET")}, strconv.Itoa(os.Getpid())
	if pid := os.Getenv("WATCHDOG_PID"); pid == "" || pid == me {
		micros, _ := strconv.ParseInt(os.Getenv("WATCHDOG_USEC"), 10, 64) // without it, there is no watchdog
		m.watchdog = time.Duration(micros) * time.Microsecond
	}
	if os.Getenv("INVOCATION_ID") != "" {
		groups, _ := os.ReadFile("/proc/self/cgroup")
		m.name = unitOf(string(groups))
	}
	for _, name := range []string{"NOTIFY_SOCKET", "WATCHDOG_PID", "WATCHDOG_USEC"} {
		_ = os.Unsetenv(name)
	}
	return m
}

// unitOf finds the system service in a process's list of control groups.
func unitOf(groups string) string {
	for line := range strings.Lines(groups) {
		line = strings.TrimSpace(line)
		ours := strings.HasPrefix(line, "0::") || strings.Contains(line, ":name=systemd:")
		if ours && strings.HasSuffix(line, ".service") && !strings.Contains(line, "/user.slice/") {
			return path.Base(line)
		}
	}
	return ""
}

func (m *Manager) unit() string {
	if m == nil {
		return ""
	}
	return m.name
}

func (m *Manager) pulse() time.Duration {
	if m == nil {
		return 0
	}
	return m.watchdog / 3
}

// Ready says that the agent has started, or has reread its settings.
func (m *Manager) Ready() { m.tell("READY=1") }

// Reloading says that the agent is rereading its settings. Ready must follow.
func (m *Manager) Reloading() {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // it fails only for an unknown clock
	m.tell(fmt.Sprintf("RELOADING=1\nMONOTONIC_USEC=%d", now.Nano()/1000))
}

// tell ignores failure: the manager acts on silence, and the agent could do nothing more.
func (m *Manager) tell(text string) {
	if m == nil || m.socket == "" {
		return
	}
	conn, err := net.Dial("unixgram", m.socket)
	if err != nil {
		return
	}
	_ = conn.SetWriteDeadline(time.Now().Add(time.Second))
	_, _ = conn.Write([]byte(text[:min(len(text), 2048)]))
	_ = conn.Close()
}
