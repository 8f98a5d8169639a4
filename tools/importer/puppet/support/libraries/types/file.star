"""The type file.

It becomes the built-in file, cookbook_file, remote_file, directory or link. Where Puppet's meaning depends on what is
at the path, the resource gets a provider of providers/files.star, whose parameters are the `options` here.
"""

load(
    "//libraries/types/attributes.star",
    "NO_STEPS",
    "files_below",
    "find_account",
    "find_file",
    "first_given",
    "get",
    "get_choice",
    "get_flag",
    "get_id",
    "get_int",
    "get_list",
    "get_path",
    "given",
    "glob_pattern",
    "invalid",
    "not_ported",
    "parents",
    "secrecy",
)
load("//libraries/types/paths.star", "fits", "is_numeric", "is_symbolic", "wanted_mode")

SELINUX_ATTRIBUTES = ["selinux_ignore_defaults", "seluser", "selrole", "seltype", "selrange"]

def path_of(r):
    return get_path(r, "path", get(r, "name", r["title"]))

def file_requires(r, catalog):
    """The nearest folder above that is managed, a link's target, the owner and the group."""
    found = [find_file(catalog, _target(r))]
    for folder in parents(path_of(r)):
        parent = find_file(catalog, folder)
        if parent:
            found.insert(0, parent)
            break
    return found + [find_account(catalog, "user", get_id(r, "owner")), find_account(catalog, "group", get_id(r, "group"))]

def _ensure(r):
    """Returns absent, present, file, directory or link, or any if the resource makes nothing."""
    ensure = get(r, "ensure")
    if ensure in (None, "present") and _target(r):
        return "link"
    if ensure == None:
        return "file" if first_given(r, ["content", "source"]) else "any"
    if ensure == "false":
        return "absent"
    return ensure if ensure in ("absent", "present", "file", "directory") else "link"

def _target(r):
    """Returns what a link points to. Any word in ensure that Puppet does not know stands for that."""
    ensure = get(r, "ensure")
    is_word = ensure in (None, "absent", "false", "present", "file", "directory", "link")
    target = get(r, "target", None if is_word else ensure)
    return None if target == "notlink" else target

def _mode(r):
    mode = r["attrs"].get("mode")
    if type(mode) == "int":
        invalid(r, "mode must be a string, such as \"0644\"")
    mode = get(r, "mode")
    if mode != None and not is_numeric(mode) and not is_symbolic(mode):
        invalid(r, "mode cannot be %r" % mode)
    return mode

def parse_source(source):
    """Returns the kind of a source (machine, module, web or other), and what it names."""
    if source.startswith("/") or source.startswith("file:"):
        return "machine", re.sub(r"\Afile:(//[^/]*)?", "", source).rstrip("/") or "/"
    in_module = re.match(r"puppet://[^/]*/+modules/+(.*)", source)
    if in_module:
        return "module", path.normalize(in_module.group(1))
    return "web" if re.match(r"https?://", source) else "other", source

def _module_entries(name, pattern = ""):
    """Returns what matches a pattern after "MODULE/PATH", each as "MODULE/PATH" too."""
    module, _, rest = name.partition("/")
    whole = (re.sub(r"[][*?\\{]", r"\\\g<0>", rest) + pattern).lstrip("/")
    if not whole:
        return [name]
    return [module + "/" + found for found in find_sources("files", whole, cookbook = module, optional = True)]

def _sources(r):
    """Returns the sources that may be used, by kind. Those on the machine come first, and are looked for at run time."""
    found = {"machine": [], "module": [], "web": [], "other": []}
    takes_all = get_choice(r, "sourceselect", ["first", "all"]) == "all"
    for source in get_list(r, "source"):
        kind, name = parse_source(source) if type(source) == "string" else ("web", source)
        if kind == "module" and not _module_entries(name):
            continue
        if found["web"] and kind != "web" or found["module"] and kind != "module":
            kind, name = "other", source
        found[kind].append(name)
        if kind == "module" and not takes_all:
            break
    if get_list(r, "source") and not any(found.values()):
        invalid(r, "none of its sources exists: " + ", ".join(get_list(r, "source")))
    return found

