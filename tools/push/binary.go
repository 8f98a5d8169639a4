package push

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
)

// A binary is a simmer for one platform. Its file stays open, so that what is sent is what was hashed.
type binary struct {
	file *os.File
	size int64
	hash string
}

// binaries finds the simmer for each platform, and hashes it once.
type binaries struct {
	folder string // may be ""

	mu     sync.Mutex
	opened map[string]*binary // by platform
}

const ownPlatform = runtime.GOOS + "-" + runtime.GOARCH

// platformOf turns what "uname -sm" prints into Go's names, such as "linux-arm64".
func platformOf(system, machine string) string {
	arch := map[string]string{
		"x86_64": "amd64", "aarch64": "arm64", "i386": "386", "i586": "386", "i686": "386",
		"armv6l": "arm", "armv7l": "arm", "armv8l": "arm", "loongarch64": "loong64",
	}[machine]
	return strings.ToLower(system) + "-" + cmp.Or(arch, machine)
}

func (b *binaries) find(platform string) (*binary, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if found := b.opened[platform]; found != nil {
		return found, nil
	}
	file, err := b.open(platform)
	if err != nil {
		return nil, err
	}
	sum := sha256.New()
	size, err := io.Copy(sum, file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	b.opened[platform] = &binary{file, size, fmt.Sprintf("%x", sum.Sum(nil))}
	return b.opened[platform], nil
}

func (b *binaries) open(platform string) (*os.File, error) {
	name := "simmer-" + platform
	if b.folder != "" && !strings.Contains(name, "/") { // the host has chosen the name
		file, err := os.Open(filepath.Join(b.folder, name))
		if !errors.Is(err, fs.ErrNotExist) {
			return file, err
		}
	}
	if platform == ownPlatform {
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		return os.Open(self)
	}
	system, arch, _ := strings.Cut(platform, "-")
	return nil, fmt.Errorf("the host is %s, and this simmer is for %s\n"+
		"Put one of the same version in a folder, and name that with --binaries. From a checkout:\n"+
		"CGO_ENABLED=0 GOOS=%s GOARCH=%s go build -o %s ./cmd/simmer",
		platform, ownPlatform, system, arch, filepath.Join(cmp.Or(b.folder, "DIR"), name))
}

func (b *binaries) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, opened := range b.opened {
		_ = opened.file.Close()
	}
}

// startSimmer is this end of start.sh. It calls copying if the host lacks the binary.
func (c *connection) startSimmer(b *binary, folder string, copying func()) error {
	_, _ = fmt.Fprintln(c.in, b.hash, b.size) // if a write fails, the script or ssh says why
	word, rest := c.next()
	if word == "absent" {
		copying()
		// A script that fails stops reading, and ssh may then hold up the write for ever.
		go func() { _, _ = io.Copy(c.in, io.NewSectionReader(b.file, 0, b.size)) }()
		word, rest = c.next()
	}
	if word == "present" {
		return nil
	}
	const elsewhere = "name another folder with --remote-dir."
	reason, detail, _ := strings.Cut(strings.Join(rest, " "), " ")
	switch reason {
	case "write":
		return c.failure("cannot store simmer in "+folder, "Make room there, or "+elsewhere)
	case "open":
		open, _, _ := strings.Cut(detail, "/. ")
		return c.failure("refusing to run simmer from "+folder+", since others than root can write to "+strings.TrimSuffix(open, "/."),
			"Close that to them, or "+elsewhere)
	case "noexec":
		return c.failure("cannot run a program from "+folder+", which is mounted noexec", "Mount it without that, or "+elsewhere)
	case "sum":
		return c.failure("cannot check the copy of simmer", "Install sha256sum on the host.")
	case "damaged":
		return c.failure("the copy of simmer has arrived damaged, and is deleted", "")
	case "run":
		return c.failure(b.file.Name()+" does not run on the host",
			"Build it for that platform with CGO_ENABLED=0, or if the folder forbids programs, "+elsewhere)
	}
	return c.failure("lost the connection before simmer had started", "")
}
