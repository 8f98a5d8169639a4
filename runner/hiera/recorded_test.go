package hiera

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"simmer/internal/value"
	"simmer/runner/repo"
)

type files map[string]string

// open returns a Hiera for node web1 in production, with the facts in facts.json.
func open(t testing.TB, tree files) *Hiera {
	t.Helper()
	fsys := fstest.MapFS{}
	for name, text := range tree {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	facts := value.Value{}
	if text, ok := tree["facts.json"]; ok {
		facts = parse(t, text)
	}
	return New(repo.New(fsys), Scope{Node: "web1", Environment: "production", Facts: func(path ...string) (value.Value, error) {
		v, _ := facts.Dig(path...)
		return v, nil
	}})
}

func parse(t testing.TB, text string) value.Value {
	t.Helper()
	v, err := value.ParseJSON("test.json", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// A recording holds what "puppet lookup" answered for some repos.
type recording struct {
	Files files // common to all cases
	Cases []struct {
		Name   string
		Files  files
		Args   []string
		Expect struct {
			Value json.RawMessage
			Error []string
		}
	}
}

func TestAgreesWithPuppet(t *testing.T) {
	names, _ := filepath.Glob("testdata/*.json")
	names = append(names, "../../test/conformance/puppet/hiera.json")
	if len(names) == 0 {
		t.Fatal("no recordings")
	}
	for _, name := range names {
		replay(t, name)
	}
}

func replay(t *testing.T, name string) {
	var r recording
	data, err := os.ReadFile(name)
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range r.Cases {
		t.Run(c.Name, func(t *testing.T) {
			tree := files{}
			maps.Copy(tree, r.Files)
			maps.Copy(tree, c.Files)
			strategy := ""
			if i := slices.Index(c.Args, "--merge"); i >= 0 {
				strategy = c.Args[i+1]
			}
			got, err := lookUp(open(t, tree), c.Args[1], strategy)
			if c.Expect.Error != nil {
				if err == nil || slices.ContainsFunc(c.Expect.Error, func(part string) bool { return !strings.Contains(err.Error(), part) }) {
					t.Errorf("got %s, %v; want an error with %q", got, err, c.Expect.Error)
				}
			} else if want := parse(t, string(c.Expect.Value)); err != nil || got.Kind() != want.Kind() || got.String() != want.String() {
				t.Errorf("got %s, %v; want %s", got, err, want)
			}
		})
	}
}

// lookUp is Lookup as the command line uses it: an absent key is an error.
func lookUp(h *Hiera, key, strategy string) (_ value.Value, err error) {
	var merge *Merge
	if strategy != "" {
		if merge, err = ParseMerge(value.String(strategy)); err != nil {
			return value.Value{}, err
		}
	}
	a, err := h.Lookup(key, merge)
	switch {
	case err != nil:
		return value.Value{}, err
	case !a.Found:
		return value.Value{}, h.Missing(a)
	}
	return a.Value, nil
}
