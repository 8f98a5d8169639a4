package packages

import (
	"path"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/urlsecret"
	"simmer/providers/host"
)

const (
	aptSourceList   = "/etc/apt/sources.list"
	aptSourceFolder = "/etc/apt/sources.list.d"
)

// A sourceEntry is one line of a .list file, or what a stanza has for one type, URI and suite.
type sourceEntry struct {
	kind, uri, suite   string
	components, arches []string
}

func newSourceEntry(kind, uri, suite string, components, arches []string) sourceEntry {
	uri, _ = urlsecret.Split(uri)
	// apt keeps one set of lists for a repository, whatever the scheme.
	_, uri, _ = strings.Cut(uri, ":")
	return sourceEntry{kind, strings.Trim(uri, "/"), strings.Trim(strings.TrimPrefix(suite, "./"), "/"), components, arches}
}

func (e sourceEntry) sameRepository(other sourceEntry) bool {
	return e.uri == other.uri && e.suite == other.suite
}

// covers reports whether e brings all that other does.
func (e sourceEntry) covers(other sourceEntry) bool {
	within := func(some, all []string) bool {
		return !slices.ContainsFunc(some, func(one string) bool { return !slices.Contains(all, one) })
	}
	return e.sameRepository(other) && e.kind == other.kind && within(other.components, e.components) &&
		(len(e.arches) == 0 || within(other.arches, e.arches))
}

// parseSourceList reads lines such as "deb [arch=amd64] URI SUITE COMPONENT...". One that it
// cannot read gives an entry that nothing covers.
func parseSourceList(text string) (entries []sourceEntry) {
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		kind, words := words[0], words[1:]
		var arches []string
		if rest, ok := strings.CutPrefix(strings.Join(words, " "), "["); ok {
			options, rest, _ := strings.Cut(rest, "]")
			words = strings.Fields(rest)
			for option := range strings.FieldsSeq(options) {
				if list, ok := strings.CutPrefix(option, "arch="); ok {
					arches = strings.Split(list, ",")
				}
			}
		}
		if len(words) < 2 {
			entries = append(entries, sourceEntry{})
			continue
		}
		entries = append(entries, newSourceEntry(kind, strings.Trim(words[0], `"`), words[1], words[2:], arches))
	}
	return entries
}

// parseDeb822 reads the stanzas of a .sources file. One that is not enabled gives an entry that nothing covers.
func parseDeb822(text string) (entries []sourceEntry) {
	fields, last := map[string][]string{}, ""
	for line := range strings.Lines(text + "\n\n") {
		switch {
		case line[0] == '#':
		case strings.TrimSpace(line) == "":
			entries = append(entries, stanzaEntries(fields)...)
			fields = map[string][]string{}
		case line[0] == ' ' || line[0] == '\t':
			fields[last] = append(fields[last], strings.Fields(line)...)
		default:
			name, rest, _ := strings.Cut(line, ":")
			last = strings.ToLower(name)
			fields[last] = strings.Fields(rest)
		}
	}
	return entries
}

func stanzaEntries(fields map[string][]string) (entries []sourceEntry) {
	if slices.Contains([]string{"no", "false", "off", "0"}, strings.ToLower(strings.Join(fields["enabled"], ""))) {
		return []sourceEntry{{}}
	}
	for _, kind := range fields["types"] {
		for _, uri := range fields["uris"] {
			for _, suite := range fields["suites"] {
				entries = append(entries, newSourceEntry(kind, uri, suite, fields["components"], fields["architectures"]))
			}
		}
	}
	return entries
}

// A rival is another file of sources that has one of a source's repositories.
type rival struct {
	path      string
	redundant bool // the source brings all that it does
}

// findRivals looks through all of apt's sources but the file own, which has the entries ours.
func findRivals(view *host.View, own string, ours []sourceEntry) ([]rival, error) {
	names, err := listIfThere(view, aptSourceFolder)
	if err != nil {
		return nil, err
	}
	var rivals []rival
	for _, name := range append(names, aptSourceList) {
		file := host.Join(aptSourceFolder, name)
		parse := map[string]func(string) []sourceEntry{".list": parseSourceList, ".sources": parseDeb822}[path.Ext(file)]
		if parse == nil || file == own {
			continue
		}
		data, _ := view.ReadFile(file) // apt says so if it cannot read one either
		shares, redundant := false, true
		for _, theirs := range parse(diag.Decode(data)) {
			shares = shares || slices.ContainsFunc(ours, theirs.sameRepository)
			redundant = redundant && slices.ContainsFunc(ours, func(e sourceEntry) bool { return e.covers(theirs) })
		}
		if shares {
			rivals = append(rivals, rival{file, redundant})
		}
	}
	return rivals, nil
}
