package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// A layer is the overlay of one folder. Its changes are in memory, so that nothing is left however the sandbox ends.
type layer struct {
	path          string   // in the sandbox
	before, upper *os.Root // the folder as it was, and what has changed
}

func (l layer) close() { _, _ = l.before.Close(), l.upper.Close() }

// overlay lays one over a folder of the root, and over each file system that is mounted in it.
func (b *builder) overlay(path string) error {
	dir, err := os.MkdirTemp(b.scratch, "layer-")
	if err != nil {
		return err
	}
	source, front := filepath.Join(b.root, path), dir+"/front" // front is laid over the source, and is not a change
	for _, name := range []string{"front", "upper", "work", "before", "empty"} {
		err = errors.Join(err, os.Mkdir(dir+"/"+name, 0o755))
	}
	if info, statErr := os.Stat(source); statErr == nil {
		for _, top := range []string{dir + "/upper", front} {
			err = errors.Join(err, os.Chmod(top, info.Mode()))
			copyOwner(top, info)
		}
	}
	if err != nil {
		return err
	}
	inner := b.pointsIn(path)
	switch {
	case inUserNamespace() && len(inner) > 0:
		// The kernel lets no user see beneath a mount, so this folder is made anew, and each of its own gets a layer.
		inner, source = b.imitate(path, front), dir+"/empty"
	case inUserNamespace():
		adopt(source, front, path)
	default:
		inner = b.copyMountedFiles(inner, path, front)
	}
	if err := b.mountLayer(path, source, dir); err != nil {
		return err
	}
	for _, point := range inner {
		if err := b.overlay(point); err != nil {
			b.warnings = append(b.warnings, fmt.Sprintf("%s is left out: %v", point, err))
		}
	}
	return nil
}

func (b *builder) mountLayer(path, source, dir string) error {
	lower, err := os.OpenFile(source, unix.O_PATH|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer func() { _ = lower.Close() }()
	// By its descriptor, a path needs no escaping.
	options := "lowerdir=" + dir + "/front:/proc/self/fd/" + strconv.Itoa(int(lower.Fd())) + ",metacopy=off"
	if inUserNamespace() {
		options += ",userxattr"
	}
	err = mount("overlay", dir+"/before", "overlay", unix.MS_RDONLY, options)
	if !inUserNamespace() {
		options += ",redirect_dir=off"
	}
	if err == nil {
		err = mount("overlay", filepath.Join(b.merged, path), "overlay", unix.MS_NODEV, options+",upperdir="+dir+"/upper,workdir="+dir+"/work")
	}
	if err != nil {
		return fmt.Errorf("cannot lay an overlay over %s: %w", source, errors.Unwrap(err))
	}
	before, beforeErr := os.OpenRoot(dir + "/before")
	upper, upperErr := os.OpenRoot(dir + "/upper")
	if err := errors.Join(beforeErr, upperErr); err != nil {
		return err
	}
	b.layers = append(b.layers, layer{path, before, upper})
	return nil
}

// pointsIn returns the outermost of the mounts inside a folder.
func (b *builder) pointsIn(path string) (outermost []string) {
	for _, point := range b.points {
		if point != path && within(point, path) && !slices.ContainsFunc(outermost, func(outer string) bool { return within(point, outer) }) {
			outermost = append(outermost, point)
		}
	}
	return outermost
}

// copyMountedFiles copies the files that are mounts of their own, as a container's /etc/hosts is, and returns the folders among points.
func (b *builder) copyMountedFiles(points []string, path, front string) (folders []string) {
	for _, point := range slices.DeleteFunc(points, b.isLeftOut) {
		info, err := os.Stat(filepath.Join(b.root, point))
		switch {
		case err != nil:
		case info.IsDir():
			folders = append(folders, point)
		case info.Mode().IsRegular():
			inner, _ := filepath.Rel(path, point) // it is inside
			copyFolders(filepath.Join(b.root, path), front, filepath.Dir(inner))
			copyFile(filepath.Join(b.root, point), filepath.Join(front, inner), info)
		}
	}
	return folders
}

// copyFolders makes a folder, and those above it, as they are in another tree.
func copyFolders(from, to, folder string) {
	info, err := os.Stat(filepath.Join(from, folder))
	if folder == "." || err != nil {
		return
	}
	copyFolders(from, to, filepath.Dir(folder))
	copyFolder(filepath.Join(to, folder), info)
}

// These copy what they can. What is missing then shows as it does in the folder beneath, or not at all.

func copyFolder(to string, info fs.FileInfo) {
	_ = os.Mkdir(to, 0o700)
	copyOwner(to, info)
	_ = os.Chmod(to, info.Mode())
}

func copyFile(from, to string, info fs.FileInfo) {
	const largest = 16 << 20
	var data []byte
	if info.Size() <= largest {
		data, _ = os.ReadFile(from)
	}
	_ = os.WriteFile(to, data, 0o600)
	copyOwner(to, info)
	_ = os.Chmod(to, info.Mode())
}

func copyOwner(to string, info fs.FileInfo) {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && !inUserNamespace() {
		_ = os.Lchown(to, int(stat.Uid), int(stat.Gid))
	}
}

// imitate fills front with the links and files of a folder, and with an empty folder for each of its own. It returns those that need a layer.
func (b *builder) imitate(path, front string) (folders []string) {
	entries, _ := os.ReadDir(filepath.Join(b.root, path)) // what the user may not list stays empty
	for _, e := range entries {
		from, to := filepath.Join(b.root, path, e.Name()), filepath.Join(front, e.Name())
		info, err := os.Lstat(from)
		switch {
		case err != nil:
		case info.IsDir():
			copyFolder(to, info)
			if !b.isLeftOut(filepath.Join(path, e.Name())) && unix.Access(from, unix.X_OK) == nil {
				folders = append(folders, filepath.Join(path, e.Name()))
			}
		case info.Mode().IsRegular():
			copyFile(from, to, info)
		case info.Mode()&fs.ModeSymlink != 0:
			target, _ := os.Readlink(from)
			_ = os.Symlink(target, to)
		}
	}
	return folders
}

// A namespace's root cannot change what the machine's root owns. So it gets copies of the folders
// in which recipes and packages work, and of the files that programs change in place.
var (
	adoptedFolders = []string{"/etc", "/opt", "/srv", "/usr", "/var", "/bin", "/lib", "/sbin"}
	adoptedFiles   = []string{"/etc", "/var/cache/debconf", "/var/lib/dpkg", "/var/lib/rpm", "/var/log"}
)

// adopt makes such copies in front, for the folder source that stands at path.
func adopt(source, front, path string) {
	among := func(all []string, path string) bool {
		return slices.ContainsFunc(all, func(folder string) bool { return within(path, folder) })
	}
	_ = filepath.WalkDir(source, func(from string, e fs.DirEntry, _ error) error {
		inner, _ := filepath.Rel(source, from) // it is inside
		inside := filepath.Join(path, inner)
		if e == nil || inner == "." || !e.IsDir() && !among(adoptedFiles, inside) {
			return nil
		}
		info, err := e.Info()
		switch {
		case err != nil:
		case e.IsDir() && !among(adoptedFolders, inside):
			return fs.SkipDir
		case info.Sys().(*syscall.Stat_t).Uid == 0 && !e.IsDir(): // it is the user's own
		case e.IsDir():
			copyFolder(filepath.Join(front, inner), info)
		case info.Mode().IsRegular():
			copyFile(from, filepath.Join(front, inner), info)
		}
		return nil
	})
}
