//go:build !linux

package facts

// Mounts and network interfaces are gathered on Linux only.

func readSpace(string) space { return space{} }

func readLinks() []link { return nil }
