"""Ohai's attributes, worked out from simmer's facts."""

def _lsb(f):
    distro = f["os"].get("distro")
    if not distro:
        return {}

    # lsb_release gives Debian's and Ubuntu's release without its point release.
    release = f["os"]["release"]["major" if f["os"]["family"] == "Debian" else "full"]
    return {"id": distro.get("id"), "release": release, "codename": distro.get("codename"), "description": distro.get("description")}

def _kernel(f):
    return {"name": f["kernel"], "release": f["kernelrelease"], "machine": f["os"]["hardware"]}

def _modules():
    return {line.split()[0]: {"size": line.split()[1]} for line in (machine.read("/proc/modules") or "").splitlines()}

def _cpu(f):
    all = f["processors"]
    model = (all["models"] or [""])[0]
    vendor = "GenuineIntel" if "Intel" in model else "AuthenticAMD" if "AMD" in model else None
    first = {"model_name": model, "vendor_id": vendor}
    return {"total": all["count"], "real": all["physicalcount"], "cores": all["physicalcount"] * all["cores"], "0": first}

def _memory(f):
    swap = f["memory"].get("swap", {}).get("total_bytes", 0)
    return {"total": "%dkB" % (f["memory"]["system"]["total_bytes"] // 1024), "swap": {"total": "%dkB" % (swap // 1024)}}

def _virtualization(f):
    system = {"virtualbox": "vbox", "xenu": "xen", "xenhvm": "xen"}.get(f["virtual"], f["virtual"])
    return {"system": system, "role": "guest"} if f["is_virtual"] else {}

def _dmi(f):
    dmi = f.get("dmi")
    if not dmi:
        return {}
    board, bios = dmi.get("board", {}), dmi.get("bios", {})
    return {
        "system": {"manufacturer": dmi.get("manufacturer"), "product_name": dmi.get("product", {}).get("name")},
        "base_board": {"manufacturer": board.get("manufacturer"), "product_name": board.get("product")},
        "bios": {"vendor": bios.get("vendor"), "version": bios.get("version")},
    }

def _etc(f):
    users = {name: {"dir": u["home"], "uid": u["uid"], "gid": u["gid"], "shell": u["shell"], "gecos": u["comment"]} for name, u in f.get("users", {}).items()}
    return {"passwd": users, "group": f.get("groups", {})}

def _filesystem(f):
    mounts = f["mountpoints"]
    describe = lambda m: {"devices": [m["device"]], "fs_type": m["filesystem"], "mount_options": m["options"]}
    return {"by_mountpoint": {name: describe(mounts[name]) for name in mounts}}

def _interface(i):
    addresses = {i["mac"].upper(): {"family": "lladdr"}} if "mac" in i else {}
    for family, key in [("inet", "bindings"), ("inet6", "bindings6")]:
        for b in i.get(key, []):
            prefix = ip.prefix(b["address"] + "/" + b["netmask"])
            addresses[b["address"]] = {"family": family, "prefixlen": str(prefix), "netmask": b["netmask"]}
    return {"addresses": addresses, "mtu": str(i.get("mtu", ""))}

def _network(f):
    interfaces = f["networking"]["interfaces"]
    return {"default_interface": f["networking"].get("primary"), "interfaces": {name: _interface(interfaces[name]) for name in interfaces}}

def _recipes(names):
    """Chef lists a default recipe under both its names."""
    return [name for full in names for name in ([full.removesuffix("::default")] if full.endswith("::default") else []) + [full]]

# Each takes the facts of a node.
_FROM_FACTS = {
    "hostname": lambda f: f["networking"]["hostname"],
    "fqdn": lambda f: f["networking"]["fqdn"],
    "domain": lambda f: f["networking"].get("domain"),
    "ipaddress": lambda f: f["networking"].get("ip"),
    "ip6address": lambda f: f["networking"].get("ip6"),
    "macaddress": lambda f: f["networking"]["mac"].upper() if "mac" in f["networking"] else None,
    "os": lambda f: f["kernel"].lower(),
    "os_version": lambda f: f["kernelrelease"],
    "platform": lambda f: f["os"]["name"].lower(),
    "platform_family": lambda f: f["os"]["family"].lower().replace("redhat", "rhel"),
    "platform_version": lambda f: f["os"]["release"]["full"],
    "machine_id": lambda f: f.get("machine_id"),
    "current_user": lambda f: f["identity"]["user"],
    "root_group": lambda f: "root",
    "uptime_seconds": lambda f: f["system_uptime"]["seconds"],
    "time": lambda f: {"timezone": f["timezone"]},
    "packages": lambda f: {name: {"version": p["version"], "arch": p.get("architecture")} for name, p in f.get("packages", {}).items()},
    "lsb": _lsb,
    "kernel": _kernel,
    "cpu": _cpu,
    "memory": _memory,
    "virtualization": _virtualization,
    "dmi": _dmi,
    "etc": _etc,
    "filesystem": _filesystem,
    "network": _network,
}

# These are known only of this node, or better.
_OWN = {
    "name": lambda: node.name,
    "chef_environment": lambda: node.environment,
    "roles": lambda: node.roles,
    "recipes": lambda: _recipes(node.recipes) + [name for name in begun_recipes() if name not in node.recipes],
    "platform": lambda: platform.name,
    "platform_family": lambda: platform.family,
    "platform_version": lambda: platform.version,
    "kernel": lambda: _kernel(facts) | {"modules": _modules()},
    "init_package": lambda: (machine.read("/proc/1/comm") or "init").strip(),
    "hostnamectl": lambda: {"static_hostname": (machine.read("/etc/hostname") or "").strip()},
}

def ohai(key, of = None):
    """node[key], for an automatic attribute. of may be a node that a search has found."""
    if of != None and "#found" in of:
        return of.get(key)
    value = _OWN[key]() if key in _OWN else _FROM_FACTS[key](facts)
    return deep_merge(node[key], value) if type(value) == "dict" and type(node.get(key)) == "dict" else value

def found_node(n):
    """A result of search, as a dict of its attributes. They are there if it runs from_chef::export."""
    known = {"#found": True, "name": n.name, "chef_environment": n.environment, "roles": n.roles, "recipes": _recipes(n.recipes), "tags": n.tags}
    keys = ["hostname", "fqdn", "domain", "ipaddress", "ip6address", "macaddress"] if "networking" in n.facts else []
    keys += ["platform", "platform_family", "platform_version", "lsb"] if "os" in n.facts else []
    keys += ["cpu"] if "processors" in n.facts else []
    return n.exports.get("attributes", {}) | {key: _FROM_FACTS[key](n.facts) for key in keys} | known
