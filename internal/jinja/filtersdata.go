package jinja

import (
	"go.starlark.net/starlark"

	"simmer/internal/diag"
)

func dataFilters() []declaration {
	return []declaration{
		{"tojson(indent=none)", "Writes JSON with sorted keys, in ASCII and with the characters that HTML reserves escaped. It takes deferred text.",
			"{{ {'port': 80} | tojson }}", func(c *call) val {
				w := jsonWriter{renderer: c.renderer, indent: c.args[0], sortKeys: true, ascii: true, alsoEscaped: "<>&'"}
				text := w.document(c.subject)
				if s, ok := text.(starlark.String); ok {
					return markup{s}
				}
				return text
			}},
		{"to_json(indent=none, sort_keys=false, ensure_ascii=true, separators=none)", "Writes JSON on one line. It takes deferred text.",
			"{{ {'port': 80} | to_json }}", toJSON},
		{"to_nice_json(indent=4, sort_keys=true, ensure_ascii=true, separators=none)", "Writes indented JSON with sorted keys. It takes deferred text.",
			"{{ {'port': 80} | to_nice_json }}", toJSON},
	}
}

func notData(v val) *diag.Diagnostic {
	return fault("not data", "A %s cannot be encoded here.", typeName(v)).WithHint("Use strings, numbers, bools, none, lists and dicts.")
}

func notUTF8() *diag.Diagnostic {
	return badValue("The string is not UTF-8, so it cannot be encoded.").WithHint("Pass it through b64encode first.")
}

func toJSON(c *call) val {
	w := jsonWriter{renderer: c.renderer, indent: c.args[0], sortKeys: c.flag(1), ascii: c.flag(2)}
	if c.given(3) {
		separators := c.items(c.args[3])
		if len(separators) != 2 {
			panic(badValue("separators is a pair.").WithHint(`Write separators=(",", ":").`))
		}
		w.comma, w.colon = c.text(separators[0]), c.text(separators[1])
	}
	return w.document(c.subject)
}
