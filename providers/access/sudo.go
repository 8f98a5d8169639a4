package access

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"simmer/providers/host"
)

// sudoRules is the part of sudoers that lets somebody run any command as root.
type sudoRules struct {
	aliases map[string][]string // each User_Alias
	grants  []grant
}

type grant struct {
	who        []string
	noPassword bool
}

// sudoersDepth bounds includes and aliases, which may form a circle.
const sudoersDepth = 16

func (m machine) sudoRules() *sudoRules {
	rules := &sudoRules{aliases: map[string][]string{}}
	m.readSudoers(rules, "/etc/sudoers", 0)
	m.readSudoers(rules, "/usr/etc/sudoers", 0)
	return rules
}

func (m machine) readSudoers(rules *sudoRules, file string, depth int) {
	commas := regexp.MustCompile(`\s*,\s*`)
	userSpec := regexp.MustCompile(`^(\S+)\s+[^\s=]+\s*=\s*(?:\(([^):]*)[^)]*\))?\s*((?:[A-Z_]+:\s*)*)ALL\s*(?:$|,|#)`)
	for line := range strings.Lines(strings.ReplaceAll(m.read(file), "\\\n", " ")) {
		line = commas.ReplaceAllString(strings.TrimSpace(line), ",")
		words := strings.Fields(line)
		switch {
		case len(words) < 2:
		case slices.Contains([]string{"@include", "#include", "@includedir", "#includedir"}, words[0]):
			included := []string{host.Join(path.Dir(file), strings.Trim(words[1], `"`))}
			if strings.HasSuffix(words[0], "dir") {
				included, _ = sudoersIn(m.view, included[0])
			}
			for i := 0; i < len(included) && depth < sudoersDepth; i++ {
				m.readSudoers(rules, included[i], depth+1)
			}
		case words[0] == "User_Alias":
			for definition := range strings.SplitSeq(strings.Join(words[1:], ""), ":") {
				name, members, _ := strings.Cut(definition, "=")
				rules.aliases[name] = strings.Split(members, ",")
			}
		default:
			found := userSpec.FindStringSubmatch(line)
			if found != nil && runsAsRoot(found[2]) {
				rules.grants = append(rules.grants, grant{strings.Split(found[1], ","), strings.Contains(found[3], "NOPASSWD")})
			}
		}
	}
}

func runsAsRoot(runas string) bool {
	return slices.ContainsFunc(strings.Split(strings.TrimSpace(runas), ","), func(user string) bool {
		return user == "" || user == "ALL" || user == "root"
	})
}

// makeRoot reports whether an account can use one of the grants.
func (rules *sudoRules) makeRoot(a account) bool {
	return slices.ContainsFunc(rules.grants, func(g grant) bool {
		return (g.noPassword || a.hasPassword) && rules.names(g.who, a, 0)
	})
}

// names reports whether a list of users takes in an account. Its last entry that fits decides.
func (rules *sudoRules) names(list []string, a account, depth int) (named bool) {
	for _, entry := range list {
		entry, negated := strings.CutPrefix(entry, "!")
		group, isGroup := strings.CutPrefix(entry, "%")
		fits := entry == "ALL" || entry == a.name || entry == "#"+a.uid || isGroup && slices.Contains(a.groups, group)
		if fits || depth < sudoersDepth && rules.names(rules.aliases[entry], a, depth+1) {
			named = !negated
		}
	}
	return named
}
