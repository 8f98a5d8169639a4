"""Puppet's built-in functions of values."""

load("//libraries/facts.star", "fact")
load("//libraries/formats.star", "ruby_sprintf", "scanf")
load("//libraries/iteration.star", "sort_with")
load("//libraries/random.star", "below")
load("//libraries/ruby.star", "rb_gsub", "rb_match", "rb_sub")
load("//libraries/scopes.star", "variable")
load("//libraries/templates.star", "visible")
load(
    "//libraries/values.star",
    "at",
    "characters",
    "flatten",
    "fold",
    "is_broken",
    "is_hash",
    "is_list",
    "is_number",
    "is_text",
    "number",
    "pattern",
    "refuse",
    "ruby_float",
    "ruby_int",
    "sign",
    "to_s",
)

# Strings

def _changed(x, change, deep):
    if is_list(x):
        return [_changed(item, change, deep) for item in x]
    if is_hash(x) and deep:
        return {_changed(key, change, deep): _changed(x[key], change, deep) for key in x}
    if is_number(x):
        return x
    return change(x) if type(x) == "string" else refuse(x, "treat as a string")

def on_strings(change, deep = False):
    """Makes a function of a string into one that also takes lists of them, and leaves numbers alone."""
    return lambda x: _changed(x, change, deep)

def upcase(text):
    return text.upper().replace("ß", "SS")

def _capitalize(text):
    return "".join(characters(text)[:1]).upper().replace("ß", "Ss") + "".join(characters(text)[1:]).lower()

def _chop(text):
    return text[:-2] if text.endswith("\r\n") else "".join(characters(text)[:-1])

_SPACE = " \t\n\v\f\r\0"

def join(x, separator = ""):
    if not is_list(x):
        return refuse(x, "join")
    broken = [item for item in flatten(x) if is_broken(item)]
    return broken[0] if broken else separator.join([join(item, separator) if is_list(item) else ruby.str(item) for item in x])

def _split(text, separator):
    if type(text) != "string":
        return refuse(text, "split")
    parts, start = [], 0
    for found in pattern(separator).finditer(text):
        if found.end(0) > start and (found[0] or found.start(0) < len(text)):
            parts += [text[start:found.start(0)]] + [group for group in found.groups() if group != None]
            start = found.end(0)
    parts.append(text[start:])
    for _ in range(len(parts)):
        if parts[-1] == "":
            parts.pop()
    return parts

def _regsubst(target, expression, replacement, flags = None, _encoding = None):
    if is_list(target):
        return [_regsubst(item, expression, replacement, flags) for item in target]
    if type(target) != "string":
        return refuse(target, "replace text in")
    flags = flags or ""
    return (rb_gsub if "G" in flags else rb_sub)(target, pattern(expression, flags), replacement)

def _match(x, expression):
    if is_list(x):
        return [_match(item, expression) for item in x]
    found = rb_match(x, pattern(expression)) if type(x) == "string" else refuse(x, "match")
    return [found[0]] + list(found.groups()) if found else None

def _shellquote(*words):
    def quoted(word):
        if re.fullmatch(r"[a-zA-Z0-9@%_+=:,./-]+", word):
            return word
        if not re.search(r'[!"`$\\]', word):
            return '"' + word + '"'
        return '"' + re.sub(r'[!"`$\\]', r"\\\g<0>", word) + '"' if "'" in word else "'" + word + "'"

    return " ".join([shell_quote(word) if type(word) == "deferred text" else quoted(ruby.str(word)) for word in flatten(*words)])

def _hashing(function):
    return lambda text: function("" if text == None else text)

def versioncmp(a, b, ignore_trailing_zeroes = False):
    if type(a) != "string" or type(b) != "string":
        return refuse(b if type(a) == "string" else a, "compare versions with")
    if ignore_trailing_zeroes:
        a, b = [re.sub(r"^([^-]*?)[.0]+(-|$)", r"\1\2", given) for given in (a, b)]
    for x, y in zip(*[re.findall(r"[-.]|\d+|[^-.\d]+", given) for given in (a, b)]):
        if x == y:
            continue
        for mark in ("-", "."):
            if mark in (x, y):
                return -1 if x == mark else 1
        if x.isdigit() and y.isdigit() and not x.startswith("0") and not y.startswith("0"):
            return sign(int(x), int(y))
        return sign(x.upper(), y.upper())
    return sign(a, b)

def fqdn_rand(limit, seed = None, downcase = False):
    limit = ruby_int(limit)
    name = fact("networking", "fqdn")
    return below(limit, int(md5(join([name.lower() if downcase else name, limit, seed], ":")), 16))

# Numbers and collections

def empty(x):
    if type(x) == "deferred text" or is_number(x):
        return False
    if x == None:
        return True
    return x if is_broken(x) else length(x) == 0

def length(x):
    if type(x) == "string":
        return len(characters(x))
    return len(x) if is_list(x) or is_hash(x) else refuse(x, "ask for the length of")

def _abs(x):
    is_whole = type(x) == "string" and re.fullmatch(r"-?\d+", x)
    return abs(ruby_int(x) if is_whole else number(x))

def _rounding(function):
    return lambda x: function(x if is_number(x) else ruby_float(x))

def _compare(a, b, ignore_case = True):
    return sign(fold(a), fold(b)) if type(a) == "string" and ignore_case else sign(a, b)

