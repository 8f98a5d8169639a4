"""Puppet's data types. Each gives a function that says whether a value is of the type. A bound of None is no bound.

A secret's text is not known while compiling, so it is of every type of string.
"""

load("//libraries/formats.star", "format_value")
load("//libraries/state.star", "state")
load(
    "//libraries/values.star",
    "characters",
    "flatten",
    "fold",
    "is_hash",
    "is_list",
    "is_number",
    "is_text",
    "items",
    "number",
    "pattern",
    "refuse",
    "ruby_float",
    "to_hash",
    "to_s",
)

def _between(n, least, most):
    return (least == None or n >= least) and (most == None or n <= most)

def _any(_):
    return True

def _text(test):
    return lambda x: type(x) == "deferred text" or type(x) == "string" and test(x)

def _test(given):
    """A string stands for the type that holds only it."""
    return _text(lambda x: x == given) if type(given) == "string" else given

def _enum(*choices):
    choices = flatten(*choices)
    if True in choices:
        return _text(lambda x: fold(x) in [fold(choice) for choice in choices if choice != True])
    return _text(lambda x: not choices or x in choices)

def _pattern(*expressions):
    return _text(lambda x: not expressions or any([pattern(expression).search(x) for expression in expressions]))

def _array(of = _any, least = None, most = None):
    if type(of) == "int":
        return _array(_any, of, least)
    return lambda x: is_list(x) and _between(len(x), least, most) and all([of(item) for item in x])

def _hash(keys = _any, values = _any, least = None, most = None):
    if type(keys) == "int":
        return _hash(_any, _any, keys, None if values == _any else values)
    return lambda x: is_hash(x) and _between(len(x), least, most) and all([keys(key) and values(x[key]) for key in x])

def _tuple(*given):
    kinds = [item for item in given if type(item) == "function"]
    bounds = list(given[len(kinds):]) + [None]
    least, most = bounds[:2] if len(bounds) > 1 else [len(kinds), len(kinds)]
    if not kinds:
        return _array(_any, least, most or None)
    return lambda x: is_list(x) and _between(len(x), least, most) and all([kinds[min(i, len(kinds) - 1)](item) for i, item in enumerate(x)])

def _struct(fields = None, optional = [], required = []):
    def fits(x, name):
        if name in x:
            return fields[name](x[name])
        return name in optional or name not in required and fields[name](None)

    if fields == None:
        return is_hash
    return lambda x: is_hash(x) and all([key in fields for key in x]) and all([fits(x, name) for name in fields])

def _scalar_data(x):
    return is_text(x) or is_number(x) or type(x) == "bool"

def _data(x):
    if is_hash(x):
        return all([is_text(key) and _data(x[key]) for key in x])
    return all([_data(item) for item in x]) if is_list(x) else x == None or _scalar_data(x)

def is_reference(x):
    return type(x) == "string" and re.fullmatch(r"(?s)[A-Z][\w:]*\[.+\]", x) != None

def _marked(of = _any):
    """What is known to be Sensitive. Unlike a parameter's check, a test must tell it from a plain value."""
    return lambda x: of(x) and (type(x) == "deferred text" or x in state()["sensitive"])

T = record({
    "Any": lambda: _any,
    "Array": _array,
    "Boolean": lambda only = None: lambda x: type(x) == "bool" and only in (None, x),
    "Collection": lambda least = None, most = None: lambda x: (is_list(x) or is_hash(x)) and _between(len(x), least, most),
    "Data": lambda: _data,
    "Enum": _enum,
    "Float": lambda least = None, most = None: lambda x: type(x) == "float" and _between(x, least, most),
    "Hash": _hash,
    "Integer": lambda least = None, most = None: lambda x: type(x) == "int" and _between(x, least, most),
    "Iterable": lambda *_: lambda x: type(x) in ("string", "int", "dict") or is_list(x),
    "Marked": _marked,
    "NotUndef": lambda of = _any: lambda x: x != None and _test(of)(x),
    "Nothing": lambda *_: lambda _: False,
    "Numeric": lambda least = None, most = None: lambda x: is_number(x) and _between(x, least, most),
    "Optional": lambda of = _any: lambda x: x == None or _test(of)(x),
    "Pattern": _pattern,
    "Reference": lambda: is_reference,
    "Regexp": lambda *_: lambda x: type(x) == "pattern",
    "RichData": lambda: _any,
    "Scalar": lambda: lambda x: _scalar_data(x) or type(x) == "pattern",
    "ScalarData": lambda: _scalar_data,
    "Sensitive": lambda of = _any: of,
    "String": lambda least = None, most = None: _text(lambda x: _between(len(characters(x)), least, most)),
    "Struct": _struct,
    "Tuple": _tuple,
    "Undef": lambda: lambda x: x == None,
    "Variant": lambda *kinds: lambda x: any([kind(x) for kind in kinds]),
})

