// Package sandbox runs commands in another root, with their own mounts, processes, host name and network.
// The root may be a throw-away overlay, whose changes it can list.
//
// It guards against mistakes, not malice: the commands are root's, on this machine's kernel. They have no way to its
// devices, its init or its other sockets, and cannot mount, reboot, load modules or set the clock or the kernel's parameters.
package sandbox

// Options say what a Sandbox is of.
type Options struct {
	Root string // a folder; "/" is this machine, with all that is mounted on it
	// Keep has the commands change Root itself, and not an overlay.
	Keep bool
	// Network shares this machine's. Otherwise there is only a loopback device.
	Network bool
}

// A Change is one path that differs from what it was.
type Change struct {
	Path string `json:"path"`
	// Change is "added", "changed" or "removed", and Kind "file", "folder", "link" or "other".
	Change string `json:"change"`
	Kind   string `json:"kind"`
}

// Self is how a command in a sandbox names the program that made it, whatever has become of the root's files.
const Self = "/proc/self/exe"
