package resources_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"testing"

	"simmer/resources"
	"simmer/resources/embedded"
)

// Whoever ports a Chef recipe must never be told merely that a name is unknown.
func TestChefsNamesAreTakenOrRefused(t *testing.T) {
	data, err := os.ReadFile("../test/conformance/chef/properties.json")
	if err != nil {
		t.Fatal(err)
	}
	var chef struct {
		Types map[string]struct {
			Actions    []string
			Properties map[string]any
		}
	}
	if err := json.Unmarshal(data, &chef); err != nil || len(chef.Types) == 0 {
		t.Fatalf("cannot read Chef's types: %v", err)
	}
	builtin := resources.Builtin()
	for _, name := range slices.Sorted(maps.Keys(chef.Types)) {
		i := slices.IndexFunc(builtin, func(typ *resources.Type) bool { return typ.Name == name })
		if i < 0 {
			if slices.Contains(embedded.Types(), name) {
				t.Logf("%s is written in Starlark, which only the compiler can read", name)
			} else {
				t.Logf("simmer lacks %s", name)
			}
			continue
		}
		t.Run(name, func(t *testing.T) {
			typ := builtin[i]
			refused := func(name string) bool {
				return slices.ContainsFunc(slices.Concat(typ.Refused, resources.CommonRefused()), func(r resources.Refusal) bool { return r.Name == name && r.Remedy != "" })
			}
			for _, action := range chef.Types[name].Actions {
				if !typ.HasAction(action) && !refused(action) {
					t.Errorf("action %q is neither taken nor refused", action)
				}
			}
			for prop := range chef.Types[name].Properties {
				if typ.Props.Find(prop) == nil && resources.Common().Find(prop) == nil && !refused(prop) {
					t.Errorf("property %q is neither taken nor refused", prop)
				}
			}
		})
	}
}
