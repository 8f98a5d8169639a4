package providers

import (
	"errors"
	"strings"

	"simmer/internal/value"
)

// Words returns a property as arguments: a list as it is, and a string split as
// a shell would, by its quotes and backslashes. Nothing is expanded.
func Words(v value.Value) ([]string, error) {
	if v.Kind() != value.StringKind {
		return v.Strings(), nil
	}
	var words []string
	var word strings.Builder
	var quote byte
	begun := false
	text := v.Str()
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && quote != '\'':
			i++
			if i == len(text) {
				return nil, errors.New("it ends in a backslash")
			}
			if text[i] == '\n' {
				continue
			}
			if quote == '"' && !strings.ContainsRune("$`\"\\", rune(text[i])) {
				word.WriteByte(c)
			}
			word.WriteByte(text[i])
			begun = true
		case quote == 0 && (c == '\'' || c == '"'):
			quote, begun = c, true
		case quote == 0 && strings.ContainsRune(" \t\r\n", rune(c)):
			if begun {
				words = append(words, word.String())
			}
			word.Reset()
			begun = false
		default:
			word.WriteByte(c)
			begun = true
		}
	}
	if quote != 0 {
		return nil, errors.New("a quote is not closed")
	}
	if begun {
		words = append(words, word.String())
	}
	return words, nil
}

// Environment returns a dict of variables as host.Command's Env, in which None unsets one.
func Environment(v value.Value) []string {
	var env []string
	for name, setting := range v.Map().All() {
		if !setting.IsNull() {
			name += "=" + setting.String()
		}
		env = append(env, name)
	}
	return env
}

// Text returns a property that is a string or a number as text, and "" if it is unset.
func Text(v value.Value) string {
	if v.IsNull() {
		return ""
	}
	return v.String()
}
