package page

// A Memo holds what was last parsed of one file, so that many edits of it share a parse. Each
// edit still reads the file, and the parse is used only if every byte is the same. A nil Memo holds nothing.
type Memo struct {
	parser, text string
	parsed       any

	page *Page // as the file was last split
}

// Text returns data as a string, without a copy if that is the text of the last page.
func (m *Memo) Text(data []byte) string {
	if m != nil && m.page != nil && *m.page.shared == string(data) {
		return *m.page.shared
	}
	return string(data)
}

// Page is New for a caller that changes the page only through its methods.
func (m *Memo) Page(text string) *Page {
	if m == nil {
		return New(text)
	}
	if m.page == nil || *m.page.shared != text {
		m.page = New(text)
		m.page.shared = &text
	}
	return new(*m.page)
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
		m.parser, m.text, m.parsed = parser, text, parsed
	}
	return parsed, err
}
