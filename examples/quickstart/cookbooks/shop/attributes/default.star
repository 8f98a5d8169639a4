default["web"]["site"] = "shop"
default["shop"]["title"] = "A shop"  # the role overrides this
