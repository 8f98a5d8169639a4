package safety

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"simmer/providers/host"
	"simmer/runner/converge"
)

// The rejected deployment has one of each kind of change, and a check that fails.
const rejected = `
config_check("check", command = ["false", "--", ROOT + "/loaded-web"], covers = [
    directory(ROOT + "/srv/app", recursive = True, mode = "0750"),
    file(ROOT + "/srv/app/a", content = "a"),
    file(ROOT + "/etc/web", content = "new web", backup = False),
    line("more", path = ROOT + "/etc/web", line = "more"),
    file(ROOT + "/etc/proxy", content = "new", mode = "0600", atomic_update = False),
    link(ROOT + "/current", to = "srv/app"),
    file(ROOT + "/etc/key", mode = "0600"),
    file(ROOT + "/etc/stale", action = "delete"),
    directory(ROOT + "/old", action = "delete", recursive = True),
])
`

// TestRejectedChangesAreRolledBack cuts short a run whose check fails, before, in and after its rollback.
func TestRejectedChangesAreRolledBack(t *testing.T) {
	failing := func(last func(moment int) int) func(*testing.T, *scene, int) {
		return func(_ *testing.T, s *scene, moment int) {
			var count counter
			_, _ = s.converge(host.SystemFunc(func(c host.Call) (host.Reply, error) {
				if n := count.next(); n >= moment && n <= last(moment) {
					return fail(c, unix.EIO)
				}
				return unsynced(c)
			}), converge.Options{})
		}
	}
	for name, cut := range map[string]func(*testing.T, *scene, int){
		"a failed call": failing(func(moment int) int { return moment }),
		"a crash":       failing(func(int) int { return 1 << 30 }),
		"a power cut": func(t *testing.T, s *scene, moment int) {
			s.cutPower(t, 0, moment, func(sys host.System) { _, _ = s.converge(sys, converge.Options{}) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t)
			s.compile(t, "")
			idle := s.plan
			s.compile(t, rejected)
			checked := s.plan
			s.reset(t, before)
			var count counter
			_, err := s.converge(host.SystemFunc(func(c host.Call) (host.Reply, error) {
				count.next()
				return unsynced(c)
			}), converge.Options{})
			must(t, err)
			calls := count.next()
			for _, moment := range append(moments(calls, size(15, calls), 3), calls) {
				s.reset(t, before)
				s.plan = checked
				cut(t, s, moment)
				s.plan = idle
				result, err := s.converge(host.SystemFunc(unsynced), converge.Options{})
				what := fmt.Sprintf("%s at call %d of %d", name, moment, calls)
				if err != nil || !result.OK() {
					t.Fatalf("after %s, the next run fails: %v %+v", what, err, result)
				}
				got := scan(t, s.root)
				if name == "a power cut" { // it may lose the record of a temporary file
					maps.DeleteFunc(got, func(path, _ string) bool { return strings.Contains(path, ".simmer-") })
				}
				if !maps.Equal(got, before) {
					t.Fatalf("after %s, the next run leaves\n%q, want\n%q\n%q", what, got, before, result.Warnings)
				}
			}
		})
	}
}
