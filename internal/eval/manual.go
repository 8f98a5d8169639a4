package eval

import (
	"strings"

	"simmer/internal/manual"
)

// A form documents one piece of the language. Its example is an expression, or
// lines that set result, and gives is how that value prints.
type form struct{ name, usage, doc, example, gives string }

func entries(forms []form) []manual.Entry {
	all := make([]manual.Entry, len(forms))
	for i, f := range forms {
		if !strings.Contains(f.example, "\n") {
			f.example = "result = " + f.example
		}
		if f.gives != "" {
			f.example += "\n# " + f.gives
		}
		all[i] = manual.Entry{Name: f.name, Usage: f.usage, Doc: f.doc, Example: f.example}
	}
	return all
}

// Statements documents the statements of the dialect.
func Statements() []manual.Entry {
	return entries([]form{
		{"assignment", "NAME = VALUE\nNAME, NAME = VALUES\nTARGET[KEY] = VALUE",
			"Binds a name, unpacks a sequence into several, or sets an item. A global may be bound again until its file ends. " +
				"Then it is frozen, with all that it holds.",
			"host, port = \"db:5432\".split(\":\")\nresult = {}\nresult[host] = int(port)", `{"db": 5432}`},
		{"augmented_assignment", "TARGET += VALUE\n-= *= /= //= %= &= |= ^= <<= >>=",
			"Applies an operator to a target and stores the result there. `+=` on a list and `|=` on a dict change it in place, so every name for it sees the change.",
			"result = [\"curl\"]\nresult += [\"jq\"]", `["curl", "jq"]`},
		{"expression_statement", "EXPRESSION\nSTATEMENT ; STATEMENT",
			"Evaluates an expression for its effect, as a recipe does to declare a resource. Simple statements can share a line, with `;` between them. " +
				"A `#` starts a comment that runs to the end of its line.",
			"result = []\nresult.append(80); result.append(443)", "[80, 443]"},
		{"if", "if TEST:\n    ...\nelif TEST:\n    ...\nelse:\n    ...",
			"Runs the first block whose test is true, in a function or at the top of a file. `None`, `False`, zero and anything empty are false.",
			"cores = 4\nif cores > 8:\n    result = \"large\"\nelif cores > 2:\n    result = \"medium\"\nelse:\n    result = \"small\"", `"medium"`},
		{"for", "for NAME in ITEMS:\n    ...",
			"Runs a block for each item, in a function or at the top of a file. A dict gives its keys, in the order they were added. " +
				"The collection cannot change during the loop.\n\n" +
				"A string is no collection: loop over its `split()` or `codepoints()`. " +
				"The variable outlives the loop and hides a builtin of its name, so `for user in ...: user(user)` is an error.",
			"result = []\nfor name, port in {\"http\": 80, \"https\": 443}.items():\n    result.append(\"%s=%d\" % (name, port))", `["http=80", "https=443"]`},
		{"while", "for _ in range(LIMIT):\n    if not TEST:\n        break",
			"There is no `while`, so that every loop has a bound. Loop over a `range` and `break`, or recurse.",
			"result = 1\nfor _ in range(64):\n    if result >= 1000:\n        break\n    result *= 2", "1024"},
		{"break", "break", "Leaves the innermost loop.",
			"for result in [80, 8080, 8443]:\n    if result > 1023:\n        break", "8080"},
		{"continue", "continue", "Goes on to the innermost loop's next item.",
			"result = []\nfor line in [\"a\", \"\", \"b\"]:\n    if not line:\n        continue\n    result.append(line)", `["a", "b"]`},
		{"pass", "pass", "Does nothing, where a block needs a statement. A property called `pass`, or after any other keyword, is written with a trailing underscore: `pass_`.",
			"def nothing():\n    pass\n\nresult = nothing()", "None"},
		{"def", "def NAME(PARAMETER, PARAMETER = DEFAULT, *args, **kwargs):\n    ...",
			"Defines a function. It may call itself, and may read but not rebind the variables around it. " +
				"Defaults are evaluated once, at the `def`. Parameters after `*` or `*args` must be given by name. A string as its first statement documents it.",
			"def url(host, *, port = 443):\n    return \"https://%s:%d\" % (host, port)\n\nresult = url(\"shop\", port = 8443)", `"https://shop:8443"`},
		{"return", "return [VALUE]", "Ends a function with a value, or with `None`. Several values make a tuple. It cannot end a file.",
			"def halves(n):\n    return n // 2, n - n // 2\n\nresult = halves(5)", "(2, 3)"},
		{"load", `load("//libraries/FILE.star", "NAME", ALIAS = "NAME")` + "\n" + `load("COOKBOOK//resources/FILE.star", "NAME")`,
			"Binds globals of another file, which runs first unless it already has. It can be any Starlark file but a recipe, " +
				"in this cookbook or one that it depends on. What is loaded is frozen. Names that start with `_` cannot be loaded, and `load` cannot be inside a block.",
			"load(\"//libraries/ports.star\", \"HTTP\", secure = \"HTTPS\")\n\nresult = [HTTP, secure]", ""},
	})
}

