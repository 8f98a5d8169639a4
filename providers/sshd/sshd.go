// Package sshd reads how a machine's OpenSSH server is set up, for the providers that
// must not lock its operators out. It starts no process.
package sshd

import (
	"net"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"simmer/providers/host"
)

const (
	folder     = "/etc/ssh"
	maxInclude = 16 // as in sshd
)

// Installed reports whether the machine has an sshd.
func Installed(view *host.View) bool {
	return slices.ContainsFunc([]string{"/usr/sbin/sshd", "/usr/bin/sshd", "/usr/local/sbin/sshd"}, func(path string) bool {
		found, _ := view.Exists(path)
		return found
	})
}

// A Config is what sshd_config says.
type Config struct {
	global      map[string][][]string // by keyword in lower case, the arguments of each line that is outside any Match block
	matchedKeys []matchedKeyFiles
	endless     bool // the includes have gone too deep, where sshd gives up, so no more are followed
}

// Files are those of a machine.
type Files interface {
	ReadFile(path string) ([]byte, error)
	List(folder string) ([]string, error)
}

// matchedKeyFiles is an AuthorizedKeysFile line in a Match block.
type matchedKeyFiles struct{ criteria, patterns []string }

// ReadConfig reads sshd_config and what it includes. A file that cannot be read says nothing.
func ReadConfig(view Files) Config {
	c := Config{global: map[string][][]string{}}
	c.read(view, folder+"/sshd_config", nil, 0)
	return c
}

// read takes a file that is included under the criteria of a Match block, or under none.
func (c *Config) read(view Files, file string, outer []string, depth int) {
	c.endless = c.endless || depth == maxInclude
	data, _ := view.ReadFile(file)
	criteria := outer
	for line := range strings.Lines(string(data)) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n=\"\uFEFF", r) })
		if len(words) < 2 {
			continue
		}
		keyword := strings.ToLower(words[0])
		switch {
		case keyword == "match" && strings.EqualFold(words[1], "all"):
			criteria = outer
		case keyword == "match":
			criteria = slices.Concat(outer, words[1:])
		case keyword == "include" && !c.endless:
			for _, pattern := range words[1:] {
				for _, included := range expand(view, host.Join(folder, pattern)) {
					c.read(view, included, criteria, depth+1)
				}
			}
		case criteria == nil:
			c.global[keyword] = append(c.global[keyword], words[1:])
		case keyword == "authorizedkeysfile":
			c.matchedKeys = append(c.matchedKeys, matchedKeyFiles{criteria, words[1:]})
		}
	}
}

// expand returns the files that a pattern with wildcards in its last name stands for.
func expand(view Files, pattern string) (files []string) {
	parent, last := host.Split(pattern)
	names, _ := view.List(parent)
	for _, name := range names {
		if fits, _ := path.Match(last, name); fits {
			files = append(files, host.Join(parent, name))
		}
	}
	slices.Sort(files)
	return files
}

// First returns the value that holds for a keyword, in lower case, or else byDefault.
func (c Config) First(keyword, byDefault string) string {
	if lines := c.global[keyword]; lines != nil {
		return strings.ToLower(lines[0][0])
	}
	return byDefault
}

// Ports returns the ports on which c has sshd listen for other machines.
func (c Config) Ports() (ports []int) {
	var general []int
	for _, line := range c.global["port"] {
		if port, err := strconv.Atoi(line[0]); err == nil {
			general = append(general, port)
		}
	}
	if general == nil {
		general = []int{22}
	}
	if c.global["listenaddress"] == nil {
		return general
	}
	for _, line := range c.global["listenaddress"] {
		name, text, err := net.SplitHostPort(line[0])
		if err != nil {
			name = strings.Trim(line[0], "[]")
		}
		if address, _ := netip.ParseAddr(name); address.IsLoopback() || name == "localhost" {
			continue
		}
		if port, err := strconv.Atoi(text); err == nil {
			ports = append(ports, port)
		} else {
			ports = append(ports, general...)
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
