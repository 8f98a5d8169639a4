// Package scaffold writes the repo that "simmer init" starts people with.
package scaffold

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed repo
var embedded embed.FS

// Write puts the repo in dir, and returns the names of its files. If any of them
// is there already, it writes none.
func Write(dir string) (files []string, err error) {
	repo, err := fs.Sub(embedded, "repo")
	if err != nil {
		return nil, err
	}
	err = fs.WalkDir(repo, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("it already has %s; choose another folder", name)
		}
		files = append(files, name)
		return nil
	})
	if err == nil {
		err = os.CopyFS(dir, repo)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start a repo in %s: %w", dir, err)
	}
	return files, nil
}
