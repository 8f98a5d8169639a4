// Package archives reads the members of a zip file, or of a tar file that is plain or
// compressed with gzip, bzip2, xz or zstd. It goes by content, and checks no names.
package archives

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// These errors say that not even a first member was found. A file that ends after one gives io.ErrUnexpectedEOF.
var (
	ErrEmpty   = errors.New("it is empty")
	ErrUnknown = errors.New("it is not a zip file, nor a whole tar file that is plain or compressed with gzip, bzip2, xz or zstd")
)

// A Member is one entry, with its name as the archive has it.
type Member struct {
	Name string
	// Mode has permissions, and no type but fs.ModeDir, fs.ModeSymlink or fs.ModeIrregular.
	Mode     fs.FileMode
	Hard     bool   // a file that is another name of Target
	Target   string // of a link
	Modified time.Time
	Body     io.Reader // good until the visit ends
}

// A Walker reads archives within its limits.
type Walker struct {
	Window  uint64 // the most memory that a zstd stream may ask for
	Trailer int64  // the most bytes to read after a tar file's end
	// Whole makes a zip file, which is read from its end, seekable. rest is all of it.
	Whole func(rest io.Reader) (file io.ReaderAt, size int64, err error)
	// Plain, if it has a name, is the one member of a compressed file that holds no tar file.
	Plain Member
}

// PlainName returns the name that a compressed file has once it is unpacked, such as dump.sql
// for dump.sql.gz. It is empty if the file is not named like one, or is named like a tar file.
func PlainName(file string) string {
	ending := path.Ext(file)
	name := strings.TrimSuffix(path.Base(file), ending)
	if !slices.Contains([]string{".gz", ".bz2", ".xz", ".zst"}, ending) || path.Ext(name) == ".tar" {
		return ""
	}
	return name
}

const blockSize = 512 // of a tar file

// isTarHeader reports whether block starts a tar file that has a member.
func isTarHeader(block []byte) bool {
	if len(block) < blockSize {
		return false
	}
	if string(block[257:262]) == "ustar" {
		return true
	}
	_, err := tar.NewReader(bytes.NewReader(block)).Next() // the oldest format has only its checksum
	return err == nil || errors.Is(err, tar.ErrInsecurePath)
}

// Walk calls visit for each member in order, until that fails or ctx ends.
func (w Walker) Walk(ctx context.Context, file io.Reader, visit func(Member) error) (err error) {
	in := bufio.NewReaderSize(file, 64<<10)
	start, _ := in.Peek(blockSize) // a shorter file is judged by what it has
	starts := func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }
	var stream io.Reader
	switch {
	case len(start) == 0:
		return ErrEmpty
	case isTarHeader(start), len(bytes.Trim(start, "\x00")) == 0:
		return w.tar(&meter{ctx: ctx, r: in}, visit)
	case starts("PK\x03\x04"), starts("PK\x05\x06"):
		return w.zip(ctx, in, visit)
	case starts("\x1f\x8b"):
		stream, err = gzip.NewReader(in)
	case starts("BZh"):
		stream = bzip2.NewReader(in)
	case starts("\xfd7zXZ\x00"):
		stream, err = xz.NewReader(in)
	case starts("\x28\xb5\x2f\xfd"), starts("\x50\x2a\x4d\x18"): // pzstd opens with a frame to skip
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(w.Window)); err == nil {
			defer decoder.Close()
			stream = decoder
		}
	default: // a zip file may follow a program that unpacks or launches it
		if err = w.zip(ctx, in, visit); errors.Is(err, zip.ErrFormat) {
			return ErrUnknown
		}
		return err
	}
	if err != nil {
		return err
	}
	return w.decompressed(ctx, stream, visit)
}

