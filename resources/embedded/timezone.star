def zone(value):
    if not re.search(r"\A[A-Za-z][A-Za-z0-9_+-]*(/[A-Za-z0-9_+-]+)*\Z", value):
        return "it must be a zone's name, such as \"Europe/Madrid\" or \"UTC\""
    return None

resource_type(
    "timezone",
    doc = "Sets the machine's time zone. A daemon that has read the old one, such as cron, keeps it until it is restarted.",
    props = {"timezone": prop("string", from_name = True, check = zone, doc = "The zone, as named under `/usr/share/zoneinfo`.")},
    actions = {"set": "Links `/etc/localtime` to it, and names it in `/etc/timezone` if the machine has that file."},
    example = """timezone("Europe/Madrid")""",
)

def set_zone(ctx, r):
    prerequisite("/usr/share/zoneinfo/" + r.timezone, package = "tzdata")
    link("/etc/localtime", to = "/usr/share/zoneinfo/" + r.timezone)
    file("/etc/timezone", content = r.timezone + "\n", only_if = exists("/etc/timezone"))

provider("timezone", provides = "timezone", doc = "Is made of `prerequisite`, `link` and `file`.", expand = {"set": set_zone})
