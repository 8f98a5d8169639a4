package tree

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
	"os"
	"path"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// Unpack makes the folder dir from a zip file, or a tar file that is plain or compressed
// with gzip, bzip2, xz or zstd. It refuses one that is cut off, that holds more than limit
// bytes, or whose names or links lead outside it. After an error the caller removes dir.
func Unpack(ctx context.Context, file, dir string, limit int64) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	err = fill(dir, limit, func(w *writer) error { return w.unpack(ctx, f) })
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, zip.ErrFormat) {
		return errors.New("it is cut off or damaged")
	}
	return err
}

func (w *writer) unpack(ctx context.Context, f *os.File) (err error) {
	in := bufio.NewReader(f)
	start, _ := in.Peek(512) // a shorter file is judged by what it has
	starts := func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }
	var stream io.Reader = in
	switch {
	case len(start) == 512 && string(start[257:262]) == "ustar":
	case starts("PK\x03\x04"):
		return w.zip(ctx, f)
	case starts("\x1f\x8b"):
		stream, err = gzip.NewReader(in)
	case starts("BZh"):
		stream = bzip2.NewReader(in)
	case starts("\xfd7zXZ\x00"):
		stream, err = xz.NewReader(in)
	case starts("\x28\xb5\x2f\xfd"):
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20)); err == nil {
			defer decoder.Close()
			stream = decoder
		}
	default:
		err = errors.New("it is not a tar or zip file")
	}
	if err != nil {
		return err
	}
	return w.tar(&meter{ctx: ctx, r: stream})
}

// A meter counts what is read, until its context ends.
type meter struct {
	ctx context.Context
	r   io.Reader
	n   int64
}

func (m *meter) Read(p []byte) (int, error) {
	if m.ctx.Err() != nil {
		return 0, context.Cause(m.ctx)
	}
	n, err := m.r.Read(p)
	m.n += int64(n)
	return n, err
}

func (w *writer) tar(stream *meter) error {
	for members := tar.NewReader(stream); ; {
		before := stream.n
		h, err := members.Next()
		switch {
		case errors.Is(err, io.EOF) && stream.n-before < 512:
			return io.ErrUnexpectedEOF // without its closing block it may have lost entries too
		case errors.Is(err, io.EOF):
			_, err = io.Copy(io.Discard, io.LimitReader(stream, w.limit)) // a compressor's sum comes last
			return err
		case err != nil && !errors.Is(err, tar.ErrInsecurePath): // add checks names
			return err
		}
		switch h.Typeflag {
		case tar.TypeXGlobalHeader:
		case tar.TypeSymlink:
			err = w.add(h.Name, fs.ModeSymlink, strings.NewReader(h.Linkname))
		case tar.TypeLink:
			err = w.hardLink(h)
		default:
			err = w.add(h.Name, h.FileInfo().Mode(), members)
		}
		if err != nil {
			return err
		}
	}
}

func (w *writer) hardLink(h *tar.Header) error {
	earlier, err := w.root.Open(path.Clean(h.Linkname))
	if err != nil {
		return fmt.Errorf("its link %q leads outside it, to %q", h.Name, h.Linkname)
	}
	return errors.Join(w.add(h.Name, h.FileInfo().Mode().Perm(), earlier), earlier.Close())
}

func (w *writer) zip(ctx context.Context, f *os.File) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	members, err := zip.NewReader(f, info.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	for _, member := range members.File {
		const madeOnFAT = 0
		name, mode := member.Name, member.Mode()
		if member.CreatorVersion>>8 == madeOnFAT { // some Windows tools part names with backslashes
			if name = strings.ReplaceAll(name, `\`, "/"); strings.HasSuffix(name, "/") {
				mode = fs.ModeDir
			}
		}
		body, err := member.Open()
		if err == nil {
			err = errors.Join(w.add(name, mode, &meter{ctx: ctx, r: body}), body.Close())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
