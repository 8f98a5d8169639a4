package jinja

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/datafile"
	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
)

func dataFilters() []declaration {
	return []declaration{
		{"tojson(indent=none)", "Writes JSON with sorted keys, in ASCII and with the characters that HTML reserves escaped. It takes deferred text.",
			"{{ {'port': 80} | tojson }}", func(c *call) val {
				w := jsonWriter{encoder: encoder{renderer: c.renderer, sortKeys: true}, indent: c.args[0], ascii: true, alsoEscaped: "<>&'"}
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
		{"to_yaml(indent=2, sort_keys=true, default_flow_style=none, width=none, explicit_start=false, explicit_end=false)",
			"Writes YAML, with the innermost lists and dicts on one line each. It folds lines after 80 columns, or after `width`; -1 is no limit. It takes deferred text.",
			"{{ {'ports': [80, 443]} | to_yaml }}", toYAML},
		{"to_nice_yaml(indent=4, sort_keys=true, default_flow_style=false, width=none, explicit_start=false, explicit_end=false)", "Writes YAML with each item on a line of its own. It takes deferred text.",
			"{{ {'ports': [80, 443]} | to_nice_yaml(indent=2) }}", toYAML},
		{"from_json", "Reads JSON.", `{{ ('{"port": 80}' | from_json).port }}`, decoding("JSON", value.ParseJSON)},
		{"from_yaml", "Reads YAML.", "{{ ('port: 80' | from_yaml).port }}", func(c *call) val {
			if !isText(c.subject) {
				return defined(c.subject) // Ansible takes it as read already
			}
			return decoding("YAML", func(file string, data []byte) (value.Value, error) { return readYAML(c, file, data) })(c)
		}},
		{"pprint", "Prints data as Python's `pprint` does, with sorted keys and within 80 columns.", "{{ {'b': 1, 'a': 2} | pprint }}", func(c *call) val {
			p := prettyPrinter{r: c.renderer}
			p.write(p.withSortedKeys(c.subject), 0, 0)
			return p.o.value()
		}},
		{"quote shell_quote", "Makes the text one word of a shell command. It takes deferred text.", `echo {{ "it's" | quote }}`, func(c *call) val {
			if c.subject == starlark.None {
				return starlark.String("''")
			}
			return c.quoted(c.subject, "shell_quote")
		}},
		{"b64encode", "Encodes in Base64. It takes deferred text.", "{{ 'user:pass' | b64encode }}", func(c *call) val { return c.quoted(c.subject, "b64encode") }},
		{"b64decode", "Decodes Base64.", "{{ 'YQ==' | b64decode }}", func(c *call) val {
			data, err := base64.StdEncoding.DecodeString(c.text(c.subject))
			if err != nil {
				panic(badValue("The text is not Base64.").WithHint(`Check that it is whole, with any "=" at its end.`))
			}
			return starlark.String(data)
		}},
		{"hash(hashtype='sha1')", "Gives a digest in hexadecimal: `md5`, `sha1`, `sha256` or `sha512`.", "{{ 'a' | hash('sha256') }}", func(c *call) val { return digest(c, c.text(c.args[0])) }},
		{"md5", "Is `hash('md5')`.", "{{ 'a' | md5 }}", func(c *call) val { return digest(c, "md5") }},
		{"sha1 checksum", "Is `hash('sha1')`.", "{{ 'a' | sha1 }}", func(c *call) val { return digest(c, "sha1") }},
	}
}

func notData(v val) *diag.Diagnostic {
	return fault("not data", "%s cannot be encoded here.", capitalize(aType(v))).WithHint("Use strings, numbers, bools, none, lists and dicts.")
}

func notUTF8() *diag.Diagnostic {
	return badValue("The string is not UTF-8, so it cannot be encoded.").WithHint("Pass it through b64encode first.")
}

func toJSON(c *call) val {
	w := jsonWriter{encoder: encoder{renderer: c.renderer, sortKeys: c.flag(1)}, indent: c.args[0], ascii: c.flag(2)}
	if c.given(3) {
		separators := c.items(c.args[3])
		if len(separators) != 2 {
			panic(badValue("separators is a pair.").WithHint(`Write separators=(",", ":").`))
		}
		w.comma, w.colon = c.text(separators[0]), c.text(separators[1])
	}
	return w.document(c.subject)
}

func decoding(format string, parse func(file string, data []byte) (value.Value, error)) func(*call) val {
	return func(c *call) val {
		const stepsPerByte = 8
		text := c.text(c.subject)
		c.charge(callSteps + stepsPerByte*len(text))
		v, err := parse(format, []byte(text))
		if err != nil {
			d := diag.From(err)[0]
			panic(badValue("Line %d of the text is not valid %s. %s", d.Pos.Line, format, d.Detail).WithHint(d.Hint))
		}
		return eval.FromValue(v)
	}
}

// readYAML is datafile.YAML, which follows Ruby, except that what Ansible takes as text stays
// text: to Ruby, 80,443 is one number.
func readYAML(c *call, file string, data []byte) (value.Value, error) {
	typed, err := datafile.YAML(file, data)
	if err != nil || c.meanings == rubyMeanings {
		return typed, err
	}
	var written []value.Value
	must(must(datafile.YAMLKeepingWords(file, data)).Rewrite(func(leaf value.Value) (value.Value, error) {
		written = append(written, leaf)
		return leaf, nil
	}))
	return typed.Rewrite(func(leaf value.Value) (value.Value, error) {
		if len(written) == 0 {
			return leaf, nil
		}
		text := written[0]
		written = written[1:]
		switch {
		case leaf.Kind() == value.StringKind || text.Origin != leaf.Origin || text.Kind() != value.StringKind:
			return leaf, nil
		case !c.patterns.compile(yaml11Typed, false, false).MatchString(text.Str()):
			return text, nil
		case strings.Contains(text.Str(), ":"):
			return leaf, diag.New(leaf.Origin, "invalid value", "%s would be a number in base 60.", text.Str()).
				WithHint("Put it in quotes.")
		}
		return leaf, nil
	})
}

func digest(c *call, kind string) val {
	var sum any
	data := []byte(c.str(c.subject))
	switch kind {
	case "md5":
		sum = md5.Sum(data)
	case "sha1":
		sum = sha1.Sum(data)
	case "sha256":
		sum = sha256.Sum256(data)
	case "sha512":
		sum = sha512.Sum512(data)
	default:
		panic(badValue("There is no hash %s.", brief(kind)).WithHint("Choose from: md5, sha1, sha256, sha512."))
	}
	return starlark.String(fmt.Sprintf("%x", sum))
}
