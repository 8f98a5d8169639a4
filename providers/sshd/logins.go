package sshd

import (
	"encoding/base64"
	"path"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"simmer/providers/host"
)

// Admits reports whether c lets an account log in with a key, and with a password.
func (c Config) Admits(user string, groups []string, isRoot bool) (byKey, byPassword bool) {
	for kind, names := range map[string][]string{"users": {user}, "groups": groups} {
		if c.lists("deny"+kind, names) || c.global["allow"+kind] != nil && !c.lists("allow"+kind, names) {
			return false, false
		}
	}
	byKey, byPassword = c.First("pubkeyauthentication", "yes") == "yes", c.First("passwordauthentication", "yes") == "yes"
	if !isRoot {
		return byKey, byPassword
	}
	permit := c.First("permitrootlogin", "prohibit-password")
	return byKey && permit != "no" && permit != "forced-commands-only", byPassword && permit == "yes"
}

// lists reports whether one of a keyword's patterns fits one of names, from whatever host.
func (c Config) lists(keyword string, names []string) bool {
	for _, pattern := range slices.Concat(c.global[keyword]...) {
		pattern, _, _ = strings.Cut(pattern, "@")
		for _, name := range names {
			if fits, _ := path.Match(pattern, name); fits {
				return true
			}
		}
	}
	return false
}

func defaultKeyFiles() []string { return []string{".ssh/authorized_keys", ".ssh/authorized_keys2"} }

// KeyFiles returns the files in which sshd looks for an account's keys. Of Match blocks, only those by user name alone count.
func (c Config) KeyFiles(user, uid, home string) []string {
	patterns := defaultKeyFiles()
	if lines := c.global["authorizedkeysfile"]; lines != nil {
		patterns = lines[0]
	}
	if i := slices.IndexFunc(c.matchedKeys, func(m matchedKeyFiles) bool { return len(m.criteria) == 2 && m.names(user) }); i >= 0 {
		patterns = c.matchedKeys[i].patterns
	}
	return expandKeyFiles(patterns, user, uid, home)
}

// AllKeyFiles returns the files that may let somebody in as an account, from some place or after some change
// to its groups. Of a Match block that does not name the account, only the files that are its own count.
func (c Config) AllKeyFiles(user, uid, home string) []string {
	patterns := defaultKeyFiles()
	if lines := c.global["authorizedkeysfile"]; lines != nil {
		patterns = append(patterns, lines[0]...)
	}
	for _, m := range c.matchedKeys {
		for _, pattern := range m.patterns {
			if m.names(user) || !path.IsAbs(pattern) || strings.Contains(pattern, "%") {
				patterns = append(patterns, pattern)
			}
		}
	}
	return expandKeyFiles(patterns, user, uid, home)
}

// names reports whether the block's criteria list a user by name.
func (m matchedKeyFiles) names(user string) bool {
	for pair := range slices.Chunk(m.criteria, 2) {
		if len(pair) == 2 && strings.EqualFold(pair[0], "user") && slices.Contains(strings.Split(pair[1], ","), user) {
			return true
		}
	}
	return false
}

func expandKeyFiles(patterns []string, user, uid, home string) (paths []string) {
	tokens := strings.NewReplacer("%%", "%", "%h", home, "%u", user, "%U", uid)
	for _, pattern := range patterns {
		if pattern != "none" {
			paths = append(paths, path.Clean(host.Join(host.Join("/", home), tokens.Replace(pattern))))
		}
	}
	return paths
}

// A KeyLine is a line of authorized_keys.
type KeyLine struct {
	Data        string // the key, in base64
	Description string // its fingerprint and comment
	Forced      bool   // it runs one command, and no shell
}

// ParseKeyLine reads a line, and reports whether it holds a key.
func ParseKeyLine(line string) (KeyLine, bool) {
	key, comment, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
	if err != nil {
		return KeyLine{}, false
	}
	forces := func(option string) bool { return strings.HasPrefix(strings.ToLower(option), "command=") }
	return KeyLine{
		Data:        base64.StdEncoding.EncodeToString(key.Marshal()),
		Description: strings.TrimSpace(ssh.FingerprintSHA256(key) + " " + comment),
		Forced:      slices.ContainsFunc(options, forces),
	}, true
}
