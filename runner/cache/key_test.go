package cache

import (
	"reflect"
	"slices"
	"testing"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/compile"
)

func TestEveryInputChangesTheKey(t *testing.T) {
	inputs := &value.Map{}
	inputs.Set("a", value.Int(1))
	samples := []any{"a", true, []string{"a"}, new(""), value.Int(1), inputs, &compile.ENC{}, []diag.Diagnostic{{}}}
	empty, err := key(compile.Input{})
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]string{empty: "nothing"}
	for field := range reflect.TypeFor[compile.Input]().Fields() {
		if field.Type.Kind() == reflect.Interface || slices.Contains(unkeyed, field.Name) {
			continue
		}
		i := slices.IndexFunc(samples, func(s any) bool { return reflect.TypeOf(s) == field.Type })
		if i < 0 {
			t.Errorf("add a sample for %s, a %v", field.Name, field.Type)
			continue
		}
		var in compile.Input
		reflect.ValueOf(&in).Elem().FieldByIndex(field.Index).Set(reflect.ValueOf(samples[i]))
		got, _ := key(in)
		if other, clash := seen[got]; clash {
			t.Errorf("setting %s gives the same key as setting %s", field.Name, other)
		}
		seen[got] = field.Name
	}
}
