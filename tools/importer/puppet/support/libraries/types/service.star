"""The type service."""

load(
    "//libraries/types/attributes.star",
    "by_name",
    "first_given",
    "get",
    "get_choice",
    "get_flag",
    "given",
    "name_of",
    "not_ported",
    "secrecy",
)

# simmer's provider for each of Puppet's. With base, the resource's own commands do all of the work.
_PROVIDERS = {"systemd": "systemd", "base": "systemd", "debian": "sysv", "init": "sysv", "redhat": "sysv", "openrc": "openrc"}

def _manager(provider):
    """Returns base, or the provider that simmer will use."""
    if provider != None:
        return "base" if provider == "base" else _PROVIDERS[provider]
    running = facts.get("service_provider", "none")
    usual = {"Devuan": "sysv", "Alpine": "openrc", "Gentoo": "openrc"}.get(facts["os"]["name"], "systemd")
    return usual if running == "none" else running

def _commands(r, manager):
    """Returns the commands that the resource gives, and those that Puppet would use where simmer's own differ."""
    commands = {verb: get(r, verb) for verb in ("start", "stop", "restart", "status")}
    pattern = shell_quote(get(r, "pattern", get(r, "binary", name_of(r))))
    fallbacks = {}
    if manager == "systemd" and "start" in r["attrs"] and "stop" in r["attrs"]:
        fallbacks["restart"] = "systemctl restart -- " + shell_quote(name_of(r))
    if manager == "base":
        fallbacks = {"start": get(r, "binary"), "stop": "exec pkill --oldest --full -- " + pattern}
    if manager == "base" or manager != "systemd" and not get_flag(r, "hasstatus", True):
        fallbacks["status"] = "exec pgrep --full -- " + pattern
    return {verb + "_command": command for verb, command in (fallbacks | given(**commands)).items()}

def _actions(r, manager):
    ensure = get_choice(r, "ensure", ["running", "true", "stopped", "false"])
    enable = get_choice(r, "enable", ["true", "false", "mask"])
    actions = {"running": ["start"], "true": ["start"], "stopped": ["stop"], "false": ["stop"]}.get(ensure, [])
    if manager != "base":  # which knows nothing of booting
        actions += {"true": ["enable"], "false": ["disable"], "mask": ["disable", "mask"]}.get(enable, [])
    if manager == "systemd" and enable != "mask" and ("start" in actions or "enable" in actions):
        actions.insert(0, "unmask")
    return actions or ["nothing"]

def _declare(r, catalog):
    provider = get(r, "provider")
    foreign = first_given(r, ["flags", "logonaccount", "logonpassword", "manifest"])
    if foreign and facts["kernel"] != "Linux":  # on Linux, Puppet ignores them too
        return not_ported(r, foreign)
    if provider != None and provider not in _PROVIDERS:
        return not_ported(r, "the provider " + provider)
    if provider == "init" and "path" in r["attrs"]:
        return not_ported(r, "a path for its init script")

    manager = _manager(provider)
    properties = _commands(r, manager) | secrecy(r) | given(provider = _PROVIDERS.get(provider))
    if manager not in ("systemd", "base") and not get_flag(r, "hasrestart"):
        properties["supports"] = {"restart": False}
    if manager == "base":  # whose name may be any text, since nothing is asked about it
        properties["service_name"] = "_".join(name_of(r).split())
    actions = _actions(r, manager)
    step = service(name_of(r), action = actions, **properties)
    return {"steps": [step], "refresh": [] if "stop" in actions else [(step, "try_restart")], "relays": True}

SERVICE_TYPES = {
    "service": {
        "attributes": [
            "name",
            "ensure",
            "binary",
            "control",
            "enable",
            "flags",
            "hasrestart",
            "hasstatus",
            "logonaccount",
            "logonpassword",
            "manifest",
            "path",
            "pattern",
            "provider",
            "restart",
            "start",
            "status",
            "stop",
            "timeout",
        ],
        "names": by_name,
        "declare": _declare,
    },
}
