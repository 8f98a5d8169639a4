// Package tutorial runs the commands of docs/tutorial.md for the tests.
package tutorial

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Run runs the page's sh blocks in one shell, but for those under the headings to skip.
// Each text block must be in what the block before it printed.
func Run(t *testing.T, file string, skip ...string) {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	sections := slices.DeleteFunc(strings.Split(string(data), "\n## "), func(section string) bool {
		heading, _, _ := strings.Cut(section, "\n")
		return slices.Contains(skip, heading)
	})
	page := strings.Join(sections, "\n")
	const boundary = "-- end of block --"
	var script strings.Builder
	var wants []string
	for _, block := range regexp.MustCompile("(?s)```(sh|text)\n(.*?)\n```").FindAllStringSubmatch(page, -1) {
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
