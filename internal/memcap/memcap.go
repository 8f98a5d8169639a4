// Package memcap finds how much memory the process may have.
package memcap

import (
	"math"
	"os"
	"runtime/debug"
)

// None is the cap where none is known.
const None = math.MaxInt64

// TuneCollector has the garbage collector work harder near the cap, so that garbage
// does not end a process whose live data fit. GOMEMLIMIT overrides it.
func TuneCollector() {
	if most := Bytes(); most != None && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(most / 8 * 5) // the rest is for holes in the heap, which a limit on data counts
	}
}
