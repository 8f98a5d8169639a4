def _any_of(tests):
    """Returns find's expression for one of several tests."""
    return ["("] + [word for test in tests for word in ["-o"] + test][1:] + [")"] if tests else []

def _find(r):
    limits = []
    if r.age != None:
        limits.append(["!", "-newer%st" % r.time[0], "%d seconds ago" % r.age])
    if r.size != None:
        limits.append(["!", "-size", "-%dc" % r.size])
    command = ["find", r.folder] + (["-maxdepth", str(r.depth)] if r.depth != None else [])
    command += ["-mindepth", "1"] if r.only_inside else []
    command += [] if r.folders else ["!", "-type", "d"]
    return command + _any_of([["-name", pattern] for pattern in r.matches]) + _any_of(limits) + ["-print0"]

def _remove(ctx, r):
    found = ctx.query(_find(r))
    if not found.ok:
        fail("Cannot search %s: %s" % (r.folder, found.stderr.strip()))
    removed = None
    for where in found.stdout.split("\0")[:-1]:  # a folder comes just before what it holds
        if not (removed and where.startswith(removed + "/")) and (where == r.folder or not ctx.spares(where)):
            ctx.change("remove " + where, remove = where, recursive = True)
            removed = where

def _purge(ctx, r):
    if ctx.stat(r.folder):
        _remove(ctx, r)

# It is not asked again after its changes, since by then another file may have come of age.
provider("puppet_tidy", provides = "puppet_tidy", actions = {"purge": _purge}, always = ["purge"], doc = "Runs `find`.")
