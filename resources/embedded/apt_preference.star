load("//_repository.star", "words")
load("//_text.star", "MANAGED", "one_line")

def priority(value):
    if not re.search(r"\A-?[1-9][0-9]*\Z", str(value)) or abs(int(value)) > 32767:
        return "it must be a whole number from -32767 to 32767, and not 0"
    return None

def pin(value):
    if not re.search(r"\A(version|release|origin|source-version) +\S", value):
        return "it must start with \"version\", \"release\" or \"origin\", as in \"release a=bookworm-backports\""
    return one_line(value)

resource_type(
    "apt_preference",
    doc = "Pins packages to a version, release or origin, in a file of its own under `/etc/apt/preferences.d`.",
    props = {
        "package_name": prop("string", from_name = True, check = words, doc = "The package, which also names the file."),
        "glob": prop("string", check = one_line, doc = "Patterns or names, parted by spaces, to pin in place of `package_name`."),
        "pin": prop("string", required = ["add"], check = pin, doc = "What to prefer, such as `version 1.24.*` or `release a=bookworm-backports`."),
        "pin_priority": prop("int|string", required = ["add"], check = priority, doc = "How strongly. Sources have 500, 1000 or more allows a downgrade, and below 0 forbids installing."),
    },
    actions = {"add": "Writes the pin.", "remove": "Removes it."},
    removes = ["remove"],
    example = """apt_preference("nginx", pin = "version 1.24.*", pin_priority = 700)""",
)

def pin_file(r):
    # Named as Chef names it, so that a machine that Chef managed keeps one file.
    return "/etc/apt/preferences.d/" + re.sub(r"[^A-Za-z0-9_-]", "_", r.package_name.replace("*", "wildcard")) + ".pref"

def add(ctx, r):
    content = MANAGED + "Package: %s\nPin: %s\nPin-Priority: %s\n" % (r.glob or r.package_name, r.pin, r.pin_priority)
    file(pin_file(r), content = content, mode = "0644")

def remove(ctx, r):
    file(pin_file(r), action = "delete")

provider("apt_preference", provides = "apt_preference", doc = "Is made of one `file`.", expand = {"add": add, "remove": remove})
