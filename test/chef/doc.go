// Package chef holds simmer to what real Chef does. Its tests read Chef's recorded answers, and
// with -chef DIR, where DIR is a checkout of Chef 18, they record them afresh.
package chef
