package load

import (
	"errors"
	"fmt"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/resources"
	"simmer/runner/content"
	"simmer/runner/interp"
)

// Props declares properties, and checks values against them.
type Props struct {
	star  *interp.Interpreter
	errs  *interp.Reporter
	store *content.Store
}

func (pp *Props) builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: `prop(type, default = None, required = False, one_of = None, of = None, from_name = False, coerce = None, check = None, sensitive = False, doc = "")`,
		Doc: "Describes one property, parameter or extra. The type is `string`, `int`, `float`, `bool`, `list`, `dict`, `path`, `mode`, `duration`, `template` or `any`, " +
			"or a union such as `\"string|list\"`. `of` gives the type of a list's items or a dict's values. A `template` is bound to the cookbook where its name was written.\n\n" +
			"`default` may be a function of the resource. `from_name` makes the resource's name the default. `required` is a bool, or the actions that need the value.\n\n" +
			"`coerce` is a function that converts a value before its type is checked. `check` is a function that refuses a value by returning `False` or a message, or by calling `fail`. " +
			"Neither sees deferred text.\n\nA `sensitive` value is hidden wherever simmer would print it, and so are the diffs, commands and output of its resource.",
		Example: "resource_type(\"listener\", props = {\n" +
			"    \"port\": prop(\"int\", required = True, check = lambda n: 0 < n and n < 65536, doc = \"Where it listens.\"),\n" +
			"    \"log\": prop(\"path\", default = lambda r: \"/var/log/\" + r.name + \".log\", doc = \"Where it logs.\"),\n})",
		In:    "resources/listener.star",
		Where: interp.Anywhere, Call: pp.prop,
	}}
}

// A propValue is what prop(...) returns. It gets its name from the dict it is put in.
type propValue struct {
	interp.StandIn
	prop resources.Prop
}

func (pp *Props) prop(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	p := resources.Prop{Pos: pp.star.Caller()}
	kind, of := "any", ""
	var preset, required, oneOf starlark.Value
	var coerce, check starlark.Callable
	err := eval.Unpack("prop", args, kwargs, "type?", &kind, "default??", &preset, "required??", &required, "one_of??", &oneOf, "of??", &of,
		"from_name?", &p.FromName, "coerce??", &coerce, "check??", &check, "sensitive?", &p.Sensitive, "doc?", &p.Doc)
	if err != nil {
		pp.errs.ReportAt(p.Pos, "", err)
		return eval.Broken, nil
	}
	before := pp.errs.Mistakes
	p.Kind, err = resources.ParseKind(kind)
	pp.errs.ReportAt(p.Pos, "type", err)
	if of != "" && err == nil {
		if p.Of, err = resources.ParseKind(of); err == nil && p.Kind&(resources.List|resources.Dict|resources.Any) == 0 {
			err = interp.InvalidCall(`Make the type "list" or "dict".`, "A %s has no elements for \"of\" to describe.", kind)
		}
		pp.errs.ReportAt(p.Pos, "of", err)
	}
	if flag, isFlag := required.(starlark.Bool); isFlag {
		p.Required = bool(flag)
	} else {
		p.RequiredFor = pp.star.Words(p.Pos, "required", required)
	}
	if oneOf != nil {
		choices, err := eval.ToValue(oneOf, p.Pos)
		if p.OneOf = choices.List(); err == nil && len(p.OneOf) == 0 {
			err = interp.InvalidCall(`Write one_of = ["a", "b"].`, "one_of must be a list of choices, not %s.", choices.Brief())
		}
		pp.errs.ReportAt(p.Pos, "one_of", err)
	}
	if coerce != nil {
		p.Coerce = pp.coercion(coerce)
	}
	if check != nil {
		p.Check = pp.checker(check)
	}
	if preset != nil && pp.errs.Mistakes == before {
		pp.errs.ReportAt(p.Pos, "default", pp.setDefault(&p, preset))
	}
	if pp.errs.Mistakes > before {
		return eval.Broken, nil
	}
	return &propValue{interp.NewStandIn("prop(...)", "Put it in the dict that props, extra or params takes."), p}, nil
}

func (pp *Props) setDefault(p *resources.Prop, preset starlark.Value) error {
	if p.Required || p.FromName {
		return interp.InvalidCall("Keep one.", "A default has no use beside required = True or from_name = True.")
	}
	if fn, computed := preset.(starlark.Callable); computed {
		pos := p.Pos
		p.DefaultDoc = "computed"
		p.DefaultFunc = func(d *resources.Draft) (value.Value, error) {
			result, err := pp.star.Callback(fn, draftRecord(d))
			if err != nil {
				return value.Value{}, err
			}
			return eval.ToValue(result, pos)
		}
		return nil
	}
	v, err := eval.ToValue(preset, p.Pos)
	pp.star.Masks.AddIfSensitive(p, v)
	if err == nil {
		p.Default, err = p.Accept(v)
	}
	if m, ok := errors.AsType[*resources.Mismatch](err); ok {
		return diag.New(diag.Pos{}, "invalid default", "The default %s.", m.Problem).WithHint(m.Hint)
	}
	return err
}

