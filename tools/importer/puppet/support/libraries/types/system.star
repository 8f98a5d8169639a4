"""The types host, mount, mailalias, tidy and notify, and those that manage nothing."""

load(
    "//libraries/types/attributes.star",
    "NO_STEPS",
    "by_name",
    "clean_path",
    "files_below",
    "find_file",
    "get",
    "get_choice",
    "get_flag",
    "get_int",
    "get_list",
    "get_path",
    "given",
    "invalid",
    "is_present",
    "name_of",
    "not_ported",
    "parents",
)

_MOUNT_ACTIONS = {
    "mounted": ["mount", "enable"],
    "unmounted": ["umount", "enable"],
    "present": ["enable"],
    "defined": ["enable"],
    "absent": ["umount", "disable"],
}
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_BYTES = {"b": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}

def _declare_host(r, catalog):
    entry = given(hostname = name_of(r), path = get_path(r, "target"))
    if not is_present(r):
        return {"steps": [hosts_entry(r["title"], action = "delete", **entry)]}
    if "ip" not in r["attrs"]:
        return not_ported(r, "no ip, and so changes an entry that something else has made")
    if "host_aliases" in r["attrs"]:
        entry["aliases"] = get_list(r, "host_aliases")
    return {"steps": [hosts_entry(r["title"], ip_address = get(r, "ip"), comment = get(r, "comment"), **entry)]}

def _mount_point(r):
    return clean_path(name_of(r)) if name_of(r).startswith("/") else name_of(r)

def _mount_requires(r, catalog):
    return [catalog["find"]("mount", folder) for folder in parents(_mount_point(r))] if name_of(r).startswith("/") else []

def _declare_mount(r, catalog):
    ensure = get_choice(r, "ensure", list(_MOUNT_ACTIONS))
    if not name_of(r).startswith("/"):
        return not_ported(r, "a name that is no folder, as swap does")
    if get(r, "target", "/etc/fstab") != "/etc/fstab":
        return not_ported(r, "a target other than /etc/fstab")
    if ensure == "absent":
        return {"steps": [mount(_mount_point(r), action = _MOUNT_ACTIONS[ensure])], "relays": True}
    if ensure == None or "device" not in r["attrs"]:
        return not_ported(r, "no ensure or no device, and so changes an entry that something else has made")
    step = mount(
        _mount_point(r),
        action = _MOUNT_ACTIONS[ensure],
        device = get(r, "device"),
        fstype = get(r, "fstype"),
        options = get(r, "options"),
        dump = get_int(r, "dump", 0),
        pass_ = get_int(r, "pass", 0),
    )
    refresh = ["remount"] if get_flag(r, "remounts", True) else ["umount", "mount"] if ensure == "mounted" else []
    return {"steps": [step], "refresh": [(step, action) for action in refresh], "relays": True}

def _declare_mailalias(r, catalog):
    entry = {"path": get_path(r, "target", "/etc/aliases"), "match": "^%s\\s*:" % re.escape(name_of(r)), "multiple": True}
    name = "alias " + r["title"]
    if not is_present(r):
        return {"steps": [puppet_line(name, action = "delete", may_be_missing = True, **entry)]}
    recipients = ['"%s"' % to if re.search(r"[^-+\w@.]", to) else to for to in get_list(r, "recipient")]
    if bool(recipients) == ("file" in r["attrs"]):
        invalid(r, "it needs either recipient or file")
    line = name_of(r) + ": " + (",".join(recipients) or ":include: " + get_path(r, "file"))
    return {"steps": [puppet_line(name, line = line, may_be_missing = True, replace_all = True, **entry)]}

def _quantity(r, name, units, default_unit):
    """Returns an age or a size, such as 2w, in its least unit."""
    if name not in r["attrs"]:
        return None
    found = re.fullmatch(r"(\d+)([A-Za-z]?)\w*", get(r, name))
    unit = found and (found.group(2).lower() or default_unit)
    if unit not in units:
        invalid(r, "%s cannot be %r" % (name, get(r, name)))
    return int(found.group(1), 10) * units[unit]

def _declare_tidy(r, catalog):
    where, recurse = get_path(r, "path", name_of(r)), get(r, "recurse", "false")
    depth = 0 if recurse == "false" else None if recurse in ("true", "inf") else get_int(r, "recurse")
    if depth == 0 and get_list(r, "matches"):
        invalid(r, "matches needs recurse")
    return {"steps": [puppet_tidy(
        r["title"],
        folder = where,
        only_inside = bool(find_file(catalog, where) or files_below(catalog, where)),
        depth = depth,
        matches = get_list(r, "matches"),
        age = _quantity(r, "age", _SECONDS, "d"),
        size = _quantity(r, "size", _BYTES, "k"),
        time = get_choice(r, "type", ["atime", "mtime", "ctime"], "atime"),
        folders = get_flag(r, "rmdirs"),
    )]}

def _declare_notify(r, catalog):
    message = r["attrs"].get("message", name_of(r))
    message = ruby.str(message) if type(message) in ("list", "dict", "int", "float", "bool") else message
    shown = "Sensitive [value redacted]" if r["sensitive"] else message
    return {"steps": [log(r["title"], message = shown, provider = "puppet_notify")]}

def _declare_resources(r, catalog):
    return not_ported(r, "purge, which removes every %s that is not declared" % name_of(r)) if get_flag(r, "purge") else NO_STEPS

def _inert(*attributes):
    return {"attributes": ["name"] + list(attributes), "names": by_name, "declare": lambda r, catalog: NO_STEPS}

SYSTEM_TYPES = {
    "host": {
        "attributes": ["name", "ensure", "comment", "host_aliases", "ip", "provider", "target"],
        "names": by_name,
        "declare": _declare_host,
    },
    "mount": {
        "attributes": [
            "name",
            "ensure",
            "atboot",
            "blockdevice",
            "device",
            "dump",
            "fstype",
            "options",
            "pass",
            "provider",
            "remounts",
            "target",
        ],
        "names": lambda r: [_mount_point(r)],
        "requires": _mount_requires,
        "precedes": lambda r, catalog: files_below(catalog, _mount_point(r)).values() if _mount_point(r) != "/" else [],
        "declare": _declare_mount,
    },
    "mailalias": {
        "attributes": ["name", "ensure", "file", "provider", "recipient", "target"],
        "names": by_name,
        "declare": _declare_mailalias,
    },
    "tidy": {
        "attributes": ["path", "name", "age", "backup", "matches", "max_files", "recurse", "rmdirs", "size", "type"],
        "declare": _declare_tidy,
    },
    "notify": {"attributes": ["name", "message", "withpath"], "names": by_name, "declare": _declare_notify},
    "anchor": _inert() | {"declare": lambda r, catalog: {"steps": [], "relays": True}},
    "resources": _inert("purge", "unless_system_user", "unless_uid") | {"declare": _declare_resources},
    "filebucket": _inert("path", "port", "server"),
    "schedule": _inert("period", "periodmatch", "range", "repeat", "weekday"),
}
