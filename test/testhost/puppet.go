//go:build system && linux

package testhost

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// NewPuppetRoot returns a Root with Puppet, some of Debian's modules for it, and simmer. The files
// of the txtar archives are in /srv/case, where a later archive's replace an earlier one's.
func NewPuppetRoot(t testing.TB, archives ...string) *Root {
	t.Helper()
	packages := []string{"cron", "gpg", "gpg-agent", "iproute2", "lsb-release", "procps", "puppet-agent", "puppet-module-saz-ssh"}
	for _, module := range strings.Fields("apache apt concat cron-core host-core inifile mailalias-core mount-core ntp sshkeys-core stdlib") {
		packages = append(packages, "puppet-module-puppetlabs-"+module)
	}
	root := NewRoot(t, packages...)
	root.InstallSimmer()
	folder := t.TempDir()
	for _, name := range archives {
		archive, err := txtar.ParseFile(name)
		check(t, err)
		for _, file := range archive.Files {
			path := filepath.Join(folder, file.Name)
			check(t, os.MkdirAll(filepath.Dir(path), 0o755))
			check(t, os.WriteFile(path, file.Data, 0o644))
		}
	}
	root.CopyIn(folder, "/srv/case")
	root.Must("chmod -R u=rwX,go=rX /srv/case")
	return root
}
