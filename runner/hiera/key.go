package hiera

import (
	"strconv"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// A keyPart is what stands between two dots of a key.
type keyPart struct {
	name    string
	isIndex bool // an unquoted number
}

// splitKey splits a key at the dots that are not in quotes.
func splitKey(key string, at diag.Pos) ([]keyPart, error) {
	var parts []keyPart
	for rest, more := key, true; more; rest, more = strings.CutPrefix(rest, ".") {
		var part keyPart
		closed := true
		if rest = strings.TrimSpace(rest); rest != "" && (rest[0] == '"' || rest[0] == '\'') {
			part.name, rest, closed = strings.Cut(rest[1:], rest[:1])
			rest = strings.TrimSpace(rest)
		} else {
			end := strings.IndexAny(rest, `."'`)
			if end < 0 {
				end = len(rest)
			}
			part.name, rest = strings.TrimSpace(rest[:end]), rest[end:]
			_, err := strconv.Atoi(part.name)
			part.isIndex = err == nil
		}
		if part.name == "" || !closed || rest != "" && rest[0] != '.' {
			return nil, diag.New(at, "invalid Hiera key", "%.80q is not names with dots between them.", key).
				WithHint(`Put a name that holds a dot in quotes, as in sysctl."vm.swappiness". Call a function as lookup('key'), with no spaces.`)
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// dig follows parts into v. They are the end of key.
func dig(v value.Value, parts []keyPart, key string) (_ value.Value, found bool, _ error) {
	for _, part := range parts {
		switch {
		case v.IsNull():
			return value.Value{}, false, nil
		case v.Kind() == value.MapKind:
			if v, found = v.Map().Lookup(part.name); !found {
				return v, false, nil
			}
		case v.Kind() == value.ListKind && part.isIndex:
			i, _ := strconv.Atoi(part.name)
			if i < 0 || i >= len(v.List()) {
				return value.Value{}, false, nil
			}
			v = v.List()[i]
		default:
			return value.Value{}, false, diag.New(v.Origin, "invalid Hiera key", "%s asks for %q in a value of type %s.", key, part.name, v.Kind()).
				WithHint("A name goes into a dict, and a number into a list.")
		}
	}
	return v, true, nil
}
