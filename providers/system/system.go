// Package system provides the settings of a Linux machine as a whole: its mounts,
// swap, kernel, names, locale and alternatives, and reboots.
package system

import (
	"cmp"
	"context"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
)

type actions = map[string]providers.Action

// Providers returns fresh values of this package's providers.
func Providers() []*providers.Provider {
	return []*providers.Provider{
		etc.Provider("mount", "Reads the kernel's table of mounts, runs `mount` and `umount`, and edits `/etc/fstab`.", actions{
			"mount": live(mount), "umount": live(unmount), "unmount": live(unmount), "remount": live(remount),
			"enable": listMount, "disable": listMount,
		}),
		etc.Provider("swap_file", "Fills a file beside the target with `dd`, formats it, and renames it into place.", actions{
			"create": createSwap, "remove": removeSwap,
		}),
		etc.Provider("swap_device", "Asks `blkid`, and runs `mkswap` and `swapon`.", actions{"create": createSwapDevice, "remove": removeSwapDevice}),
		etc.Provider("sysctl", "Reads `/proc/sys`, runs `sysctl`, and reads the value back.", actions{
			"apply": applySysctl, "remove": removeSysctl,
		}),
		etc.Provider("kernel_module", "Reads `/proc/modules`, and runs `modprobe`.", actions{
			"install": installModule, "uninstall": uninstallModule, "blacklist": blockModule, "disable": blockModule,
			"enable": unblockModule, "load": loadModule, "unload": unloadModule,
		}),
		etc.Provider("hostname", "Writes `/etc/hostname`, edits `/etc/hosts`, and runs `hostname`.", actions{"set": setHostname}),
		etc.Provider("hosts_entry", "Edits the file.", actions{"create": editHosts, "delete": editHosts}),
		etc.Provider("locale", "Asks `locale`, runs `locale-gen`, and edits `/etc/default/locale` or `/etc/locale.conf`.", actions{"update": setLocale}),
		etc.Provider("alternatives", "Runs `update-alternatives`.", actions{
			"install": chooseAlternative, "set": chooseAlternative, "remove": chooseAlternative, "auto": chooseAlternative, "refresh": chooseAlternative,
		}),
		etc.Provider("prerequisite", "Looks in `PATH` and the standard folders, or at the path.", actions{"check": checkPrerequisite}),
		etc.Provider("reboot", "Leaves a request for the runner, which ends with `shutdown -r`.", actions{
			"request_reboot": live(reboot), "reboot_now": live(reboot), "cancel": live(reboot),
		}),
	}
}

// live makes an action into one that only a running machine takes.
func live(action providers.Action) providers.Action {
	return func(ctx context.Context, t *providers.Turn) error {
		if !t.Live(strings.ReplaceAll(t.Action, "_", " ") + " " + t.Name) {
			return nil
		}
		return action(ctx, t)
	}
}

func checkPrerequisite(_ context.Context, t *providers.Turn) error {
	needs, pkg := t.Props.Get("needs").Str(), t.Props.Get("package").Str()
	if !strings.HasPrefix(needs, "/") {
		_, err := t.Host.LookPath(needs)
		return providers.Brings(err, pkg)
	}
	_, have, err := t.Host.Follow(needs)
	if err == nil && have.Kind != host.Regular {
		err = &host.MissingError{Need: host.NeedFile, Name: needs, Hint: "check the name, or install the package " + pkg + " in an earlier step"}
	}
	return err
}

func reboot(_ context.Context, t *providers.Turn) error {
	op := host.Reboot{
		Reason: cmp.Or(t.Props.Get("reason").Str(), t.ID), DelayMinutes: int(t.Props.Get("delay_mins").Int()),
		Now: t.Action == "reboot_now", Cancel: t.Action == "cancel",
	}
	if op.Cancel {
		t.Propose(providers.Change{Summary: "cancel the reboot", Op: op})
		return nil
	}
	t.Propose(providers.Change{Summary: "reboot once the run has ended", Op: op})
	_, err := t.Host.LookPath("shutdown")
	return providers.Brings(err, "systemd-sysv, or that of your init system,")
}
