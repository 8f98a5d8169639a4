resource_type(
    "puppet_tidy",
    doc = "Removes old or large files, as Puppet's tidy does. What another resource manages stays.",
    props = {
        "folder": prop("string", required = True, doc = "Where to look. It may be one file."),
        "only_inside": prop("bool", default = False, doc = "Leaves that path itself."),
        "depth": prop("int", doc = "How many levels to go down. If unset, all."),
        "matches": prop("list", of = "string", default = [], doc = "Patterns, one of which a name must fit."),
        "age": prop("int", doc = "Removes what is at least this many seconds old."),
        "size": prop("int", doc = "Removes what has at least this many bytes, whatever its age."),
        "time": prop("string", default = "atime", one_of = ["atime", "mtime", "ctime"], doc = "Which time gives the age."),
        "folders": prop("bool", default = False, doc = "Removes a folder that fits too, with all that it holds."),
    },
    actions = {"purge": "Removes them."},
)
