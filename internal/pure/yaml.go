package pure

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"go.starlark.net/starlark"

	"simmer/internal/emit"
	"simmer/internal/value"
)

func yamlModule() member {
	return member{
		usage: "yaml", doc: "Writes and reads YAML. Keys keep their order.",
		example: `yaml.decode(yaml.encode({"country": "no"}))`, gives: `{"country": "no"}`,
		members: func() []member {
			return []member{{
				usage: "yaml.encode(value, indent = 2, sort_keys = False)",
				doc: "Writes a value as block YAML, with a final newline. A string is quoted wherever YAML 1.1 or 1.2 might read it as something else.\n\n" +
					"Deferred text is quoted at its step, and makes the result deferred.",
				example: `yaml.encode({"hosts": ["a", "b"], "mode": "0644"})`, gives: `"hosts:\n  - a\n  - b\nmode: \"0644\"\n"`,
				run: encodeYAML,
			}, {
				usage: "yaml.decode(text)", doc: "Reads one YAML document as data files are read, so `yes` is true and `010` is 8.",
				example: `yaml.decode("ports: [80, 443]")`, gives: `{"ports": [80, 443]}`,
				run: decoder(".yaml"),
			}}
		},
	}
}

func encodeYAML(c *call) (starlark.Value, error) {
	e := encoder{call: c, indent: 2}
	v, err := e.start(1)
	if err != nil {
		return nil, err
	}
	e.writer(e.yamlValue).Block(v, emit.Block{Indent: e.indent, Dash: len("- ")}, 0)
	e.write("\n")
	return e.result(c)
}

func (e *encoder) yamlValue(v value.Value, at emit.Place) {
	switch {
	case at.Key:
		e.yamlKey(v, at.Column)
	case at.Column > 0 && suitsBlock(v.Str()):
		e.yamlBlock(v.Str(), at.Column)
	default:
		e.yamlScalar(v)
	}
}

func (e *encoder) yamlKey(key value.Value, column int) {
	const longestImplicit = 1024 / len(`\u0000`) // YAML looks 1024 characters ahead for the colon
	explicit := len(key.String()) >= longestImplicit
	if explicit {
		e.write("? ")
	}
	if key.Str() == "<<" {
		e.write("!!str ") // Psych takes it for a merge even in quotes
	}
	e.yamlScalar(key)
	if explicit {
		e.write(emit.Newline(column))
	}
}

func (e *encoder) yamlScalar(v value.Value) {
	switch {
	case v.Kind() == value.FloatKind:
		e.write(emit.YAMLFloat(v.Float()))
	case v.IsText() && !suitsPlain(v.Str()):
		e.filtered(v, "yaml")
	default:
		e.write(v.String())
	}
}

func (e *encoder) yamlBlock(text string, column int) {
	text, endsLine := strings.CutSuffix(text, "\n")
	e.write("|")
	if !endsLine {
		e.write("-")
	}
	for line := range strings.SplitSeq(text, "\n") {
		if line == "" {
			e.write("\n")
			continue
		}
		e.write(emit.Newline(column) + line)
	}
}

// suitsPlain reports whether every reader takes text, unquoted, for itself.
func suitsPlain(text string) bool {
	switch strings.ToLower(text) {
	case "", "y", "n", "yes", "no", "on", "off", "true", "false", "null":
		return false
	}
	first, _ := utf8.DecodeRuneInString(text)
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(" _-./@+=:", r)
	}
	return (unicode.IsLetter(first) || first == '/') && !strings.ContainsFunc(text, odd) &&
		!strings.Contains(text+" ", ": ") && !strings.HasSuffix(text, " ")
}

// suitsBlock reports whether text has several lines, and needs neither escapes
// nor the rarer indicators of a literal block.
func suitsBlock(text string) bool {
	odd := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) || r == utf8.RuneError }
	return strings.Contains(strings.TrimSuffix(text, "\n"), "\n") && text[0] > ' ' && !strings.ContainsFunc(text, odd) &&
		!strings.HasSuffix(text, "\n\n") && !strings.Contains(text+"\n", " \n")
}
