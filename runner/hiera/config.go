package hiera

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
)

const configName = "hiera.yaml"

// A layer is one hiera.yaml, with its paths worked out for this node.
type layer struct {
	hierarchy []level
	fallback  []level // default_hierarchy
}

type level struct {
	backend
	keyFiles []string // eyaml's
	files    []Candidate
}

// A backend is the format of a level's files. The zero backend is plain YAML.
type backend struct{ json, eyaml bool }

// A levelSpec is a level as written, with the defaults filled in.
type levelSpec struct {
	name string
	backend
	options    value.Value
	datadir    string // as Resolve gives it
	datadirPos diag.Pos
	locator    string        // the setting that says where the files are
	patterns   []value.Value // its strings
}

func backendSettings() []string {
	return []string{"data_hash", "lookup_key", "data_dig", "hiera3_backend"}
}

func locatorSettings() []string {
	return []string{"path", "paths", "glob", "globs", "mapped_paths", "uri", "uris"}
}

func invalidConfig(v value.Value, hint, format string, args ...any) error {
	return diag.New(v.Origin, "invalid hiera.yaml", format, args...).WithHint(hint)
}

// layer reads the hiera.yaml in dir, if there is one.
func (s *search) layer(dir string) (*layer, error) {
	l, known := s.hiera.layers[dir]
	if known {
		return l, nil
	}
	name := path.Join(dir, configName)
	_, found, err := s.hiera.repo.Find(name)
	if found {
		l, err = s.readLayer(name)
	}
	if err == nil {
		s.hiera.layers[dir] = l
	}
	return l, err
}

func (s *search) readLayer(name string) (*layer, error) {
	data, err := s.hiera.repo.Bytes(name)
	if err != nil {
		return nil, err
	}
	config, err := s.hiera.repo.Parser.HieraYAML(name, data)
	if err != nil {
		return nil, err
	}
	if err := checkConfig(config); err != nil {
		return nil, err
	}
	settings := config.Map()
	hierarchy := settings.Get("hierarchy")
	if hierarchy.IsNull() {
		common := &value.Map{}
		common.Set("name", value.String("Common"))
		common.Set("path", value.String("common.yaml").At(config.Origin))
		hierarchy = value.List(common.Value().At(config.Origin))
	}
	l := &layer{}
	if l.hierarchy, err = s.levels(hierarchy, settings.Get("defaults")); err != nil {
		return nil, err
	}
	l.fallback, err = s.levels(settings.Get("default_hierarchy"), settings.Get("defaults"))
	return l, err
}

func checkConfig(config value.Value) error {
	settings := config.Map()
	if version := settings.Get("version"); !version.Equal(value.Int(5)) {
		return invalidConfig(config.At(cmp.Or(version.Origin, config.Origin)), `Start it with "version: 5". Files for Hiera 3 and 4 must be converted.`,
			"Only version 5 of the format is read.")
	}
	if fallback, ok := settings.Lookup("default_hierarchy"); ok && config.Origin.File == configName {
		return invalidConfig(fallback, "Move its levels to the end of hierarchy.", "Only a cookbook can have a default_hierarchy.")
	}
	err := checkSettings(config, "The file", "version", "defaults", "hierarchy", "default_hierarchy", "plan_hierarchy")
	if err != nil {
		return err
	}
	return checkSettings(settings.Get("defaults"), "defaults", append(backendSettings(), "datadir", "options")...)
}

// checkSettings demands that v be null, or a map with none but the known keys.
func checkSettings(v value.Value, what string, known ...string) error {
	if !v.IsNull() && v.Kind() != value.MapKind {
		return invalidConfig(v, `Write each setting as "name: value".`, "%s is of type %s, not a dict.", what, v.Kind())
	}
	for key, setting := range v.Map().All() {
		if !slices.Contains(known, key) {
			return invalidConfig(setting, diag.Choices(key, known), "%s has an unknown setting %q.", what, key)
		}
	}
	return nil
}

func (s *search) levels(list, defaults value.Value) ([]level, error) {
	if !list.IsNull() && list.Kind() != value.ListKind {
		return nil, invalidConfig(list, `Start each level with "- name:".`, "The hierarchy is of type %s, not a list.", list.Kind())
	}
	var levels []level
	named := map[string]diag.Pos{}
	for _, written := range list.List() {
		spec, err := parseLevel(written, defaults)
		if err != nil {
			return nil, err
		}
		if first, taken := named[spec.name]; taken {
			return nil, invalidConfig(written, "Rename one.", "The level at line %d is also called %q.", first.Line, spec.name)
		}
		named[spec.name] = written.Origin
		files, err := s.locate(spec)
		if err != nil {
			return nil, err
		}
		keyFiles, err := s.keyFiles(spec.options)
		if err != nil {
			return nil, err
		}
		if err := s.checkDatadir(spec); err != nil {
			return nil, err
		}
		levels = append(levels, level{spec.backend, keyFiles, files})
	}
	return levels, nil
}

