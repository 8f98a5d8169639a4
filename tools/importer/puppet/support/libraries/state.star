"""What one compile knows of Puppet's world. Never keep it in a global, which would freeze it."""

def state():
    shared = run_state()
    if "puppet" not in shared:
        shared["puppet"] = {
            # What the modules define, by name.
            "defined_types": {},
            "types": {},
            "functions": {},
            "type_aliases": {},
            "facts": {},

            # What has been evaluated.
            "fact_values": {},
            "sensitive": [],
            "scopes": {},  # of the classes, by name
            "node": None,  # the scope of the node definition
            "running": None,  # the scope of the defined type that is being evaluated

            # The catalog.
            "resources": [],
            "by_type": {},
            "by_name": {},  # by type, and title or other name
            "unevaluated": [],  # the resources of defined types
            "collectors": [],
            "realizing": [],
            "overrides": [],  # those that have had to wait for their resources, with None for one that is applied
            "awaited": {},  # their places in that list, by the name that they wait for
            "woken": [],  # the places of those whose name has been declared since
            "indexes": {},  # for collectors, by attribute and then by type
            "relationships": [],
        }
    return shared["puppet"]
