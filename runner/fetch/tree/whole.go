package tree

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// MaxPointer is the size from which git-lfs takes no file for a pointer.
const MaxPointer = 1024

// A Pointer is what git holds in place of a file that is kept in LFS.
type Pointer struct {
	OID  string // the content's SHA-256, in hexadecimal
	Size int64
}

// ParsePointer reports whether data is an LFS pointer.
func ParsePointer(data []byte) (p Pointer, ok bool) {
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(string(data), "\r\n", "\n")), "\n")
	if lines[0] != "version https://git-lfs.github.com/spec/v1" && lines[0] != "version https://hawser.github.com/spec/v1" {
		return p, false
	}
	sized := false
	for _, line := range lines[1:] {
		if digits, found := strings.CutPrefix(line, "oid sha256:"); found {
			p.OID = digits
		} else if digits, found := strings.CutPrefix(line, "size "); found {
			size, err := strconv.ParseUint(digits, 10, 63)
			p.Size, sized = int64(size), err == nil
		}
	}
	return p, sized && len(p.OID) == 64 && strings.Trim(p.OID, "0123456789abcdef") == ""
}

// CheckWhole returns an error if the tree has an LFS pointer in place of a file, or an
// empty folder in place of a submodule.
func (t Tree) CheckWhole() error {
	if err := CheckSubmodules(t.FS, ".", "."); err != nil {
		return err
	}
	return t.walk(func(name string, info fs.FileInfo, body io.Reader) error {
		if body == nil {
			return CheckSubmodules(t.FS, name, name)
		}
		if info.Size() >= MaxPointer {
			return nil
		}
		data, err := io.ReadAll(body)
		if _, pointer := ParsePointer(data); pointer {
			return fmt.Errorf("%q is only a pointer to a file in git LFS", name)
		}
		return err
	})
}

// CheckSubmodules returns an error if the .gitmodules of the folder top names an empty
// folder inside dir. Only those of its submodules matter that lie there.
func CheckSubmodules(fsys fs.FS, top, dir string) error {
	data, err := fs.ReadFile(fsys, path.Join(top, ".gitmodules"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	setting := regexp.MustCompile(`(?im)^\s*path\s*=[ \t]*(?:"([^"\n]*)"|([^#;\n]*))`)
	for _, match := range setting.FindAllStringSubmatch(string(data), -1) {
		name := path.Join(top, match[1]+strings.TrimSpace(match[2]))
		if dir != "." && !strings.HasPrefix(name+"/", dir+"/") {
			continue
		}
		// An entry may outlive its submodule, so a folder that is absent is no fault.
		entries, err := fs.ReadDir(fsys, name)
		if err == nil && (len(entries) == 0 || len(entries) == 1 && entries[0].Name() == ".git") {
			return fmt.Errorf("its submodule %q is an empty folder", name)
		}
	}
	return nil
}
