"""Those of Ruby's methods that are seldom called. They are named as in ruby.star."""

load("//libraries/ruby.star", "rb_address", "rb_at", "rb_chars", "rb_each", "rb_flatten", "rb_max", "rb_min", "rb_only", "rb_only_true", "rb_pattern_text", "rb_regexp_escape", "rb_replace", "rb_size", "rb_to_i", "rb_tr")

# Numbers

def rb_shift_right(n, bits):
    return n >> bits

def rb_one_of(a, b):
    """a ^ b."""
    return a ^ b if type(a) == "int" else ruby.truthy(a) != ruby.truthy(b)

def rb_float_divide(a, b):
    return float(a) / b

def rb_step(x, *args):
    """A range's step(size), or a number's step(last, size)."""
    if type(x) == "list":
        return x[::args[0]]
    size = args[1] if len(args) > 1 else 1
    return list(range(x, args[0] + (1 if size > 0 else -1), size))

# Arrays and hashes

def rb_new_array(size, item = None):
    return [item] * size if type(size) == "int" else list(size)

def rb_slice_of(x, *args):
    """x.slice, which a hash takes keys for."""
    return rb_only(x, *args) if type(x) == "dict" else rb_at(x, *args)

def rb_runs(x, size):
    """x.each_cons(size)."""
    items = rb_each(x)
    return [items[i:i + size] for i in range(len(items) - size + 1)]

def rb_key(x, value):
    return rb_at([key for key in x if x[key] == value], 0)

def rb_transpose(rows):
    return [[row[i] for row in rows] for i in range(len(rows[0]) if rows else 0)]

def rb_rotate(x, count = 1):
    start = count % (len(x) or 1)
    return list(x[start:]) + list(x[:start])

def rb_last_index(x, wanted):
    if type(x) == "string":
        return rb_size(x[:x.rfind(wanted)]) if wanted in x else None
    return rb_at([i for i, item in enumerate(x) if item == wanted], -1)

def rb_one(x):
    return len(rb_only_true(rb_each(x))) == 1

def rb_delete_at(x, i):
    return x.pop(i % len(x)) if -len(x) <= i and i < len(x) else None

def rb_insert(x, i, *more):
    if type(x) != "list":
        return unported("insert", why = "a string cannot be changed in place")
    i = i + len(x) + 1 if i < 0 else i
    return rb_replace(x, x[:i] + [None] * (i - len(x)) + list(more) + x[i:])

def rb_minmax(x):
    return [rb_min(x), rb_max(x)]

def rb_update(x, other):
    x.update(other)
    return x

# These get pairs of what a block has given for an item, and the item.

def rb_find_index(pairs):
    return rb_at([i for i, (test, _) in enumerate(pairs) if ruby.truthy(test)], 0)

def _count_while(pairs):
    return ([i for i, (test, _) in enumerate(pairs) if not ruby.truthy(test)] + [len(pairs)])[0]

def rb_take_while(pairs):
    return [item for _, item in pairs[:_count_while(pairs)]]

def rb_drop_while(pairs):
    return [item for _, item in pairs[_count_while(pairs):]]

# These get the block itself.

def rb_sort_with(x, compare):
    items = rb_each(x)
    if len(items) < 2:
        return items
    half = len(items) // 2
    left, right, merged = rb_sort_with(items[:half], compare), rb_sort_with(items[half:], compare), []
    for _ in items:
        takes_left = not right or left and compare(left[0], right[0]) <= 0
        merged.append((left if takes_left else right).pop(0))
    return merged

def rb_merge_with(x, other, choose):
    return {} | x | {key: choose(key, x[key], value) if key in x else value for key, value in other.items()}

def rb_reduce(x, combine):
    items = rb_each(x)
    memo = rb_at(items, 0)
    for item in items[1:]:
        memo = combine(memo, item)
    return memo

def rb_min_with(x, compare):
    return rb_reduce(x, lambda least, item: item if compare(item, least) < 0 else least)

def rb_max_with(x, compare):
    return rb_reduce(x, lambda most, item: item if compare(item, most) > 0 else most)

# Strings

def rb_letters(first, last):
    """first..last, of two characters."""
    return [chr(c) for c in range(ord(first), ord(last) + 1)]

def rb_compare_folded(a, b):
    """a.casecmp(b)."""
    a, b = a.lower(), b.lower()
    return 0 if a == b else -1 if a < b else 1

def rb_starts_with(text, *beginnings):
    return text.startswith(beginnings)

def rb_ends_with(text, *endings):
    return text.endswith(endings)

def rb_as_utf8(text, encoding):
    return text if encoding.upper() == "UTF-8" else unported(encoding, why = "all text is UTF-8")

