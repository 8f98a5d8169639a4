default["web"]["site"] = "default"

# A derived attribute is computed last, so it follows the name that shop sets.
default["web"]["root"] = derived(lambda: node["base"]["root"] + "/" + node["web"]["site"])
