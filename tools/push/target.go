package push

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"
)

// A target is one argument of the command: [NODE=]DESTINATION.
type target struct {
	node        string // "" if none is given
	destination string // for ssh
	hostname    string // the destination without its user and port
}

func parseTarget(arg string) (target, error) {
	t := target{destination: arg}
	if node, destination, named := strings.Cut(arg, "="); named {
		t = target{node: node, destination: destination}
	}
	t.hostname = t.destination[strings.LastIndexByte(t.destination, '@')+1:]
	if address, err := url.Parse(t.destination); err == nil && address.Scheme == "ssh" && address.Host != "" {
		t.hostname = address.Hostname()
	}
	// A ProxyCommand may hand the name to a shell.
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("@%+:/.,_-[]", r)
	}
	switch {
	case arg != "" && arg[0] == '-', strings.HasPrefix(t.destination, "-"), strings.HasPrefix(t.hostname, "-"):
		return t, errors.New(`a host's name cannot start with "-"; give options for ssh with --ssh`)
	case t.hostname == "" || strings.HasPrefix(arg, "=") || strings.ContainsFunc(t.node+t.destination, special):
		return t, fmt.Errorf("%q is not a host; write HOST, USER@HOST or ssh://USER@HOST:PORT, with NODE= before it if need be", arg)
	}
	return t, nil
}

// vouchesFor reports whether the name that a host gives itself is the one that was typed, with or without a domain.
func (t target) vouchesFor(node string) bool {
	node, typed := strings.ToLower(node), strings.ToLower(t.hostname)
	return node == typed || strings.HasPrefix(typed, node+".") || !strings.Contains(typed, ".") && strings.HasPrefix(node, typed+".")
}
