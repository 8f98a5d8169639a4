"""Reading a resource's attributes as Puppet's types do."""

NO_STEPS = {"steps": []}

def label(r):
    """Returns the resource's reference, such as File[/etc/motd]."""
    return "::".join([part.capitalize() for part in r["type"].split("::")]) + "[" + r["title"] + "]"

def invalid(r, problem):
    fail("%s: %s." % (label(r), problem))

def not_ported(r, what):
    """Reports a meaning that has no translation, and returns a declaration of nothing."""
    unported(label(r), why = "%s has %s" % (label(r), what))
    return NO_STEPS

def first_given(r, names):
    """Returns the first of the attributes that the resource sets, or None."""
    for name in names:
        if name in r["attrs"]:
            return name
    return None

def text(value):
    """Returns a number or a bool as Puppet writes it. Any other value, such as a secret, stays as it is."""
    if type(value) == "bool":
        return "true" if value else "false"
    return str(value) if type(value) in ("int", "float") else value

def listed(value):
    """Returns a value as a flat list without undef."""
    if type(value) in ("list", "tuple"):
        return [item for inner in value for item in listed(inner)]
    return [] if type(value) == "NoneType" else [value]

def get(r, name, default = None):
    """Returns an attribute that has one value, as text. Of a list, Puppet sets the first."""
    values = listed(r["attrs"].get(name))
    return text(values[0]) if values else default

def get_list(r, name):
    return [text(value) for value in listed(r["attrs"].get(name))]

def get_choice(r, name, choices, default = None):
    value = get(r, name, default)
    if value != None and value not in choices:
        invalid(r, "%s cannot be %r; it must be one of %s" % (name, value, ", ".join(choices)))
    return value

def get_flag(r, name, default = False):
    value = get(r, name)
    if value == None:
        return default
    if value.lower() not in ("true", "yes", "false", "no"):
        invalid(r, "%s cannot be %r; it must be true or false" % (name, value))
    return value.lower() in ("true", "yes")

def get_int(r, name, default = None):
    value = get(r, name)
    if value == None:
        return default
    if not re.fullmatch(r"-?\d+", value):
        invalid(r, "%s cannot be %r; it must be a whole number" % (name, value))
    return int(value, 10)

def get_id(r, name):
    """Returns a user or a group: a number if it is all digits, and otherwise its name."""
    value = get(r, name)
    return int(value, 10) if value != None and value.isdigit() else value

def get_path(r, name, default = None):
    value = get(r, name, default)
    if value != None and not value.startswith("/"):
        invalid(r, "%s must be an absolute path, not %r" % (name, value))
    return value and clean_path(value)

def clean_path(value):
    return path.normalize("/" + value.lstrip("/"))

def required(r, name):
    if not listed(r["attrs"].get(name)):
        invalid(r, "it needs the attribute " + name)
    return get(r, name)

def name_of(r):
    return get(r, "name", r["title"])

def by_name(r):
    """The "names" of a type whose namevar is name."""
    return [name_of(r)]

def is_present(r):
    return get_choice(r, "ensure", ["present", "absent"], "present") == "present"

def given(**properties):
    """Returns the properties that have a value, so that the others keep their defaults."""
    return {name: value for name, value in properties.items() if type(value) != "NoneType"}

def secrecy(r):
    """Returns the property that keeps a resource's values out of the output, if it needs it."""
    return {"sensitive": True} if r["sensitive"] or get(r, "show_diff") in ("false", "no", "md5") else {}

def find_file(catalog, where):
    """Returns the resource that manages a path, or None."""
    if type(where) != "string" or not where.startswith("/"):
        return None
    where = clean_path(where)
    return catalog["find"]("file", where) or catalog["find"]("concat", where) or catalog["find"]("concat_file", where)

def find_account(catalog, kind, name):
    """Returns the resource for a user or group that is given by name, or None."""
    return catalog["find"](kind, name) if type(name) == "string" else None

def all_files(catalog):
    """Returns the resources that manage a whole path, by that path."""
    state = run_state()
    if "puppet files" not in state:
        state["puppet files"] = {
            get_path(r, "path", name_of(r)): r
            for kind in ("file", "concat", "concat_file")
            for r in catalog["all"](kind)
        }
    return state["puppet files"]

def files_below(catalog, folder):
    """Returns those of all_files that lie inside a folder."""
    state = run_state()
    if "puppet folders" not in state:
        state["puppet folders"] = {}
        for where, r in all_files(catalog).items():
            names = where.split("/")
            for depth in range(1, len(names)):
                state["puppet folders"].setdefault("/".join(names[:depth]), {})[where] = r
    return {where: r for where, r in state["puppet folders"].get(folder.rstrip("/"), {}).items() if where != folder}

def parents(where):
    """Returns the folders above a path, the nearest first."""
    return [] if where == "/" else [path.dirname(where)] + parents(path.dirname(where))

def glob_pattern(glob, hidden = False):
    """Returns a regular expression for a shell's pattern. Unless hidden is set, only a dot matches a first dot."""
    pattern = ""
    for token in re.findall(r"(?s)\\.|\[[!^]?[^]]+\]|.", glob):
        if token in ("*", "?"):
            pattern += ".*" if token == "*" else "."
        elif token.startswith("[") and len(token) > 1:
            pattern += re.sub(r"\A\[!", "[^", token)
        else:
            pattern += re.escape(token[1:] if token.startswith("\\") and len(token) > 1 else token)
    return {"pattern": "(?s)" + pattern, "hidden": hidden or glob.startswith(".")}
