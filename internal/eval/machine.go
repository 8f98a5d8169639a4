// Package eval runs Starlark: the dialect, its limits, the bridge to package
// value, and the turning of its errors into diagnostics.
package eval

import (
	"context"
	"errors"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"syscall"
	"time"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/memcap"
)

// Limits on one Machine. They are listed in docs/reference/limits.md.
const (
	MaxSteps  = 100_000_000 // Starlark instructions and template steps
	MaxCalls  = 10_000      // inside each other
	MaxLength = 5_000_000   // items in one list or range
	MaxMemory = 256 << 20   // bytes that the process may grow by; see Allow
	MaxCPU    = 15 * time.Second
)

// What each resource adds to those limits; see AllowResource.
const (
	stepsPerResource  = 1000
	memoryPerResource = 8 << 10
	cpuPerResource    = 500 * time.Microsecond
)

// ErrReported ends an evaluation whose mistake is already on record.
var ErrReported = errors.New("stopped by a mistake reported earlier")

// A Machine evaluates files and calls functions on one Starlark thread, under
// one set of limits. It is for one goroutine at a time.
type Machine struct {
	Thread *starlark.Thread
	// OnDerive, if set, is told of each text that a function or filter makes. See Derive.
	OnDerive func(result string, inputs []string)
	// OnExcerpt, if set, is told of all the texts in a result, also of a string's method or slice. See Excerpt.
	OnExcerpt func(results, inputs []string)

	stopped  atomic.Pointer[diag.Diagnostic]
	running  atomic.Pointer[string] // the file being read or run
	excused  atomic.Int64           // processor time that does not count, in nanoseconds
	allowed  atomic.Uint64          // bytes beyond MaxMemory
	declared atomic.Int64           // resources
	paused   atomic.Bool
	deferred bool // whether any deferred text has been made
}

const machineKey = "machine"

// New returns a Machine on which load statements fail until Thread.Load is set.
func New() *Machine {
	m := &Machine{Thread: &starlark.Thread{}}
	m.Thread.SetLocal(machineKey, m)
	m.Thread.SetMaxExecutionSteps(checkEvery)
	m.Thread.OnMaxSteps = m.check
	m.Thread.Print = func(*starlark.Thread, string) {}
	return m
}

// checkEvery is how many steps pass between looks at the depth of calls. Starlark's
// own bound on that is so high that memory would run out first.
const checkEvery = 4096

func (m *Machine) check(t *starlark.Thread) {
	switch {
	case t.Steps >= m.mostSteps():
		m.stop(m.tooManySteps())
	case t.CallStackDepth() > MaxCalls:
		m.stop(Limit("Look for a recursion that does not end.", "Calls are nested more than %d deep.", MaxCalls))
	default:
		t.SetMaxExecutionSteps(min(t.Steps+checkEvery, m.mostSteps()))
	}
}

// Of returns the Machine that owns thread.
func Of(thread *starlark.Thread) *Machine { return thread.Local(machineKey).(*Machine) }

// Limit returns the error for a limit that was met, without a position.
func Limit(hint, format string, args ...any) *diag.Diagnostic {
	return diag.New(diag.Pos{}, "limit exceeded", format, args...).WithHint(hint)
}

func (m *Machine) mostSteps() uint64 { return MaxSteps + uint64(m.declared.Load())*stepsPerResource }

func (m *Machine) tooManySteps() *diag.Diagnostic {
	return Limit("Look for a loop or recursion that does not end.", "Evaluation took more than %d steps.", m.mostSteps())
}

// Charge counts work done outside Starlark's interpreter, and fails once the
// Machine has met a limit or been interrupted.
func (m *Machine) Charge(steps int) error {
	m.Thread.Steps += uint64(steps)
	if m.Thread.Steps >= m.mostSteps() {
		m.stop(m.tooManySteps())
	}
	if d := m.stopped.Load(); d != nil {
		cause := *d
		return &cause
	}
	return nil
}

// Stopped reports whether the Machine has met a limit or been interrupted, after
// which nothing more runs on it.
func (m *Machine) Stopped() bool { return m.stopped.Load() != nil }

func (m *Machine) stop(why *diag.Diagnostic) {
	if m.stopped.CompareAndSwap(nil, why) {
		m.Thread.Cancel(why.Summary)
	}
}

