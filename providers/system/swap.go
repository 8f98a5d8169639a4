package system

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
	"simmer/resources"
)

// makeSwap takes the path and the size. swapon refuses a file with holes, so every
// block is written, and a file that is cut short never has the final name.
const makeSwap = `new=$1.simmer-new
trap 'rm -f "$new"' EXIT
rm -f "$new"
dd if=/dev/zero of="$new" bs=1048576 count="$2" conv=excl,fsync
mkswap "$new"
mv -f "$new" "$1"`

// inspectSwap returns the file, and whether the kernel swaps to it.
func inspectSwap(t *providers.Turn) (path string, have host.Info, active bool, err error) {
	if path, have, err = t.Host.FollowSafely(t.Props.Get("path").Str()); err != nil || !have.Exists() {
		return path, have, false, err
	}
	if have.Kind != host.Regular {
		return path, have, false, fmt.Errorf("cannot manage %s as a swap file: it is a %s; for a partition use swap_device", path, have.Kind)
	}
	if t.Offline() { // the kernel's table is of another machine's files
		return path, have, false, checkSignature(t, path)
	}
	if active, err = swapsTo(t, path); active || err != nil {
		return path, have, active, err
	}
	return path, have, false, checkSignature(t, path)
}

// swapsTo reports whether the kernel swaps to a path, which has no links in it.
func swapsTo(t *providers.Turn, path string) (bool, error) {
	table, err := t.Host.ReadFile("/proc/swaps")
	for line := range strings.Lines(string(table)) {
		if fields := columns(line); len(fields) > 0 && fields[0] == path {
			return true, nil
		}
	}
	return false, err
}

// checkSignature looks for what mkswap writes at the end of the first page.
func checkSignature(t *providers.Turn, path string) error {
	f, err := t.Host.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	page, err := io.ReadAll(io.LimitReader(f, int64(os.Getpagesize())))
	if err == nil && !strings.HasSuffix(string(page), "SWAPSPACE2") {
		err = fmt.Errorf("cannot manage %s as a swap file: it holds something else; move it away, or choose another path", path)
	}
	return err
}

func swapOff(t *providers.Turn, path string) error {
	return mountTool("swapoff").Propose(t, providers.Change{Summary: "stop swapping to " + path}, path)
}

func createSwap(ctx context.Context, t *providers.Turn) error {
	path, have, active, err := inspectSwap(t)
	if err != nil {
		return err
	}
	if size := t.Props.Get("size"); have.Size == size.Int()<<20 {
		etc.Align(t, path, have, host.Meta{UID: new(uint32(0)), Mode: new(uint32(0o600))})
	} else {
		if _, err := t.Host.LookPath("mkswap"); err != nil {
			return providers.Brings(err, "util-linux")
		}
		if active {
			err, active = swapOff(t, path), false
		}
		folder, _ := host.Split(path)
		t.Propose(providers.Change{Summary: "make the swap file " + path, To: size.String() + " MiB", Op: host.Run{Quiet: true, Command: host.Command{
			Argv: []string{"/bin/sh", "-ec", makeSwap, "sh", path, size.String()}, Dir: folder, Umask: new(uint32(0o077)), StandardPath: true,
		}}})
	}
	if !active && t.Live("swap to "+path) {
		err = errors.Join(err, mountTool("swapon").Propose(t, providers.Change{Summary: "swap to " + path}, path))
	}
	if persist := t.Props.Get("persist"); !persist.IsNull() {
		err = errors.Join(err, listSwap(t, persist.Bool()))
	}
	if swappiness := t.Props.Get("swappiness"); !swappiness.IsNull() {
		err = errors.Join(err, parameter{key: "vm.swappiness", value: swappiness.String(), folder: resources.SysctlFolder}.apply(ctx, t))
	}
	return err
}

func listSwap(t *providers.Turn, listed bool) error {
	return fstabEdit{
		want:       fstabEntry{colDevice: t.Props.Get("path").Str(), colType: "swap"},
		fallback:   fstabEntry{colPoint: "none"},
		present:    listed,
		sameDevice: func(string) bool { return true }, // it concerns only the file's own lines
	}.propose(t)
}

func removeSwap(_ context.Context, t *providers.Turn) error {
	path, have, active, err := inspectSwap(t)
	if err != nil {
		return err
	}
	if active {
		err = swapOff(t, path)
	}
	err = errors.Join(err, listSwap(t, false))
	if have.Exists() { // with no backup: it is large, and holds what was in memory
		t.Propose(providers.Change{Summary: "delete " + path, Op: host.Remove{Path: path}})
	}
	return err
}
