package settings

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"simmer/internal/datafile"
	"simmer/internal/diag"
	"simmer/internal/value"
)

// WithConfig returns v with the settings of the machine's config file, which need not be
// there unless it is required.
func (v Values) WithConfig(path string, required bool) (Values, error) {
	return v.withFile(path, ConfigFile, required)
}

// WithRepo returns v with the settings of the simmer.yaml in dir, in place of those of any
// other repo. For "" it returns those of no repo.
func (v Values) WithRepo(dir string) (Values, error) {
	if v.machine != nil {
		v = *v.machine
	}
	if dir == "" {
		return v, nil
	}
	with, err := v.withFile(filepath.Join(dir, "simmer.yaml"), RepoFile, false)
	with.machine = &v
	return with, err
}

// withFile reads a YAML map of settings.
func (v Values) withFile(path string, source Source, required bool) (Values, error) {
	data, err := read(path)
	if !required && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)) {
		return v, nil
	}
	if err != nil {
		return v, fmt.Errorf("cannot read the config file: %w", err)
	}
	doc, err := datafile.YAMLKeepingWords(path, data)
	if err == nil && !doc.IsNull() && doc.Kind() != value.MapKind {
		err = diag.New(doc.Origin, "wrong shape", "A config file is a map, not a %s.", doc.Kind()).
			WithHint("Write one setting a line, such as: node: web1")
	}
	faults := diag.From(err)
	v = v.clone()
	for key, entry := range doc.Map().All() {
		if source != RepoFile || key != "cookbooks" && key != "inputs" { // those are runner/fetch's to read
			faults.Add(v.setKey(key, entry, source, path))
		}
	}
	faults.Quote(func(string) string {
		text, _ := diag.Text(path, data) // one that is not text has no line to show
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			if strings.ContainsAny(line, "@?") || strings.Contains(line, "report_url") {
				lines[i] = "" // a URL may hold credentials, even a mistyped one
			}
		}
		return strings.Join(lines, "\n")
	})
	return v, faults.Err()
}

// lookup returns the setting that a key stands for, in this command or else in any other.
func (v Values) lookup(key string, pos diag.Pos) (*Setting, error) {
	name := strings.ReplaceAll(key, "_", "-")
	matches := func(s *Setting) bool { return s.Name == name && s.hasKey() }
	known := slices.Concat(v.taken, v.declared)
	if !slices.ContainsFunc(known, matches) && v.known != nil {
		known = v.known()
	}
	var keys []string
	for _, s := range known {
		if matches(s) {
			return s, nil
		}
	}
	for _, s := range known {
		if s.hasKey() {
			keys = append(keys, s.Key())
		}
	}
	slices.Sort(keys)
	return nil, diag.New(pos, "unknown setting", "There is no setting %q.", key).
		WithHint(diag.Choices(key, slices.Compact(keys)))
}

func (v Values) setKey(key string, entry value.Value, source Source, path string) error {
	s, err := v.lookup(key, entry.Origin)
	switch {
	case err != nil:
		return err
	case source == RepoFile && s.Is(Machine):
		return diag.New(entry.Origin, "setting is not the repo's", "A repo cannot set %q.", key).
			WithHint("Set it with --" + s.Name + ", or in the machine's config file.")
	case !slices.Contains(v.taken, s):
		return nil
	case entry.Kind() == value.MapKind || entry.Kind() == value.ListKind && !s.takesList():
		return diag.New(entry.Origin, "invalid setting", "%s cannot be a %s.", key, entry.Kind()).
			WithHint("Write it as it would follow --" + s.Name + ".")
	case v.Source(s.Name) != Default || entry.IsNull():
		return nil
	}
	return v.set(s, s.asTyped(entry, path), source, entry.Origin)
}

func (s *Setting) takesList() bool { return s.Is(List) || strings.HasSuffix(s.typeName(), "Slice") }

// asTyped returns an entry of the file at path as it would follow s's flag.
func (s *Setting) asTyped(entry value.Value, path string) string {
	text, folder := strings.Join(entry.Strings(), ","), filepath.Dir(path)
	switch {
	case s.typ.Kind() == reflect.Bool: // only here do YAML's yes, no, on and off mean true and false
		if word, _ := datafile.YAML(path, []byte(text)); word.Kind() == value.BoolKind {
			return strconv.FormatBool(word.Bool())
		}
	case s.Is(Path):
		paths := entry.Strings()
		for i, path := range paths {
			if !filepath.IsAbs(path) && path != "" && !s.meantAsURL(folder, path) {
				paths[i] = filepath.Join(folder, path)
			}
		}
		return strings.Join(paths, ",")
	case s.Is(Command) && (strings.HasPrefix(text, "./") || strings.HasPrefix(text, "../")):
		return value.ShellQuote(folder) + "/" + text
	}
	return text
}

// meantAsURL also knows a URL that has lost its colon, whose token an error would quote
// once it was a path.
func (s *Setting) meantAsURL(folder, text string) bool {
	if s.Is(URL) && strings.ContainsAny(text, "@?") {
		_, err := os.Stat(filepath.Join(folder, text))
		return err != nil
	}
	return strings.Contains(text, ":")
}

func read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, value.MaxFileSize+1))
	if len(data) > value.MaxFileSize {
		err = fmt.Errorf("%s is larger than %d MiB", path, value.MaxFileSize>>20)
	}
	return data, err
}
