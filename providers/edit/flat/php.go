package flat

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

const (
	phpPlain     = alphanumeric + "_-+.,:/@" // safe without quotes
	phpOperators = "|&^~!()"
)

// php leaves switches such as Off, and expressions such as E_ALL & ~E_NOTICE, for
// PHP to work out. With literal they are text too.
func php(literal bool) *dialect {
	return &dialect{
		program:   "PHP",
		separator: " = ",
		parse:     func(lines []string) (*document, error) { return parsePHP(lines, phpScope) },
		same:      sameExtension,
		repeats: func(key string) repetition {
			if isExtension(key) || strings.HasSuffix(key, "[]") {
				return accumulates
			}
			return lastWins
		},
		section: phpScope,
		header:  bracketed,
		quote: func(_, text string) string {
			if isPHPText(text) || !literal && (isPHPExpression(text) || among(strings.ToLower(text), switches)) {
				return text
			}
			if strings.ContainsAny(text, "\\\n") && !strings.Contains(text, "'") {
				return "'" + text + "'"
			}
			return doubleQuoted(text, `"\$`)
		},
		written:   isPHPSyntax,
		yes:       "On",
		no:        "Off",
		anyBool:   true,
		adjust:    placePHP,
		readOrder: phpReadOrder,
	}
}

// phpFPM is PHP's syntax with real sections: one for each pool, and [global].
func phpFPM(literal bool) *dialect {
	d := php(literal)
	d.program, d.adjust, d.readOrder = "PHP-FPM", nil, nil
	d.section = func(name string) string { return strings.ToLower(strings.Trim(name, blanks)) }
	d.parse = func(lines []string) (*document, error) { return parsePHP(lines, d.section) }
	return d
}

// onlyPool returns the section that a setting without one means.
func onlyPool(doc *document) (string, error) {
	if len(doc.ends) > 2 { // the top of the file, and one section
		return "", errors.New(`it has several sections; set "section" to the pool's name, or to "global"`)
	}
	return doc.last, nil
}

// sameExtension knows that PHP adds ".so" to a name. A name alone stands for that extension in any folder.
func sameExtension(key, have, want string) bool {
	if !strings.Contains(want, "/") {
		have = path.Base(have)
	}
	return isExtension(key) && strings.TrimSuffix(have, ".so") == strings.TrimSuffix(want, ".so")
}

func isExtension(key string) bool { return key == "extension" || key == "zend_extension" }

// phpScope returns "" for a section that is only a heading, as all are but [PATH=...] and [HOST=...].
func phpScope(section string) string {
	kind, where, _ := strings.Cut(section, "=")
	where = strings.TrimRight(strings.Trim(where, blanks+`"`), "/")
	switch strings.ToUpper(strings.Trim(kind, blanks)) {
	case "PATH":
		return "PATH=" + where
	case "HOST":
		return "HOST=" + strings.ToLower(where)
	}
	return ""
}

func isPHPConstant(word string) bool {
	return only(word, capitals+digits+"_") && strings.Contains(word, "_") && only(word[:1], capitals)
}

// isPHPText reports whether PHP reads text without quotes as just that.
func isPHPText(text string) bool {
	return only(text, phpPlain) && !isPHPConstant(text) && !among(strings.ToLower(text), switches+" none null")
}

// isPHPExpression reports whether text has constants, and beside them only numbers and operators.
func isPHPExpression(text string) bool {
	operands := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(phpOperators+blanks, r) })
	isOther := func(word string) bool { return !isPHPConstant(word) && !only(word, digits) }
	return slices.ContainsFunc(operands, isPHPConstant) && !slices.ContainsFunc(operands, isOther)
}

// isPHPSyntax reports whether text is likelier meant for PHP to work out than as it stands.
func isPHPSyntax(text string) bool {
	hasVariable := strings.Contains(text, "${") && only(text, phpPlain+"${}")
	isArithmetic := strings.Contains(text, " ") && only(text, digits+phpOperators+" ")
	return inQuotes(text) || hasVariable || isArithmetic || among(text, "none null NULL")
}

