"""The types apt_key, of the module apt, and yumrepo."""

load(
    "//libraries/types/attributes.star",
    "by_name",
    "find_file",
    "get",
    "get_flag",
    "get_list",
    "given",
    "invalid",
    "is_present",
    "name_of",
    "not_ported",
    "secrecy",
)

_YUM_SETTINGS = [
    "assumeyes",
    "bandwidth",
    "baseurl",
    "cost",
    "deltarpm_metadata_percentage",
    "deltarpm_percentage",
    "descr",
    "enabled",
    "enablegroups",
    "exclude",
    "failovermethod",
    "gpgcakey",
    "gpgcheck",
    "gpgkey",
    "http_caching",
    "include",
    "includepkgs",
    "keepalive",
    "metadata_expire",
    "metalink",
    "minrate",
    "mirrorlist",
    "mirrorlist_expire",
    "module_hotfixes",
    "password",
    "payload_gpgcheck",
    "priority",
    "protect",
    "proxy",
    "proxy_password",
    "proxy_username",
    "repo_gpgcheck",
    "retries",
    "s3_enabled",
    "skip_if_unavailable",
    "sslcacert",
    "sslclientcert",
    "sslclientkey",
    "sslverify",
    "throttle",
    "timeout",
    "username",
]

def _key_id(r):
    found = re.fullmatch(r"(?:0x)?([0-9A-Fa-f]{8}|[0-9A-Fa-f]{16}|[0-9A-Fa-f]{40})", get(r, "id", name_of(r)))
    if not found:
        invalid(r, "id must be a key's fingerprint")
    return found.group(1).upper()

def _keyserver_url(server, key_id):
    server = re.sub(r"\Ahkps://", "https://", server if "://" in server else "https://" + server.removesuffix(":80"))
    if server.startswith("hkp://"):
        server = "http" + server[3:] + ("" if re.search(r":\d+(/|\z)", server) else ":11371")
    return server.rstrip("/") + "/pks/lookup?op=get&options=mr&search=0x" + key_id

def _declare_apt_key(r, catalog):
    """The key gets a keyring of its own, unless apt trusts it already, as it does where Puppet has run."""
    key_id = _key_id(r)
    keyring = "/etc/apt/trusted.gpg.d/puppet-%s.gpg" % key_id
    trusted = "apt-key adv --no-tty --list-keys " + key_id
    if not is_present(r):
        return {"steps": [
            apt_keyring(keyring, action = "delete"),
            execute("apt-key del " + key_id, command = ["apt-key", "del", key_id], only_if = trusted),
        ]}

    guard = {} if get_flag(r, "refresh") else {"not_if": [exists(keyring), trusted]}
    if "content" in r["attrs"]:
        return {"steps": [apt_keyring(keyring, content = get(r, "content"), **guard)]}
    source = get(r, "source") or _keyserver_url(get(r, "server", "keyserver.ubuntu.com"), key_id)
    proxy = re.fullmatch(r"""http-proxy=["']?([^"' ]+)["']?""", get(r, "options", ""))
    if source.startswith("ftp:"):
        return not_ported(r, "a source on an FTP server")
    if get(r, "options") and not proxy and "source" not in r["attrs"]:
        return not_ported(r, "options for the key server other than http-proxy")

    fingerprint = key_id if len(key_id) == 40 else None
    if not source.startswith("/"):
        download = given(proxy = proxy and proxy.group(1), ssl_verify_mode = "verify_none" if get_flag(r, "weak_ssl") else None)
        if fingerprint:  # this provider downloads only while the copy lacks the key, or it has expired
            download |= {"provider": "apt_key", "extra": {"apt_key": {"fingerprint": fingerprint}}}
        copy = cache_dir + "/puppet-apt-key-" + key_id
        remote_file(copy, source = source, **(download | guard))
        source = copy
    return {"steps": [apt_keyring(keyring, source = source, fingerprint = fingerprint, **guard)]}

def _declare_yumrepo(r, catalog):
    if not is_present(r):
        return {"steps": [puppet_yum_repository(name_of(r), action = "delete")]}
    settings = {}
    for name in _YUM_SETTINGS:
        value = get(r, name)
        if type(value) == "string" and value == "absent":
            settings[name] = None
        elif get_list(r, name):
            settings[name] = "" if name == "proxy" and value == "_none_" else value
    if "descr" in settings:
        settings = {"name": settings.pop("descr")} | settings
    hidden = {"sensitive": True} if "password" in settings or "proxy_password" in settings else secrecy(r)
    return {"steps": [puppet_yum_repository(name_of(r), settings = settings, **hidden)]}

REPOSITORY_TYPES = {
    "apt_key": {
        "attributes": ["id", "name", "ensure", "content", "options", "provider", "refresh", "server", "source", "weak_ssl"],
        "names": lambda r: [_key_id(r)],
        "requires": lambda r, catalog: [find_file(catalog, get(r, "source"))],
        "declare": _declare_apt_key,
    },
    "yumrepo": {
        "attributes": _YUM_SETTINGS + ["name", "ensure", "provider", "target"],
        "names": by_name,
        "declare": _declare_yumrepo,
    },
}
