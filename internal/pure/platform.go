package pure

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/version"

	"simmer/internal/diag"
	"simmer/internal/eval"
)

func platformModule() member {
	return member{
		usage:   "platform",
		doc:     "Tells which operating system this node runs, under Chef's names. It reads `facts[\"os\"]`, and its tests take Facter's names too, in any case.",
		example: `(platform.name, platform.family, platform.major)`, gives: `("debian", "debian", 12)`,
		members: platformMembers,
	}
}

func platformMembers() []member {
	first := func(names func(*call) ([]string, error)) func(*call) (starlark.Value, error) {
		return func(c *call) (starlark.Value, error) {
			all, err := names(c)
			if err != nil {
				return nil, err
			}
			return starlark.String(all[0]), nil
		}
	}
	return []member{{
		usage: "platform.name", doc: "Chef's `node[\"platform\"]`, such as `ubuntu`, `redhat`, `rocky` or `amazon`.",
		example: "platform.name", gives: `"debian"`, run: first(platformNames),
	}, {
		usage: "platform.family", doc: "Chef's `node[\"platform_family\"]`, such as `debian`, `rhel`, `fedora`, `amazon`, `suse` or `arch`.",
		example: "platform.family", gives: `"debian"`, run: first(platformFamilies),
	}, {
		usage: "platform.version", doc: "Chef's `node[\"platform_version\"]`: the whole release, as a string.",
		example: "platform.version", gives: `"12.5"`,
		run: func(c *call) (starlark.Value, error) {
			text, err := c.osFact("release", "full")
			return starlark.String(text), err
		},
	}, {
		usage: "platform.major", doc: "The first number of the release, as an int.",
		example: "platform.major >= 12", gives: "True",
		run: func(c *call) (starlark.Value, error) {
			v, err := platformVersion(c)
			if err != nil {
				return nil, err
			}
			return starlark.MakeUint64(v.Numbers[0]), nil
		},
	}, {
		usage: "platform.named(*names)",
		doc: "Whether the platform is one of these, as with Chef's `platform?`. A name may be followed by version constraints, " +
			"which look at as many numbers as they have: `\"debian 12\"` holds on 12.5.",
		example: `platform.named("ubuntu >= 22.04", "debian >= 11, <= 12")`, gives: "True",
		run: platformTest(false),
	}, {
		usage: "platform.in_family(*families)",
		doc: "Whether the platform is in one of these families, as with Chef's `platform_family?`. " +
			"Version constraints may follow `rhel`, whose members number their releases alike. After any other family they hold only for the platform of that name.",
		example: `platform.in_family("rhel >= 9", "fedora")`, gives: "False",
		run: platformTest(true),
	}, {
		usage: "platform.select(choices)",
		doc: "The value that a dict holds for this platform, in place of Chef's `value_for_platform` and `value_for_platform_family`. " +
			"Each key is what `platform.named` or `platform.in_family` takes, a tuple of those, or `\"default\"`.\n\n" +
			"A name beats a family; then a key with constraints beats one without; then the first wins. With no match and no default it is an error.",
		example: `platform.select({"debian": "apache2", ("rhel", "fedora"): "httpd"})`, gives: `"apache2"`,
		run: selectForPlatform,
	}}
}

func (c *call) osFact(path ...string) (string, error) {
	path = append([]string{"os"}, path...)
	v, err := c.facts(path...)
	if err == nil && v.IsNull() {
		err = diag.New(diag.Pos{}, "unknown key", "%s needs %s, which this node lacks.", c.name, eval.Spell("facts", path)).
			WithHint("If the facts come from a file, add it there.")
	}
	return v.String(), err
}

// platformNames returns Chef's name for the platform, then Facter's.
func platformNames(c *call) ([]string, error) {
	name, err := c.osFact("name")
	name = strings.ToLower(name)
	chef := name
	switch name {
	case "oraclelinux":
		chef = "oracle"
	case "archlinux":
		chef = "arch"
	case "manjarolinux":
		chef = "manjaro"
	case "sles", "sled":
		chef = "suse"
	case "opensuse":
		chef = "opensuseleap"
	case "darwin":
		chef = "mac_os_x"
	}
	return []string{chef, name}, err
}

