// Package safety holds the tests behind docs/developing/guarantees.md: faults at every system
// call, kills, power cuts, races, and a model of what a run should do. Each tries a
// seeded sample, which the tag "system" makes larger. The flag -long runs them in full.
package safety
