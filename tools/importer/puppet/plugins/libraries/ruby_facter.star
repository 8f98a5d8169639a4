"""What Facter does for a module's facts, as far as it takes no command."""

load("//libraries/ruby.star", "rb_lines")

def facter_first(*resolutions):
    """A function that gives the first value that one of the resolutions has."""

    def resolve():
        for resolution in resolutions:
            value = resolution()
            if value != None:
                return value
        return None

    return resolve

def _folded(x):
    return x.lower() if type(x) == "string" else x

def facter_confine(value, allowed):
    """Whether a fact has a value that a confine allows. Letter case does not count."""
    value = _folded(value)
    if value == None:
        return False
    if type(allowed) == "function":
        return ruby.truthy(allowed(value))
    if type(allowed) == "pattern":
        return type(value) == "string" and allowed.search(value) != None
    if type(allowed) == "list":
        return any([facter_confine(value, choice) for choice in allowed])
    return _folded(allowed) == value

# Files

def facter_is_folder(name):
    return machine.exists(name + "/")

def facter_is_file(name):
    return machine.exists(name) and not facter_is_folder(name)

def facter_read_lines(name):
    text = machine.read(name)
    return None if text == None else rb_lines(text)

def facter_children(folder):
    literal = re.sub(r"[][*?\\]", r"\\\g<0>", folder)
    names = {path.basename(name): True for pattern in ("/*", "/.*") for name in machine.glob(literal + pattern)}
    return [name for name in names if name not in (".", "..")]

def facter_entries(folder):
    return [".", ".."] + facter_children(folder)

# Programs

_PATH = ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"]

def facter_which(program):
    for name in [program] if program.startswith("/") else [folder + "/" + program for folder in _PATH]:
        if facter_is_file(name):
            return name
    return None

def facter_can_run(command):
    """Whether the program that a command starts with is there."""
    if type(command) != "string":  # it comes of an unported call
        return True
    first = re.match(r"""\s*(?:"([^"]*)"|'([^']*)'|(\S*))""", command)
    return facter_which(first[1] or first[2] or first[3] or "") != None

# Accounts

def facter_has_user(name):
    return name in facts["users"]

def facter_has_group(name):
    return name in facts["groups"]

def facter_user(name):
    """Etc.getpwnam(name)."""
    if not facter_has_user(name):
        return None
    user = facts["users"][name]
    return {"name": name, "uid": user["uid"], "gid": user["gid"], "dir": user["home"], "shell": user["shell"], "gecos": user.get("comment", "")}

def facter_group(name):
    """Etc.getgrnam(name)."""
    if not facter_has_group(name):
        return None
    return {"name": name, "gid": facts["groups"][name]["gid"], "mem": list(facts["groups"][name]["members"])}

# The facts of stdlib that ask Puppet itself, or a command.

def facter_root_home():
    return facts["users"]["root"]["home"] if facter_has_user("root") else None

def facter_package_provider():
    family = facts["os"]["family"]
    if family == "RedHat":
        return "dnf" if facter_which("dnf") else "yum"
    return {"Debian": "apt", "Suse": "zypper", "Archlinux": "pacman", "Gentoo": "portage"}.get(family)

def facter_service_provider():
    running = facts["service_provider"]
    if running not in ("sysv", "none"):
        return running
    if facts["os"]["family"] == "Debian":
        return "debian"
    return "redhat" if facter_which("chkconfig") else "init"

def facter_puppet_vardir():
    """Where Puppet kept its own files, and so where modules keep theirs."""
    return "/opt/puppetlabs/puppet/cache" if facter_is_folder("/opt/puppetlabs/puppet") else "/var/cache/puppet"
