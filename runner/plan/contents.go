package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"io/fs"

	"simmer/internal/value"
)

// An Opener gives a new stream of one blob's bytes.
type Opener func() (io.ReadCloser, error)

// Contents finds blobs by their "sha256:..." hash.
type Contents map[string]Opener

// Add reads a blob once to hash it, and returns the value that names it. Any copies get its bytes too.
func (c Contents) Add(open Opener, copies ...io.Writer) (value.Value, error) {
	r, err := open()
	if err != nil {
		return value.Value{}, err
	}
	defer func() { _ = r.Close() }()
	h := sha256.New()
	size, err := io.Copy(io.MultiWriter(append(copies, h)...), r)
	if err != nil {
		return value.Value{}, err
	}
	name := hashName(h)
	c[name] = open
	return value.Blob(name, size), nil
}

// Open streams a blob. If the bytes are no longer those that were hashed, the
// last read fails, so a file edited since the compile is never deployed.
func (c Contents) Open(name string) (io.ReadCloser, error) {
	open, ok := c[name]
	if !ok {
		return nil, fmt.Errorf("cannot find content %s in the plan: %w", name, fs.ErrNotExist)
	}
	r, err := open()
	if err != nil {
		return nil, err
	}
	return &checkedReader{r: r, want: name, h: sha256.New()}, nil
}

type checkedReader struct {
	r    io.ReadCloser
	want string
	h    hash.Hash
}

func (c *checkedReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.h.Write(p[:n])
	if err == io.EOF && hashName(c.h) != c.want {
		return n, fmt.Errorf("cannot use content %s: it has changed since the plan was compiled", c.want)
	}
	return n, err
}

func (c *checkedReader) Close() error { return c.r.Close() }

func hashName(h hash.Hash) string { return "sha256:" + hex.EncodeToString(h.Sum(nil)) }
