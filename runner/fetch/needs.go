package fetch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"simmer/internal/datafile"
	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/cookbook"
	"simmer/runner/repo"
)

const needsFile = "simmer.yaml"

// needs are what a repo's simmer.yaml wants fetched. Its diagnostics quote no line,
// since a URL there may hold credentials.
type needs struct {
	cookbooks []wanted
	inputs    []input
}

// A wanted cookbook is one entry under "cookbooks".
type wanted struct {
	name        string
	address     address
	constraints []cookbook.Constraint
	pos         diag.Pos
}

func readNeeds(dir string) (n needs, err error) {
	if _, err := os.Stat(filepath.Join(dir, needsFile)); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return n, nil
	}
	data, err := repo.New(os.DirFS(dir)).Bytes(needsFile)
	if err != nil {
		return n, err
	}
	doc, err := datafile.YAMLKeepingText(needsFile, data)
	faults := diag.From(err)
	section := func(key string) *value.Map {
		v := doc.Map().Get(key)
		if !v.IsNull() && v.Kind() != value.MapKind {
			faults.Add(diag.New(v.Origin, "wrong shape", "%s must be a map, not a %s.", key, v.Kind()).WithHint("Write one a line, as in: NAME: URL"))
		}
		return v.Map()
	}
	for name, v := range section("cookbooks").All() {
		w, err := parseWanted(name, v)
		faults.Add(err)
		n.cookbooks = append(n.cookbooks, w)
	}
	for name, v := range section("inputs").All() {
		in, err := parseInput(name, v)
		faults.Add(err)
		n.inputs = append(n.inputs, in)
	}
	return n, faults.Err()
}

func parseWanted(name string, v value.Value) (w wanted, err error) {
	const hint = `Write NAME: URL, or NAME: {source: URL, version: "~> 1.2"}, with the URL of a git repository or an archive.`
	w = wanted{name: name, pos: v.Origin}
	if !cookbook.ValidName(name) {
		return w, diag.New(v.Origin, "invalid cookbook name", "%q is not the name of a cookbook.", name).WithHint(hint)
	}
	place := v
	for key, field := range v.Map().All() {
		switch key {
		case "source":
			place = field
		case "version":
			for _, text := range field.Strings() {
				c, err := cookbook.ParseConstraint(text, field.Origin)
				if err != nil {
					return w, err
				}
				w.constraints = append(w.constraints, c)
			}
		default:
			return w, diag.New(field.Origin, "unknown key", "A cookbook's entry has no key %q.", key).WithHint(diag.Suggest(key, []string{"source", "version"})).WithHint(hint)
		}
	}
	if w.address, err = parseAddress(place.Str()); err == nil && w.address.kind != gitKind && w.address.kind != archiveKind {
		err = errors.New("it is not a git URL or an archive's")
	}
	if err != nil {
		return w, diag.New(place.Origin, "invalid source", "Cookbook %s: %v.", name, err).WithHint(hint)
	}
	return w, nil
}

func parseInput(name string, v value.Value) (input, error) {
	in := input{name: name, pos: v.Origin}
	text, _, _ := strings.Cut(v.Str(), "#")
	err := errors.New("it is not an https, http or file URL")
	if scheme, _, _ := strings.Cut(text, "://"); scheme == "https" || scheme == "http" || scheme == "file" {
		err = in.address.parseURL("archive+" + text)
	}
	if err != nil {
		return in, diag.New(v.Origin, "invalid input", "Input %s: %v.", name, err).WithHint("Write NAME: https://example.com/data.json")
	}
	return in, nil
}
