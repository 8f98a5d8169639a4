package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A daemonNode is a repo of one recipe, in which @ stands for the node's folder, with a
// command that runs in the background.
type daemonNode struct {
	testing.TB
	dir, program string
	env          []string
	process      *exec.Cmd
}

const daemonRecipe = "repo/cookbooks/app/recipes/default.star"

func newDaemonNode(t testing.TB, recipe string) *daemonNode {
	n := &daemonNode{TB: t, dir: t.TempDir(), program: "simmer"}
	openToOthers(n.dir)
	// The state directory's name is too long for a socket.
	n.env = []string{"SIMMER_CONFIG=" + n.dir + "/config.yaml", "SIMMER_REPO=repo", "SIMMER_NODE=web1", "SIMMER_STATE_DIR=" + n.dir + "/" + strings.Repeat("s", 110)}
	n.save("config.yaml", "schedule: '@every 100000h'\nbackoff: 10m\n")
	n.save("repo/nodes/default.json", `{"run_list": ["app"]}`)
	n.save("repo/cookbooks/app/metadata.yaml", "name: app\nversion: 1.0.0\n")
	n.recipe(recipe)
	return n
}

// save writes a file as editors do, by a rename.
func (n *daemonNode) save(name, text string) {
	writeFiles(n, n.dir, []string{name + "~"}, map[string]string{name + "~": text})
	must(n, os.Rename(filepath.Join(n.dir, name+"~"), filepath.Join(n.dir, name)))
}

func (n *daemonNode) recipe(text string) { n.save(daemonRecipe, strings.ReplaceAll(text, "@", n.dir)) }

func (n *daemonNode) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(n.dir, name))
	return string(text)
}

// start runs a command, whose output goes to the file "log".
func (n *daemonNode) start(args ...string) {
	log, err := os.Create(n.dir + "/log")
	must(n, err)
	defer func() { _ = log.Close() }()
	p := exec.Command(n.program, args...)
	p.Dir, p.Env, p.Stdout, p.Stderr = n.dir, append(os.Environ(), n.env...), log, log
	must(n, p.Start())
	n.process = p
	n.Cleanup(func() { _, _ = p.Process.Kill(), p.Wait() })
}

func (n *daemonNode) signal(s syscall.Signal) { must(n, n.process.Process.Signal(s)) }

func (n *daemonNode) await(name, pattern string) {
	n.Helper()
	for re, limit := regexp.MustCompile("(?s)"+pattern), time.Now().Add(30*time.Second); !re.MatchString(n.read(name)); time.Sleep(time.Millisecond) {
		if time.Now().After(limit) {
			n.Fatalf("%s never matched %s; the log:\n%s", name, pattern, n.read("log"))
		}
	}
}

// says runs a command, and checks its status and all that it prints.
func (n *daemonNode) says(status int, pattern string, args ...string) string {
	n.Helper()
	got, stdout, stderr := execute(n, n.dir, n.env, append([]string{"simmer"}, args...)...)
	if got != status || !regexp.MustCompile("(?s)"+pattern).MatchString(stdout+stderr) {
		n.Fatalf("simmer %q ended with %d, want %d and %s; it said:\n%s%s\nthe log:\n%s", args, got, status, pattern, stdout, stderr, n.read("log"))
	}
	return stdout + stderr
}

func TestAgentIsOperated(t *testing.T) {
	t.Parallel()
	n := newDaemonNode(t, `file("@/a", content = "one\n")`)
	n.start("agent")
	n.await("log", "converged: 1 changed")
	n.says(1, "another agent has it", "agent")
	for name, want := range map[string]os.FileMode{"agent": 0o700, "agent/control.sock": 0o600, "history": 0o700} {
		if info, err := os.Stat(n.dir + "/" + strings.Repeat("s", 110) + "/" + name); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: got %v, %v", name, info, err)
		}
	}
	n.recipe(`file("@/a", content = "two\n")` + "\n" + `file("@/b", content = "hunter2", sensitive = True)`)
	n.says(0, `would update.*-one.*\+two.*Dry run of web1`, "trigger", "--dry-run")
	n.says(2, `\+ update .*Converged web1 in .*: 2 changed`, "trigger", "--reason", "release 41", "--detailed-exitcodes")
	n.says(0, `^Run 3, .*trigger \(release 41\).*default.star:1.*\+two\n\nRun 1, `, "history", "a")

	n.says(0, "paused.* until .*: debugging", "pause", "--reason", "debugging", "--for", "1h")
	n.says(1, "cannot run now: .*debugging.*--force", "trigger")
	n.save("b", "hunter3")
	n.await("log", "a resource has drifted.*dry run")
	n.signal(syscall.SIGKILL)
	_ = n.process.Wait()
	n.says(1, "DEAD .*not running.*PAUSED.*Last run .*trigger: 2 changed", "status", "--check")
	n.says(1, "no agent is running", "trigger")
	n.says(0, "not converging, since the node is paused", "converge", "--unless-paused")
	n.start("agent")
	n.await("log", "skipping a run")
	n.says(0, "not paused", "resume")
	n.await("log", "converged: 1 changed")

	n.save("repo/simmer.yaml", "nonsense: 1\n")
	n.says(1, "last good revision.*simmer.yaml:1", "trigger")
	n.save("repo/simmer.yaml", "")
	n.recipe("file(")
	n.says(1, "using the last good revision.*the newest revision did not run", "trigger", "--detailed-exitcodes")
	n.says(1, "STALE .*default.star:1", "status", "--check")
	if all := n.says(0, `"cause": "drift"`, "history", "--json") + n.read("log"); strings.Contains(all, "hunter") {
		t.Errorf("a sensitive value is in:\n%s", all)
	}
}

