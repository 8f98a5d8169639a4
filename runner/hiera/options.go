package hiera

import (
	"path"
	"regexp"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/cookbook"
)

const optionsName = "lookup_options"

// An optionsKey names the lookup_options that hold for one cookbook's keys, or
// for those of none, in the hierarchy or in the default_hierarchy.
type optionsKey struct {
	owner    string
	fallback bool
}

// options are lookup_options, merged over all levels.
type options struct {
	byKey    *value.Map
	patterns []optionsPattern
}

type optionsPattern struct {
	keys  *regexp.Regexp
	value value.Value
}

// keyOptions are the lookup_options of one key.
type keyOptions struct {
	merge     Merge
	sensitive bool
}

// optionsFor takes a key's own entry, or else that of the first pattern to match.
func (s *search) optionsFor(key string, which optionsKey) (keyOptions, error) {
	all, err := s.allOptions(which)
	if err != nil {
		return keyOptions{}, err
	}
	entry := all.byKey.Get(key)
	for i := 0; i < len(all.patterns) && entry.IsNull(); i++ {
		if all.patterns[i].keys.MatchString(key) {
			entry = all.patterns[i].value
		}
	}
	return parseKeyOptions(key, entry)
}

func (s *search) allOptions(which optionsKey) (*options, error) {
	if all := s.hiera.options[which]; all != nil {
		return all, nil
	}
	if err := s.enter(optionsName, s.trail[len(s.trail)-1].from); err != nil {
		return nil, err
	}
	defer s.leave()
	a := &Answer{Key: optionsName, Merge: Merge{Strategy: Hash}}
	if err := s.find(a, []keyPart{{name: optionsName}}, which.owner, which.fallback); err != nil {
		return nil, err
	}
	if !a.Value.IsNull() && a.Value.Kind() != value.MapKind {
		return nil, invalidOptions(a.Value, "Write {KEY: {merge: deep}}.", "They are of type %s, not a dict.", a.Value.Kind())
	}
	if err := checkOwnKeys(a.Searched, which.owner); err != nil {
		return nil, err
	}
	all := &options{byKey: a.Value.Map()}
	for key, entry := range all.byKey.All() {
		if !strings.HasPrefix(key, "^") {
			continue
		}
		re, err := regexp.Compile(key)
		if err != nil {
			return nil, invalidOptions(entry, "Patterns are RE2's, which has no look-around and no back-references.",
				"Cannot read the pattern %q: %s.", key, strings.TrimPrefix(err.Error(), "error parsing regexp: "))
		}
		all.patterns = append(all.patterns, optionsPattern{re, entry})
	}
	s.hiera.options[which] = all
	return all, nil
}

// checkOwnKeys refuses a cookbook's options for keys that are not its own, since
// they would have no effect.
func checkOwnKeys(searched []Candidate, owner string) error {
	for _, c := range searched {
		if c.Pos.File != path.Join(cookbook.Root, owner, configName) {
			continue
		}
		for key, entry := range c.Value.Map().All() {
			if !strings.HasPrefix(strings.TrimPrefix(key, "^"), owner+"::") {
				return invalidOptions(entry, "Move it to the repo's data.",
					"%q is not one of cookbook %s's keys, which start with %s::.", key, owner, owner)
			}
		}
	}
	return nil
}

func parseKeyOptions(key string, entry value.Value) (o keyOptions, err error) {
	if !entry.IsNull() && entry.Kind() != value.MapKind {
		return o, invalidOptions(entry, "Write {merge: deep}.", "The options of %s are of type %s, not a dict.", key, entry.Kind())
	}
	for name, option := range entry.Map().All() {
		switch {
		case option.IsNull():
		case name == "merge":
			merge, err := ParseMerge(option)
			if err != nil {
				return o, err
			}
			o.merge = *merge
		case name == "convert_to":
			to := strings.Join(option.Strings(), ", ")
			if o.sensitive = to == "Sensitive" || strings.HasPrefix(to, "Sensitive["); !o.sensitive {
				return o, invalidOptions(option, "Write the value in the type that is wanted.",
					"convert_to takes only Sensitive, not %s.", option.Brief())
			}
		default:
			return o, invalidOptions(option, diag.Choices(name, []string{"convert_to", "merge"}), "%s has an unknown option %q.", key, name)
		}
	}
	return o, nil
}

func invalidOptions(v value.Value, hint, format string, args ...any) error {
	return diag.New(v.Origin, "invalid lookup_options", format, args...).WithHint(hint)
}
