//go:build !linux

package sandbox

import (
	"errors"
	"os/exec"
)

// A Sandbox needs Linux.
type Sandbox struct{ Warnings []string }

var errNoLinux = errors.New("another root needs Linux's namespaces")

// Open fails.
func Open(Options) (*Sandbox, error) { return nil, errNoLinux }

// Start fails.
func (*Sandbox) Start(*exec.Cmd) error { return errNoLinux }

// Changes fails.
func (*Sandbox) Changes() ([]Change, error) { return nil, errNoLinux }

// Close does nothing.
func (*Sandbox) Close() {}

// ServeInit does nothing.
func ServeInit() {}

// AsRoot fails.
func AsRoot([]string, []string) (*exec.Cmd, error) { return nil, errNoLinux }