func TestAgentSettings(t *testing.T) {
	t.Parallel()
	n := newDaemonNode(t, `file("@/a")`)
	n.start("agent", "--splay", "0s")
	n.await("log", "converged")
	for setting, want := range map[string]string{
		"schedule: TZ=UTC": "five cron fields", "splay: -1m": "Write a time", "drift: fix": "repair, report, off", "retries: -1": "whole number",
		"freeze: ['0 9 * * 1,3 for 1h', 'soon']": "must be like", "metrics_listen: here": "must be a port", `report_command: "'open"`: "not a command",
	} {
		n.save("config.yaml", "node: web1\n"+setting+"\n")
		n.says(1, "config.yaml:2.*"+want, "agent")
	}
	n.save("config.yaml", "drift: report\nschedule: TZ=UTC\n")
	n.signal(syscall.SIGHUP)
	n.await("log", "the old ones hold.*config.yaml:2")
	n.says(1, "CONFIG .*config.yaml:2.*@every 100000h.*Drift +repair", "status", "--check")
	n.save("config.yaml", "schedule: '@every 1s'\nsplay: nonsense that the flag beats\ndry_run: true\n")
	n.recipe(`file("@/b")`)
	n.signal(syscall.SIGHUP)
	n.await("log", "reread the settings.*dry run: 1 would change .*cause=schedule")
	n.says(0, "would create.*Dry run of web1", "trigger")
}

const waitingRecipe = `
execute("echo begun >> @/steps; while [ -d @ -a ! -e @/go ]; do sleep 0.02; done; echo ended >> @/steps")
file("@/later")`

func TestAgentEndsItsStepOnSIGTERM(t *testing.T) {
	t.Parallel()
	n := newDaemonNode(t, waitingRecipe)
	n.start("agent")
	n.await("steps", "begun")
	n.says(1, "busy with another run", "converge", "--lock-wait", "0s")
	n.signal(syscall.SIGTERM)
	n.await("log", "stopping")
	n.says(0, "Agent +stopping", "status")
	n.save("go", "")
	must(t, n.process.Wait())
	n.await("steps", "^begun\nended\n$")
	n.says(0, "start .* 1 changed, interrupted", "history")
	n.says(0, "No recorded run changed", "history", "later")
}

func TestAgentsLocksDieWithIt(t *testing.T) {
	t.Parallel()
	n := newDaemonNode(t, waitingRecipe)
	n.start("agent")
	n.await("steps", "begun")
	n.signal(syscall.SIGKILL)
	_ = n.process.Wait()
	// Its process id now belongs to a live process, and its command still runs.
	must(t, os.WriteFile(n.dir+"/"+strings.Repeat("s", 110)+"/lock", fmt.Appendln(nil, os.Getpid()), 0o600))
	n.recipe(`file("@/a")`)
	n.start("agent", "--lock-wait", "0s")
	n.await("log", "converged: 1 changed")
	n.save("go", "")
	n.await("steps", "ended")
}

