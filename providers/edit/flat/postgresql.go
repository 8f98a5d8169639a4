package flat

import (
	"strconv"
	"strings"
)

func postgresql() *dialect {
	return &dialect{
		program:   "PostgreSQL",
		separator: " = ",
		parse:     parsePostgreSQL,
		repeats: func(key string) repetition {
			if among(key, "include include_dir include_if_exists") {
				return accumulates
			}
			return lastWins
		},
		key:       strings.ToLower,
		quote:     quotePostgreSQL,
		written:   inQuotes,
		yes:       "on",
		no:        "off",
		anyBool:   true,
		includes:  postgreSQLIncludes,
		readOrder: postgreSQLReadOrder,
	}
}

// quotePostgreSQL leaves bare only a word, a number, or a whole number with a unit.
func quotePostgreSQL(_, text string) string {
	number := strings.TrimPrefix(text, "-")
	isWord := only(text, alphanumeric+"_") && only(text[:1], letters)
	isWhole := only(strings.TrimRight(number, letters), digits)
	isReal := only(number, digits+".") && strings.Count(number, ".") == 1
	if isWord || isWhole || isReal {
		return text
	}
	return "'" + strings.NewReplacer("'", "''", `\`, `\\`, "\n", `\n`, "\r", `\r`).Replace(text) + "'"
}

func parsePostgreSQL(lines []string) (*document, error) {
	doc := newDocument(lines)
	for i, line := range lines {
		if skipped(line, "#") {
			continue
		}
		e, rest := assignment(lines, i, blanks+"=") // the "=" is optional
		e.key = strings.ToLower(e.name)
		end, closed := len(rest), true
		if strings.HasPrefix(rest, "'") {
			e.value, end, closed = readPostgreSQLString(rest)
		} else {
			if at := strings.IndexAny(rest, blanks+"#"); at >= 0 {
				end = at
			}
			e.value = rest[:end]
		}
		e.raw, e.tail, e.literal = rest[:end], rest[end:], true
		if !closed || !skipped(e.tail, "#") || e.raw == "" || !only(e.name, alphanumeric+"_.") {
			e.problem = "PostgreSQL cannot read it; write it as name = 'value'"
		}
		doc.add(e)
	}
	return doc, nil
}

// readPostgreSQLString reads the quoted string that text starts with, and returns where it ends.
func readPostgreSQLString(text string) (value string, end int, closed bool) {
	var b strings.Builder
	for i := 1; i < len(text); i++ {
		c := text[i]
		switch {
		case strings.HasPrefix(text[i:], "''"):
			i++
		case c == '\'':
			return b.String(), i + 1, true
		case c == '\\' && i+1 < len(text):
			octal := text[i+1 : min(i+4, len(text))]
			octal = octal[:len(octal)-len(strings.TrimLeft(octal, "01234567"))]
			i += max(1, len(octal))
			c = text[i]
			if code, err := strconv.ParseUint(octal, 8, 16); err == nil {
				c = byte(code)
			} else if at := strings.IndexByte("bfnrt", c); at >= 0 {
				c = "\b\f\n\r\t"[at]
			}
		}
		b.WriteByte(c)
	}
	return "", len(text), false
}

func postgreSQLIncludes(e entry, path string) []string {
	switch e.key {
	case "include", "include_if_exists":
		return []string{beside(path, literally(e.value))}
	case "include_dir":
		return []string{beside(path, literally(e.value)+"/*.conf")}
	}
	return nil
}

// postgreSQLReadOrder ends with the file that ALTER SYSTEM writes, in the data directory.
func postgreSQLReadOrder(path string, doc *document) []string {
	auto := "postgresql.auto.conf"
	for _, e := range doc.entries {
		if e.key == "data_directory" {
			auto = literally(e.value) + "/postgresql.auto.conf"
		}
	}
	return []string{mainFile(path, "postgresql.conf"), beside(path, auto)}
}
