// Package node works out what one node is, from the files of a chef-repo: its
// node file, roles, environment and data bags, and the attributes they give it.
package node

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/repo"
)

// DefaultEnvironment is the environment of a node that names none. It needs no file.
const DefaultEnvironment = "_default"

var dataSuffixes = []string{".json", ".yaml", ".yml"}

// A File is what a node file says.
type File struct {
	Path        string // "" if the node has none
	RunList     []Item
	Environment value.Value // null if it names none
	Tags        []value.Value
	Attributes  value.Value
}

// Find reads the node's file: nodes/NAME, else that of the name's first label,
// else nodes/default. It is no error for there to be none.
func Find(r *repo.Repo, name string) (*File, error) {
	if strings.ContainsAny(name, "/\x00") || strings.HasPrefix(name, ".") {
		return nil, diag.New(diag.Pos{}, "invalid node name", "%q cannot name a file in nodes/.", name).WithHint("Set another with --node.")
	}
	short, _, _ := strings.Cut(name, ".")
	for _, stem := range []string{name, short, "default"} {
		path, err := fileOf(r, stem)
		if err != nil {
			return nil, err
		}
		if path == "" {
			continue
		}
		doc, err := r.Map(path)
		if err != nil {
			return nil, err
		}
		return read(doc, true)
	}
	return &File{}, nil
}

// fileOf returns the node file of a name, or "". As in host names, case does not
// count, but a file that is spelt exactly so comes first.
func fileOf(r *repo.Repo, name string) (string, error) {
	file, err := r.Only("nodes/"+name, dataSuffixes...)
	if file != "" || err != nil {
		return file, err
	}
	entries, err := r.Entries("nodes")
	if err != nil {
		return "", err
	}
	ruby := ""
	for _, e := range entries {
		suffix := path.Ext(e.Name)
		switch {
		case e.IsDir || !strings.EqualFold(strings.TrimSuffix(e.Name, suffix), name):
		case suffix == ".rb":
			ruby = "nodes/" + e.Name
		case !slices.Contains(dataSuffixes, suffix):
		case file != "":
			return "", diag.New(diag.Pos{File: file}, "two files for one name", "nodes/%s stands beside it.", e.Name).WithHint("Keep one.")
		default:
			file = "nodes/" + e.Name
		}
	}
	if file == "" && ruby != "" {
		return "", diag.New(diag.Pos{File: ruby}, "file is still Ruby", "A node file must be JSON or YAML.").
			WithHint("Rewrite it as " + strings.TrimSuffix(ruby, ".rb") + ".json.")
	}
	return file, nil
}

// Names returns the names of the node files in r.
func Names(r *repo.Repo) []string { return r.Stems("nodes", dataSuffixes...) }

// Read takes a node file from its document, as -j gives it.
func Read(doc value.Value) (*File, error) { return read(doc, false) }

// read knows both of Chef's forms. In one, attributes stand beside the run list.
// In the other, a saved node, they are under "normal", beside what the last run
// computed, which the next does not use.
func read(doc value.Value, named bool) (*File, error) {
	m := doc.Map()
	saved := m.Get("json_class").Str() == "Chef::Node" || m.Get("chef_type").Str() == "node" ||
		m.Get("normal").Kind() == value.MapKind || m.Get("automatic").Kind() == value.MapKind
	f := &File{Path: doc.Origin.File}
	attributes, normal := &value.Map{}, m.Get("normal")
	var faults diag.List
	for _, e := range m.Entries() {
		v := e.Value
		switch key := e.Key; {
		case key == "run_list":
			var err error
			f.RunList, err = parseItems(v, "run_list")
			faults.Add(err)
		case key == "chef_environment" || key == "environment" && v.Kind() == value.StringKind:
			faults.Add(repo.Want(v, key, value.StringKind))
			if key == "chef_environment" || f.Environment.IsNull() {
				f.Environment = v
			}
		case key == "policy_name" && !v.IsNull():
			faults.Add(diag.New(v.Origin, "unsupported key", "Policyfiles are not read.").WithHint("Give the node a run_list."))
		case key == "name" && (named || saved), key == "json_class", key == "chef_type", key == "policy_name", key == "policy_group":
		case saved && slices.Contains([]string{"normal", "default", "override", "automatic"}, key):
		case m.Get("run_list").IsNull() && diag.Nearest(key, []string{"run_list"}) != "":
			faults.Add(repo.UnknownKey(v.Origin, "A node file", key, []string{"run_list"}))
		default:
			attributes.Put(e)
		}
	}
	if saved && normal.Kind() == value.MapKind {
		attributes = value.Merge(normal, attributes.Value(), value.Higher).Map()
	}
	// A map under "tags" is somebody's attribute, such as a cloud's labels.
	if tags := attributes.Get("tags"); tags.Kind() != value.MapKind {
		f.Tags = tags.Items()
		attributes.Delete("tags")
	}
	for _, tag := range f.Tags {
		faults.Add(repo.Want(tag, "A tag", value.StringKind))
	}
	f.Attributes = attributes.Value().At(doc.Origin)
	return f, faults.Err()
}

// EnvironmentName returns the first of names that is set, or DefaultEnvironment.
func EnvironmentName(names ...value.Value) value.Value {
	i := slices.IndexFunc(names, func(v value.Value) bool { return v.Str() != "" })
	if i < 0 {
		return value.String(DefaultEnvironment)
	}
	return names[i]
}

func orEmpty(v value.Value) value.Value {
	return cmp.Or(v.Map(), &value.Map{}).Value().At(v.Origin)
}
