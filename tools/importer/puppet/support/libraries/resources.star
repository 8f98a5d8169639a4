"""The catalog's resources, and references to them.

A resource is a dict. Its "attrs" are Puppet's attributes, and its "meta" the metaparameters.
"""

load("//libraries/state.star", "state")
load("//libraries/types.star", "TYPES")
load("//libraries/values.star", "flatten", "is_broken", "is_list")

RELATIONSHIPS = ["before", "notify", "require", "subscribe"]

METAPARAMETERS = RELATIONSHIPS + ["alias", "audit", "loglevel", "noop", "schedule", "stage", "tag"]

def canonical(name):
    """The name of a type or a class, as the catalog knows it."""
    return name.lower().removeprefix("::")

def builtin_type(name):
    """What turns a resource of this type into simmer's, or None."""
    return TYPES.get(name) or state()["types"].get(name)

def ref(type_name, *titles):
    """A reference such as "File[/etc/motd]", or for several titles a list of them."""
    name = "::".join([part.capitalize() for part in canonical(type_name).split("::")])
    references = [title if is_broken(title) else "%s[%s]" % (name, title) for title in flatten(*titles) if title != None]
    return references[0] if len(titles) == 1 and not is_list(titles[0]) and references else references

def label(r):
    return ref(r["type"], r["title"])

def find(type_name, title):
    """A resource by its title or another of its names, or None."""
    by_name = state()["by_name"]
    if type_name == "class":
        title = canonical(title)
    found = by_name.get((type_name, title))
    if not found and type_name == "file":
        return by_name.get((type_name, title.rstrip("/")))
    return found

def _split(reference):
    parts = re.fullmatch(r"(?s)([\w:]+)\[(.*)\]", reference) if type(reference) == "string" else None
    if not parts:
        fail("%r is not a reference to a resource, such as \"File[/etc/motd]\"." % (reference,))
    return canonical(parts[1]), parts[2]

def resolve(reference):
    return find(*_split(reference))

def _awaited_name(type_name, name):
    """A key that is the same for a name, and for each title by which find would come to it."""
    return (type_name, canonical(name).rstrip("/") if type(name) == "string" else name)

def postpone_override(reference, attributes):
    """Keeps an override until its resource is declared."""
    state()["awaited"].setdefault(_awaited_name(*_split(reference)), []).append(len(state()["overrides"]))
    state()["overrides"].append((reference, attributes, here()))

def all_of_type(type_name):
    return state()["by_type"].get(type_name, [])

def may_have(type_name, name, wanted):
    """Returns, in order, those of a type whose attribute may be the string wanted, or hold it."""
    index = state()["indexes"].setdefault(name, {}).setdefault(type_name, {"count": 0, "by_value": {}})
    resources = all_of_type(type_name)
    for r in resources[index["count"]:]:
        values = tags_of(r) if name == "tag" else flatten(get_attribute(r, name))
        for value in set([value.lower() for value in values if type(value) == "string"]):
            index["by_value"].setdefault(value, []).append(r)
    index["count"] = len(resources)
    return index["by_value"].get(wanted.lower(), [])

def add_tags(r, tags):
    r["added_tags"] += tags
    state()["indexes"].pop("tag", None)

def set_attribute(r, name, value):
    if r["id"] in range(len(state()["resources"])):  # else it is not in the catalog yet
        state()["indexes"].pop(name, None)
    holder = r["meta"] if name in METAPARAMETERS else r["attrs"]
    if type(value) == "NoneType":
        holder.pop(name, None)
    else:
        holder[name] = value

def get_attribute(r, name):
    if name == "title":
        return r["title"]
    value = r["meta" if name in METAPARAMETERS else "attrs"].get(name)
    return r["title"] if name == "name" and value == None else value

def _register(r, name):
    earlier = state()["by_name"].setdefault((r["type"], name), r)
    if earlier["id"] != r["id"]:
        fail("%s is declared twice: %s has done so, as %s." % (ref(r["type"], name), earlier["place"].source, label(earlier)))
    if state()["awaited"]:
        state()["woken"] += state()["awaited"].get(_awaited_name(r["type"], name), [])

def add(type_name, title, attributes, scope):
    """Puts a resource in the catalog. scope is the one that declares it."""
    r = {
        "id": len(state()["resources"]),
        "type": type_name,
        "title": title,
        "attrs": {},
        "meta": {},
        "scope": scope,
        "place": here(),
        "containers": [],
        "added_tags": [],
        "virtual": False,
        "exported": False,
    }
    for name in attributes:
        set_attribute(r, name, attributes[name])
    _register(r, title)
    state()["resources"].append(r)
    state()["by_type"].setdefault(type_name, []).append(r)
    for name in flatten(r["meta"].get("alias", [])):
        _register(r, name)
    kind = builtin_type(type_name) or {}
    if "names" in kind and not is_broken(r["attrs"].get("path")):
        for name in kind["names"](r):
            if not kind.get("shares_names") or not find(type_name, name):
                _register(r, name)
    return r

def tags_of(r, known = {}):
    """A resource's own tags, and those of what declared it. known may have some resources' tags, by id."""
    if r["id"] in known:
        return known[r["id"]]
    written = [r["type"]] + [ruby.str(tag) for tag in flatten(r["meta"].get("tag", []), r["added_tags"])]
    if re.fullmatch(r"[\pL\pN_][\pL\pN_:.-]*", r["title"]):
        written.append(r["title"])
    tags = set()
    for tag in written:
        tags.update([tag.lower()] + tag.lower().split("::"))
    above = r["scope"] and r["scope"]["resource"]
    return tags | tags_of(above, known) if above and above["id"] != r["id"] else tags
