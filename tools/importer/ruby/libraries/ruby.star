"""Ruby's methods, where Starlark's own would give something else.

rb_NAME(x, ...) is x.NAME(...). Templates have each as a filter: x | rb_NAME(...).
A symbol is a string. An object is a dict of its fields, with its text under "#to_s".
"""

def _lacks(x, method):
    if type(x) == "<broken value>":  # it comes of an unported call, which has been reported
        return x
    fail("Ruby has no method %s for a value of type %s." % (method, type(x)))

def _is_list(x):
    return type(x) in ("list", "tuple", "range")

def _is_object(x):
    return type(x) == "dict" and "#to_s" in x

def _is_hash(x):
    return type(x) == "dict" and "#to_s" not in x

def _is_text(x):
    return type(x) in ("string", "deferred text")

def _is_number(x):
    return type(x) in ("int", "float")

def _characters(text):
    return list(text.codepoints())

# Any value

def rb_or(x, otherwise):
    """x || otherwise."""
    return x if ruby.truthy(x) else otherwise

def rb_or_then(x, otherwise):
    """x || otherwise()."""
    return x if ruby.truthy(x) else otherwise()

def rb_and_then(x, then):
    """x && then()."""
    return then() if ruby.truthy(x) else x

def rb_symbol(name):
    """A symbol, for a resource that tells it from a string."""
    return {"#to_s": name, "#symbol": True}

def rb_is_a(x, name):
    if name == "Symbol":
        return _is_object(x) and "#symbol" in x
    if name == "Enumerable":
        return _is_list(x) or _is_hash(x)
    if name == "Regexp":
        return type(x) == "pattern"
    tests = {"String": _is_text, "Array": _is_list, "Hash": _is_hash, "Mash": _is_hash, "Numeric": _is_number}
    return tests[name](x) if name in tests else type(x) == ("float" if name == "Float" else "int")

def rb_class(x):
    """The name of x's class."""
    if type(x) == "bool":
        return "TrueClass" if x else "FalseClass"
    for name in ("String", "Array", "Hash", "Float", "Integer", "Regexp"):
        if rb_is_a(x, name):
            return name
    return "NilClass" if x == None else _lacks(x, "class")

def rb_responds(x, method):
    if method == "property_is_set?" or hasattr(x, "is_set"):  # only a resource has those
        return hasattr(x, "is_set") and (method == "property_is_set?" or hasattr(x, method))
    if method in ("empty?", "length", "include?", "[]"):
        return _is_text(x) or _is_list(x) or _is_hash(x)
    if method == "size":
        return type(x) == "int" or rb_responds(x, "length")
    if method in ("each", "map", "sort", "flatten", "select", "first", "each_with_index"):
        return _is_list(x) or _is_hash(x)
    if method in ("keys", "values", "each_pair", "each_key", "key?", "has_key?", "merge", "to_hash"):
        return _is_hash(x)
    if method in ("join", "to_ary", "push", "last"):
        return _is_list(x)
    if method in ("to_str", "split", "lines", "upcase", "downcase", "strip", "gsub", "match", "start_with?", "to_sym", "encode", "force_encoding"):
        return _is_text(x)
    if method in ("to_i", "to_f"):
        return x == None or _is_text(x) or _is_number(x)
    if method in ("to_a", "to_h"):
        return x == None or _is_list(x) or _is_hash(x)
    if method in ("to_s", "nil?", "inspect"):
        return True
    return unported("respond_to?(:%s)" % method, why = "it is not known which values have this method")

def rb_copy(x):
    """x.dup."""
    if type(x) == "dict":
        return {} | x
    return list(x) if _is_list(x) else x

def rb_case_equal(pattern, x):
    """pattern === x."""
    if type(pattern) == "pattern":
        return type(x) == "string" and rb_match(x, pattern) != None
    return pattern == x

def _order(x):
    if _is_list(x):
        return [_order(item) for item in x]
    return x["#order"] if _is_object(x) else x

