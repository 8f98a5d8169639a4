"""What Puppet does for a module's Ruby: it matches signatures and converts arguments."""

load("//libraries/ruby.star", "rb_class", "rb_deep_copy")

def puppet_fits(args, required, optional = [], repeated = None):
    """Whether the arguments are of a signature's types."""
    types = required + optional
    if len(args) < len(required) or len(args) > len(types) and not repeated:
        return False
    return all([type(x) == "<broken value>" or (types[i] if i < len(types) else repeated)(x) for i, x in enumerate(args)])

def puppet_mismatch(function, args):
    fail("The function %s does not take these arguments: (%s)." % (function, ", ".join([rb_class(x) for x in args])))

def puppet_legacy_arguments(args):
    """A function of the old kind gets copies, an empty string for undef, and a regular expression's text."""
    return ["" if x == None else "/%s/" % x.pattern if type(x) == "pattern" else rb_deep_copy(x) for x in args]

def puppet_legacy_result(x):
    """What such a function gives, with undef for :undef."""
    if type(x) == "list":
        return [puppet_legacy_result(item) for item in x]
    if type(x) != "dict":
        return x
    return None if "#symbol" in x else {key: puppet_legacy_result(value) for key, value in x.items()}

def puppet_is_absolute(name, platform = "posix"):
    if platform == "posix":
        return name.startswith("/")
    return re.match(r"[A-Za-z]:[\\/]|[\\/]{2}[^\\/]+[\\/][^\\/]+", name) != None

def puppet_set_variable(scope, name, value):
    """scope.setvar. Manifests see a frozen copy, and Ruby the value itself, which it may go on to change."""
    scope[name] = rb_deep_copy(value)
    run_state().setdefault("set by Ruby", {})[name] = value

def puppet_get_variable(scope, name):
    """A variable that Ruby may have set."""
    return run_state().get("set by Ruby", {}).get(name, scope[name]) if scope[name] != None else None

# Whether a conversion would succeed, for Ruby that rescues its error.

def puppet_is_integer(x):
    digits = r"\s*[-+]?(0[xX][0-9a-fA-F]+|0[bB][01]+|0[oO]?[0-7]+|0|[1-9]\d*(_\d+)*)\s*"
    return type(x) in ("int", "float") or type(x) == "string" and re.fullmatch(digits, x) != None

def puppet_is_float(x):
    digits = r"\s*[-+]?(\d+(_\d+)*(\.\d+)?|\.\d+)([eE][-+]?\d+)?\s*"
    return type(x) in ("int", "float") or type(x) == "string" and re.fullmatch(digits, x) != None

def puppet_is_address(x):
    return type(x) == "string" and ip.valid(x)
