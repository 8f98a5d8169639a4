"""stdlib's functions for booleans, strings, encodings and seeded random text."""

load("//libraries/facts.star", "fact")
load("//libraries/formats.star", "ruby_sprintf", "to_json")
load("//libraries/functions.star", "fqdn_rand", "join", "on_strings", "upcase")
load("//libraries/iteration.star", "unique")
load("//libraries/random.star", "below", "several_below")
load("//libraries/ruby_yaml.star", "rb_to_yaml")
load("//libraries/values.star", "characters", "flatten", "is_broken", "is_hash", "is_number", "refuse", "ruby_float", "ruby_int")

def str2bool(x):
    if type(x) == "bool" or is_broken(x):
        return x
    word = x.lower() if type(x) == "string" else None
    if word in ("1", "t", "y", "true", "yes"):
        return True
    if word in ("", "0", "f", "n", "false", "no", "undef", "undefined"):
        return False
    return refuse(x, "make a boolean of")

def _num2bool(x):
    return int(ruby_float(x)) > 0

def _any2bool(x):
    if is_number(x) or type(x) == "string" and re.match(r"\s*[-+]?\d", x):
        return _num2bool(x)
    return str2bool(x) if type(x) in ("string", "bool") else True

def _bool2str(x, yes = "true", no = "false"):
    if type(x) != "bool":
        return refuse(x, "give bool2str")
    return yes if x else no

def _basename(name, suffix = ""):
    base = path.basename(name)
    return path.splitext(base)[0] if suffix == ".*" else base.removesuffix(suffix) or base

def _shell_escape(x):
    if type(x) == "deferred text":
        return shell_quote(x)
    return re.sub(r"[^A-Za-z0-9_.,:+/@\n-]", r"\\\g<0>", ruby.str(x)).replace("\n", "'\n'") or "''"

def _shell_split(line):
    def unquoted(found):
        single, double, escaped = found.groups()
        if double != None:
            return re.sub(r'\\([$`"\\\n])', r"\1", double)
        return escaped if single == None else single

    quoted = r"""(?s)'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)"""
    line = ruby.str(line)
    if re.search("['\"]", re.sub(quoted, "", line)):
        fail("shell_split: a quote is not closed.")
    words = re.findall(r"""(?s)(?:[^\s\\'"]|'[^']*'|"(?:[^"\\]|\\.)*"|\\.?)+""", line)
    return [re.sub(quoted, unquoted, word) for word in words]

def _uriescape(text):
    def escaped(found):
        return "".join([sprintf("%%%02X", byte) for byte in found[0].elem_ords()])

    return re.sub(r"[^-_.!~*'()a-zA-Z\d;/?:@&=+$,\[\]]", escaped, text)

def _regexpescape(text):
    names = {"\n": "n", "\t": "t", "\r": "r", "\f": "f", "\v": "v"}
    return re.sub(r"[][{}()|*.\\?+^$# \n\t\r\f\v-]", lambda found: "\\" + names.get(found[0], found[0]), text)

def _swapcase(text):
    return "".join([upcase(letter) if letter == letter.lower() else letter.lower() for letter in characters(text)])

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
    return unique(["[%s]" % ip.address(address.strip("[]")) if ":" in address else address for address in given])

def _to_json_pretty(x, skip_undef = False, options = None):
    if options:
        return unported("to_json_pretty", why = "its options are not translated")
    if skip_undef and is_hash(x):
        x = {key: x[key] for key in x if x[key] != None}
    elif skip_undef:
        x = [item for item in x if item != None]
    return to_json(x, margin = "") + "\n"

def _parser(name, decode):
    def parse(text, *default):
        if default:
            return unported(name, why = "text that cannot be parsed is an error, and cannot give a default")
        value = decode(text)
        return None if value == False else value

    return parse

