"""Puppet's functions that take a block. pairs = True says that the block takes two parameters, a key and a value."""

load(
    "//libraries/values.star",
    "characters",
    "from_pairs",
    "holds",
    "is_broken",
    "is_hash",
    "is_list",
    "items",
    "refuse",
    "truthy",
    pairs_of = "pairs",
)

def _results(x, block, pairs):
    if is_broken(items(x)):
        return items(x)
    return [block(*pair) for pair in pairs_of(x)] if pairs else [block(item) for item in items(x)]

def _each(x, block, pairs = False):
    _results(x, block, pairs)
    return x

def _map(x, block, pairs = False):
    return _results(x, block, pairs)

def _filter(x, block, pairs = False):
    kept = [item for item, result in zip(items(x), _results(x, block, pairs)) if truthy(result)]
    return dict(kept) if is_hash(x) else kept

def _first(x, block, pairs, wanted):
    """The key or index of the first item for which the block's truth is the wanted one, in a list."""
    for pair, item in zip(pairs_of(x), items(x)):
        if truthy(block(*pair) if pairs else block(item)) == wanted:
            return pair[:1]
    return []

def _index(x, *wanted, block = None, pairs = False):
    if block:
        found = _first(x, block if pairs else (lambda _, value: block(value)), True, True)
    elif type(x) == "string":
        match = (wanted[0] if type(wanted[0]) == "pattern" else re.compile(re.escape(wanted[0]))).search(x)
        found = [len(characters(x[:match.start(0)]))] if match else []
    else:
        found = [key for key, value in pairs_of(x) if value == wanted[0]]
    return found[0] if found else None

def _reduce(x, *start, block):
    rest = list(start) + items(x)
    memo = rest[0] if rest else None
    for item in rest[1:]:
        memo = block(memo, item)
    return memo

def _group_by(x, block, pairs = False):
    keys = _results(x, block, pairs)
    groups = from_pairs([(key, []) for key in keys])
    if is_broken(groups):
        return groups
    for item, key in zip(items(x), keys):
        groups[key].append(item)
    return groups

def _partition(x, block, pairs = False):
    judged = zip(items(x), _results(x, block, pairs))
    return [[item for item, result in judged if truthy(result) == wanted] for wanted in (True, False)]

def _slice(x, size, block = None, pairs = False):
    whole = items(x)
    slices = [whole[i:i + size] for i in range(0, len(whole), size)]
    if not block:
        return slices
    for part in slices:
        if pairs:
            block(*(part + [[] if is_hash(x) else None] * (size - len(part))))
        else:
            block(part)
    return x

def _through(whole, block):
    if not block:
        return whole
    _results(whole, block, False)
    return None

def _subtrees(x, keys):
    """Each value in x with the keys that lead to it, a container before what it holds."""
    found = [[keys, x]]
    for key, value in pairs_of(x) if is_list(x) or is_hash(x) else []:
        found += _subtrees(value, keys + [key])
    return found

def _tree_each(x, options = None, block = None, pairs = False):
    if options:
        return unported("tree_each", why = "its options are not translated")
    if not block:
        return _subtrees(x, [])
    for keys, value in _subtrees(x, []):
        if pairs:
            block(keys, value)
        else:
            block(value)
    return x

def sort_with(whole, compare):
    """A stable merge sort."""
    if len(whole) < 2:
        return list(whole)
    left, right = sort_with(whole[:len(whole) // 2], compare), sort_with(whole[len(whole) // 2:], compare)
    merged = []
    for _ in whole:
        takes_left = not right or left and compare(left[0], right[0]) <= 0
        merged.append(left.pop(0) if takes_left else right.pop(0))
    return merged

def _sort(x, block = None):
    if type(x) == "string":
        return "".join(_sort(characters(x), block))
    if not is_list(x):
        return refuse(x, "sort")
    return sort_with(x, block) if block else sorted(x)

def _distinct(whole, key):
    seen, kept = [], []
    for item in whole:
        mark = key(item)
        if not holds(seen, mark):
            seen.append(mark)
            kept.append(item)
    return kept

def unique(x, block = None):
    if is_hash(x):
        return unported("unique", why = "for a hash it gives lists as keys")
    kept = _distinct(items(x), block or (lambda item: item))
    return "".join(kept) if type(x) == "string" else kept

FUNCTIONS = {
    "all": lambda x, block, pairs = False: not _first(x, block, pairs, False),
    "any": lambda x, block, pairs = False: bool(_first(x, block, pairs, True)),
    "each": _each,
    "filter": _filter,
    "group_by": _group_by,
    "index": _index,
    "lest": lambda x, block: block() if x == None else x,
    "map": _map,
    "partition": _partition,
    "reduce": _reduce,
    "reverse_each": lambda x, block = None, pairs = False: _through(list(reversed(items(x))), block),
    "slice": _slice,
    "sort": _sort,
    "step": lambda x, n, block = None: _through(items(x)[::n], block),
    "then": lambda x, block: None if x == None else block(x),
    "tree_each": _tree_each,
    "unique": unique,
    "with": lambda *values, block: block(*values),
}
