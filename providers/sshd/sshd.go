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

// A Config holds, by keyword in lower case, the arguments of each line that is outside any Match block.
type Config map[string][][]string

// ReadConfig reads sshd_config and what it includes. A file that cannot be read says nothing.
func ReadConfig(view *host.View) Config {
	c := Config{}
	c.read(view, folder+"/sshd_config", 0)
	return c
}

func (c Config) read(view *host.View, file string, depth int) {
	data, _ := view.ReadFile(file)
	matched := false
	for line := range strings.Lines(string(data)) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n=\"\uFEFF", r) })
		if len(words) < 2 {
			continue
		}
		keyword := strings.ToLower(words[0])
		switch {
		case keyword == "match":
			matched = !strings.EqualFold(words[1], "all")
		case matched:
		case keyword != "include":
			c[keyword] = append(c[keyword], words[1:])
		case depth < maxInclude:
			for _, pattern := range words[1:] {
				for _, included := range expand(view, host.Join(folder, pattern)) {
					c.read(view, included, depth+1)
				}
			}
		}
	}
}

// expand returns the files that a pattern with wildcards in its last name stands for.
func expand(view *host.View, pattern string) (files []string) {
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
	if lines := c[keyword]; lines != nil {
		return strings.ToLower(lines[0][0])
	}
	return byDefault
}

// Ports returns the ports on which c has sshd listen for other machines.
func (c Config) Ports() (ports []int) {
	var general []int
	for _, line := range c["port"] {
		if port, err := strconv.Atoi(line[0]); err == nil {
			general = append(general, port)
		}
	}
	if general == nil {
		general = []int{22}
	}
	if c["listenaddress"] == nil {
		return general
	}
	for _, line := range c["listenaddress"] {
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
