package eval

import (
	"slices"

	"simmer/internal/manual"
)

// Methods documents the methods of Starlark's own types, as "string.split" and so on.
func Methods() []manual.Entry {
	return slices.Concat(
		functions("string.", stringMethods()), functions("list.", listMethods()),
		functions("dict.", dictMethods()), functions("set.", setMethods()),
		functions("bytes.", []function{{"elems()", "Each byte as an int, for a loop.", `list(b"hi".elems())`, "[104, 105]"}}),
	)
}

func stringMethods() []function {
	const within = " `start` and `end`, if given, narrow the search as a slice would."
	const cutset = " Given `characters`, it removes any of those instead."
	return []function{
		{"capitalize()", "The string with its first character in upper case and the rest in lower.", `"web SERVER".capitalize()`, `"Web server"`},
		{"codepoint_ords()", "Each character's Unicode code point, for a loop.", `list("né".codepoint_ords())`, "[110, 233]"},
		{"codepoints()", "Each character as a string, for a loop.", `list("né".codepoints())`, `["n", "é"]`},
		{"count(part, start, end)", "How often a part occurs, without overlaps." + within, `"10.0.0.1".count(".")`, "3"},
		{"elem_ords()", "Each byte as an int, for a loop.", `list("né".elem_ords())`, "[110, 195, 169]"},
		{"elems()", "Each byte as a string, for a loop.", `list("ab".elems())`, `["a", "b"]`},
		{"endswith(suffix, start, end)", "Whether the string ends with a suffix, or with any of a tuple of them." + within, `"a.yml".endswith((".yml", ".yaml"))`, "True"},
		{"find(part, start, end)", "The index at which a part first occurs, or -1." + within, `"a.b.c".find(".")`, "1"},
		{"format(*values, **named)", "Fills `{}`, `{0}` and `{name}` with values. `{name!r}` quotes, `{{` and `}}` are braces, and there are no widths or precisions.",
			`"{}:{port}".format("db", port = 5432)`, `"db:5432"`},
		{"index(part, start, end)", "The index at which a part first occurs. It is an error if there is none." + within, `"a.b.c".index(".")`, "1"},
		{"isalnum()", "Whether the string is all letters and digits, and not empty.", `"web1".isalnum()`, "True"},
		{"isalpha()", "Whether the string is all letters, and not empty.", `"web1".isalpha()`, "False"},
		{"isdigit()", "Whether the string is all digits, and not empty.", `"8080".isdigit()`, "True"},
		{"islower()", "Whether the string has letters with case, all of them lower.", `"web1".islower()`, "True"},
		{"isspace()", "Whether the string is all white space, and not empty.", `" \t".isspace()`, "True"},
		{"istitle()", "Whether the string has words, each with an upper-case letter first and nowhere else.", `"Web Server".istitle()`, "True"},
		{"isupper()", "Whether the string has letters with case, all of them upper.", `"UTC".isupper()`, "True"},
		{"join(items)", "The items with this string between them. Each must be a string or deferred text.", `", ".join(["a", "b"])`, `"a, b"`},
		{"lower()", "The string in lower case.", `"Debian".lower()`, `"debian"`},
		{"lstrip(characters)", "The string without white space at its start." + cutset, `"007".lstrip("0")`, `"7"`},
		{"partition(separator)", "What comes before the first separator, the separator, and the rest. Without one, the last two are empty.", `"a=b=c".partition("=")`, `("a", "=", "b=c")`},
		{"removeprefix(prefix)", "The string without a prefix, if it has it.", `"v1.4".removeprefix("v")`, `"1.4"`},
		{"removesuffix(suffix)", "The string without a suffix, if it has it.", `"ntp.service".removesuffix(".service")`, `"ntp"`},
		{"replace(old, new, count)", "The string with each `old` replaced, or only the first `count` of them.", `"a.b.c".replace(".", "_")`, `"a_b_c"`},
		{"rfind(part, start, end)", "The index at which a part last occurs, or -1." + within, `"a.b.c".rfind(".")`, "3"},
		{"rindex(part, start, end)", "The index at which a part last occurs. It is an error if there is none." + within, `"a.b.c".rindex(".")`, "3"},
		{"rpartition(separator)", "What comes before the last separator, the separator, and the rest. Without one, the first two are empty.", `"a=b=c".rpartition("=")`, `("a=b", "=", "c")`},
		{"rsplit(separator, most)", "Like `split`, but counts its `most` cuts from the end.", `"a.b.c".rsplit(".", 1)`, `["a.b", "c"]`},
		{"rstrip(characters)", "The string without white space at its end." + cutset, `"/srv//".rstrip("/")`, `"/srv"`},
		{"split(separator, most)", "The parts between separators, cutting at `most` of them if that is given. Without a separator, or with `None`, it cuts at runs of white space.",
			`["a  b".split(), "a.b.c".split(".", 1)]`, `[["a", "b"], ["a", "b.c"]]`},
		{"splitlines(keep_ends)", "The lines of the string, with their `\\n` only if `keep_ends` is true.", `"a\nb\n".splitlines()`, `["a", "b"]`},
		{"startswith(prefix, start, end)", "Whether the string starts with a prefix, or with any of a tuple of them." + within, `"web1".startswith("web")`, "True"},
		{"strip(characters)", "The string without white space at either end." + cutset, `" yes\n".strip()`, `"yes"`},
		{"title()", "The string with each word's first letter in upper case and the rest in lower.", `"web server".title()`, `"Web Server"`},
		{"upper()", "The string in upper case.", `"eu".upper()`, `"EU"`},
	}
}

