// Package heap sets the pace of the garbage collector, unless GOGC does.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

const (
	speedPercent  = 200
	memoryPercent = 50
	firstGoal     = 4 << 20  // the size at which Go first collects, at 100 percent
	smallHeap     = 10 << 20 // below this size, memory is not worth collecting often for
)

var paced, favoursMemory atomic.Bool

// FavourSpeed suits a run with a cached plan, which lives to the end and is most of what
// the run allocates. At this pace a usual one never collects at all. The other functions
// do nothing in a process that has not called it.
func FavourSpeed() {
	if os.Getenv("GOGC") == "" {
		paced.Store(true)
		debug.SetGCPercent(speedPercent)
	}
}

// FavourMemory suits a compile, and the changes that follow one. Both leave much garbage, and the
// changes wait for the disk while it is collected.
func FavourMemory() {
	if paced.Load() && !favoursMemory.Swap(true) {
		paceByLiveHeap()
	}
}

func paceByLiveHeap() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	toSmallHeap := 100*smallHeap/int64(max(live[0].Value.Uint64(), 1)) - 100
	debug.SetGCPercent(int(min(max(toSmallHeap, memoryPercent), speedPercent)))
	afterCollection(paceByLiveHeap)
}

// Expect puts a process's first collection off until it has allocated so many bytes.
func Expect(bytes int64) {
	percent := 100 * bytes / firstGoal
	if !paced.Load() || favoursMemory.Load() || percent <= speedPercent {
		return
	}
	var stats debug.GCStats
	debug.ReadGCStats(&stats)
	if stats.NumGC > 0 {
		return
	}
	debug.SetGCPercent(int(percent))
	afterCollection(func() {
		if !favoursMemory.Load() {
			debug.SetGCPercent(speedPercent)
		}
	})
}

// afterCollection has do called once the next collection has ended.
func afterCollection(do func()) {
	garbage := new([32]byte) // a smaller object might share its block with a live one
	runtime.AddCleanup(garbage, func(do func()) { do() }, do)
}
