package compile

import (
	"strings"

	"simmer/internal/datafile"
	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/repo"
)

// runYAML runs one of Chef's YAML recipes: a list under "resources", whose items
// hold a type, a name and properties.
func (c *compiler) runYAML(file string) {
	defer c.enter(inRecipe)()
	defer c.machine.Working(file)()
	items, err := c.yamlResources(file)
	if err != nil {
		c.report(err)
		c.recipesCutShort = true
	}
	for _, item := range items {
		if err := c.declareYAML(item); err != nil {
			c.reportAt(item.Origin, "", err)
			c.recipesCutShort = true
		}
	}
}

func (c *compiler) yamlResources(file string) ([]value.Value, error) {
	const shape = `Start the file with "resources:", and list each resource under it with its "type" and "name".`
	data, err := c.repo.Bytes(file)
	if err != nil {
		return nil, err
	}
	doc, err := datafile.YAMLKeepingModes(file, data)
	if err != nil {
		return nil, err
	}
	if !doc.IsNull() && doc.Kind() != value.MapKind {
		return nil, diag.New(doc.Origin, "wrong shape", "A YAML recipe is a map, not a %s.", doc.Kind()).WithHint(shape)
	}
	for key, v := range doc.Map().All() {
		if key != "resources" {
			return nil, diag.New(v.Origin, "unknown key", "A YAML recipe has no key %q.", key).
				WithHint(diag.Suggest(key, []string{"resources"})).WithHint(shape)
		}
	}
	list := doc.Map().Get("resources")
	return list.List(), repo.Want(list, "resources", value.ListKind)
}

func (c *compiler) declareYAML(item value.Value) error {
	given := item.Map().Clone()
	typeName, name := given.Get("type"), given.Get("name")
	given.Delete("type")
	given.Delete("name")
	if typeName.Kind() != value.StringKind || name.IsNull() {
		return diag.New(item.Origin, "wrong shape", `Each resource needs a "type" and a "name".`).
			WithHint(`Write it like: - {type: package, name: nginx}`)
	}
	if typeName.Str() == "include_recipe" {
		c.includeByName(name.String(), given, item.Origin)
		return nil
	}
	t := c.findType(typeName.Str())
	if def := c.definitions[typeName.Str()]; def != nil {
		_, err := c.callDefinition(def, name, given, item.Origin)
		return err
	}
	if t == nil {
		c.reportAt(typeName.Origin, "", c.unknownType(typeName.Str(), "resource type", c.typeNames()))
		return nil
	}
	for _, key := range []string{"action", "notifies", "subscribes"} {
		if v, ok := given.Lookup(key); ok {
			v, _ = v.Rewrite(withoutColon)
			given.Set(key, v)
		}
	}
	c.declare(t, name, given, item.Origin)
	return nil
}

// withoutColon reads a Ruby symbol, such as :restart, as its name.
func withoutColon(v value.Value) (value.Value, error) {
	if name, isSymbol := strings.CutPrefix(v.Str(), ":"); isSymbol {
		return value.String(name), nil
	}
	return v, nil
}
