"""What follows the last recipe: collectors and defined types are evaluated in turn, until neither adds anything."""

load("//libraries/order.star", "declare_in_order")
load("//libraries/resources.star", "add", "all_of_type", "find", "get_attribute", "label", "may_have", "resolve", "set_attribute", "tags_of")
load("//libraries/scopes.star", "modules_of", "new_scope")
load("//libraries/state.star", "state")
load("//libraries/values.star", "flatten", "is_hash")

# The key under which a node exports its resources.
_EXPORTS = "puppet_resources"

_MOST_ROUNDS = 1000

def apply_override(r, attributes):
    for name, value in attributes.items():
        if is_hash(value) and "#plus" in value:
            earlier = get_attribute(r, name)
            value = value["#plus"] if earlier == None else flatten(earlier, value["#plus"])
        set_attribute(r, name, value)

def _apply_overrides():
    overrides, woken = state()["overrides"], state()["woken"]
    state()["woken"] = []
    for i in sorted(set(woken)):
        r = overrides[i] and resolve(overrides[i][0])
        if r:
            apply_override(r, overrides[i][1])
            overrides[i] = None

def _realize():
    asked = state()["realizing"]
    state()["realizing"] = [(reference, place) for reference, place in asked if not resolve(reference)]
    for reference, _ in asked:
        if resolve(reference):
            resolve(reference)["virtual"] = False
    return len(state()["realizing"]) < len(asked)

def _import_exported(collector):
    """Adds the resources of other nodes that a collector asks for."""
    for other in search(exports = _EXPORTS):
        for exported in other.exports[_EXPORTS] if other.name != node.name else []:
            if exported["type"] != collector["type"]:
                continue
            attributes = json.decode(json.encode(exported["attributes"]))
            candidate = {"id": -1, "type": exported["type"], "title": exported["title"], "attrs": {}, "meta": {}, "scope": None}
            candidate["added_tags"] = list(exported["tags"])
            apply_override(candidate, attributes)
            earlier = find(exported["type"], exported["title"])
            if not collector["query"](candidate) or earlier and earlier.get("from_node") == other.name:
                continue
            r = add(exported["type"], exported["title"], attributes, collector["scope"])
            r.update(exported = True, from_node = other.name, added_tags = candidate["added_tags"])
            r["containers"].append(collector["scope"]["resource"]["id"])
            if r["type"] in state()["defined_types"]:
                state()["unevaluated"].append(r)

def _collect(collector):
    if collector["exported"] and not collector.get("searched"):
        collector["searched"] = True
        _import_exported(collector)
    needs = collector["needs"]
    found = [
        r
        for r in (may_have(collector["type"], *needs[0]) if needs else all_of_type(collector["type"]))
        if r["id"] not in collector["collected"] and (r["exported"] or not collector["exported"]) and collector["query"](r)
    ]
    for r in found:
        r["virtual"] = False
        collector["collected"][r["id"]] = True
        apply_override(r, collector["overrides"])
    return len(found) > 0

def _evaluate(r):
    attributes = dict(r["attrs"])
    scope = new_scope(current_recipe())
    scope.update(resource = r, caller = r["scope"])
    scope["variables"].update(r["meta"], title = r["title"], name = attributes.pop("name", r["title"]), **modules_of(scope))
    r["own_scope"] = scope
    state()["running"] = scope
    state()["defined_types"][r["type"]](r["title"], **attributes)

def _evaluate_defined_types():
    waiting = state()["unevaluated"]
    state()["unevaluated"] = [r for r in waiting if r["virtual"]]
    due = [r for r in waiting if not r["virtual"]]
    for r in due:
        _apply_overrides()
        r["place"].call(_evaluate, r)
        state()["running"] = None
    return len(due) > 0

def _export():
    own = [r for r in state()["resources"] if r["exported"] and "from_node" not in r]
    if own:
        own[0]["place"].call(export, _EXPORTS, [
            {"type": r["type"], "title": r["title"], "attributes": r["attrs"] | r["meta"], "tags": sorted(tags_of(r))}
            for r in own
        ])

def finish():
    for round in range(_MOST_ROUNDS + 1):
        progress = [_realize()]
        progress += [collector["place"].call(_collect, collector) for collector in state()["collectors"]]
        progress.append(_evaluate_defined_types())
        if not any(progress):
            break
        if round == _MOST_ROUNDS:
            last = state()["resources"][-1]
            last["place"].call(fail, "Defined types go on declaring each other, as far as %s." % label(last))
            return
    _apply_overrides()
    for reference, place in state()["realizing"]:
        place.call(fail, "%s cannot be realized, since nothing declares it." % reference)
    for reference, _, place in [entry for entry in state()["overrides"] if entry]:
        place.call(fail, "%s cannot be overridden, since nothing declares it." % reference)
    _export()
    declare_in_order()