func TestAgentUpgradesItselfAndTellsSystemd(t *testing.T) {
	t.Parallel()
	const upgrade = `file("@/bin/simmer", content = %q, mode = "0755")` + "\n" + `execute("echo [$NOTIFY_SOCKET] >> @/steps")`
	n := newDaemonNode(t, fmt.Sprintf(upgrade, "#!/bin/sh\nexit 1\n"))
	original, err := exec.LookPath("simmer")
	must(t, err)
	n.program = n.dir + "/bin/simmer"
	must(t, os.Mkdir(n.dir+"/bin", 0o755))
	if status, _, stderr := execute(t, n.dir, nil, "cp", original, n.program); status != 0 {
		t.Fatal(stderr)
	}
	short, err := os.MkdirTemp("/tmp", "notify")
	must(t, err)
	defer func() { _ = os.RemoveAll(short) }()
	systemd, err := net.ListenPacket("unixgram", short+"/socket")
	must(t, err)
	defer func() { _ = systemd.Close() }()
	go func() {
		for heard, buf := "", make([]byte, 4096); ; {
			size, _, err := systemd.ReadFrom(buf)
			heard += string(buf[:size]) + "\n"
			if err != nil {
				return
			}
			_ = os.WriteFile(short+"/new", []byte(heard), 0o600) // the test fails for want of it
			_ = os.Rename(short+"/new", short+"/heard")
		}
	}()
	must(t, os.Symlink(short+"/heard", n.dir+"/heard"))
	n.env = append(n.env, "NOTIFY_SOCKET="+short+"/socket", "WATCHDOG_USEC=300000")

	n.start("agent", "--drift", "off")
	n.await("log", "converged: 2 changed.*does not run, so the old one goes on")
	n.recipe(fmt.Sprintf(upgrade, "#!/bin/sh\nexec "+original+" \"$1\" $2 $3\n"))
	n.says(0, "2 changed", "trigger")
	n.await("log", "cause=trigger.*takes over.*has started.*converged: 1 changed run=3")
	n.says(0, fmt.Sprint("process ", n.process.Process.Pid), "status")
	n.await("heard", "READY=1.*READY=1.*WATCHDOG=1")
	n.await("heard", "STATUS=idle; last run: 1 changed")
	n.signal(syscall.SIGTERM)
	must(t, n.process.Wait())
	n.await("heard", "STATUS=idle; last run: 1 changed.*STOPPING=1")
	n.await("steps", `^(\[\]\n){3}$`)
}

func TestHistoryOfSingleRuns(t *testing.T) {
	t.Parallel()
	n := newDaemonNode(t, `file("@/a")`)
	n.says(0, "not running.*none is recorded", "status")
	if _, _, stderr := execute(t, n.dir, append(n.env, "SIMMER_REPO="), "simmer", "agent"); !strings.Contains(stderr, "has no repo; set repo in") {
		t.Errorf("an agent with no repo said %q", stderr)
	}
	n.says(0, "", "converge", "--dry-run")
	n.says(0, "No run is recorded", "history")
	n.says(0, "1 changed", "converge")
	n.says(0, "0 changed", "converge")
	n.recipe(`execute("echo why; false")`)
	n.says(0, "", "compile", "-o", "plan")
	n.says(1, "", "apply", "plan")
	n.says(0, "^RUN[^\n]*\n2 [^\n]* apply [^\n]*1 failed\n1 [^\n]* converge [^\n]*1 changed\n$", "history")
	n.says(0, `\| why.*failed`, "history", "--run", "2")
	n.says(1, "no run 9", "history", "--run", "9")
	n.says(1, `FAILED .*execute\[echo why`, "status", "--check")
}

func TestAgentTriesHealthChecksBetweenRuns(t *testing.T) {
	t.Parallel()
	n := newDaemonNode(t, `health_check("up", "test ! -e @/down", timeout = "1s")`)
	n.start("agent", "--health-interval", "20ms")
	n.await("log", "converged")
	n.save("down", "")
	n.await("log", "a health check fails")
	n.says(1, `UNHEALTHY +health check "up"`, "status", "--check")
	must(t, os.Remove(n.dir+"/down"))
	n.await("log", "the health checks pass again")
	n.says(0, "", "status", "--check")
}

func TestARunWaitsForAKilledRunsCommand(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it takes /proc")
	}
	t.Parallel()
	n := newDaemonNode(t, waitingRecipe)
	n.start("converge")
	n.await("steps", "begun")
	n.await(strings.Repeat("s", 110)+"/lock", `\n\d+ `)
	n.signal(syscall.SIGKILL)
	_ = n.process.Wait()
	n.says(1, `busy with a command that a killed run left running \(process \d+\)`, "converge", "--lock-wait", "0s")
	n.start("converge")
	n.await("log", "waiting for a command")
	n.save("go", "")
	must(t, n.process.Wait())
	n.await("steps", "^begun\nended\nbegun\nended\n$")
}

func TestAPauseStopsARunThatWaitsForTheLock(t *testing.T) {
	t.Parallel()
	n := newDaemonNode(t, waitingRecipe)
	n.start("converge")
	n.await("steps", "begun")
	n.recipe(`file("@/queued")`)
	n.start("converge", "--unless-paused")
	n.await("log", "waiting for another run")
	n.says(0, "", "pause", "--reason", "meanwhile")
	n.save("go", "")
	must(t, n.process.Wait())
	if _, err := os.Stat(n.dir + "/queued"); err == nil {
		t.Error("it ran while the node was paused")
	}
}

func TestAPauseStopsAWatch(t *testing.T) {
	t.Parallel()
	n := newDaemonNode(t, `file("@/a", content = "one")`)
	n.start("watch")
	n.await("log", "Converged")
	n.says(0, "", "pause", "--reason", "meanwhile")
	n.recipe(`file("@/a", content = "two")`)
	n.await("log", "the node is paused.*meanwhile")
	n.await("a", "^one$")
}