def rb_center(text, width, pad = " "):
    lacking, padding = max(width - rb_size(text), 0), rb_chars(pad * width)
    return "".join(padding[:lacking // 2]) + text + "".join(padding[:lacking - lacking // 2])

def rb_squeeze(text, only = None):
    all = rb_chars(text)
    return "".join([c for i, c in enumerate(all) if i == 0 or c != all[i - 1] or only != None and rb_tr(c, only, "")])

def rb_swapcase(text):
    return "".join([c.upper() if c == c.lower() else c.lower() for c in rb_chars(text)])

def rb_hex(text):
    return rb_to_i(text, 16)

def rb_ord(x):
    return x if type(x) == "int" else ord(rb_chars(x)[0])

def rb_chr(x):
    return chr(x) if type(x) == "int" else "".join(rb_chars(x)[:1])

def rb_bytes(text):
    return list(text.elem_ords())

def rb_bytesize(text):
    return len(text)

def _percent_escape(text, unsafe):
    return re.sub(unsafe, lambda m: "".join([sprintf("%%%02X", byte) for byte in m[0].elem_ords()]), ruby.str(text))

def rb_url_escape(text):
    return _percent_escape(text, r"[^a-zA-Z0-9_\-.~]")

def rb_uri_escape(text):
    return _percent_escape(text, r"[^\-_.!~*'()a-zA-Z\d;/?:@&=+$,\[\]]")

def rb_cgi_escape(text):
    return _percent_escape(text, r"[^a-zA-Z0-9_\-.~* ]").replace(" ", "+")

def rb_html_escape(x):
    entities = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;"}
    return re.sub("[&<>\"']", lambda m: entities[m[0]], ruby.str(x))

# Digests, as their bytes

def _unhex(digits):
    """Starlark has no way to write a lone byte but to decode it."""
    letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
    values = [int(digits[i:i + 2], 16) for i in range(0, len(digits), 2)]
    return "".join([base64.decode(letters[byte >> 2] + letters[(byte & 3) << 4] + "==") for byte in values])

def rb_md5_digest(text):
    return _unhex(md5(text))

def rb_sha1_digest(text):
    return _unhex(sha1(text))

def rb_sha256_digest(text):
    return _unhex(sha256(text))

def rb_encode64(text):
    return "".join([line + "\n" for line in re.findall(".{1,60}", base64.encode(text))])

def rb_urlsafe_encode64(text):
    return base64.encode(text).replace("+", "-").replace("/", "_")

def rb_urlsafe_decode64(text):
    return base64.decode(text.replace("-", "+").replace("_", "/") + "=" * (-len(text) % 4))

# Patterns

def rb_regexp(source):
    """Regexp.new(source)."""
    return source if type(source) == "pattern" else re.compile(source, re.M)

def rb_regexp_union(*choices):
    parts = [rb_pattern_text(x) if type(x) == "pattern" else rb_regexp_escape(x) for x in rb_flatten(choices)]
    return re.compile("|".join(parts) if parts else r"[^\s\S]", re.M)

# URI

def rb_uri(text):
    found = re.fullmatch(r"(?:([a-zA-Z][-+.\w]*):)?(?://(?:([^:@/]*)(?::([^@/]*))?@)?(\[[^]]*\]|[^:/?#]*)(?::(\d*))?)?([^?#]*)(?:\?([^#]*))?(?:#.*)?", text)
    scheme, user, password, host, port, where, query = found.groups()
    scheme = scheme and scheme.lower()
    if scheme and host == None and not where.startswith("/"):  # as in host:80, of which Ruby knows only the scheme
        where, query = None, None
    port = int(port) if port else {"http": 80, "https": 443, "ftp": 21, "ldap": 389, "ldaps": 636, "ws": 80, "wss": 443}.get(scheme)
    parts = {"scheme": scheme, "user": user, "password": password, "host": host or None, "port": port, "path": where, "query": query}
    return {"#to_s": text, "#uri": parts}

# IPAddr

def rb_address_in_full(address):
    """address.to_string."""
    if ip.version(address["network"]) == 4:
        return address["#to_s"]
    return ":".join([sprintf("%04x", address["#order"] >> shift & 0xffff) for shift in range(112, -1, -16)])

def rb_address_ends(address):
    """address.to_range, for its first and its last."""
    bits, size = (32, 8) if ip.version(address["network"]) == 4 else (128, 16)
    last = address["#order"] | (1 << bits - address["prefix"]) - 1
    groups = [last >> shift & (1 << size) - 1 for shift in range(bits - size, -1, -size)]
    text = ".".join(["%d" % group for group in groups]) if bits == 32 else ":".join(["%x" % group for group in groups])
    return [address, rb_address(text)]
