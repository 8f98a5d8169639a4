"""Turns the catalog into simmer's resources, in Puppet's order, with its relationships and refreshes."""

load("//libraries/graph.star", "begin", "build", "end", "resource_at", "sort")
load("//libraries/resources.star", "all_of_type", "builtin_type", "find", "label", "tags_of")
load("//libraries/scopes.star", "recipe_of")
load("//libraries/state.star", "state")
load("//libraries/values.star", "flatten", "is_broken")

_NO_STEPS = {"steps": []}

def _find_realized(type_name, name):
    r = find(type_name, name) if type(name) == "string" else None
    return r if r and not r["virtual"] else None

_CATALOG = {
    "all": lambda type_name: [r for r in all_of_type(type_name) if not r["virtual"]],
    "find": _find_realized,
}

def _inherited(r, name):
    """A metaparameter of r, or of the nearest that holds it."""
    for id in r["containers"] if name not in r["meta"] else []:
        value = _inherited(state()["resources"][id], name)
        if value != None:
            return value
    return r["meta"].get(name)

def _declare(r):
    """Declares the steps of one resource, and returns what its type says of them."""
    if r["type"] == "class" and not r.get("translated") and has_recipe(recipe_of(r["title"])):
        recipe = "recipe[%s]" % recipe_of(r["title"])  # one that declares simmer's resources itself
        return {"steps": [recipe], "refresh": [(recipe, "restart")]}
    if r.get("instead"):
        steps = r["instead"](record(r["attrs"] | {"title": r["title"]}, lambda _: None))
        return {"steps": [step for step in flatten(steps) if step != None]}
    kind = builtin_type(r["type"])
    if not kind:
        if r["type"] not in ("class", "stage") and r["type"] not in state()["defined_types"]:
            unported(label(r), why = "the type %s is not translated" % r["type"])
        return _NO_STEPS
    for name in r["attrs"]:
        if name not in kind["attributes"] and name != "name":
            fail("%s has no attribute %s." % (label(r), name))
    if _inherited(r, "schedule") != None:
        unported(label(r), why = "a schedule is not translated; use a guard, or a timer")
    if _inherited(r, "noop") in (True, "true"):
        return _NO_STEPS
    declared = kind["declare"](r, _CATALOG)
    if len(declared["steps"]) > 1:
        before(*declared["steps"])
    return declared

def _union(sets):
    sets = [members for members in sets if members]
    return sets[0] if len(sets) == 1 else set([member for members in sets for member in members])

def _steps(ids, declared):
    return [step for id in sorted(ids) for step in declared[id]["steps"] if not is_broken(step)]

def _refresh(r, sources, declared):
    for target, action in declared[r["id"]].get("refresh", []):
        notify(_steps(sources, declared), target, action, timing = "in_order", optional = type(target) == "string")

def declare_in_order():
    resources = _CATALOG["all"]("stage") + [r for r in state()["resources"] if not r["virtual"] and r["type"] != "stage"]
    hidden = set([value for value in state()["sensitive"] if type(value) == "string"])
    tags = {}
    for r in resources:
        tags[r["id"]] = tags_of(r, tags)
        r.update(tags = list(tags[r["id"]]), sensitive = any([value in hidden for value in r["attrs"].values() if type(value) == "string"]))
    graph = build(resources, _CATALOG)

    declared = {}
    awaited = {}  # for a vertex, the resources with steps that it waits for, with none between
    changes = {}  # and those whose changes reach it
    followers = {}  # the resources that wait for the same ones
    for vertex in sort(graph):
        r = resource_at(vertex)
        awaited[vertex] = _union([awaited[first] for first in graph[vertex]])
        changes[vertex] = _union([changes[first] for first, refreshes in graph[vertex].items() if refreshes])
        if vertex == begin(r) or r["virtual"]:
            continue
        declared[r["id"]] = r["place"].call(_declare, r) or _NO_STEPS
        sources = changes[begin(r)]
        relayed = sources if declared[r["id"]].get("relays") else set()
        changes[vertex] = _union([changes[vertex], relayed])
        if not _steps([r["id"]], declared):
            continue
        if sources:
            r["place"].call(_refresh, r, sources, declared)
        if awaited[vertex]:
            followers.setdefault(tuple(sorted(awaited[vertex])), []).append(r["id"])
        awaited[vertex] = set([r["id"]])
        changes[vertex] = _union([awaited[vertex], relayed])

    # The order is right already. These say what depends on what, as --keep-going and --only need to know.
    for firsts, thens in followers.items():
        state()["resources"][thens[0]]["place"].call(before, _steps(firsts, declared), _steps(thens, declared))
