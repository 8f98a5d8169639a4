package resources

import (
	"cmp"
	"regexp"
	"strings"

	"simmer/internal/value"
)

// IsSymbolicMode reports whether text is a mode such as "u=rwX,go-w".
func IsSymbolicMode(text string) bool {
	for clause := range strings.SplitSeq(text, ",") {
		operations := strings.TrimLeft(clause, "ugoa")
		if strings.IndexAny(operations, "+-=") != 0 || strings.Trim(operations, "+-=rwxXst") != "" {
			return false
		}
	}
	return true
}

// ApplyMode returns the bits that an accepted mode, octal or symbolic, gives a thing that has some now.
// A clause that names nobody is for all, whatever the umask.
func ApplyMode(mode value.Value, have uint32, isFolder bool) uint32 {
	if bits, isOctal := ModeBits(mode); isOctal {
		return bits
	}
	if mode.IsNull() {
		return have
	}
	classes := map[rune]uint32{'u': 0o4700, 'g': 0o2070, 'o': 0o1007, 'a': 0o7777}
	rights := map[rune]uint32{'r': 0o444, 'w': 0o222, 'x': 0o111, 's': 0o6000, 't': 0o1000}
	if isFolder || have&0o111 != 0 {
		rights['X'] = 0o111
	}
	for clause := range strings.SplitSeq(mode.Str(), ",") {
		var who uint32
		operator := ' '
		for _, c := range clause {
			switch {
			case operator == ' ' && classes[c] != 0:
				who |= classes[c]
			case strings.ContainsRune("+-=", c):
				operator, who = c, cmp.Or(who, classes['a'])
				if c == '=' && isFolder { // as with chmod, a folder keeps its set-id bits
					have &^= who &^ 0o6000
				} else if c == '=' {
					have &^= who
				}
			case operator == '-':
				have &^= who & rights[c]
			default:
				have |= who & rights[c]
			}
		}
	}
	return have
}

const symbolicModeDoc = "A symbolic mode such as `\"u=rwX,go-w\"` changes only the bits that it names, as `chmod` does."

// withSymbolicMode lets the mode of placeProps be a symbolic one.
func withSymbolicMode(props Schema) Schema {
	p := *props.Find("mode")
	p.Symbolic, p.Doc = true, p.Doc+" "+symbolicModeDoc
	return props.With(p)
}

func aclProp(name, doc string) Prop {
	return Prop{Name: name, Kind: List, Of: String, Doc: doc, Check: func(v value.Value) error {
		for _, entry := range v.List() {
			if !regexp.MustCompile(`^(u|user|g|group):[^:\s,]+:[rwxX-]+$`).MatchString(entry.Str()) {
				return &Mismatch{Problem: "cannot hold " + entry.Brief(), Hint: `Write each like "user:alice:rwX" or "group:adm:r". Give the owner's and the others' rights in mode.`}
			}
		}
		return nil
	}}
}
