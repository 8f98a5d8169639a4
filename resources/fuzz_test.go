//go:build linux

package resources

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"simmer/internal/value"
)

// FuzzSymbolicMode compares modes with the machine's chmod. Each byte stands for a character of a mode.
func FuzzSymbolicMode(f *testing.F) {
	const alphabet = "ugoa+-=rwxXst,"
	f.Add([]byte{0, 6, 7, 10, 13, 1, 4, 0}, uint16(0o4750))
	namesNobody := regexp.MustCompile(`(^|,)[-+=]`)
	file := filepath.Join(f.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, picks []byte, bits uint16) {
		mode, start := "", uint32(bits&0o7777)
		for _, pick := range picks {
			mode += string(alphabet[int(pick)%len(alphabet)])
		}
		// A clause that names nobody takes rights from all, which chmod's does not.
		if !IsSymbolicMode(mode) || namesNobody.MatchString(mode) || syscall.Chmod(file, start) != nil {
			return
		}
		var now syscall.Stat_t
		if err := exec.Command("chmod", mode, file).Run(); err != nil || syscall.Stat(file, &now) != nil {
			t.Fatal(mode, err)
		}
		if got, want := ApplyMode(value.String(mode), start, false), now.Mode&0o7777; got != want {
			t.Errorf("%s on %o gives %o, and chmod %o", mode, start, got, want)
		}
	})
}
