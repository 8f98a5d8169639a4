"""The functions of puppetlabs-stdlib that modules commonly use. Those for hashes and lists are here."""

load("//libraries/facts.star", "fact")
load("//libraries/functions.star", "split_keys", "versioncmp")
load("//libraries/iteration.star", "unique")
load("//libraries/stdlib_checks.star", "CHECK_FUNCTIONS")
load("//libraries/stdlib_text.star", "OLD_TEXT_FUNCTIONS", "TEXT_FUNCTIONS", "str2bool")
load("//libraries/templates.star", "module_file")
load(
    "//libraries/values.star",
    "at",
    "can_be_key",
    "characters",
    "flatten",
    "holds",
    "is_blank",
    "is_broken",
    "is_hash",
    "is_list",
    "items",
    "number",
    "pattern",
    "refuse",
    "ruby_int",
    "to_hash",
    "to_pairs",
    pairs_of = "pairs",
)

def _pick(*values):
    for x in values:
        if not is_blank(x):
            return x
    fail("pick: all its values are undef or empty.")

def _pick_default(*values):
    return ([x for x in values[:-1] if not is_blank(x)] + [values[-1]])[0]

def _merge(*hashes, block = None, pairs = False):
    """A block gets what is merged so far, and then an item, or with pairs its key and value."""
    merged = {}
    if block:
        for arguments in pairs_of(hashes[0]) if pairs else [[item] for item in items(hashes[0])]:
            result = block(dict(merged), *arguments)
            if is_broken(result):
                return result
            merged.update(result if is_hash(result) else {})
        return merged
    for x in hashes:
        if not is_hash(x) and not is_blank(x):
            return refuse(x, "merge")
        merged.update(x or {})
    return merged

def _deep_merge(*hashes):
    merged = {}
    for x in hashes:
        for key, value in _merge(x).items():
            merged[key] = _deep_merge(merged[key], value) if is_hash(merged.get(key)) and is_hash(value) else value
    return merged

def _listed(x):
    return list(x) if is_list(x) else [x]

def _any2array(*values):
    if len(values) != 1:
        return list(values)
    x = values[0]
    if is_hash(x):
        return [item for pair in to_pairs(x) for item in pair]
    return [] if is_blank(x) else _listed(x)

def _concat(first, *others):
    if not is_list(first):
        return refuse(first, "add items to")
    return list(first) + [item for x in others for item in _listed(x)]

def _count(x, *wanted):
    if wanted and wanted[0] != False:
        return len([item for item in items(x) if item == wanted[0]])
    return len([item for item in items(x) if not is_blank(item)])

def _keep(x, test):
    """The items of a list that pass a test, or the entries of a hash whose keys do."""
    if is_hash(x):
        return {key: x[key] for key in x if test(key)}
    return [item for item in x if test(item)] if is_list(x) else refuse(x, "take items from")

def _delete(x, gone):
    gone = to_pairs(gone) if is_hash(gone) else _listed(gone)
    if type(x) == "string":
        for part in gone:
            x = x.replace(part, "")
        return x
    return _keep(x, lambda item: item not in gone)

def _has_match(x, expression):
    return type(x) == "string" and pattern(expression).search(x) != None

def _delete_regex(x, gone):
    return _keep(x, lambda item: not any([_has_match(item, r"\b%s\b" % source) for source in _listed(gone)]))

def _delete_values(x, gone):
    if is_hash(x):
        return {key: x[key] for key in x if x[key] != gone}
    return _keep(x, lambda item: item != gone)

def _delete_at(x, index):
    index = ruby_int(index)
    return [item for i, item in enumerate(x) if index not in (i, i - len(x))]

def _affix(x, before, after):
    if is_hash(x):
        return {before + ruby.str(key) + after: x[key] for key in x}
    return [before + ruby.str(item) + after for item in x]

def _join_keys_to_values(x, separator):
    joined = []
    for key, value in x.items():
        if value == "undef":
            joined.append(ruby.str(key))
        else:
            joined += [ruby.str(key) + separator + ruby.str(item) for item in _listed(value)]
    return joined

def _member(x, wanted):
    if not is_list(x):
        return refuse(x, "look for a member of")
    return all([holds(x, item) for item in _listed(wanted)])

def _has_key(x, key):
    if not is_hash(x):
        return refuse(x, "look for a key in")
    return can_be_key(key) and key in x

def _values_at(x, wanted):
    values = []
    for spec in flatten(wanted):
        found = re.fullmatch(r"(\d+)(\.\.\.?|-)(\d+)", str(spec))
        if found:
            values += x[int(found[1], 10):int(found[3], 10) + (0 if found[2] == "..." else 1)]
        else:
            values.append(x[ruby_int(spec)])
    return [value for value in values if value != None]

