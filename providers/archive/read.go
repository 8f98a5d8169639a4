package archive

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"simmer/providers"
	"simmer/providers/host"
)

// These limits are listed in docs/content.md.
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
	bodies  providers.ScratchFile
	size    int64
	entries []entry
}

// Write adds to the scratch file, within the limits.
func (r *reader) Write(p []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, context.Cause(r.ctx)
	}
	if r.size += int64(len(p)); r.size > maxBytes {
		return 0, fmt.Errorf("it holds more than %d GiB", maxBytes>>30)
	}
	return r.bodies.Write(p)
}

func (r *reader) read(file io.Reader) (err error) {
	if r.bodies, err = r.scratch.NewFile(); err != nil {
		return err
	}
	in := bufio.NewReaderSize(file, 64<<10)
	start, _ := in.Peek(512) // a shorter file is judged by what it has
	starts := func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }
	var stream io.Reader = in
	switch {
	case len(start) == 0:
		return errors.New("it is empty")
	case len(start) == 512 && string(start[257:262]) == "ustar":
	case starts("PK\x03\x04"), starts("PK\x05\x06"):
		return r.zip(in)
	case starts("\x1f\x8b"):
		stream, err = gzip.NewReader(in)
	case starts("BZh"):
		stream = bzip2.NewReader(in)
	case starts("\xfd7zXZ\x00"):
		stream, err = xz.NewReader(in)
	case starts("\x28\xb5\x2f\xfd"), starts("\x50\x2a\x4d\x18"): // pzstd opens with a frame to skip
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow)); err == nil {
			defer decoder.Close()
			stream = decoder
		}
	}
	if err != nil {
		return err
	}
	return r.tar(stream)
}

// A counter counts the bytes that are written to it.
type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

func (r *reader) tar(stream io.Reader) error {
	var read counter
	for members := tar.NewReader(io.TeeReader(stream, &read)); ; {
		before := read
		h, err := members.Next()
		switch {
		case errors.Is(err, io.EOF) && read-before < 512:
			return io.ErrUnexpectedEOF // it lacks its closing block, so may have lost entries too
		case errors.Is(err, io.EOF):
			// A compressor checks its sum only at the end of the stream.
			_, err = io.Copy(io.Discard, io.LimitReader(stream, maxBytes))
			return err
		case len(r.entries) == 0 && (errors.Is(err, tar.ErrHeader) || errors.Is(err, io.ErrUnexpectedEOF)):
			return errors.New("it is not a zip file, nor a whole tar file that is plain or compressed with gzip, bzip2, xz or zstd")
		case err != nil && !errors.Is(err, tar.ErrInsecurePath): // names are checked later
			return err
		}
		e := entry{Name: h.Name, Target: h.Linkname, Mode: uint32(h.Mode & 0o777)}
		switch h.Typeflag {
		case tar.TypeXGlobalHeader:
			continue
		case tar.TypeReg, tar.TypeGNUSparse, tar.TypeCont:
			e.Kind = host.Regular
		case tar.TypeLink:
			e.Kind, e.Hard = host.Regular, true
		case tar.TypeDir:
			e.Kind = host.Folder
		case tar.TypeSymlink:
			e.Kind = host.Symlink
		default:
			e.Kind = host.Device
		}
		if err := r.add(e, h.ModTime, members); err != nil {
			return err
		}
	}
}

func (r *reader) zip(file io.Reader) error {
	whole, err := r.scratch.NewFile() // a zip file is read from its end
	if err != nil {
		return err
	}
	size, err := io.Copy(whole, file)
	if err != nil {
		return err
	}
	members, err := zip.NewReader(whole, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	for _, member := range members.File {
		if err := r.zipMember(member); err != nil {
			return fmt.Errorf("entry %q: %w", member.Name, err)
		}
	}
	return nil
}

func (r *reader) zipMember(member *zip.File) error {
	const encrypted, madeOnFAT = 1, 0
	if member.Flags&encrypted != 0 {
		return errors.New("it is encrypted")
	}
	body, err := member.Open()
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	e := entry{Name: member.Name, Kind: host.Device, Mode: uint32(member.Mode().Perm())}
	kind := member.Mode().Type()
	if member.CreatorVersion>>8 == madeOnFAT { // some Windows tools part names with backslashes
		name := bytes.ReplaceAll([]byte(e.Name), []byte(`\`), []byte("/"))
		if e.Name = string(name); bytes.HasSuffix(name, []byte("/")) {
			kind, e.Mode = fs.ModeDir, 0o755
		}
	}
	switch kind {
	case 0:
		e.Kind = host.Regular
	case fs.ModeDir:
		e.Kind = host.Folder
	case fs.ModeSymlink:
		target, err := io.ReadAll(io.LimitReader(body, maxTarget))
		if err != nil {
			return err
		}
		e.Kind, e.Target = host.Symlink, string(target)
	}
	if e.Mode == 0 || e.Kind == host.Folder && e.Mode&0o100 == 0 { // its maker recorded none
		if e.Mode = 0o644; e.Kind == host.Folder {
			e.Mode = 0o755
		}
	}
	return r.add(e, member.Modified, body)
}

func (r *reader) add(e entry, modified time.Time, body io.Reader) (err error) {
	if len(r.entries) == maxEntries {
		return fmt.Errorf("it has more than %d entries", maxEntries)
	}
	if e.Kind == host.Regular && !e.Hard {
		h := sha256.New()
		e.Offset, e.ModTime = r.size, modified.Unix()
		if e.Size, err = io.Copy(io.MultiWriter(r, h), body); err != nil {
			return err
		}
		e.Hash = "sha256:" + hex.EncodeToString(h.Sum(nil))
	}
	r.entries = append(r.entries, e)
	return nil
}