// platformFamilies returns Chef's name for the family, then Facter's.
func platformFamilies(c *call) ([]string, error) {
	family, err := c.osFact("family")
	family = strings.ToLower(family)
	chef := family
	switch family {
	case "archlinux":
		chef = "arch"
	case "darwin":
		chef = "mac_os_x"
	case "redhat":
		var names []string
		if names, err = platformNames(c); names[0] == "fedora" || names[0] == "amazon" {
			chef = names[0]
		} else {
			chef = "rhel"
		}
	}
	return []string{chef, family}, err
}

func platformVersion(c *call) (version.Version, error) {
	text, err := c.osFact("release", "full")
	if err != nil {
		return version.Version{}, err
	}
	v, err := parseVersion(c, text)
	if err != nil {
		return v, c.invalid("Test platform.version, which is a string, first.", "this node's release, %.80q, has no number", text)
	}
	return v, nil
}

// platformMatches reports whether the node meets a test such as "rhel >= 9".
func platformMatches(c *call, test string, family bool) (bool, error) {
	name, limits := splitPlatformTest(test)
	var constraints []version.Constraint
	var err error
	if limits != "" {
		if constraints, err = parseConstraints(c, limits); err != nil {
			return false, err
		}
	}
	names := platformNames
	if family && (limits == "" || name == "rhel") {
		names = platformFamilies
	}
	own, err := names(c)
	if found := slices.Contains(own, name); err != nil || !found || limits == "" {
		return found, err
	}
	v, err := platformVersion(c)
	return !slices.ContainsFunc(constraints, func(k version.Constraint) bool { return !k.Allows(v.Cut(len(k.Bound.Numbers))) }), err
}

func splitPlatformTest(test string) (name, limits string) {
	return cutRun(strings.ToLower(strings.TrimSpace(test)), letters+digits+"_-")
}

func platformTest(family bool) func(*call) (starlark.Value, error) {
	return func(c *call) (starlark.Value, error) {
		tests, err := c.variadic()
		found := false
		for i := 0; i < len(tests) && err == nil; i++ { // all of them, so that a mistake shows on every node
			var matches bool
			matches, err = platformMatches(c, tests[i], family)
			found = found || matches
		}
		return starlark.Bool(found), err
	}
}

// platformFit says how closely a key of platform.select fits the node; 0 if it
// does not.
func platformFit(c *call, test string) (int, error) {
	const byDefault, byFamily, byName = 1, 2, 4
	if test == "default" {
		return byDefault, nil
	}
	narrowed := 0
	if _, limits := splitPlatformTest(test); limits != "" {
		narrowed = 1
	}
	if named, err := platformMatches(c, test, false); named || err != nil {
		return byName + narrowed, err
	}
	if related, err := platformMatches(c, test, true); related || err != nil {
		return byFamily + narrowed, err
	}
	return 0, nil
}

func selectForPlatform(c *call) (starlark.Value, error) {
	var choices starlark.IterableMapping
	if err := c.unpack("choices", &choices); err != nil {
		return nil, err
	}
	var chosen starlark.Value
	best := 0
	for _, choice := range choices.Items() {
		tests, err := c.texts(choice[0])
		for i := 0; i < len(tests) && err == nil; i++ {
			var fit int
			if fit, err = platformFit(c, tests[i]); fit > best {
				chosen, best = choice[1], fit
			}
		}
		if err != nil {
			return nil, err
		}
	}
	if chosen != nil {
		return chosen, nil
	}
	names, err := platformNames(c)
	if err != nil {
		return nil, err
	}
	return nil, diag.New(diag.Pos{}, "unsupported platform", "%s has no choice that fits this release of %s.", c.name, names[0]).
		WithHint(`Add a key for it or for its family, or a "default".`)
}
