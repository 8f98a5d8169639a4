//go:build system && linux

// Package testhost gives system tests real Debian hosts that they may change at
// will: throw-away roots, and virtual machines that boot systemd. Neither has a
// network beyond loopback. Without root or a tool, a test fails when CI is set and
// is skipped otherwise.
package testhost

import (
	"crypto/sha256"
	_ "embed" // for the recipe
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

//go:embed base.sh
var baseRecipe string

//go:embed layer.sh
var layerRecipe string

// searchPath is the PATH of scripts on a test host.
const searchPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// A Result is how a script ended.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// String returns the whole result, for a test's failure message.
func (r Result) String() string {
	return fmt.Sprintf("exit status %d\nstdout:\n%s\nstderr:\n%s", r.Status, r.Stdout, r.Stderr)
}

// built holds the result of Binary, since Go takes a second to find that a binary is up to date.
var built struct {
	sync.Mutex
	path string
}

// Binary returns the path of a static simmer built from this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	built.Lock()
	defer built.Unlock()
	if built.path == "" {
		built.path = buildBinary(t)
	}
	return built.path
}

func buildBinary(t testing.TB) string {
	t.Helper()
	module := strings.TrimSpace(output(t, exec.Command("go", "list", "-m", "-f", "{{.Dir}}")))
	binary := filepath.Join(cacheDir(t), "bin-"+shortHash(module), "simmer")
	defer lock(t, filepath.Dir(binary)+".lock")()
	build := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "./cmd/simmer")
	build.Dir, build.Env = module, append(os.Environ(), "CGO_ENABLED=0")
	output(t, build)
	return binary
}

// base returns the base root, which it builds on first use. Nobody may change it.
func base(t testing.TB) string {
	t.Helper()
	release, err := os.ReadFile("/etc/os-release")
	check(t, err)
	cache := cacheDir(t)
	root := filepath.Join(cache, "root-"+shortHash(baseRecipe+string(release)))
	defer lock(t, filepath.Join(cache, "lock"))()
	if _, err := os.Stat(root); err == nil {
		return root
	}
	need(t, "mmdebstrap", "dpkg-scanpackages")
	building := filepath.Join(cache, "building")
	check(t, os.RemoveAll(building))
	// In its own namespace, a killed build leaves nothing mounted.
	output(t, exec.Command("unshare", "--mount", "sh", "-c", baseRecipe, "base.sh", building))
	check(t, os.Rename(building, root))
	return root
}

// layer returns an overlay layer that adds packages to the base root, and builds
// it on first use.
func layer(t testing.TB, base string, packages []string) string {
	t.Helper()
	dir := filepath.Join(cacheDir(t), "layer-"+shortHash(fmt.Sprint(layerRecipe, base, packages)))
	defer lock(t, dir+".lock")()
	if _, err := os.Stat(dir); err == nil {
		return dir
	}
	building := dir + ".building"
	check(t, errors.Join(os.RemoveAll(building), os.Mkdir(building, 0o755)))
	namespaces := []string{"--mount", "--pid", "--uts", "--fork", "--kill-child"}
	output(t, exec.Command("unshare", slices.Concat(namespaces, []string{"sh", "-c", layerRecipe, "layer.sh", base, building}, packages)...))
	check(t, errors.Join(os.Rename(filepath.Join(building, "upper"), dir), os.RemoveAll(building)))
	return dir
}

func cacheDir(t testing.TB) string {
	t.Helper()
	dir, err := os.UserCacheDir()
	check(t, err)
	dir = filepath.Join(dir, "simmer-testhost")
	check(t, os.MkdirAll(dir, 0o755))
	return dir
}

func shortHash(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// lock waits for a lock that the tests of all packages share.
func lock(t testing.TB, path string) (unlock func()) {
	t.Helper()
	f, err := os.Create(path)
	check(t, err)
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Flock(int(f.Fd()), syscall.LOCK_EX)
	}
	check(t, err)
	return func() { check(t, f.Close()) }
}

// need ends the test unless it runs as root and has the tools.
func need(t testing.TB, tools ...string) {
	t.Helper()
	stop := t.Skipf
	if os.Getenv("CI") != "" {
		stop = t.Fatalf
	}
	if os.Geteuid() != 0 {
		stop("test hosts need root")
	}
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			stop("test hosts need %s, which .ci/run installs", tool)
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// output runs a command that must succeed, and returns its stdout.
func output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("cannot run %s: %v\n%s%s", cmd.Args[0], err, stdout, &stderr)
	}
	return string(stdout)
}
