package jinja

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
)

// ansibleUtilities are Ansible's filters for paths, sizes, powers and lookups.
func ansibleUtilities() []declaration {
	return []declaration{
		{"type_debug", "Gives Python's name for the value's type, such as `list`, `dict` or `str`.", "{{ [] | type_debug }}", pythonType},
		{"path_join", "Joins the parts of a path. One that starts with a slash drops those before it.",
			"{{ ['/etc', 'ntp.conf'] | path_join }}", joinPath},
		{"extract(container, morekeys=none)", "Takes the value as a key of `container`, and then follows `morekeys`.",
			"{{ ['a'] | map('extract', {'a': 1}) | list }}", func(c *call) val {
				v := c.item(c.args[0], "The container", c.subject)
				keys := c.args[1:]
				if isList(c.args[1]) {
					keys = c.items(c.args[1])
				} else if !c.given(1) {
					keys = nil
				}
				for _, key := range keys {
					v = c.item(v, "An item", key)
				}
				return v
			}},
		{"symmetric_difference(other)", "Lists once each item that only one of the lists has.",
			"{{ [1, 2] | symmetric_difference([2, 3]) }}", func(c *call) val {
				seen := set{r: c.renderer}
				return keep(slices.Concat(c.items(c.subject), c.items(c.args[0])), func(item val) bool {
					return c.contains(c.subject, item) != c.contains(c.args[0], item) && seen.add(item)
				})
			}},
		{"pow(exponent)", "Raises to a power, and gives a float.", "{{ 2 | pow(10) }}", func(c *call) val {
			return starlark.Float(power(c.float(c.subject), c.float(c.args[0])))
		}},
		{"human_to_bytes(default_unit=none)", "Reads a size such as `1.5 GB` or `512M`, in which each unit is 1024 of the last.",
			"{{ '2 KB' | human_to_bytes }}", humanToBytes},
		{"human_readable", "Writes a number of bytes in KB, MB and so on, each 1024 of the last.", "{{ 2048 | human_readable }}",
			func(c *call) val {
				size := c.float(c.subject)
				for i := len(sizeUnits) - 1; i > 0; i-- {
					if unit := math.Ldexp(1, 10*i); size >= unit {
						return starlark.String(fmt.Sprintf("%.2f %cB", size/unit, sizeUnits[i]))
					}
				}
				return starlark.String(fmt.Sprintf("%.2f Bytes", size))
			}},
		{"urlsplit(query='')", "Gives a dict of a URL's parts, or the one that `query` names, such as `hostname`, `port` or `path`.",
			"{{ 'https://example.org:8443/a' | urlsplit('port') }}", splitURL},
		{"password_hash(hashtype, salt, rounds=12, ident='2b')",
			"Gives a password's `bcrypt` hash, with a `salt` of 22 characters. The password cannot be deferred text.",
			"{{ 'a' | password_hash('bcrypt', 'abcdefghijklmnopqrstuv', rounds=4) }}", hashPassword},
		{"to_uuid", "Gives the version 5 UUID of the text, in Ansible's namespace.", "{{ 'web1' | to_uuid }}", func(c *call) val {
			namespace := must(hex.DecodeString("361e6d51faec444a9079341386da8e2e"))
			id := sha1.Sum(append(namespace, c.str(c.subject)...))
			id[6], id[8] = id[6]&0x0f|0x50, id[8]&0x3f|0x80
			return starlark.String(fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16]))
		}},
	}
}

func pythonType(c *call) val {
	v := c.plain(c.subject, "be asked for its type")
	switch {
	case isText(v):
		return starlark.String("str")
	case v != starlark.None && numeric(v) == nil && !isCollection(v) || isA[*sequence](v):
		panic(notData(v))
	}
	return starlark.String(v.Type())
}

func joinPath(c *call) val {
	if isText(c.subject) {
		return c.subject
	}
	var o output
	for _, item := range c.items(c.subject) {
		part := c.text(item)
		if strings.HasPrefix(part, "/") {
			o = output{}
		} else if o.size > 0 && !strings.HasSuffix(o.run.String(), "/") {
			o.write("/")
		}
		o.write(part)
	}
	return o.value()
}

