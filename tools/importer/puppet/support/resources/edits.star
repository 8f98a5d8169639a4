resource_type(
    "puppet_line",
    doc = "Keeps a line in a file, by the rules of stdlib's file_line. New code is better off with `line`.",
    props = {
        "path": prop("path", required = True, doc = "The file."),
        "line": prop("string", required = ["create"], doc = "The line."),
        "match": prop("string", doc = "A regular expression for the lines that it takes the place of, or that are deleted."),
        "after": prop("string", doc = "A regular expression for the line that a new one follows."),
        "multiple": prop("bool", default = False, doc = "Lets several lines match."),
        "replace": prop("bool", default = True, doc = "If false, a line that matches will do as it is."),
        "replace_all": prop("bool", default = False, doc = "Replaces what matches even if the line is there already."),
        "append": prop("bool", default = True, doc = "If false, the line is not added when nothing matches."),
        "may_be_missing": prop("bool", default = False, doc = "Takes a missing file for an empty one."),
    },
    actions = {"create": "Puts the line there.", "delete": "Removes it."},
    manages = lambda r: {"key": {r.path: r.name}},
)

resource_type(
    "puppet_ini",
    doc = "Keeps a setting in an INI file, by the rules of the module inifile. New code is better off with `setting`.",
    props = {
        "path": prop("path", required = True, doc = "The file, which is made if need be."),
        "section": prop("string", default = "", doc = "The section. If unset, what comes before the first."),
        "setting": prop("string", doc = "The setting. If unset, only the section is made."),
        "value": prop("string", doc = "Its value. If unset, any will do."),
        "item": prop("dict", doc = "In place of `value`, one item of a value that is a list, as for ini_subsetting."),
        "separator": prop("string", default = " = ", doc = "What stands between a setting and its value."),
        "section_prefix": prop("string", default = "[", doc = "What stands before a section's name."),
        "section_suffix": prop("string", default = "]", doc = "What stands after it."),
        "indent_char": prop("string", default = " ", doc = "What a new line is indented with."),
        "indent_width": prop("int", doc = "By how many. If unset, as little as any other setting of the section."),
        "add_section": prop("bool", default = True, doc = "If false, nothing is done unless the section is there."),
    },
    actions = {"create": "Sets it.", "delete": "Removes it, and a section that it leaves empty."},
    manages = lambda r: {"key": {r.path: r.name}},
)
