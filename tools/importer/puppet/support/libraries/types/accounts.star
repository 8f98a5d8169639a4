"""The types user, group, ssh_authorized_key and sshkey."""

load(
    "//libraries/types/attributes.star",
    "by_name",
    "find_account",
    "first_given",
    "get",
    "get_choice",
    "get_flag",
    "get_id",
    "get_int",
    "get_list",
    "get_path",
    "given",
    "invalid",
    "is_present",
    "name_of",
    "not_ported",
    "required",
)

# Each with its option of chage, and its field of /etc/shadow.
_PASSWORD_AGES = {"password_min_age": ("-m", 4), "password_max_age": ("-M", 5), "password_warn_days": ("-W", 6)}
_USER_PROPERTIES = ["uid", "gid", "groups", "comment", "home", "shell", "password", "expiry"] + list(_PASSWORD_AGES)

# Puppet ignores these on Linux.
_OTHER_SYSTEMS = [
    "attribute_membership",
    "attributes",
    "auth_membership",
    "auths",
    "ia_load_module",
    "iterations",
    "key_membership",
    "keys",
    "loginclass",
    "profile_membership",
    "profiles",
    "project",
    "role_membership",
    "roles",
    "salt",
]

_KEY_TYPES = {
    "dsa": "ssh-dss",
    "rsa": "ssh-rsa",
    "ed25519": "ssh-ed25519",
    "ecdsa-sk": "sk-ecdsa-sha2-nistp256@openssh.com",
    "ed25519-sk": "sk-ssh-ed25519@openssh.com",
}

def _groups_by_id(catalog):
    state = run_state()
    if "puppet groups" not in state:
        state["puppet groups"] = {get_id(r, "gid"): r for r in reversed(catalog["all"]("group"))}
    return state["puppet groups"]

def _user_requires(r, catalog):
    gid = get_id(r, "gid")
    by_number = [_groups_by_id(catalog).get(gid)] if type(gid) == "int" else []
    return by_number + [find_account(catalog, "group", name) for name in [gid] + get_list(r, "groups")]

def _password_ages(r):
    """Declares what sets the ages of the password, which the built-in user does not have."""
    name = name_of(r)
    ages = {key: get_int(r, key) for key in _PASSWORD_AGES if key in r["attrs"] and get(r, key) != "absent"}
    if not ages:
        return []
    fields = ",".join([str(_PASSWORD_AGES[key][1]) for key in ages])
    wanted = ":".join(["" if days == -1 else str(days) for days in ages.values()])
    return [execute(
        "password ages of " + name,
        command = ["chage"] + [word for key, days in ages.items() for word in (_PASSWORD_AGES[key][0], str(days))] + [name],
        default_env = True,
        not_if = 'test "$(getent shadow %s | cut -d: -f%s)" = "%s"' % (shell_quote(name), fields, wanted),
    )]

def _purged_keys(r, catalog):
    """Declares what removes the user's keys that no resource names."""
    files = [where for where in get_list(r, "purge_ssh_keys") if where != "false"]
    names = sorted([name_of(key) for key in catalog["all"]("ssh_authorized_key")]) if files else []
    steps = []
    for where in files:
        where = "~/.ssh/authorized_keys" if where == "true" else re.sub(r"\A%h/", "~/", where)
        steps.append(puppet_ssh_keys("others in %s of %s" % (where, name_of(r)), user = name_of(r), file = where, keep = names))
    return steps

def _declare_user(r, catalog):
    if get(r, "provider", "useradd") != "useradd":
        return not_ported(r, "the provider " + get(r, "provider"))
    manage_home = get_flag(r, "managehome")
    ensure = get_choice(r, "ensure", ["present", "absent"], "present" if first_given(r, _USER_PROPERTIES) else None)
    if ensure == "absent":
        return {"steps": [user(name_of(r), action = "remove", manage_home = manage_home)]}

    properties = given(
        uid = get_int(r, "uid"),
        gid = get_id(r, "gid"),
        comment = get(r, "comment"),
        home = get(r, "home") or None,
        shell = get(r, "shell") or None,
        password = get(r, "password"),
        expire_date = "" if get(r, "expiry") == "absent" else get(r, "expiry"),
        manage_home = manage_home or None,
        system = get_flag(r, "system") or None,
        non_unique = get_flag(r, "allowdupe") or None,
    )
    if "groups" in r["attrs"]:
        properties["groups"] = get_list(r, "groups")
        properties["append"] = get_choice(r, "membership", ["inclusive", "minimum"]) != "inclusive"
    account = user(name_of(r), action = "create" if ensure else "manage", **properties)
    return {"steps": [account] + _password_ages(r) + _purged_keys(r, catalog)}