def _range(first, last = None, step = 1):
    if last == None:
        found = re.fullmatch(r"(\w+)(\.\.\.?|-)(\w+)", first) or refuse(first, "make a range of")
        whole = _range(found[1], found[3])
        return whole[:-1] if found[2] == "..." else whole
    first, last, step = str(first), str(last), abs(ruby_int(step))
    if first.isdigit():
        return list(range(ruby_int(first), ruby_int(last) + 1, step))
    if len(first) == 1 and len(last) == 1:
        return [chr(code) for code in range(ord(first), ord(last) + 1, step)]
    start, end = [re.fullmatch(r"(.*[^\d])(\d+)", name) for name in (first, last)]
    if not start or not end or start[1] != end[1] or len(first) != len(last):
        why = "only ranges of numbers, letters and numbered names are translated"
        return unported("range(%r, %r)" % (first, last), why = why)
    numbers = range(int(start[2], 10), int(end[2], 10) + 1, step)
    return [start[1] + sprintf("%%0%dd" % len(start[2]), n) for n in numbers]

def _zip(a, b, flat = False):
    zipped = [[item, at(b, i)] for i, item in enumerate(a)]
    return flatten(zipped) if str2bool(flat) else zipped

def _reverse(x):
    return "".join(reversed(characters(x))) if type(x) == "string" else list(reversed(x))

def _dig44(x, keys, default = None):
    for key in keys:
        if is_hash(x):
            x = at(x, key)
        elif is_list(x) and re.fullmatch(r"-?\d+", str(key)):
            x = at(x, number(key))
        else:
            return default
    return default if x == None else x

def _load_module_metadata(module, may_be_missing = False):
    text = module_file(module + "/puppet_metadata.json")
    if text == None and not may_be_missing:
        fail("load_module_metadata: the module %s has no metadata.json." % module)
    return json.decode(text or "{}")

def _has_interface_with(kind, *wanted):
    interfaces = (fact("interfaces") or "").split(",")
    if not fact("interfaces") or not wanted:
        return kind != "" and kind in interfaces
    return wanted[0] in [fact(kind)] + [fact("%s_%s" % (kind, name.lower())) for name in interfaces]

def _os_version_gte(name, least):
    return fact("os", "name") == name and versioncmp(fact("os", "release", "major"), least) >= 0

def _old(function):
    """Puppet gives a function that is written for its old interface an empty string in place of undef."""

    def call(*values):
        broken = [x for x in values if is_broken(x)]
        return broken[0] if broken else function(*["" if x == None else x for x in values])

    return call

_OLD_FUNCTIONS = {
    "any2array": _any2array,
    "clamp": lambda *values: sorted([ruby_int(x) for x in flatten(*values)])[1],
    "concat": _concat,
    "count": _count,
    "deep_merge": _deep_merge,
    "delete": _delete,
    "delete_at": _delete_at,
    "delete_regex": _delete_regex,
    "delete_undef_values": lambda x: _delete_values(x, None),
    "delete_values": _delete_values,
    "difference": lambda a, b: [item for item in a if not holds(b, item)],
    "dig44": _dig44,
    "grep": lambda x, expression: [item for item in x if _has_match(item, expression)],
    "has_interface_with": _has_interface_with,
    "has_ip_address": lambda address: _has_interface_with("ipaddress", address),
    "has_ip_network": lambda network: _has_interface_with("network", network),
    "has_key": _has_key,
    "hash": lambda x: to_hash(flatten(x)),
    "intersection": lambda a, b: unique([item for item in a if holds(b, item)]),
    "join_keys_to_values": _join_keys_to_values,
    "load_module_metadata": _load_module_metadata,
    "member": _member,
    "pick_default": _pick_default,
    "prefix": lambda x, text = "": _affix(x, text, ""),
    "range": _range,
    "reject": lambda x, expression: [item for item in x if not _has_match(item, expression)],
    "reverse": _reverse,
    "suffix": lambda x, text = "": _affix(x, "", text),
    "union": lambda *lists: unique([item for x in lists for item in x]),
    "values_at": _values_at,
    "zip": _zip,
}

_OTHER_FUNCTIONS = {
    "fact": lambda dotted: fact(*split_keys(dotted)),
    "merge": _merge,
    "os_version_gte": _os_version_gte,
    "pick": _pick,
}

FUNCTIONS = _OTHER_FUNCTIONS | TEXT_FUNCTIONS | CHECK_FUNCTIONS | {
    name: _old(function)
    for name, function in (_OLD_FUNCTIONS | OLD_TEXT_FUNCTIONS).items()
}
