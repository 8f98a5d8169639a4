package state

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"simmer/internal/process"
)

// The lock's file has two lines of fixed width: the id of the process that holds it, which is
// only for messages, and the identity of the last command that a run started.
const holderWidth, commandWidth = 10, 80

// takeLock uses a lock that the kernel drops with its holder. A command outlives a run that
// is killed, so it waits for that too.
func (d *Dir) takeLock(ctx context.Context, o Options) (err error) {
	d.lock, err = d.Machine.OpenFile(d.store.file("lock"), unix.O_RDWR|unix.O_CREAT, private)
	if err != nil {
		return err
	}
	deadline := time.Now().Add(o.Wait)
	for first := true; ; first = false {
		held, err := d.lock.TryLock()
		if err != nil {
			return err
		}
		busy := d.busyWith(held)
		switch {
		case busy == "":
			fmt.Fprintf(d.lock, "%-*d\n", holderWidth, os.Getpid()) // a full disk must not stop the run that would free it
			return nil
		case !time.Now().Before(deadline):
			return fmt.Errorf("it is busy with %s; try again later, or raise --lock-wait", busy)
		case first && o.Waiting != nil:
			o.Waiting(busy)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(lockPolling):
		}
	}
}

// busyWith names what a run must wait for, or returns "". held says that this run has the lock.
func (d *Dir) busyWith(held bool) string {
	data, _ := os.ReadFile(d.store.file("lock")) // without it, nothing is known of other processes
	holder, command, _ := strings.Cut(string(data), "\n")
	if !held {
		if pid, err := strconv.Atoi(strings.TrimSpace(holder)); err == nil {
			return fmt.Sprintf("another run (process %d)", pid)
		}
		return "another run"
	}
	first, _, _ := strings.Cut(command, " ")
	pid, err := strconv.Atoi(first)
	if err != nil || process.Identity(pid) != strings.TrimSpace(command) {
		return ""
	}
	return fmt.Sprintf("a command that a killed run left running (process %d)", pid)
}

// Started implements host.Journal. The note need not survive a power cut, since the command
// would not either, and a run goes on without it.
func (d *Dir) Started(pid int) {
	file, err := os.OpenFile(d.store.file("lock"), os.O_WRONLY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return
	}
	_, _ = file.WriteAt(fmt.Appendf(nil, "%-*s\n", commandWidth, process.Identity(pid)), holderWidth+1)
	_ = file.Close()
}
