// Package version orders the versions of programs, packages and cookbooks, and reads constraints on them.
package version

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// A Version is numbers, which may follow an epoch and be followed by a suffix and a revision.
type Version struct {
	Numbers []uint64

	epoch            uint64
	suffix, revision []token
}

// A token is a word or number in a version's tail. The zero token stands for
// the number 0 and for the end: only the marks of a pre-release come before it.
type token struct {
	rank int // for a number, one more than its count of digits
	text string
}

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyz"
)

// leading returns the characters at the start of text that are in set.
func leading(text, set string) string { return text[:len(text)-len(strings.TrimLeft(text, set))] }

// Parse reads a version such as "1.2", "v3.0-rc1" or "1:9.2p1-2", and reports whether text is one.
func Parse(text string) (v Version, ok bool) {
	const longest = 256
	if len(text) > longest {
		return Version{}, false
	}
	rest := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "v")
	if epoch, after, found := strings.Cut(rest, ":"); found {
		n, err := strconv.ParseUint(epoch, 10, 64)
		if err != nil {
			return Version{}, false
		}
		v.epoch, rest = n, after
	}
	for {
		number := leading(rest, digits)
		n, err := strconv.ParseUint(number, 10, 64)
		if err != nil {
			return Version{}, false
		}
		v.Numbers, rest = append(v.Numbers, n), rest[len(number):]
		if !strings.HasPrefix(rest, ".") || leading(rest[1:], digits) == "" {
			break
		}
		rest = rest[1:]
	}
	suffix, revision, _ := strings.Cut(rest, "-")
	v.suffix, v.revision = tokens(suffix), tokens(revision)
	return v, leading(rest, digits+letters+".-+~_^") == rest
}

func tokens(text string) (out []token) {
	early := []string{"~", "dev", "snapshot", "alpha", "beta", "pre", "rc"}
	for text != "" {
		if number := leading(text, digits); number != "" {
			text = text[len(number):]
			var t token
			if number = strings.TrimLeft(number, "0"); number != "" {
				t = token{1 + len(number), number}
			}
			out = append(out, t)
			continue
		}
		word := leading(text, letters)
		run := cmp.Or(word, text[:1])
		if at := slices.Index(early, run); at >= 0 {
			out = append(out, token{rank: at - len(early)})
		} else if word != "" {
			out = append(out, token{1, word})
		}
		text = text[len(run):]
	}
	return out
}

func (t token) compare(u token) int {
	return cmp.Or(cmp.Compare(t.rank, u.rank), strings.Compare(t.text, u.text))
}

// comparePadded compares lists as if zeros filled up the shorter.
func comparePadded[T any](a, b []T, compare func(T, T) int) int {
	size := max(len(a), len(b))
	return slices.CompareFunc(slices.Concat(a, make([]T, size-len(a))), slices.Concat(b, make([]T, size-len(b))), compare)
}

// Compare returns -1, 0 or 1, as v is older than, the same as or newer than w.
func (v Version) Compare(w Version) int {
	return cmp.Or(cmp.Compare(v.epoch, w.epoch), comparePadded(v.Numbers, w.Numbers, cmp.Compare),
		comparePadded(v.suffix, w.suffix, token.compare), comparePadded(v.revision, w.revision, token.compare))
}

// Cut returns v with no more than so many numbers, and no tail.
func (v Version) Cut(numbers int) Version {
	return Version{epoch: v.epoch, Numbers: v.Numbers[:min(numbers, len(v.Numbers))]}
}

// A Constraint limits versions. With no Op it allows only its Bound.
type Constraint struct {
	Op    string
	Bound Version
}

// ParseConstraint reads one of = == != > < >= <= ~> and a version, and reports whether text is that.
func ParseConstraint(text string) (k Constraint, ok bool) {
	text = strings.TrimSpace(text)
	k.Op = leading(text, "<>=!~")
	k.Bound, ok = Parse(text[len(k.Op):])
	return k, ok && slices.Contains([]string{"", "=", "==", "!=", ">", "<", ">=", "<=", "~>"}, k.Op)
}

// Allows reports whether v meets k. "~>" lets the last number that was written rise.
func (k Constraint) Allows(v Version) bool {
	order := v.Compare(k.Bound)
	switch k.Op {
	case "!=":
		return order != 0
	case ">":
		return order > 0
	case "<":
		return order < 0
	case ">=":
		return order >= 0
	case "<=":
		return order <= 0
	case "~>":
		fixed := max(len(k.Bound.Numbers)-1, 1)
		return order >= 0 && v.Cut(fixed).Compare(k.Bound.Cut(fixed)) == 0
	}
	return order == 0
}
