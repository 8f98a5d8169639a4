package e2e

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestTutorial runs the page's sh blocks in one shell. Each text block must be in what the block before it printed.
func TestTutorial(t *testing.T) {
	t.Parallel()
	needTool(t, "ssh-keygen")
	page, err := os.ReadFile("../../docs/tutorial.md")
	must(t, err)
	const boundary = "-- end of block --"
	var script strings.Builder
	var wants []string
	for _, block := range regexp.MustCompile("(?s)```(sh|text)\n(.*?)\n```").FindAllStringSubmatch(string(page), -1) {
		if block[1] == "text" {
			wants[len(wants)-1] = block[2]
			continue
		}
		script.WriteString(block[2] + "\necho " + boundary + "\n")
		wants = append(wants, "")
	}

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, "sh", "-ec", script.String())
	shell.Dir = t.TempDir()
	shell.Env = append(os.Environ(), "HOME="+shell.Dir)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	shell.WaitDelay = time.Second
	printed, err := shell.CombinedOutput()
	if err != nil {
		if shell.Process != nil {
			_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) // the agent, if it was started
		}
		t.Fatalf("%v:\n%s", err, printed)
	}
	outputs := strings.Split(string(printed), boundary)
	for i, want := range wants {
		if !strings.Contains(outputs[i], want) || strings.Contains(outputs[i], "swordfish") {
			t.Errorf("block %d must print %q, and never the secret:\n%s", i+1, want, outputs[i])
		}
	}
}

// needTool skips a test that lacks a program, unless this is CI.
func needTool(t *testing.T, name string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil && os.Getenv("CI") == "" {
		t.Skipf("it needs %s, which .ci/run installs", name)
	}
}
