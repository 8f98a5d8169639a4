// Package builtin lists the providers that come with simmer.
package builtin

import (
	"slices"

	"simmer/providers"
	"simmer/providers/accounts"
	"simmer/providers/archive"
	"simmer/providers/certificate"
	"simmer/providers/command"
	"simmer/providers/cron"
	"simmer/providers/edit"
	"simmer/providers/fetch"
	"simmer/providers/files"
	"simmer/providers/firewall"
	"simmer/providers/git"
	"simmer/providers/initscript"
	"simmer/providers/packages"
	"simmer/providers/system"
	"simmer/providers/systemd"
)

// Providers returns fresh values of the built-in providers, in the order that
// decides between them.
func Providers() []*providers.Provider {
	return slices.Concat(
		files.Providers(),
		fetch.Providers(),
		archive.Providers(),
		git.Providers(),
		edit.Providers(),
		certificate.Providers(),
		command.Providers(),
		packages.Providers(),
		[]*providers.Provider{packages.AptKeyProvider(fetch.RemoteFileProvider())},
		systemd.Providers(),
		initscript.Providers(),
		accounts.Providers(),
		cron.Providers(),
		system.Providers(),
		firewall.Providers(),
	)
}
