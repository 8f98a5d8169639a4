package safety

import (
	"maps"
	"os"
	"strings"
	"syscall"
	"testing"

	"simmer/providers/host"
	"simmer/runner/converge"
)

// TestPipesNeverHang puts a pipe at each place where a run expects a file.
func TestPipesNeverHang(t *testing.T) {
	s := newScene(t)
	s.compile(t, deployment)
	calls := s.calls(t)
	for _, name := range []string{"etc/web", "etc/key", "etc/stale", "old/data", "etc"} {
		for _, moment := range append(moments(calls, size(5, calls), 7), 0) {
			s.reset(t, before)
			var count counter
			result, err := s.converge(host.SystemFunc(func(c host.Call) (host.Reply, error) {
				if count.next() == moment {
					_ = os.RemoveAll(s.root + "/" + name)
					_ = syscall.Mkfifo(s.root+"/"+name, 0o644) // its folder may be gone by now
				}
				if c.Verb == host.CallSpawn { // cp would wait for the pipe
					return host.Reply{}, nil
				}
				return unsynced(c)
			}), converge.Options{})
			must(t, err)
			if moment == 0 && name != "old/data" && result.OK() {
				t.Fatalf("a pipe at %s is no failure", name)
			}
		}
	}
}

// TestSwappedPaths has root manage a folder of another user's, who at each moment in turn
// swaps one of its paths for a link to what only root may change.
func TestSwappedPaths(t *testing.T) {
	if os.Geteuid() != 0 && os.Getenv("CI") == "" {
		t.Skip("giving a folder to another user needs root")
	}
	t.Parallel()
	const stranger = 4321
	s := newScene(t)
	s.compile(t, `
file(ROOT + "/home/sub/conf", content = "new", owner = 4321, mode = "0666", ignore_failure = True)
file(ROOT + "/home/sub/fresh", content = "new", owner = 4321, ignore_failure = True)
file(ROOT + "/home/sub/fresher", content = "new", owner = 4321, ignore_failure = True)
file(ROOT + "/home/sub/meta", owner = 4321, mode = "0666", ignore_failure = True)
file(ROOT + "/home/sub/inplace", content = "new", atomic_update = False, ignore_failure = True)
directory(ROOT + "/home/sub", owner = 4321, mode = "0777", ignore_failure = True)
link(ROOT + "/home/sub/link", to = "conf", owner = 4321, ignore_failure = True)
directory(ROOT + "/home/sub/tree", action = "delete", recursive = True, ignore_failure = True)
`)
	inside := tree{"conf": "f 600 old", "meta": "f 600 old", "inplace": "f 600 old", "link": "f 600 old", "tree": "d 700", "tree/data": "f 600 old"}
	start := tree{"home": "d 755", "home/sub": "d 755", "vault": "d 700"}
	for name, entry := range inside {
		start["home/sub/"+name], start["vault/"+name] = entry, entry
	}
	run := func(at func(n int)) int {
		s.reset(t, start)
		for name := range start {
			if strings.HasPrefix(name, "home") {
				must(t, os.Lchown(s.root+"/"+name, stranger, stranger))
			}
		}
		var count counter
		_, err := s.converge(host.SystemFunc(func(c host.Call) (host.Reply, error) {
			at(count.next())
			return unsynced(c)
		}), converge.Options{})
		must(t, err)
		return count.next()
	}
	calls := run(func(int) {})
	for seed, swap := range []string{"", "conf", "meta", "inplace", "link", "tree", "=conf", "=meta", "=inplace"} {
		name, hard := strings.CutPrefix(swap, "=")
		from, to := strings.TrimSuffix(s.root+"/home/sub/"+name, "/"), s.root+"/vault/"+name
		for _, moment := range moments(calls, size(60, calls), uint64(seed)) {
			run(func(n int) {
				if n != moment || os.Rename(from, s.root+"/home/aside") != nil {
					return
				}
				if hard {
					must(t, os.Link(to, from))
				} else {
					must(t, os.Symlink(to, from))
					must(t, os.Lchown(from, stranger, stranger))
				}
			})
			if got := scan(t, s.root+"/vault"); !maps.Equal(got, inside) {
				t.Fatalf("swapping %q at call %d changes root's files to %q", swap, moment, got)
			}
			for name := range start {
				info, err := os.Lstat(s.root + "/" + name)
				if strings.HasPrefix(name, "vault") && (err != nil || info.Sys().(*syscall.Stat_t).Uid != 0 || name == "vault" && info.Mode().Perm() != 0o700) {
					t.Fatalf("swapping %q at call %d gives away %s", swap, moment, name)
				}
			}
		}
	}
}