def _recursion(r, catalog, where):
    """Returns the options for what a folder holds."""
    recurse = get_choice(r, "recurse", ["true", "false", "remote"], "false")
    if recurse == "false":
        return {}
    return given(
        recurse = "source" if recurse == "remote" else "all",
        depth = get_int(r, "recurselimit"),
        purge = get_flag(r, "purge") or None,
        ignore = [glob_pattern(glob) for glob in get_list(r, "ignore") if glob != "false"] or None,
        declared = sorted(files_below(catalog, where)) or None,
        all_sources = get(r, "sourceselect") == "all" or None,
    )

def _options(r):
    return given(
        force = get_flag(r, "force") or None,
        follow = get_choice(r, "links", ["follow", "manage"]) == "follow" or None,
        keep = not get_flag(r, "replace", True) or None,
    )

def _ownership(r):
    return given(owner = get_id(r, "owner"), group = get_id(r, "group"))

def _provided(name, options):
    return {"provider": name, "extra": {name: options}} if options else {"provider": name}

def _may_hold_secret(content):
    return type(content) != "string" or bool(re.search(r"://[^/\s]*:[^/\s]*@", content))

def regular_file(r, where, options, resource = None, **content):
    """Declares a regular file, by default with the built-in file. Without options it needs no provider of ours."""
    resource = resource or file
    options = _options(r) | options
    properties = _ownership(r) | secrecy(r) | content
    mode = _mode(r)
    if mode != None and wanted_mode(mode, "0000", False) == wanted_mode(mode, "0777", False):
        properties["mode"] = wanted_mode(mode, "0000", False)
    elif mode != None:
        options["mode"] = mode
    elif properties.get("sensitive") or _may_hold_secret(content.get("content", "")):
        options["new_mode"] = "0644"  # where simmer would choose 0600, and so lock out whatever reads it
    if "validate_cmd" in r["attrs"] and (content or "sources" in options or "pieces" in options):
        properties["verify"] = get(r, "validate_cmd").replace(get(r, "validate_replacement", "%"), "%{path}")
    if options.get("keep"):
        properties["action"] = "create_if_missing"
    if options.get("follow"):
        properties["manage_symlink_source"] = True
    if options:
        properties |= _provided("puppet_remote_file" if resource == remote_file else "puppet_file", options)
    return resource(where, force_unlink = True, **properties)

def deleted_file(r, options):
    return file(path_of(r), action = "delete", **(secrecy(r) | _provided("puppet_file", _options(r) | options)))

def _folder(r, where, options):
    options = _options(r) | options
    properties = _ownership(r) | secrecy(r)
    mode = _mode(r)
    if mode != None and is_numeric(mode):
        properties["mode"] = wanted_mode(mode, None, True)
    if mode != None and (not is_numeric(mode) or "recurse" in options):
        options["mode"] = mode
    if options.get("purge") and options["recurse"] == "all":
        properties["purge"] = True
    return directory(where, **(properties | _provided("puppet_directory", options)))

def _module_copy(r, where, names, recursion, options = {}):
    """Declares a copy of a module's file, or of its folders with a resource for all that they hold, as Puppet does."""
    children = {}
    for name in names:
        for child in _module_entries(name, "/*"):
            children.setdefault(path.basename(child), []).append(child)
    if not _module_entries(names[0], "/*"):
        module, _, source = names[0].partition("/")
        return [regular_file(r, where, options, cookbook_file, source = source, cookbook = module)]
    if not recursion or recursion.get("depth") == 0:
        return [_folder(r, where, {})]

    declared = [other for other in recursion.get("declared", []) if other.startswith(where + "/")]
    copies = {
        path.join(where, name): children[name]
        for name in sorted(children)
        if not fits(recursion.get("ignore", []), name) and path.join(where, name) not in declared
    }
    steps = [_folder(r, where, recursion | {"declared": sorted(declared + list(copies))})]
    below = recursion | ({"depth": recursion["depth"] - 1} if "depth" in recursion else {})
    for child, sources in copies.items():
        steps += _module_copy(r, child, sources, below)
    return steps

