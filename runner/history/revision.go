package history

import (
	"fmt"
	"slices"
	"strings"
)

// shortestPrefix is the least of a hash that may stand for it.
const shortestPrefix = 7

// Revision returns the whole id of the recorded revision that starts with name, or else name.
func (s Store) Revision(name string) (string, error) {
	start := strings.TrimPrefix(name, "sha256:")
	if len(start) < shortestPrefix {
		return name, nil
	}
	records, _, err := s.Find(Query{})
	if err != nil {
		return "", err
	}
	var found []string
	for _, r := range records {
		hash := strings.TrimPrefix(r.Revision, "sha256:")
		isSerial := strings.Trim(hash, "0123456789") == ""
		if !isSerial && strings.HasPrefix(hash, start) && !slices.Contains(found, r.Revision) {
			found = append(found, r.Revision)
		}
	}
	switch len(found) {
	case 0:
		return name, nil
	case 1:
		return found[0], nil
	}
	return "", fmt.Errorf("%s could be any of %s; give more of it", name, strings.Join(found, ", "))
}
