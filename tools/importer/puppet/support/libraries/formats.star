"""Ruby's sprintf and scanf, and JSON as Ruby writes it."""

load("//libraries/values.star", "characters", "is_broken", "is_hash", "is_list", "number", "ruby_float")

def _binary(n):
    return str(n) if n < 2 else _binary(n // 2) + str(n % 2)

def _padded(digits, flags, width):
    if "-" in flags:
        return digits + " " * (width - len(digits))
    return ("0" if "0" in flags else " ") * (width - len(digits)) + digits

def format_value(field, x):
    """Fills one field of a format, such as %05d."""
    flags, width, precision, conversion = re.fullmatch(r"%([-+ 0#]*)(\d*)(\.\d+|)(.)", field).groups()
    if conversion in "sp":
        return sprintf(field[:-1] + "s", ruby.str(x) if conversion == "s" else ruby.inspect(x))
    if conversion in "eEfgG":
        return sprintf(field, ruby_float(x))
    if conversion == "c" and type(x) == "string":
        return sprintf(field[:-1] + "s", "".join(characters(x)[:1]))
    n = int(number(x))
    if conversion in "diu":
        return sprintf(field[:-1] + "d", n)
    if n >= 0 and (conversion in "xXc" or conversion == "o" and "#" not in flags):
        return sprintf(field if n else field.replace("#", ""), n)
    if n >= 0 and conversion in "ob" and not precision and not re.search("[+ ]", flags):
        digits = _binary(n) if conversion == "b" else sprintf("%o", n)
        mark = {"o": "0", "b": "0b"}[conversion] if "#" in flags and n else ""
        if mark != "0b" or not width:
            return _padded(mark + digits, flags, int(width or "0"))
    return unported("sprintf(%r, %r)" % (field, n), why = "this format is not translated")

def ruby_sprintf(format, *values):
    if re.search(r"%\d+\$|%[-+ 0#]*\*", format):
        return unported("sprintf(%r)" % format, why = "this format is not translated")
    rest = list(reversed(values))
    pieces, start = [], 0
    for found in re.finditer(r"%([-+ 0#]*)(?:<(\w+)>)?([-+ 0#]*\d*(?:\.\d+)?)(?:([a-zA-Z%])|\{(\w+)\})", format):
        name, conversion = found[2] or found[5], found[4] or "s"
        pieces.append(format[start:found.start(0)])
        start = found.end(0)
        if conversion == "%":
            pieces.append("%")
            continue
        x = values[0][name] if name else rest.pop()
        is_bare_secret = type(x) == "deferred text" and found[1] + found[3] + conversion == "s"
        filled = x if is_bare_secret or is_broken(x) else format_value("%" + found[1] + found[3] + conversion, x)
        if is_broken(filled):
            return filled
        pieces.append(filled)
    return "".join(pieces + [format[start:]])

# For each conversion of scanf, what it takes and how it reads that.
_READERS = {
    "d": (r"[-+]?\d+", lambda digits: int(digits, 10)),
    "i": (r"[-+]?(?:0[xX][0-9a-fA-F]+|0[0-7]+|[1-9]\d*)", number),
    "f": (r"[-+]?\d+(?:\.\d*(?:[eE][-+]?\d+)?)?", float),
    "s": (r"\S+", str),
}

def scanf(text, format, block = None):
    values = []
    for piece in re.findall(r"(?s)%.|\s+|.", format):
        if piece.startswith("%") and piece[1:] not in _READERS or piece == "%f" and re.match(r"\s*[-+]?0[xX]", text):
            return unported("scanf(%r)" % format, why = "only %d, %i, %s and a decimal %f are translated")
        if piece.startswith("%"):
            expression, read = _READERS[piece[1:]]
            found = re.match(r"\s*(%s)" % expression, text)
            values += [read(found[1])] if found else []
        else:
            found = re.match(r"\s*" + re.escape(piece.strip()), text)
        if not found:
            break
        text = text[found.end(0):]
    return block(values) if block else values

def _enclosed(opening, entries, closing, margin):
    if margin == None:
        return opening + ",".join(entries) + closing
    return opening + "\n" + ",\n".join([margin + "  " + entry for entry in entries]) + "\n" + margin + closing

def to_json(x, margin = None):
    """With a margin, which is the indentation of its first line, the JSON has a line for each entry."""
    inner = None if margin == None else margin + "  "
    if is_hash(x) and not x and margin != None:
        return "{\n" + margin + "}"
    if is_hash(x):
        colon = ":" if margin == None else ": "
        return _enclosed("{", [to_json(ruby.str(key)) + colon + to_json(x[key], inner) for key in x], "}", margin)
    if is_list(x):
        return _enclosed("[", [to_json(item, inner) for item in x], "]", margin)
    if type(x) == "float":
        return ruby.str(x)
    return json.encode(x)
