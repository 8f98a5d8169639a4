package chef

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// Script is the Ruby program that makes a Recording with the user's own Chef.
//
//go:embed record.rb
var Script string

// format is the version of a recording's encoding. record.rb writes the same number.
const format = 1

// A Recording is what another tool would run on one node.
type Recording struct {
	Tool string `json:"tool"`
	// CacheDir is the folder that the tool offers to cookbooks, as simmer does cache_dir.
	CacheDir string `json:"cache_dir"`
	Steps    []Step `json:"steps"`
}

// Parse reads a recording.
func Parse(file string, data []byte) (*Recording, error) {
	const again = `Record it again, with the script that "simmer import script" prints.`
	invalid := func(pos diag.Pos, text string, args ...any) error {
		return diag.New(pos, "invalid recording", text, args...).WithHint(again)
	}
	whole := diag.Pos{File: file}
	text, err := diag.UTF8Text(file, data)
	if err != nil {
		return nil, err
	}
	var head struct {
		Format int
		Tool   string
		Steps  json.RawMessage
	}
	err = json.Unmarshal([]byte(text), &head)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		pos := diag.Offset(file, text, max(int(syntax.Offset)-1, 0))
		return nil, invalid(pos, "It is not JSON: %v.", err)
	}
	switch {
	case err != nil || head.Tool == "" || head.Format == 0:
		return nil, invalid(whole, "It is JSON, but not a recording.")
	case head.Format != format:
		return nil, invalid(whole, "It has format %d, and this simmer reads format %d.", head.Format, format)
	}
	var r Recording
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		return nil, invalid(whole, "It is damaged: %s.", strings.TrimPrefix(err.Error(), "json: "))
	}
	if r.Steps == nil {
		return nil, invalid(whole, "It has no list of steps.")
	}
	walk(r.Steps, func(s *Step) {
		if err == nil {
			err = s.check()
		}
	})
	if err != nil {
		return nil, invalid(whole, "It is damaged: %v.", err)
	}
	return &r, nil
}

func (s *Step) check() error {
	if s.Type == "" || s.Action == "" {
		return fmt.Errorf("the step %s lacks a type or an action", s.id())
	}
	for _, props := range []value.Value{s.Props, s.Defaults} {
		if !props.IsNull() && props.Kind() != value.MapKind {
			return fmt.Errorf("the properties of %s are not an object", s.id())
		}
	}
	for _, g := range s.Guards {
		if g.Kind != "only_if" && g.Kind != "not_if" {
			return fmt.Errorf("%s has a guard of the kind %q", s.id(), g.Kind)
		}
	}
	return nil
}

// moveCache has the steps name dir wherever they name the tool's own cache folder.
func (r *Recording) moveCache(dir string) {
	if dir == "" || r.CacheDir == "" {
		return
	}
	move := strings.NewReplacer(r.CacheDir, dir).Replace
	moveIn := func(v *value.Value) {
		*v, _ = v.Rewrite(func(leaf value.Value) (value.Value, error) {
			if leaf.Kind() == value.StringKind {
				leaf = value.String(move(leaf.Str()))
			}
			return leaf, nil
		})
	}
	walk(r.Steps, func(s *Step) {
		s.Name = move(s.Name)
		moveIn(&s.Props)
		moveIn(&s.Defaults)
		for i := range s.Guards {
			moveIn(&s.Guards[i].Command)
		}
		for i := range s.Notifies {
			s.Notifies[i].Target = move(s.Notifies[i].Target)
		}
	})
	r.CacheDir = dir
}
