package firewall

import (
	"errors"
	"fmt"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/files"
	"simmer/providers/host"
	"simmer/resources"
)

// unitText loads the rules before the network is up, and after nftables.service, whose file
// usually starts with "flush ruleset". It has no ExecStop, so the rules hold through a shutdown.
const unitText = etc.Managed + `[Unit]
Description=Load simmer's firewall
DefaultDependencies=no
Wants=network-pre.target
Before=network-pre.target
After=nftables.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=NFT -f ` + resources.FirewallFile + `

[Install]
WantedBy=sysinit.target
`

// dropInText brings the table back each time that nftables.service has flushed the ruleset.
const dropInText = etc.Managed + `[Service]
ExecStartPost=-NFT -f ` + resources.FirewallFile + `
ExecReload=-NFT -f ` + resources.FirewallFile + `
ExecStopPost=-NFT -f ` + resources.FirewallFile + `
`

// loadAtBoot proposes that systemd load the rules, or that it not. It makes the link that
// "systemctl enable" would, which takes no process to check.
func loadAtBoot(t *providers.Turn, wanted bool) error {
	before := t.Count()
	propose := removeUnits
	if wanted {
		propose = writeUnits
	}
	if err := propose(t); err != nil || t.Count() == before || t.Offline() {
		return err
	}
	running, err := t.Host.Exists("/run/systemd/system")
	if err != nil || !running {
		return err
	}
	reload := providers.Change{Summary: "have systemd reread its units", Incidental: true}
	return etc.Tool{Name: "systemctl", Package: "systemd"}.Propose(t, reload, "daemon-reload")
}

func writeUnits(t *providers.Turn) error {
	if _, err := t.Host.LookPath("systemctl"); err != nil {
		return errors.New("cannot have the firewall loaded at boot without systemd; set at_boot = False, " +
			`and have your init system run "nft -f ` + resources.FirewallFile + `"`)
	}
	program, err := systemNft(t.Host)
	if err != nil {
		return err
	}
	for _, file := range [][2]string{{resources.FirewallUnit, unitText}, {resources.FirewallDropIn, dropInText}} {
		if err := files.MakeParents(t, file[0]); err != nil {
			return err
		}
		if err := etc.Own(t, file[0], strings.ReplaceAll(file[1], "NFT", program)); err != nil {
			return err
		}
	}
	if target, err := t.Host.Readlink(resources.FirewallLink); err == nil && target == resources.FirewallUnit {
		return nil
	}
	if err := files.MakeParents(t, resources.FirewallLink); err != nil {
		return err
	}
	link := host.Link{Path: resources.FirewallLink, Target: resources.FirewallUnit, Backups: host.DefaultBackups}
	t.Propose(providers.Change{Summary: "enable simmer-firewall.service", Op: link})
	return nil
}

// systemNft returns a path of nft that does not depend on the PATH of whoever runs simmer.
func systemNft(view *host.View) (string, error) {
	for _, path := range []string{"/usr/sbin/nft", "/sbin/nft", "/usr/bin/nft", "/usr/local/sbin/nft"} {
		if found, err := view.Exists(path); found || err != nil {
			return path, err
		}
	}
	return "", fmt.Errorf("cannot have the firewall loaded at boot: %w",
		providers.Brings(&host.MissingError{Need: host.NeedTool, Name: "/usr/sbin/nft"}, nft.Package))
}

func removeUnits(t *providers.Turn) error {
	for _, path := range []string{resources.FirewallLink, resources.FirewallUnit, resources.FirewallDropIn} {
		if err := etc.Own(t, path, ""); err != nil {
			return err
		}
	}
	return nil
}
