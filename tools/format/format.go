// Package format lays Starlark out in one way, with buildifier's printer. It moves
// nothing, since the order of loads and arguments has a meaning in a cookbook.
package format

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bazelbuild/buildtools/build"

	"simmer/internal/atomicfile"
	"simmer/internal/diag"
	"simmer/internal/eval"
)

// Source returns a file formatted. It keeps CRLF line endings, a byte order mark and the encoding.
func Source(name string, data []byte) ([]byte, error) {
	text, err := diag.UTF8Text(name, data)
	if err != nil {
		return nil, err
	}
	if _, err := eval.Parse(name, text); err != nil {
		faults := diag.From(err)
		faults.Quote(func(string) string { return text })
		return nil, faults
	}
	tree, err := build.ParseDefault(name, []byte(strings.ReplaceAll(text, "\r\n", "\n")))
	var out string
	if err == nil {
		out = string(build.FormatWithoutRewriting(tree))
	}
	// The printer has a parser of its own, and whatever the two disagree on must not change.
	if err != nil || eval.Reparse(name, out).Shape() != eval.Reparse(name, text).Shape() {
		return nil, diag.New(diag.Pos{File: name}, "cannot format file", "Formatting could change its meaning, so it is left as it is.").
			WithHint("The file is valid. Look for an unusual literal or line continuation.")
	}
	if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, "\r") {
		out = strings.ReplaceAll(out, "\n", "\r\n")
	}
	if out == text {
		return data, nil
	}
	return diag.Encode(out, data)
}

// A Change is a file that is not formatted.
type Change struct {
	File          string
	Before, After []byte
}

// Find returns the Starlark files at or below paths that formatting would change.
// It passes over hidden folders, and a cookbook's files/ and templates/.
func Find(paths ...string) (changes []Change, err error) {
	var faults diag.List
	for _, root := range paths {
		if info, err := os.Stat(root); err == nil && info.IsDir() {
			root += string(filepath.Separator) // so that a link to a folder is entered
		}
		faults.Add(filepath.WalkDir(root, func(path string, e fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case path != root && e.IsDir() && (strings.HasPrefix(e.Name(), ".") || isContent(path)):
				return fs.SkipDir
			case e.IsDir() || path != root && (filepath.Ext(path) != ".star" || !e.Type().IsRegular() || strings.HasPrefix(e.Name(), ".")):
				return nil
			}
			c := Change{File: path}
			if c.Before, err = os.ReadFile(path); err == nil {
				c.After, err = Source(path, c.Before)
			}
			faults.Add(err)
			if err == nil && !bytes.Equal(c.Before, c.After) {
				changes = append(changes, c)
			}
			return nil
		}))
	}
	return changes, faults.Err()
}

func isContent(folder string) bool {
	name := filepath.Base(folder)
	return (name == "files" || name == "templates") && filepath.Base(filepath.Dir(filepath.Dir(folder))) == "cookbooks"
}

// Save writes the formatted file in place of the other, with its mode.
func (c Change) Save() error {
	info, err := os.Stat(c.File)
	if err != nil {
		return fmt.Errorf("cannot format %s: %w", c.File, errors.Unwrap(err))
	}
	return atomicfile.WriteText(c.File, info.Mode().Perm(), string(c.After))
}
