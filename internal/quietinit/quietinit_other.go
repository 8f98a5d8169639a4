//go:build !linux

package quietinit

// End does nothing, since standard error has been left alone.
func End() {}
