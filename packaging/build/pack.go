package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/goreleaser/nfpm/v2"
	_ "github.com/goreleaser/nfpm/v2/apk" // each registers its format
	_ "github.com/goreleaser/nfpm/v2/deb"
	"github.com/goreleaser/nfpm/v2/files"
	_ "github.com/goreleaser/nfpm/v2/rpm"
)

const (
	scripts       = "packaging/scripts/"
	zshCompletion = "/usr/share/zsh/site-functions/_simmer"
)

// pack returns the name and content of one package or tarball.
func (r release) pack(format, arch string, contents []file) (string, []byte, error) {
	if format == "apk" {
		contents = append(contents, file{"packaging/simmer.openrc", "/etc/init.d/simmer", 0o755})
	} else {
		for _, unit := range []string{"simmer.service", "simmer-converge.service", "simmer-converge.timer"} {
			contents = append(contents, file{"systemd/" + unit, "/usr/lib/systemd/system/" + unit, 0o644})
		}
	}
	if format == "tar.gz" {
		return r.tarball(arch, contents)
	}
	packager, err := nfpm.Get(format)
	if err != nil {
		return "", nil, err
	}
	info := r.describe(format, arch, contents)
	if format == "apk" {
		script, err := r.dated(scripts + "before-remove-apk.sh")
		if err != nil {
			return "", nil, err
		}
		info.Scripts = nfpm.Scripts{PreRemove: script}
	}
	name := packager.ConventionalFileName(info)
	var b bytes.Buffer
	err = packager.Package(info, &b)
	return name, b.Bytes(), err
}

// dated returns a copy of a script with the release's time, since an apk records the file's own.
func (r release) dated(script string) (string, error) {
	data, err := os.ReadFile(script)
	if err != nil {
		return "", err
	}
	copied := filepath.Join(r.stage, filepath.Base(script))
	return copied, errors.Join(os.WriteFile(copied, data, 0o600), os.Chtimes(copied, r.time, r.time))
}

func (r release) describe(format, arch string, contents []file) *nfpm.Info {
	info := &nfpm.Info{
		Name: "simmer", Version: r.version, Arch: arch, MTime: r.time, Section: "admin", Priority: "optional",
		Maintainer: "The simmer authors", License: "Apache-2.0",
		Description: "Keeps a machine in the state that its cookbooks describe",
	}
	info.Recommends = []string{"ca-certificates", "git"}
	info.RPM.BuildHost = "localhost"
	info.Scripts = nfpm.Scripts{PostInstall: scripts + "after-install.sh", PreRemove: scripts + "before-remove.sh", PostRemove: scripts + "after-remove.sh"}
	for _, f := range contents {
		c := &files.Content{Source: f.from, Destination: f.to, FileInfo: &files.ContentFileInfo{Mode: f.mode, MTime: r.time}}
		switch {
		case f.to == configPath:
			c.Type = files.TypeConfigNoReplace
		case f.to == zshCompletion && format == "deb":
			c.Destination = "/usr/share/zsh/vendor-completions/_simmer"
		}
		info.Contents = append(info.Contents, c)
	}
	return nfpm.WithDefaults(info)
}

// tarball lays the files out for a prefix such as /usr/local. The config and the units go
// among the examples, so that unpacking a new version overwrites no settings.
func (r release) tarball(arch string, contents []file) (string, []byte, error) {
	top := "simmer_" + r.version + "_linux_" + arch
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for _, f := range contents {
		name, inPrefix := strings.CutPrefix(f.to, "/usr/")
		if !inPrefix || strings.HasPrefix(name, "lib/") {
			name = "share/simmer/" + path.Base(name)
		}
		data, err := os.ReadFile(f.from)
		if err == nil {
			err = w.WriteHeader(&tar.Header{Name: top + "/" + name, Mode: int64(f.mode), Size: int64(len(data)), ModTime: r.time})
		}
		if err == nil {
			_, err = w.Write(data)
		}
		if err != nil {
			return "", nil, err
		}
	}
	err := w.Close()
	return top + ".tar.gz", compress(b.Bytes()), err
}
