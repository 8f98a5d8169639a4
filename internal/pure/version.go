package pure

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/version"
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
			x, err := parseVersion(c, a)
			if err != nil {
				return nil, err
			}
			y, err := parseVersion(c, b)
			return starlark.MakeInt(x.Compare(y)), err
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
			parts := make([]starlark.Value, len(v.Numbers))
			for i, n := range v.Numbers {
				parts[i] = starlark.MakeUint64(n)
			}
			return starlark.NewList(parts), err
		}),
	}, {
		usage: "version.sort(versions)", doc: "A new list of the versions, oldest first.",
		example: `version.sort(["10.0", "9.6"])[-1]`, gives: `"10.0"`,
		run: sortedBy("versions", parseVersion, version.Version.Compare),
	}}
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

func parseVersion(c *call, text string) (version.Version, error) {
	v, ok := version.Parse(text)
	if !ok {
		return version.Version{}, c.invalid(`Write numbers with dots between them, like "1.2.3".`, "%.80q is not a version", text)
	}
	return v, nil
}

func parseConstraints(c *call, text string) ([]version.Constraint, error) {
	var all []version.Constraint
	for one := range strings.SplitSeq(text, ",") {
		k, ok := version.ParseConstraint(one)
		if !ok {
			return nil, c.invalid(`Write one of = != > < >= <= ~> and a version, like ">= 1.2, < 2".`, "%.80q is not a version constraint", one)
		}
		all = append(all, k)
	}
	return all, nil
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
	return starlark.Bool(!slices.ContainsFunc(constraints, func(k version.Constraint) bool { return !k.Allows(v) })), err
}
