package pure

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
)

func versionModule() member {
	return member{
		usage: "version",
		doc: "Orders the versions of programs and packages. A version is numbers with dots between them, which may follow a `v` or an epoch (`2:`), and be followed by a suffix and a revision (`-3`).\n\n" +
			"Missing numbers are zero, so `1.2` equals `1.2.0`. What starts with `~`, `dev`, `snapshot`, `alpha`, `beta`, `pre` or `rc` comes before the release, in that order. Any other suffix, as in `8.9p1`, comes after it.",
		example: `version.sort(["1.10", "1.9", "1.10-rc1"])`, gives: `["1.9", "1.10-rc1", "1.10"]`,
		members: versionMembers,
	}
}

func versionMembers() []member {
	return []member{{
		usage: "version.compare(a, b)", doc: "-1, 0 or 1, as `a` is older than, the same as or newer than `b`.",
		example: `version.compare("1.10", "1.9")`, gives: "1",
		run: func(c *call) (starlark.Value, error) {
			var a, b string
			if err := c.unpack("a", &a, "b", &b); err != nil {
				return nil, err
			}
			x, errA := parseVersion(c, a)
			y, errB := parseVersion(c, b)
			return starlark.MakeInt(x.compare(y)), cmp.Or(errA, errB)
		},
	}, {
		usage: "version.satisfies(version, constraints)",
		doc: "Whether a version meets all the constraints, given in a list or with commas between them. Each is one of `=`, `!=`, `>`, `<`, `>=`, `<=` or `~>`, and a version. " +
			"As in Chef, `~>` lets the last number that was written rise.",
		example: `version.satisfies("2.4.57", "~> 2.4, != 2.4.50")`, gives: "True",
		run: satisfies,
	}, {
		usage: "version.parts(version)", doc: "The numbers of a version, without its epoch, suffix and revision.",
		example: `version.parts("1:9.2p1-2")`, gives: "[9, 2]",
		run: onText("version", func(c *call, text string) (starlark.Value, error) {
			v, err := parseVersion(c, text)
			parts := make([]starlark.Value, len(v.numbers))
			for i, n := range v.numbers {
				parts[i] = starlark.MakeUint64(n)
			}
			return starlark.NewList(parts), err
		}),
	}, {
		usage: "version.sort(versions)", doc: "A new list of the versions, oldest first.",
		example: `version.sort(["10.0", "9.6"])[-1]`, gives: `"10.0"`,
		run: sortedBy("versions", parseVersion, version.compare),
	}}
}

type version struct {
	epoch            uint64
	numbers          []uint64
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

// cutRun splits text after the characters at its start that are in set.
func cutRun(text, set string) (run, rest string) {
	rest = strings.TrimLeft(text, set)
	return text[:len(text)-len(rest)], rest
}

func parseVersion(c *call, text string) (v version, err error) {
	const longest = 256
	rest := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "v")
	if epoch, after, ok := strings.Cut(rest, ":"); ok {
		v.epoch, err = strconv.ParseUint(epoch, 10, 64)
		rest = after
	}
	for more := len(text) <= longest; more && err == nil; {
		var number string
		var n uint64
		number, rest = cutRun(rest, digits)
		n, err = strconv.ParseUint(number, 10, 64)
		v.numbers = append(v.numbers, n)
		if more = len(rest) > 1 && rest[0] == '.' && strings.Contains(digits, rest[1:2]); more {
			rest = rest[1:]
		}
	}
	if _, odd := cutRun(rest, digits+letters+".-+~_^"); err != nil || odd != "" || v.numbers == nil {
		return version{}, c.invalid(`Write numbers with dots between them, like "1.2.3".`, "%.80q is not a version", text)
	}
	suffix, revision, _ := strings.Cut(rest, "-")
	v.suffix, v.revision = tokens(suffix), tokens(revision)
	return v, nil
}

func tokens(text string) (out []token) {
	early := []string{"~", "dev", "snapshot", "alpha", "beta", "pre", "rc"}
	for text != "" {
		if number, rest := cutRun(text, digits); number != "" {
			var t token
			if number = strings.TrimLeft(number, "0"); number != "" {
				t = token{1 + len(number), number}
			}
			out, text = append(out, t), rest
			continue
		}
		word, _ := cutRun(text, letters)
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

func (v version) compare(w version) int {
	return cmp.Or(cmp.Compare(v.epoch, w.epoch), comparePadded(v.numbers, w.numbers, cmp.Compare),
		comparePadded(v.suffix, w.suffix, token.compare), comparePadded(v.revision, w.revision, token.compare))
}

// cut returns v with no more than so many numbers, and no tail.
func (v version) cut(numbers int) version {
	return version{epoch: v.epoch, numbers: v.numbers[:min(numbers, len(v.numbers))]}
}

type constraint struct {
	op    string
	bound version
}

func parseConstraints(c *call, text string) ([]constraint, error) {
	var all []constraint
	for one := range strings.SplitSeq(text, ",") {
		op, rest := cutRun(strings.TrimSpace(one), "<>=!~")
		bound, err := parseVersion(c, rest)
		if err != nil || !slices.Contains([]string{"", "=", "==", "!=", ">", "<", ">=", "<=", "~>"}, op) {
			return nil, c.invalid(`Write one of = != > < >= <= ~> and a version, like ">= 1.2, < 2".`, "%.80q is not a version constraint", one)
		}
		all = append(all, constraint{op, bound})
	}
	return all, nil
}

func (k constraint) allows(v version) bool {
	order := v.compare(k.bound)
	switch k.op {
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
		fixed := max(len(k.bound.numbers)-1, 1)
		return order >= 0 && v.cut(fixed).compare(k.bound.cut(fixed)) == 0
	}
	return order == 0
}

func satisfies(c *call) (starlark.Value, error) {
	var text string
	var wanted starlark.Value
	if err := c.unpack("version", &text, "constraints", &wanted); err != nil {
		return nil, err
	}
	v, err := parseVersion(c, text)
	if err != nil {
		return nil, err
	}
	texts, err := c.texts(wanted)
	if err != nil || texts == nil {
		return starlark.True, err
	}
	constraints, err := parseConstraints(c, strings.Join(texts, ","))
	return starlark.Bool(!slices.ContainsFunc(constraints, func(k constraint) bool { return !k.allows(v) })), err
}
