package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func mount(source, target, kind string, flags uintptr, options string) error {
	if err := unix.Mount(source, target, kind, flags, options); err != nil {
		return &fs.PathError{Op: "cannot mount " + source + " at", Path: target, Err: err}
	}
	return nil
}

// ownFolders are those that a sandbox has for itself.
var ownFolders = []string{"/dev", "/proc", "/run", "/sys"}

func within(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

// A builder mounts a sandbox's files.
type builder struct {
	scratch string // an empty tmpfs
	merged  string // the new root
	root    string // what it is of
	points  []string

	layers   []layer
	warnings []string
}

func (b *builder) build(o Options) (err error) {
	b.root = o.Root
	if err := os.Mkdir(b.merged, 0o755); err != nil {
		return err
	}
	if o.Keep {
		err = mount(o.Root, b.merged, "", unix.MS_BIND|unix.MS_REC, "")
	} else if b.points, err = b.mountPoints(); err == nil {
		err = b.overlay("/")
	}
	if err != nil {
		return err
	}
	for _, folder := range ownFolders {
		if info, err := os.Lstat(b.merged + folder); err == nil && !info.IsDir() {
			return fmt.Errorf("cannot use %s as a root: its %s is no folder", o.Root, folder)
		}
		if err := os.MkdirAll(b.merged+folder, 0o755); err != nil {
			return err
		}
	}
	// Without one, a sandbox only lacks facts of the hardware. A user who shares the network may not mount it.
	_ = mount("sysfs", b.merged+"/sys", "sysfs", unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
	return errors.Join(b.mountDevices(), b.mountRun(o.Network))
}

// mountPoints returns the paths, from the root, at which other file systems are mounted.
func (b *builder) mountPoints() (points []string, _ error) {
	const colPoint = 4
	table, err := os.ReadFile("/proc/thread-self/mountinfo")
	for line := range strings.Lines(string(table)) {
		point, _ := strconv.Unquote(`"` + strings.ReplaceAll(strings.Fields(line)[colPoint], `"`, `\"`) + `"`) // the kernel escapes in octal
		if point != b.root && within(point, b.root) {
			points = append(points, filepath.Join("/", strings.TrimPrefix(point, b.root)))
		}
	}
	slices.Sort(points)
	return slices.Compact(points), err
}

// isLeftOut reports whether a path of the root is no part of an overlay.
func (b *builder) isLeftOut(path string) bool {
	return within(filepath.Join(b.root, path), b.scratch) || slices.ContainsFunc(ownFolders, func(own string) bool { return within(path, own) })
}

func (b *builder) mountDevices() error {
	dev := b.merged + "/dev"
	if err := mount("dev", dev, "tmpfs", unix.MS_NOSUID, "mode=755"); err != nil {
		return err
	}
	var errs []error
	for _, name := range []string{"/null", "/zero", "/full", "/random", "/urandom", "/tty"} {
		// These are the machine's own nodes, so a command must not change their modes.
		errs = append(errs, os.WriteFile(dev+name, nil, 0o666), bindReadOnly("/dev"+name, dev+name))
	}
	for _, link := range [][2]string{{"fd", "/proc/self/fd"}, {"stdin", "fd/0"}, {"stdout", "fd/1"}, {"stderr", "fd/2"}, {"ptmx", "pts/ptmx"}} {
		errs = append(errs, os.Symlink(link[1], dev+"/"+link[0]))
	}
	errs = append(errs, os.Mkdir(dev+"/pts", 0o755), mount("devpts", dev+"/pts", "devpts", unix.MS_NOSUID, "newinstance,ptmxmode=666"))
	return errors.Join(append(errs, sharedFolder(dev+"/shm"))...)
}

func sharedFolder(path string) error {
	return errors.Join(os.Mkdir(path, 0o755), os.Chmod(path, 0o777|fs.ModeSticky))
}

// mountRun gives the sandbox an empty /run, so that it has none of the machine's sockets.
func (b *builder) mountRun(network bool) error {
	run := b.merged + "/run"
	if err := mount("run", run, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755"); err != nil {
		return err
	}
	// A resolver such as systemd's keeps its file there.
	link, _ := os.Readlink(b.merged + "/etc/resolv.conf")
	if !filepath.IsAbs(link) {
		link = filepath.Join("/etc", link)
	}
	servers, err := os.ReadFile("/etc/resolv.conf")
	if link = filepath.Clean(link); !network || err != nil || !within(link, "/run") {
		return sharedFolder(run + "/lock")
	}
	return errors.Join(sharedFolder(run+"/lock"), os.MkdirAll(filepath.Dir(b.merged+link), 0o755), os.WriteFile(b.merged+link, servers, 0o644))
}

func bindReadOnly(source, target string) error {
	if err := mount(source, target, "", unix.MS_BIND, ""); err != nil {
		return err
	}
	var now unix.Statfs_t
	if err := unix.Statfs(target, &now); err != nil {
		return err
	}
	// In a user namespace the flags that it has must stay.
	kept := uintptr(now.Flags) & (unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC)
	return mount("", target, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|kept, "")
}

// protectProc makes read-only all of /proc that is the kernel's and no process's.
func protectProc(root string) error {
	entries, err := os.ReadDir(root + "/proc")
	errs := []error{err}
	for _, e := range entries {
		info, err := e.Info()
		isProcess := strings.Trim(e.Name(), "0123456789") == ""
		if err == nil && !isProcess && (info.IsDir() || info.Mode().IsRegular() && info.Mode()&0o222 != 0) {
			errs = append(errs, bindReadOnly(root+"/proc/"+e.Name(), root+"/proc/"+e.Name()))
		}
	}
	return errors.Join(errs...)
}
