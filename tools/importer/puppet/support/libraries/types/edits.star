"""The types file_line, of stdlib, and ini_setting and ini_subsetting, of inifile."""

load(
    "//libraries/types/attributes.star",
    "by_name",
    "find_file",
    "get",
    "get_choice",
    "get_flag",
    "get_int",
    "get_path",
    "given",
    "is_present",
    "not_ported",
    "required",
    "secrecy",
)

def _path(r):
    required(r, "path")
    return get_path(r, "path")

def _declare_line(r, catalog):
    if get(r, "encoding", "UTF-8").upper() != "UTF-8":
        return not_ported(r, "the encoding " + get(r, "encoding"))
    properties = secrecy(r) | {"path": _path(r), "multiple": get_flag(r, "multiple")}
    if not is_present(r):
        by_match = get_flag(r, "match_for_absence") and "match" in r["attrs"]
        which = {"match": get(r, "match")} if by_match else {"line": required(r, "line")}
        return {"steps": [puppet_line(r["title"], action = "delete", **(properties | which))]}
    return {"steps": [puppet_line(
        r["title"],
        line = required(r, "line"),
        match = get(r, "match"),
        after = get(r, "after"),
        replace = get_flag(r, "replace", True),
        replace_all = get_flag(r, "replace_all_matches_not_matching_line"),
        append = get_flag(r, "append_on_no_match", True),
        **properties
    )]}

def _stripped(value):
    return value.strip() if type(value) == "string" else value

def _setting(r):
    return secrecy(r) | given(
        path = _path(r),
        section = get(r, "section"),
        setting = _stripped(get(r, "setting")),
        separator = get(r, "key_val_separator"),
        action = "create" if is_present(r) else "delete",
    )

def _declare_setting(r, catalog):
    properties = _setting(r) | given(
        value = _stripped(get(r, "value")),
        section_prefix = get(r, "section_prefix"),
        section_suffix = get(r, "section_suffix"),
        indent_char = get(r, "indent_char"),
        indent_width = get_int(r, "indent_width"),
        add_section = get_flag(r, "force_new_section_creation", True),
    )
    if not get_flag(r, "refreshonly"):
        return {"steps": [puppet_ini(r["title"], **properties)], "relays": True}
    step = puppet_ini(r["title"], **(properties | {"action": "nothing"}))
    return {"steps": [step], "refresh": [(step, properties["action"])], "relays": True}

def _declare_subsetting(r, catalog):
    required(r, "setting")
    item = given(
        name = required(r, "subsetting"),
        value = get(r, "value"),
        separator = get(r, "subsetting_separator", " "),
        joiner = get(r, "subsetting_key_val_separator", ""),
        quote = get_choice(r, "quote_char", ["", "'", '"'], ""),
        exact = get_flag(r, "use_exact_match"),
        insert = get_choice(r, "insert_type", ["start", "end", "before", "after", "index"], "end"),
        at = get(r, "insert_value"),
    )
    return {"steps": [puppet_ini("item " + r["title"], item = item, **_setting(r))]}

_INI_ATTRIBUTES = ["name", "ensure", "key_val_separator", "path", "provider", "section", "setting", "show_diff", "value"]

EDIT_TYPES = {
    "file_line": {
        "attributes": [
            "name",
            "ensure",
            "after",
            "append_on_no_match",
            "encoding",
            "line",
            "match",
            "match_for_absence",
            "multiple",
            "path",
            "provider",
            "replace",
            "replace_all_matches_not_matching_line",
        ],
        "names": by_name,
        "requires": lambda r, catalog: [find_file(catalog, get(r, "path"))],
        "declare": _declare_line,
    },
    "ini_setting": {
        "attributes": _INI_ATTRIBUTES + [
            "force_new_section_creation",
            "indent_char",
            "indent_width",
            "refreshonly",
            "section_prefix",
            "section_suffix",
        ],
        "names": by_name,
        "requires": lambda r, catalog: [find_file(catalog, path.dirname(_path(r)))],
        "declare": _declare_setting,
    },
    "ini_subsetting": {
        "attributes": _INI_ATTRIBUTES + [
            "delete_if_empty",
            "insert_type",
            "insert_value",
            "quote_char",
            "subsetting",
            "subsetting_key_val_separator",
            "subsetting_separator",
            "use_exact_match",
        ],
        "names": by_name,
        "declare": _declare_subsetting,
    },
}
