package node

import (
	"path"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/cookbook"
	"simmer/runner/repo"
)

// A Role is a named run list with attributes.
type Role struct {
	Entry              Item // the run list entry that first reached it
	Defaults, Override value.Value

	items         []Item
	byEnvironment map[string][]Item
}

func (role *Role) runList(environment string) []Item {
	if items, ok := role.byEnvironment[environment]; ok {
		return items
	}
	return role.items
}

// An Environment gives attributes to its nodes, and may limit cookbooks' versions.
type Environment struct {
	Name               string
	Defaults, Override value.Value
	Constraints        []cookbook.Dependency
}

var (
	policySuffixes = []string{".json", ".yaml", ".yml", ".rb"}
	policyKeys     = []string{"name", "description", "json_class", "chef_type", "default_attributes", "override_attributes"}
)

func readRole(r *repo.Repo, entry Item) (*Role, diag.List) {
	role := &Role{Entry: entry, byEnvironment: map[string][]Item{}}
	m, faults := readPolicy(r, "role", entry.Role, entry.Pos, "run_list", "env_run_lists", "recipes")
	role.Defaults, role.Override = orEmpty(m.Get("default_attributes")), orEmpty(m.Get("override_attributes"))

	list, ok := m.Lookup("run_list")
	if !ok {
		list = m.Get("recipes") // its name in Chef's oldest files
	}
	var err error
	role.items, err = parseItems(list, "run_list")
	faults.Add(err)
	faults.Add(repo.Want(m.Get("env_run_lists"), "env_run_lists", value.MapKind))
	for environment, list := range m.Get("env_run_lists").Map().All() {
		role.byEnvironment[environment], err = parseItems(list, "The run list for "+environment)
		faults.Add(err)
	}
	if items, ok := role.byEnvironment[DefaultEnvironment]; ok {
		role.items = items
	}
	return role, faults
}

// ReadEnvironment reads the named environment. If required is false, one without
// a file is empty, as Puppet's are.
func ReadEnvironment(r *repo.Repo, name value.Value, required bool) (*Environment, diag.List) {
	env := &Environment{Name: name.Str()}
	if file, err := findPolicy(r, "environments", env.Name); file == "" && (!required || env.Name == DefaultEnvironment) {
		return env, diag.From(err)
	}
	m, faults := readPolicy(r, "environment", env.Name, name.Origin, "cookbook_versions")
	env.Defaults, env.Override = orEmpty(m.Get("default_attributes")), orEmpty(m.Get("override_attributes"))
	faults.Add(repo.Want(m.Get("cookbook_versions"), "cookbook_versions", value.MapKind))
	for book, text := range m.Get("cookbook_versions").Map().All() {
		constraint, err := cookbook.ParseConstraint(text.String(), text.Origin)
		faults.Add(err)
		if err == nil {
			env.Constraints = append(env.Constraints, cookbook.Dependency{Name: book, Constraints: []cookbook.Constraint{constraint}})
		}
	}
	return env, faults
}

// findPolicy looks in dir and then, as Chef does, in the folders below it.
func findPolicy(r *repo.Repo, dir, name string) (string, error) {
	if !cookbook.ValidName(name) {
		return "", nil
	}
	file, err := r.First(dir+"/"+name, policySuffixes...) // Chef too prefers JSON to Ruby
	if file != "" || err != nil {
		return file, err
	}
	entries, err := r.Walk(dir)
	for i := 0; i < len(entries) && file == "" && err == nil; i++ {
		if entries[i].IsDir && !repo.Hidden(entries[i].Name) {
			file, err = r.First(path.Join(dir, entries[i].Name, name), policySuffixes...)
		}
	}
	return file, err
}

// readPolicy reads a role or an environment, which may have ownKeys beside the
// keys that both share.
func readPolicy(r *repo.Repo, kind, name string, namedAt diag.Pos, ownKeys ...string) (*value.Map, diag.List) {
	dir := kind + "s"
	file, err := findPolicy(r, dir, name)
	if file == "" && err == nil {
		err = diag.New(namedAt, "missing "+kind, "There is no %s %q in %s/.", kind, name, dir).
			WithHint(diag.Suggest(name, r.Stems(dir, policySuffixes...))).WithHint("Add " + dir + "/" + name + ".json.")
	}
	var doc value.Value
	switch {
	case err != nil:
	case path.Ext(file) == ".rb":
		doc, err = readRuby(r, file)
	default:
		doc, err = r.Map(file)
	}
	faults := diag.From(err)
	known := slices.Concat(policyKeys, ownKeys)
	for key, v := range doc.Map().All() {
		if isComment(key) {
			continue
		}
		if !slices.Contains(known, key) {
			faults.Add(unknownPolicyKey(kind, key, v.Origin, known))
		} else if strings.HasSuffix(key, "_attributes") {
			faults.Add(repo.Want(v, key, value.MapKind))
		}
	}
	return doc.Map(), faults
}

// isComment reports whether a key is one of those that stand for comments in JSON.
func isComment(key string) bool {
	return key == "comment" || key == "$schema" || key == "//" || strings.HasPrefix(key, "#") || strings.HasPrefix(key, "_comment")
}

// unknownPolicyKey is an error, since a node would otherwise converge without what the key holds.
func unknownPolicyKey(kind, key string, pos diag.Pos, known []string) error {
	d := diag.New(pos, "unknown key", "A Chef %s has no key %q.", kind, key)
	switch key {
	case "default", "override":
		d.Hint = `Did you mean "` + key + `_attributes"?`
	case "normal", "attributes":
		d.Hint = `Put attributes under "default_attributes" or "override_attributes".`
	}
	return d.WithHint(diag.Choices(key, known))
}

// readRuby gives a Ruby role or environment the shape of a JSON one.
func readRuby(r *repo.Repo, file string) (value.Value, error) {
	data, err := r.Bytes(file)
	if err != nil {
		return value.Value{}, err
	}
	calls, err := r.Parser.Ruby(file, data, r.Bytes)
	faults := diag.From(err)
	m := &value.Map{}
	for _, call := range calls {
		key, args := strings.TrimSuffix(call.Name, "s"), call.Args
		switch {
		case len(args) == 0 && slices.Contains(policyKeys, call.Name): // Ruby's getter
		case key == "run_list" || key == "recipe":
			var items []value.Value
			for _, arg := range args {
				items = append(items, arg.Items()...)
			}
			m.Set("run_list", value.List(items...).At(call.Pos))
		case call.Name == "cookbook" && len(args) == 2:
			versions := m.Get("cookbook_versions").Map().Clone()
			versions.Set(args[0].String(), args[1])
			m.Set("cookbook_versions", versions.Value().At(call.Pos))
		case len(args) > 1:
			faults.Add(diag.New(call.Pos, "invalid call", "%s takes one argument, not %d.", call.Name, len(args)).
				WithHint("Check the brackets and commas."))
		case key == "env_run_list" && len(args) == 1:
			m.Set("env_run_lists", args[0])
		case len(args) == 1:
			if earlier, repeated := m.Lookup(call.Name); repeated {
				r.Parser.Repeated(call.Name, earlier, args[0].At(call.Pos))
			}
			m.Set(call.Name, args[0].At(call.Pos))
		default:
			m.Set(call.Name, value.Value{}.At(call.Pos))
		}
	}
	return m.Value(), faults.Err()
}
