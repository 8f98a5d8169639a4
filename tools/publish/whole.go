package publish

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"simmer/runner/fetch/tree"
)

// checkWhole refuses a repo that lacks a submodule or LFS content. It passes over the
// folders in skip, which may be absent.
func checkWhole(repo string, skip ...string) error {
	err := tree.Tree{FS: os.DirFS(repo), Skip: among(skip...)}.CheckWhole()
	if err == nil {
		err = checkOuterSubmodules(repo)
	}
	if err != nil {
		return fmt.Errorf(`cannot publish %s: %w; run "git submodule update --init --recursive" and "git lfs pull" there`, repo, err)
	}
	return nil
}

// among returns a test for whether a file is one of those at the given paths.
func among(paths ...string) func(fs.FileInfo) bool {
	var files []fs.FileInfo
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			files = append(files, info)
		}
	}
	return func(info fs.FileInfo) bool {
		return slices.ContainsFunc(files, func(other fs.FileInfo) bool { return os.SameFile(info, other) })
	}
}

// checkOuterSubmodules is for a repo that is only a folder of its git checkout.
func checkOuterSubmodules(repo string) error {
	repo, err := filepath.Abs(repo)
	if err != nil {
		return err
	}
	if repo, err = filepath.EvalSymlinks(repo); err != nil {
		return err
	}
	for top := repo; top != filepath.Dir(top); top = filepath.Dir(top) {
		if _, err := os.Stat(filepath.Join(top, ".git")); err != nil {
			continue
		}
		inside, err := filepath.Rel(top, repo)
		if err != nil {
			return err
		}
		return tree.CheckSubmodules(os.DirFS(top), ".", inside)
	}
	return nil
}