// Expressions documents the expressions of the dialect.
func Expressions() []manual.Entry {
	return entries([]form{
		{"identifier", "NAME",
			"Stands for the value of a variable or builtin. It is made of letters, digits and `_`, and does not start with a digit. " +
				"A name that a function binds anywhere is local to all of that function.",
			"port = 80\nresult = port", "80"},
		{"number", "42  0x2a  0o52  0b101010\n1.5  1e9",
			"Writes an int, which has no upper bound, or a 64-bit float. Octal starts with `0o`, never with a bare `0`.",
			"[0o644, 0xff, 2.5]", "[420, 255, 2.5]"},
		{"string", `"text"  'text'  """lines"""  r"raw"  b"bytes"`,
			"Writes text, which cannot change. `\\n`, `\\t`, `\\\\`, `\\\"`, `\\xHH` and `\\uHHHH` are among the escapes, an unknown escape is an error, and a raw string has none. " +
				"Triple quotes may span lines. Lengths and indexes count bytes of UTF-8.\n\n" +
				"Neighbouring strings do not join, and there are no f-strings: use `+`, `%` or `format`.",
			`[len("a\n"), len(r"a\n"), len("é")]`, "[2, 3, 2]"},
		{"list", "[ITEM, ITEM]", "Makes a sequence that can change until it is frozen. A comma may follow the last item.",
			`["curl", "jq"]`, `["curl", "jq"]`},
		{"tuple", "(ITEM, ITEM)\n(ITEM,)", "Makes a sequence that cannot change. A tuple of one needs its comma.",
			`("restart", "service[ntp]")`, `("restart", "service[ntp]")`},
		{"dict", "{KEY: VALUE, KEY: VALUE}",
			"Makes a map that keeps its keys in the order they were added. Keys cannot be lists, dicts or sets, and writing one twice is an error.",
			`{"port": 80, "host": "shop"}`, `{"port": 80, "host": "shop"}`},
		{"comprehension", "[ITEM for NAME in ITEMS if TEST]\n{KEY: VALUE for NAME in ITEMS if TEST}",
			"Makes a list or dict from a loop. Further `for` and `if` clauses nest from left to right. Its variables are its own.",
			`{name: len(name) for name in ["db", "web", ""] if name}`, `{"db": 2, "web": 3}`},
		{"parentheses", "( EXPRESSION )",
			"Groups an expression, and lets it span lines. Without them the operators bind in this order, tightest first: " +
				"unary `+ - ~`, then `* / // %`, `+ -`, `<< >>`, `&`, `^`, `|`, comparisons and `in`, `not`, `and`, `or`, and the conditional.",
			"(1 + 2) * 3", "9"},
		{"arithmetic", "A + B   A - B   A * B   A / B   A // B   A % B   -A   +A",
			"Computes with numbers. `/` always gives a float, `//` rounds down, and `%` takes the sign of its right side. There is no power operator.\n\n" +
				"`+` also joins strings, lists, tuples and deferred text, `*` repeats a string or sequence, and `-` takes one set from another.",
			`[7 / 2, -7 // 2, 7 % 2, "ab" * 2 + "c"]`, `[3.5, -4, 1, "ababc"]`},
		{"bitwise", "A & B   A | B   A ^ B   A << B   A >> B   ~A",
			"Computes with the bits of ints. On sets, `&`, `|` and `^` are intersection, union and symmetric difference. " +
				"On dicts, `|` makes a new one in which the right side wins.",
			`[0o666 & ~0o022, 1 << 10, {"a": 1} | {"a": 2}]`, `[420, 1024, {"a": 2}]`},
		{"interpolation", "FORMAT % VALUE\nFORMAT % (VALUE, VALUE)\nFORMAT % DICT",
			"Fills values into a string. It knows `%s`, `%r`, `%d`, `%i`, `%o`, `%x`, `%X`, `%e`, `%f`, `%g`, `%c` and `%%`, and `%(key)s` for a dict, but no widths or precisions. " +
				"Join deferred text with `+` instead.",
			`"%s:%d" % ("db", 5432)`, `"db:5432"`},
		{"comparison", "A == B   A != B   A < B   A <= B   A > B   A >= B",
			"Compares two values. Collections compare by their contents. Values of different types are unequal and have no order, but for ints and floats. " +
				"Comparisons do not chain, and comparing deferred text is an error. There is no `is`: write `x == None`.",
			`[1 == 1.0, "10" < "9", [1, 2] < [1, 3]]`, "[True, True, True]"},
		{"in", "ITEM in COLLECTION\nITEM not in COLLECTION", "Whether a list, tuple, set or range holds an item, a dict a key, or a string another string.",
			`["port" in {"port": 80}, "db" not in "web1"]`, "[True, True]"},
		{"and", "A and B", "Gives `A` if that is false, and otherwise evaluates and gives `B`.", `[[] and 1, "a" and "b"]`, `[[], "b"]`},
		{"or", "A or B", "Gives `A` if that is true, and otherwise evaluates and gives `B`.", `"" or "localhost"`, `"localhost"`},
		{"not", "not A", "Whether a value is false.", "not []", "True"},
		{"conditional", "A if TEST else B", "Gives one of two values, and evaluates only that one.", `"on" if 2 > 1 else "off"`, `"on"`},
		{"call", "FUNCTION(VALUE, NAME = VALUE, *LIST, **DICT)",
			"Calls a function. Arguments by position come before those by name. `*` spreads a sequence into the former, and `**` a dict into the latter.",
			"shared = {\"owner\": \"root\"}\nresult = dict(mode = \"0644\", **shared)", `{"mode": "0644", "owner": "root"}`},
		{"dot", "VALUE.NAME", "Reads a field or method. The entries of a dict are not fields: index it.", `"web".upper()`, `"WEB"`},
		{"index", "SEQUENCE[NUMBER]\nDICT[KEY]",
			"Reads one item. Numbers count from 0, and negative ones from the end. A missing item or key is an error.",
			`{"ports": [80, 443]}["ports"][-1]`, "443"},
		{"slice", "SEQUENCE[START:STOP:STEP]",
			"Copies part of a string or sequence, from `START` up to but not including `STOP`. Each part may be left out, and bounds beyond the ends are no error.",
			`["web-01"[:3], [1, 2, 3][::-1]]`, `["web", [3, 2, 1]]`},
		{"lambda", "lambda PARAMETERS: VALUE", "Makes a function of one expression. It reads the variables around it when it is called, not when it is made.",
			`sorted(["web10", "web9"], key = lambda name: int(name[3:]))`, `["web9", "web10"]`},
	})
}

