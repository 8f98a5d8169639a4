package page

// A Memo holds what was last parsed of one file, so that many edits of it share a parse. Each
// edit still reads the file, and the parse is used only if every byte is the same. A nil Memo holds nothing.
type Memo struct {
	parser, text string
	parsed       any
}

// Parse returns what parse makes of text, which nobody may change. parser must tell
// parse from any function that could give another answer.
func Parse[T any](m *Memo, parser, text string, parse func(string) (T, error)) (T, error) {
	if m == nil {
		return parse(text)
	}
	if parsed, ok := m.parsed.(T); ok && m.parser == parser && m.text == text {
		return parsed, nil
	}
	parsed, err := parse(text)
	if err == nil {
		*m = Memo{parser, text, parsed}
	}
	return parsed, err
}
