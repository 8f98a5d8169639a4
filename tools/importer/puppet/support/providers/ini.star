load("//libraries/types/lines.star", "split_lines", "write_lines")

def _section(r, lines):
    """Returns the indexes of the lines under the resource's heading, as a range, or None if there is no such heading."""
    heading = re.compile(r"\s*%s(.*)%s\s*" % (re.escape(r.section_prefix), re.escape(r.section_suffix)))
    start, end = (0, len(lines)) if r.section == "" else (None, None)
    for i, line in enumerate(lines):
        found = heading.fullmatch(line)
        if found and found.group(1) == r.section:
            start, end = i + 1, len(lines)
        elif found and start != None:
            end = min(end, i)
    return None if start == None else range(start, end)

def _settings(r, lines, section, commented = False):
    """Returns the section's settings by index, each as its indent, name, separator and value."""
    separator = re.escape(r.separator.strip() or " ")
    name = r"[#;]+\s*(.*?[^\s%s])" if commented else r"([^#;\s]|[^#;\s].*?[^\s%s])"
    pattern = re.compile(r"(\s*)%s(\s*%s[ \t]*)(.*)" % (name % separator, separator))
    matches = {i: pattern.fullmatch(lines[i]) for i in section}
    return {i: match.groups() for i, match in matches.items() if match}

def _own(r, settings):
    return [i for i, (_, name, _, _) in settings.items() if name == r.setting]

def _value(r, lines):
    """Returns the setting's value, or None."""
    settings = _settings(r, lines, _section(r, lines) or [])
    own = _own(r, settings)
    return settings[own[-1]][3] if own else None

def _with_value(r, lines, value):
    lines = list(lines)
    if _section(r, lines) == None:
        lines += ([""] if lines else []) + [r.section_prefix + r.section + r.section_suffix]
    if r.setting == None:
        return lines
    section = _section(r, lines)
    settings = _settings(r, lines, section)
    for i in _own(r, settings):
        lines[i] = "".join(settings[i][:3]) + value
    if _own(r, settings):
        return lines

    width = r.indent_width if r.indent_width != None else min([len(parts[0]) for parts in settings.values()] or [0])
    new = [r.indent_char * width + r.setting + r.separator + value]

    # It follows its commented-out self, or else the section's last line that is not blank.
    above = _own(r, _settings(r, lines, section, commented = True))[:1] or [i for i in section if lines[i].strip()][-1:]
    if above:
        at = above[0] + 1
    elif r.section == "":
        at = 0
        new += [""] if lines and not section else []
    else:
        at = section[0] if section else _heading_end(r, lines)
    return lines[:at] + new + lines[at:]

def _heading_end(r, lines):
    """Returns where an empty section's lines would start."""
    heading = r.section_prefix + r.section + r.section_suffix
    return [i + 1 for i, line in enumerate(lines) if line.strip() == heading][-1]

def _without_setting(r, lines):
    section = _section(r, lines) or []
    own = _own(r, _settings(r, lines, section))
    if own and len(own) == len(section) and r.section != "":
        own.append(section[0] - 1)
    return [line for i, line in enumerate(lines) if i not in own]

def _items(item, value):
    """Returns the quote around a value that is a list, and its items."""
    quote = item["quote"]
    if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
        quote, value = value[0], value[1:-1]
    return quote, [each.strip() for each in re.findall(r"[^%s]+" % re.escape(item["separator"]), value)]

def _places(item, items, name):
    if item["exact"]:
        return [i for i, each in enumerate(items) if each == name]
    return [i for i, each in enumerate(items) if each.startswith(name + item["joiner"])]

def _with_item(item, items):
    new = item["name"] + item["joiner"] + item.get("value", "")
    own = _places(item, items, item["name"])
    if own:
        return [new if i in own and "value" in item else each for i, each in enumerate(items)]
    at = 0 if item["insert"] == "start" else len(items)
    if item["insert"] == "index":
        at = int(item.get("at", "0"))
    elif item["insert"] in ("before", "after") and _places(item, items, item["at"]):
        at = _places(item, items, item["at"])[0] + (1 if item["insert"] == "after" else 0)
    return items[:at] + [new] + items[at:]

def _edit_item(r, lines):
    quote, items = _items(r.item, _value(r, lines) or "")
    if r.action == "create":
        wanted = _with_item(r.item, items)
    else:
        wanted = [each for i, each in enumerate(items) if i not in _places(r.item, items, r.item["name"])]
    if wanted == items:
        return lines
    if not wanted and not quote:
        return _without_setting(r, lines)
    return _with_value(r, lines, quote + r.item["separator"].join(wanted) + quote)

def _edited(r, lines):
    if r.item:
        return _edit_item(r, lines)
    if r.action == "delete":
        return _without_setting(r, lines)
    if not r.add_section and _section(r, lines) == None:
        return lines
    have = _value(r, lines)
    if have != None and r.value in (None, have):
        return lines
    return _with_value(r, lines, r.value or "")

def _edit(ctx, r):
    lines = split_lines(ctx.read(r.path) or "")
    wanted = _edited(r, lines)
    if wanted != lines:
        write_lines(ctx, r.path, wanted)

provider("puppet_ini", provides = "puppet_ini", actions = {"create": _edit, "delete": _edit}, doc = "Edits the file.")
