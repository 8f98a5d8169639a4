package resources

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"simmer/internal/value"
)

// IsSymbolicMode reports whether text is a mode such as "u=rwX,go-w".
func IsSymbolicMode(text string) bool {
	for clause := range strings.SplitSeq(text, ",") {
		operations := strings.TrimLeft(clause, "ugoa")
		if strings.IndexAny(operations, operators) != 0 {
			return false
		}
		for letters := range strings.FieldsFuncSeq(operations, func(c rune) bool { return strings.ContainsRune(operators, c) }) {
			if _, copies := copiedClass(letters); !copies && strings.Trim(letters, "rwxXst") != "" {
				return false
			}
		}
	}
	return true
}

const operators = "+-="

// copiedClass returns how far up a mode the class is whose rights are copied, as the owner's are by "g=u".
func copiedClass(letters string) (shift int, copies bool) {
	i := slices.Index([]string{"o", "g", "u"}, letters)
	return 3 * i, i >= 0
}

// ApplyMode returns the bits that an accepted mode, octal or symbolic, gives a thing that has some now.
// A clause that names nobody gives rights as under the umask 022, and takes them from all.
func ApplyMode(mode value.Value, have uint32, isFolder bool) uint32 {
	if bits, isOctal := ModeBits(mode); isOctal {
		return bits
	}
	if mode.IsNull() {
		return have
	}
	classes := map[rune]uint32{'u': 0o4700, 'g': 0o2070, 'o': 0o1007, 'a': 0o7777}
	for clause := range strings.SplitSeq(mode.Str(), ",") {
		operations := strings.TrimLeft(clause, "ugoa")
		var who uint32
		for _, c := range strings.TrimSuffix(clause, operations) {
			who |= classes[c]
		}
		gains, loses := cmp.Or(who, 0o7755), cmp.Or(who, 0o7777)
		for operations != "" {
			operator, letters := operations[0], operations[1:]
			operations = strings.TrimLeft(letters, "ugorwxXst")
			rights := rightsOf(strings.TrimSuffix(letters, operations), have, isFolder)
			switch {
			case operator == '-':
				have &^= loses & rights
			case operator == '+':
				have |= gains & rights
			case isFolder: // as with chmod, it keeps its set-id bits
				have = have&^(loses&^0o6000) | gains&rights
			default:
				have = have&^loses | gains&rights
			}
		}
	}
	return have
}

// rightsOf returns the bits that the letters after an operator stand for, in every class.
func rightsOf(letters string, have uint32, isFolder bool) (bits uint32) {
	if shift, copies := copiedClass(letters); copies {
		return (have >> shift & 7) * 0o111
	}
	rights := map[rune]uint32{'r': 0o444, 'w': 0o222, 'x': 0o111, 's': 0o6000, 't': 0o1000}
	if isFolder || have&0o111 != 0 {
		rights['X'] = 0o111
	}
	for _, c := range letters {
		bits |= rights[c]
	}
	return bits
}

const symbolicModeDoc = "A symbolic mode such as `\"u=rwX,go-w\"` changes only the bits that it names, as `chmod` does under the umask 022."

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
