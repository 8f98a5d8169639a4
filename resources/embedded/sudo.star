load("//_text.star", "MANAGED", "one_line")

def parted(value):
    return [name.strip(" ") for name in value.split(",")] if type(value) == "string" else value

def names(value):
    for name in parted(value):
        if not re.search(r"\A(%:?|\+)?#?[\pL\pN_][\pL\pN_.@$\\ -]*\Z", name) or name[-1] in " \\":
            return "%r is not the name of an account" % name
    return None

def entries(value):
    """Checks text that goes into the file as it is."""
    for text in value if type(value) == "list" else [value]:
        if not text.strip() or text.endswith("\\"):
            return "an entry must not be empty, or end in a backslash"
    return one_line(value)

def file_name(value):
    if not re.search(r"\A[^/\x00-\x1f\x7f]+\Z", value):
        return "it must be a file's name, without \"/\" or control characters"
    return None

def aliases(value):
    for alias in value:
        if sorted(alias.keys()) != ["command_list", "name"] or type(alias["command_list"]) != "list" or not re.search(r"\A[A-Za-z]\w*\Z", str(alias["name"])):
            return "each must be like {\"name\": \"WEB\", \"command_list\": [\"/usr/sbin/nginx -t\"]}"
        problem = entries(alias["command_list"])
        if problem:
            return problem
    return None

def variables(value):
    if [name for name in value if not re.search(r"\A[A-Za-z0-9_*]+\Z", name)]:
        return "each must be the name of one variable"
    return None

def switch(doc):
    return prop("bool", default = False, doc = doc)

resource_type(
    "sudo",
    doc = "Grants rights in a file of its own under `/etc/sudoers.d`. sudo must read that folder, and `visudo` must accept the file, alone and with all the others; a dry run does not take that check.",
    props = {
        "filename": prop("string", from_name = True, check = file_name, doc = "The file's name. Each `.` and `~` becomes `__`, since sudo would pass over the file."),
        "users": prop("string|list", of = "string", default = [], check = names, doc = "Who gets the rights."),
        "groups": prop("string|list", of = "string", default = [], check = names, doc = "Groups whose members get them. A name may have blanks, as `domain admins` does."),
        "commands": prop("list", of = "string", default = ["ALL"], check = entries, doc = "What they may run, one command or alias an item. In the arguments of a path, `,`, `:`, `=` and `#` are escaped; wildcards are not."),
        "host": prop("string", default = "ALL", check = entries, doc = "The hosts on which the rights hold."),
        "runas": prop("string", default = "ALL", check = entries, doc = "Who they may run them as, or `USER:GROUP`."),
        "nopasswd": switch("Asks for no password."),
        "noexec": switch("Keeps the commands from starting others."),
        "setenv": switch("Lets the caller keep or set variables."),
        "defaults": prop("list", of = "string", default = [], check = entries, doc = "Settings for these users and groups, such as `!requiretty`. With neither, they hold for everyone."),
        "command_aliases": prop("list", of = "dict", default = [], check = aliases, doc = "Names for lists of commands, each with the keys `name` and `command_list`."),
        "env_keep_add": prop("list", of = "string", default = [], check = variables, doc = "Variables to let through, for the same people as `defaults`."),
        "env_keep_subtract": prop("list", of = "string", default = [], check = variables, doc = "Variables to stop letting through."),
        "template": prop("template", doc = "A template for the whole file, in place of the properties above."),
        "variables": prop("dict", doc = "The template's variables."),
        "visudo_binary": prop("path", default = "/usr/sbin/visudo", doc = "The program that checks the file."),
        "config_prefix": prop("path", default = "/etc", doc = "The folder that holds `sudoers.d`."),
    },
    actions = {"create": "Writes the file.", "install": "Is `create`.", "delete": "Removes it.", "remove": "Is `delete`."},
    removes = ["delete", "remove"],
    example = """sudo("deploy", users = ["deploy"], runas = "root", nopasswd = True, commands = ["/usr/bin/systemctl restart shop"])""",
)

def sudoers_file(r):
    return r.config_prefix + "/sudoers.d/" + re.sub(r"[.~]", "__", r.filename)

def escaped(command):
    """Keeps sudo from reading an argument as another command, or as a comment."""
    program, space, arguments = command.strip().partition(" ")
    if not program.lstrip("!").startswith("/"):
        return command
    marks = "#" if arguments.startswith("^") and arguments.endswith("$") else ",:=#"  # a regular expression takes the others as they are
    return program + space + re.sub(r"\\?([%s])" % marks, r"\\\1", arguments)

def account(name):
    """Escapes the blanks and backslashes that a directory's names have, unless that is done."""
    return re.sub(r"\\([\\ ])|([\\ ])", r"\\\1\2", name)

def rules(r):
    who = [account(name) for name in parted(r.users) + ["%" + name.removeprefix("%") for name in parted(r.groups)]]
    settings = r.defaults + ["env_keep += \"%s\"" % name for name in r.env_keep_add] + ["env_keep -= \"%s\"" % name for name in r.env_keep_subtract]
    if not who and not settings and not r.command_aliases:
        fail("It is for nobody, so add users = [...] or groups = [...].")
    tags = "".join([tag + ": " for tag, on in [("NOEXEC", r.noexec), ("NOPASSWD", r.nopasswd), ("SETENV", r.setenv)] if on])
    lines = ["Cmnd_Alias %s = %s" % (alias["name"].upper(), ", ".join([escaped(c) for c in alias["command_list"]])) for alias in r.command_aliases]
    lines += ["Defaults%s %s" % (":" + ",".join(who) if who else "", setting) for setting in settings]
    lines += ["%s %s=(%s) %s%s" % (name, r.host, r.runas, tags, escaped(command)) for name in who for command in r.commands]
    return MANAGED + "".join([line + "\n" for line in lines])

def create(ctx, r):
    prerequisite(r.visudo_binary, package = "sudo")
    checked = {
        "owner": 0,
        "group": 0,
        "mode": "0440",
        "verify": shell_quote(r.visudo_binary) + " -c -f %{path}",
        "provider": "sudoers",
        "extra": {"sudoers": {"visudo": r.visudo_binary}},
    }
    if r.template:
        template(sudoers_file(r), source = r.template, variables = r.variables, **checked)
    else:
        file(sudoers_file(r), content = rules(r), **checked)

def delete(ctx, r):
    file(sudoers_file(r), action = "delete", provider = "sudoers")

provider(
    "sudo",
    provides = "sudo",
    doc = "Is made of `prerequisite`, and one `file` or `template`.",
    expand = {"create": create, "install": create, "delete": delete, "remove": delete},
)
