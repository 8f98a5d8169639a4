# It stands in for /etc, so that the example needs no root.
default["base"]["etc"] = cache_dir + "/site/" + node.name
default["base"]["owner"] = "nobody"
