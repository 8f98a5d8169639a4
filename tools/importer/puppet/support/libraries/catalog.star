"""What manifests say to the catalog: classes, resources, defaults, overrides, collectors and relationships.

Nothing becomes a step until the last recipe has ended. Then finish.star does what Puppet's compiler does last.
"""

load("//libraries/finish.star", "apply_override", "finish")
load("//libraries/resources.star", "add", "add_tags", "builtin_type", "canonical", "find", "get_attribute", "label", "postpone_override", "ref", "resolve", "set_attribute", "tags_of")
load("//libraries/scopes.star", "MAIN", "class_of", "current_scope", "defaults_for", "is_set", "modules_of", "recipe_of", "scope_of", "variable_for_hiera")
load("//libraries/state.star", "state")
load("//libraries/values.star", "equal", "flatten", "is_broken", "is_hash", "is_list", "refuse")

_KEYWORDS = (
    "and as async await break class continue def del elif else except finally for from global if import in is " +
    "lambda load nonlocal not or pass raise return try while with yield"
).split()

def _unescape(attributes):
    """Takes the underscore off names such as class_."""
    return {name[:-1] if name[-1] == "_" and name[:-1] in _KEYWORDS else name: attributes[name] for name in attributes}

# Classes

def _open_catalog():
    if not state()["resources"]:
        add("stage", "main", {}, None)
        main = scope_of(MAIN)
        main["resource"] = add("class", MAIN, {}, None)
        main["resource"]["translated"] = True
        hiera_variables(variable_for_hiera)
        after_recipes(finish)

def _scope():
    """The scope of the code that is running. A recipe from the run list is declared by the node."""
    _open_catalog()
    scope = current_scope()
    if not scope["resource"]:
        _add_class(class_of(current_recipe()), {}, state()["node"] or scope_of(MAIN))
    scope["resource"]["translated"] = True
    return scope

def _add_class(name, attributes, caller):
    r = add("class", name, attributes, caller)
    if "stage" not in r["meta"] and caller["resource"]["type"] == "class":
        set_attribute(r, "stage", caller["resource"]["meta"].get("stage"))
    scope_of(name).update(resource = r, caller = caller)
    return r

def _evaluate_class(r):
    if has_recipe(recipe_of(r["title"])):
        include_recipe(recipe_of(r["title"]), **r["attrs"])
    else:
        unported("include " + r["title"], why = "the import has no class " + r["title"])

def _include(names, caller):
    names = [canonical(re.sub(r"^Class\[(.*)\]$", r"\1", name)) for name in flatten(*names) if not is_broken(name)]
    new = [_add_class(name, {}, caller) for name in set(names) if not find("class", name)]
    for r in new:
        _evaluate_class(r)
    return [find("class", name) for name in names]

def include(*names):
    return [label(r) for r in _include(names, _scope())]

def contain(*names):
    scope = _scope()
    classes = _include(names, scope)
    for r in classes:
        r["containers"].append(scope["resource"]["id"])
    return [label(r) for r in classes]

def require(*names):
    scope = _scope()
    required = [label(r) for r in _include(names, scope)]
    set_attribute(scope["resource"], "require", flatten(scope["resource"]["meta"].get("require", []), required))
    return required

def begin_class(inherits = None):
    """Begins the recipe of a class, after evaluating the class that it inherits. It returns the class's variables."""
    scope = _scope()
    name = scope["resource"]["title"]
    if inherits:
        _include([inherits], scope["caller"])
        include_recipe(recipe_of(inherits))  # it may have been declared, and not yet evaluated
        scope["parent"] = scope_of(inherits)
    if name != MAIN:
        scope["variables"].update(scope["resource"]["meta"], title = name, name = name, **modules_of(scope))

    return scope["v"]

def begin_node(name):
    """Begins the recipe of a node definition, whose variables and defaults hold for all that the node then includes."""
    scope = _scope()
    scope["variables"].update(title = name, name = name)
    state()["node"] = scope
    return scope["v"]

def bind(parameters):
    """Makes what params(...) has returned into variables of the class."""
    if is_broken(parameters):
        record(parameters)  # its mistake has been reported, and this ends the recipe
    current_scope()["variables"].update({name: getattr(parameters, name) for name in dir(parameters)})

# Resources

def _titles(given):
    titles = [title for title in flatten(given) if not is_broken(title)]
    for title in titles:
        if type(title) != "string" or not title:
            fail("The title of a resource must be a string that is not empty, not %r." % (title,))
    return titles

