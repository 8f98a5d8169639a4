//go:build !linux && !freebsd

package etcdtest

import "syscall"

// dieWithParent can ask for nothing here, so only a test's cleanup ends etcd.
func dieWithParent() *syscall.SysProcAttr { return nil }
