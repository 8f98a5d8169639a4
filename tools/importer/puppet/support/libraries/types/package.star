"""The type package."""

load(
    "//libraries/types/attributes.star",
    "find_file",
    "first_given",
    "get",
    "get_choice",
    "get_flag",
    "given",
    "listed",
    "name_of",
    "not_ported",
    "secrecy",
    "text",
)

_LANGUAGES = {"gem": "gem", "pip": "pip", "pip2": "pip", "pip3": "pip"}

# The provider of the built-in package for each of Puppet's that is a system's own.
_MANAGERS = {
    "apt": "apt",
    "aptitude": "apt",
    "yum": "dnf",
    "dnf": "dnf",
    "zypper": "zypper",
    "pacman": "pacman",
    "apk": "apk",
    "portage": "gentoo",
    "sun": "sun",
}

_ACTIONS = {
    "present": "install",
    "installed": "install",
    "true": "install",
    "held": "install",
    "latest": "upgrade",
    "absent": "remove",
    "false": "remove",
    "purged": "purge",
}

def _names(r):
    """A gem may have the name of one of the system's packages."""
    if get(r, "provider") in _LANGUAGES:
        return ["%s (%s)" % (name_of(r), get(r, "command", get(r, "provider")))]
    return [name_of(r)]

def _options(r, name):
    options = []
    for option in listed(r["attrs"].get(name)):
        if type(option) == "dict":
            options += [key + "=" + text(option[key]) for key in sorted(option)]
        else:
            options.append(text(option))
    return options

def _is_debian(r):
    provider = get(r, "provider")
    return provider in ("apt", "aptitude", "dpkg") or provider == None and facts["os"]["family"] == "Debian"

def _untranslated(r, version):
    provider = get(r, "provider")
    if provider not in (None, "dpkg", "rpm") and provider not in _LANGUAGES and provider not in _MANAGERS:
        return "the provider " + provider
    if version != None and (version == "disabled" or re.search(r"\A[<>=~]|[\s*]", version)):
        return "ensure = %r" % version
    if get_flag(r, "reinstall_on_refresh") and provider == "portage":  # no other provider heeds it
        return "reinstall_on_refresh"
    if provider in ("portage", "sun"):
        return first_given(r, ["package_settings", "adminfile", "responsefile"])
    return None

def _language_package(r, properties):
    provider, command = get(r, "provider"), get(r, "command")
    properties |= given(source = get(r, "source"))
    if provider == "gem":
        return gem_package(r["title"], **(properties | given(gem_binary = command)))
    python = {"pip": "python3", "pip2": "python2", "pip3": "python3"}[provider]
    if command != None:  # a pip serves the Python beside it
        python = path.join(path.dirname(command), path.basename(command).replace("pip", "python", 1))
    return pip_package(r["title"], python = python, **properties)

def _from_file(r, action, version, properties):
    """Has the package come from its source, which Puppet reads only when it has something to install."""
    source, name = get(r, "source"), shell_quote(name_of(r))
    guard = {}
    if action == "install" and version == None and _is_debian(r):
        guard["not_if"] = "dpkg-query -W -f '${db:Status-Status}' -- %s | grep -qx installed" % name
    elif action == "install" and version == None and facts["os"]["family"] in ("RedHat", "Suse"):
        guard["not_if"] = "rpm -q -- " + name
    if re.match(r"https?://", source):
        copy = "%s/puppet-%s-%s" % (cache_dir, sha256(source)[:16], path.basename(source.partition("?")[0]))
        remote_file(copy, source = source, **guard)
        source = copy
    return properties | guard | {"source": source.removeprefix("file://")}

def _system_package(r, action, version, properties):
    provider = get(r, "provider")
    if "source" in r["attrs"] and action in ("install", "upgrade"):
        properties = _from_file(r, action, version, properties)
    if get(r, "configfiles") == "replace" and _is_debian(r):
        properties["overwrite_config_files"] = True
    if provider == "dpkg":
        return dpkg_package(r["title"], **properties)
    if provider == "rpm":
        return rpm_package(r["title"], **properties)

    # Puppet lets the package manager remove what is in the way, except that yum's "absent" is rpm's.
    if _is_debian(r) or action != "remove":
        properties["allow_removal"] = True
    mark = "hold" if get(r, "ensure") == "held" else get_choice(r, "mark", ["hold", "none"])
    if _is_debian(r) and mark == "hold":
        properties["action"] = [action, "lock"]
        properties["options"] = properties.get("options", []) + ["--allow-change-held-packages"]
    elif _is_debian(r) and mark == "none":
        properties["action"] = ["unlock", action]
    return package(r["title"], **(properties | given(provider = _MANAGERS.get(provider))))

def _declare(r, catalog):
    ensure = get(r, "ensure", "installed")
    action = _ACTIONS.get(ensure, "install")
    version = None if ensure in _ACTIONS else ensure
    untranslated = _untranslated(r, version)
    if untranslated:
        return not_ported(r, untranslated)

    options = _options(r, "install_options" if action in ("install", "upgrade") else "uninstall_options")
    properties = secrecy(r) | given(action = action, package_name = name_of(r), version = version, options = options or None)
    if get(r, "provider") in _LANGUAGES:
        return {"steps": [_language_package(r, properties)], "relays": True}
    if "responsefile" in r["attrs"] and _is_debian(r):
        answers = get(r, "responsefile")
        command = ["debconf-set-selections", answers]
        preseed = execute("preseed " + r["title"], command = command, action = "nothing", only_if = exists(answers))
        properties["notifies"] = [("run", preseed, "before")]
    return {"steps": [_system_package(r, action, version, properties)], "relays": True}

PACKAGE_TYPES = {
    "package": {
        "attributes": [
            "name",
            "command",
            "provider",
            "ensure",
            "adminfile",
            "allow_virtual",
            "allowcdrom",
            "category",
            "configfiles",
            "description",
            "enable_only",
            "flavor",
            "install_only",
            "install_options",
            "instance",
            "mark",
            "package_settings",
            "platform",
            "reinstall_on_refresh",
            "responsefile",
            "root",
            "source",
            "status",
            "uninstall_options",
            "vendor",
        ],
        "names": _names,
        "requires": lambda r, catalog: [find_file(catalog, get(r, name)) for name in ("responsefile", "adminfile", "source")],
        "declare": _declare,
    },
}
