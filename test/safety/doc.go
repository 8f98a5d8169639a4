// Package safety holds the tests behind docs/developing/guarantees.md: faults at every system
// call, kills, power cuts, races, and a model of what a run should do. Each has a
// quick, seeded form. The flag -long runs them in full.
package safety
