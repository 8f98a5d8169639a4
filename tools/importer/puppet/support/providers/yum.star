load("//libraries/types/lines.star", "split_lines", "write_lines")

_FOLDER = "/etc/yum.repos.d"

def _find(ctx, name):
    """Returns the file that has a repository, its lines, and where the repository's own start and end."""
    files = [path.join(_FOLDER, each) for each in ctx.list(_FOLDER) or [] if each.endswith(".repo")]
    for where in files + ["/etc/yum.conf"]:
        lines = split_lines(ctx.read(where) or "")
        headings = [i for i, line in enumerate(lines) if line.startswith("[")] + [len(lines)]
        for start, end in zip(headings, headings[1:]):
            if lines[start].startswith("[%s]" % name):
                return where, lines, start, end
    where = "%s/%s.repo" % (_FOLDER, name)
    lines = split_lines(ctx.read(where) or "")
    return where, lines, len(lines), len(lines)

def _entries(lines):
    """Joins each line with the indented ones that continue it."""
    entries = []
    for line in lines:
        if entries and line.strip() and line[0] in " \t":
            entries[-1] += "\n" + line
        else:
            entries.append(line)
    return entries

def _with_setting(entries, name, value):
    own = [i for i, entry in enumerate(entries) if entry.partition("=")[0].strip() == name]
    if value == None:
        return [entry for i, entry in enumerate(entries) if i not in own]
    if own and entries[own[0]].partition("=")[2].strip() == value.strip():
        return entries
    at = own[0] if own else [i for i, entry in enumerate(entries) if entry.strip()][-1] + 1
    return entries[:at] + [name + "=" + value] + entries[at + len(own[:1]):]

def _create(ctx, r):
    where, lines, start, end = _find(ctx, r.name)
    entries = _entries(lines[start:end]) or ["[%s]" % r.name]
    for name, value in r.settings.items():
        entries = _with_setting(entries, name, value)
    if entries != _entries(lines[start:end]):
        write_lines(ctx, where, lines[:start] + entries + lines[end:])

def _delete(ctx, r):
    where, lines, start, end = _find(ctx, r.name)
    rest = lines[:start] + lines[end:]
    if start < end and rest:
        write_lines(ctx, where, rest)
    elif start < end:
        ctx.change("delete " + where, remove = where)

provider("puppet_yum_repository", provides = "puppet_yum_repository", actions = {"create": _create, "delete": _delete}, doc = "Edits the file.")
