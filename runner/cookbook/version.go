package cookbook

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"simmer/internal/diag"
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

// A Constraint limits the version of a cookbook.
type Constraint struct {
	Text string
	Pos  diag.Pos

	op      string
	version Version
	parts   int
}

// ParseConstraint reads one of Chef's constraints, such as "~> 1.2". A bare
// version means exactly that one.
func ParseConstraint(text string, pos diag.Pos) (Constraint, error) {
	c := Constraint{Text: strings.TrimSpace(text), Pos: pos}
	rest := strings.TrimLeft(c.Text, "<>=~")
	c.op = c.Text[:len(c.Text)-len(rest)]
	c.version, c.parts = parseVersion(strings.TrimSpace(rest))
	if c.parts == 0 || !slices.Contains([]string{"", "=", ">", "<", ">=", "<=", "~>"}, c.op) {
		return c, diag.New(pos, "invalid version constraint", "%q is not a constraint.", text).
			WithHint(`Write one of = > < >= <= ~> and a version of two or three numbers, like "~> 1.2".`)
	}
	return c, nil
}

// Allows reports whether v meets c. "~>" lets the last part that was written rise.
func (c Constraint) Allows(v Version) bool {
	order := slices.Compare(v[:], c.version[:])
	switch c.op {
	case ">":
		return order > 0
	case "<":
		return order < 0
	case ">=":
		return order >= 0
	case "<=":
		return order <= 0
	case "~>":
		return order >= 0 && slices.Equal(v[:c.parts-1], c.version[:c.parts-1])
	}
	return order == 0
}
