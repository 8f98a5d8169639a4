"""The functions of puppetlabs-stdlib that modules commonly use."""

load("//libraries/facts.star", "fact")
load("//libraries/functions.star", "fqdn_rand", "join", "on_strings", "split_keys", "versioncmp")
load("//libraries/iteration.star", "unique")
load("//libraries/random.star", "below")
load("//libraries/values.star", "at", "characters", "flatten", "is_broken", "is_hash", "is_list", "is_number", "is_text", "number", "pattern", "refuse", "to_hash", "to_pairs")

def _is_blank(x):
    return x == None or type(x) == "string" and x == ""

def _pick(*values):
    for x in values:
        if not _is_blank(x):
            return x
    fail("pick: all its values are undef or empty.")

def _pick_default(*values):
    return ([x for x in values[:-1] if not _is_blank(x)] + [values[-1]])[0]

# Hashes and lists

def _merge(*hashes, block = None, pairs = False):
    merged = {}
    if block:
        return unported("merge", why = "it is not translated with a block")
    for x in hashes:
        if not is_hash(x) and not _is_blank(x):
            return refuse(x, "merge")
        merged.update(x or {})
    return merged

def _deep_merge(*hashes):
    merged = {}
    for x in hashes:
        for key, value in _merge(x).items():
            merged[key] = _deep_merge(merged[key], value) if is_hash(merged.get(key)) and is_hash(value) else value
    return merged

def _any2array(*values):
    if len(values) != 1:
        return list(values)
    x = values[0]
    if is_hash(x):
        return [item for pair in to_pairs(x) for item in pair]
    return list(x) if is_list(x) else [] if _is_blank(x) else [x]

def _concat(first, *others):
    if not is_list(first):
        return refuse(first, "add items to")
    return list(first) + [item for x in others for item in (x if is_list(x) else [x])]

def _delete(x, gone):
    gone = gone if is_list(gone) else [gone]
    if type(x) == "string":
        for part in gone:
            x = x.replace(part, "")
        return x
    return _keep(x, lambda item: item not in gone)

def _keep(x, test):
    """The items of a list that pass a test, or the entries of a hash whose keys do."""
    if is_hash(x):
        return {key: x[key] for key in x if test(key)}
    return [item for item in x if test(item)] if is_list(x) else refuse(x, "take items from")

def _delete_values(x, gone):
    return {key: x[key] for key in x if x[key] != gone} if is_hash(x) else _keep(x, lambda item: item != gone)

def _delete_at(x, index):
    index = number(index)
    return [item for i, item in enumerate(x) if index not in (i, i - len(x))]

def _affix(x, change):
    return {change(ruby.str(key)): x[key] for key in x} if is_hash(x) else [change(ruby.str(item)) for item in x]

def _join_keys_to_values(x, separator):
    return [ruby.str(key) + separator + ruby.str(value) for key in x for value in (x[key] if is_list(x[key]) else [x[key]])]

def _member(x, wanted):
    if not is_list(x):
        return refuse(x, "look for a member of")
    return all([item in x for item in (wanted if is_list(wanted) else [wanted])])

def _values_at(x, *wanted):
    values = []
    for spec in flatten(*wanted):
        found = re.fullmatch(r"(\d+)(\.\.\.?|-)(\d+)", str(spec))
        values += x[int(found[1]):int(found[3]) + (0 if found[2] == "..." else 1)] if found else [x[int(spec)]]
    return values

def _range(first, last = None, step = 1):
    if last == None:
        found = re.fullmatch(r"(\w+)(\.\.|-)(\w+)", first)
        return _range(found[1], found[3]) if found else unported("range(%r)" % first, why = "this form is not translated")
    first, last, step = str(first), str(last), abs(int(step))
    if first.isdigit() and last.isdigit():
        return list(range(int(first), int(last) + 1, step))
    if len(first) == 1 and len(last) == 1:
        return [chr(code) for code in range(ord(first), ord(last) + 1, step)]
    ends = [re.fullmatch(r"(.*[^\d])(\d+)", end) for end in (first, last)]
    if None in ends or ends[0][1] != ends[1][1] or len(first) != len(last):
        return unported("range(%r, %r)" % (first, last), why = "only ranges of numbers, letters and numbered names are translated")
    return [ends[0][1] + sprintf("%%0%dd" % len(ends[0][2]), n) for n in range(int(ends[0][2]), int(ends[1][2]) + 1, step)]

def _zip(a, b, flat = False):
    zipped = [[item, at(b, i)] for i, item in enumerate(a)]
    return flatten(zipped) if _str2bool(flat) else zipped

def _reverse(x):
    return "".join(reversed(characters(x))) if type(x) == "string" else list(reversed(x))

def _dig44(x, keys, default = None):
    for key in keys:
        x = x.get(key) if is_hash(x) else at(x, int(key)) if is_list(x) and re.fullmatch(r"-?\d+", str(key)) else None
    return default if x == None else x

# Booleans and strings

