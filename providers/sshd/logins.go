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
		if c.lists("deny"+kind, names) || c["allow"+kind] != nil && !c.lists("allow"+kind, names) {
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
	for _, pattern := range slices.Concat(c[keyword]...) {
		pattern, _, _ = strings.Cut(pattern, "@")
		for _, name := range names {
			if fits, _ := path.Match(pattern, name); fits {
				return true
			}
		}
	}
	return false
}

// KeyFiles returns the files in which sshd looks for an account's keys.
func (c Config) KeyFiles(user, uid, home string) (paths []string) {
	patterns := []string{".ssh/authorized_keys", ".ssh/authorized_keys2"}
	if lines := c["authorizedkeysfile"]; lines != nil {
		patterns = lines[0]
	}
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
