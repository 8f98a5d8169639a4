load("//_repository.star", "credentials", "file_name", "joined", "listed", "refused", "words")
load("//_text.star", "MANAGED", "one_line")

def text(doc, **more):
    return prop("string", check = one_line, doc = doc, **more)

def amount(doc):
    return prop("string|int", check = words, doc = doc)

def options(value):
    for key, setting in value.items():
        if not re.search(r"\A[A-Za-z_][A-Za-z0-9_]*\Z", key) or type(setting) == "dict":
            return "it must map names of settings to text, numbers, bools or lists"
        if one_line(setting):
            return "%s %s" % (key, one_line(setting))
    return None

# The properties that become settings, in the file's order.
SETTINGS = {
    "description": text("The name that people see.", default = "Yum Repository"),
    "baseurl": prop("string|list", of = "string", check = words, doc = "The repository's URL, or a list of mirrors."),
    "mirrorlist": text("The URL of a list of mirrors."),
    "metalink": text("The URL of a metalink file."),
    "enabled": prop("bool", default = True, doc = "Whether dnf uses it unasked."),
    "gpgcheck": prop("bool", default = True, doc = "Whether its packages must be signed."),
    "repo_gpgcheck": prop("bool", doc = "Whether its lists must be signed."),
    "gpgkey": prop("string|list", of = "string", check = words, doc = "The URL of the signing key, or a list of them."),
    "priority": amount("Its rank from 1 to 99. A package comes from the lowest that has it, whatever its version."),
    "cost": amount("Which of two repositories with the same package is used: the cheaper."),
    "exclude": text("Patterns of packages to hide, parted by spaces."),
    "includepkgs": text("Patterns of the only packages to show, parted by spaces."),
    "enablegroups": prop("bool", doc = "Whether its package groups are used."),
    "fastestmirror_enabled": prop("bool", doc = "Whether the nearest mirror is preferred."),
    "metadata_expire": amount("How long its lists are used before they are fetched again, such as `6h`."),
    "max_retries": amount("How many times a download is tried."),
    "timeout": amount("How many seconds dnf waits for the server."),
    "throttle": amount("The highest speed of a download, such as `500k`."),
    "skip_if_unavailable": prop("bool", doc = "Whether dnf goes on without it when it cannot be reached."),
    "username": text("The user for basic authentication."),
    "password": text("That user's password.", sensitive = True),
    "proxy": text("The URL of a proxy."),
    "proxy_username": text("The user for the proxy."),
    "proxy_password": text("That user's password.", sensitive = True),
    "sslcacert": text("The file of the authorities to trust."),
    "sslclientcert": text("The file of the client's certificate."),
    "sslclientkey": text("The file of that certificate's key."),
    "sslverify": prop("bool", doc = "Whether the server's certificate is checked."),
}
RENAMED = {"description": "name", "fastestmirror_enabled": "fastestmirror", "max_retries": "retries"}
ONLY_YUM = ["failovermethod", "http_caching", "include_config", "keepalive", "makecache_fast", "mirror_expire", "mirrorlist_expire", "report_instanceid"]

resource_type(
    "yum_repository",
    doc = "Adds a repository for dnf, as a file of its own. It takes over a repository of the same id from the other files.",
    props = {
        "repositoryid": prop("string", from_name = True, check = file_name, doc = "The repository's id, which also names the file."),
    } | SETTINGS | {
        "options": prop("dict", default = {}, check = options, doc = "More settings, by dnf's names for them."),
        "reposdir": prop("path", default = "/etc/yum.repos.d", doc = "The folder of the file."),
        "mode": prop("mode", doc = "The file's permissions. If unset, `0600` where it holds a password or a token, and otherwise left alone."),
        "credentials": credentials(lambda r: [r.baseurl, r.mirrorlist, r.metalink, r.gpgkey, r.proxy] + r.options.values()),
        "make_cache": prop("bool", default = True, doc = "Fetches the repository's lists after a change, if it is enabled."),
        "clean_metadata": prop("bool", default = True, doc = "Has that fetch replace lists that have not expired."),
        "source": refused("To write the file from a template, use template(...)."),
    } | {name: refused("dnf has no such setting, so remove it.") for name in ONLY_YUM},
    actions = {
        "create": "Writes the file.",
        "delete": "Removes it.",
        "makecache": "Fetches the repository's lists.",
        "add": "Is `create`.",
        "remove": "Is `delete`.",
    },
    removes = ["delete", "remove"],
    example = """yum_repository(
    "shop",
    description = "The shop's packages",
    baseurl = "https://rpm.example.com/el$releasever/$basearch",
    gpgkey = "https://rpm.example.com/signing-key.asc",
)""",
)

def repo_file(r):
    return r.reposdir + "/" + r.repositoryid + ".repo"

def spelled(value):
    if type(value) == "list":
        return joined([spelled(item) for item in value])
    if type(value) == "bool":
        return "1" if value else "0"
    return str(value) if type(value) in ("int", "float") else value

def makecache(ctx, r, **common):
    only = ["--repo=" + r.repositoryid, "--setopt=" + r.repositoryid + ".skip_if_unavailable=" + spelled(bool(r.skip_if_unavailable))]
    command = ["dnf", "--quiet", "--assumeyes"] + only + (["--refresh"] if r.clean_metadata else []) + ["makecache"]
    execute("fetch the lists of " + r.repositoryid, command = command, **common)

def create(ctx, r):
    if not (listed(r.baseurl) or listed(r.mirrorlist) or listed(r.metalink)):
        fail("A repository needs baseurl, mirrorlist or metalink.")
    settings = {RENAMED.get(name, name): getattr(r, name) for name in SETTINGS}
    settings.update(r.options)
    content = MANAGED + "[" + r.repositoryid + "]\n"
    for name, value in settings.items():
        if type(value) != "NoneType":
            content += name + "=" + spelled(value) + "\n"
    secret = r.credentials or [name for name in ("password", "proxy_password") if type(settings[name]) != "NoneType"]
    written = yum_source(repo_file(r), content = content, mode = r.mode or ("0600" if secret else None))
    if r.make_cache and r.enabled:
        makecache(ctx, r, action = "nothing", subscribes = [("run", written, "immediately")])

def delete(ctx, r):
    file(repo_file(r), action = "delete")

provider(
    "yum_repository",
    provides = "yum_repository",
    doc = "Is made of a `yum_source` and an `execute` of `dnf makecache`.",
    expand = {"create": create, "add": create, "delete": delete, "remove": delete, "makecache": makecache},
)
