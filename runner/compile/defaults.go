package compile

import (
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/resources"
	"simmer/runner/interp"
	"simmer/runner/load"
)

// defaults checks and applies the calls of defaults. Those outside site.star are kept in the frame.
type defaults struct {
	star      *interp.Interpreter
	errs      *interp.Reporter
	types     *load.Types
	providers *load.Providers
	props     *load.Props
	frame     *frame
	declarer  *declarer

	ofSite    []typeDefaults
	wholeRepo bool // every cookbook is loaded
}

func (df *defaults) builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: "defaults(type, property = value, ...)",
		Doc: "Gives properties to the resources of a type or definition that do not set them. In `site.star` it holds everywhere. " +
			"Elsewhere it holds for the rest of that recipe or `expand` function, and not for the recipes it includes or the parts of its resources. " +
			"A resource that sets a property to `None` does without the default.\n\n" +
			"`extra` adds to its default: dicts merge, lists append, `replace(x)` replaces and `None` removes.",
		Example: "defaults(\"file\", owner = \"root\", mode = \"0644\")\ndefaults(\"package\", extra = {\"apt\": {\"install_recommends\": False}})\nfile(\"/etc/motd\", content = \"Welcome.\\n\")",
		Where:   interp.InSite | interp.InRecipe | interp.InExpansion, Call: df.defaults,
	}, {
		Usage:   "replace(value)",
		Doc:     "Inside `extra`, takes the place of the default's dict or list instead of adding to it. As the value of `contribute`, takes the place of the attribute.",
		Example: "defaults(\"package\", extra = {\"gentoo\": {\"use\": [\"ldap\"]}})\npackage(\"ntp\", extra = {\"gentoo\": {\"use\": replace([\"ssl\"])}})",
		Where:   interp.Anywhere, Call: df.replace,
	}}
}

// A typeDefaults is one call of defaults.
type typeDefaults struct {
	typ   string
	given *value.Map
	pos   diag.Pos
}

func (df *defaults) defaults(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var name load.NameArgument
	if err := eval.Unpack("defaults", args, nil, "type", &name); err != nil {
		return nil, err
	}
	pos := df.star.Caller()
	p := typeDefaults{typ: string(name), given: df.star.Keywords(pos, kwargs), pos: pos}
	if df.star.Place == interp.InSite { // no cookbook has loaded yet
		df.ofSite = append(df.ofSite, p)
	} else if df.check(p, false) {
		df.frame.defaults = append(df.frame.defaults, p)
	}
	return starlark.None, nil
}

// checkSite leaves out those for types and providers that this node does not load.
func (df *defaults) checkSite() {
	df.ofSite = slices.DeleteFunc(df.ofSite, func(p typeDefaults) bool { return !df.check(p, true) })
}

// check reports the mistakes in p at its own line, used or not, and says
// whether it can be used.
func (df *defaults) check(p typeDefaults, site bool) bool {
	t, def := df.types.Find(p.typ), df.types.Definitions[p.typ]
	if t == nil && def == nil {
		if !site {
			df.errs.ReportAt(p.pos, "", df.types.Unknown(p.typ, "resource type", df.types.Names()))
		} else {
			df.warnOfSkipped(p.pos, "", "resource type", p.typ, df.types.Names())
		}
		return false
	}
	before := df.errs.Mistakes
	if t != nil {
		given, err := t.Unalias(p.given)
		df.errs.ReportAt(p.pos, "user", err)
		*p.given = *given
	}
	d := df.errs.Draft("the defaults for "+p.typ, "property", p.pos, p.given)
	for key, v := range p.given.Clone().All() {
		switch {
		case def != nil && def.Props.Find(key) == nil:
			d.Unknown(key, def.Props.Names())
		case waits(v):
		case def != nil:
			df.props.Set(d, def.Props.Find(key), v)
		case t.Props.Find(key) != nil:
			df.props.Set(d, t.Props.Find(key), v)
		case key == "extra":
			if site {
				p.given.Set(key, df.loadedExtras(v, p.pos))
			}
			df.providers.CheckExtra(d, t, mergeExtra(value.Value{}, p.given.Get(key)))
		case key == "provider" && site && v.Str() != "" && df.providers.Find(v.Str()) == nil:
			p.given.Delete(key)
			df.warnOfSkipped(p.pos, key, "provider", v.Str(), df.providers.Registry.Names())
		case key == "provider" && v.Str() != "":
			df.providers.Named(d, key, t, v.Str(), p.pos)
		case key == "action" && !v.Holds(value.OpaqueKind):
			actions(d, t, v)
		case df.types.Common.Find(key) == nil:
			df.declarer.refuse(d, t, key)
		case df.types.Common.Find(key).Kind&(resources.Any|resources.List) == 0: // guards and notifications are checked where they land
			df.props.Set(d, df.types.Common.Find(key), v)
		}
	}
	return df.errs.Mistakes == before
}

