"""to_yaml, as Ruby's Psych and libyaml write it."""

# Psych quotes what it would read back as something else than a string.
_NOT_A_STRING = re.compile(
    r"\A(?:(?i:yes|true|on|no|false|off|null|[-+]?\.inf|\.nan)|~|[-+]?0b[01_,]+|[-+]?0[0-7_,]+|[-+]?(?:0|[1-9](?:[0-9]|[,_][0-9])*)|" +
    r"[-+]?0x[0-9a-fA-F_,]+|[-+]?(?:[0-9][0-9_,]*)?\.[0-9]*(?:[eE][-+][0-9]+)?|[-+]?[0-9][0-9_]*(?::[0-5]?[0-9]){1,2}(?:\.[0-9_]*)?|" +
    r"\d{4}-(?:1[012]|0?\d)-(?:[12]\d|3[01]|0?\d)|-?\d{4}-\d{1,2}-\d{1,2}(?:[Tt]|\s+)\d{1,2}:\d\d:\d\d(?:\.\d*)?(?:\s*(?:Z|[-+]\d{1,2}:?(?:\d\d)?))?|" +
    r"0[0-7]*[89].*|:.+)\z",
)

# libyaml leaves these to quotes.
_NOT_PLAIN = re.compile(r"\A(?:---|\.\.\.|[ #,\[\]{}&*!|>'\"%@`]|[-?:](?: |\z))|: |:\z| #| \z|\n")
_UNPRINTABLE = re.compile("[^\\n\\x20-\\x7e\\x{a0}-\\x{d7ff}\\x{e000}-\\x{fefe}\\x{ff00}-\\x{fffd}]| \\n")
_ESCAPES = {"\n": "n", "\t": "t", "\r": "r", "\x1b": "e", "\a": "a", "\b": "b", "\f": "f", "\v": "v", "\0": "0", '"': '"', "\\": "\\"}

def _escape(match):
    c = match[0]
    if c in _ESCAPES:
        return "\\" + _ESCAPES[c]
    return sprintf("\\x%02X" if ord(c) <= 0xff else "\\u%04X" if ord(c) <= 0xffff else "\\U%08X", ord(c))

def _size(text):
    return len(list(text.codepoints()))

def _folded(width, text, column, indent, quote):
    """Text between quotes, which goes on in a new line at the first single space beyond the width."""
    words = text.split(" ")
    out = quote + words[0]
    column += _size(out)
    for i in range(1, len(words)):
        may_break = indent != None and column > width and words[i - 1] != ""
        if may_break and words[i] != "":
            out, column = out + "\n" + " " * indent + words[i], indent + _size(words[i])
        elif may_break and quote == '"' and i + 1 < len(words):
            out, column = out + "\n" + " " * indent + "\\", indent + 1
        else:
            out, column = out + " " + words[i], column + 1 + _size(words[i])
    return out + quote

def _literal(text, indent):
    hint = "2" if text[0] in " \n" else ""
    hint += "+" if text.endswith("\n\n") else "" if text.endswith("\n") else "-"
    lines = text.removesuffix("\n").split("\n")
    return "|" + hint + "".join(["\n" + (" " * indent + line if line else "") for line in lines])

def _string(width, text, column, indent):
    has_lines = "\n" in text[:-1]
    if has_lines and indent != None and not _UNPRINTABLE.search(text) and not text.endswith(" "):
        return _literal(text, indent)
    begins_oddly = re.match(r'[^\pL\pM\pN_][^"]*\z', text)
    if has_lines or begins_oddly or text in ("y", "Y", "n", "N") or _UNPRINTABLE.search(text):
        escaped = re.sub("[^\\x20\\x21\\x23-\\x5b\\x5d-\\x7e\\x{a0}-\\x{d7ff}\\x{e000}-\\x{fefe}\\x{ff00}-\\x{fffd}]", _escape, text)
        return _folded(width, escaped, column, indent, '"')
    if text.endswith("\n"):
        return _folded(width, text[:-1].replace("'", "''") + "\n\n" + " " * (indent or 0), column, None, "'")
    if text == "" or _NOT_A_STRING.match(text) or _NOT_PLAIN.search(text):
        return _folded(width, text.replace("'", "''"), column, indent, "'")
    return _folded(width, text, column, indent, "")

def _scalar(width, x, column, indent):
    if type(x) == "string":
        return _string(width, x, column, indent)
    if type(x) in ("list", "tuple", "dict"):
        return "{}" if type(x) == "dict" else "[]"
    return ruby.str(x)

def _is_block(x):
    return type(x) in ("list", "tuple", "dict") and len(x) > 0

def _after(width, start, x, indent):
    """What follows "key:" or "-" for a value that is no block."""
    return "" if x == None else " " + _scalar(width, x, indent + _size(start) + 1, indent + 2)

def _block(width, x, indent):
    """A list or a dict, without the indent of its first line."""
    entries = []
    for item in x:
        if type(x) != "dict":
            entries.append("- " + _block(width, item, indent + 2) if _is_block(item) else "-" + _after(width, "-", item, indent))
            continue
        key, value = _scalar(width, item, 0, None) + ":", x[item]
        inner = indent + 2 if type(value) == "dict" else indent
        entries.append(key + ("\n" + " " * inner + _block(width, value, inner) if _is_block(value) else _after(width, key, value, indent)))
    return ("\n" + " " * indent).join(entries)

def rb_to_yaml(x, options = {}):
    if [name for name in options if name != "line_width" and (name, options[name]) != ("indentation", 2)]:
        return unported("to_yaml(%r)" % options, why = "line_width is the one option that is translated")
    width = options.get("line_width", 80)
    width = 1 << 31 if width < 0 else width if width > 4 else 80
    if _is_block(x):
        return "---\n" + _block(width, x, 0) + "\n"
    return "---\n" if x == None else "---" + _after(width, "---", x, 0) + "\n"
