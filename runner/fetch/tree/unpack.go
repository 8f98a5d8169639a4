package tree

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"simmer/internal/archives"
)

// Unpack makes the folder dir from an archive. It refuses one that is cut off, that holds more
// than limit bytes, or whose names or links lead outside it. After an error the caller removes dir.
func Unpack(ctx context.Context, file, dir string, limit int64) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	walker := archives.Walker{Window: 128 << 20, Trailer: limit, Whole: func(io.Reader) (io.ReaderAt, int64, error) {
		size, err := f.Seek(0, io.SeekEnd)
		return f, size, err
	}}
	switch err = fill(dir, limit, func(w *writer) error { return walker.Walk(ctx, f, w.member) }); {
	case errors.Is(err, archives.ErrEmpty), errors.Is(err, archives.ErrUnknown):
		return errors.New("it is not a tar or zip file, or it is cut off")
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, zip.ErrFormat):
		return errors.New("it is cut off or damaged")
	}
	return err
}

func (w *writer) member(m archives.Member) error {
	switch {
	case m.Mode&fs.ModeSymlink != 0:
		return w.add(m.Name, m.Mode, strings.NewReader(m.Target))
	case !m.Hard:
		return w.add(m.Name, m.Mode, m.Body)
	}
	earlier, err := w.root.Open(path.Clean(m.Target))
	if err != nil {
		return fmt.Errorf("its link %q leads outside it, to %q", m.Name, m.Target)
	}
	return errors.Join(w.add(m.Name, m.Mode, earlier), earlier.Close())
}
