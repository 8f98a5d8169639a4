"""Puppet's values and operators, where Starlark's own would give something else.

undef is None, a reference is text such as "File[/etc/motd]", a regular expression is re.compile(...),
and a data type is a function that says whether a value is of it.
"""

load("//libraries/ruby.star", "rb_match")

def is_text(x):
    return type(x) in ("string", "deferred text")

def is_list(x):
    return type(x) in ("list", "tuple", "range")

def is_hash(x):
    return type(x) == "dict"

def is_number(x):
    return type(x) in ("int", "float")

def is_blank(x):
    return x == None or type(x) == "string" and x == ""

def is_broken(x):
    """Whether x comes of a mistake or an unported call, which has been reported."""
    return type(x) == "<broken value>"

def refuse(x, what):
    """Fails since x cannot be used for something, unless x is broken."""
    if is_broken(x):
        return x
    fail("Puppet cannot %s a value of type %s." % (what, type(x)))

def truthy(x):
    """Only undef and false are false."""
    return bool(x) if type(x) in ("bool", "NoneType", "<broken value>") else True

def flatten(*values):
    flat = []
    for x in values:
        flat += flatten(*x) if is_list(x) else [x]
    return flat

def characters(text):
    return list(text.codepoints())

def to_s(x):
    """What "${x}" gives."""
    if is_text(x) or is_broken(x):
        return x
    if is_list(x):
        return "[" + ", ".join([to_s(item) for item in x]) + "]"
    if is_hash(x):
        return "{" + ", ".join([to_s(key) + " => " + to_s(x[key]) for key in x]) + "}"
    if type(x) == "pattern":
        return "/" + re.sub(r"^\(\?m\)", "", x.pattern) + "/"
    if type(x) == "function":
        return unported("a data type as text", why = "a data type can only be tested for")
    return ruby.str(x)

def text(form, *values):
    """Puts each value in the place of a %s, as a string in double quotes does. %% is a percent sign."""
    pieces = []
    rest = list(reversed(values))
    for i, piece in enumerate(re.split("(%[s%])", form)):
        if i % 2 == 0:
            pieces.append(piece)
        elif piece == "%%":
            pieces.append("%")
        elif is_broken(rest[-1]):
            return rest[-1]
        else:
            pieces.append(to_s(rest.pop()))
    return "".join(pieces)

# Comparing

def fold(text):
    """Puppet ignores the case of ASCII's letters only."""
    return re.sub("[A-Z]+", lambda found: found[0].lower(), text)

def equal(a, b):
    """a == b, which ignores letter case."""
    if type(a) == "string" and type(b) == "string":
        return a == b or len(a) == len(b) and fold(a) == fold(b)
    if "deferred text" in (type(a), type(b)) and type(a) != type(b):
        return False  # a secret is taken not to be what code compares it with, such as "" or "UNSET"
    if is_list(a) and is_list(b):
        return len(a) == len(b) and all([equal(x, y) for x, y in zip(a, b)])
    if is_hash(a) and is_hash(b):
        return len(a) == len(b) and all([key in b and equal(a[key], b[key]) for key in a])
    if type(a) == "pattern" and type(b) == "pattern":
        return a.pattern == b.pattern
    return a == b

def identical(a, b):
    """Ruby's a.eql?(b), which heeds letter case, and tells 1 from 1.0."""
    if is_list(a) and is_list(b):
        return len(a) == len(b) and all([identical(x, y) for x, y in zip(a, b)])
    if is_hash(a) and is_hash(b):
        return len(a) == len(b) and all([key in b and identical(a[key], b[key]) for key in a])
    return type(a) == type(b) and a == b

def holds(whole, x):
    """Whether a list has an item that is identical to x."""
    return x in whole and any([identical(item, x) for item in whole])

def sign(a, b):
    if a == b:
        return 0
    return -1 if a < b else 1

