package flat

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Keys of systemd.unit(5), systemd.exec(5) and their kin whose lines add up.
const (
	// These list several items on a line.
	systemdWordLists = "After Alias Also Before BindPaths BindReadOnlyPaths BindsTo CacheDirectory ConfigurationDirectory " +
		"Conflicts DNS Documentation Domains Environment ExecPaths IPAddressAllow IPAddressDeny InaccessiblePaths " +
		"LogsDirectory NTP NoExecPaths OnFailure OnSuccess PartOf PassEnvironment ReadOnlyPaths ReadWritePaths " +
		"RequiredBy Requires RequiresMountsFor Requisite RestartForceExitStatus RestartPreventExitStatus " +
		"RuntimeDirectory Sockets StateDirectory SuccessExitStatus SupplementaryGroups UnsetEnvironment Upholds WantedBy Wants"
	systemdLists = systemdWordLists + " Address AmbientCapabilities CapabilityBoundingSet DeviceAllow EnvironmentFile " +
		"LoadCredential RestrictAddressFamilies SetCredential SystemCallFilter " + systemdTimers + " " + systemdPaths
)

// systemd takes a value in its own syntax, with quotes and specifiers such as %i,
// since only the key says what those mean. With literal, a "%" is no specifier.
func systemd(literal bool) *dialect {
	return &dialect{
		program:      "systemd",
		separator:    "=",
		parse:        parseUnit,
		repeats:      unitRepeats,
		header:       bracketed,
		needsSection: true,
		quote:        func(key, text string) string { return quoteUnit(key, text, literal) },
		written:      func(string) bool { return false }, // quoteUnit leaves such values alone
		yes:          "yes",
		no:           "no",
		anyBool:      true,
		wordLists:    systemdWordLists,
		variables:    "Environment",
		adjust:       followResets,
		readOrder:    unitReadOrder,
	}
}

func unitRepeats(key string) repetition {
	starts := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
	if among(key, systemdLists) || slices.ContainsFunc([]string{"Exec", "Listen", "Condition", "Assert"}, starts) {
		return accumulates
	}
	return unknown
}

func quoteUnit(key, text string, literal bool) string {
	if literal || key == "Environment" && isPercentEncoded(text) {
		// A "%" at the end, as in CPUQuota=50%, is no specifier.
		body := strings.TrimSuffix(text, "%")
		text = strings.ReplaceAll(body, "%", "%%") + text[len(body):]
	}
	if key != "Environment" || !isAssignment(text) {
		return text
	}
	return quoteAssignment(text, literal)
}

func isAssignment(word string) bool {
	name, _, found := strings.Cut(word, "=")
	return found && only(name, alphanumeric+"_")
}

func parseUnit(lines []string) (*document, error) {
	doc := newDocument(lines)
	for i := 0; i < len(lines); i++ {
		line := strings.Trim(lines[i], blanks)
		switch {
		case skipped(line, "#;"):
		case line[0] != '[':
			e := readUnitEntry(lines, i)
			doc.add(e)
			i = e.to - 1
		case strings.HasSuffix(line, "]"):
			doc.open(line[1:len(line)-1], i)
		default:
			return nil, fmt.Errorf(`line %d: systemd takes no section's name that does not end its line with "]"; mend it`, i+1)
		}
	}
	return doc, nil
}

// readUnitEntry joins the lines that end in a backslash. Comments among them are
// skipped, and end nothing.
func readUnitEntry(lines []string, i int) entry {
	e, rest := assignment(lines, i, "=")
	var parts []string
	for endsEscaped(rest) {
		parts = append(parts, strings.Trim(rest[:len(rest)-1], blanks))
		for e.to < len(lines) && skipped(lines[e.to], "#;") && strings.Trim(lines[e.to], blanks) != "" {
			e.to++
		}
		if e.to == len(lines) {
			e.problem = "it ends in a backslash, and no line follows; remove the backslash"
			break
		}
		rest = lines[e.to]
		e.to++
	}
	e.raw = strings.Trim(strings.Join(append(parts, strings.Trim(rest, blanks)), " "), blanks)
	return e
}

// checkUnitSpelling refuses a key or section that the file has in another case, which systemd would ignore.
func checkUnitSpelling(e *editor) error {
	for _, other := range e.doc.entries {
		sameSection := strings.EqualFold(other.section, e.section)
		if sameSection && (other.section != e.section || strings.EqualFold(other.key, e.key)) {
			return fmt.Errorf("line %d: it has %q in section %q, and systemd minds the case; spell them the same way",
				other.from+1, other.key, other.section)
		}
	}
	return nil
}

func unitReadOrder(file string, _ *document) []string {
	if strings.HasSuffix(path.Dir(file), ".d") {
		return []string{beside(file, "*.conf")}
	}
	order := []string{literally(file), literally(file) + ".d/*.conf"}
	if strings.HasSuffix(path.Dir(file), "/lib/systemd/system") {
		order = append(order, "/etc/systemd/system/"+literally(path.Base(file))+".d/*.conf")
	}
	return order
}