def rb_compare(a, b):
    """a <=> b."""
    if a == b:
        return 0
    return -1 if _order(a) < _order(b) else 1

def rb_raise(message):
    fail(message)

# Conversions

def rb_array(x):
    """Array(x)."""
    if x == None:
        return []
    return rb_each(x) if _is_list(x) or _is_hash(x) or type(x) == "match" else [x]

def rb_to_a(x):
    return [] if x == None else rb_each(x)

def rb_deep_copy(x):
    if type(x) == "dict":
        return {key: rb_deep_copy(x[key]) for key in x}
    return [rb_deep_copy(item) for item in x] if _is_list(x) else x

def rb_to_h(x):
    if x == None:
        return {}
    if hasattr(x, "dig"):  # attributes, of which Chef gives a deep copy
        return rb_deep_copy(x)
    return {key: value for key, value in rb_each(x)}

def rb_to_i(x, base = 10):
    if x == None or _is_number(x):
        return int(x or 0)
    if _is_object(x) and "network" in x:
        return x["#order"]
    if type(x) != "string":
        return _lacks(x, "to_i")
    digit = "[%s]" % "0123456789abcdefghijklmnopqrstuvwxyz"[:base]
    prefix = {2: "(?:0b)?", 8: "(?:0o)?", 16: "(?:0x)?"}.get(base, "")
    found = re.match(r"\s*([-+]?)%s(%s+(?:_%s+)*)" % (prefix, digit, digit), x.lower())
    return int(found[1] + found[2].replace("_", ""), base) if found else 0

def rb_integer(x):
    """Integer(x)."""
    return int(x) if _is_number(x) else int(re.sub(r"^([-+]?)0(\d)", r"\g<1>0o\2", x.strip().replace("_", "")), 0)

def rb_float(x):
    """Float(x)."""
    return float(x if _is_number(x) else x.strip().replace("_", ""))

def rb_to_f(x):
    if x == None or _is_number(x):
        return float(x or 0)
    if type(x) != "string":
        return _lacks(x, "to_f")
    found = re.match(r"\s*([-+]?(?:\d+(?:_\d+)*(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?)", x)
    return float(found[1].replace("_", "")) if found else 0.0

