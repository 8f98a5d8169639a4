"""Puppet's graph of relationships, and the order in which Puppet walks it.

A resource has two vertices, where it begins and where it ends, so that a class can hold others between them.
"""

load("//libraries/resources.star", "RELATIONSHIPS", "builtin_type", "find", "label", "resolve")
load("//libraries/state.star", "state")
load("//libraries/values.star", "flatten", "is_broken")

def begin(r):
    return 2 * r["id"]

def end(r):
    return 2 * r["id"] + 1

def resource_at(vertex):
    return state()["resources"][vertex // 2]

def _link(graph, first, then, refreshes):
    graph[then][first] = graph[then].get(first, False) or refreshes

def _relate(graph, first, then, refreshes):
    _link(graph, end(first), begin(then), refreshes)

def _ends(given, place, asker):
    """The resources that references and collectors stand for."""
    found = []
    for item in flatten(given):
        if type(item) == "int":
            found += [state()["resources"][id] for id in state()["collectors"][item]["collected"]]
            continue
        r = None if item == None or is_broken(item) else place.call(resolve, item)
        if r and not r["virtual"]:
            found.append(r)
        elif item and not is_broken(r):
            place.call(fail, "%s names %s, which is not in the catalog." % (asker, item))
    return found

def _add_written(graph, resources):
    for r in resources:
        for name in RELATIONSHIPS:
            for other in _ends(r["meta"][name], r["place"], "The %s of %s" % (name, label(r))) if name in r["meta"] else []:
                first, then = (r, other) if name in ("before", "notify") else (other, r)
                _relate(graph, first, then, name in ("notify", "subscribe"))
    for firsts, thens, refreshes, place in state()["relationships"]:
        thens = _ends(thens, place, "A relationship")
        for first in _ends(firsts, place, "A relationship"):
            for then in thens:
                _relate(graph, first, then, refreshes)

def _add_automatic(graph, resources, catalog):
    """An automatic relationship gives way to any other between the same two resources."""
    for r in resources:
        kind = builtin_type(r["type"]) or {}
        for name in ["requires", "subscribes", "precedes"]:
            for other in r["place"].call(kind[name], r, catalog) if name in kind else []:
                if not other or other["id"] == r["id"] or end(other) in graph[begin(r)] or end(r) in graph[begin(other)]:
                    continue
                first, then = (r, other) if name == "precedes" else (other, r)
                _relate(graph, first, then, name == "subscribes")

def _add_containment(graph, resources):
    for r in resources:
        _link(graph, begin(r), end(r), False)
        if r["type"] == "class":
            stage = find("stage", r["meta"].get("stage", "main"))
            if not stage:
                r["place"].call(fail, "%s names the stage %s, which is not declared." % (label(r), r["meta"]["stage"]))
            r["containers"].append(stage["id"] if stage else 0)
        for id in r["containers"]:
            container = state()["resources"][id]
            _link(graph, begin(container), begin(r), True)
            _link(graph, end(r), end(container), True)

def build(resources, catalog):
    """Returns, for each vertex, those that must come before it, each with whether its changes refresh this one."""
    graph = [{} for _ in range(2 * len(state()["resources"]))]
    _add_written(graph, resources)
    _add_automatic(graph, resources, catalog)
    _add_containment(graph, resources)
    return graph

def _push(heap, vertex):
    heap.append(vertex)
    i = len(heap) - 1
    for _ in range(len(heap)):
        above = (i - 1) // 2
        if i == 0 or heap[above] < vertex:
            break
        heap[i], i = heap[above], above
    heap[i] = vertex

def _pop(heap):
    least, vertex, i = heap[0], heap.pop(), 0
    for _ in range(len(heap)):
        below = 2 * i + 1
        if below + 1 < len(heap) and heap[below + 1] < heap[below]:
            below += 1
        if below >= len(heap) or vertex < heap[below]:
            heap[i] = vertex
            break
        heap[i], i = heap[below], below
    return least

def _report_cycle(graph, blockers):
    vertex = [vertex for vertex in range(len(graph)) if blockers[vertex]][0]
    walked = {}
    for _ in graph:
        if vertex in walked:
            break
        walked[vertex] = len(walked)
        vertex = [first for first in graph[vertex] if blockers[first]][0]
    circle = [resource_at(member) for member in reversed(list(walked)[walked[vertex]:])]
    names = [label(r) for i, r in enumerate(circle) if i == 0 or r["id"] != circle[i - 1]["id"]]
    circle[0]["place"].call(fail, "Each of these must come before the next: %s. Remove one of the relationships." % " -> ".join(names + names[:1]))

def sort(graph):
    """Returns the vertices as Puppet takes them: of those that wait for nothing, always the one declared first."""
    blockers = [len(firsts) for firsts in graph]
    followers = [[] for _ in graph]
    for vertex, firsts in enumerate(graph):
        for first in firsts:
            followers[first].append(vertex)
    ready = [vertex for vertex in range(len(graph)) if not blockers[vertex]]
    ordered = []
    for _ in graph:
        if not ready:
            _report_cycle(graph, blockers)
            break
        ordered.append(_pop(ready))
        for then in followers[ordered[-1]]:
            blockers[then] -= 1
            if not blockers[then]:
                _push(ready, then)
    return ordered
