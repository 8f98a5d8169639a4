//go:build linux || freebsd

package etcdtest

import "syscall"

// dieWithParent keeps etcd from outliving a test that panics or is killed.
func dieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
