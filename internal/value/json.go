package value

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"simmer/internal/diag"
)

// ParseJSON reads one JSON document, giving each value its line in file. Like
// Chef it allows comments, and lets the last of two equal keys win. The error
// is a *diag.Diagnostic.
func ParseJSON(file string, data []byte) (Value, error) { return ParseJSONReporting(file, data, nil) }

// ParseJSONReporting is ParseJSON that calls repeated, unless it is nil, for each key that replaces an equal one.
func ParseJSONReporting(file string, data []byte, repeated func(key string, earlier, later Value)) (Value, error) {
	text, err := diag.UTF8Text(file, data)
	if err != nil {
		return Value{}, err
	}
	p := jsonParser{file: file, text: text, line: 1, maxDepth: MaxDepth, maxItems: MaxItems, repeated: repeated}
	return p.document()
}

// TooDeep is the error for data nested beyond MaxDepth.
func TooDeep(pos diag.Pos) *diag.Diagnostic {
	return diag.New(pos, "limit exceeded", "Lists and dicts are nested more than %d deep.", MaxDepth).
		WithHint("Flatten the data, or check whether it holds itself.")
}

// TooMany is the error for data with more than MaxItems values.
func TooMany(pos diag.Pos) *diag.Diagnostic {
	return diag.New(pos, "limit exceeded", "The data holds more than %d values.", MaxItems).
		WithHint("Split it, or ship it as a cookbook file.")
}

// jsonParser exists because encoding/json gives neither lines nor key order.
type jsonParser struct {
	file, text         string
	at, line           int
	items              int
	maxDepth, maxItems int
	repeated           func(key string, earlier, later Value)
}

func (p *jsonParser) document() (Value, error) {
	v, err := p.value(0)
	p.skip()
	if err == nil && p.at < len(p.text) {
		return Value{}, p.unexpected("the end of the file")
	}
	return v, err
}

func (p *jsonParser) fail(format string, args ...any) *diag.Diagnostic {
	return diag.New(diag.Offset(p.file, p.text, p.at), "invalid JSON", format, args...)
}

func (p *jsonParser) unexpected(want string) *diag.Diagnostic {
	if p.at >= len(p.text) {
		return p.fail("Expected %s, but the file ends.", want).WithHint("Check that it was saved whole.")
	}
	r, _ := utf8.DecodeRuneInString(p.text[p.at:])
	d := p.fail("Expected %s, but found %q.", want, r)
	switch {
	case strings.ContainsRune("'“”‘’", r):
		return d.WithHint(`JSON strings take straight double quotes (").`)
	case (r == '}' || r == ']') && strings.HasSuffix(strings.TrimSpace(p.text[:p.at]), ","):
		return d.WithHint("Remove the comma before it.")
	}
	return d.WithHint("Check the commas, quotes and brackets up to here.")
}

// skip passes white space and comments, and returns the next byte or 0.
func (p *jsonParser) skip() byte {
	for p.at < len(p.text) {
		rest, n := p.text[p.at:], 1
		switch {
		case rest[0] == ' ' || rest[0] == '\n' || rest[0] == '\t' || rest[0] == '\r':
		case strings.HasPrefix(rest, "//"):
			if n = strings.IndexAny(rest, "\r\n"); n < 0 {
				n = len(rest)
			}
		case strings.HasPrefix(rest, "/*") && strings.Contains(rest[2:], "*/"):
			n = strings.Index(rest[2:], "*/") + len("/**/")
		default:
			return rest[0]
		}
		p.line += strings.Count(rest[:n], "\n")
		p.at += n
	}
	return 0
}

