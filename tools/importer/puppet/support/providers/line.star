load("//libraries/types/lines.star", "split_lines", "write_lines")

# What Ruby's regular expressions have and RE2's lack: look-around, atomic groups, back-references and the like.
_BEYOND_RE2 = re.compile(r"\(\?(<?[=!]|>|x)|\\[1-9ZKR]|[*+?]\+")

def _matching(ctx, pattern, lines):
    """Returns the indexes of the lines that match. As in Ruby, the pattern may take in a line's newline."""
    if _BEYOND_RE2.search(pattern):
        found = ctx.query(["grep", "-naP", "-e", pattern], input = "".join([line + "\n" for line in lines]))
        if found.exit > 1:
            fail("Cannot use the pattern %r: %s" % (pattern, found.stderr.strip()))
        return [int(line.partition(":")[0]) - 1 for line in split_lines(found.stdout)]
    compiled = re.compile(pattern, re.M)
    matches = [compiled.search(line + "\n") for line in lines]
    return [i for i, match in enumerate(matches) if match and match.start() <= len(lines[i])]

def _only_one(r, pattern, indexes):
    if len(indexes) > 1 and not r.multiple:
        fail("%d lines of %s match %r. Make it match one, or set multiple." % (len(indexes), r.path, pattern))
    return indexes

def _read(ctx, r):
    return split_lines(ctx.read(r.path, required = not r.may_be_missing) or "")

def _is_line(r, line):
    return line.removesuffix("\r") == r.line

def _with_line(ctx, r, lines):
    """Returns the lines that the file should have."""
    there = any([_is_line(r, line) for line in lines])
    if "\n" in r.line:  # Puppet would add these again in every run
        there = "\n" + r.line.removesuffix("\n") + "\n" in "\n" + "\n".join(lines) + "\n"
    matches = _matching(ctx, r.match, lines) if r.match != None else []
    others = [i for i in matches if not _is_line(r, lines[i])]
    if there and not (r.replace_all and others):
        return lines
    new = r.line.removesuffix("\n")
    if matches:
        if not r.replace:
            return lines
        _only_one(r, r.match, others)
        return [new if i in matches else line for i, line in enumerate(lines)]
    if r.match != None and not r.append:
        return lines

    anchors = _matching(ctx, r.after, lines) if r.after != None else []
    anchors = anchors[:1] if r.match != None else _only_one(r, r.after, anchors)
    if not anchors:
        return lines + [new]
    return [each for i, line in enumerate(lines) for each in ([line, new] if i in anchors else [line])]

def _create(ctx, r):
    lines = _read(ctx, r)
    wanted = _with_line(ctx, r, lines)
    if wanted != lines:
        write_lines(ctx, r.path, wanted)

def _delete(ctx, r):
    lines = _read(ctx, r)
    if r.match != None:
        unwanted = _only_one(r, r.match, _matching(ctx, r.match, lines))
    else:
        unwanted = [i for i, line in enumerate(lines) if _is_line(r, line)]
    if unwanted:
        write_lines(ctx, r.path, [line for i, line in enumerate(lines) if i not in unwanted])

provider("puppet_line", provides = "puppet_line", actions = {"create": _create, "delete": _delete}, doc = "Edits the file.")
