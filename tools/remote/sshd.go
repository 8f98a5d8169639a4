package remote

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"simmer/resources/claim"
)

// A runningSSHD says how a host's sshd was running before a run. The zero value says that none was found.
type runningSSHD struct {
	unit string // under systemd

	pidFile string // otherwise
	pid     int
}

func findSSHD() runningSSHD {
	if _, err := os.Stat("/run/systemd/system"); err == nil { // in a chroot systemctl calls every unit active
		for _, unit := range claim.SSHUnits() {
			if _, err := command("", "systemctl", "is-active", "--quiet", unit); err == nil {
				return runningSSHD{unit: unit}
			}
		}
	}
	settings, _ := command("", "sshd", "-T") // the host may have another server
	for line := range strings.Lines(settings) {
		if file, ok := strings.CutPrefix(strings.TrimSpace(line), "pidfile "); ok {
			return runningSSHD{pidFile: file, pid: sshdIn(file)}
		}
	}
	return runningSSHD{}
}

// sshdIn returns the process that a pid file names if that is an sshd, or else zero.
func sshdIn(pidFile string) int {
	text, _ := os.ReadFile(pidFile) // then there is no number
	if pid, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil && isSSHD(pid) {
		return pid
	}
	return 0
}

func isSSHD(pid int) bool {
	name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid)) // the process may be gone
	return string(name) == "sshd\n"
}

// restart has sshd run with the files as they are now, and returns the name of what it has restarted, if anything.
// The run may have ended sshd, and then a notified reload does nothing. Open sessions outlast a restart.
func (s runningSSHD) restart() (string, error) {
	switch {
	case s.unit != "":
		for _, verb := range []string{"unmask", "reset-failed"} {
			_, _ = command("", "systemctl", verb, s.unit) // the restart says what matters
		}
		_, err := command("", "systemctl", "restart", s.unit)
		return s.unit, err
	case s.pid != 0:
		return "sshd", s.restartProcess()
	}
	return "", nil
}

// restartProcess is restart without systemd. sshd writes its pid file each time that it has begun to listen.
func (s runningSSHD) restartProcess() error {
	pid := sshdIn(s.pidFile)
	if pid == 0 && isSSHD(s.pid) { // it is restarting already
		pid = s.pid
	}
	_ = os.Remove(s.pidFile) // it may be gone
	var err error
	if pid != 0 {
		err = syscall.Kill(pid, syscall.SIGHUP)
	} else {
		_, err = command("", "sh", "-c", `exec "$(command -v sshd)"`) // it insists on its whole path
	}
	if err != nil {
		return fmt.Errorf("cannot restart sshd: %w", err)
	}
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if sshdIn(s.pidFile) != 0 {
			return nil
		}
	}
	return errors.New("sshd has not come back after its restart")
}
