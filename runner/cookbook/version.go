package cookbook

import (
	"fmt"
	"strconv"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/version"
)

// A Version is a cookbook's major, minor and patch numbers.
type Version [3]uint64

func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]) }

// parseVersion reads "x.y" or "x.y.z", as Chef does, and says how many parts
// there were; none if text is neither.
func parseVersion(text string) (v Version, parts int) {
	fields := strings.Split(text, ".")
	if len(fields) < 2 || len(fields) > len(v) {
		return v, 0
	}
	for i, field := range fields {
		var err error
		if v[i], err = strconv.ParseUint(field, 10, 64); err != nil {
			return v, 0
		}
	}
	return v, len(fields)
}

// ParseVersion reads "x.y" or "x.y.z".
func ParseVersion(text string) (v Version, ok bool) {
	v, parts := parseVersion(text)
	return v, parts > 0
}

// A Constraint limits the version of a cookbook.
type Constraint struct {
	Text string
	Pos  diag.Pos

	limit version.Constraint
}

// ParseConstraint reads one of Chef's constraints, such as "~> 1.2". A bare
// version means exactly that one.
func ParseConstraint(text string, pos diag.Pos) (Constraint, error) {
	limit, ok := version.ParseConstraint(text)
	c := Constraint{Text: strings.TrimSpace(text), Pos: pos, limit: limit}
	// Chef takes fewer operators, and only a cookbook's form of version.
	_, parts := parseVersion(strings.TrimSpace(c.Text[len(limit.Op):]))
	if !ok || parts == 0 || limit.Op == "==" || limit.Op == "!=" {
		return c, diag.New(pos, "invalid version constraint", "%q is not a constraint.", text).
			WithHint(`Write one of = > < >= <= ~> and a version of two or three numbers, like "~> 1.2".`)
	}
	return c, nil
}

// Allows reports whether v meets c.
func (c Constraint) Allows(v Version) bool { return c.limit.Allows(version.Version{Numbers: v[:]}) }
