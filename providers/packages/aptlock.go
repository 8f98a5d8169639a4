package packages

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"simmer/providers/host"
	"simmer/resources"
)

const lockPoll = 200 * time.Millisecond

// awaitLocks returns once nobody else is using dpkg or apt. Only apt-get install
// and remove can wait by themselves, and they would then act on what simmer saw
// before the other process did its work.
func (a *apt) awaitLocks(ctx context.Context, holder string) error {
	limit := resources.Seconds(a.Extra.Get("lock_timeout"))
	if a.waitingSince.IsZero() {
		a.waitingSince = time.Now()
	}
	a.Log(slog.LevelInfo, fmt.Sprintf("waiting up to %v: %s", limit, holder))
	for ; holder != ""; holder = lockHolder(a.Host) {
		if time.Since(a.waitingSince) >= limit {
			return fmt.Errorf("cannot change packages: after %v, %s; let it finish, or raise lock_timeout in extra", limit, holder)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("cannot change packages while %s: %w", holder, context.Cause(ctx))
		case <-time.After(lockPoll):
		}
	}
	return nil
}

// lockHolder says which process holds one of dpkg's or apt's locks, or returns "".
// It asks the kernel, since trying a lock could make another's attempt fail.
// What cannot be read counts as free: the tools still take their own locks.
func lockHolder(view *host.View) string {
	table, _ := view.ReadFile("/proc/locks")
	for _, lock := range []string{"/var/lib/dpkg/lock-frontend", "/var/lib/dpkg/lock", aptLists + "/lock", "/var/cache/apt/archives/lock"} {
		path, info, _ := view.Follow(lock)
		for _, pid := range lockersOf(string(table), info.Ino) {
			if hasOpen(view, pid, path) {
				name, _ := view.ReadFile("/proc/" + pid + "/comm")
				return fmt.Sprintf("process %s (%s) holds %s", pid, strings.TrimSpace(string(name)), lock)
			}
		}
	}
	return ""
}

// lockersOf returns the processes in /proc/locks that lock an inode with this
// number. The device is not compared, since Btrfs and overlays give stat another.
func lockersOf(table string, inode uint64) []string {
	var pids []string
	suffix := ":" + strconv.FormatUint(inode, 10)
	for line := range strings.Lines(table) {
		// 1: POSIX  ADVISORY  WRITE 812 fe:01:5243 0 EOF
		if f := strings.Fields(line); len(f) > 5 && f[1] == "POSIX" && strings.HasSuffix(f[5], suffix) {
			pids = append(pids, f[4])
		}
	}
	return pids
}

func hasOpen(view *host.View, pid, path string) bool {
	folder := "/proc/" + pid + "/fd"
	descriptors, _ := view.List(folder)
	for _, fd := range descriptors {
		if target, _ := view.Readlink(host.Join(folder, fd)); target == path {
			return true
		}
	}
	return false
}
