package compile

import (
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/manual"
	"simmer/internal/value"
	"simmer/resources"
)

func defaultsBuiltins() []builtin {
	return []builtin{{
		Entry: manual.Entry{
			Name: "defaults", Usage: "defaults(type, property = value, ...)",
			Doc: "Gives properties to the resources of a type or definition that do not set them. In `site.star` it holds everywhere. " +
				"Elsewhere it holds for the rest of that recipe or `expand` function, and not for the recipes it includes or the parts of its resources. " +
				"A resource that sets a property to `None` does without the default.\n\n" +
				"`extra` adds to its default: dicts merge, lists append, `replace(x)` replaces and `None` removes.",
			Example: "defaults(\"file\", owner = \"root\", mode = \"0644\")\ndefaults(\"package\", extra = {\"apt\": {\"install_recommends\": False}})\nfile(\"/etc/motd\", content = \"Welcome.\\n\")",
		},
		where: inSite | inRecipe | inExpansion, call: (*compiler).defaults,
	}, {
		Entry: manual.Entry{
			Name: "replace", Usage: "replace(value)",
			Doc:     "Inside `extra`, takes the place of the default's dict or list instead of adding to it.",
			Example: "defaults(\"package\", extra = {\"gentoo\": {\"use\": [\"ldap\"]}})\npackage(\"ntp\", extra = {\"gentoo\": {\"use\": replace([\"ssl\"])}})",
		},
		where: anywhere, call: (*compiler).replace,
	}}
}

// A preset is one call of defaults.
type preset struct {
	typ   string
	given *value.Map
	pos   diag.Pos
}

func (c *compiler) defaults(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var name nameArgument
	if err := eval.Unpack("defaults", args, nil, "type", &name); err != nil {
		return nil, err
	}
	pos := c.machine.Caller()
	p := preset{typ: string(name), given: c.keywords(pos, kwargs), pos: pos}
	if c.place == inSite { // no cookbook has loaded yet
		c.sitePresets = append(c.sitePresets, p)
	} else if c.checkPreset(p, false) {
		c.presets = append(c.presets, p)
	}
	return starlark.None, nil
}

// checkSitePresets leaves out those for types and providers that this node does not load.
func (c *compiler) checkSitePresets() {
	c.sitePresets = slices.DeleteFunc(c.sitePresets, func(p preset) bool { return !c.checkPreset(p, true) })
}

// checkPreset reports the mistakes in p at its own line, used or not, and says
// whether it can be used.
func (c *compiler) checkPreset(p preset, site bool) bool {
	t, def := c.findType(p.typ), c.definitions[p.typ]
	if t == nil && def == nil {
		if !site {
			c.reportAt(p.pos, "", c.unknownType(p.typ, "resource type", c.typeNames()))
		} else {
			c.doubtPreset(p.pos, "", "resource type", p.typ, c.typeNames())
		}
		return false
	}
	before := c.mistakes
	d := c.draft("the defaults for "+p.typ, "property", p.pos, p.given)
	for key, v := range p.given.Clone().All() {
		switch {
		case def != nil && def.props.Find(key) == nil:
			d.Unknown(key, def.props.Names())
		case awaits(v):
		case def != nil:
			c.set(d, def.props.Find(key), v)
		case t.Props.Find(key) != nil:
			c.set(d, t.Props.Find(key), v)
		case key == "extra":
			if site {
				p.given.Set(key, c.loadedExtras(v, p.pos))
			}
			c.checkExtra(d, t, mergeExtra(value.Value{}, p.given.Get(key)))
		case key == "provider" && site && v.Str() != "" && c.findProvider(v.Str()) == nil:
			p.given.Delete(key)
			c.doubtPreset(p.pos, key, "provider", v.Str(), c.providers.Names())
		case key == "provider" && v.Str() != "":
			c.named(d, key, t, v.Str(), p.pos)
		case key == "action" && !v.Holds(value.OpaqueKind):
			actions(d, t, v)
		case c.common.Find(key) == nil:
			c.refuse(d, t, key)
		case c.common.Find(key).Kind&(resources.Any|resources.List) == 0: // guards and notifications are checked where they land
			c.set(d, c.common.Find(key), v)
		}
	}
	return c.mistakes == before
}

// doubtPreset warns of a site default that is skipped, if that looks like a typo or
// no cookbook at all declares what it names.
func (c *compiler) doubtPreset(pos diag.Pos, argument, noun, name string, known []string) {
	if near := diag.Suggest(name, known); near != "" || c.wholeRepo {
		c.reportAt(pos, argument, diag.New(pos, "defaults are skipped", "No cookbook that is loaded declares the %s %q.", noun, name).
			WithHint(near).WithHint("Remove it, or add the cookbook.").AsWarning())
	}
}

func (c *compiler) loadedExtras(extra value.Value, pos diag.Pos) value.Value {
	if extra.Kind() != value.MapKind {
		return extra
	}
	kept := extra.Map().Clone()
	for name := range extra.Map().All() {
		if c.findProvider(name) != nil {
			continue
		}
		kept.Delete(name)
		c.doubtPreset(pos, "extra", "provider", name, c.providers.Names())
	}
	return kept.Value().At(extra.Origin)
}

// withDefaults lays given over the defaults of the types that match.
func (c *compiler) withDefaults(matches func(typ string) bool, given *value.Map) *value.Map {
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
	for _, presets := range [][]preset{c.sitePresets, c.presets} {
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
	standIn
	with value.Value
}

func (c *compiler) replace(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var given starlark.Value
	if err := eval.Unpack("replace", args, kwargs, "value", &given); err != nil {
		return nil, err
	}
	with, err := eval.ToDraft(given, c.machine.Caller())
	return &replacement{standIn{"replace(...)", "It belongs in extra, as a value of a dict. Other properties always replace their defaults."}, with}, err
}
