package interp

import (
	"slices"
	"strings"

	"simmer/internal/value"
)

// AddFile is Add for the text of a file that other users cannot read. Code often wants one
// value out of such a file, so what it takes from the text is kept out of output too.
func (m *Masks) AddFile(text value.Value) {
	m.Add(text)
	m.files = append(m.files, text.Str())
	m.machine.OnExcerpt = m.excerpt
}

// fromFile reports whether text holds a private file, or was taken from one.
func (m *Masks) fromFile(text string) bool {
	return m.excerpts[text] || slices.ContainsFunc(m.files, func(file string) bool { return file != "" && strings.Contains(text, file) })
}

// excerpt makes results sensitive if one of the inputs that gave them is from a private file.
func (m *Masks) excerpt(results, inputs []string) {
	var private, public []string
	for _, input := range inputs {
		if m.fromFile(input) {
			private = append(private, input)
		} else {
			public = append(public, input)
		}
	}
	if private == nil {
		return
	}
	if m.excerpts == nil {
		m.excerpts = map[string]bool{}
	}
	for _, result := range results {
		picked := func(input string) bool { return strings.Contains(input, result) }
		names := func(input string) bool { return isSettingName(input, result) }
		if len(result) < shortestDerived || m.excerpts[result] || slices.ContainsFunc(public, picked) || slices.ContainsFunc(private, names) {
			continue
		}
		m.excerpts[result] = true
		// One that still shows an input is masked by it, and the rest of it stays readable.
		shows := func(input string) bool { return strings.Contains(result, input) }
		if !slices.ContainsFunc(private, shows) {
			m.remember(value.String(result))
		}
	}
}

// isSettingName reports whether line gives name a value, as in "name = value" or "name: value".
// A name such as "password" is no secret, and would be found in many other files.
func isSettingName(line, name string) bool {
	rest, starts := strings.CutPrefix(strings.TrimSpace(line), strings.TrimSpace(name))
	rest = strings.TrimSpace(rest)
	return starts && strings.IndexAny(rest, "=:") == 0 && strings.Trim(rest, "=") != "" // Base64 may end in "="
}