def _declare(type_name, titles, attributes, virtual = False, exported = False):
    scope = _scope()
    type_name, attributes = canonical(type_name), _unescape(attributes)
    if type_name == "class":
        classes = [_add_class(canonical(title), attributes, scope) for title in _titles(titles)]
        for r in classes:
            _evaluate_class(r)
        return [label(r) for r in classes]
    instead = attributes.pop("instead") if type(attributes.get("instead")) == "function" else None
    references = []
    for title in _titles(titles):
        r = add(type_name, title, defaults_for(scope, type_name) | attributes, scope)
        r.update(virtual = virtual, exported = exported, instead = instead)
        if type_name != "stage":
            r["containers"].append(scope["resource"]["id"])
        if type_name in state()["defined_types"] and not builtin_type(type_name) and not instead:
            state()["unevaluated"].append(r)
        references.append(label(r))
    return references

def declare(*type_and_titles, **attributes):
    """declare("file", title, mode = "0644") is file { title: mode => '0644' }.

    instead = FUNCTION stands in for the type. It gets the attributes and the title as fields,
    declares simmer's resources, and returns one of them or a list.
    """
    return _declare(type_and_titles[0], type_and_titles[1], attributes)

def declare_virtual(*type_and_titles, **attributes):
    return _declare(type_and_titles[0], type_and_titles[1], attributes, virtual = True)

def declare_exported(*type_and_titles, **attributes):
    return _declare(type_and_titles[0], type_and_titles[1], attributes, virtual = True, exported = True)

def splat(x):
    """The attributes of * => x."""
    return x if is_hash(x) else refuse(x, "take attributes from")

def create_resources(type_name, resources, defaults = {}):
    marks = len(type_name) - len(type_name.lstrip("@"))
    for title, attributes in splat(resources).items():
        given = {name: value for name, value in (defaults | (attributes or {})).items() if value != None}

        # Unlike a declaration, this takes a number for a title. apache::vhost gives it a port.
        title = str(title) if type(title) == "int" else title
        _declare(type_name[marks:], title, given, virtual = marks > 0, exported = marks > 1)

def realize(*references):
    _open_catalog()
    state()["realizing"] += [(reference, here()) for reference in flatten(*references)]

def set_defaults(*type_name, **attributes):
    """defaults("file", mode = "0644") is File { mode => '0644' }."""
    _scope()["defaults"].setdefault(canonical(type_name[0]), {}).update(_unescape(attributes))

def override(*references, **attributes):
    """override("File[/etc/motd]", mode = "0600"). A value of plus(x) is +> x."""
    _open_catalog()
    for reference in flatten(*references):
        if resolve(reference):
            apply_override(resolve(reference), _unescape(attributes))
        else:
            postpone_override(reference, _unescape(attributes))
    return flatten(*references)

def hidden(value):
    """Keeps a value out of the output of the resources that have it as an attribute."""
    if type(value) == "string":
        state()["sensitive"].append(value)
    return value

def plus(value):
    return {"#plus": value}

def defined_type(name, body, props = {}, doc = "", called = None):
    """Declares a defined type. body is a function of its variables.

    Other recipes can call it as a definition, whose name is called, or else its own with _ for ::.
    """

    def enter(title, p):
        scope = state()["running"]
        values = {name: getattr(p, name) for name in dir(p)}
        if not scope or scope.get("entered"):
            return _declare(name, title, values)
        scope["entered"] = True
        scope["variables"].update(values)
        return body(scope["v"])

    state()["defined_types"][name] = definition(called or name.replace("::", "_"), enter, props = props, doc = doc)

def resource_type(name, kind):
    """Adds a type that a module wrote in Ruby. See types.star."""
    state()["types"][name] = kind

# Collectors and relationships

def _has(r, name, wanted):
    if name == "tag":
        return ruby.str(wanted).lower() in tags_of(r)
    value = get_attribute(r, name)
    return any([equal(item, wanted) for item in value]) if is_list(value) else equal(value, wanted)

def _query(given):
    """A dict asks that each of its attributes has that value, or holds it."""
    if is_hash(given):
        return lambda r: all([_has(r, name, given[name]) for name in given])
    return given

def differs(name, value):
    return lambda r: not equal(get_attribute(r, name), value)

def both(a, b):
    if is_hash(a) and is_hash(b) and len(a | b) == len(a) + len(b):
        return a | b
    return lambda r: _query(a)(r) and _query(b)(r)

def either(a, b):
    return lambda r: _query(a)(r) or _query(b)(r)

