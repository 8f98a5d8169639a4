_KEY_LINE = re.compile(r"(?:.+\s)?(?:ssh|ecdsa|sk)-\S+\s+(AAAA\S+)\s*(.*?)\s*")

def _home(ctx, name):
    """Returns a user's home, or None if there is no such user. Only one that is not local costs a process."""
    for line in (ctx.read("/etc/passwd") or "").splitlines():
        if line.startswith(name + ":"):
            return line.split(":")[5]
    found = ctx.query(["getent", "passwd", name])
    return found.stdout.split(":")[5] if found.ok else None

def _is_unwanted(r, line):
    found = _KEY_LINE.fullmatch(line.strip())
    if not found or line.lstrip().startswith("#"):
        return False
    key, comment = found.groups()
    return comment not in r.keep if r.keep != None else comment == r.comment and key != r.unless_key

def _purge(ctx, r):
    where = r.file
    if where.startswith("~/"):
        home = _home(ctx, r.user)
        where = home and path.join(home, where[2:])
    lines = (where and ctx.read(where) or "").splitlines(True)
    kept = [line for line in lines if not _is_unwanted(r, line)]
    if kept != lines:
        ctx.change("remove keys from " + where, write = where, content = "".join(kept), manage_symlink_source = True)

provider("puppet_ssh_keys", provides = "puppet_ssh_keys", actions = {"purge": _purge}, doc = "Edits the file.")