def _extreme(direction):
    def compare(a, b):
        if is_number(a) and is_number(b):
            return sign(a, b)
        a, b = ruby.str(a), ruby.str(b)
        if all([re.fullmatch(r"-?\d+([._eE]\d+)?", x) for x in (a, b)]):
            return sign(float(a.replace("_", "")), float(b.replace("_", "")))
        return sign(a, b)

    def find(*values, block = None):
        values = values[0] if len(values) == 1 and is_list(values[0]) else values
        return sort_with(values, lambda a, b: direction * (block or compare)(a, b))[0]

    return find

def dig(x, *keys):
    for key in keys:
        if x == None or key == None:
            return None
        x = at(x, key) if is_list(x) or is_hash(x) else refuse(x, "dig into")
    return x

def split_keys(dotted):
    """The keys of a path such as 'a.0."b.c"'."""
    parts = re.findall(r"""\s*"([^"]+)"\s*|\s*'([^']+)'\s*|([^.'"]+)""", dotted)
    return [double or single or (int(bare) if re.fullmatch(r"\s*-?\d+\s*", bare) else bare.strip()) for double, single, bare in parts]

def _get(x, dotted, default = None, block = None):
    for key in split_keys(dotted):
        if block and x != None and not (is_hash(x) or is_list(x) and type(key) == "int"):
            return block(None)
        x = dig(x, key)
    return default if x == None else x

def _getvar(dotted, default = None, block = None, locals = None):
    name, _, rest = dotted.partition(".")
    if name.removeprefix("::") == "facts" and rest:
        value = fact(*split_keys(rest))
        return default if value == None else value
    return _get(variable(name, visible(locals)), rest, default, block)

def _assert_type(kind, x, block = None):
    if is_broken(kind) or is_broken(x) or kind(x):
        return x
    if block:
        return block("another type", type(x))
    fail("assert_type: a value of type %s is not of the type that is asked for." % type(x))

def _unwrap(x, block = None):
    return block(x) if block else x

# Hiera

_ABSENT = ["absent"]

def _lookup(*args, block = None):
    options = dict(args[-1]) if is_hash(args[-1]) and len(args) < 3 else dict(zip(["value_type", "merge", "default_value"], args[1:]))
    names = flatten(options.get("name", args[0]))
    found = [options["override"][name] for name in names if name in options.get("override", {})]
    for name in names:
        if not found:
            value = lookup(name, _ABSENT, options.get("merge"))
            found = [] if value == _ABSENT else [value]
    found += [options["default_values_hash"][name] for name in names if name in options.get("default_values_hash", {})]
    found += [options["default_value"]] if "default_value" in options else []
    if not found:
        found = [(block or lookup)(names[0])]  # lookup fails, and lists the files
    value = found[0]
    if options.get("value_type") and not options["value_type"](value):
        fail("lookup: the value of %s is not of the type that is asked for." % names[0])
    return value

def hiera(merge):
    return lambda name, *default, block = None: _lookup(name, None, merge, block = block, *default[:1])

def _log(*values):
    print(" ".join([to_s(x) for x in values]))

def _quiet(*_values):
    return None

FUNCTIONS = {
    "abs": _abs,
    "alert": _log,
    "assert_type": _assert_type,
    "camelcase": on_strings(lambda text: "".join([_capitalize(word) for word in text.split("_")])),
    "capitalize": on_strings(_capitalize),
    "ceiling": _rounding(ceil),
    "chomp": on_strings(lambda text: re.sub(r"(\r\n|\n|\r)\z", "", text)),
    "chop": on_strings(_chop),
    "compare": _compare,
    "crit": _log,
    "debug": _quiet,
    "dig": dig,
    "digest": _hashing(sha256),
    "downcase": on_strings(lambda text: text.lower(), deep = True),
    "emerg": _log,
    "empty": empty,
    "err": _log,
    "fail": lambda *values: fail(join(values, " ")),
    "flatten": flatten,
    "floor": _rounding(floor),
    "fqdn_rand": fqdn_rand,
    "get": _get,
    "getvar": _getvar,
    "hiera": hiera("first"),
    "hiera_array": hiera("unique"),
    "hiera_hash": hiera("hash"),
    "info": _quiet,
    "join": join,
    "keys": lambda x: x.keys() if is_hash(x) else refuse(x, "list the keys of"),
    "length": length,
    "lookup": _lookup,
    "lstrip": on_strings(lambda text: text.lstrip(_SPACE)),
    "match": _match,
    "max": _extreme(-1),
    "md5": _hashing(md5),
    "min": _extreme(1),
    "notice": _log,
    "regsubst": _regsubst,
    "round": round,
    "rstrip": on_strings(lambda text: text.rstrip(_SPACE)),
    "scanf": scanf,
    "sha1": _hashing(sha1),
    "sha256": _hashing(sha256),
    "shellquote": _shellquote,
    "size": length,
    "split": _split,
    "sprintf": ruby_sprintf,
    "strip": on_strings(lambda text: text.strip(_SPACE)),
    "unwrap": _unwrap,
    "upcase": on_strings(upcase, deep = True),
    "values": lambda x: x.values() if is_hash(x) else refuse(x, "list the values of"),
    "versioncmp": versioncmp,
    "warning": _log,
}
