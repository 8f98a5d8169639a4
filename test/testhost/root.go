//go:build system && linux

package testhost

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const scriptLimit = 5 * time.Minute

// A Root is a throw-away Debian file system, with curl installed and nginx-light
// on offer to apt. Changes to its files last until the test ends; processes and
// mounts end with the script that made them. It runs one script at a time.
//
// The kernel is this machine's, so systemd, sysctl, modules and swap need Boot.
type Root struct {
	t         testing.TB
	dir, base string
	lower     string // the layers beneath the root's own, as overlay's lowerdir
	reboots   bool   // its virtual machine may reboot, where another would stop
}

// NewRoot returns a fresh Root, with the given Debian packages installed too. Each
// distinct list is installed once and cached, so tests should share their lists.
func NewRoot(t testing.TB, packages ...string) *Root {
	t.Helper()
	need(t, "unshare", "chroot", "ip")
	r := &Root{t: t, dir: t.TempDir(), base: base(t)}
	r.lower = r.base
	if len(packages) > 0 {
		r.lower = layer(t, r.base, packages) + ":" + r.base
	}
	for _, name := range []string{"upper", "work", "merged"} {
		check(t, os.Mkdir(filepath.Join(r.dir, name), 0o755))
	}
	return r
}

// mountRoot starts a script that has the root's files in ./merged. The mount is volatile, which
// spares dpkg's syncs, and one of this machine's whole file system as each script ends. The kernel
// refuses the next mount until the mark of that is removed.
const mountRoot = `set -e
rm -rf work/work/incompat
mount -t overlay overlay -o "lowerdir=$1,upperdir=upper,workdir=work,volatile" merged
shift
`

// enterRoot follows mountRoot, and runs its arguments inside.
const enterRoot = `mount -t proc proc merged/proc
mount -t tmpfs -o mode=755 dev merged/dev
cp -a "$BASE/dev/." merged/dev
mkdir -p merged/dev/pts
mount -t devpts -o newinstance,ptmxmode=666 devpts merged/dev/pts
ip link set lo up
: >entered
chroot merged env -i PATH=` + searchPath + ` HOME=/root "$@"
`

// mounted returns a command that runs script in new namespaces, after mountRoot.
func (r *Root) mounted(ctx context.Context, script string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "unshare", append([]string{
		"--mount", "--net", "--pid", "--uts", "--ipc", "--fork", "--kill-child", "sh", "-c", mountRoot + script, "sh", r.lower,
	}, args...)...)
	cmd.Dir, cmd.Env = r.dir, append(os.Environ(), "BASE="+r.base)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

func (r *Root) run(stdin io.Reader, script string, args ...string) Result {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), scriptLimit)
	defer cancel()
	cmd := r.mounted(ctx, enterRoot, append([]string{"sh", "-ec", script, "sh"}, args...)...)
	var stdout, stderr strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &stdout, &stderr
	err := cmd.Run()
	result := Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	if notEntered := os.Remove(filepath.Join(r.dir, "entered")); notEntered != nil || ctx.Err() != nil {
		r.t.Fatalf("cannot run a script in the root: %v\n%v", errors.Join(ctx.Err(), err), result)
	}
	return result
}

func (r *Root) must(stdin io.Reader, script string, args ...string) string {
	r.t.Helper()
	result := r.run(stdin, script, args...)
	if result.Status != 0 {
		r.t.Fatalf("%s\n%v", script, result)
	}
	return result.Stdout
}

// Run runs script as root under "sh -e", with args as $1 and so on.
func (r *Root) Run(script string, args ...string) Result {
	r.t.Helper()
	return r.run(nil, script, args...)
}

// Must is Run for a script that has to succeed. It returns the script's stdout.
func (r *Root) Must(script string, args ...string) string {
	r.t.Helper()
	return r.must(nil, script, args...)
}

// WriteFile writes a file, making its parents.
func (r *Root) WriteFile(path, content string, mode fs.FileMode) {
	r.t.Helper()
	r.must(strings.NewReader(content), `mkdir -p "$(dirname "$1")"; cat >"$1"; chmod "$2" "$1"`, path, fmt.Sprintf("%o", mode.Perm()))
}

// WriteFiles writes files by path. Those that start with "#!" are executable.
func (r *Root) WriteFiles(files map[string]string) {
	r.t.Helper()
	for path, content := range files {
		mode := fs.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		r.WriteFile(path, content, mode)
	}
}

// CopyIn copies a file or folder of this machine to path.
func (r *Root) CopyIn(from, path string) {
	r.t.Helper()
	from, err := filepath.Abs(from)
	check(r.t, err)
	// Copied in two steps, since only inside do links resolve within the root.
	output(r.t, r.mounted(r.t.Context(), `cp -RH --preserve=mode "$1" merged/.incoming`, from))
	r.Must(`mkdir -p "$(dirname "$1")"; mv -T /.incoming "$1"`, path)
}

// InstallSimmer puts Binary on the root's PATH.
func (r *Root) InstallSimmer() {
	r.t.Helper()
	r.CopyIn(Binary(r.t), "/usr/local/bin/simmer")
}

// Changed runs do, and returns the sorted paths that it made, changed or removed,
// by comparing the overlay's upper layer. The folders above a path count too when
// they are new to that layer.
func (r *Root) Changed(do func()) []string {
	r.t.Helper()
	before := r.upperLayer()
	time.Sleep(20 * time.Millisecond) // so that a change gets a later stamp from the kernel's coarse clock
	do()
	return differing(before, r.upperLayer())
}

// A stamp differs after any change to a file, its metadata included.
type stamp struct {
	inode   uint64
	changed syscall.Timespec
}

func (r *Root) upperLayer() map[string]stamp {
	r.t.Helper()
	upper, stamps := filepath.Join(r.dir, "upper"), map[string]stamp{}
	check(r.t, filepath.WalkDir(upper, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == upper { // mounting touches the top
			return err
		}
		var s syscall.Stat_t
		err = syscall.Lstat(path, &s)
		stamps[strings.TrimPrefix(path, upper)] = stamp{s.Ino, s.Ctim}
		return err
	}))
	return stamps
}

func differing(before, after map[string]stamp) []string {
	var paths []string
	for _, layer := range []map[string]stamp{before, after} {
		for path := range layer {
			if before[path] != after[path] {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
