"""The functions that read a module's templates and files."""

load("//libraries/scopes.star", "current_scope", "top", "with_locals")
load("//libraries/state.star", "state")
load("//libraries/values.star", "flatten", "is_broken")

def _exists(folder, module, name):
    return bool(find_sources(folder, re.sub(r"[][*?{\\]", r"\\\g<0>", name), cookbook = module, optional = True))

def _split(name):
    """The module of a name such as "ntp/ntp.conf.erb", and the rest."""
    module, _, rest = name.partition("/")
    return module, path.normalize(rest)

def _translation(name, ending):
    """The module and the Jinja template that stand for a template's name.

    NAME.erb and NAME.epp became NAME.j2, unless two templates would then have had one name.
    """
    module, rest = _split(name)
    for candidate in [rest + ".j2", rest + ending + ".j2", re.sub(r"\.(erb|epp)$", "", rest) + ".j2"]:
        if module and _exists("templates", module, candidate):
            return module, candidate
    return module, None

def _render(name, ending, v, args = {}):
    if is_broken(name) or is_broken(args):
        return name if is_broken(name) else args
    module, source = _translation(name, ending)
    if not module:
        return unported(name, why = "only the templates of modules are translated")
    if not source:
        fail("The module %s has no template for %s." % (module, name))
    pp = state()["pp"]
    outer = state().get("rendering")
    state()["rendering"] = v
    text = render_template(source, {"v": v, "pp": pp, "args": args}, cookbook = module)
    state()["rendering"] = outer
    return text

def visible(locals = None):
    """The variables that the code at hand sees."""
    return with_locals(state().get("rendering") or current_scope()["v"], locals)

def _template(*names, locals = None):
    texts = [_render(name, ".erb", visible(locals)) for name in names]
    return texts[0] if len(texts) == 1 else "".join(texts)

def _epp(name, args = {}):
    return _render(name, ".epp", with_locals(top, args), args or {})

def _inline_epp(name, args = {}, locals = None):
    """An inline template has become a file, whose name stands in the place of its text."""

    return _render(name, ".epp", with_locals(visible(locals), args), args or {})

def _inline_template(text, module, locals = None):
    """Renders ERB that a variable holds. The import has translated each such text that it found in the module."""
    if is_broken(text) or "<%" not in text:
        return text
    name = "%s/inline/%s" % (module, sha256(text)[:12])
    if not _translation(name, "")[1]:
        return unported(text, why = "the text of this template is computed; put it in a file")
    return _template(name, locals = locals)

def module_file(name):
    """The text of the file that "MODULE/PATH" names, or None."""
    module, rest = _split(name)
    return read_source(rest, cookbook = module) if _exists("files", module, rest) else None

def _on_server(name):
    return unported(name, why = "this is a file of Puppet's server; move it to a module, or read the node's with machine.read")

def _read_file(*names):
    for name in flatten(*names):
        if name == "/dev/null":
            return ""
        text = _on_server(name) if name.startswith("/") else module_file(name)
        if text != None:
            return text
    fail("There is no file %s." % " or ".join(flatten(*names)))

def _find(names, exists):
    for name in flatten(*names):
        if name.startswith("/"):
            return _on_server(name)
        if exists(name):
            return name
    return None

RENDERERS = {
    "inline_epp": _inline_epp,
    "inline_template": _inline_template,
    "read_file": _read_file,
}

FUNCTIONS = {
    "epp": _epp,
    "file": _read_file,
    "find_file": lambda *names: _find(names, lambda name: _exists("files", *_split(name))),
    "find_template": lambda *names: _find(names, lambda name: _translation(name, "")[1]),
    "template": _template,
}