def _str2bool(x):
    if type(x) == "bool" or is_broken(x):
        return x
    word = x.lower() if type(x) == "string" else None
    if word in ("1", "t", "y", "true", "yes", "", "0", "f", "n", "false", "no", "undef", "undefined"):
        return word in ("1", "t", "y", "true", "yes")
    return refuse(x, "make a boolean of")

def _any2bool(x):
    if is_number(x) or type(x) == "string" and re.fullmatch(r"-?\d+(\.\d+)?", x):
        return float(x) > 0
    if type(x) == "string":
        return x.lower() not in ("", "f", "n", "false", "no", "undef", "undefined")
    return x != None and x != False

def _bool2str(x, yes = "true", no = "false"):
    return (yes if x else no) if type(x) == "bool" else refuse(x, "give bool2str")

def _basename(name, suffix = ""):
    base = path.basename(name)
    return path.splitext(base)[0] if suffix == ".*" else base.removesuffix(suffix) or base

def _shell_escape(x):
    if type(x) == "deferred text":
        return shell_quote(x)
    return re.sub(r"[^A-Za-z0-9_.,:+/@\n-]", r"\\\g<0>", ruby.str(x)).replace("\n", "'\n'") or "''"

def _uriescape(text):
    return re.sub(r"[^-_.!~*'()a-zA-Z\d;/?:@&=+$,\[\]]", lambda found: "".join([sprintf("%%%02X", byte) for byte in found[0].elem_ords()]), text)

def _base64(action, text, method = "default"):
    if action == "decode":
        return base64.decode(text.replace("-", "+").replace("_", "/") if method == "urlsafe" else text)
    encoded = base64.encode(text)
    if method == "default":
        return "".join([encoded[i:i + 60] + "\n" for i in range(0, len(encoded), 60)])
    return encoded.replace("+", "-").replace("/", "_") if method == "urlsafe" else encoded

def _to_bytes(size):
    if is_number(size):
        return size
    found = re.match(r"([0-9.e+-]*) *([^bB]?)", size)
    return int(float(found[1]) * (1 << 10 * ["", "k", "M", "G", "T", "P", "E"].index(found[2])))

def _enclose_ipv6(addresses):
    given = [address for address in flatten(addresses) if address != None]
    return unique(["[%s]" % ip.address(address) if ":" in address and address[0] != "[" else address for address in given])

def _regexpescape(text):
    return re.sub(r"[][{}()|*.\\?+^$# -]", r"\\\g<0>", text).replace("\n", r"\n").replace("\t", r"\t").replace("\r", r"\r")

def _to_json_pretty(x, skip_undef = False, options = None):
    if options:
        return unported("to_json_pretty", why = "its options are not translated")
    return json.encode(_delete_values(x, None) if skip_undef else x, indent = 2) + "\n"

# Numbers that a node always draws alike

_ALPHANUMERIC = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

def _fqdn_rand_string(length, letters = None, *seeds):
    letters = characters(letters or _ALPHANUMERIC)
    return "".join([letters[fqdn_rand(len(letters), join([seeds, i + 1], ":") if seeds else str(i + 1))] for i in range(int(length))])

def _fqdn_rotate(x, *seeds):
    whole = characters(x) if type(x) == "string" else list(x)
    if len(whole) < 2:
        return x
    offset = below(len(whole), int(md5(join([fact("networking", "fqdn"), seeds], ":")), 16))
    rotated = whole[offset:] + whole[:offset]
    return "".join(rotated) if type(x) == "string" else rotated

# Tests, and the validations of older modules

def _is_integer(x):
    return type(x) == "int" or type(x) == "string" and re.fullmatch(r"-?([1-9]\d*|0)", x) != None

def _is_float(x):
    return type(x) == "float" or type(x) == "string" and re.fullmatch(r"-?\d+\.\d+", x) != None and ruby.str(float(x)) == x

def _is_numeric(x):
    return is_number(x) or type(x) == "string" and re.fullmatch(r"-?([1-9]\d*|0)(\.\d+)?([eE]-?\d+)?", x) != None

def _is_string(x):
    return type(x) == "deferred text" or type(x) == "string" and not _is_integer(x) and not _is_float(x)

def _is_address(*versions):
    return lambda x: type(x) == "string" and ip.valid(x) and ip.version(x) in versions

def _is_absolute_path(x):
    return type(x) == "string" and re.match(r"/|[A-Za-z]:[\\/]|\\\\", x) != None

def _is_domain_name(x):
    labels = x.removesuffix(".").split(".") if type(x) == "string" else [""]
    fits = all([re.fullmatch("(?i)[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", label) for label in labels])
    return x == "." or fits and (len(labels) == 1 or not labels[-1].isdigit())

def _validator(what, test, deep = False):
    def validate(*values):
        for x in flatten(*values) if deep else values:
            if not is_broken(x) and not test(x):
                fail("A value of type %s is not %s." % (type(x), what))

    return validate

def _bounded(what, test):
    def validate(x, most = None, least = None):
        fits = lambda n: test(n) and (_is_blank(most) or number(n) <= number(most)) and (least == None or number(n) >= number(least))
        _validator(what + " within its bounds", fits, deep = True)(x)

    return validate