# What calling a type gives, as in Integer("10").

def _to_sensitive(x):
    if type(x) != "deferred text":
        state()["sensitive"].append(x)
    return sensitive(x)

def _to_numeric(x, absolute = False):
    is_binary = type(x) == "string" and re.fullmatch("[-+]?0[bB][01]+", x)
    n = int(x, 0) if is_binary else _bool_or_number(x)
    return abs(n) if absolute else n

def _bool_or_number(x):
    return int(x) if type(x) == "bool" else number(x)

def _to_integer(x, radix = None, absolute = False):
    if type(x) == "float":
        n = int(x)
    elif type(x) == "string" and radix:
        n = int(x.strip(), radix)
    else:
        n = _to_numeric(x)
    if type(n) == "float":
        return refuse(x, "make an Integer of")
    return abs(n) if absolute else n

def _to_float(x, absolute = False):
    is_decimal = type(x) == "string" and re.fullmatch(r"\s*[-+]?\d+\s*", x)
    n = ruby_float(x if is_decimal else _to_numeric(x))
    return abs(n) if absolute else n

def _to_boolean(x):
    if type(x) == "bool" or is_number(x):
        return bool(x)
    word = x.lower() if type(x) == "string" else None
    if word not in ("true", "yes", "y", "false", "no", "n"):
        return refuse(x, "make a Boolean of")
    return word in ("true", "yes", "y")

def _to_array(x, wrap = False):
    if is_list(x):
        return list(x)
    if wrap:
        return [x]
    return items(x)

def _escape(found):
    letter = {"\n": "n", "\t": "t", "\r": "r"}.get(found[0], found[0])
    return sprintf("\\u{%X}", ord(letter)) if letter < " " else "\\" + letter

def _quoted(x):
    if type(x) == "string" and re.search(r"[\x00-\x1f]", x):
        return '"' + re.sub(r'[\\"$\x00-\x1f]', _escape, x) + '"'
    if type(x) == "string":
        return "'" + re.sub(r"'|\\$", lambda found: "\\" + found[0], x) + "'"
    if type(x) == "float":
        return ruby.str(x)
    return "undef" if x == None else _to_string(x)

def _to_string(x, format = None):
    if format == "%p":
        return _quoted(x)
    if format not in (None, "%s"):
        if type(format) == "string" and is_number(x) and re.fullmatch(r"%[-+ 0]*\d*(\.\d+)?[dxXoef]", format):
            return format_value(format, x)
        return unported("String(..., %r)" % format, why = "only the formats of numbers are translated")
    if is_list(x):
        return "[" + ", ".join([_quoted(item) for item in x]) + "]"
    if is_hash(x):
        return "{" + ", ".join([_quoted(key) + " => " + _quoted(x[key]) for key in x]) + "}"
    return sprintf("%f", x) if type(x) == "float" and format == None else to_s(x)

CONVERSIONS = {
    "Array": _to_array,
    "Boolean": _to_boolean,
    "Float": _to_float,
    "Hash": to_hash,
    "Integer": _to_integer,
    "Numeric": _to_numeric,
    "Regexp": lambda x, escape = False: pattern(re.escape(x) if escape else x),
    "Sensitive": _to_sensitive,
    "String": _to_string,
}
