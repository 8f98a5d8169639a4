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

func definitionBuiltins() []builtin {
	return []builtin{{
		Entry: manual.Entry{
			Name: "definition", Usage: `definition(name, function, props = {}, doc = "")`,
			Doc: "Declares a macro that recipes call like a resource. The function gets the name and the checked parameters, and declares resources in its caller's place. " +
				"A definition has no identity: nothing can notify or guard it. The call returns what the function does.",
			Example: "def banner(name, p):\n    file(\"/etc/motd.d/\" + name, content = p.text)\n\ndefinition(\"banner\", banner, props = {\"text\": prop(\"string\", required = True)})",
			In:      "definitions/motd.star",
		},
		where: inLibrary | inDeclarations, call: (*compiler).definition,
	}}
}

// A definition is a macro.
type definition struct {
	name, doc string
	fn        starlark.Callable
	props     resources.Schema
	pos       diag.Pos
}

func (c *compiler) definition(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	d := &definition{pos: c.machine.Caller()}
	var props *starlark.Dict
	err := eval.Unpack("definition", args, kwargs, "name", &d.name, "function", &d.fn, "props??", &props, "doc?", &d.doc)
	if err == nil {
		err = c.claim("definition", d.name, d.pos)
	}
	if err != nil {
		return c.abandon(d.pos, err)
	}
	d.props = c.schema(d.pos, "props", props)
	c.definitions[d.name] = d
	return c.Late(d.name), nil
}

// callDefinition runs a definition in place.
func (c *compiler) callDefinition(def *definition, name value.Value, given *value.Map, pos diag.Pos) (starlark.Value, error) {
	before := c.mistakes
	c.reportAt(pos, "", c.mayUse(def.pos, pos))
	text, ok := c.resourceName(&resources.Type{Name: def.name}, name, pos)
	given = c.withDefaults(func(name string) bool { return name == def.name }, given)
	d := c.draft(resources.ID(def.name, text), "parameter", pos, given)
	d.Name = text
	for key, v := range given.All() {
		switch p := def.props.Find(key); {
		case p == nil && c.common.Find(key) != nil:
			d.Fail(key, "Put it on the resources inside, or make "+def.name+" a resource_type.", "%s is a definition, which has no %q of its own.", d.Label, key)
		case p == nil:
			d.Unknown(key, def.props.Names())
		case awaits(v): // it is checked by the property that it ends up in
			d.Props.Set(key, v)
		default:
			c.set(d, p, v)
		}
	}
	c.complete(d, def.props)
	if !ok || c.mistakes > before {
		c.recipesCutShort = true
		return eval.Broken, nil
	}
	outer := c.labels
	if !slices.Contains(outer, def.name) {
		c.labels = append(slices.Clip(outer), def.name)
	}
	defer func() { c.labels = outer }()
	return c.machine.CallWith(def.fn, starlark.String(text), eval.RecordOf(d.Label, def.props.Names(), d.Props))
}
