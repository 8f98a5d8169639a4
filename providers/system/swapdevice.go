package system

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
)

// inspectSwapDevice returns the device behind its links, and whether the kernel swaps to it.
func inspectSwapDevice(t *providers.Turn) (device string, have host.Info, active bool, err error) {
	if device, have, err = t.Host.Follow(t.Props.Get("path").Str()); err != nil || !have.Exists() {
		return device, have, false, err
	}
	if have.Kind != host.Device {
		return device, have, false, fmt.Errorf("cannot manage %s as a swap device: it is a %s; for a file use swap_file", device, have.Kind)
	}
	active, err = swapsTo(t, device)
	return device, have, active, err
}

func createSwapDevice(ctx context.Context, t *providers.Turn) error {
	if t.Live("format " + t.Name + " if it is blank, and swap to it") {
		if err := turnOnDevice(ctx, t); err != nil {
			return err
		}
	}
	if persist := t.Props.Get("persist"); !persist.IsNull() {
		return listSwap(t, persist.Bool())
	}
	return nil
}

func turnOnDevice(ctx context.Context, t *providers.Turn) error {
	device, have, active, err := inspectSwapDevice(t)
	switch {
	case err != nil || active:
		return err
	case !have.Exists():
		return &host.MissingError{Need: "device", Name: device, Hint: "check the name, or make the partition in an earlier step"}
	}
	out, err := etc.Tool{Name: "blkid", Package: "util-linux"}.Query(ctx, t, "--probe", "--output", "export", "--no-part-details", device)
	const nothingFound = 2
	switch {
	case err != nil:
		return err
	case strings.Contains(out.Stdout, "\nTYPE=swap\n"):
	case out.Exit == nothingFound && out.Stderr == "", out.Exit == 0 && !strings.Contains(out.Stdout, "TYPE="):
		if err := checkBlank(ctx, t, device); err != nil {
			return err
		}
		err = etc.Tool{Name: "mkswap", Package: "util-linux"}.Propose(t, providers.Change{Summary: "format " + device + " as swap space"}, device)
	case out.Exit == 0:
		_, kind, _ := strings.Cut(out.Stdout, "TYPE=")
		return fmt.Errorf("cannot make swap space of %s: it holds %s; if that may go, run wipefs --all on it", device, strings.Fields(kind + " ?")[0])
	default:
		return out.Err()
	}
	return errors.Join(err, mountTool("swapon").Propose(t, providers.Change{Summary: "swap to " + device}, device))
}

// checkBlank refuses a device that starts with data which blkid does not know, as a raw database or plain encryption does.
func checkBlank(ctx context.Context, t *providers.Turn, device string) error {
	const examined = "1048576"
	out, err := etc.Tool{Name: "cmp", Package: "diffutils"}.Query(ctx, t, "--silent", "--bytes", examined, device, "/dev/zero")
	if err == nil && out.Exit != 0 {
		err = fmt.Errorf("cannot make swap space of %s: its first MiB is not blank; if what it holds may go, run mkswap on it", device)
	}
	return err
}

func removeSwapDevice(_ context.Context, t *providers.Turn) error {
	if !t.Live("stop swapping to " + t.Name) {
		return listSwap(t, false)
	}
	device, _, active, err := inspectSwapDevice(t)
	if active {
		err = swapOff(t, device)
	}
	return errors.Join(err, listSwap(t, false))
}
