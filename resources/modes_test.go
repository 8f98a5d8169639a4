//go:build linux

package resources

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"simmer/internal/value"
)

func TestSymbolicModesAreChmods(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, mode := range []string{"u+x", "go-w", "a=r", "u=rwX,g=rX,o=", "a+X", "ug+s", "o+t", "u-w+x", "a-rwx,u+rw", "g=",
		"+w", "=rw,+X", "a-x,a+X", "u-x+X", "g=u", "o+g", "u=rw,g=u-w"} {
		for _, path := range []string{file, dir} {
			for _, start := range []uint32{0o644, 0o750} {
				var now syscall.Stat_t
				_ = syscall.Chmod(path, start)
				if err := exec.Command("sh", "-c", `umask 022; chmod "$0" "$1"`, mode, path).Run(); err != nil || syscall.Stat(path, &now) != nil {
					t.Fatal(mode, err)
				}
				if got, want := ApplyMode(value.String(mode), start, path == dir), uint32(now.Mode)&0o7777; got != want || !IsSymbolicMode(mode) { //nolint:unconvert // Its type differs between systems.
					t.Errorf("%s on %o gives %o, and chmod %o", mode, start, got, want)
				}
				_ = syscall.Chmod(dir, 0o700)
			}
		}
	}
	for _, wrong := range []string{"", "u", "u+z", "0644", "u+x,", "x+u", "g=ur", "g=a"} {
		if IsSymbolicMode(wrong) {
			t.Errorf("%q is taken for a mode", wrong)
		}
	}
}
