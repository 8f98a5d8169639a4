//go:build system && linux

package e2e

import (
	"os"
	"testing"
)

// TestScriptsAsRoot runs the scripts that give files away or mount something. They
// change only their own folders, and mount only in namespaces of their own.
func TestScriptsAsRoot(t *testing.T) {
	if os.Geteuid() != 0 && os.Getenv("CI") == "" {
		t.Skip("these scripts need root")
	}
	runScripts(t, "testdata/root")
}
