package flat

import (
	"net/netip"
	"path"
	"slices"
	"strings"

	"simmer/internal/value"
)

// Keywords of sshd_config(5), by how their arguments are read. Any other takes
// words that blanks part, and its first line wins.
const (
	sshdWordLists = "acceptenv allowgroups allowusers denygroups denyusers"
	sshdLists     = sshdWordLists + " hostcertificate hostkey include listenaddress port subsystem"
	// These take one argument, which needs quotes if it has a blank.
	sshdPaths = "authorizedprincipalsfile banner chrootdirectory hostcertificate hostkey hostkeyagent modulifile " +
		"pidfile revokedkeys securitykeyprovider trustedusercakeys xauthlocation"
	// These take the rest of the line, even what looks like a comment.
	sshdCommands = "authorizedkeyscommand authorizedprincipalscommand forcecommand versionaddendum"
)

func sshd() *dialect {
	return &dialect{
		program:   "sshd",
		separator: " ",
		parse:     parseSSHD,
		repeats: func(key string) repetition {
			if among(key, sshdLists) {
				return accumulates
			}
			return firstWins
		},
		key:     sshdKeyword,
		section: sshdCriteria,
		header:  func(section string) string { return "Match " + strings.Join(matchWords(section), " ") },
		quote: func(key, text string) string {
			if among(key, sshdPaths) && strings.ContainsAny(text, blanks+`"'\#=`) {
				return doubleQuoted(text, `"\`)
			}
			return text
		},
		written: func(text string) bool {
			words, _ := splitWords(text)
			return len(words) == 1
		},
		yes:       "yes",
		no:        "no",
		wordLists: sshdWordLists,
		covers:    matchCovers,
		adjust:    pickSubsystem,
		includes:  sshdIncludes,
		readOrder: func(path string, _ *document) []string { return []string{mainFile(path, "sshd_config")} },
	}
}

// sshdKeyword ignores case, and knows the older names that sshd still takes.
func sshdKeyword(name string) string {
	name = strings.ToLower(name)
	switch name {
	case "challengeresponseauthentication", "skeyauthentication":
		return "kbdinteractiveauthentication"
	case "dsaauthentication":
		return "pubkeyauthentication"
	case "hostbasedacceptedkeytypes":
		return "hostbasedacceptedalgorithms"
	case "pubkeyacceptedkeytypes":
		return "pubkeyacceptedalgorithms"
	case "keepalive":
		return "tcpkeepalive"
	}
	return name
}

// matchWords returns the criteria of a Match line, given with or without that word.
func matchWords(section string) []string {
	words, _ := splitWords(section)
	if len(words) > 0 && strings.EqualFold(words[0], "match") {
		return words[1:]
	}
	return words
}

// sshdCriteria names a Match block. "Match all" holds for everyone, as the top of the file does.
func sshdCriteria(section string) string {
	words := matchWords(section)
	for i, word := range words {
		words[i] = sshdArgument(word)
		if i%2 == 0 {
			words[i] = strings.ToLower(word)
		}
	}
	if slices.Equal(words, []string{"all"}) {
		return ""
	}
	return strings.Join(words, " ")
}

// matchCovers reports whether the Match block of an entry holds for every connection that
// criteria do. A block that holds for only some of them is an exception, and meant to win.
func matchCovers(other entry, criteria string) bool {
	theirs, ours := strings.Fields(other.section), strings.Fields(criteria)
	if len(ours) == 0 || len(theirs)%2 != 0 || len(ours)%2 != 0 {
		return false
	}
	for their := range slices.Chunk(theirs, 2) {
		covered := false
		for our := range slices.Chunk(ours, 2) {
			covered = covered || our[0] == their[0] && listCovers(their[1], our[1])
		}
		if !covered {
			return false
		}
	}
	return len(theirs) > 0 || other.strong
}

// listCovers reports whether a list of patterns, which commas part and "!" negates, takes each of names.
func listCovers(patterns, names string) bool {
	for name := range strings.SplitSeq(names, ",") {
		taken := strings.HasPrefix(name, "!") // it only narrows the others
		for pattern := range strings.SplitSeq(patterns, ",") {
			pattern, negated := strings.CutPrefix(pattern, "!")
			fits := patternCovers(pattern, name)
			if negated && (fits || patternCovers(name, pattern)) {
				return patterns == names
			}
			taken = taken || fits
		}
		if !taken {
			return false
		}
	}
	return true
}

func patternCovers(pattern, name string) bool {
	if network, err := netip.ParsePrefix(pattern); err == nil {
		if inner, err := netip.ParsePrefix(name); err == nil {
			return inner.Bits() >= network.Bits() && network.Contains(inner.Addr())
		}
		address, err := netip.ParseAddr(name)
		return err == nil && network.Contains(address)
	}
	fits, _ := path.Match(pattern, name)
	return fits || pattern == "*"
}

// sshdArgument takes the quotes and escapes off one word.
func sshdArgument(word string) string {
	var b strings.Builder
	var quote byte
	for i := 0; i < len(word); i++ {
		switch c := word[i]; {
		case c == '\\' && i+1 < len(word) && (strings.IndexByte(`"'\`, word[i+1]) >= 0 || quote == 0 && word[i+1] == ' '):
			i++
			b.WriteByte(word[i])
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		default:
			b.WriteByte(c)
		}
	}
	return b.String()
}

func parseSSHD(lines []string) (*document, error) {
	doc := newDocument(lines)
	firstMatch, top := -1, 0
	for i, line := range lines {
		if skipped(line, "#") {
			continue
		}
		e := readSSHDEntry(lines, i)
		if e.key == "match" {
			if firstMatch < 0 {
				firstMatch = i
			}
			doc.open(sshdCriteria(e.raw), i)
			continue
		}
		if firstMatch < 0 {
			top = e.to
		}
		e.strong = firstMatch >= 0 && doc.last == ""
		doc.add(e)
	}
	if firstMatch >= 0 {
		doc.ends[""] = top // and not in "Match all", where many keywords are not allowed
	}
	return doc, nil
}

func readSSHDEntry(lines []string, i int) entry {
	e, rest := assignment(lines, i, blanks+"=")
	e.key = sshdKeyword(e.name)
	end := len(rest)
	if !among(e.key, sshdCommands) {
		end -= len(commentIn(rest, "#"))
	}
	e.cutValue(rest, end)
	words, closed := splitWords(e.raw)
	switch {
	case !closed:
		e.problem = "a quote is not closed; close it"
	case len(words) == 0:
		e.problem = "the keyword has no argument; give it one, or remove the line"
	case len(words) == 1 && !among(e.key, sshdCommands):
		e.value, e.literal = sshdArgument(words[0]), true
	}
	return e
}

// pickSubsystem narrows a Subsystem setting to the line with its name, since each
// name has a line of its own and may have only one.
func pickSubsystem(e *editor, found []entry) ([]entry, error) {
	if e.key != "subsystem" || e.whole || len(e.wanted) != 1 {
		return found, nil
	}
	e.setting.Append = false
	if !e.setting.Present && firstWord(e.wanted[0].raw) == e.wanted[0].raw {
		e.setting.Value = value.Value{} // the name alone deletes it, whatever its command
	}
	return slices.DeleteFunc(found, func(other entry) bool { return firstWord(other.raw) != firstWord(e.wanted[0].raw) }), nil
}

func firstWord(text string) string {
	if end := strings.IndexAny(text, blanks); end >= 0 {
		return text[:end]
	}
	return text
}

// sshdIncludes resolves a relative pattern against sshd's own folder, which is
// that of sshd_config.
func sshdIncludes(e entry, path string) (patterns []string) {
	if e.key != "include" {
		return nil
	}
	main, _, _ := strings.Cut(path, ".d/")
	words, _ := splitWords(e.raw)
	for _, word := range words {
		patterns = append(patterns, beside(main, sshdArgument(word)))
	}
	return patterns
}