func parseLevel(v, defaults value.Value) (spec levelSpec, err error) {
	if err := checkSettings(v, "A level", slices.Concat([]string{"name", "datadir", "options"}, locatorSettings(), backendSettings())...); err != nil {
		return spec, err
	}
	if spec.name = v.Map().Get("name").Str(); spec.name == "" {
		return spec, invalidConfig(v, `Add one, as in "name: common".`, "The level has no name, or one that is not a string.")
	}
	if spec.backend, err = parseBackend(v, defaults); err != nil {
		return spec, err
	}
	spec.datadir = path.Join(path.Dir(v.Origin.File), "data")
	for _, source := range []value.Value{defaults, v} {
		if options, ok := source.Map().Lookup("options"); ok {
			spec.options = options
		}
		if datadir, ok := source.Map().Lookup("datadir"); ok {
			if err := checkPath(path.Dir(v.Origin.File), datadir); err != nil {
				return spec, err
			}
			spec.datadir, spec.datadirPos = Resolve(path.Dir(v.Origin.File), datadir.Str()), datadir.Origin
		}
	}
	return spec, spec.parseLocator(v)
}

// oneOf returns the only one of the settings that v has, or "".
func oneOf(v value.Value, settings []string) (name string, err error) {
	for key, setting := range v.Map().All() {
		if !slices.Contains(settings, key) {
			continue
		}
		if name != "" {
			return "", invalidConfig(setting, "Keep one, or make two levels.", "%s cannot stand beside %s.", key, name)
		}
		name = key
	}
	return name, nil
}

func parseBackend(v, defaults value.Value) (backend, error) {
	for _, source := range []value.Value{v, defaults} {
		kind, err := oneOf(source, backendSettings())
		switch name := source.Map().Get(kind); {
		case err != nil:
			return backend{}, err
		case kind == "":
		case kind == "data_hash" && (name.Str() == "yaml_data" || name.Str() == "json_data"):
			return backend{json: name.Str() == "json_data"}, nil
		case kind == "lookup_key" && name.Str() == "eyaml_lookup_key":
			return backend{eyaml: true}, nil
		default:
			return backend{}, diag.New(name.Origin, "unsupported Hiera backend", "Level %q uses %s %s.", v.Map().Get("name"), kind, name).
				WithHint("Use data_hash with yaml_data or json_data, or lookup_key with eyaml_lookup_key.")
		}
	}
	return backend{}, nil
}

func (spec *levelSpec) parseLocator(v value.Value) (err error) {
	if spec.locator, err = oneOf(v, locatorSettings()); err != nil {
		return err
	}
	written := v.Map().Get(spec.locator)
	spec.patterns = written.Items()
	paths := spec.patterns
	switch isList := written.Kind() == value.ListKind; {
	case spec.locator == "" || strings.HasPrefix(spec.locator, "uri"):
		return invalidConfig(v, "Add path, paths, glob, globs or mapped_paths.", "Level %q names no files.", spec.name)
	case isList != strings.HasSuffix(spec.locator, "s") || len(paths) == 0:
		return invalidConfig(written, "path and glob take one string; paths, globs and mapped_paths take a list.",
			"%s cannot be %s.", spec.locator, written.Brief())
	case spec.locator == "mapped_paths":
		if len(paths) != 3 || paths[0].Str() == "" || paths[1].Str() == "" {
			return invalidConfig(written, `Write it like [facts.roles, role, "roles/%{role}.yaml"].`, "mapped_paths takes a variable, a name and a path.")
		}
		paths = paths[2:]
	}
	for i := 0; i < len(paths) && err == nil; i++ {
		err = checkPath(spec.datadir, paths[i])
	}
	return err
}

func checkPath(dir string, v value.Value) error {
	switch resolved := Resolve(dir, v.Str()); {
	case v.Str() == "":
		return invalidConfig(v, "Write a path, in quotes.", "%s is not a path.", v.Brief())
	case !path.IsAbs(resolved) && !fs.ValidPath(resolved):
		return invalidConfig(v, "Move the data into the repo, or give an absolute path.", "%s lies outside the repo.", v.Str())
	}
	return nil
}
