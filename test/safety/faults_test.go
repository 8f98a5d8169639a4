package safety

import (
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"simmer/providers/host"
	"simmer/runner/converge"
)

type counter struct{ n atomic.Int64 }

// next numbers calls from 0.
func (c *counter) next() int { return int(c.n.Add(1)) - 1 }

// moments returns up to count numbers below calls, seeded, or all of them.
func moments(calls, count int, seed uint64) []int {
	return rand.New(rand.NewPCG(seed, 0)).Perm(calls)[:min(calls, count)]
}

// fail returns err in place of making a call. A handle is closed all the same, as
// the kernel does.
func fail(c host.Call, err error) (host.Reply, error) {
	if c.Verb == host.CallClose {
		_, _ = host.OS().Do(c)
	}
	return host.Reply{}, err
}

// TestFaultAtEveryCall makes one system call of a run fail, each in turn.
func TestFaultAtEveryCall(t *testing.T) {
	for seed, fault := range []error{unix.ENOSPC, unix.EIO, unix.EACCES, nil} {
		t.Run(fmt.Sprint(fault), func(t *testing.T) {
			t.Parallel()
			s := newScene(t)
			s.compile(t, deployment)
			calls := s.calls(t)
			for _, moment := range moments(calls, size(40, calls), uint64(seed)) {
				s.reset(t, before)
				var count counter
				var hit atomic.Pointer[host.Call]
				_, _ = s.converge(host.SystemFunc(func(c host.Call) (host.Reply, error) {
					switch n := count.next(); {
					case fault != nil && n == moment:
						hit.Store(&c)
						return fail(c, fault)
					case fault == nil && n >= moment && c.Verb == host.CallWrite: // a short write, and then a full disk
						if !hit.CompareAndSwap(nil, &c) {
							return fail(c, unix.ENOSPC)
						}
						c.Data = c.Data[:len(c.Data)/2]
					}
					return unsynced(c)
				}), converge.Options{})
				if c := hit.Load(); c != nil {
					s.recovers(t, fmt.Sprintf("%v at call %d (%s %s)", fault, moment, c.Verb, c.Name))
				}
			}
		})
	}
}

// TestShortWritesAreContinued gives every write half of what it asks for.
func TestShortWritesAreContinued(t *testing.T) {
	s := newScene(t)
	s.compile(t, deployment)
	s.reset(t, before)
	result, err := s.converge(host.SystemFunc(func(c host.Call) (host.Reply, error) {
		if c.Verb == host.CallWrite {
			c.Data = c.Data[:(len(c.Data)+1)/2]
		}
		return unsynced(c)
	}), converge.Options{})
	if err != nil || !result.OK() {
		t.Fatalf("the run fails: %v %+v", err, result)
	}
	s.recovers(t, "short writes")
}

// TestCrashAtEveryCall lets no call through from some moment on, as if the process had died.
func TestCrashAtEveryCall(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.compile(t, deployment)
	calls := s.calls(t)
	for _, moment := range moments(calls, size(60, calls), 9) {
		s.reset(t, before)
		var count counter
		_, _ = s.converge(host.SystemFunc(func(c host.Call) (host.Reply, error) {
			if count.next() >= moment {
				return fail(c, unix.EIO)
			}
			return unsynced(c)
		}), converge.Options{})
		s.recovers(t, fmt.Sprintf("a crash at call %d", moment))
	}
}
