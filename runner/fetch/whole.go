package fetch

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"simmer/runner/fetch/tree"
)

// wholeSuffix ends the name of a git revision that has its submodules and LFS content.
// One that is stored under its bare commit may lack them.
const wholeSuffix = ".whole"

// checkArchived refuses the folder dir of an unpacked archive if it lacks a submodule or LFS
// content, as the archives that forges make of a repository do.
func checkArchived(root, dir string) error {
	dir = path.Clean(dir)
	err := tree.Tree{FS: os.DirFS(filepath.Join(root, dir))}.CheckWhole()
	for top := dir; err == nil && top != "."; {
		top = path.Dir(top)
		err = tree.CheckSubmodules(os.DirFS(root), top, dir)
	}
	if err != nil {
		return fmt.Errorf("%w; name the git repository instead, or pack a checkout that has its submodules and LFS files", err)
	}
	return nil
}

// ensureWhole checks a revision and notes that, unless it is good, which may be nil, and
// that has been checked.
func (s *Source) ensureWhole(r, good *record) error {
	if good == nil || !good.Whole || good.Name != r.Name || good.Dir != r.Dir {
		if err := s.checkStored(r); err != nil {
			return err
		}
	}
	r.Whole = true
	return nil
}

// checkStored refuses a revision of the store that is not whole.
func (s *Source) checkStored(r *record) error {
	root := s.path("revisions", r.Name)
	switch {
	case r.Whole || r.Plan || s.address.kind == folderKind:
		return nil
	case s.address.kind != gitKind:
		return checkArchived(root, r.Dir)
	}
	return checkExported(root)
}

// checkExported refuses the files of a commit if they lack a submodule or LFS content.
func checkExported(root string) error {
	// git has no empty folders, so any here stands for a submodule.
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || name == "." {
			return err
		}
		if inside, err := os.ReadDir(filepath.Join(root, name)); err != nil || len(inside) > 0 {
			return err
		}
		return fmt.Errorf("its submodule %q is an empty folder", name)
	})
	if err != nil {
		return err
	}
	return tree.Tree{FS: os.DirFS(root)}.CheckWhole()
}

// checkCookbook refuses a stored cookbook that is not whole. A mark beside it spares later runs the check.
func checkCookbook(c Locked, folder string) error {
	if touch(folder + wholeSuffix) {
		return nil
	}
	var err error
	if c.Commit != "" {
		err = checkExported(folder)
	} else {
		err = checkArchived(folder, ".")
	}
	if err != nil {
		return fmt.Errorf(`cannot use cookbook %s as %s pins it: %w; run "simmer lock --update %[1]s"`, c.Name, LockFile, err)
	}
	_ = os.WriteFile(folder+wholeSuffix, nil, 0o600) // without it, the check is made again
	return nil
}
