package jinja

import (
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
)

func versionTests() []declaration {
	return []declaration{{
		"version version_compare(version, operator='eq', strict=none, version_type=none)",
		"Compares two versions as Ansible does, part by part. `operator` is one of `<`, `<=`, `==`, `!=`, `>=` and `>`, " +
			"or its name, such as `ge`. `version_type` may be `loose`, `strict` or `semver`.",
		"{{ '2.10.1' is version('2.9', '>=') }}", holds(compareVersions),
	}}
}

func compareVersions(c *call) bool {
	operator, known := map[string]string{
		"==": "==", "=": "==", "eq": "==", "!=": "!=", "<>": "!=", "ne": "!=",
		"<": "<", "lt": "<", "<=": "<=", "le": "<=", ">": ">", "gt": ">", ">=": ">=", "ge": ">=",
	}[c.text(c.args[1])]
	if !known {
		panic(badValue("version has no operator %s.", brief(c.text(c.args[1]))).WithHint("Choose from: <, <=, ==, !=, >=, >."))
	}
	kind := "loose"
	if c.flag(2) {
		kind = "strict"
	} else if c.given(3) {
		kind = c.text(c.args[3])
	}
	parse := map[string]func(*call, string) starlark.Tuple{
		"loose": looseVersion, "strict": strictVersion, "semver": semanticVersion, "semantic": semanticVersion,
	}[kind]
	if parse == nil {
		panic(badValue("There is no version_type %s.", brief(kind)).
			WithHint(diag.Choices(kind, []string{"loose", "strict", "semver"})))
	}
	if !truth(c.subject) || !truth(c.args[0]) {
		panic(badValue("An empty version cannot be compared.").WithHint("Test that it is set first."))
	}
	x, y := c.str(c.subject), c.str(c.args[0])
	a, b := parse(c, x), parse(c, y)
	for i := 0; i < len(a) && i < len(b); i++ {
		if isText(a[i]) != isText(b[i]) {
			panic(badValue("%s and %s cannot be compared: one has a word where the other has a number.", brief(x), brief(y)).
				WithHint("Use version.compare(a, b), which knows suffixes."))
		}
		if !c.equal(a[i], b[i]) {
			break
		}
	}
	return c.compare(operator, a, b)
}

// versionPart returns digits as a number, and other text as it is.
func versionPart(text string) val {
	if n := parseInt(text, 10); n != nil && strings.Trim(text, "0123456789") == "" {
		return n
	}
	return starlark.String(text)
}

// looseVersion splits text into numbers, lower-case words and what lies between them.
func looseVersion(c *call, text string) (parts starlark.Tuple) {
	c.charge(len(text))
	for _, part := range c.patterns.compile(`[0-9]+|[a-z]+|[^0-9a-z.]+`, false, false).FindAllString(text, -1) {
		parts = append(parts, versionPart(part))
	}
	return parts
}

func versionGroups(c *call, text, pattern, example string) []string {
	c.charge(len(text))
	groups := c.patterns.compile(pattern, false, false).FindStringSubmatch(text)
	if groups == nil {
		panic(badValue("%s is not a version of that type.", brief(text)).WithHint("Write it like " + example + "."))
	}
	return groups[1:]
}

func strictVersion(c *call, text string) starlark.Tuple {
	g := versionGroups(c, text, `^(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?$`, "1.2, 1.2.3 or 1.2b1")
	if g[3] == "" {
		g[3] = "release" // which sorts after "a" and "b"
	}
	return starlark.Tuple{versionPart(g[0]), versionPart(g[1]), versionPart("0" + g[2]), versionPart(g[3]), versionPart("0" + g[4])}
}

func semanticVersion(c *call, text string) starlark.Tuple {
	g := versionGroups(c, text, `^(\d+)\.(\d+)\.(\d+)(?:-([0-9A-Za-z.-]+))?(?:\+[0-9A-Za-z.-]+)?$`, "1.2.3 or 1.2.3-rc.1")
	parts := starlark.Tuple{versionPart(g[0]), versionPart(g[1]), versionPart(g[2]), starlark.Bool(g[3] == "")}
	for word := range strings.SplitSeq(g[3], ".") {
		part := versionPart(word)
		parts = append(parts, starlark.Bool(isText(part)), part) // numbers sort before words
	}
	return parts
}
