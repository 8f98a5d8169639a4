"""Puppet's rules for what is already at a path, and for what a folder holds, on top of the built-in providers."""

load("//libraries/types/paths.star", "fits", "wanted_mode")

_MOST_LINKS = 40

def _follow(ctx, where):
    """Returns where the links at the end of a path lead."""
    for _ in range(_MOST_LINKS):
        have = ctx.stat(where)
        if not have or have.kind != "link":
            return where
        where = path.normalize(path.join(path.dirname(where), have.target))
    fail("%s is a loop of links." % where)

def _locate(ctx, r, where):
    return _follow(ctx, where) if r.extra["follow"] else where

def _attributes(r, kind, have):
    """Returns the owner, group and mode for something of a kind, less what it has already."""
    wanted = {}
    if r.owner != None and (not have or r.owner not in (have.owner, have.uid)):
        wanted["owner"] = r.owner
    if r.group != None and (not have or r.group not in (have.group, have.gid)):
        wanted["group"] = r.group
    mode = r.extra["mode"] or getattr(r, "mode", None)
    if mode and kind != "link":
        current = have.mode if have else "0755" if kind == "folder" else "0644"
        mode = wanted_mode(mode, current, kind == "folder")
        if wanted or not have or mode != current:  # a new owner clears the set-id bits
            wanted["mode"] = mode
    return wanted

def _set_attributes(ctx, r, where):
    have = ctx.stat(where)
    wanted = _attributes(r, have.kind, have)
    summary = "change " + where
    if not wanted:
        return
    if have.kind == "file":
        ctx.change(summary, write = where, **wanted)
    elif have.kind == "folder":
        ctx.change(summary, mkdir = where, **wanted)
    elif have.kind == "link":
        ctx.change(summary, link = where, to = have.target, **wanted)
    else:
        for name, program in (("owner", ["chown", "-h"]), ("group", ["chgrp", "-h"]), ("mode", ["chmod"])):
            if name in wanted:
                ctx.change(summary, run = program + ["--", str(wanted[name]), where], new = "%s %s" % (name, wanted[name]))

def _clear(ctx, r, where, kind):
    """Removes what is at a path if it is not of a kind, and reports whether there was such a thing."""
    have = ctx.stat(where)
    if not have or have.kind == kind:
        return False
    if have.kind == "folder" and not r.extra["force"]:
        fail("%s is a folder, and only force = True lets a %s take its place." % (where, kind))
    ctx.change("remove the %s %s" % (have.kind, where), remove = where, recursive = True)
    return True

def _make_folder(ctx, r, where, sources, depth):
    if _clear(ctx, r, where, "folder"):
        ctx.then(lambda ctx, r: _make_folder(ctx, r, where, sources, depth))
        return
    if ctx.stat(where):
        _set_attributes(ctx, r, where)
    else:
        ctx.change("create folder " + where, mkdir = where, **_attributes(r, "folder", None))
    _descend(ctx, r, where, sources, depth)

def _write(ctx, r, where, content):
    have = ctx.stat(where)
    wanted = _attributes(r, "file", have)
    if not have and "mode" not in wanted:
        wanted["mode"] = "0644"
    summary = ("update " if have else "create ") + where
    ctx.change(summary, write = where, content = content, verify = getattr(r, "verify", None), **wanted)

def _copy(ctx, r, where, sources, depth):
    """Makes a path a copy of the first of sources, all of which are there."""
    source = _locate(ctx, r, sources[0])
    original, have = ctx.stat(source), ctx.stat(where)
    if not original or original.kind not in ("file", "folder", "link"):
        fail("%s is not a file, a folder or a link, so it cannot be copied." % source)
    if have and r.extra["keep"] and (have.kind, original.kind) != ("folder", "folder"):
        _set_attributes(ctx, r, where)
    elif original.kind == "folder":
        _make_folder(ctx, r, where, sources if r.extra["all_sources"] else sources[:1], depth)
    elif _clear(ctx, r, where, original.kind):
        ctx.then(lambda ctx, r: _copy(ctx, r, where, sources, depth))
    elif original.kind == "link":
        ctx.change("link " + where, link = where, to = original.target, owner = r.owner, group = r.group)
    else:
        _write(ctx, r, where, ctx.read(source))

def _descend(ctx, r, folder, sources, depth):
    """Copies, purges or gives attributes to the entries of a folder that is depth levels below the resource's own."""
    options = r.extra
    if not options["recurse"] or depth == options["depth"]:
        return
    entries = {}
    if options["recurse"] == "all":
        entries = {name: [] for name in ctx.list(folder) or []}
    for source in sources:
        for name in ctx.list(source) or []:
            entries.setdefault(name, []).append(path.join(source, name))
    declared = set(options["declared"])
    for name in sorted(entries):
        where = path.join(folder, name)
        if where in declared or fits(options["ignore"], name):
            continue
        if entries[name]:
            _copy(ctx, r, where, entries[name], depth + 1)
        elif options["purge"]:
            _purge(ctx, r, where, depth + 1)
        else:
            _leave(ctx, r, _locate(ctx, r, where), depth + 1)

def _purge(ctx, r, where, depth):
    have = ctx.stat(where)
    if have and not ctx.spares(where) and (have.kind != "folder" or r.extra["force"]):
        ctx.change("purge " + where, remove = where, recursive = True)
    elif have and have.kind == "folder":
        _descend(ctx, r, where, [], depth)

