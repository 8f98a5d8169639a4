//go:build system && linux

package testhost

import (
	"cmp"
	"fmt"
	"strings"
)

// A Package describes a small .deb.
type Package struct {
	Name         string
	Version      string            // "1.0" if empty
	Architecture string            // "all" if empty
	Control      string            // more control lines, such as "Depends: other"
	Files        map[string]string // contents by absolute path
	Conffiles    []string          // those of Files that are configuration
	Scripts      map[string]string // shell code by name, such as "postinst"
}

const publish = `cd /srv/repo
dpkg-deb --root-owner-group -Znone --build "$1" "$2"
rm -r "$1"
{
	dpkg-deb --field "$2"
	echo "Filename: ./$2"
	echo "Size: $(wc -c <"$2")"
	echo "SHA256: $(sha256sum <"$2" | cut -d' ' -f1)"
	echo
} >>Packages
`

// AddPackages builds packages into the root's repository, /srv/repo, and updates
// apt's lists.
func (r *Root) AddPackages(packages ...Package) {
	r.t.Helper()
	const tree = "/srv/repo/tree"
	for _, p := range packages {
		version, arch := cmp.Or(p.Version, "1.0"), cmp.Or(p.Architecture, "all")
		control := fmt.Sprintf("Package: %s\nVersion: %s\nArchitecture: %s\nMaintainer: Test <test@example.com>\nDescription: test package\n%s",
			p.Name, version, arch, p.Control)
		files := map[string]string{tree + "/DEBIAN/control": strings.TrimSpace(control) + "\n"}
		if len(p.Conffiles) > 0 {
			files[tree+"/DEBIAN/conffiles"] = strings.Join(p.Conffiles, "\n") + "\n"
		}
		for name, code := range p.Scripts {
			files[tree+"/DEBIAN/"+name] = "#!/bin/sh\nset -e\n" + code + "\n"
		}
		for path, content := range p.Files {
			files[tree+path] = content
		}
		r.WriteFiles(files)
		r.Must(publish, tree, p.Name+"_"+strings.ReplaceAll(version, ":", "_")+"_"+arch+".deb")
	}
	r.Must("apt-get update")
}