def order(a, b):
    """-1, 0 or 1, as a is less than, equal to or greater than b."""
    if is_number(a) and is_number(b):
        return sign(a, b)
    if type(a) == "string" and type(b) == "string":
        return sign(fold(a), fold(b))
    if is_broken(a) or is_broken(b):
        return a if is_broken(a) else b
    fail("Puppet cannot compare a %s with a %s." % (type(a), type(b)))

def pattern(x, flags = ""):
    """The regular expression that Ruby makes of a string."""
    if type(x) != "string":
        return x
    escapes = {r"\h": "[0-9a-fA-F]", r"\Z": r"(?:\n?\z)"}
    source = re.sub(r"(?s)\\.|\(\?<(\w)", lambda found: "(?P<" + found[1] if found[1] else escapes.get(found[0], found[0]), x)
    modes = re.M
    for letter, mode in [("I", re.I), ("M", re.S), ("E", re.X)]:
        modes |= mode if letter in flags else 0
    return re.compile(source, modes)

def _search(x, expression, captures):
    found = rb_match(x, expression)
    if found and captures != None:
        captures.clear()
        captures.extend([found[0]] + list(found.groups()))
    return found != None

def like(x, test, captures = None):
    """x =~ test. A match puts $0, $1 and so on in the list captures."""
    if type(test) == "function":
        return test(x)
    if is_broken(test):
        return test
    return _search(x, pattern(test), captures) if is_text(x) else refuse(x, "match")

def _fits(x, option, captures):
    if type(option) == "function":
        return option(x)
    if type(option) == "pattern":
        return is_text(x) and _search(x, option, captures)
    if is_list(option):
        return is_list(x) and len(x) == len(option) and all([_fits(a, b, captures) for a, b in zip(x, option)])
    if is_hash(option):
        return is_hash(x) and all([_fits(x.get(key), option[key], captures) for key in option])
    return equal(x, option)

def matches(x, *options, captures = None):
    """Whether a case or a selector would choose one of the options for x."""
    for option in options:
        if _fits(x, option, captures):
            return True
    return False

def within(x, whole, captures = None):
    """x in whole."""
    if type(whole) == "string":
        if type(x) == "pattern":
            return _search(whole, x, captures)
        return type(x) == "string" and x.lower() in whole.lower()
    if not is_list(whole) and not is_hash(whole):
        return whole if is_broken(whole) else False
    for item in whole:
        if _fits(item, x, captures) if type(x) in ("pattern", "function") else equal(item, x):
            return True
    return False

# Arithmetic

def number(x):
    """The number that x is, or that a string spells."""
    if is_number(x):
        return x
    spelt = re.sub(r"^\s*([-+]?)\s*|\s+$", r"\1", x) if type(x) == "string" else ""
    if re.fullmatch("[-+]?0[0-7]+", spelt):
        return int(spelt, 8)
    if re.fullmatch("[-+]?(0[xX][0-9a-fA-F]+|[1-9][0-9]*|0)", spelt):
        return int(spelt, 0)
    if re.fullmatch(r"[-+]?\d+(\.\d+([eE]-?\d+)?|[eE]-?\d+)", spelt):
        return float(spelt)
    return refuse(x, "make a number of")

def ruby_float(x):
    """Ruby's Float(x), which reads a first zero as no sign of an octal number."""
    is_decimal = type(x) == "string" and re.fullmatch(r"\s*[-+]?\d+(\.\d+)?([eE][-+]?\d+)?\s*", x)
    return float(x.strip()) if is_decimal else float(number(x))

def ruby_int(x):
    """Ruby's x.to_i, which takes the digits that a string starts with."""
    if type(x) != "string":
        return int(x)
    found = re.match(r"\s*([-+]?\d+)", x)
    return int(found[1], 10) if found else 0

def to_pairs(x):
    return [[key, x[key]] for key in x]

def can_be_key(x):
    """Starlark has no lists or dicts as keys, and takes 1.0 for 1."""
    return not is_list(x) and not is_hash(x) and type(x) != "float"

def from_pairs(pairs):
    if not all([can_be_key(key) for key, _ in pairs]):
        return unported("a key of a hash", why = "an array, a hash or a float is not translated as a key")
    return dict(pairs)

