package providers

import (
	"errors"
	"strings"

	"github.com/kballard/go-shellquote"

	"simmer/internal/value"
)

// Words returns a property as arguments: a list as it is, and a string split as
// a shell would, by its quotes and backslashes. Nothing is expanded.
func Words(v value.Value) ([]string, error) {
	if v.Kind() != value.StringKind {
		return v.Strings(), nil
	}
	words, err := shellquote.Split(strings.ReplaceAll(v.Str(), "\r\n", "\n"))
	switch {
	case errors.Is(err, shellquote.UnterminatedEscapeError):
		return nil, errors.New("it ends in a backslash")
	case err != nil:
		return nil, errors.New("a quote is not closed")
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
