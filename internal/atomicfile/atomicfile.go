// Package atomicfile writes the files that commands produce, such as plans and
// secrets, so that a reader or a crash finds the old one or the new one whole.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path with what fill writes. A path that is not a regular
// file, such as /dev/stdout, is written into.
func Write(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	if err := write(path, mode, fill); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// WriteText is Write for text that is at hand.
func WriteText(path string, mode fs.FileMode, text string) error {
	return Write(path, mode, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

func write(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	pour := func(f *os.File) error {
		w := bufio.NewWriter(f)
		if err := fill(w); err != nil {
			return err
		}
		return w.Flush()
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return errors.Unwrap(err)
		}
		return errors.Join(pour(f), f.Close())
	}
	if behind, err := filepath.EvalSymlinks(path); err == nil {
		path = behind
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".simmer-*")
	if err != nil {
		return errors.Unwrap(err)
	}
	if err = errors.Join(pour(f), f.Chmod(mode), f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	_ = dir.Sync() // not every file system can sync a folder
	return dir.Close()
}