func (p *jsonParser) value(depth int) (v Value, err error) {
	c := p.skip()
	origin := diag.At(p.file, p.line, 0)
	p.items++
	if p.items > p.maxItems {
		return v, TooMany(origin)
	}
	if depth > p.maxDepth {
		return v, TooDeep(origin)
	}
	switch {
	case c == '[':
		var items []Value
		err = p.sequence(']', func() error {
			item, err := p.value(depth + 1)
			items = append(items, item)
			return err
		})
		v = List(items...)
	case c == '{':
		m := &Map{}
		err = p.sequence('}', func() error { return p.member(m, depth) })
		v = m.Value()
	case c == '"':
		v.kind = StringKind
		v.s, err = p.quoted()
	case c == '-' || '0' <= c && c <= '9':
		v, err = p.number()
	case p.word("true"):
		v = Bool(true)
	case p.word("false"):
		v = Bool(false)
	case !p.word("null"):
		return v, p.unexpected("a value")
	}
	return v.At(origin), err
}

func (p *jsonParser) word(w string) bool {
	if !strings.HasPrefix(p.text[p.at:], w) {
		return false
	}
	p.at += len(w)
	return true
}

// sequence reads the comma-separated items between the bracket at p.at and end.
func (p *jsonParser) sequence(end byte, item func() error) error {
	p.at++
	for more := p.skip() != end; more; {
		if err := item(); err != nil {
			return err
		}
		if more = p.skip() != end; more && !p.word(",") {
			return p.unexpected(fmt.Sprintf("',' or %q", end))
		}
	}
	p.at++
	return nil
}

func (p *jsonParser) member(m *Map, depth int) error {
	if p.skip() != '"' {
		return p.unexpected("a quoted key")
	}
	key, err := p.quoted()
	if err != nil {
		return err
	}
	p.skip()
	if !p.word(":") {
		return p.unexpected("':'")
	}
	v, err := p.value(depth + 1)
	if p.repeated != nil && err == nil {
		if earlier, found := m.Lookup(key); found {
			p.repeated(key, earlier, v)
		}
	}
	m.Set(key, v)
	return err
}

func (p *jsonParser) quoted() (string, error) {
	escaped := false
	for i := p.at + 1; i < len(p.text) && p.text[i] >= ' '; i++ {
		switch p.text[i] {
		case '\\':
			escaped = true
			i++
		case '"':
			s := p.text[p.at+1 : i]
			if escaped && json.Unmarshal([]byte(p.text[p.at:i+1]), &s) != nil {
				return "", p.fail("The string has an unknown escape.").WithHint(`Write a backslash as \\.`)
			}
			if escaped && strings.ContainsRune(s, utf8.RuneError) && hasLoneSurrogate(p.text[p.at:i]) {
				return "", p.fail("The string has half of a surrogate pair.").WithHint("Write the character itself, or both halves.")
			}
			p.at = i + 1
			return s, nil
		}
	}
	return "", p.fail("The string is not closed before a line break, a tab or the end of the file.").
		WithHint(`Close it, and write line breaks and tabs as \n and \t.`)
}

// hasLoneSurrogate finds what encoding/json would quietly replace. The escapes in
// text must be well formed.
func hasLoneSurrogate(text string) bool {
	var units []uint16
	for i := 0; i < len(text); i++ {
		unit := uint64(0)
		if text[i] == '\\' {
			i++
			if text[i] == 'u' {
				unit, _ = strconv.ParseUint(text[i+1:i+5], 16, 16)
				i += 4
			}
		}
		units = append(units, uint16(unit))
	}
	return !slices.Equal(utf16.Encode(utf16.Decode(units)), units)
}

func (p *jsonParser) number() (Value, error) {
	const longest = 400 // reading a big int is quadratic
	end := p.at
	for end < len(p.text) && strings.IndexByte("0123456789+-.eE", p.text[end]) >= 0 {
		end++
	}
	text := p.text[p.at:end]
	if len(text) <= longest && json.Valid([]byte(text)) {
		if n, ok := new(big.Int).SetString(text, 10); ok {
			p.at = end
			return BigInt(n), nil
		}
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			p.at = end
			return Float(f), nil
		}
	}
	return Value{}, p.fail("%.40s is not a JSON number.", text).WithHint("Put a mode, version or other text in quotes.")
}
