"""The types of modules that are ini_setting with a file of their own."""

load("//libraries/ruby.star", "rb_array", "rb_deep_copy", "rb_flatten")
load("//libraries/types.star", "TYPES")

def ini_type(attributes, namevar = "name", words = [], is_secret = False, defaults = {}, munges = {}, places = {}, requires = {}, adjust = None):
    """Returns the type's entry, as types.star has them. Each function that it is given takes a dict of the resource's attributes.

    words names the attributes whose true and false are text. defaults and munges give and change attributes, and then adjust
    may change any. places gives the attributes of ini_setting that say where the setting is, and requires titles by type.
    """
    base = TYPES["ini_setting"]

    def resource_of(r):
        resource = {namevar: r["title"]} | rb_deep_copy(r["attrs"])
        for name in attributes:
            if name not in resource and name in defaults:
                resource[name] = defaults[name](resource)
            if resource.get(name) != None and name in munges:
                resource[name] = munges[name](resource, resource[name])
            elif name in resource and name in words:
                resource[name] = ruby.str(resource[name])
        return resource | {"name": resource[namevar]}

    def declare(r, catalog):
        resource = resource_of(r)
        if adjust:
            adjust(resource)
        given = {name: value for name, value in resource.items() if name in base["attributes"] and name not in ("name", "provider", "refreshonly")}
        given |= {"key_val_separator": given.get("key_val_separator", "=")} | {name: place(resource) for name, place in places.items()}
        setting = {
            "title": "%s %s" % (r["type"], r["title"]),
            "attrs": {name: value for name, value in given.items() if value != None},
            "sensitive": r["sensitive"] or is_secret,
        }
        return base["declare"](r | setting, catalog)

    def required(r, catalog):
        resource = resource_of(r)
        return [catalog["find"](kind, title) for kind, titles in requires.items() for title in rb_flatten(rb_array(titles(resource)))]

    return {
        "attributes": attributes + [name for name in ("name", "provider") if name not in attributes],
        "names": lambda r: [r["attrs"].get(namevar, r["title"])],
        "requires": required,
        "declare": declare,
    }
