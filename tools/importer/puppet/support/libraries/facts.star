"""Facts as Puppet shows them: under flat names too, with the modules' own, and undef where there is none."""

load("//libraries/state.star", "state")
load("//libraries/values.star", "at", "is_broken", "is_hash", "is_list")

# Translated code has the meanings of this version, so it is told so if it asks.
_PUPPET_VERSION = "7.23.0"

def _plain(x):
    return {key: _plain(x[key]) for key in x} if hasattr(x, "dig") else x

def _derived(name):
    """A fact that the machine does not give under this name."""
    known = state()["fact_values"]
    if name not in known:
        known[name] = None  # for a fact that asks for itself
        value = flat_fact(name)
        if value == None and name in state()["facts"]:
            value = state()["facts"][name]()
        if value == None:
            value = {"clientcert": node.name, "clientversion": _PUPPET_VERSION, "puppetversion": _PUPPET_VERSION}.get(name)
        known[name] = value
    return known[name]

def fact(name, *keys):
    """$facts[name][key]..., or undef."""
    value = facts.get(name) if type(name) == "string" else None
    if value == None and type(name) == "string":
        value = _derived(name)
    elif name == "service_provider" and name in state()["facts"]:  # stdlib's has other words than simmer's
        value = state()["facts"][name]()
    for key in keys:
        if is_list(value) and type(key) == "int":
            value = at(value, key)
        elif not is_broken(value):
            value = value.get(key) if is_hash(value) else None
    return _plain(value)

def all_facts():
    """$facts. The plan then depends on every fact."""
    return _plain(facts)

def custom_fact(name, function):
    """Adds a fact that is computed when it is first read, unless the machine has one of that name."""
    state()["facts"][name] = function
    state()["fact_values"].pop(name, None)

def trusted(name = None):
    """$trusted[name]."""
    hostname, _, domain = node.name.partition(".")
    known = {"authenticated": "local", "certname": node.name, "domain": domain or None, "hostname": hostname}
    if name in ("extensions", "external"):
        return unported("$trusted['%s']" % name, why = "a node has no certificate of Puppet's; set a constant in site.star")
    return known if name == None else known.get(name)

def environment():
    return "production" if node.environment == "_default" else node.environment