func parsePHP(lines []string, scopeOf func(section string) string) (*document, error) {
	doc := newDocument(lines)
	for i := 0; i < len(lines); i++ {
		line := strings.TrimLeft(lines[i], blanks)
		switch {
		case skipped(line, ";#"):
		case line[0] == '[':
			name, _, closed := strings.Cut(line[1:], "]")
			if !closed {
				return nil, fmt.Errorf(`line %d: the section's name has no "]"`, i+1)
			}
			// A heading does not end a [PATH=...] or [HOST=...] section.
			if scope := scopeOf(name); scope != "" {
				doc.open(scope, i)
			} else {
				doc.ends[doc.last] = i + 1
			}
		default:
			e, err := readPHPEntry(lines, i)
			if err != nil {
				return nil, err
			}
			doc.add(e)
			i = e.to - 1
		}
	}
	return doc, nil
}

func readPHPEntry(lines []string, i int) (entry, error) {
	e, rest := assignment(lines, i, "=")
	if strings.ContainsAny(e.name, phpOperators+`;"{}$`) {
		e.problem = "PHP allows no such key"
	}
	var quote byte
	var joined strings.Builder
	joined.WriteString(rest)
	end := 0
	for ; ; end++ {
		for end == len(rest) && quote != 0 {
			if e.to == len(lines) {
				return e, fmt.Errorf("line %d: a quote is not closed; close it", i+1)
			}
			joined.WriteString("\n" + lines[e.to])
			rest = joined.String()
			e.to++
		}
		if end == len(rest) || quote == 0 && rest[end] == ';' {
			break
		}
		switch c := rest[end]; {
		case quote == '"' && c == '\\' && end+1 < len(rest) && rest[end+1:] != `"`: // "C:\dir\" ends at its last quote
			end++
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		}
	}
	e.cutValue(rest, end)
	e.value, e.literal = phpLiteral(e.raw)
	return e, nil
}

// phpLiteral reads a value that is one piece of text.
func phpLiteral(raw string) (string, bool) {
	if !inQuotes(raw) {
		return raw, raw == "" || isPHPText(raw)
	}
	inner := raw[1 : len(raw)-1]
	if raw[0] == '\'' {
		return inner, !strings.Contains(inner, "'")
	}
	unescaped := strings.NewReplacer(`\\`, "", `\"`, "", `\$`, "").Replace(inner)
	return unescape(inner, `"\$`), !strings.Contains(unescaped, `"`) && !strings.Contains(unescaped, "${")
}

// placePHP has a new key go under the heading that the setting names, and has an
// extension join the others.
func placePHP(e *editor, found []entry) ([]entry, error) {
	if isExtension(e.key) && !e.whole && len(e.wanted) == 1 {
		e.setting.Append = true
	}
	if e.section != "" || e.newHeader == "" {
		return found, nil
	}
	end, begun := e.doc.ends[""]
	if !begun {
		end = len(e.page.Lines)
	}
	isHeading := func(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, blanks), "[") }
	isNamed := func(line string) bool { return strings.EqualFold(strings.TrimSpace(line), e.newHeader) }
	at := slices.IndexFunc(e.page.Lines[:end], isNamed)
	if at < 0 {
		delete(e.doc.ends, "")
		e.newSectionAt = end
		return found, nil
	}
	e.doc.ends[""] = at + 1
	for _, other := range e.doc.entries {
		if other.from <= at {
			continue
		}
		if slices.ContainsFunc(e.page.Lines[e.doc.ends[""]:other.from], isHeading) {
			break
		}
		e.doc.ends[""] = other.to
	}
	return found, nil
}

func phpReadOrder(file string, _ *document) []string {
	switch {
	case strings.HasSuffix(path.Dir(file), ".d"):
		return []string{beside(file, "*.ini")}
	case path.Base(file) == "php.ini":
		return []string{literally(file), beside(file, "conf.d/*.ini"), beside(file, "php.d/*.ini")}
	}
	return nil
}
