package operate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/glob"
)

// A Selection picks the nodes that meet each of its fields that is set. Its zero value picks all.
type Selection struct {
	Names       []string // any of these, which may hold * and ?
	Tags, Roles []string // all of these
	Environment string
	Facts       []string // all of these, each as "os.family=Debian"
	Conditions  []string // any of these
	Revision    string   // how its id starts
}

// Check returns what is wrong with s.
func (s Selection) Check() error {
	for _, name := range s.Names {
		if _, err := glob.Match(name, ""); err != nil {
			return fmt.Errorf("%q is neither a node's name nor a pattern such as 'web*'", name)
		}
	}
	for _, fact := range s.Facts {
		if name, _, ok := strings.Cut(fact, "="); !ok || name == "" {
			return fmt.Errorf("--fact cannot be %q; write a name and a value, such as os.family=Debian", fact)
		}
	}
	for _, c := range s.Conditions {
		if !slices.Contains(Conditions(), c) {
			return fmt.Errorf("--state cannot be %q. %s", c, diag.Choices(c, Conditions()))
		}
	}
	return nil
}

// String returns s as it would be typed.
func (s Selection) String() string {
	words := slices.Clone(s.Names)
	add := func(flag string, values ...string) {
		for _, v := range values {
			if v != "" {
				words = append(words, flag, v)
			}
		}
	}
	add("--tag", s.Tags...)
	add("--role", s.Roles...)
	add("--environment", s.Environment)
	add("--fact", s.Facts...)
	add("--state", s.Conditions...)
	add("--revision", s.Revision)
	return strings.Join(words, " ")
}

// picks reports whether s picks n, whose facts are as etcd holds them.
func (s Selection) picks(n *Node, stored []byte) bool {
	all := func(want, have []string) bool {
		return !slices.ContainsFunc(want, func(w string) bool { return !slices.Contains(have, w) })
	}
	named := func(pattern string) bool {
		ok, _ := glob.Match(pattern, n.Name) // Check has passed it
		return ok || pattern == n.Name
	}
	return (len(s.Names) == 0 || slices.ContainsFunc(s.Names, named)) &&
		(len(s.Conditions) == 0 || slices.ContainsFunc(s.Conditions, n.Is)) &&
		(s.Environment == "" || s.Environment == n.Environment) && all(s.Tags, n.Tags) && all(s.Roles, n.Roles) &&
		strings.HasPrefix(strings.TrimPrefix(n.Revision, "sha256:"), strings.TrimPrefix(s.Revision, "sha256:")) &&
		!slices.ContainsFunc(s.Facts, func(fact string) bool { return !holds(stored, fact) })
}

// unmatched returns an error if s names a node that the fleet lacks, since a typo must not
// pass for a node that needs nothing.
func (s Selection) unmatched(known []string) error {
	for _, name := range s.Names {
		if _, found := slices.BinarySearch(known, name); !found && !strings.ContainsAny(name, `*?[\`) {
			return errors.New(strings.TrimSpace(fmt.Sprintf("the fleet has no node %q. %s", name, diag.Suggest(name, known))))
		}
	}
	return nil
}