// warnOfSkipped warns of a site default that is skipped, if that looks like a typo or
// no cookbook at all declares what it names.
func (df *defaults) warnOfSkipped(pos diag.Pos, argument, noun, name string, known []string) {
	if near := diag.Suggest(name, known); near != "" || df.wholeRepo {
		df.errs.ReportAt(pos, argument, diag.New(pos, "defaults are skipped", "No cookbook that is loaded declares the %s %q.", noun, name).
			WithHint(near).WithHint("Remove it, or add the cookbook.").AsWarning())
	}
}

func (df *defaults) loadedExtras(extra value.Value, pos diag.Pos) value.Value {
	if extra.Kind() != value.MapKind {
		return extra
	}
	kept := extra.Map().Clone()
	for name := range extra.Map().All() {
		if df.providers.Find(name) != nil {
			continue
		}
		kept.Delete(name)
		df.warnOfSkipped(pos, "extra", "provider", name, df.providers.Registry.Names())
	}
	return kept.Value().At(extra.Origin)
}

// apply lays given over the defaults of the types that match.
func (df *defaults) apply(matches func(typ string) bool, given *value.Map) *value.Map {
	var merged *value.Map
	lay := func(layer *value.Map) {
		if merged == nil {
			merged = value.NewMap(layer.Len() + given.Len())
		}
		for key, v := range layer.All() {
			if key == "extra" {
				v = mergeExtra(merged.Get(key), v)
			}
			merged.Set(key, v)
		}
	}
	for _, presets := range [][]typeDefaults{df.ofSite, df.frame.defaults} {
		for _, p := range presets {
			if matches(p.typ) {
				lay(p.given)
			}
		}
	}
	if merged == nil && given.Get("extra").IsNull() {
		return given
	}
	lay(given)
	return merged
}

// mergeExtra adds high to low. The result has no replace(...) and no None left in its dicts.
func mergeExtra(low, high value.Value) value.Value {
	if r, ok := high.Opaque().(*replacement); ok {
		return mergeExtra(value.Value{}, r.with)
	}
	_, lowCollects := low.Opaque().(*collection)
	_, highCollects := high.Opaque().(*collection)
	switch {
	case (low.Kind() == value.ListKind || lowCollects) && (high.Kind() == value.ListKind || highCollects):
		return joinLists(low, high)
	case high.Kind() != value.MapKind:
		return high
	}
	merged := low.Map().Clone()
	for _, e := range high.Map().Entries() {
		if e.Value = mergeExtra(merged.Get(e.Key), e.Value); e.Value.IsNull() {
			merged.Delete(e.Key)
		} else {
			merged.Put(e)
		}
	}
	return merged.Value().At(high.Origin)
}

// A replacement is what replace(...) returns.
type replacement struct {
	interp.StandIn
	with value.Value
}

func (df *defaults) replace(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var given starlark.Value
	if err := eval.Unpack("replace", args, kwargs, "value", &given); err != nil {
		return nil, err
	}
	with, err := eval.ToDraft(given, df.star.Caller())
	return &replacement{interp.NewStandIn("replace(...)",
		"It belongs in extra, as a value of a dict, or is what contribute is given. Other properties always replace their defaults."), with}, err
}
