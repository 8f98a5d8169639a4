//go:build system && linux

package testhost

import (
	"os"
	"testing"
	"time"
)

const (
	rebootMark  = "/testhost/rebooted"
	rebootLimit = 3 * time.Minute // beyond bootLimit
)

// AcrossReboot is InParallelGuest for a test in two parts, on a root that prepare has
// had. If before passes, reboot must have the machine restart, and then after runs.
func AcrossReboot(t *testing.T, prepare func(*Root), before, reboot, after func(), packages ...string) {
	t.Helper()
	test := func() {
		if _, err := os.Stat(rebootMark); err == nil {
			after()
			return
		}
		before()
		if t.Failed() {
			return
		}
		// The end of the test's unit would otherwise power the machine off.
		result := NewGuest(t).Run(`: >"$1"; mkdir -p /run/systemd/system/testhost.service.d
			printf '[Unit]\nSuccessAction=none\nFailureAction=none\n' >/run/systemd/system/testhost.service.d/reboot.conf
			systemctl daemon-reload`, rebootMark)
		// If it is still up after a failure, the machine must stop by other means.
		defer NewGuest(t).Run("sleep 1; systemctl poweroff --force")
		if result.Status != 0 {
			t.Fatal(result)
		}
		reboot()
		time.Sleep(time.Minute)
		t.Fatal("the machine did not reboot")
	}
	runInGuest(t, test, packages, func(r *Root) { r.reboots = true; prepare(r) }, t.Parallel)
}
