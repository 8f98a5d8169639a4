package repo

import (
	"io"
	"os"
	"path"

	"simmer/internal/datafile"
	"simmer/internal/diag"
	"simmer/internal/value"
)

// ReadOutside reads a map from a data file that a flag names, wherever it is. It
// may be a pipe, as from a shell's <(...), and is JSON unless named as YAML.
// Diagnostics come with their excerpts.
func ReadOutside(name string) (value.Value, error) {
	return ReadOutsideWith(new(datafile.Reader), name)
}

// ReadOutsideWith is ReadOutside that leaves the file's warnings in parser.
func ReadOutsideWith(parser *datafile.Reader, name string) (value.Value, error) {
	f, err := os.Open(name)
	if err != nil {
		return value.Value{}, unreadable(name, err)
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, value.MaxFileSize+1))
	switch {
	case err != nil:
		return value.Value{}, unreadable(name, err)
	case len(data) > value.MaxFileSize:
		return value.Value{}, tooLarge(name)
	}
	parse := parser.JSON
	if ext := path.Ext(name); ext == ".yaml" || ext == ".yml" {
		parse = parser.YAML
	}
	v, err := parse(name, data)
	if err == nil {
		v, err = WantMap(name, v)
	}
	faults := diag.From(err)
	faults.Quote(func(string) string {
		text, _ := diag.Text(name, data)
		return text
	})
	return v, faults.Err()
}

// WantMap checks that the document of a file is a map. An empty one counts as
// a map without keys.
func WantMap(file string, doc value.Value) (value.Value, error) {
	if doc.IsNull() {
		return value.NewMap(0).Value().At(diag.At(file, 1, 0)), nil
	}
	return doc, Want(doc, "The file", value.MapKind)
}

// Want returns an error unless v, which what names, is null or of the given kind.
func Want(v value.Value, what string, kind value.Kind) error {
	if v.IsNull() || v.Kind() == kind {
		return nil
	}
	hint := ""
	switch kind {
	case value.ListKind:
		hint = "Write it as [...]."
	case value.MapKind:
		hint = "Write it as keys with their values."
	case value.StringKind:
		hint = "Put it in quotes."
	}
	return diag.New(v.Origin, "wrong shape", "%s must be a %s, not the %s %s.", what, kind, v.Kind(), v.Brief()).WithHint(hint)
}

// UnknownKey reports a key that is not among known. One that looks like a typo
// is an error. Any other is a warning, since other tools keep their own there.
func UnknownKey(pos diag.Pos, what, key string, known []string) *diag.Diagnostic {
	d := diag.New(pos, "unknown key", "%s has no key %q.", what, key).WithHint(diag.Suggest(key, known))
	if d.Hint == "" {
		return d.WithHint("It is ignored.").AsWarning()
	}
	return d
}