def _validate_re(x, expressions, message = None):
    if type(x) == "string" and not any([pattern(expression).search(x) for expression in flatten(expressions)]):
        fail(message or "%r matches none of %s." % (x, flatten(expressions)))
    _validator("a string", is_text)(x)

def _nothing(*_values):
    """Stands for a function that only warns of old code, or of how a class is used."""
    return None

FUNCTIONS = {
    "any2array": _any2array,
    "any2bool": _any2bool,
    "assert_private": _nothing,
    "base64": _base64,
    "basename": _basename,
    "bool2num": lambda x: int(_str2bool(x)),
    "bool2str": _bool2str,
    "clamp": lambda *values: sorted(flatten(*values), key = number)[1],
    "concat": _concat,
    "count": lambda x, item = None: len([other for other in x if (not _is_blank(other) if item == None else other == item)]),
    "deep_merge": _deep_merge,
    "delete": _delete,
    "delete_at": _delete_at,
    "delete_regex": lambda x, gone: _keep(x, lambda item: not any([pattern(r"\A(?:%s)\z" % one).search(item) for one in flatten(gone)])),
    "delete_undef_values": lambda x: _delete_values(x, None),
    "delete_values": _delete_values,
    "deprecation": _nothing,
    "difference": lambda a, b: [item for item in a if item not in b],
    "dig44": _dig44,
    "dirname": path.dirname,
    "dos2unix": lambda text: text.replace("\r\n", "\n"),
    "enclose_ipv6": _enclose_ipv6,
    "end_with": lambda text, endings: text.endswith(tuple(flatten(endings))),
    "extname": lambda name: path.splitext(name)[1],
    "fact": lambda dotted: fact(*split_keys(dotted)),
    "fqdn_rand_string": _fqdn_rand_string,
    "fqdn_rotate": _fqdn_rotate,
    "grep": lambda x, expression: [item for item in x if type(item) == "string" and pattern(expression).search(item)],
    "has_key": lambda x, key: key in x if is_hash(x) else refuse(x, "look for a key in"),
    "hash": lambda x: to_hash(flatten(x)),
    "intersection": lambda a, b: unique([item for item in a if item in b]),
    "ip_in_range": lambda address, networks: any([ip.contains(network, address) for network in flatten(networks)]),
    "is_a": lambda x, kind: kind(x),
    "is_absolute_path": _is_absolute_path,
    "is_array": is_list,
    "is_bool": lambda x: type(x) == "bool",
    "is_domain_name": _is_domain_name,
    "is_float": _is_float,
    "is_hash": is_hash,
    "is_integer": _is_integer,
    "is_ip_address": _is_address(4, 6),
    "is_ipv4_address": _is_address(4),
    "is_ipv6_address": _is_address(6),
    "is_numeric": _is_numeric,
    "is_string": _is_string,
    "join_keys_to_values": _join_keys_to_values,
    "member": _member,
    "merge": _merge,
    "num2bool": lambda x: float(x) > 0,
    "os_version_gte": lambda name, least: fact("os", "name") == name and versioncmp(fact("os", "release", "major"), least) >= 0,
    "parsejson": json.decode,
    "parseyaml": yaml.decode,
    "pick": _pick,
    "pick_default": _pick_default,
    "prefix": lambda x, text = None: _affix(x, lambda item: (text or "") + item),
    "range": _range,
    "regexpescape": on_strings(_regexpescape),
    "reject": lambda x, expression: [item for item in x if type(item) != "string" or not pattern(expression).search(item)],
    "reverse": _reverse,
    "seeded_rand": lambda limit, seed: below(int(limit), int(md5(seed), 16)),
    "shell_escape": _shell_escape,
    "shell_join": lambda words: " ".join([_shell_escape(word) for word in words]),
    "start_with": lambda text, beginnings: text.startswith(tuple(flatten(beginnings))),
    "str2bool": _str2bool,
    "suffix": lambda x, text = None: _affix(x, lambda item: item + (text or "")),
    "to_bytes": _to_bytes,
    "to_json": json.encode,
    "to_json_pretty": _to_json_pretty,
    "union": lambda *lists: unique([item for x in lists for item in x]),
    "unix2dos": lambda text: re.sub(r"\r*\n", "\r\n", text),
    "uriescape": on_strings(_uriescape),
    "validate_absolute_path": _validator("an absolute path", _is_absolute_path, deep = True),
    "validate_array": _validator("an array", is_list),
    "validate_bool": _validator("a boolean", lambda x: type(x) == "bool"),
    "validate_hash": _validator("a hash", is_hash),
    "validate_integer": _bounded("an integer", _is_integer),
    "validate_ip_address": _validator("an IP address", _is_address(4, 6)),
    "validate_legacy": _nothing,
    "validate_numeric": _bounded("a number", _is_numeric),
    "validate_re": _validate_re,
    "validate_string": _validator("a string", lambda x: x == None or is_text(x)),
    "values_at": _values_at,
    "zip": _zip,
}
