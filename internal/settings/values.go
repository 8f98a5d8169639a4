package settings

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"simmer/internal/diag"
	"simmer/internal/urlsecret"
)

// A Source is where a setting was made. A later one beats an earlier one.
type Source int

// The sources.
const (
	Default Source = iota
	RepoFile
	ConfigFile
	Environment
	Typed
)

// Values holds a command's settings. It never changes: each With method returns new Values,
// in which its source has made the settings that the command takes and that are still unset.
// So they are to be called from the strongest source to the weakest.
type Values struct {
	structs  map[reflect.Type]reflect.Value
	declared []*Setting
	taken    []*Setting
	sources  map[string]Source
	known    func() []*Setting // see Knowing
	machine  *Values           // these without their repo's file; nil if they have none
}

// Fixed returns Values that hold the given structs as they are.
func Fixed(structs ...any) Values {
	v := Values{}.clone()
	for _, s := range structs {
		v.structs[reflect.TypeOf(s)] = copyOf(reflect.ValueOf(s))
	}
	return v
}

// Declare returns v with the settings of more structs, at their defaults. None is taken yet.
func (v Values) Declare(structs ...any) Values {
	v = v.clone()
	for _, given := range structs {
		t := reflect.TypeOf(given)
		v.structs[t] = reflect.New(t).Elem()
		for _, s := range declared(t, t, nil) {
			v.declared = append(v.declared, s)
			text := s.tag.Get("default")
			if text == "" {
				continue
			}
			if err := s.parse(v.field(s), text); err != nil {
				panic(fmt.Sprintf("the default of --%s %v", s.Name, err)) // a mistake in our own code
			}
		}
	}
	return v
}

// Take returns v with the settings of the given names or groups taken. Only a setting that
// is taken can be made, and what a variable or a file says of any other is passed over.
func (v Values) Take(names ...string) Values {
	v.taken = slices.Clip(v.taken)
	for _, name := range names {
		found := false
		for _, s := range v.declared {
			if s.Name != name && s.Group != name {
				continue
			}
			found = true
			if !slices.Contains(v.taken, s) {
				v.taken = append(v.taken, s)
			}
		}
		if !found {
			panic("no setting or group is named " + name) // a mistake in our own code
		}
	}
	return v
}

// Own is Declare for a struct whose settings are all taken.
func (v Values) Own(options any) Values {
	shared := len(v.declared)
	v = v.Declare(options)
	v.taken = slices.Concat(v.taken, v.declared[shared:])
	return v
}

// Knowing returns v with a way to list the settings of every command, since one file serves
// them all. It is called only for a key that v does not declare.
func (v Values) Knowing(all func() []*Setting) Values {
	v.known = all
	return v
}

// Taken returns the settings that can be made.
func (v Values) Taken() []*Setting { return slices.Clone(v.taken) }

// Takes reports whether the setting with a flag's name can be made.
func (v Values) Takes(name string) bool {
	return slices.ContainsFunc(v.taken, func(s *Setting) bool { return s.Name == name })
}

// Source says where the setting with a flag's name was made.
func (v Values) Source(name string) Source { return v.sources[name] }

// Get returns a copy of one of the structs in v, or a zero one if v has none of that type.
func Get[T any](v Values) (settings T) {
	if held, ok := v.structs[reflect.TypeFor[T]()]; ok {
		return held.Interface().(T)
	}
	return settings
}

// Defaults returns a struct of settings with each at its default.
func Defaults[T any]() T {
	var zero T
	return Get[T](Values{}.Declare(zero))
}

// WithEnvironment returns v with the settings of the variables that are not empty.
func (v Values) WithEnvironment(getenv func(string) string) (Values, error) {
	v = v.clone()
	var faults diag.List
	for _, s := range v.taken {
		name := s.Variable()
		if text := getenv(name); text != "" && v.Source(s.Name) == Default && !s.Is(FlagOnly) {
			faults.Add(v.set(s, text, Environment, diag.Pos{File: name}))
		}
	}
	return v, faults.Err()
}

// set makes a setting in Values that have been cloned, and not yet returned.
func (v Values) set(s *Setting, text string, source Source, pos diag.Pos) error {
	v.sources[s.Name] = source
	err := s.parse(v.field(s), text)
	if err == nil {
		return nil
	}
	hints := map[string]string{
		"bool":     "Write true or false.",
		"duration": `Write a time such as "90s" or "5m", and not negative.`,
		"int":      "Write a whole number, and not negative.",
	}
	hint, ok := hints[s.typeName()]
	if !ok {
		hint = "It " + urlsecret.Hide(err.Error(), "***") + "."
	}
	return diag.New(pos, "invalid setting", "%s cannot be %q.", s.Key(), urlsecret.Hide(text, "***")).WithHint(hint)
}

func (v Values) field(s *Setting) reflect.Value { return v.structs[s.owner].FieldByIndex(s.index) }

func (v Values) clone() Values {
	structs, sources := map[reflect.Type]reflect.Value{}, map[string]Source{}
	for t, held := range v.structs {
		structs[t] = copyOf(held)
	}
	maps.Copy(sources, v.sources)
	v.structs, v.sources, v.declared = structs, sources, slices.Clip(v.declared)
	return v
}

func copyOf(original reflect.Value) reflect.Value {
	c := reflect.New(original.Type()).Elem()
	c.Set(original)
	return c
}
