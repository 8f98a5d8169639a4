//go:build system && linux

package e2e

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	fleetExample      = "../../examples/fleet"
	fleetExamplePorts = 8
)

// portsAreFree reports whether all that the example would use from first on are.
func portsAreFree(first int) bool {
	for port := first; port < first+fleetExamplePorts; port++ {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		if err != nil || listener.Close() != nil {
			return false
		}
	}
	return true
}

// examplePort picks below the ports that the kernel hands out, where other tests take none meanwhile.
func examplePort() int {
	for {
		if first := 10000 + rand.IntN(10000); portsAreFree(first) {
			return first
		}
	}
}

func TestFleetExampleWalkThrough(t *testing.T) {
	needTool(t, "etcd")
	needTool(t, "git")
	t.Parallel()
	readme, err := os.ReadFile(fleetExample + "/README.md")
	must(t, err)
	temp, port := filepath.Join(t.TempDir(), "it's #1"), examplePort()
	must(t, os.Mkdir(temp, 0o755))
	// Settings of the user's own must reach neither the agents nor the other shell.
	env := []string{"TMPDIR=" + temp, "SIMMER_FLEET_NAME=production", "SIMMER_SIGNERS=" + temp + "/missing"}

	ctx, interrupt := context.WithTimeout(t.Context(), 5*time.Minute)
	defer interrupt()
	up := exec.CommandContext(ctx, fleetExample+"/up", strconv.Itoa(port))
	up.Env, up.SysProcAttr = append(os.Environ(), env...), &syscall.SysProcAttr{Setpgid: true}
	up.Cancel = func() error {
		if signal.Ignored(syscall.SIGINT) { // as in a background job, whose scripts cannot trap it
			return up.Process.Signal(syscall.SIGTERM)
		}
		return syscall.Kill(-up.Process.Pid, syscall.SIGINT)
	}
	output, err := up.StdoutPipe()
	must(t, err)
	up.Stderr = up.Stdout
	must(t, up.Start())
	t.Cleanup(func() { _ = up.Wait() })
	var said, source string
	for lines := bufio.NewScanner(output); !strings.Contains(said, "Ctrl-C"); said += lines.Text() + "\n" {
		if !lines.Scan() {
			t.Fatalf("up has ended:\n%s", said)
		} else if strings.HasPrefix(lines.Text(), "  source ") {
			source = lines.Text()
		}
	}

	// try runs a command in the other shell, and repeats it for up to patience until it prints what it should.
	try := func(patience time.Duration, command string, status int, pattern string) {
		t.Helper()
		for limit := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
			got, stdout, stderr := execute(t, temp, env, "bash", "-c", source+"\n"+command)
			if got == status && regexp.MustCompile(pattern).MatchString(stdout) {
				return
			} else if time.Now().After(limit) {
				_, logs, _ := execute(t, temp, nil, "sh", "-c", "tail -n 20 */logs/*")
				t.Fatalf("%s ended with %d, want %d and %s; it said:\n%s%s\n%s", command, got, status, pattern, stdout, stderr, logs)
			}
		}
	}
	soon := func(command, pattern string) { t.Helper(); try(time.Minute, command, 0, pattern) }
	follow := func(command string, status int, pattern string) {
		t.Helper()
		if !strings.Contains(string(readme), "\n"+command) {
			t.Errorf("the README lacks %s", command)
		}
		try(0, command, status, pattern)
	}
	const everyBackend = "for i in 1 2 3 4; do tiny get $LB; done | sort -u"

	follow("simmer fleet status", 0, "5 nodes: ")
	follow("tiny get $LB/backends", 0, fmt.Sprintf(`^\S+:%d\n\S+:%d\n\S+:%d\n\S+:%d\n$`, port+1, port+2, port+3, port+4))
	follow("simmer fleet rollout good --dry-run", 0, `(?s)\(lb\): nothing to do.*\+.*Bonjour`)
	try(0, everyBackend, 0, `^(Hello from web\d\n){4}$`)
	follow("simmer fleet rollout good --soak 2s", 0, "Rollout 1, .* is done")
	try(0, everyBackend, 0, `^(Bonjour from web\d\n){4}$`)

	follow("simmer fleet rollout bad --role web --soak 2s", 1, "(?s)halted at stage 1 of 3.*500 Internal Server Error")
	follow("simmer fleet throttle", 0, `\nweb +web\d `)
	try(0, everyBackend, 0, `^(Bonjour from web\d\n){3}$`)
	soon(fmt.Sprintf("tiny get http://127.0.0.1:%d/v1/status", port+5), `"state":"halted"`)
	follow("simmer fleet rollout rollback", 0, "Rollout 3, back to .* is done")
	soon("simmer fleet status", `5 nodes: 5 ok. 5 on \w+.\n  \w+  good: Greet in French\nRollout`)
	try(0, everyBackend, 0, `^(Bonjour from web\d\n){4}$`)

	follow("simmer fleet rollout history", 0, `\n2 +halted .*bad: Lose the greeting`)
	follow("simmer fleet history web1", 0, `\nweb1 .* rollout `)

	follow(`kill $(cat "$RUN/web4.pid") && tiny stop "$RUN/web4/cache/tiny.json"`, 0, "^$")
	soon("simmer fleet status --state silent", `\nweb4 +silent`)
	try(0, everyBackend, 0, `^(Bonjour from web[123]\n){3}$`)
	follow("simmer fleet forget web4", 0, "Forgot 1 node")
	soon("tiny get $LB/backends", fmt.Sprintf(`^(\S+\n){2}\S+:%d\n$`, port+3))

	interrupt()
	_ = up.Wait()
	if left, err := os.ReadDir(temp); err != nil || len(left) > 0 || !portsAreFree(port) {
		t.Errorf("up has left files or servers behind: %v, %v", left, err)
	}
}

func TestFleetExampleSaysWhatIsInItsWay(t *testing.T) {
	needTool(t, "etcd")
	t.Parallel()
	temp, port := t.TempDir(), examplePort()
	taken, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port+6))
	must(t, err)
	defer func() { _ = taken.Close() }()
	for _, c := range []struct{ path, port, want string }{
		{os.Getenv("PATH"), strconv.Itoa(port), fmt.Sprintf("port %d is taken", port+6)},
		{os.Getenv("PATH"), "80", "usage: up [PORT]"},
		{temp, strconv.Itoa(port), "apt install etcd-server"},
	} {
		status, _, stderr := execute(t, fleetExample, []string{"TMPDIR=" + temp, "PATH=" + c.path}, "bash", "up", c.port)
		if left, _ := os.ReadDir(temp); status != 1 || !strings.Contains(stderr, c.want) || len(left) > 0 {
			t.Errorf("want %q; it ended with %d, left %v and said:\n%s", c.want, status, left, stderr)
		}
	}
}

func TestFleetExamplePassesItsOwnTests(t *testing.T) {
	if status, stdout, stderr := execute(t, fleetExample, nil, "simmer", "test"); status != 0 || !strings.Contains(stdout, "4 passed") {
		t.Errorf("it ended with %d, and said:\n%s%s", status, stdout, stderr)
	}
}