def _declare_group(r, catalog):
    if get(r, "provider", "groupadd") not in ("groupadd", "gpasswd"):
        return not_ported(r, "the provider " + get(r, "provider"))
    if not is_present(r):
        return {"steps": [group(name_of(r), action = "remove")]}
    properties = given(gid = get_int(r, "gid"), system = get_flag(r, "system") or None, non_unique = get_flag(r, "allowdupe") or None)
    if "members" in r["attrs"]:
        properties["members"] = [name.strip() for names in get_list(r, "members") for name in names.split(",")]
        properties["append"] = not get_flag(r, "auth_membership")
    return {"steps": [group(name_of(r), **properties)]}

def _declare_authorized_key(r, catalog):
    """Puppet knows a key by its comment, so a new key takes the place of the old one of that name."""
    name, owner, target = name_of(r), required(r, "user"), get(r, "target", "absent")
    target = None if target == "absent" else get_path(r, "target")
    old_keys = {"user": owner, "file": target or "~/.ssh/authorized_keys", "comment": name}
    if not is_present(r):
        return {"steps": [puppet_ssh_keys(r["title"], **old_keys)]}
    key_type, key = required(r, "type"), required(r, "key")
    options = [option for option in get_list(r, "options") if option != "absent"]
    whole_key = _KEY_TYPES.get(key_type, key_type) + " " + key
    added = ssh_authorized_key(r["title"], user = owner, key = whole_key, comment = name, options = options, path = target)
    return {"steps": [added, puppet_ssh_keys(r["title"], unless_key = key, **old_keys)]}

def _host_and_type(r):
    """A title may be HOST@TYPE."""
    host, _, key_type = r["title"].partition("@")
    key_type = get(r, "type", key_type)
    return get(r, "name", host), _KEY_TYPES.get(key_type, key_type)

def _declare_known_host(r, catalog):
    name, key_type = _host_and_type(r)
    if not key_type and is_present(r):
        invalid(r, "it needs the attribute type")
    if is_present(r):
        properties = {"key": key_type + " " + required(r, "key")}
    else:
        properties = {"action": "delete", "key_type": key_type or None}
    steps = []
    for host in {host: True for host in [name] + get_list(r, "host_aliases")}:
        with_port = re.fullmatch(r"\[(.*)\]:(\d+)", host)
        address = {"host": with_port.group(1), "port": int(with_port.group(2), 10)} if with_port else {"host": host}
        where = given(file_location = get_path(r, "target"))
        steps.append(ssh_known_hosts_entry("%s (%s)" % (host, r["title"]), **(address | where | properties)))
    return {"steps": steps}

ACCOUNT_TYPES = {
    "user": {
        "attributes": _USER_PROPERTIES + _OTHER_SYSTEMS + [
            "name",
            "ensure",
            "allowdupe",
            "forcelocal",
            "managehome",
            "membership",
            "provider",
            "purge_ssh_keys",
            "system",
        ],
        "names": by_name,
        "requires": _user_requires,
        "declare": _declare_user,
    },
    "group": {
        "attributes": [
            "name",
            "ensure",
            "allowdupe",
            "attribute_membership",
            "attributes",
            "auth_membership",
            "forcelocal",
            "gid",
            "ia_load_module",
            "members",
            "provider",
            "system",
        ],
        "names": by_name,
        "declare": _declare_group,
    },
    "ssh_authorized_key": {
        "attributes": ["name", "ensure", "drop_privileges", "key", "options", "provider", "target", "type", "user"],
        "names": by_name,
        "requires": lambda r, catalog: [find_account(catalog, "user", get(r, "user"))],
        "declare": _declare_authorized_key,
    },
    "sshkey": {
        "attributes": ["name", "ensure", "host_aliases", "key", "provider", "target", "type"],
        "names": lambda r: ["%s@%s" % _host_and_type(r)],
        "declare": _declare_known_host,
    },
}