def _leave(ctx, r, where, depth = 0):
    """Leaves whatever is at a path there, and only sees to its attributes and to what it holds."""
    have = ctx.stat(where)
    if have:
        _set_attributes(ctx, r, where)
    if have and have.kind == "folder":
        _descend(ctx, r, where, [], depth)

def _existing(ctx, sources):
    return [source for source in sources if ctx.stat(source)]

def _read_first(ctx, sources):
    return ctx.read((_existing(ctx, sources) or sources)[0], required = True)

def _create_file(ctx, r):
    options = r.extra
    where = _locate(ctx, r, r.path)
    have = ctx.stat(where)
    sources = _existing(ctx, options["sources"])
    if sources:
        _copy(ctx, r, where, sources, 0)
    elif options["only_sources"]:
        _read_first(ctx, options["sources"])  # which fails
    elif options["ensure"] == "any" or have and (options["keep"] or options["ensure"] == "present" and have.kind != "file"):
        _leave(ctx, r, where)
    elif have and (have.kind == "folder" or options["pieces"]) and _clear(ctx, r, where, "file"):
        ctx.then(_create_file)
    elif options["pieces"]:
        _write(ctx, r, where, "".join([_piece(ctx, piece) for piece in options["pieces"]]))
    else:
        ctx.super()
        if options["mode"]:
            ctx.then(lambda ctx, r: _set_attributes(ctx, r, where) if ctx.stat(where) else None)
        elif options["new_mode"] and not (have and have.kind == "file"):
            ctx.change("change " + where, write = where, mode = options["new_mode"])

def _piece(ctx, piece):
    if "text" in piece:
        return piece["text"]
    text = _read_first(ctx, piece["sources"])
    return text + "\n" if piece["ensure_newline"] and not text.endswith("\n") else text

def _delete(ctx, r):
    have = ctx.stat(r.path)
    if not have or r.extra["keep"]:
        return
    if have.kind != "folder" or r.extra["force"]:
        ctx.change("delete " + r.path, remove = r.path, recursive = True)
        return
    ctx.log("%s is a folder, which only force = True would remove" % r.path, level = "warn")
    if r.extra["purge"]:
        _descend(ctx, r, r.path, [], 0)

def _create_directory(ctx, r):
    where = _locate(ctx, r, r.path)
    sources = _existing(ctx, r.extra["sources"])
    if sources:
        _copy(ctx, r, where, sources, 0)
    elif r.extra["sources"]:
        _read_first(ctx, r.extra["sources"])  # which fails
    elif r.extra["keep"] and ctx.stat(where):
        _leave(ctx, r, where)
    else:
        _make_folder(ctx, r, where, [], 0)

def _create_link(ctx, r):
    have = ctx.stat(r.target_file)
    if have and r.extra["keep"]:
        _set_attributes(ctx, r, r.target_file)
    elif have and have.kind == "folder" and _clear(ctx, r, r.target_file, "link"):
        ctx.then(_create_link)
    else:
        ctx.super()

_OPTIONS = {
    "ensure": prop("string", default = "file", one_of = ["file", "present", "any"], doc = "`present` accepts a folder or a link in place of the file, and `any` also makes nothing."),
    "force": prop("bool", default = False, doc = "Lets a folder be removed."),
    "follow": prop("bool", default = False, doc = "Acts on what a link leads to."),
    "keep": prop("bool", default = False, doc = "Changes only the owner and mode of what is there already."),
    "mode": prop("string", doc = "Puppet's mode, which may be symbolic. It holds for all that is recursed into."),
    "new_mode": prop("mode", doc = "The mode of a new file."),
    "sources": prop("list", of = "path", default = [], doc = "Paths on the machine. The first that exists is copied."),
    "only_sources": prop("bool", default = False, doc = "Fails if none of them exists."),
    "all_sources": prop("bool", default = False, doc = "Copies the entries of all of them."),
    "pieces": prop("list", of = "dict", default = [], doc = "The content, as pieces that each have a `text` or `sources`."),
    "recurse": prop("string", one_of = ["all", "source"], doc = "Goes on into all that a folder holds, or only into what its source does."),
    "depth": prop("int", doc = "How many levels it goes down."),
    "purge": prop("bool", default = False, doc = "Removes what it finds there and no resource manages."),
    "ignore": prop("list", of = "dict", default = [], doc = "Patterns of the names that it passes over."),
    "declared": prop("list", of = "path", default = [], doc = "The paths that it leaves to their own resources."),
}

_FILE_ACTIONS = {"create": _create_file, "create_if_missing": _create_file, "delete": _delete}
_DOC = "Follows the rules of Puppet's type file."

provider("puppet_file", extends = "file", extra = _OPTIONS, actions = _FILE_ACTIONS, doc = _DOC)
provider("puppet_remote_file", extends = "remote_file", extra = _OPTIONS, actions = _FILE_ACTIONS, doc = _DOC)
provider("puppet_directory", extends = "directory", extra = _OPTIONS, actions = {"create": _create_directory}, doc = _DOC)
provider("puppet_link", extends = "link", extra = _OPTIONS, actions = {"create": _create_link}, doc = _DOC)
