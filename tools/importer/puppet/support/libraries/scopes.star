"""Scopes: the variables and resource defaults of a class, a defined type's resource, the node and the top.

Code sees a scope as a record, which it calls v: v.port is $port.
"""

load("//libraries/facts.star", "all_facts", "environment", "fact", "trusted")
load("//libraries/state.star", "state")

# The cookbook of what stood outside all classes. Puppet calls that the class main, so no module has the name.
MAIN = "main"

def recipe_of(name):
    """The recipe of a class. a::default is that of class a, so class a::default has another."""
    if "::" not in name:
        return name + "::default"
    return name + "_" if name.partition("::")[2] == "default" else name

def class_of(recipe):
    book, _, rest = recipe.partition("::")
    return book if rest == "default" else book + "::default" if rest == "default_" else recipe

def _find(scope, name):
    """The scope that has a variable: this one, or one that it inherits."""
    if scope == None or name in scope["variables"]:
        return scope
    return _find(scope["parent"], name)

def _top_variable(name):
    top = _find(state()["scopes"].get(MAIN), name)
    if top:
        return top["variables"][name]
    if name in dir(const) and name != "environment":  # that constant is only for a node that has none
        return getattr(const, name)
    if name in ("servername", "serverip", "server_facts"):
        return unported("$" + name, why = "there is no Puppet server, with settings or facts of its own")
    builtin = {"environment": environment, "facts": all_facts, "trusted": trusted}
    return builtin[name]() if name in builtin else fact(name)

def _variable(scope, name):
    holder = _find(scope, name) or _find(state()["node"], name)
    return holder["variables"][name] if holder else _top_variable(name)

def scope_of(name):
    """The scope of a class, which is empty until the class is evaluated."""
    scopes = state()["scopes"]
    if name not in scopes:
        scopes[name] = new_scope(recipe_of(name))
    return scopes[name]

def new_scope(recipe):
    # parent is the scope that it inherits, and caller the one whose resource defaults it takes.
    scope = {"recipe": recipe, "resource": None, "parent": None, "caller": None, "variables": {}, "defaults": {}}
    scope["v"] = record(scope["variables"], lambda name: _variable(scope, name))
    return scope

def _module(scope):
    r = scope["resource"]
    name = (r["title"] if r["type"] == "class" else r["type"]).partition("::")[0]
    return None if name == MAIN else name

def modules_of(scope):
    """The variables that name a scope's module, and that of the scope which declared it."""
    return {"module_name": _module(scope), "caller_module_name": _module(scope["caller"])}

def current_scope():
    running = state()["running"]
    if running and running["recipe"] == current_recipe():
        return running
    return scope_of(class_of(current_recipe()))

def _qualified(class_name, name):
    holder = _find(state()["scopes"].get(class_name), name)
    return holder["variables"][name] if holder else None

def variables(class_name):
    """The variables of another class: variables("ntp").config is $ntp::config."""
    return record({}, lambda name: _qualified(class_name, name))

# top.name is $::name.
top = record({}, _top_variable)

def variable(name, v = None):
    """A variable by its name, which may be qualified. v is the scope that asks."""
    class_name, qualified, name = name.rpartition("::")
    if not qualified:
        return (v or current_scope()["v"])[name]
    return _qualified(class_name.removeprefix("::"), name) if class_name else _top_variable(name)

def variable_for_hiera(name):
    """A variable that a manifest has set, as the running code sees it. Hiera has the constants and the facts itself."""
    class_name, qualified, bare = name.rpartition("::")
    if class_name:
        return _qualified(class_name.removeprefix("::"), bare)
    holder = None if qualified else _find(current_scope(), bare) or _find(state()["node"], bare)
    holder = holder or _find(state()["scopes"].get(MAIN), bare)
    if holder:
        return holder["variables"][bare]
    return environment() if bare == "environment" else None

def is_set(name):
    """Whether a variable has been given a value, even undef."""
    class_name, qualified, bare = name.rpartition("::")
    scope = state()["scopes"].get(class_name.removeprefix("::") or MAIN) if qualified else current_scope()
    return _find(scope, bare) != None or variable(name) != None

def with_locals(v, locals):
    """v, and over it the variables of a block."""
    return record(dict(locals), lambda name: v[name]) if locals else v

def defaults_for(scope, type_name):
    if scope == None:
        return {}
    return defaults_for(scope["parent"] or scope["caller"], type_name) | scope["defaults"].get(type_name, {})
