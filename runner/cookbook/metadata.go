package cookbook

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"simmer/internal/datafile"
	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/repo"
)

// metadataKeys are uses_any, and all that Chef knows. Beyond the first six they only inform.
var metadataKeys = []string{
	"name", "version", "depends", "dependencies", "description", "uses_any",
	"long_description", "maintainer", "maintainer_email", "license", "source_url", "issues_url", "privacy",
	"supports", "platforms", "provides", "providing", "recipe", "recipes", "attribute", "attributes",
	"chef_version", "chef_versions", "ohai_version", "ohai_versions", "gem", "gems", "eager_load_libraries",
	"recommends", "recommendations", "suggests", "suggestions", "conflicts", "conflicting",
	"replaces", "replacing", "grouping", "groupings",
}

// readMetadata fills in c from its metadata file. A cookbook without one is
// version 0.0.0 and depends on nothing.
func (c *Cookbook) readMetadata(r *repo.Repo) error {
	// Chef's tools write metadata.json beside metadata.rb, and Chef prefers it.
	file, err := r.First(c.Dir+"/metadata", ".yaml", ".yml", ".json", ".rb")
	if file == "" {
		c.VersionPos = diag.Pos{File: c.Dir + "/metadata.yaml"}
		return err
	}
	c.VersionPos = diag.Pos{File: file}
	entries, err := metadataEntries(r, file)
	faults := diag.From(err)
	for _, e := range entries {
		faults.Add(c.setMetadata(e.Key, e.Value))
	}
	slices.SortStableFunc(c.Depends, func(a, b Dependency) int { return strings.Compare(a.Name, b.Name) })
	if len(faults) == 0 {
		return nil
	}
	return faults
}

// metadataEntries returns the file's keys in order. In Ruby they may repeat.
func metadataEntries(r *repo.Repo, file string) ([]value.Entry, error) {
	data, err := r.Bytes(file)
	if err != nil {
		return nil, err
	}
	parse := r.Parser.YAMLKeepingText
	switch path.Ext(file) {
	case ".json":
		parse = r.Parser.JSON
	case ".rb":
		calls, err := r.Parser.Ruby(file, data, r.Bytes)
		entries := make([]value.Entry, len(calls))
		for i, call := range calls {
			entries[i] = value.Entry{Key: call.Name, Value: rubyArgument(call).At(call.Pos)}
		}
		return entries, err
	}
	doc, err := parse(file, data)
	if err == nil {
		doc, err = repo.WantMap(file, doc)
	}
	return doc.Map().Entries(), err
}

func rubyArgument(call datafile.Call) value.Value {
	switch {
	case len(call.Args) == 0:
		return value.Value{}
	case call.Name == "depends" && len(call.Args) > 1:
		m := &value.Map{}
		m.Set(call.Args[0].String(), value.List(call.Args[1:]...).At(call.Pos))
		return m.Value()
	}
	return call.Args[0]
}

func (c *Cookbook) setMetadata(key string, v value.Value) error {
	switch key {
	case "name":
		if v.String() != c.Name {
			return diag.New(v.Origin, "cookbook has two names", "Its folder is %q, but its metadata says %s.", c.Name, v.Brief()).
				WithHint("Rename one to match the other.")
		}
	case "version":
		var parts int
		c.VersionPos = v.Origin
		if c.Version, parts = parseVersion(v.Str()); parts == 0 {
			c.badVersion = true
			return diag.New(v.Origin, "invalid version", "Cookbook %s has version %s.", c.Name, v.Brief()).
				WithHint(`Write two or three numbers in quotes, like "1.0.0".`)
		}
	case "description":
		c.Description = v.Str()
	case "uses_any":
		if v.Kind() != value.BoolKind {
			return diag.New(v.Origin, "invalid metadata", "uses_any is %s.", v.Brief()).WithHint("Write true or false.")
		}
		c.UsesAny = v.Bool()
	case "depends", "dependencies":
		return c.addDependencies(v)
	default:
		if !slices.Contains(metadataKeys, key) {
			return repo.UnknownKey(v.Origin, "Cookbook metadata", key, metadataKeys)
		}
	}
	return nil
}

// addDependencies takes a name, a map of names to constraints, or a list of these.
func (c *Cookbook) addDependencies(v value.Value) error {
	var faults diag.List
	for _, item := range v.Items() {
		if item.Kind() != value.MapKind {
			faults.Add(c.addDependency(item.String(), value.Value{}.At(item.Origin)))
		}
		for name, constraints := range item.Map().All() {
			faults.Add(c.addDependency(name, constraints))
		}
	}
	return faults.Err()
}

func (c *Cookbook) addDependency(name string, constraints value.Value) error {
	d := Dependency{Name: name, Pos: constraints.Origin}
	switch {
	case name == c.Name:
		return diag.New(d.Pos, "cookbook depends on itself", "%s lists itself under depends.", name).WithHint("Remove that entry.")
	case !ValidName(name):
		return diag.New(d.Pos, "invalid cookbook name", "%q is not the name of a cookbook.", name).
			WithHint(`Write depends as a list of names, or as a map such as {base: "~> 1.2"}.`)
	}
	var faults diag.List
	for _, text := range constraints.Strings() {
		constraint, err := ParseConstraint(text, d.Pos)
		faults.Add(err)
		if err == nil {
			d.Constraints = append(d.Constraints, constraint)
		}
	}
	c.Depends = append(c.Depends, d)
	return faults.Err()
}

// Undeclared returns the error for using other at pos without depending on it.
func (c *Cookbook) Undeclared(other string, pos diag.Pos) *diag.Diagnostic {
	file := c.VersionPos.File
	line := fmt.Sprintf("%s to the depends of %s, as in: depends: [%s]", other, file, other)
	switch path.Ext(file) {
	case ".rb":
		line = fmt.Sprintf("this line to %s: depends %q", file, other)
	case ".json":
		line = fmt.Sprintf(`%q: ">= 0.0.0" to the "dependencies" of %s, so that %s depends on it.`, other, file, c.Name)
	}
	return diag.New(pos, "undeclared dependency", "Cookbook %s uses %s, which is not among its dependencies.", c.Name, other).
		WithHint("Add " + line)
}

// Read returns one cookbook's metadata, whether or not r holds its dependencies.
func Read(r *repo.Repo, name string) (*Cookbook, error) {
	c := &Cookbook{Name: name, Dir: Root + "/" + name}
	return c, diag.From(c.readMetadata(r)).Err()
}