func (w Walker) decompressed(ctx context.Context, stream io.Reader, visit func(Member) error) error {
	if w.Plain.Name == "" {
		return w.tar(&meter{ctx: ctx, r: stream}, visit)
	}
	in := bufio.NewReader(stream)
	start, err := in.Peek(blockSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	body := &meter{ctx: ctx, r: in}
	if isTarHeader(start) {
		return w.tar(body, visit)
	}
	w.Plain.Body = body
	return visit(w.Plain)
}

// zerosOnly takes the rest of a tar file that has no members.
type zerosOnly struct{}

func (zerosOnly) Write(p []byte) (int, error) {
	if len(bytes.Trim(p, "\x00")) > 0 {
		return 0, ErrUnknown
	}
	return len(p), nil
}

// A meter counts what is read, until its context ends.
type meter struct {
	ctx  context.Context
	r    io.Reader
	n    int64
	name string // of the member to blame for an error, if r is only one
}

func (m *meter) Read(p []byte) (int, error) {
	if m.ctx.Err() != nil {
		return 0, context.Cause(m.ctx)
	}
	n, err := m.r.Read(p)
	m.n += int64(n)
	if m.name != "" && err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("entry %q: %w", m.name, err)
	}
	return n, err
}

func (w Walker) tar(stream *meter, visit func(Member) error) error {
	for members, first := tar.NewReader(stream), true; ; first = false {
		before := stream.n
		h, err := members.Next()
		switch {
		case errors.Is(err, io.EOF) && stream.n-before < 512:
			return io.ErrUnexpectedEOF // it lacks its closing block, so may have lost entries too
		case errors.Is(err, io.EOF) && first: // a disk image starts with zeros too
			_, err = io.Copy(zerosOnly{}, io.LimitReader(stream, w.Trailer))
			return err
		case errors.Is(err, io.EOF):
			// A compressor checks its sum only at the end of the stream.
			_, err = io.Copy(io.Discard, io.LimitReader(stream, w.Trailer))
			return err
		case first && (errors.Is(err, tar.ErrHeader) || errors.Is(err, io.ErrUnexpectedEOF)):
			return ErrUnknown
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return err
		}
		m := Member{Name: h.Name, Mode: fs.FileMode(h.Mode & 0o777), Target: h.Linkname, Modified: h.ModTime, Body: members}
		switch h.Typeflag {
		case tar.TypeXGlobalHeader:
			continue
		case tar.TypeReg, tar.TypeGNUSparse, tar.TypeCont:
		case tar.TypeLink:
			m.Hard = true
		case tar.TypeDir:
			m.Mode |= fs.ModeDir
		case tar.TypeSymlink:
			m.Mode |= fs.ModeSymlink
		default:
			m.Mode |= fs.ModeIrregular
		}
		if err := visit(m); err != nil {
			return err
		}
	}
}

func (w Walker) zip(ctx context.Context, rest io.Reader, visit func(Member) error) error {
	file, size, err := w.Whole(rest)
	if err != nil {
		return err
	}
	members, err := zip.NewReader(file, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	for _, f := range members.File {
		if err := visitZipped(ctx, f, visit); err != nil {
			return err
		}
	}
	return nil
}

func visitZipped(ctx context.Context, f *zip.File, visit func(Member) error) error {
	const encrypted, madeOnFAT, longestTarget = 1, 0, 4096
	if f.Flags&encrypted != 0 {
		return fmt.Errorf("entry %q: it is encrypted", f.Name)
	}
	body, err := f.Open()
	if err != nil {
		return fmt.Errorf("entry %q: %w", f.Name, err)
	}
	defer func() { _ = body.Close() }()
	m := Member{Name: f.Name, Modified: f.Modified, Body: &meter{ctx: ctx, r: body, name: f.Name}}
	kind, perm := f.Mode().Type(), f.Mode().Perm()
	if f.CreatorVersion>>8 == madeOnFAT { // some Windows tools part names with backslashes
		if m.Name = strings.ReplaceAll(m.Name, `\`, "/"); strings.HasSuffix(m.Name, "/") {
			kind, perm = fs.ModeDir, 0o755
		}
	}
	switch {
	case kind == fs.ModeSymlink:
		target, err := io.ReadAll(io.LimitReader(m.Body, longestTarget))
		if err != nil {
			return err
		}
		m.Target = string(target)
	case kind != 0 && kind != fs.ModeDir:
		kind = fs.ModeIrregular
	}
	switch { // its maker may have recorded no permissions
	case kind == fs.ModeDir && perm&0o100 == 0:
		perm = 0o755
	case perm == 0:
		perm = 0o644
	}
	m.Mode = kind | perm
	return visit(m)
}
