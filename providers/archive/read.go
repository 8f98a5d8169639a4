package archive

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"

	"simmer/internal/archives"
	"simmer/providers"
	"simmer/providers/host"
)

// These limits are listed in docs/reference/limits.md.
const (
	maxEntries = 1_000_000
	maxBytes   = 64 << 30
	maxWindow  = 256 << 20 // of zstd
	maxTarget  = 4096
)

// An entry is one member of an archive, with its name as the archive has it.
type entry struct {
	Name    string
	Kind    host.Kind
	Hard    bool   // a Regular entry that is another name of Target
	Target  string // of a link
	Mode    uint32
	ModTime int64
	// Its content, in the reader's scratch file.
	Offset, Size int64
	Hash         string
}

// A reader unpacks the content of all of an archive's files into one scratch file.
type reader struct {
	ctx     context.Context
	scratch providers.Scratch
	plain   archives.Member
	bodies  providers.ScratchFile
	size    int64
	entries []entry
}

// Write adds to the scratch file, within the limits.
func (r *reader) Write(p []byte) (int, error) {
	if r.ctx.Err() != nil { // the holes of a sparse file come without any read
		return 0, context.Cause(r.ctx)
	}
	r.size += int64(len(p))
	if r.size > maxBytes {
		return 0, fmt.Errorf("it holds more than %d GiB", maxBytes>>30)
	}
	return r.bodies.Write(p)
}

func (r *reader) read(file io.Reader) (err error) {
	if r.bodies, err = r.scratch.NewFile(); err != nil {
		return err
	}
	return archives.Walker{Window: maxWindow, Trailer: maxBytes, Whole: r.spool, Plain: r.plain}.Walk(r.ctx, file, r.add)
}

func (r *reader) spool(file io.Reader) (io.ReaderAt, int64, error) {
	whole, err := r.scratch.NewFile()
	if err != nil {
		return nil, 0, err
	}
	size, err := io.Copy(whole, file)
	return whole, size, err
}

func (r *reader) add(m archives.Member) (err error) {
	if len(r.entries) == maxEntries {
		return fmt.Errorf("it has more than %d entries", maxEntries)
	}
	e := entry{Name: m.Name, Kind: host.Device, Hard: m.Hard, Target: m.Target, Mode: uint32(m.Mode.Perm())}
	switch m.Mode.Type() {
	case 0:
		e.Kind = host.Regular
	case fs.ModeDir:
		e.Kind = host.Folder
	case fs.ModeSymlink:
		e.Kind = host.Symlink
	}
	if e.Kind == host.Regular && !e.Hard {
		h := sha256.New()
		e.Offset, e.ModTime = r.size, m.Modified.Unix()
		if e.Size, err = io.Copy(io.MultiWriter(r, h), m.Body); err != nil {
			return err
		}
		e.Hash = "sha256:" + hex.EncodeToString(h.Sum(nil))
	}
	r.entries = append(r.entries, e)
	return nil
}