// changed is the example of a method that changes its receiver.
func changed(before, call string) string { return "result = " + before + "\nresult." + call }

func listMethods() []function {
	return []function{
		{"append(item)", "Adds an item at the end.", changed("[80]", "append(443)"), "[80, 443]"},
		{"clear()", "Removes every item.", changed("[80]", "clear()"), "[]"},
		{"extend(items)", "Adds each of the items at the end.", changed("[80]", "extend([443, 8080])"), "[80, 443, 8080]"},
		{"index(item, start, end)", "The index of the first equal item, between `start` and `end` if they are given. It is an error if there is none.", "[80, 443].index(443)", "1"},
		{"insert(index, item)", "Adds an item before the one at an index.", changed("[443]", "insert(0, 80)"), "[80, 443]"},
		{"pop(index)", "Removes and returns the item at an index, or the last.", "[80, 443].pop()", "443"},
		{"remove(item)", "Removes the first equal item. It is an error if there is none.", changed("[80, 443]", "remove(80)"), "[443]"},
	}
}

func dictMethods() []function {
	const ports = `{"http": 80, "https": 443}`
	return []function{
		{"clear()", "Removes every entry.", changed(ports, "clear()"), "{}"},
		{"get(key, default)", "The value under a key, or else the default or `None`.", ports + `.get("ssh", 22)`, "22"},
		{"items()", "A list of each key with its value.", ports + ".items()", `[("http", 80), ("https", 443)]`},
		{"keys()", "A list of the keys.", ports + ".keys()", `["http", "https"]`},
		{"pop(key, default)", "Removes a key and returns its value. Without a default, a missing key is an error.", ports + `.pop("http")`, "80"},
		{"popitem()", "Removes the first entry, and returns its key and value.", ports + ".popitem()", `("http", 80)`},
		{"setdefault(key, default)", "The value under a key, which is first set to the default if it is missing.", changed("{}", `setdefault("ports", []).append(80)`), `{"ports": [80]}`},
		{"update(pairs, **entries)", "Sets entries from a dict or from pairs, and then from named arguments. Nested dicts are replaced: `deep_merge` merges them.",
			changed(ports, "update(http = 8080)"), `{"http": 8080, "https": 443}`},
		{"values()", "A list of the values.", ports + ".values()", "[80, 443]"},
	}
}

func setMethods() []function {
	const pair = "set([1, 2])"
	return []function{
		{"add(item)", "Adds an item, unless it is there.", changed(pair, "add(3)"), "set([1, 2, 3])"},
		{"clear()", "Removes every item.", changed(pair, "clear()"), "set([])"},
		{"difference(items)", "A new set of what is in this one and not among the items.", pair + ".difference([2, 3])", "set([1])"},
		{"discard(item)", "Removes an item, if it is there.", changed(pair, "discard(2)"), "set([1])"},
		{"intersection(items)", "A new set of what is in this one and among the items.", pair + ".intersection([2, 3])", "set([2])"},
		{"issubset(items)", "Whether all of this set is among the items.", pair + ".issubset([1, 2, 3])", "True"},
		{"issuperset(items)", "Whether this set holds all of the items.", pair + ".issuperset([1])", "True"},
		{"pop()", "Removes and returns the first item.", pair + ".pop()", "1"},
		{"remove(item)", "Removes an item. It is an error if it is not there.", changed(pair, "remove(1)"), "set([2])"},
		{"symmetric_difference(items)", "A new set of what is in this one or among the items, but not both.", pair + ".symmetric_difference([2, 3])", "set([1, 3])"},
		{"union(*collections)", "A new set of what is in this one or any of the collections.", pair + ".union([2, 3])", "set([1, 2, 3])"},
		{"update(*collections)", "Adds the items of each collection.", changed(pair, "update([2, 3])"), "set([1, 2, 3])"},
	}
}
