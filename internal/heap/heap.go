// Package heap sets the pace of the garbage collector, unless GOGC does.
package heap

import (
	"os"
	"runtime/debug"
)

// FavourSpeed suits a run with a cached plan, which lives to the end and is most of what
// the run allocates. At this pace a usual one never collects at all.
func FavourSpeed() { setPercent(200) }

// FavourMemory suits a compile, and the changes that follow one. Both leave much garbage, and the
// changes wait for the disk while it is collected.
func FavourMemory() { setPercent(50) }

func setPercent(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
