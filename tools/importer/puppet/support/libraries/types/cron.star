"""The type cron. The built-in one takes over the entry that Puppet wrote under the same name."""

load(
    "//libraries/types/attributes.star",
    "by_name",
    "find_account",
    "get",
    "get_list",
    "invalid",
    "is_present",
    "name_of",
    "not_ported",
    "secrecy",
)

_FIELDS = {"minute": "minute", "hour": "hour", "monthday": "day", "month": "month", "weekday": "weekday"}

def _field(values):
    """Returns a field of the schedule. cron knows only three letters of a name."""
    if values[0] in ("absent", "*"):
        return "*"
    return ",".join([value[:3].lower() if value.isalpha() else value for value in values])

def _shell_command(command):
    """Puppet writes a command as it is, and so cron ends it at a bare "%" and feeds it the rest."""
    if type(command) != "string":
        return command
    parts = [""]
    for token in re.findall(r"(?s)\\.|.", command.strip()):
        if token == "%":
            parts.append("")
        else:
            parts[-1] += "%" if token == "\\%" else token
    if len(parts) == 1:
        return parts[0]
    lines = parts[1:-1] if parts[-1] == "" else parts[1:]
    feed = " ".join(["printf '%s\\n'"] + [shell_quote(line) for line in lines]) if lines else "true"
    return "%s | sh -c %s" % (feed, shell_quote(parts[0]))

def _environment(r):
    environment = {}
    for setting in get_list(r, "environment"):
        if setting == "absent":
            continue
        found = re.fullmatch(r"""\s*(\w+)\s*=\s*(?:"(.*)"|'(.*)'|(.*?))\s*""", setting)
        if not found:
            invalid(r, "each of environment must be NAME=VALUE")
        environment[found.group(1)] = found.group(2) or found.group(3) or found.group(4) or ""
    return environment

def _declare(r, catalog):
    job = secrecy(r) | {"cron_name": name_of(r), "user": get(r, "user", get(r, "target", "root"))}
    if not is_present(r):
        return {"steps": [cron(r["title"], action = "delete", **job)]}
    if "command" not in r["attrs"]:
        return not_ported(r, "no command, and so changes a job that something else has made")
    for attribute, field in _FIELDS.items():
        if get_list(r, attribute):
            job[field] = _field(get_list(r, attribute))
    if get(r, "special", "absent") != "absent":
        job["time"] = get(r, "special")
    return {"steps": [cron(r["title"], command = _shell_command(get(r, "command")), environment = _environment(r) or None, **job)]}

CRON_TYPES = {
    "cron": {
        "attributes": list(_FIELDS) + ["name", "ensure", "command", "environment", "provider", "special", "target", "user"],
        "names": by_name,
        "requires": lambda r, catalog: [find_account(catalog, "user", get(r, "user"))],
        "declare": _declare,
    },
}