def _pw_hash(password, method, salt):
    prefix = {"md5": "$1$", "sha-256": "$5$", "sha-512": "$6$"}.get(method.lower())
    if not prefix:
        return unported("pw_hash", why = "only MD5, SHA-256 and SHA-512 are translated")
    if type(password) == "deferred text":
        return unported("pw_hash", why = "a secret is not known while compiling; keep its hash as the secret")
    return crypt(password, prefix + salt) if password else None

# What a node, or a seed, always draws alike

_DIGITS = "0123456789"

_LETTERS = "abcdefghijklmnopqrstuvwxyz"

# The name space of RFC 4122 for the names of the DNS.
_DNS_NAMES = [0x6b, 0xa7, 0xb8, 0x10, 0x9d, 0xad, 0x11, 0xd1, 0x80, 0xb4, 0x00, 0xc0, 0x4f, 0xd4, 0x30, 0xc8]

def _fqdn_rand_string(length, letters = "", *seeds):
    letters = characters(letters or _DIGITS + _LETTERS.upper() + _LETTERS)
    positions = range(1, ruby_int(length) + 1)
    return "".join([letters[fqdn_rand(len(letters), join(list(seeds) + [i], ":"))] for i in positions])

def _seeded_rand_string(length, seed, letters = None):
    letters = characters(letters or _DIGITS + _LETTERS + _LETTERS.upper())
    return "".join([letters[n] for n in several_below(length, len(letters), int(sha256(seed), 16))])

def _fqdn_rotate(x, *seeds):
    whole = characters(x) if type(x) == "string" else list(x)
    if len(whole) < 2:
        return x
    offset = below(len(whole), int(md5(join([fact("networking", "fqdn"), seeds], ":")), 16))
    rotated = whole[offset:] + whole[:offset]
    return "".join(rotated) if type(x) == "string" else rotated

def _fqdn_uuid(name):
    digits = sha1(bytes(_DNS_NAMES + list(name.elem_ords())))
    variant = "89ab"[int(digits[16], 16) % 4]
    return "-".join([digits[:8], digits[8:12], "5" + digits[13:16], variant + digits[17:20], digits[20:32]])

# These are written for Puppet's old interface to functions.
OLD_TEXT_FUNCTIONS = {
    "any2bool": _any2bool,
    "base64": _base64,
    "basename": _basename,
    "bool2num": lambda x: int(str2bool(x)),
    "bool2str": _bool2str,
    "dirname": path.dirname,
    "dos2unix": lambda text: text.replace("\r\n", "\n"),
    "enclose_ipv6": _enclose_ipv6,
    "fqdn_rand_string": _fqdn_rand_string,
    "fqdn_rotate": _fqdn_rotate,
    "fqdn_uuid": _fqdn_uuid,
    "num2bool": _num2bool,
    "parsejson": _parser("parsejson", json.decode),
    "parseyaml": _parser("parseyaml", yaml.decode),
    "pw_hash": _pw_hash,
    "regexpescape": on_strings(_regexpescape),
    "seeded_rand": lambda limit, seed: below(ruby_int(limit), int(md5(seed), 16)),
    "shell_join": lambda words: " ".join([_shell_escape(word) for word in words]),
    "shell_split": _shell_split,
    "str2bool": str2bool,
    "swapcase": on_strings(_swapcase),
    "to_bytes": _to_bytes,
    "unix2dos": lambda text: re.sub(r"\r*\n", "\r\n", text),
    "uriescape": on_strings(_uriescape),
}

TEXT_FUNCTIONS = {
    "end_with": lambda text, endings: text.endswith(tuple(flatten(endings))),
    "extname": lambda name: path.splitext(name)[1],
    "seeded_rand_string": _seeded_rand_string,
    "shell_escape": _shell_escape,
    "sprintf_hash": ruby_sprintf,
    "start_with": lambda text, beginnings: text.startswith(tuple(flatten(beginnings))),
    "to_json": lambda x: to_json(x),
    "to_json_pretty": _to_json_pretty,
    "to_yaml": rb_to_yaml,
}
