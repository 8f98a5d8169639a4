package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

const configPath = "/etc/simmer/config.yaml"

// A file is one that a package installs.
type file struct {
	from, to string
	mode     fs.FileMode
}

// sharedFiles returns what is the same in each format and architecture.
func (r release) sharedFiles() ([]file, error) {
	all := []file{
		{"packaging/config.yaml", configPath, 0o644},
		{"packaging/alerts.yaml", "/usr/share/simmer/alerts.yaml", 0o644},
		{"LICENSE", "/usr/share/doc/simmer/copyright", 0o644},
	}
	generated := func(to string, data []byte) error {
		from := filepath.Join(r.stage, filepath.Base(to))
		all = append(all, file{from, to, 0o644})
		return os.WriteFile(from, data, 0o600)
	}
	simmer, err := r.native()
	if err != nil {
		return nil, err
	}
	for _, c := range []struct{ shell, to string }{
		{"bash", "/usr/share/bash-completion/completions/simmer"},
		{"fish", "/usr/share/fish/vendor_completions.d/simmer.fish"},
		{"zsh", zshCompletion},
	} {
		script, err := simmer("completion", c.shell)
		if err = errors.Join(err, generated(c.to, script)); err != nil {
			return nil, err
		}
	}
	var reference struct{ Entries []entry }
	text, err := simmer("doc", "--builtin", "--json")
	if err == nil {
		err = json.Unmarshal(text, &reference)
	}
	for _, e := range reference.Entries {
		if err == nil && e.Kind == "command" {
			err = generated("/usr/share/man/man1/"+pageName(e.Name)+".1.gz", compress([]byte(r.manPage(e))))
		}
	}
	return all, err
}

// compress writes neither a name nor a time.
func compress(data []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write(data) // a buffer takes everything
	_ = w.Close()
	return b.Bytes()
}
