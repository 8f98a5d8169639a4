package flat

import (
	"fmt"
	"strings"

	"simmer/internal/value"
)

// mysqlLists are the options of MySQL and MariaDB that take a line for each item.
const mysqlLists = "binlog-do-db binlog-ignore-db ignore-database ignore-db-dir ignore-db-dirs ignore-table " +
	"ignore-table-data init-command-add performance-schema-instrument plugin-load-add replicate-do-db replicate-do-table " +
	"replicate-ignore-db replicate-ignore-table replicate-rewrite-db replicate-wild-do-table replicate-wild-ignore-table"

const (
	// Any value turns these on, and names their file. Only "skip-" turns them off.
	mysqlLogs = "log-bin log-error"
	// These take a path, and have no way to say off.
	mysqlPaths = "general-log-file init-file log-bin-index pid-file relay-log secure-file-priv slow-query-log-file"
)

func mysql(s Setting) *dialect {
	escaped := s.Quoting == KeepWritten // the backslashes of a bare value are escapes
	adopter := ""                       // the key, if entries of other names may set it
	if key := mysqlOption(s.Key); s.Present && (formerName(key) != "" || among(key, mysqlLogs)) {
		adopter = key
	}
	return &dialect{
		program:   "MySQL",
		separator: " = ",
		parse: func(lines []string) (*document, error) {
			doc, err := parseMySQL(lines)
			if err == nil && adopter != "" {
				adoptOtherNames(doc, adopter)
			}
			return doc, err
		},
		variant: adopter,
		negated: mysqlLogs,
		repeats: func(key string) repetition {
			// MariaDB's replication filters may start with a connection's name and a dot.
			if among(key[strings.LastIndexByte(key, '.')+1:], mysqlLists) {
				return accumulates
			}
			return lastWins
		},
		key:          mysqlOption,
		section:      strings.ToLower,
		header:       bracketed,
		needsSection: true,
		quote:        quoteMySQL,
		written:      func(text string) bool { return escaped || inQuotes(text) },
		no:           "OFF",
		anyBool:      true,
		adjust:       checkNegations,
		includes:     mysqlIncludes,
		readOrder:    func(path string, _ *document) []string { return []string{mainFile(path, "my.cnf")} },
	}
}

// mysqlOption takes "_" for "-", and drops the prefix that only makes an unknown option harmless.
func mysqlOption(name string) string {
	return strings.TrimPrefix(strings.ReplaceAll(name, "_", "-"), "loose-")
}

func formerName(key string) string {
	return map[string]string{
		"join-buffer-size": "join-buffer", "key-buffer-size": "key-buffer", "read-buffer-size": "read-buffer",
		"sort-buffer-size": "sort-buffer", "thread-cache-size": "thread-cache", "table-open-cache": "table-cache",
		"myisam-recover-options": "myisam-recover",
	}[key]
}

// adoptOtherNames counts the entries that set key under another name as its own.
func adoptOtherNames(doc *document, key string) {
	former := formerName(key)
	for i := range doc.entries {
		e := &doc.entries[i]
		e.oldName = former != "" && e.key == former
		e.negated = among(key, mysqlLogs) && (e.key == "skip-"+key || e.key == "disable-"+key)
		if e.oldName || e.negated {
			e.key = key
		}
	}
}

// checkNegations refuses an option that a later line turns on or off under another
// name, as skip-ssl does for ssl. A new line goes last, and so wins.
func checkNegations(e *editor, found []entry) ([]entry, error) {
	if e.setting.Present && among(e.key, mysqlPaths) && e.setting.Value.Equal(value.Bool(false)) {
		return nil, fmt.Errorf(`MySQL would take False for a path named OFF; give %q a path, or delete it`, e.setting.Key)
	}
	if len(found) == 0 || !e.setting.Present {
		return found, nil
	}
	subject := func(key string) string {
		if prefix, rest, cut := strings.Cut(key, "-"); cut && among(prefix, "skip disable enable") {
			return rest
		}
		return key
	}
	for _, other := range e.doc.entries {
		if other.section == e.section && other.from > found[len(found)-1].from && subject(other.key) == subject(e.key) {
			return nil, fmt.Errorf("line %d: %q overrides %q; delete it first", other.from+1, other.name, e.setting.Key)
		}
	}
	return found, nil
}

func quoteMySQL(_, text string) string {
	if only(text, alphanumeric+"_-+.,:/@%*=") {
		return text
	}
	return strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(doubleQuoted(text, `"\`))
}

func parseMySQL(lines []string) (*document, error) {
	doc := newDocument(lines)
	for i, line := range lines {
		line = strings.TrimLeft(line, blanks)
		switch {
		case skipped(line, "#;"):
		case line[0] == '!':
			directive := firstWord(line)
			doc.entries = append(doc.entries, entry{
				from: i, to: i + 1, section: doc.last, key: directive, raw: strings.Trim(line[len(directive):], blanks),
			})
		case line[0] == '[':
			name, _, closed := strings.Cut(line[1:], "]")
			if !closed {
				return nil, fmt.Errorf(`line %d: the section's name has no "]"`, i+1)
			}
			if strings.TrimLeft(name, blanks) != name {
				return nil, fmt.Errorf(`line %d: MySQL ignores a section with a blank after "["; remove it, or %w`,
					i+1, ErrOtherFormat)
			}
			doc.open(strings.ToLower(strings.TrimRight(name, blanks)), i)
		case doc.last == "":
			return nil, fmt.Errorf("line %d: MySQL takes no option before the first section; move it, or %w",
				i+1, ErrOtherFormat)
		default:
			doc.add(readMySQLEntry(lines[i], i))
		}
	}
	return doc, nil
}

func readMySQLEntry(line string, i int) entry {
	body := strings.TrimRight(line[:mysqlCommentAt(line)], blanks)
	e, raw := assignment([]string{body}, 0, "=")
	e.from, e.to = i, i+1
	e.key, e.raw, e.tail = mysqlOption(e.name), raw, line[len(body):]
	if inQuotes(raw) {
		raw = raw[1 : len(raw)-1]
	}
	escapes := strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\r`, "\r", `\b`, "\b", `\s`, " ", `\"`, `"`, `\'`, "'", `\\`, `\`)
	e.value, e.literal = raw, true
	if strings.Contains(raw, `\`) {
		e.value = escapes.Replace(raw)
	}
	return e
}

// mysqlCommentAt finds the first "#" outside quotes. It needs no blank before it.
func mysqlCommentAt(line string) int {
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote != 0 && c == '\\':
			i++
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && c == '#':
			return i
		}
	}
	return len(line)
}

func mysqlIncludes(e entry, path string) []string {
	switch e.key {
	case "!include":
		return []string{beside(path, literally(e.raw))}
	case "!includedir":
		return []string{beside(path, literally(e.raw)+"/*.cnf")}
	}
	return nil
}
