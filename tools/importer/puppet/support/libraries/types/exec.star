"""The type exec."""

load(
    "//libraries/types/attributes.star",
    "find_account",
    "find_file",
    "get",
    "get_choice",
    "get_flag",
    "get_id",
    "get_int",
    "get_list",
    "get_path",
    "given",
    "invalid",
    "not_ported",
    "secrecy",
    "text",
)

_NO_TIME_LIMIT = "876000h"
_NOT_FOUND = 127

def _command(r):
    return r["attrs"].get("command", get(r, "name", r["title"]))

def _checks(r, name):
    """Returns the commands of onlyif or unless, each a string or a list of arguments."""
    checks = r["attrs"].get(name, [])
    return [check for check in checks if type(check) != "NoneType"] if type(checks) == "list" else [checks]

def _arguments(command):
    return [text(word) for word in command] if type(command) == "list" else text(command)

def _line(command):
    return " ".join([shell_quote(word) for word in _arguments(command)]) if type(command) == "list" else text(command)

def _requires(r, catalog):
    """The working folder, the programs that start a line of a command, and the user."""
    paths = [get(r, "cwd")]
    for command in [_command(r)] + _checks(r, "onlyif") + _checks(r, "unless"):
        line = command[0] if type(command) == "list" and command else command
        if type(line) == "string":
            paths += re.findall(r"(?m)^/\S+", line) + re.findall(r'(?m)^"([^"]+)"', line)
    return [find_file(catalog, where) for where in paths] + [find_account(catalog, "user", get_id(r, "user"))]

def _environment(r):
    # Puppet takes the first three away from every command, and its apt provider leaves the fourth to all of them.
    environment = {"HOME": None, "USER": None, "LOGNAME": None}
    if facts["os"]["family"] == "Debian":
        environment["DEBIAN_FRONTEND"] = "noninteractive"
    if get_list(r, "path"):
        environment["PATH"] = ":".join(get_list(r, "path"))
    for setting in get_list(r, "environment"):
        name, sets, value = setting.partition("=")
        if not sets:
            invalid(r, "each of environment must be NAME=VALUE")
        environment[name] = value
    return environment

def _guards(r):
    creates = [exists(where) for where in get_list(r, "creates")]
    unless = [_line(check) for check in _checks(r, "unless")]
    only_if = [_line(check) for check in _checks(r, "onlyif")]
    if creates:  # Puppet then runs no other check, and simmer would start with only_if
        return {"not_if": creates + unless + ["! (" + check + "\n)" for check in only_if]}
    return given(only_if = only_if or None, not_if = unless or None)

def _declare(r, catalog):
    if get(r, "provider", "posix") not in ("posix", "shell"):
        return not_ported(r, "the provider " + get(r, "provider"))
    if any([type(setting) != "string" for setting in get_list(r, "environment")]):
        return not_ported(r, "a secret in its environment, which must be given to execute as a dict")
    timeout = float(get(r, "timeout", "300"))
    shared = _guards(r) | secrecy(r) | given(
        cwd = get_path(r, "cwd"),
        user = get_id(r, "user"),
        group = get_id(r, "group"),
        umask = sprintf("%04o", int(get(r, "umask"), 8)) if "umask" in r["attrs"] else None,
        environment = _environment(r),
        timeout = timeout if timeout > 0 else _NO_TIME_LIMIT,
        live_stream = get_choice(r, "logoutput", ["true", "false", "on_failure"]) == "true",
    )
    own = {"action": "nothing" if get_flag(r, "refreshonly") else "run"}
    if get_list(r, "returns"):
        own["returns"] = [int(status, 10) for status in get_list(r, "returns")]
    if get_int(r, "tries", 1) > 1:
        own |= {"retries": get_int(r, "tries") - 1, "retry_delay": float(get(r, "try_sleep", "0"))}

    steps = [execute(r["title"], command = _arguments(_command(r)), **(shared | own))]
    if "refresh" in r["attrs"]:
        statuses = [status for status in range(256) if status != _NOT_FOUND]  # Puppet does not look at any other
        command = _arguments(r["attrs"]["refresh"])
        steps.append(execute(r["title"] + " (refresh)", command = command, action = "nothing", returns = statuses, **shared))
    return {"steps": steps, "refresh": [(steps[-1], "run")], "relays": True}

EXEC_TYPES = {
    "exec": {
        "attributes": [
            "command",
            "name",
            "creates",
            "cwd",
            "environment",
            "group",
            "logoutput",
            "onlyif",
            "path",
            "provider",
            "refresh",
            "refreshonly",
            "returns",
            "timeout",
            "tries",
            "try_sleep",
            "umask",
            "unless",
            "user",
        ],
        "names": lambda r: [_command(r)] if type(_command(r)) == "string" else [],
        "shares_names": True,
        "requires": _requires,
        "declare": _declare,
    },
}
