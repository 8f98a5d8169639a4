// Package heap sets the pace of the garbage collector, unless GOGC does.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"
)

const (
	speedPercent  = 200
	memoryPercent = 50
	leastGoal     = 4 << 20 // the size at which Go first collects, at 100 percent
)

// pace is the percent that was last chosen, or zero.
var pace atomic.Int64

// FavourSpeed suits a run with a cached plan, which lives to the end and is most of what
// the run allocates. At this pace a usual one never collects at all.
func FavourSpeed() { setPace(speedPercent) }

// FavourMemory suits a compile, and the changes that follow one. Both leave much garbage, and the
// changes wait for the disk while it is collected.
func FavourMemory() {
	setPace(memoryPercent)
	Expect(2 * leastGoal) // a small heap is not worth collecting often
}

func setPace(percent int64) {
	if os.Getenv("GOGC") == "" {
		pace.Store(percent)
		debug.SetGCPercent(int(percent))
	}
}

// Expect puts a process's first collection off until it has allocated so many bytes.
func Expect(bytes int64) {
	percent := 100 * bytes / leastGoal
	if pace.Load() == 0 || percent <= pace.Load() {
		return
	}
	var stats debug.GCStats
	debug.ReadGCStats(&stats)
	if stats.NumGC > 0 {
		return
	}
	debug.SetGCPercent(int(percent))
	runtime.AddCleanup(new([32]byte), func(struct{}) { setPace(pace.Load()) }, struct{}{})
}