// splitURL is Python's urlsplit, which unlike net/url neither decodes nor checks the parts.
func splitURL(c *call) val {
	const url = `(?s)^(?:([a-zA-Z][a-zA-Z0-9+.-]*):)?(?://((?:([^/?#:]*)(?::([^/?#]*))?@)?` +
		`(?:\[([^/?#\]]*)\]|([^/?#:]*))(?::([^/?#]*))?))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$`
	text := c.haystack()
	match := c.patterns.compile(url, false, false).FindStringSubmatchIndex(text)
	group := func(n int) string { return groupText(text, match, n) }
	optional := func(n int) val { return textIf(match[2*n] >= 0, group(n), starlark.None) }
	host, port := strings.ToLower(group(5)+group(6)), val(starlark.None)
	if group(7) != "" {
		port = c.whole(versionPart(group(7)))
	}
	parts := starlark.StringDict{
		"scheme": starlark.String(strings.ToLower(group(1))), "netloc": starlark.String(group(2)),
		"username": optional(3), "password": optional(4), "hostname": textIf(host != "", host, starlark.None), "port": port,
		"path": starlark.String(group(8)), "query": starlark.String(group(9)), "fragment": starlark.String(group(10)),
	}
	if query := c.text(c.args[0]); query != "" {
		if !parts.Has(query) {
			panic(badValue("A URL has no part %s.", brief(query)).WithHint(diag.Choices(query, parts.Keys())))
		}
		return parts[query]
	}
	d := c.newDict(len(parts))
	for _, name := range parts.Keys() {
		c.store(d, starlark.String(name), parts[name])
	}
	return d
}

const sizeUnits = "BKMGTPEZY"

func humanToBytes(c *call) val {
	text := c.haystack()
	groups := c.patterns.compile(`^\s*(\d*\.?\d+)\s*(?:([bkmgtpezyBKMGTPEZY])B?)?\s*$`, false, false).FindStringSubmatch(text)
	if groups == nil {
		panic(badValue("%s is not a size.", brief(text)).WithHint("Write it like 512M or 1.5 GB."))
	}
	if groups[2] == "" && c.given(0) {
		groups[2] = firstRunes(c.text(c.args[0]), 1)
	}
	unit := strings.Index(sizeUnits, strings.ToUpper(groups[2]))
	if unit < 0 {
		panic(badValue("There is no unit %s.", brief(groups[2])).WithHint("Choose from: B, K, M, G, T, P."))
	}
	size, _ := c.toFloat(starlark.String(groups[1]))
	return truncate(starlark.Float(math.RoundToEven(math.Ldexp(size, 10*unit))))
}

// ansibleTests are those of Ansible's that are not about patterns, versions or addresses.
func ansibleTests() []declaration {
	truthy := func(c *call) bool {
		if text, isString := c.subject.(starlark.String); isString && c.flag(0) {
			return !slices.Contains([]string{"", "n", "no", "off", "0", "false", "f"}, lower(strings.TrimSpace(string(text))))
		}
		return c.meanings.truth(c.subject)
	}
	return []declaration{
		{"any", "Holds if some item is true.", "{{ [0, 1] is any }}",
			holds(func(c *call) bool { return slices.ContainsFunc(c.items(c.subject), c.meanings.truth) })},
		{"all", "Holds if no item is false.", "{{ [0, 1] is all }}", holds(func(c *call) bool {
			return !slices.ContainsFunc(c.items(c.subject), func(v val) bool { return !c.meanings.truth(v) })
		})},
		{"truthy(convert_bool=false)", "Holds for a true value. With `convert_bool`, words such as `no` and `off` are false.",
			"{{ 'off' is truthy(convert_bool=true) }}", holds(truthy)},
		{"falsy(convert_bool=false)", "Holds where `truthy` does not.", "{{ '' is falsy }}", holds(func(c *call) bool { return !truthy(c) })},
	}
}