def _steps(r, catalog, sources):
    where, ensure = path_of(r), _ensure(r)
    recursion = _recursion(r, catalog, where)
    on_machine = given(sources = sources["machine"] or None)
    if sources["module"]:
        return _module_copy(r, where, sources["module"], recursion, on_machine)
    if sources["web"]:
        return [regular_file(r, where, on_machine, remote_file, source = sources["web"], checksum = get(r, "checksum_value"))]
    if ensure == "link":
        to = _target(r) or invalid(r, "a link needs a target")
        return [link(where, to = to, **(_ownership(r) | _provided("puppet_link", _options(r))))]
    if ensure == "directory":
        return [_folder(r, where, recursion | on_machine)]
    if on_machine:
        return [regular_file(r, where, recursion | on_machine | {"only_sources": True})]
    options = {} if ensure == "file" else recursion | {"ensure": ensure}
    return [regular_file(r, where, options, **given(content = _content(r)))]

def _content(r):
    if type(r["attrs"].get("content")) in ("dict", "int", "float", "bool"):
        invalid(r, "content must be a string")
    return get(r, "content")

def selinux_steps(r, where):
    """Declares what gives a path the parts of its context that the resource names, on a node that has SELinux."""
    parts = [(name, get(r, name)) for name in SELINUX_ATTRIBUTES[1:] if name in r["attrs"]]
    if not parts or not facts["os"].get("selinux", {}).get("enabled"):
        return []
    context = ":".join([re.escape(get(r, name)) if name in r["attrs"] else "[^:]*" for name in SELINUX_ATTRIBUTES[1:4]])
    context += ":" + re.escape(get(r, "selrange")) if "selrange" in r["attrs"] else "(:.*)?"
    return [execute(
        "SELinux context of " + where,
        command = ["chcon", "--no-dereference"] + ["--%s=%s" % (name[3:], value) for name, value in parts] + [where],
        only_if = exists(where),
        not_if = "stat -c %%C %s | grep -qxE %s" % (shell_quote(where), shell_quote(context)),
    )]

def _untranslated(r, sources):
    """Returns what the resource has that cannot be translated, or None."""
    if sources["other"]:
        return "the source " + sources["other"][0]
    if sources["machine"] and sources["module"] and _module_entries(sources["module"][0], "/*"):
        return "sources both on the machine and in a module's folder"
    if any(sources.values()) and get(r, "source_permissions", "ignore") != "ignore":
        return "source_permissions"
    if "checksum_value" in r["attrs"] and sources["web"] and get(r, "checksum", "sha256") != "sha256":
        return "a checksum_value that is not a SHA-256"
    if _ensure(r) == "link" and get(r, "recurse", "false") != "false":
        return "both a target and recurse"
    if _ensure(r) in ("file", "directory") and _target(r):
        return "a target, and yet is no link"
    return None

def _declare(r, catalog):
    creators = [name for name in ("content", "source") if name in r["attrs"]]
    if len(creators) > 1 or creators and _target(r):
        invalid(r, "it can have only one of content, source and target")
    if _ensure(r) == "any" and not first_given(r, ["owner", "group", "mode", "purge"] + SELINUX_ATTRIBUTES):
        return NO_STEPS
    if _ensure(r) == "absent":
        return {"steps": [deleted_file(r, _recursion(r, catalog, path_of(r)))]}
    sources = _sources(r)
    untranslated = _untranslated(r, sources)
    if untranslated:
        return not_ported(r, untranslated)
    return {"steps": _steps(r, catalog, sources) + selinux_steps(r, path_of(r))}

FILE_TYPES = {
    "file": {
        "attributes": SELINUX_ATTRIBUTES + [
            "path",
            "ensure",
            "backup",
            "checksum",
            "checksum_value",
            "content",
            "force",
            "group",
            "ignore",
            "links",
            "max_files",
            "mode",
            "owner",
            "provider",
            "purge",
            "recurse",
            "recurselimit",
            "replace",
            "show_diff",
            "source",
            "source_permissions",
            "sourceselect",
            "staging_location",
            "target",
            "validate_cmd",
            "validate_replacement",
            "name",
        ],
        "names": lambda r: [path_of(r)],
        "requires": file_requires,
        "declare": _declare,
    },
}
