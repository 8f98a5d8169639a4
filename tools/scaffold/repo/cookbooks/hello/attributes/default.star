# Defaults. Environments, roles and the files in nodes/ override them.
default["hello"]["greeting"] = "Hi"

# cache_dir is in simmer's state directory, so this cookbook needs no root.
default["hello"]["folder"] = cache_dir + "/hello"
