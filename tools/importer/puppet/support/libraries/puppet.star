"""All that translated code loads: pp, which has Puppet's statements, operators and functions, and T, its data types."""

load("//libraries/catalog.star", "STATEMENTS", "include", of_catalog = "FUNCTIONS")
load("//libraries/data_types.star", "CONVERSIONS", data_types = "T")
load("//libraries/facts.star", "all_facts", "custom_fact", "environment", "fact", "trusted")
load("//libraries/functions.star", "hiera", of_values = "FUNCTIONS")
load("//libraries/iteration.star", of_blocks = "FUNCTIONS")
load("//libraries/scopes.star", "current_scope", "top", "variables")
load("//libraries/state.star", "state")
load("//libraries/stdlib.star", of_stdlib = "FUNCTIONS")
load("//libraries/templates.star", "RENDERERS", of_templates = "FUNCTIONS")
load("//libraries/values.star", "OPERATORS")

T = data_types

def _call(name, *args, **named):
    """Calls a function by Puppet's name for it."""
    name = name.removeprefix("::")
    function = _BUILT_IN.get(name.removeprefix("stdlib::")) or state()["functions"].get(name)
    if not function:
        return unported(name, why = "the import has no function " + name)
    return function(*args, **named)

def _function(name, function):
    """Makes a module's function known to templates, and to call."""
    state()["functions"][name] = function

def _type_alias(name, *kind):
    """Returns the data type that has a name. With a type, it first gives it that name."""
    return state()["type_aliases"].setdefault(name, *kind)

def _replay(values):
    """A block that gives these values in turn, for a template, which cannot define one."""
    rest = list(reversed(values))
    return lambda *_: rest.pop()

FUNCTIONS = {
    "call": _call,
    "hiera_include": lambda *args: include(hiera("unique")(*args)),
}

_BUILT_IN = FUNCTIONS | of_stdlib | of_values | of_blocks | of_templates | of_catalog

# Where a function's name is taken, as file and fact are, it has another here.
pp = record(_BUILT_IN | OPERATORS | CONVERSIONS | RENDERERS | STATEMENTS | {
    "T": T,
    "all_facts": all_facts,
    "custom_fact": custom_fact,
    "dotted_fact": of_stdlib["fact"],
    "environment": environment,
    "fact": fact,
    "function": _function,
    "replay": _replay,
    "scope": lambda: current_scope()["v"],
    "top": top,
    "trusted": trusted,
    "type_alias": _type_alias,
    "variables": variables,
})

state()["pp"] = pp  # for templates
