package compile

import (
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/interp"
	"simmer/runner/repo"
)

// runYAML runs one of Chef's YAML recipes: a list under "resources", whose items
// hold a type, a name and properties.
func (rr *recipeRunner) runYAML(file string) {
	defer rr.star.Enter(interp.InRecipe)()
	defer rr.star.Machine.Working(file)()
	items, err := rr.yamlResources(file)
	if err != nil {
		rr.errs.Report(err)
		rr.errs.RecipesCutShort = true
	}
	for _, item := range items {
		if err := rr.declareYAML(item); err != nil {
			rr.errs.ReportAt(item.Origin, "", err)
			rr.errs.RecipesCutShort = true
		}
	}
}

func (rr *recipeRunner) yamlResources(file string) ([]value.Value, error) {
	const shape = `Start the file with "resources:", and list each resource under it with its "type" and "name".`
	data, err := rr.star.Files.Repo.Bytes(file)
	if err != nil {
		return nil, err
	}
	doc, err := rr.star.Files.Repo.Parser.YAMLKeepingModes(file, data)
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

func (rr *recipeRunner) declareYAML(item value.Value) error {
	given := item.Map().Clone()
	typeName, name := given.Get("type"), given.Get("name")
	given.Delete("type")
	given.Delete("name")
	if typeName.Kind() != value.StringKind || name.IsNull() {
		return diag.New(item.Origin, "wrong shape", `Each resource needs a "type" and a "name".`).
			WithHint(`Write it like: - {type: package, name: nginx}`)
	}
	if typeName.Str() == "include_recipe" {
		rr.includeByName(name.String(), given, item.Origin)
		return nil
	}
	t := rr.types.Find(typeName.Str())
	if def := rr.types.Definitions[typeName.Str()]; def != nil {
		_, err := rr.declarer.runDefinition(def, name, given, item.Origin)
		return err
	}
	if t == nil {
		rr.errs.ReportAt(typeName.Origin, "", rr.types.Unknown(typeName.Str(), "resource type", rr.types.Names()))
		return nil
	}
	for _, key := range []string{"action", "notifies", "subscribes"} {
		if v, ok := given.Lookup(key); ok {
			v, _ = v.Rewrite(withoutColon)
			given.Set(key, v)
		}
	}
	rr.declarer.declare(t, name, given, item.Origin)
	return nil
}

// withoutColon reads a Ruby symbol, such as :restart, as its name.
func withoutColon(v value.Value) (value.Value, error) {
	if name, isSymbol := strings.CutPrefix(v.Str(), ":"); isSymbol {
		return value.String(name), nil
	}
	return v, nil
}