def _collect(type_and_query, attributes, exported):
    collectors = state()["collectors"]
    query = type_and_query[1] if len(type_and_query) > 1 else {}
    collectors.append({
        "type": canonical(type_and_query[0]),
        "query": _query(query),
        "needs": [(name, query[name]) for name in query if type(query[name]) == "string"] if is_hash(query) else [],
        "overrides": _unescape(attributes),
        "exported": exported,
        "scope": _scope(),
        "place": here(),
        "collected": {},
    })
    return len(collectors) - 1

def collect(*type_and_query, **overrides):
    """collect("user", {"tag": "admin"}, shell = "/bin/sh") is User <| tag == admin |> { shell => '/bin/sh' }."""
    return _collect(type_and_query, overrides, False)

def collect_exported(*type_and_query, **overrides):
    return _collect(type_and_query, overrides, True)

def chain(*links):
    """chain(a, "->", b, "~>", c). Each end is a reference, a collector or a list of them."""
    _open_catalog()
    for i in range(1, len(links), 2):
        first, arrow, then = links[i - 1:i + 2]
        if arrow.startswith("<"):
            first, then = then, first
        state()["relationships"].append((flatten(first), flatten(then), "~" in arrow, here()))
    return links[-1]

# Questions

def _is_defined(name):
    if is_broken(name):
        return name
    if name.startswith("$"):
        return is_set(name[1:])
    if name.endswith("]"):
        return resolve(name) != None
    name = canonical(name)
    return name in ("", "main", "class", "stage") or bool(builtin_type(name)) or name in state()["defined_types"] or has_recipe(recipe_of(name))

def defined(*names):
    return any([_is_defined(name) for name in flatten(*names)])

def attribute(reference, name):
    """File['/etc/motd']['mode']."""
    r = resolve(reference)
    if not r:
        fail("%s is not declared yet." % reference)
    variables = r.get("own_scope", scope_of(r["title"]) if r["type"] == "class" else {}).get("variables", {})
    return variables[name] if name in variables else get_attribute(r, name)

def defined_with_params(reference, attributes = {}):
    def same(name):
        values = [get_attribute(r, name), attributes[name]]
        return values[0] == values[1] or name == "ensure" and all([value in ("present", "installed") for value in values])

    r = resolve(reference)
    return r != None and all([same(name) for name in attributes or {}])

def ensure_resource(type_name, titles, attributes = {}):
    for title in flatten(titles):
        if not defined_with_params(ref(type_name, title), attributes):
            create_resources(type_name, {title: attributes})

def ensure_resources(type_name, resources, defaults = {}):
    for title, attributes in splat(resources).items():
        ensure_resource(type_name, title, defaults | (attributes or {}))

def ensure_packages(packages, defaults = {}):
    defaults = {"ensure": "installed"} | (defaults or {})
    ensure_resources("package", packages if is_hash(packages) else {name: {} for name in flatten(packages)}, defaults)

def _tag(*tags):
    add_tags(_scope()["resource"], flatten(*tags))

def _tagged(*tags):
    of_classes = set([tag for r in state()["by_type"].get("class", []) for tag in [r["title"]] + r["title"].split("::")])
    known = tags_of(_scope()["resource"]) | of_classes
    return all([tag.lower() in known for tag in flatten(*tags)])

def _getparam(reference, name):
    value = attribute(reference, name) if resolve(reference) else None
    return "" if value == None else value

def _short_form(type_name):
    return lambda *titles, **attributes: _declare(type_name, titles[0], attributes)

STATEMENTS = {
    name: _short_form(name)
    for name in ["anchor", "cron", "exec", "file", "group", "host", "mount", "notify", "package", "service", "user"]
} | {
    "attribute": attribute,
    "attributes": lambda **attributes: attributes,
    "begin_class": begin_class,
    "begin_node": begin_node,
    "bind": bind,
    "both": both,
    "chain": chain,
    "collect": collect,
    "collect_exported": collect_exported,
    "declare": declare,
    "declare_exported": declare_exported,
    "declare_virtual": declare_virtual,
    "defaults": set_defaults,
    "defined_type": defined_type,
    "differs": differs,
    "either": either,
    "hidden": hidden,
    "override": override,
    "plus": plus,
    "ref": ref,
    "resource_type": resource_type,
    "splat": splat,
}

FUNCTIONS = {
    "contain": contain,
    "create_resources": create_resources,
    "defined": defined,
    "defined_with_params": defined_with_params,
    "ensure_packages": ensure_packages,
    "ensure_resource": ensure_resource,
    "ensure_resources": ensure_resources,
    "getparam": _getparam,
    "include": include,
    "realize": realize,
    "require": require,
    "tag": _tag,
    "tagged": _tagged,
}
