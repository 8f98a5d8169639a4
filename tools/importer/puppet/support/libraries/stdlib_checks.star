"""stdlib's tests of values, and the validations of older modules."""

load("//libraries/values.star", "characters", "flatten", "is_blank", "is_broken", "is_hash", "is_list", "is_number", "is_text", "pattern", "ruby_float")

def _spells(x, expression):
    return type(x) == "string" and re.fullmatch(expression, x) != None

def _is_integer(x):
    return type(x) == "int" or _spells(x, r"-?([1-9]\d*|0)")

def _is_float(x):
    return type(x) == "float" or _spells(x, r"-?\d+\.\d+(e[-+]\d+)?") and ruby.str(float(x)) == x

def _is_numeric(x):
    return is_number(x) or _spells(x, r"-?([1-9]\d*|0)(\.\d+)?([eE]-?\d+)?")

def _is_string(x):
    return x == None or is_text(x) and not _is_integer(x) and not _is_float(x)

def _is_address(*versions):
    def test(x):
        address = re.sub(r"\A\[(.*:.*)\]\z", r"\1", x) if type(x) == "string" else ""
        return ip.valid(address) and ip.version(address) in versions

    return test

def _is_absolute_path(x):
    return _spells(x, r"(?s)(/|[A-Za-z]:[\\/]|\\\\).*")

def _is_domain_name(x):
    if type(x) != "string" or x == ".":
        return x == "."
    name = x.removesuffix(".")
    labels = name.split(".")
    if len(name) > 255 or len(labels) > 1 and not _spells(labels[-1], "[A-Za-z]+"):
        return False
    return all([_spells(label, "(?i)[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?") for label in labels])

def _is_email_address(x):
    return _spells(x, r"([\w+\-].?)+@[a-z\d\-]+(\.[a-z]+)*\.[a-z]+")

def _is_mac_address(x):
    return _spells(x, "(?i)[a-f0-9]{1,2}(:[a-f0-9]{1,2}){5}((:[a-f0-9]{1,2}){14})?")

def _validator(what, test, deep = False):
    def validate(*values):
        for x in flatten(*values) if deep else values:
            if not is_broken(x) and not test(x):
                fail("A value of type %s is not %s." % (type(x), what))

    return validate

def _within(n, most, least):
    return (is_blank(most) or n <= ruby_float(most)) and (is_blank(least) or n >= ruby_float(least))

def _bounded(what, measure):
    """measure gives the number that the bounds are for, or None if a value is not of the kind."""

    def validate(x, most = None, least = None):
        def fits(item):
            return type(item) == "deferred text" or measure(item) != None and _within(measure(item), most, least)

        _validator(what + " within its bounds", fits, deep = True)(x)

    return validate

def _whole_number(x):
    """What Ruby's Integer() makes of x, or None."""
    if _spells(x, r"\s*[-+]?0[0-7]+\s*"):
        return int(x.strip(), 8)
    if _spells(x, r"\s*[-+]?(0|[1-9]\d*|0[xX][0-9a-fA-F]+|0[bB][01]+)\s*"):
        return int(x.strip(), 0)
    return x if type(x) == "int" else None

def _any_number(x):
    if is_number(x) or _spells(x, r"\s*[-+]?(\d+(\.\d+)?([eE][-+]?\d+)?|0[xX][0-9a-fA-F]+)\s*"):
        return ruby_float(x)
    return None

def _string_length(x):
    return len(characters(x)) if type(x) == "string" else None

def _validate_re(x, expressions, message = None):
    if type(x) == "string" and not any([pattern(expression).search(x) for expression in flatten(expressions)]):
        fail(message or "%r matches none of %s." % (x, flatten(expressions)))
    _validator("a string", is_text)(x)

def _nothing(*_values):
    """Stands for a function that only warns of old code, or of how a class is used."""
    return None

CHECK_FUNCTIONS = {
    "assert_private": _nothing,
    "deprecation": _nothing,
    "ip_in_range": lambda address, networks: any([ip.contains(network, address.strip("[]")) for network in flatten(networks)]),
    "is_a": lambda x, kind: kind(x),
    "is_absolute_path": _is_absolute_path,
    "is_array": is_list,
    "is_bool": lambda x: type(x) == "bool",
    "is_domain_name": _is_domain_name,
    "is_email_address": _is_email_address,
    "is_float": _is_float,
    "is_hash": is_hash,
    "is_integer": _is_integer,
    "is_ip_address": _is_address(4, 6),
    "is_ipv4_address": _is_address(4),
    "is_ipv6_address": _is_address(6),
    "is_mac_address": _is_mac_address,
    "is_numeric": _is_numeric,
    "is_string": _is_string,
    "validate_absolute_path": _validator("an absolute path", _is_absolute_path, deep = True),
    "validate_array": _validator("an array", is_list),
    "validate_bool": _validator("a boolean", lambda x: type(x) == "bool"),
    "validate_domain_name": _validator("a domain name", _is_domain_name),
    "validate_email_address": _validator("an email address", _is_email_address),
    "validate_hash": _validator("a hash", is_hash),
    "validate_integer": _bounded("an integer", _whole_number),
    "validate_ip_address": _validator("an IP address", _is_address(4, 6)),
    "validate_ipv4_address": _validator("an IPv4 address", _is_address(4)),
    "validate_ipv6_address": _validator("an IPv6 address", _is_address(6)),
    "validate_legacy": _nothing,
    "validate_numeric": _bounded("a number", _any_number),
    "validate_re": _validate_re,
    "validate_slength": _bounded("a string of a length", _string_length),
    "validate_string": _validator("a string", lambda x: x == None or is_text(x)),
}