// A function is a form that is named by its usage.
type function struct{ usage, doc, example, gives string }

func functions(prefix string, list []function) []manual.Entry {
	forms := make([]form, len(list))
	for i, f := range list {
		name, _, _ := strings.Cut(f.usage, "(")
		forms[i] = form{prefix + name, prefix + f.usage, f.doc, f.example, f.gives}
	}
	return entries(forms)
}

// Universals documents Starlark's own constants and functions.
func Universals() []manual.Entry {
	return functions("", []function{
		{"None", "The absence of a value. A property that is `None` is left alone, as if it were unset.", `{}.get("port")`, "None"},
		{"True", "The true bool. It is not the number 1.", "True == 1", "False"},
		{"False", "The false bool. It is not the number 0.", "not False", "True"},
		{"abs(number)", "The number without its sign.", "abs(-3)", "3"},
		{"all(items)", "Whether no item is false.", "all([port > 0 for port in [80, 443]])", "True"},
		{"any(items)", "Whether at least one item is true.", `any(["", None])`, "False"},
		{"bool(value)", "Whether a value is true. Any string but the empty one is.", `[bool(0), bool("false")]`, "[False, True]"},
		{"bytes(value)", "Makes bytes of a string, or of a sequence of ints from 0 to 255.", "bytes([104, 105])", `b"hi"`},
		{"chr(code)", "The character with a Unicode code point.", "chr(97)", `"a"`},
		{"dict(pairs, **entries)", "Makes a dict from another or from pairs, and then from named arguments. The copy is shallow.", `dict([("a", 1)], b = 2)`, `{"a": 1, "b": 2}`},
		{"dir(value)", "The names of a value's fields and methods, sorted.", `dir(b"")`, `["elems"]`},
		{"enumerate(items, start)", "A list of each item with its number, counting from `start` or 0.", `enumerate(["a", "b"], 1)`, `[(1, "a"), (2, "b")]`},
		{`fail(*values, sep = " ")`, "Ends the compile, or a provider's action, with a message and the line of the call. Nothing can catch it.",
			"result = 8080\nif result > 65535:\n    fail(\"no such port:\", result)", "8080"},
		{"float(value)", "Makes a float of a number, bool or string.", `float("1.5")`, "1.5"},
		{"getattr(value, name, default)", "Reads a field or method by name. Without a default, a missing one is an error.", `getattr("web", "upper")()`, `"WEB"`},
		{"hasattr(value, name)", "Whether a value has a field or method.", `hasattr([], "append")`, "True"},
		{"hash(text)", "A 32-bit number for a string or bytes, the same in every run. It may be negative, and is not for security.", `hash("web1") % 60`, "37"},
		{"int(value, base = 10)", "Makes an int of a string, bool or float, dropping any fraction. With a base of 0, a string's prefix decides.", `[int("42"), int("644", 8), int(2.9)]`, "[42, 420, 2]"},
		{"len(value)", "The number of items in a collection, or of bytes in a string.", `len(["a", "b"])`, "2"},
		{"list(items)", "Makes a new list of the items, which can change even if they are frozen.", "list(range(3))", "[0, 1, 2]"},
		{"max(*values, key = function)", "The greatest of several values, or of the items of one. `key` gives what to compare.", "max(2, 16 // 4)", "4"},
		{"min(*values, key = function)", "The least of several values, or of the items of one. `key` gives what to compare.", `min(["web", "db"], key = len)`, `"db"`},
		{"ord(character)", "The Unicode code point of a string of one character.", `ord("a")`, "97"},
		{`print(*values, sep = " ")`, "Logs a line on standard error as the code runs. It adds nothing to the plan: the resource `log` does.", "ports = [80, 443]\nprint(\"ports:\", ports)", ""},
		{"range(start, stop, step)", "The ints from `start` up to but not including `stop`. Given one number, it counts from 0 to that.", "list(range(8000, 8006, 2))", "[8000, 8002, 8004]"},
		{"repr(value)", "A value as it would be written in Starlark, with strings in quotes.", `repr("a")`, `"\"a\""`},
		{"reversed(items)", "A new list of the items, last first.", "reversed([1, 2, 3])", "[3, 2, 1]"},
		{"set(items)", "Makes a collection without repeats, which keeps the order in which items were first added.", "list(set([443, 80, 443]))", "[443, 80]"},
		{"sorted(items, key = function, reverse = False)", "A new list of the items in order. Equal ones keep their order, and `key` gives what to compare.", `sorted(["web", "db"])`, `["db", "web"]`},
		{"str(value)", "A value as text. A string stays as it is.", "str(8080)", `"8080"`},
		{"tuple(items)", "Makes a tuple of the items.", "tuple([1, 2])", "(1, 2)"},
		{"type(value)", "The name of a value's type.", `[type(1), type(""), type(None)]`, `["int", "string", "NoneType"]`},
		{"zip(*sequences)", "A list of tuples: the first item of each sequence, then the second, until the shortest ends.", `zip(["a", "b"], [1, 2, 3])`, `[("a", 1), ("b", 2)]`},
	})
}
