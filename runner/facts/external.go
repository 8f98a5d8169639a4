package facts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"simmer/internal/datafile"
	"simmer/internal/diag"
	"simmer/internal/value"
)

// MachineDirs returns the usual facts.d folders, lowest first: Facter's, simmer's
// and, except for root, the user's own.
func MachineDirs() []string {
	dirs := []string{"/opt/puppetlabs/facter/facts.d", "/etc/puppetlabs/facter/facts.d", "/etc/facter/facts.d", "/etc/simmer/facts.d"}
	if config, err := os.UserConfigDir(); err == nil && os.Geteuid() != 0 {
		dirs = append(dirs, filepath.Join(config, "simmer", "facts.d"))
	}
	return dirs
}

// A loader collects external facts, the later replacing the earlier.
type loader struct {
	facts    *value.Map
	problems diag.List
	parser   *datafile.Reader
}

// loadExternal returns every fact that is not built in.
func loadExternal(ctx context.Context, o Options, parser *datafile.Reader) (*value.Map, error) {
	l := loader{facts: &value.Map{}, parser: parser}
	if o.Cookbooks != nil {
		for _, folder := range o.Cookbooks() {
			if o.Given != nil {
				folder.OnDisk = ""
			}
			l.folder(ctx, folder, folder.Dir, false)
		}
	}
	if o.Given == nil {
		for _, dir := range o.MachineDirs {
			l.folder(ctx, Folder{FS: os.DirFS(dir), Dir: ".", OnDisk: dir}, dir, os.Geteuid() != 0)
		}
	}
	if err := l.problems.Err(); err != nil {
		if ctx.Err() != nil {
			return nil, fmt.Errorf("cannot load facts.d: %w", context.Cause(ctx))
		}
		return nil, err
	}
	for name, v := range o.Given.All() {
		l.facts.Set(name, v)
	}
	return l.facts, nil
}

// folder loads f's files in name order. Errors call the folder shown. If it is
// optional, what the user may not read is skipped.
func (l *loader) folder(ctx context.Context, f Folder, shown string, optional bool) {
	report := func(file string, err error) {
		var cause *fs.PathError
		switch {
		case optional && errors.Is(err, fs.ErrPermission):
		case errors.As(err, &cause):
			l.problems.Add(diag.New(diag.Pos{File: file}, "cannot read facts", "The system says: %v.", cause.Err).
				WithHint("Make it readable, or remove it."))
		default:
			l.problems.Add(err)
		}
	}
	entries, err := fs.ReadDir(f.FS, f.Dir)
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		report(shown, err)
	}
	for _, entry := range entries {
		if isLeftover(entry.Name()) {
			continue
		}
		file := path.Join(shown, entry.Name())
		v, err := l.readFacts(ctx, f, entry.Name(), file)
		if err == nil && v.Kind() != value.MapKind && !v.IsNull() {
			err = diag.New(v.Origin, "invalid facts", "Facts must be a dict of names and values, not a %s.", v.Kind()).
				WithHint(`Write them as {"name": "value"}.`)
		}
		report(file, err)
		for name, fact := range v.Map().All() {
			l.facts.Set(strings.ToLower(name), fact) // as in Facter
		}
	}
}

// isLeftover reports whether name is hidden, or a copy left by an editor or a
// package manager.
func isLeftover(name string) bool {
	switch ext := path.Ext(name); ext {
	case ".bak", ".orig", ".old", ".rej", ".swp", ".rpmnew", ".rpmsave", ".pacnew", ".pacsave":
		return true
	default:
		return name[0] == '.' || name[0] == '#' || strings.HasSuffix(name, "~") || strings.HasPrefix(ext, ".dpkg-")
	}
}

// readFacts returns null for a file that is neither data nor a program to run.
func (l *loader) readFacts(ctx context.Context, f Folder, name, shown string) (value.Value, error) {
	file := path.Join(f.Dir, name)
	info, err := fs.Stat(f.FS, file)
	if err != nil || !info.Mode().IsRegular() {
		return value.Value{}, err
	}
	parse := l.parser.Parse
	switch strings.ToLower(path.Ext(name)) {
	case ".json", ".yaml", ".yml":
	case ".txt":
		parse = parsePairs
	default:
		if f.OnDisk == "" || info.Mode()&0o111 == 0 {
			return value.Value{}, nil
		}
		output, err := run(ctx, filepath.Join(f.OnDisk, name), shown, programLimit)
		if err != nil {
			return value.Value{}, err
		}
		return parseOutput(shown, output)
	}
	opened, err := f.FS.Open(file)
	if err != nil {
		return value.Value{}, err
	}
	data, err := io.ReadAll(io.LimitReader(opened, value.MaxFileSize+1))
	if err := errors.Join(err, opened.Close()); err != nil {
		return value.Value{}, err
	}
	return parse(shown, data)
}

// parsePairs reads name=value lines. Values are strings, as in Facter.
func parsePairs(file string, data []byte) (value.Value, error) {
	text, err := diag.Text(file, data)
	if err != nil {
		return value.Value{}, err
	}
	if len(data) > value.MaxFileSize || strings.Count(text, "\n") > value.MaxItems {
		return value.Value{}, value.TooMany(diag.At(file, 1, 0))
	}
	pairs, number := &value.Map{}, 0
	for line := range strings.Lines(text) {
		number++
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		name, fact, ok := strings.Cut(line, "=")
		if !ok || name == "" {
			return value.Value{}, diag.New(diag.At(file, number, 0), "invalid facts", "The line is not of the form name=value.").
				WithHint("Write one name=value on each line. A comment starts with #, and a program's messages go to stderr.")
		}
		pairs.Set(strings.TrimSpace(name), value.String(strings.TrimSpace(fact)).At(diag.At(file, number, 0)))
	}
	return pairs.Value(), nil
}

// parseOutput reads what a program printed, in the format that its first line has.
func parseOutput(program string, output []byte) (value.Value, error) {
	file := program + " (output)"
	for line := range strings.Lines(diag.Decode(output)) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		name, _, _ := strings.Cut(line, "=")
		switch {
		case line[0] == '{':
			if v, err := value.ParseJSON(file, output); err == nil {
				return v, nil
			}
			return datafile.YAML(file, output)
		case strings.HasPrefix(line, "---"), strings.Contains(name, ": "), strings.HasSuffix(name, ":"):
			return datafile.YAML(file, output)
		}
		break
	}
	return parsePairs(file, output)
}
