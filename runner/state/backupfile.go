package state

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"

	"golang.org/x/sys/unix"

	"simmer/providers/host"
)

// A backup's file is the Backup as a line of JSON, the content without its holes, and
// a line with the SHA-256 of both. Those of the first release have no holes and no sum.

func sumLine(h hash.Hash) []byte { return fmt.Appendf(nil, "\nsha256:%x\n", h.Sum(nil)) }

// data returns the stretches of the content that lie between its holes.
func (b *Backup) data() (extents []host.Extent, length int64) {
	at := int64(0)
	for _, hole := range append(b.Holes[:len(b.Holes):len(b.Holes)], host.Extent{Offset: b.Size}) {
		if hole.Offset > at {
			extents = append(extents, host.Extent{Offset: at, Length: hole.Offset - at})
			length += hole.Offset - at
		}
		at = hole.End()
	}
	return extents, length
}

// writeBackup writes the file of b, whose content may be nil.
func writeBackup(w *bufio.Writer, b Backup, content *host.File) error {
	header, err := encodeLines([]Backup{b})
	if err != nil {
		return err
	}
	h := sha256.New()
	summed := io.MultiWriter(w, h)
	if _, err := summed.Write(header); err != nil {
		return err
	}
	extents, _ := b.data()
	for _, e := range extents {
		content.MoveTo(e.Offset)
		_, err := io.CopyN(summed, content, e.Length)
		if errors.Is(err, io.EOF) {
			return host.ErrChanged
		}
		if err != nil {
			return err
		}
	}
	if _, err := w.Write(sumLine(h)); err != nil {
		return err
	}
	return w.Flush()
}

func damagedBackup(f backupFile) error {
	return fmt.Errorf("the backup %s is cut off or altered", f.path())
}

// read reads a backup's first line.
func (s *Backups) read(f backupFile) (Backup, error) {
	b := Backup{Version: f.version, Original: f.original(), file: f}
	r, err := s.store.machine.OpenFile(f.path(), unix.O_RDONLY, 0)
	if err != nil {
		return b, err
	}
	defer func() { _ = r.Close() }()
	header, err := bufio.NewReader(r).ReadBytes('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return b, fmt.Errorf("cannot read the backup %s: %w", f.path(), err)
	}
	if err != nil || json.Unmarshal(header, &b) != nil || b.Kind == host.Absent {
		return b, damagedBackup(f)
	}
	b.start = int64(len(header))
	if !f.unchecked() {
		return b, nil
	}
	info, err := r.Stat()
	b.Size = info.Size - b.start
	return b, err
}

// Verify reads all of a backup, and fails unless it is as it was written.
func (s *Backups) Verify(b Backup) error {
	r, err := s.open(b)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, r)
	return errors.Join(err, r.Close())
}

// Content streams what a file held. The last read fails if the backup is damaged.
func (s *Backups) Content(b Backup) host.Content {
	return host.Content{Size: b.Size, Holes: b.Holes, Stream: func() (io.ReadCloser, error) {
		r, err := s.open(b)
		if err != nil {
			return nil, err
		}
		var parts []io.Reader
		at := int64(0)
		for _, hole := range b.Holes {
			parts = append(parts, io.LimitReader(r, hole.Offset-at), io.LimitReader(zeros{}, hole.Length))
			at = hole.End()
		}
		return struct {
			io.Reader
			io.Closer
		}{io.MultiReader(append(parts, r)...), r}, nil
	}}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

// A backupReader gives a backup's stored bytes, and checks the sum that follows them.
type backupReader struct {
	*host.File
	of   backupFile
	left int64
	sum  hash.Hash
	end  error // once it is known
}

func (s *Backups) open(b Backup) (*backupReader, error) {
	f, err := s.store.machine.OpenFile(b.file.path(), unix.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	r := &backupReader{File: f, of: b.file, sum: sha256.New()}
	_, r.left = b.data()
	if _, err := io.CopyN(r.sum, f, b.start); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return r, nil
}

func (r *backupReader) Read(p []byte) (int, error) {
	if r.left == 0 && r.end == nil {
		r.end = r.check()
	}
	if r.end != nil {
		return 0, r.end
	}
	n, err := r.File.Read(p[:min(int64(len(p)), r.left)])
	r.sum.Write(p[:n])
	r.left -= int64(n)
	if errors.Is(err, io.EOF) {
		err = damagedBackup(r.of)
	}
	return n, err
}

// check returns io.EOF if all is well.
func (r *backupReader) check() error {
	if r.of.unchecked() {
		return io.EOF
	}
	want := sumLine(r.sum)
	have, err := io.ReadAll(io.LimitReader(r.File, int64(len(want))+1))
	if err != nil {
		return err
	}
	if !bytes.Equal(have, want) {
		return damagedBackup(r.of)
	}
	return io.EOF
}