def to_hash(x):
    """A hash of pairs, or of keys and values in turn."""
    if is_hash(x):
        return dict(x)
    if not is_list(x):
        return refuse(x, "make a hash of")
    if all([is_list(item) and len(item) == 2 for item in x]):
        return from_pairs(x)
    if len(x) % 2:
        fail("Puppet cannot make a hash of an odd number of items.")
    return from_pairs(zip(x[0::2], x[1::2]))

def _as_list(x):
    if is_hash(x):
        return to_pairs(x)
    return list(x) if is_list(x) else [x]

def add(a, b):
    if is_list(a):
        return b if is_broken(b) else list(a) + _as_list(b)
    return dict(a) | to_hash(b) if is_hash(a) else number(a) + number(b)

def subtract(a, b):
    if is_list(a):
        gone = _as_list(b)
        return [item for item in a if item not in gone]
    if is_hash(a):
        gone = list(b) if is_list(b) or is_hash(b) else [b]
        return {key: a[key] for key in a if key not in gone}
    return number(a) - number(b)

def multiply(a, b):
    return number(a) * number(b)

def divide(a, b):
    a, b = number(a), number(b)
    return a // b if type(a) == "int" and type(b) == "int" else a / b

def modulo(a, b):
    if "float" in (type(number(a)), type(number(b))):
        fail("Puppet's % takes whole numbers.")
    return number(a) % number(b)

def shift_left(a, b):
    if is_list(a):
        return list(a) + [b]
    return number(a) << number(b) if number(b) >= 0 else number(a) >> -number(b)

def shift_right(a, b):
    return shift_left(number(a), -number(b))

# Reading and iterating

def _section(items, start, count):
    start = start + len(items) if start < 0 else start
    end = len(items) + count + 1 if count < 0 else start + count
    start, end = [max(0, min(index, len(items))) for index in (start, end)]
    return list(items[start:end])

def at(x, key, *more):
    """x[key], or x[start, count]. What is not there is undef."""
    if is_hash(x):
        found = [x.get(one) for one in (key,) + more if can_be_key(one)]
        return [value for value in found if value != None] if more else (found + [None])[0]
    if not is_list(x) and type(x) != "string":
        return refuse(x, "index")
    if type(key) != "int":
        return refuse(key, "index a list or a string with")
    if type(x) == "string":
        return "".join(_section(characters(x), key, more[0] if more else 1))
    if more:
        return _section(x, key, more[0])
    return x[key] if -len(x) <= key and key < len(x) else None

def items(x):
    """What a block with one parameter is given in turn."""
    if type(x) == "string":
        return characters(x)
    if type(x) == "int":
        return list(range(x))
    if type(x) == "function":
        return unported("a data type's values", why = "a data type can only be tested for")
    return _as_list(x) if is_hash(x) or is_list(x) else refuse(x, "iterate over")

def pairs(x):
    """What a block with two parameters is given in turn."""
    return to_pairs(x) if is_hash(x) else [[i, item] for i, item in enumerate(items(x))]

def unfold(x):
    """*x."""
    return [] if x == None else _as_list(x)

def unpack(x, *names):
    """What [$a, $b] = x gives its variables."""
    if is_hash(x):
        return [x[name] for name in names]
    if is_list(x) and len(x) == len(names):
        return x
    return [refuse(x, "give %d variables" % len(names)) for _ in names]

OPERATORS = {
    "add": add,
    "at": at,
    "divide": divide,
    "equal": equal,
    "integers": lambda least, most: list(range(least, most + 1)),
    "items": items,
    "like": like,
    "matches": matches,
    "modulo": modulo,
    "multiply": multiply,
    "order": order,
    "pairs": pairs,
    "pattern": pattern,
    "shift_left": shift_left,
    "shift_right": shift_right,
    "subtract": subtract,
    "text": text,
    "to_s": to_s,
    "truthy": truthy,
    "unfold": unfold,
    "unpack": unpack,
    "within": within,
}