def rb_in_base(n, base):
    """n.to_s(base)."""
    if n < 0:
        return "-" + rb_in_base(-n, base)
    return (rb_in_base(n // base, base) if n >= base else "") + "0123456789abcdefghijklmnopqrstuvwxyz"[n % base]

# Operators

def rb_divide(a, b):
    return a // b if type(a) == "int" and type(b) == "int" else a / b

def rb_minus(a, b):
    return [item for item in a if item not in b] if _is_list(a) else a - b

def rb_times(a, b):
    return rb_join(a, b) if _is_list(a) and _is_text(b) else a * b

def rb_modulo(a, b):
    if type(a) == "string":
        return rb_format(a, *(b if _is_list(b) else [b]))
    return a % b

def rb_both(a, b):
    """a & b."""
    if _is_list(a):
        return rb_uniq([item for item in a if item in b])
    return a & b if type(a) == "int" else ruby.truthy(a) and ruby.truthy(b)

def rb_either(a, b):
    """a | b."""
    if _is_list(a):
        return rb_uniq(list(a) + list(b))
    return a | b if type(a) == "int" else ruby.truthy(a) or ruby.truthy(b)

def rb_power(a, n):
    if type(n) != "int" or n < 0:
        fail("Only a power that is a whole number and not negative is translated.")
    result = 1 if type(a) == "int" else 1.0
    for _ in range(n):
        result *= a
    return result

def rb_succ(x):
    return unported("succ", why = "it is translated only for numbers") if _is_text(x) else x + 1

def rb_round(n, places = 0):
    return round(n, places)

def rb_clamp(n, least, most):
    return max(least, min(most, n))

# Arrays and hashes

def rb_each(x):
    """What x.each yields: an array's items, or a hash's pairs."""
    if _is_hash(x):
        return [[key, x[key]] for key in x]
    if type(x) == "match":  # as its to_a
        return [x[0]] + list(x.groups())
    return list(x) if _is_list(x) else _lacks(x, "each")

def rb_pairs(x):
    """What x.each yields to a block of two parameters."""
    return rb_rows(x, 2)

def rb_rows(x, width):
    """What x.each yields to a block of so many parameters."""
    return [((list(item) if _is_list(item) else [item]) + [None] * width)[:width] for item in rb_each(x)]

def rb_like(items, original):
    """The items that select has kept, as a hash if the original is one."""
    if _is_hash(original):
        return rb_to_h(items)

    # rb_pairs has made pairs of the items that were none.
    return [item[0] if _is_list(item) and item not in original and item[0] in original else item for item in items]

def rb_members(x):
    """An array's items, or a hash's keys."""
    return list(x) if _is_hash(x) else rb_each(x)

def rb_kept(members, original):
    """The members that select has kept, as a hash if the original is one."""
    return rb_only(original, *members) if _is_hash(original) else members

def rb_at(x, key, length = None):
    """x[key], or x[key, length]."""
    if type(x) == "dict":
        return x.get(key)
    if type(x) == "match":
        return rb_group(x, key) if length == None else rb_at(rb_each(x), key, length)
    if type(x) == "string" and type(key) == "string":
        return key if key in x else None
    if type(x) == "string" and type(key) == "pattern":
        return rb_group(key.search(x), length or 0)
    if type(x) == "string":
        part = rb_at(_characters(x), key, length)
        return "".join(part) if _is_list(part) else part
    if not _is_list(x):
        return _lacks(x, "[]")
    start = key + len(x) if key < 0 else key
    if length == None:
        return x[start] if 0 <= start and start < len(x) else None
    return list(x[start:start + length]) if 0 <= start and start <= len(x) and length >= 0 else None

def rb_slice(x, first, last, inclusive):
    """x[first..last], or x[first...last]."""
    x = rb_each(x) if type(x) == "match" else x
    size = rb_size(x)
    start = first + size if (first or 0) < 0 else first or 0
    end = size if last == None else (last + size if last < 0 else last) + (1 if inclusive else 0)
    return rb_at(x, start, max(end - start, 0)) if start >= 0 else None

def rb_dig(x, *keys):
    for key in keys:
        if x == None:
            break
        x = rb_at(x, key)
    return x

def rb_fetch(x, key, *otherwise):
    if otherwise and (key not in x if type(x) == "dict" else key >= len(x) or key < -len(x)):
        return otherwise[0]
    return x[key]

def rb_size(x):
    return len(_characters(x)) if type(x) == "string" else len(x)

def rb_is_empty(x):
    if _is_object(x):
        return x["#to_s"] == ""
    return not x if _is_text(x) or _is_list(x) or _is_hash(x) else _lacks(x, "empty?")

def rb_count(x, wanted):
    if type(x) == "string":
        return rb_size(x) - rb_size(rb_tr(x, wanted, ""))
    return len([item for item in rb_each(x) if item == wanted])

def rb_first(x):
    return rb_at(rb_each(x), 0)

def rb_last(x, count = None):
    return rb_at(x, -1) if count == None else list(x[max(len(x) - count, 0):])

def rb_take(x, count):
    return rb_each(x)[:count]

def rb_drop(x, count):
    return rb_each(x)[count:]

def rb_index(x, wanted):
    if type(x) == "string":
        return rb_position(_pattern(wanted).search(x))
    return x.index(wanted) if wanted in x else None

def rb_with_index(x, first = 0):
    return [[item, i] for i, item in enumerate(rb_each(x), first)]

def rb_slices(x, size):
    items = rb_each(x)
    return [items[i:i + size] for i in range(0, len(items), size)]

def rb_sort(x):
    if _is_hash(x):
        return [[key, x[key]] for key in sorted(x)]
    return sorted(rb_each(x), key = _order)

def rb_min(x):
    return rb_first(rb_sort(x))

def rb_max(x):
    return rb_last(rb_sort(x))

def rb_sum(items, total = 0):
    for item in items:
        total = item if total == None else total + item
    return total

def rb_uniq(x):
    return rb_uniq_by([[item, item] for item in rb_each(x)])

def rb_compact(x):
    if _is_hash(x):
        return {key: value for key, value in x.items() if value != None}
    return [item for item in rb_each(x) if item != None]

def rb_flatten(x, depth = -1):
    if _is_hash(x) and depth < 0:
        depth = 1
    flat = []
    for item in rb_each(x):
        flat.extend(rb_flatten(item, depth - 1) if _is_list(item) and depth != 0 else [item])
    return flat

def rb_reverse(x):
    if _is_object(x) and "network" in x:
        return ip.reverse(x["#to_s"])
    return "".join(reversed(_characters(x))) if type(x) == "string" else reversed(rb_each(x))

def rb_join(x, separator = ""):
    if not _is_list(x):
        return _lacks(x, "join")
    return (separator or "").join([rb_join(item, separator) if _is_list(item) else ruby.str(item) for item in x])

def rb_zip(a, b):
    return [[item, rb_at(b, i)] for i, item in enumerate(rb_each(a))]

def rb_product(a, b):
    return [[x, y] for x in a for y in b]

def rb_any(x):
    return any([ruby.truthy(item) for item in rb_each(x)])

def rb_any_equal(x, pattern):
    """x.any?(pattern)."""
    return any([rb_case_equal(pattern, item) for item in rb_each(x)])

def rb_all(x):
    return all([ruby.truthy(item) for item in rb_each(x)])

def rb_none(x):
    return not rb_any(x)

def rb_values_at(x, *keys):
    return [rb_at(x, key) for key in keys]

def rb_only(x, *keys):
    """A hash's slice."""
    return {key: x[key] for key in keys if key in x}

def rb_except(x, *keys):
    return {key: x[key] for key in x if key not in keys}

def rb_invert(x):
    return {value: key for key, value in x.items()}

def rb_merge(x, *others):
    merged = {} | x
    for other in others:
        merged |= {} | other
    return merged

# These get what a block has given for each item. Where they say pairs, each is that and the item.

def rb_flat(values):
    return rb_flatten(values, 1)

def rb_only_true(values):
    return [value for value in values if ruby.truthy(value)]

def rb_with_keys(x, keys):
    return {key: value for key, value in zip(keys, x.values())}

def rb_with_values(x, values):
    return {key: value for key, value in zip(x.keys(), values)}

def rb_sort_by(pairs):
    return [item for _, item in sorted(pairs, key = lambda pair: _order(pair[0]))]

def rb_min_by(pairs):
    return rb_first(rb_sort_by(pairs))

def rb_max_by(pairs):
    return rb_last(rb_sort_by(reversed(pairs)))

def rb_group_by(pairs):
    groups = {}
    for key, item in pairs:
        groups.setdefault(key, []).append(item)
    return groups

def rb_uniq_by(pairs):
    first = {}
    for key, item in pairs:
        first.setdefault(ruby.inspect(key), item)
    return first.values()

def rb_partition(pairs):
    return [[item for test, item in pairs if ruby.truthy(test) == wanted] for wanted in (True, False)]

# These change a list or dict in place. A string cannot change, so the caller assigns the result.

def rb_append(x, more):
    """x << more."""
    if type(x) == "int":
        return x << more
    return x + more if _is_text(x) else rb_push(x, more)

def rb_push(x, *more):
    x.extend(more)
    return x

def rb_concat(x, more):
    return rb_push(x, *more)

def rb_unshift(x, *more):
    return rb_replace(x, list(more) + x)

def rb_shift(x):
    return x.pop(0) if x else None

def rb_pop(x):
    return x.pop() if x else None

def rb_store(x, key, value):
    if type(x) == "list":
        x.extend([None] * (key + 1 - len(x)))
    x[key] = value
    return value

def rb_delete(x, key):
    if type(x) == "string":
        return rb_tr(x, key, "")
    if type(x) == "dict":
        return x.pop(key, None)
    found = key in x
    rb_replace(x, [item for item in x if item != key])
    return key if found else None

def rb_replace(x, content):
    if _is_text(x):
        return content
    x.clear()
    if type(x) == "dict":
        x.update(content)
    else:
        x.extend(content)
    return x

# Strings

def rb_chars(text):
    return _characters(text)

def rb_lines(text):
    return re.findall(r"[^\n]*\n|[^\n]+", text)

def rb_chomp(text, end = "\n"):
    if end == "":
        return re.sub(r"(\r?\n)+\z", "", text)
    return re.sub(r"(\r?\n|\r)\z", "", text) if end == "\n" else text.removesuffix(end)

def rb_chop(text):
    return text[:-2] if text.endswith("\r\n") else "".join(_characters(text)[:-1])

def rb_split(text, separator = " ", limit = 0):
    if type(text) != "string":
        return _lacks(text, "split")
    if separator == " ":
        text, separator = text.lstrip(), re.compile(r"\s+")
    if text == "" or limit == 1:
        return [text] if text else []
    if separator == "" or type(separator) == "pattern" and separator.pattern == "":
        return _characters(text)
    parts = [part for part in _pattern(separator).split(text, max(limit - 1, 0)) if part != None]
    for _ in range(len(parts) if limit == 0 else 0):
        if parts[-1] == "":
            parts.pop()
    return parts

def _padding(text, width, pad):
    return "".join(_characters(pad * width)[:max(width - rb_size(text), 0)])

def rb_ljust(text, width, pad = " "):
    return text + _padding(text, width, pad)

def rb_rjust(text, width, pad = " "):
    return _padding(text, width, pad) + text

def _expand_ranges(characters):
    return _characters(re.sub(r"(.)-(.)", lambda m: "".join([chr(c) for c in range(ord(m[1]), ord(m[2]) + 1)]), characters))

def rb_tr(text, old, new):
    negated = len(old) > 1 and old.startswith("^")
    old, new = _expand_ranges(old[1:] if negated else old), _expand_ranges(new) or [""]
    if negated:
        return "".join([c if c in old else new[-1] for c in _characters(text)])
    table = {c: new[min(i, len(new) - 1)] for i, c in enumerate(old)}
    return "".join([table.get(c, c) for c in _characters(text)])

def rb_format(form, *values):
    if re.search("%[<{]", form):
        form = re.sub(r"%\{(\w+)\}", r"%<\1>s", form)
        values = [values[0][name] for name in re.findall(r"%<(\w+)>", form)]
        form = re.sub(r"%<\w+>", "%", form)
    letters = [letter for letter in re.findall(r"%[-+ #0-9.]*(.)", form) if letter != "%"]
    convert = {"s": ruby.str, "d": rb_integer, "i": rb_integer, "x": rb_integer, "o": rb_integer}
    return sprintf(form, *[convert.get(letter, float)(value) for letter, value in zip(letters, values)])

def rb_file_join(*parts):
    """File.join, in which an empty part at either end leaves a slash."""
    parts = rb_flatten(parts)
    for end in (0, -1) if len(parts) > 1 else ():
        if type(parts[end]) == "string" and not parts[end]:
            parts[end] = "/"
    return path.join(parts)

def rb_basename(name, suffix = ""):
    name = path.basename(name)
    return path.splitext(name)[0] if suffix == ".*" else name.removesuffix(suffix) or name

def rb_pretty_json(x):
    """JSON.pretty_generate, which in Ruby 3.1 breaks empty lists and hashes too."""
    text = json.encode(x, indent = 2)
    if type(text) != "string":  # it holds a secret
        return text
    text = re.sub(r"(?m)^( *)(.*)\[\](,?)$", r"\1\2[\n\n\1]\3", text)
    return re.sub(r"(?m)^( *)(.*)\{\}(,?)$", r"\1\2{\n\1}\3", text)

def rb_shellescape(text):
    return re.sub(r"[^A-Za-z0-9_\-.,:+/@\n]", r"\\\g<0>", ruby.str(text)).replace("\n", "'\n'") or "''"

def rb_shelljoin(words):
    return " ".join([rb_shellescape(word) for word in words])

def rb_form_escape(text):
    escape = lambda m: "".join([sprintf("%%%02X", byte) for byte in m[0].elem_ords()])
    return re.sub(r"[^*\-.0-9A-Z_a-z ]", escape, ruby.str(text)).replace(" ", "+")

def rb_xml_escape(x):
    entities = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
    return re.sub('[&<>"]', lambda m: entities[m[0]], ruby.str(x))

# Patterns

def _pattern(x):
    return x if type(x) == "pattern" else re.compile(re.escape(x))

def rb_regexp_escape(text):
    return re.sub(r"[.*?+^$|\\(){}\[\]\-# ]", r"\\\g<0>", text).replace("\n", "\\n").replace("\t", "\\t")

def rb_pattern_text(x):
    """What x stands for inside a pattern."""
    return "(?:%s)" % x.pattern if type(x) == "pattern" else ruby.str(x)

def rb_match(text, pattern):
    """The first match, or None. The two may come in either order."""
    if type(text) == "pattern":
        text, pattern = pattern, text
    if type(text) != "string":
        return _lacks(text, "=~") if type(text) in ("deferred text", "<broken value>") else None
    pattern = re.compile(pattern, re.M) if type(pattern) == "string" else pattern
    match = pattern.search(text)
    return None if match == None or _starts_no_line(match, pattern) else match

def _starts_no_line(match, pattern):
    """Whether ^ has matched after the last newline, where to Ruby no line starts."""
    if match[0] or not match.string.endswith("\n") or not re.match(r"(\(\?\w*[:)]|\()*\^[^|]*\z", pattern.pattern):
        return False
    return match.start() == len(match.string)

def rb_position(match):
    return rb_size(match.string[:match.start()]) if match else None

def rb_group(match, group):
    if match == None or type(group) == "int" and group > len(match.groups()):
        return None
    return match[group.removeprefix(":") if type(group) == "string" else group]

def rb_captures(match):
    return list(match.groups())

def rb_scan(text, pattern):
    pattern = _pattern(pattern)
    return [list(match.groups()) or match[0] for match in pattern.finditer(text) if not _starts_no_line(match, pattern)]

def _replacer(replacement):
    if type(replacement) == "dict":
        return lambda match: ruby.str(replacement.get(match[0]))
    if type(replacement) == "function":
        return lambda match: ruby.str(replacement(match))

    def expand(match, escape):
        if escape[1] == "\\":
            return "\\"
        if escape[1] in "`'":
            return match.string[:match.start()] if escape[1] == "`" else match.string[match.end():]
        return rb_group(match, escape[2] or (0 if escape[1] == "&" else int(escape[1]))) or ""

    return lambda match: re.sub(r"\\([0-9&\\`']|k<(\w+)>)", lambda escape: expand(match, escape), replacement)

def _substitute(text, pattern, replacement, count):
    pattern, replace = _pattern(pattern), _replacer(replacement)
    return pattern.sub(lambda match: "" if _starts_no_line(match, pattern) else replace(match), text, count)

def rb_gsub(text, pattern, replacement):
    return _substitute(text, pattern, replacement, 0)

def rb_sub(text, pattern, replacement):
    return _substitute(text, pattern, replacement, 1)

# IPAddr

def rb_address(text):
    network = ip.network(text)
    return {"#to_s": ip.address(network), "#order": ip.to_int(network), "network": network, "netmask": ip.netmask(network), "prefix": ip.prefix(network)}

def rb_mask(address, prefix):
    return rb_address("%s/%s" % (address["#to_s"], prefix))

def rb_address_include(address, other):
    return ip.contains(address["network"], other["network"] if _is_object(other) else other)
