package e2e

import (
	"os"
	"os/exec"
	"testing"

	"simmer/test/tutorial"
)

// TestTutorial leaves what needs namespaces or sshd to TestPush, in test/system, which runs the whole page.
func TestTutorial(t *testing.T) {
	t.Parallel()
	needTool(t, "ssh-keygen")
	tutorial.Run(t, "../../docs/tutorial.md", "Try it", "Push it")
}

// needTool skips a test that lacks a program, unless this is CI.
func needTool(t *testing.T, name string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil && os.Getenv("CI") == "" {
		t.Skipf("it needs %s, which .ci/run installs", name)
	}
}
