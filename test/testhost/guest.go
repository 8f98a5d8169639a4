//go:build system && linux

package testhost

import (
	"flag"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"simmer/internal/value"
)

const guestBinary = "/testhost/test"

// A Guest is the virtual machine that a test is running in.
type Guest struct{ t testing.TB }

// InGuest runs the calling top-level test again, inside a virtual machine that has
// simmer installed, and packages as by NewRoot. There it calls test, whose subtests
// so share one boot. A -run flag selects among them.
func InGuest(t *testing.T, test func(), packages ...string) {
	t.Helper()
	runInGuest(t, test, packages, func(*Root) {}, func() {})
}

// InParallelGuest is t.Parallel and InGuest, but the machine starts at once. A long
// test that waited for its turn among the others could end well after them.
func InParallelGuest(t *testing.T, test func(), packages ...string) {
	t.Helper()
	runInGuest(t, test, packages, func(*Root) {}, t.Parallel)
}

func runInGuest(t *testing.T, test func(), packages []string, prepare func(*Root), started func()) {
	t.Helper()
	if inGuest() {
		test()
		return
	}
	r, script := guestRoot(t, packages)
	prepare(r)
	wait := r.start(script)
	started()
	judge(t, wait())
}

// guestRoot returns a root that holds the test's own binary, and the script that runs the test there.
func guestRoot(t *testing.T, packages []string) (r *Root, script string) {
	t.Helper()
	self, err := os.Executable()
	check(t, err)
	r = NewRoot(t, packages...)
	r.InstallSimmer()
	r.CopyIn(self, guestBinary)
	pattern := "^" + regexp.QuoteMeta(t.Name()) + "$"
	if _, subtests, ok := strings.Cut(flag.Lookup("test.run").Value.String(), "/"); ok {
		pattern += "/" + subtests
	}
	return r, guestBinary + " -test.v -test.run " + value.ShellQuote(pattern)
}

func judge(t *testing.T, result Result) {
	t.Helper()
	t.Log(result)
	if result.Status != 0 || !strings.Contains(result.Stdout, "--- PASS: "+t.Name()) {
		t.Fail()
	}
}

func inGuest() bool {
	self, err := os.Executable()
	return err == nil && self == guestBinary
}

// NeedLongTests skips a test that is too slow for every landing, unless SIMMER_LONG_TESTS asks for it.
func NeedLongTests(t testing.TB) {
	t.Helper()
	if os.Getenv("SIMMER_LONG_TESTS") == "" && !inGuest() { // the guest does not inherit the variable
		t.Skip("this takes minutes; set SIMMER_LONG_TESTS=1 to run it")
	}
}

// NewGuest returns the Guest. Only what InGuest calls may ask for it.
func NewGuest(t testing.TB) Guest {
	t.Helper()
	if !inGuest() {
		t.Fatal("this test changes the machine that it runs on, so it must run through InGuest")
	}
	return Guest{t}
}

// Run is as Root.Run.
func (g Guest) Run(script string, args ...string) Result {
	g.t.Helper()
	cmd := exec.CommandContext(g.t.Context(), "sh", append([]string{"-ec", script, "sh"}, args...)...)
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if cmd.ProcessState == nil {
		g.t.Fatal(err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// InRoot is InGuest with a throw-away root in place of the virtual machine, for a test whose processes
// must outlast a script. The kernel is this machine's, so the test may change only files and its own network.
func InRoot(t *testing.T, test func(), prepare func(*Root), packages ...string) {
	t.Helper()
	if inGuest() {
		test()
		return
	}
	t.Parallel()
	r, script := guestRoot(t, packages)
	prepare(r)
	judge(t, r.Run(script))
}
