package lsp

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"simmer/internal/diag"
	"simmer/providers/builtin"
	"simmer/runner/compile"
	"simmer/runner/cookbook"
	"simmer/tools/check"
	"simmer/tools/doc"
)

// settle is how long typing must pause before the open files are checked.
const settle = 80 * time.Millisecond

// repoOf returns the nearest folder above a file that holds cookbooks/, and the file's
// name from there. Both are "" if there is none.
func repoOf(file string) (root, name string) {
	for root = filepath.Dir(file); file != ""; root = filepath.Dir(root) {
		if info, err := os.Stat(filepath.Join(root, cookbook.Root)); err == nil && info.IsDir() {
			return root, strings.TrimPrefix(file[len(root):], "/")
		}
		if root == "/" {
			break
		}
	}
	return "", ""
}

// input returns a compile's input, in which the editor's text stands for what is on disk.
func (s *server) input(ctx context.Context, root string, documents map[string]string) (compile.Input, error) {
	in, err := s.open(ctx, root)
	edited := unsaved{in.Repo, map[string]string{}}
	for file, text := range documents {
		if name, inside := strings.CutPrefix(file, root+"/"); inside {
			edited.texts[name] = text
		}
	}
	in.Repo = edited
	return in, err
}

func (s *server) keepChecking(ctx context.Context) {
	marked := map[string]bool{}
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.stale:
		}
		for typing := true; typing; {
			select {
			case <-s.stale:
			case <-time.After(settle):
				typing = false
			}
		}
		found := s.checkOpenFiles(ctx)
		for file := range marked {
			if found[file] == nil {
				found[file] = []object{}
			}
		}
		clear(marked)
		for _, file := range slices.Sorted(maps.Keys(found)) {
			if len(found[file]) > 0 {
				marked[file] = true
			}
			s.send(object{"method": "textDocument/publishDiagnostics", "params": object{"uri": uriOf(file), "diagnostics": found[file]}})
		}
	}
}

// checkOpenFiles returns diagnostics by path, with an entry for each open file.
func (s *server) checkOpenFiles(ctx context.Context) map[string][]object {
	documents, found, names := s.snapshot(), map[string][]object{}, map[string][]string{}
	for _, file := range slices.Sorted(maps.Keys(documents)) {
		found[file] = []object{}
		if root, name := repoOf(file); root != "" {
			names[root] = append(names[root], name)
		}
	}
	for root, open := range names {
		in, err := s.input(ctx, root, documents)
		faults := diag.From(err)
		if err == nil {
			faults = check.Files(ctx, in, open)
			s.learn(ctx, root, in)
		}
		for _, d := range faults {
			if !fs.ValidPath(d.Pos.File) || in.Repo == nil || !exists(in.Repo, d.Pos.File) { // it has no file of its own
				d.Pos = diag.Pos{File: open[0]}
			}
			file := filepath.Join(root, d.Pos.File)
			found[file] = append(found[file], diagnostic(root, in.Repo, d))
		}
	}
	return found
}

func exists(files fs.FS, name string) bool {
	info, err := fs.Stat(files, name)
	return err == nil && !info.IsDir()
}

func diagnostic(root string, files fs.FS, d *diag.Diagnostic) object {
	related := []object{}
	for _, note := range d.Notes {
		if fs.ValidPath(note.Pos.File) && exists(files, note.Pos.File) {
			related = append(related, object{"location": location{uriOf(filepath.Join(root, note.Pos.File)), spanOf(files, note.Pos)}, "message": note.Text})
		}
	}
	severity := 1
	if d.Warning {
		severity = 2
	}
	return object{
		"range": spanOf(files, d.Pos), "severity": severity, "source": "simmer", "code": d.Summary,
		"message": strings.TrimSpace(d.Detail + " " + d.Hint), "relatedInformation": related,
	}
}

// spanOf returns the word at a position, or its whole line if the column is unknown.
func spanOf(files fs.FS, pos diag.Pos) span {
	data, _ := fs.ReadFile(files, pos.File) // without it, the span is empty
	number := max(int(pos.Line), 1)
	line := diag.Line(string(data), number)
	start, end := len(line)-len(strings.TrimLeft(line, " \t")), len(line)
	if runes := []rune(line); pos.Col > 0 && int(pos.Col) <= len(runes) {
		start = min(len(string(runes[:pos.Col-1])), len(line))
		for end = start; end < len(line) && (end == start || isWord(line[end])); end++ {
		}
	}
	return span{position{number - 1, units(line[:start])}, position{number - 1, units(line[:end])}}
}

// learn keeps what a repo declares. While it does not load, as in the middle of an
// edit, what it declared last is kept.
func (s *server) learn(ctx context.Context, root string, in compile.Input) {
	in.Providers = builtin.Providers()
	if catalog, err := compile.Describe(ctx, in); err == nil {
		reference := doc.New(catalog, &cobra.Command{Use: "simmer"})
		s.mu.Lock()
		defer s.mu.Unlock()
		s.references[root] = reference
	}
}

func (s *server) reference(ctx context.Context, root string) *doc.Reference {
	known := func() *doc.Reference {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.references[root]
	}
	// If the editor's text does not load, the saved text may.
	for _, documents := range []map[string]string{s.snapshot(), nil} {
		if known() == nil && root != "" {
			if in, err := s.input(ctx, root, documents); err == nil {
				s.learn(ctx, root, in)
			}
		}
	}
	if reference := known(); reference != nil {
		return reference
	}
	catalog, err := doc.BuiltIn(ctx)
	if err != nil {
		return &doc.Reference{}
	}
	return doc.New(catalog, &cobra.Command{Use: "simmer"})
}

// unsaved lays the editor's documents over a repo.
type unsaved struct {
	fs.FS
	texts map[string]string
}

// Open implements fs.FS.
func (u unsaved) Open(name string) (fs.File, error) {
	if text, open := u.texts[name]; open {
		return document{strings.NewReader(text), name}, nil
	}
	return u.FS.Open(name)
}

// Stat implements fs.StatFS.
func (u unsaved) Stat(name string) (fs.FileInfo, error) {
	if text, open := u.texts[name]; open {
		return document{strings.NewReader(text), name}, nil
	}
	return fs.Stat(u.FS, name)
}

// ReadDir implements fs.ReadDirFS, and adds the documents that have never been saved.
func (u unsaved) ReadDir(dir string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(u.FS, dir)
	for name, text := range u.texts {
		if path.Dir(name) == dir && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == path.Base(name) }) {
			entries = append(entries, fs.FileInfoToDirEntry(document{strings.NewReader(text), name}))
		}
	}
	return entries, err
}

// A document is an open file, and its own description.
type document struct {
	*strings.Reader
	name string
}

func (d document) Stat() (fs.FileInfo, error) { return d, nil }
func (d document) Close() error               { return nil }
func (d document) Name() string               { return path.Base(d.name) }
func (d document) Mode() fs.FileMode          { return 0o644 }
func (d document) ModTime() time.Time         { return time.Time{} }
func (d document) IsDir() bool                { return false }
func (d document) Sys() any                   { return nil }
