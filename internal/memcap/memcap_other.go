//go:build !linux

package memcap

// Bytes returns None, since only Linux's caps are read.
func Bytes() int64 { return None }
