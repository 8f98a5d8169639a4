"""Chef's functions, and the forms in which its properties differ from simmer's."""

load("//libraries/ohai.star", "found_node")
load("//libraries/ruby.star", "rb_array", "rb_flatten", "rb_lines")

def chef_cookbook_name():
    """The cookbook of the recipe that is running, where Chef looks for a resource's sources."""
    return current_recipe().split("::")[0]

def chef_recipe_name():
    return current_recipe().split("::")[1]

def chef_mode(mode):
    return sprintf("%04o", mode) if type(mode) == "int" else mode

def chef_not_nil(value, name):
    """The value for a property that takes nil in place of its default, as simmer's do not."""
    if value == None:
        return unported(name + " nil", why = "Chef keeps this nil, where None would give the property's default; let another value mean none")
    return value

def chef_template(source):
    """The name that a template has now that it is Jinja. The import writes the two endings below."""
    if type(source) == "list":
        return [chef_template(name) for name in source]
    return source.removesuffix(_ERB) + _JINJA if type(source) == "string" and source.endswith(_ERB) else source

def chef_members(members):
    return re.split(r"\s*,\s*", members) if type(members) == "string" else members

def chef_supports(supports):
    return {name: True for name in supports} if type(supports) == "list" else supports

def chef_differs(wanted, current, names):
    """Whether converge_if_changed acts. A property that was not loaded counts as having its default."""
    if current == None:
        return True
    return any([getattr(wanted, name) not in (None, current[name]) if name in current else wanted.is_set(name) for name in names])

def chef_has_data(bag, item = None):
    """Whether there is such a data bag, or such an item in it."""
    items = data_bag(bag, default = None)
    return items != None and (item == None or item in items)

def chef_is_folder(name):
    return machine.exists(name + "/.")

def chef_read(name):
    text = machine.read(name)
    if text == None:
        fail("There is no file " + name + ".")
    return text

def chef_read_lines(name):
    return rb_lines(chef_read(name))

def chef_value_for_family(rows):
    """value_for_platform_family, with its table as a list of pairs."""
    table = {family: value for families, value in rows for family in rb_array(families)}
    return table.get(platform.family, table.get("default"))

def chef_value_for_platform(table):
    releases = table.get(platform.name, {})
    for wanted, value in releases.items():
        if wanted == platform.version or wanted[0] in "<>~=" and version.satisfies(platform.version, wanted):
            return value
    return releases.get("default", table.get("default"))

def _values(item, field):
    """What a field of a query stands for: the values under that key at any depth, or under its path with underscores."""
    if type(item) == "list":
        return [found for inner in item for found in _values(inner, field)]
    if type(item) != "dict":
        return []
    found = []
    for key, value in item.items():
        if key == field:
            found += value.keys() if type(value) == "dict" else rb_flatten([value])
        found += _values(value, field)
        if field.startswith(str(key) + "_"):
            found += _values(value, field.removeprefix(str(key) + "_"))
    return found

def _meets_term(item, term):
    if term.startswith("NOT "):
        return not _meets_term(item, term.removeprefix("NOT "))
    parts = re.fullmatch(r'([\w*.-]+):("[^"]*"|(?:\\.|[^\s()\[\]{}"])+)', term)
    if not parts:
        fail("Only field:value, with AND, OR and NOT, is translated of Chef's queries, and not: " + term)
    wanted = re.escape(parts[2].strip('"').replace("\\", "")).replace(r"\*", ".*").replace(r"\?", ".")
    field = {"role": "roles", "recipe": "recipes", "tag": "tags"}.get(parts[1], parts[1]) if "#found" in item else parts[1]
    return field == "*" or any([re.fullmatch(wanted, ruby.str(value)) for value in _values(item, field)])

def _meets(item, query):
    query = re.sub(r"(\S) +NOT ", lambda m: m[0] if m[1] in "DR" else m[1] + " AND NOT ", query.strip())
    if " AND " in query and " OR " in query:
        fail("A query with both AND and OR is not translated: " + query)
    return any([all([_meets_term(item, term.strip()) for term in either.split(" AND ")]) for either in query.split(" OR ")])

def chef_search(index, query = "*:*"):
    """search, among the nodes or in a data bag."""
    if index in ("role", "environment", "client"):
        return unported("search(:%s)" % index, why = "only nodes and data bags can be searched")
    if index != "node":
        return [item for item in [data_bag_item(index, name) for name in data_bag(index)] if _meets(item, query)]
    found = [n for n in search() if "attributes" not in n.exports or _meets(found_node(n), query)]
    for n in found:
        if "attributes" not in n.exports:
            fail("The node %s does not export its attributes, so it cannot be searched as in Chef. Add from_chef::export to its run list." % n.name)
    return [found_node(n) for n in found]

# A template that has a delayed action stands at the end of the plan. Until then its variables are here.

def _templates():
    return run_state().setdefault("#templates", {})

def chef_variables(id):
    return _templates().setdefault(id, {"variables": {}})["variables"]

def chef_has_resource(id):
    return id in _templates()

def chef_find_resource(id):
    if id not in _templates():
        fail("Only a template that has a delayed action can be looked up, and %s is none." % id)
    return _templates()[id]
