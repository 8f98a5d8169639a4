load("//_text.star", "MANAGED")

# Each row has Chef's name for a limit, pam_limits' name, and what it limits.
LIMITS = [
    ("as", "as", "address space, in KiB"),
    ("core", "core", "the size of a core file, in KiB"),
    ("cpu", "cpu", "processor time, in minutes"),
    ("filehandle", "nofile", "open files"),
    ("locks", "locks", "file locks"),
    ("maxlogins", "maxlogins", "logins"),
    ("memory", "memlock", "locked memory, in KiB"),
    ("msgqueue", "msgqueue", "message queues, in bytes"),
    ("process", "nproc", "processes"),
    ("rss", "rss", "resident memory, in KiB"),
    ("rtprio", "rtprio", "real-time priority"),
    ("sigpending", "sigpending", "pending signals"),
    ("stack", "stack", "the stack, in KiB"),
]

KINDS = [("_limit", "-", "Both limits"), ("_soft_limit", "soft", "The soft limit"), ("_hard_limit", "hard", "The hard limit")]

def amount(value):
    if not re.search(r"\A([0-9]+|-1|unlimited|infinity)\Z", str(value)):
        return "it must be a whole number, or \"unlimited\""
    return None

def domain(value):
    if not re.search(r"\A(\*|[@%]?[A-Za-z0-9_][A-Za-z0-9_.@$-]*)\Z", value):
        return "it must be a user's name, \"@\" and a group's, or \"*\""
    return None

def file_name(value):
    if not re.search(r"\A[A-Za-z0-9_@%][A-Za-z0-9_.@%$-]*\Z", value):
        return "it must be a plain file name, such as \"50-postgres.conf\""
    return None

props = {
    "username": prop("string", from_name = True, check = domain, doc = "A user, `@group`, or `*` for all but root."),
    "filename": prop("string", check = file_name, doc = "The file's name. If unset, `USERNAME_limits.conf`, or for `*`, `00_all_limits.conf`."),
}
for name, _, what in LIMITS:
    for suffix, _, which in KINDS:
        props[name + suffix] = prop("int|string", check = amount, doc = "%s on %s." % (which, what))
props["virt_limit"] = prop("int|string", check = amount, doc = "Another name for `as_limit`.")

resource_type(
    "user_ulimit",
    doc = "Sets the limits of a user's logins, in a file of its own under `/etc/security/limits.d`. " +
          "Services do not log in: give their units `LimitNOFILE` and the like.",
    props = props,
    actions = {"create": "Writes the file.", "delete": "Removes it."},
    removes = ["delete"],
    example = """user_ulimit("deploy", filehandle_soft_limit = 8192, filehandle_hard_limit = 65536, core_limit = 0)""",
)

def limits_file(r):
    name = r.filename or ("00_all" if r.username == "*" else r.username) + "_limits"
    return "/etc/security/limits.d/" + name.removesuffix(".conf") + ".conf"

def create(ctx, r):
    lines = []
    for name, item, _ in LIMITS:
        for suffix, kind, _ in KINDS:
            value = getattr(r, name + suffix)
            if value == None and name + suffix == "as_limit":
                value = r.virt_limit
            if value != None:
                lines.append("%s %s %s %s\n" % (r.username, kind, item, value))
    if not lines:
        fail("It sets no limit, so add one such as filehandle_limit = 8192.")
    file(limits_file(r), content = MANAGED + "".join(lines), mode = "0644")

def delete(ctx, r):
    file(limits_file(r), action = "delete")

provider("user_ulimit", provides = "user_ulimit", doc = "Is made of one `file`.", expand = {"create": create, "delete": delete})
