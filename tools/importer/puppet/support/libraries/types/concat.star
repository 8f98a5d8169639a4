"""The module concat. Its fragments are joined while compiling, so the plan has one file with all of the content."""

load("//libraries/templates.star", "module_file")
load(
    "//libraries/types/attributes.star",
    "NO_STEPS",
    "by_name",
    "get",
    "get_choice",
    "get_flag",
    "get_list",
    "invalid",
    "is_present",
    "name_of",
    "not_ported",
)
load(
    "//libraries/types/file.star",
    "SELINUX_ATTRIBUTES",
    "deleted_file",
    "file_requires",
    "parse_source",
    "path_of",
    "regular_file",
    "selinux_steps",
)

_WARNING = "# This file is managed by Puppet. DO NOT EDIT.\n"

def _tag_for(name):
    """Returns the tag by which the module ties a fragment to its file."""
    return re.sub(r"[\\/:~\s+*()@]", "_", name)

def _fragments_by_key(catalog):
    state = run_state()
    if "puppet fragments" not in state:
        index = {}
        for fragment in catalog["all"]("concat::fragment") + catalog["all"]("concat_fragment"):
            target = get(fragment, "target")
            keys = [("target", target)]
            if fragment["type"] == "concat::fragment":
                keys.append(("tag", _tag_for(target or "").lower()))
            elif target == None:
                keys += [("tag", tag.lower()) for tag in fragment["tags"]]
            for key in keys:
                index.setdefault(key, []).append(fragment)
        state["puppet fragments"] = index
    return state["puppet fragments"]

def _fragments(r, catalog):
    """Returns the file's fragments, in order."""
    tags = [_tag_for(name_of(r))] if r["type"] == "concat" else r["tags"]
    keys = [("target", path_of(r)), ("target", name_of(r))] + [("tag", tag.lower()) for tag in tags]
    index = _fragments_by_key(catalog)
    found = {name_of(fragment): fragment for key in keys for fragment in index.get(key, [])}.values()

    warning = r["attrs"].get("warn", False)
    if warning != False:
        attrs = {"content": _WARNING if warning == True else warning, "order": "0"}
        found.append({"type": "concat_fragment", "title": name_of(r) + "_header", "attrs": attrs, "sensitive": False})

    by_number = get_choice(r, "order", ["alpha", "numeric"], "alpha" if r["type"] == "concat" else "numeric") == "numeric"

    def rank(fragment):
        parts = [get(fragment, "order", "10"), name_of(fragment)]
        return [(0, int(part, 10), "") if by_number and part.isdigit() else (1, 0, part) for part in parts]

    return sorted(found, key = rank)

def _piece(fragment, ensure_newline):
    """Returns a fragment's text, or its sources on the machine, or None if they cannot be translated."""
    content = get(fragment, "content")
    sources = [parse_source(source) for source in get_list(fragment, "source")]
    if sources and all([kind == "machine" for kind, _ in sources]):
        return {"sources": [name for _, name in sources], "ensure_newline": ensure_newline}
    for kind, name in sources:
        if kind != "module":
            return None
        content = module_file(name)
        if content != None:
            break
    if type(content) == "NoneType":
        invalid(fragment, "none of its sources exists: " + ", ".join(get_list(fragment, "source")))
    if ensure_newline and (type(content) != "string" or not content.endswith("\n")):
        content += "\n"
    return {"text": content}

def _declare(r, catalog):
    where = path_of(r)
    if not is_present(r):
        return {"steps": [deleted_file(r | {"attrs": {"path": where}}, {})]}
    if get(r, "format", "plain") != "plain":
        return not_ported(r, "the format " + get(r, "format"))

    fragments = _fragments(r, catalog)
    pieces = [_piece(fragment, get_flag(r, "ensure_newline")) for fragment in fragments]
    for fragment, piece in zip(fragments, pieces):
        if not piece:
            return not_ported(fragment, "the source " + ", ".join(get_list(fragment, "source")))

    defaults = {"mode": "0644"} if r["type"] == "concat" else {}
    whole = r | {
        "attrs": defaults | r["attrs"] | {"force": False},  # concat's own force is about merging
        "sensitive": r["sensitive"] or any([fragment["sensitive"] for fragment in fragments]),
    }
    if all(["text" in piece for piece in pieces]):
        step = regular_file(whole, where, {}, content = "".join([piece["text"] for piece in pieces]))
    else:
        step = regular_file(whole, where, {"pieces": pieces})
    return {"steps": [step] + selinux_steps(r, where)}

def _declare_fragment(r, catalog):
    if ("content" in r["attrs"]) == ("source" in r["attrs"]):
        invalid(r, "it needs either content or source")
    if r["type"] == "concat::fragment" and "target" not in r["attrs"]:
        invalid(r, "it needs a target")
    if re.search(r"[:\n/]", get(r, "order", "")):
        invalid(r, "order cannot hold a slash, a colon or a line break")
    return NO_STEPS

_FILE = {
    "attributes": SELINUX_ATTRIBUTES + [
        "name",
        "ensure",
        "path",
        "owner",
        "group",
        "mode",
        "show_diff",
        "backup",
        "replace",
        "order",
        "ensure_newline",
        "validate_cmd",
        "format",
        "force",
    ],
    "names": lambda r: [path_of(r)],
    "requires": lambda r, catalog: file_requires(r | {"attrs": r["attrs"] | {"ensure": "file"}}, catalog),
    "declare": _declare,
}

_FRAGMENT = {"attributes": ["name", "target", "content", "source", "order"], "names": by_name, "declare": _declare_fragment}

CONCAT_TYPES = {
    "concat": _FILE | {"attributes": _FILE["attributes"] + ["warn"]},
    "concat_file": _FILE,
    "concat::fragment": _FRAGMENT,
    "concat_fragment": _FRAGMENT,
}
