package importer

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"os"
	"path"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// maxCode bounds a file that is translated. It is listed in docs/reference/limits.md.
const maxCode = 2 << 20

// A File is one that is read or written.
type File struct {
	Name string // with slashes, from the top of its tree
	Data []byte // nil for a source so large that it can only be copied
	Mode fs.FileMode
	// From names the source that a written file was made of, if there is just one.
	From string

	large *largeFile
}

// A largeFile stays on disk, and is copied from there.
type largeFile struct{ path, hash string }

// mostHeldOf returns the size up to which a file is read into memory. The importers look into data files too.
func mostHeldOf(name string) int64 {
	switch path.Ext(name) {
	case ".json", ".yaml", ".yml", ".eyaml":
		return value.MaxFileSize
	}
	return maxCode
}

// Code returns the text of a file that is to be translated.
func (f File) Code() (string, error) {
	if f.large != nil || len(f.Data) > maxCode {
		return "", diag.New(diag.At(f.Name, 1, 0), "limit exceeded", "The file is larger than the %d MiB that can be translated.", maxCode>>20).
			WithHint("Split it, or move what is only data to files/, and import again.")
	}
	return diag.UTF8Text(f.Name, f.Data)
}

// IsEmpty reports whether the file has no bytes.
func (f File) IsEmpty() bool { return f.large == nil && len(f.Data) == 0 }

// CopyTo returns a copy of a source, to be written under a name.
func (f File) CopyTo(name string) File {
	f.Name, f.From = name, f.Name
	return f
}

func (f File) open() (io.ReadCloser, error) {
	if f.large != nil {
		return os.Open(f.large.path)
	}
	return io.NopCloser(bytes.NewReader(f.Data)), nil
}

func (f File) hash() string {
	if f.large != nil {
		return f.large.hash
	}
	sum := sha256.Sum256(f.Data)
	return hex.EncodeToString(sum[:])
}

// hashOf takes the results of opening a file, and returns its hash. It closes the file.
func hashOf(file *os.File, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }() // it is only read
	h := sha256.New()
	_, err = io.Copy(h, file)
	return hex.EncodeToString(h.Sum(nil)), err
}
