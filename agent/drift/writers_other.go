//go:build !linux

package drift

// Only Linux has leases, so elsewhere no writer is seen.
func openForWriting(string) bool { return false }
