package content

import (
	"errors"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/runner/interp"
)

// readers returns the builtins that give code the text of a template or a file.
func (st *Store) readers() []interp.Builtin {
	const where = interp.InRecipe | interp.InExpansion | interp.InDerived | interp.InCallback
	return []interp.Builtin{{
		Usage: "render_template(source, variables = {}, cookbook = None)",
		Doc: "Renders a template now, and returns its text. A resource's `source` is rendered after the last recipe instead, " +
			"and so sees all that recipes contribute. `variables` may hold functions and records, as well as data.",
		Example: `file("/etc/example.conf", content = "# ours\n" + render_template("example.conf.j2", {"port": 80, "rules": []}))`,
		Where:   where, Call: st.renderTemplate,
	}, {
		Usage:   "read_source(source, cookbook = None)",
		Doc:     "The text of one of the cookbook's `files`.",
		Example: "for name in find_sources(\"files\", \"keys/*.pub\"):\n    log(read_source(name))",
		Where:   where, Call: st.readSource,
	}}
}

func (st *Store) renderTemplate(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var name, book string
	given := &starlark.Dict{}
	if err := eval.Unpack("render_template", args, kwargs, "source", &name, "variables?", &given, "cookbook??", &book); err != nil {
		return nil, err
	}
	pos := st.star.Caller()
	file, err := st.findSource([]string{name}, book, []string{templatesDir}, pos)
	if err != nil {
		return nil, unplaced(err, pos)
	}
	variables := starlark.StringDict{}
	for key, v := range given.Entries() {
		name, isText := starlark.AsString(key)
		if !isText {
			return nil, interp.InvalidCall("Give each a name in quotes.", "%s cannot name a template's variable.", key)
		}
		variables[name] = v
	}
	defer func(outer string) { st.Rendering = outer }(st.Rendering)
	text, err := st.renderWith(file, variables.Keys, func(name string) starlark.Value { return variables[name] })
	if err != nil {
		for _, d := range diag.From(err) {
			if d.Pos.File != "" {
				d.WithNote(st.star.CallerOutside(), "the template was rendered from here")
			}

		}
		st.star.Errors.Report(err)
		return eval.Broken, nil
	}
	return eval.FromValue(text), nil
}

func (st *Store) readSource(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var name, book string
	if err := eval.Unpack("read_source", args, kwargs, "source", &name, "cookbook??", &book); err != nil {
		return nil, err
	}
	pos := st.star.Caller()
	file, err := st.findSource([]string{name}, book, []string{filesDir}, pos)
	if err != nil {
		return nil, unplaced(err, pos)
	}
	data, err := st.repo.Bytes(file)
	return starlark.String(data), err
}

// unplaced takes pos off an error, for the caller to put it there with the calls that led to it.
func unplaced(err error, pos diag.Pos) error {
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok && d.Pos == pos {
		d.Pos = diag.Pos{}
	}
	return err
}