func draftRecord(d *resources.Draft) starlark.Value {
	return &eval.Record{Kind: d.Label, Names: append(d.Names(), "name"), Lookup: func(name string) (starlark.Value, error) {
		v, err := d.Get(name)
		if name == "name" && v.IsNull() {
			v = value.String(d.Name)
		}
		return eval.Frozen(v), err
	}}
}

func (pp *Props) coercion(fn starlark.Callable) func(value.Value) (value.Value, error) {
	return func(v value.Value) (value.Value, error) {
		if v.HasDeferred() {
			return v, nil
		}
		result, err := pp.star.Callback(fn, eval.FromValue(v))
		if err != nil {
			return v, err
		}
		return eval.ToValue(result, v.Origin)
	}
}

func (pp *Props) checker(fn starlark.Callable) func(value.Value) error {
	return func(v value.Value) error {
		result, err := pp.star.Callback(fn, eval.Frozen(v))
		if message, isText := result.(starlark.String); isText && message != "" {
			return &resources.Mismatch{Problem: fmt.Sprintf("cannot be %s: %s", v.Brief(), strings.TrimSuffix(string(message), "."))}
		}
		switch {
		case err != nil || result == starlark.None || result == starlark.True:
			return err
		case result == starlark.False || result == starlark.String(""):
			return &resources.Mismatch{Problem: "cannot be " + v.Brief(), Hint: fmt.Sprintf("Its check, at %s, refuses that.", eval.Position(fn))}
		}
		// A function that returns a match for good values returns None for bad ones.
		return diag.New(eval.Position(fn), "invalid check", "A check returns a bool, a message or None, not a %s.",
			result.Type()).WithHint("Wrap the result in bool(...).")
	}
}

// Schema reads a dict of prop(...) values, which the call at pos gives as argument.
func (pp *Props) Schema(pos diag.Pos, argument string, given *starlark.Dict) (schema resources.Schema) {
	if given == nil {
		return nil
	}
	for key, item := range given.Entries() {
		name, _ := starlark.AsString(key)
		declared, isProp := item.(*propValue)
		switch {
		case !isIdentifier(name):
			pp.errs.ReportAt(pos, argument, interp.InvalidName(argument+" entry", key.String()))
		case isProp:
			p := declared.prop
			p.Name = eval.Unescape(name)
			schema.Put(p)
		default:
			if item != eval.Broken {
				pp.errs.ReportAt(pos, argument, interp.InvalidCall(`Write prop("string", default = ...).`, "%q must be described by prop(...), not by a %s.", name, item.Type()))
			}
			schema = append(schema, resources.Prop{Name: name, Kind: resources.Any}) // so that its uses draw no echo
		}
	}
	return schema
}

func isIdentifier(name string) bool {
	const digits = "0123456789"
	return name != "" && !strings.Contains(digits, name[:1]) &&
		strings.Trim(name, "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"+digits) == ""
}

// Set is Draft.Set for a value that must be plain data.
func (pp *Props) Set(d *resources.Draft, p *resources.Prop, v value.Value) {
	if v.Holds(value.OpaqueKind) {
		pp.errs.ReportAt(d.Pos, p.Name, interp.Misplaced(v))
		d.Props.Set(p.Name, value.Value{})
		return
	}
	pp.star.Masks.AddIfSensitive(p, v)
	d.Set(p, v)
}

// Complete is Draft.Complete, which also binds templates and hides what is
// sensitive. It returns the names of the sensitive values that are set.
func (pp *Props) Complete(d *resources.Draft, schema resources.Schema) (hides []string) {
	d.Complete(schema)
	for i := range schema {
		p := &schema[i]
		if !p.Sensitive && (p.Kind|p.Of)&resources.Template == 0 {
			continue
		}
		v := d.Props.Get(p.Name)
		if v.IsNull() {
			continue
		}
		if (p.Kind|p.Of)&resources.Template != 0 {
			d.Props.Set(p.Name, pp.store.BindTemplates(v, d.Pos))
		}
		pp.star.Masks.AddIfSensitive(p, v)
		if p.Sensitive {
			hides = append(hides, p.Name)
		}
	}
	return hides
}
