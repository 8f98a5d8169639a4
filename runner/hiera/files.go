package hiera

import (
	"path"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// A dataFile is a file and its format, which is the level's to say.
type dataFile struct {
	name string
	json bool
}

// read returns the keys of a file. An empty one has none.
func (h *Hiera) read(f dataFile) (*value.Map, error) {
	if keys, ok := h.data[f]; ok {
		return keys, nil
	}
	data, err := h.repo.Bytes(f.name)
	if err != nil {
		return nil, err
	}
	parse := h.repo.Parser.HieraYAML
	if f.json {
		parse = h.repo.Parser.JSON
	}
	v, err := parse(f.name, data)
	if err != nil {
		return nil, err
	}
	if !v.IsNull() && v.Kind() != value.MapKind {
		return nil, diag.New(v.Origin, "invalid Hiera data", "The file holds a value of type %s, not a dict of keys.", v.Kind()).
			WithHint(`Write each as "key: value", with a space after the colon.`)
	}
	h.data[f] = v.Map()
	return v.Map(), nil
}

// locate lists the files of a level for this node. It is never empty, so that
// every level shows in an answer.
func (s *search) locate(spec levelSpec) (files []Candidate, err error) {
	if spec.locator == "mapped_paths" {
		return s.locateMapped(spec)
	}
	for _, pattern := range spec.patterns {
		c, err := s.candidate(spec, pattern, nil)
		var matches []string
		if err == nil && !c.astray && strings.HasPrefix(spec.locator, "glob") {
			c.Exists = false
			matches, err = glob(s.hiera.repo, c.File, c.Pos)
		}
		if err != nil {
			return nil, err
		}
		if matches == nil {
			files = append(files, c)
		}
		for _, c.File = range matches {
			c.Exists = true
			files = append(files, c)
		}
	}
	return files, nil
}

func (s *search) locateMapped(spec levelSpec) ([]Candidate, error) {
	variable, name, pattern := spec.patterns[0], spec.patterns[1], spec.patterns[2]
	list, err := s.hiera.scope.variable(variable.Str(), nil, variable.Origin)
	switch {
	case err != nil:
		return nil, err
	case list.Map().Len() > 0:
		return nil, invalidConfig(variable, "Name a list or a string.", "mapped_paths cannot go through %s, which is a dict.", variable)
	case len(list.Items()) == 0 || list.Kind() == value.MapKind || list.Equal(value.String("")):
		return []Candidate{{Level: spec.name, Pattern: pattern.Str(), Pos: pattern.Origin}}, nil
	}
	files := make([]Candidate, len(list.Items()))
	for i, item := range list.Items() {
		local := &value.Map{}
		local.Set(name.Str(), item)
		if files[i], err = s.candidate(spec, pattern, local); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// candidate interpolates one path of a level. One that a variable takes out of
// its folder, as an unset one does to "%{site}/a.yaml", names no file.
func (s *search) candidate(spec levelSpec, pattern value.Value, local *value.Map) (Candidate, error) {
	c := Candidate{Level: spec.name, Pattern: pattern.Str(), Pos: pattern.Origin}
	in := interpolator{search: s, local: local}
	written := Resolve(spec.datadir, c.Pattern)
	dir, name := spec.datadir, c.Pattern
	if path.IsAbs(name) {
		dir, name = ".", written
	}
	dirText, err := in.text(dir, c.Pos, 0)
	if err != nil {
		return c, err
	}
	nameText, err := in.text(name, c.Pos, 0)
	c.File = path.Clean(nameText.Str())
	switch {
	case path.IsAbs(c.File):
	case path.IsAbs(dir):
		c.File = path.Join(dirText.Str(), c.File)
	default:
		c.File = path.Join(".", dirText.Str(), c.File)
	}
	c.astray = !within(written, c.File)
	if err != nil || c.astray {
		return c, err
	}
	entry, found, err := s.hiera.repo.Find(c.File)
	c.Exists = found && !entry.IsDir
	return c, err
}