// Working names the file at hand, for a limit that is met where no line is
// known. The function it returns goes back to the file before.
func (m *Machine) Working(file string) (done func()) {
	before := m.running.Swap(&file)
	return func() { m.running.Store(before) }
}

// Unmetered keeps processor time from counting until the returned function is
// called. It is for work that is bounded by the size of the repo.
func (m *Machine) Unmetered() (done func()) {
	start := cpuUsed()
	m.paused.Store(true)
	return func() {
		m.excused.Add(int64(cpuUsed() - start))
		m.paused.Store(false)
	}
}

// Allow raises the memory limit for source text that has been read, so that a large
// repo compiles, and yet a small one that runs away is stopped early.
func (m *Machine) Allow(source int) {
	const perByte = 16
	m.allowed.Add(uint64(source) * perByte)
}

// AllowResource raises the limits on steps, memory and processor time for one more resource, so
// that a plan of ordinary ones meets the limit on their number first.
func (m *Machine) AllowResource() { m.declared.Add(1) }

// Caller returns the position of the innermost Starlark code that is running.
func (m *Machine) Caller() diag.Pos {
	for pos := range m.Callers {
		return pos
	}
	return diag.Pos{}
}

// Callers yields the positions of the Starlark code that is running, innermost first.
func (m *Machine) Callers(yield func(diag.Pos) bool) {
	for depth := range m.Thread.CallStackDepth() {
		if pos := position(m.Thread.CallFrame(depth).Pos); pos.Line > 0 && !yield(pos) {
			return
		}
	}
}

// Watch runs work, and stops the Machine if ctx ends or the process takes too
// much memory or processor time. Steps cannot see these: one builtin may do any
// amount of work.
//
// Nor can a builtin be interrupted. If work does not return promptly, Watch
// abandons it and returns the reason; the caller must then leave alone all that
// work uses, and should end the process soon.
func (m *Machine) Watch(ctx context.Context, work func()) error {
	const poll, grace = 5 * time.Millisecond, 100 * time.Millisecond
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		work()
	}()
	tick := time.NewTicker(poll)
	defer tick.Stop()
	var budget *budget // a short evaluation never pays for measuring
	for {
		var why *diag.Diagnostic
		select {
		case <-finished:
			return nil
		case <-ctx.Done():
			why = &diag.Diagnostic{Summary: "interrupted"}
		case <-tick.C:
			if budget == nil {
				budget = newBudget()
			}
			if why = m.overrun(budget); why == nil {
				continue
			}
		}
		m.stop(why)
		select {
		case <-finished:
			return nil
		case <-time.After(grace):
			cause := *why
			if file := m.running.Load(); file != nil {
				cause.Pos.File = *file
			}
			return &cause
		}
	}
}

// A budget measures the process's growth and processor time since it was made.
type budget struct {
	memory uint64
	cpu    time.Duration
	// ceiling bounds the limit on memory, so that it is met before the process's cap.
	ceiling uint64
}

func newBudget() *budget {
	return &budget{memory: memoryInUse(), cpu: cpuUsed(), ceiling: uint64(memcap.Bytes() / 5 * 3)}
}

func (m *Machine) overrun(b *budget) *diag.Diagnostic {
	declared := m.declared.Load()
	mostCPU := MaxCPU + time.Duration(declared)*cpuPerResource
	if used := cpuUsed() - b.cpu; !m.paused.Load() && used-time.Duration(m.excused.Load()) > mostCPU {
		return Limit("Look for a loop that does not end, or that works on huge values.",
			"Evaluation took more than %s of processor time.", mostCPU.Truncate(time.Second))
	}
	allowed := MaxMemory + m.allowed.Load() + uint64(declared)*memoryPerResource
	used, most := memoryInUse(), min(allowed, b.ceiling)
	if used > b.memory+most && used < b.memory+most*5/4 {
		runtime.GC() // near the line, garbage must not decide
		used = memoryInUse()
	}
	if used <= b.memory+most {
		return nil
	}
	hint := "Look for a value that keeps growing."
	if most < allowed {
		hint = "Look for a value or a loop that keeps growing. If there is none, let simmer have more memory."
	}
	return Limit(hint, "Evaluation took more than %d MiB of memory.", most>>20)
}

func memoryInUse() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() + samples[1].Value.Uint64()
}

func cpuUsed() time.Duration {
	var use syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &use) // it fails only for bad arguments
	return time.Duration(use.Utime.Nano() + use.Stime.Nano())
}
